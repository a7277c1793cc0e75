package msbuild

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"cudalens/shared/finding"
	"cudalens/shared/source"
	"cudalens/toolchain/build/plan"
	"cudalens/toolchain/nvcc"
)

type element struct {
	name       string
	attributes map[string]string
	children   []*element
	text       plan.Text
	document   *nvcc.Document
	// tag spans the start tag, and end is the offset after the whole element.
	tag source.Span
	end int
}

func (e *element) location() source.Location { return plan.At(e.document, e.tag.Start, e.tag.End) }

// parse returns a document's root element, or nil if it is broken.
func parse(files *plan.Files, document *nvcc.Document) *element {
	decoder := xml.NewDecoder(strings.NewReader(document.Text))
	// The text is decoded already, whatever its declaration says.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	stack := []*element{{}}
	for count := 0; ; count++ {
		start, top := int(decoder.InputOffset()), stack[len(stack)-1]
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && len(top.children) > 0 {
			return top.children[0]
		}
		if len(stack) > plan.MaxNesting {
			err = fmt.Errorf("its elements nest deeper than the limit of %d", plan.MaxNesting)
		} else if count > plan.MaxTokens {
			err = fmt.Errorf("it passes the limit of %d tags and texts here", plan.MaxTokens)
		}
		if err != nil {
			if plan.MentionsCUDA(document) {
				files.Broken(document, start, err.Error())
			}
			return nil
		}
		switch token := token.(type) {
		case xml.StartElement:
			e := &element{name: token.Name.Local, attributes: map[string]string{}, document: document, tag: source.Span{Start: start, End: int(decoder.InputOffset())}}
			for _, attribute := range token.Attr {
				e.attributes[attribute.Name.Local] = attribute.Value
			}
			top.children, stack = append(top.children, e), append(stack, e)
		case xml.EndElement:
			top.end, stack = int(decoder.InputOffset()), stack[:len(stack)-1]
		case xml.CharData:
			if text := plan.Written(string(token), document, start).Trim(); text.Len() > 0 {
				top.text = text
			}
		}
	}
}

// withChild is the edit that gives an element a last child.
func (e *element) withChild(child string) finding.Edit {
	text, line := e.document.Text, e.document.Newline()+e.document.Indent(e.tag.Start)
	if len(e.children) > 0 {
		last := e.children[len(e.children)-1]
		return e.document.Edit(last.end, last.end, e.document.Newline()+e.document.Indent(last.tag.Start)+child)
	}
	opening := strings.TrimRight(text[:e.tag.End], "/> \t")
	return e.document.Edit(len(opening), e.end, ">"+line+"  "+child+line+"</"+e.name+">")
}
