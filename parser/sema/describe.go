package sema

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"cudalens/parser/preproc"
	"cudalens/parser/summary"
)

// Signature spells the declaration without a body.
func (e *Entity) Signature() string {
	d := e.decl
	switch {
	case e.Macro != nil:
		return e.Macro.Definition()
	case d == nil:
		return e.symbol.signature
	case e.Kind == summary.Namespace:
		return "namespace " + e.Name
	}
	start, end, prefix := d.Start, signatureEnd(d), ""
	if e.Kind.IsObject() || e.Kind == summary.Alias {
		// Of "int a, b" only "int b" is shown.
		first, own := specifiersEnd(d), declaratorStart(d)
		if first < own && d.Source.At(own-1) == ',' {
			start, prefix = own, spell(d, d.Start, first)+" "
		}
	}
	return prefix + spell(d, start, end)
}

func signatureEnd(d *summary.Decl) int {
	const longestInitializer = 40
	s, end := d.Source, d.End
	switch {
	case d.Kind.IsFunction() && d.OpenAt > 0:
		for end = int(d.OpenAt); end < d.End && (d.BodyAt == 0 || end < int(d.BodyAt)) && s.At(end) != ':' && s.At(end) != ';'; {
			end = s.Skip(end)
		}
	case d.BodyAt > 0:
		end = int(d.BodyAt)
	case d.InitEnd-d.OpenAt > longestInitializer && d.Kind != summary.Alias:
		end = int(d.OpenAt)
	case d.InitEnd > 0:
		end = int(d.InitEnd)
	case d.NameEnd > d.NameAt:
		for end = int(d.NameEnd); end < d.End && s.At(end) != ',' && s.At(end) != ';'; {
			end = s.Skip(end)
		}
	}
	return min(end, d.End)
}

// spell leaves out compiler attributes and shortens the bodies of classes.
func spell(d *summary.Decl, start, end int) string {
	const longest = 400
	var tokens []preproc.Token
	for i := start; i < end && len(tokens) < longest; {
		switch sym := d.Source.At(i); {
		case (sym == preproc.Attribute || sym == '[') && d.Source.SkipAttributes(i) > i:
			i = d.Source.SkipAttributes(i)
		case sym == '{' && i < int(d.NameAt):
			i = d.Source.SkipGroup(i)
			tokens = append(tokens, preproc.Token{Sym: '{'}, preproc.Token{Sym: preproc.Ellipsis}, preproc.Token{Sym: '}'})
		default:
			tokens = append(tokens, d.Source.Tokens[i])
			i++
		}
	}
	return preproc.Spell(tokens)
}

// Doc is the raw comment before or beside the declaration, or one of its redeclarations.
func (e *Entity) Doc() string {
	if e.Kind == summary.Namespace {
		return ""
	}
	for _, declaration := range slices.Insert(e.Redeclarations(), 0, e) {
		extent := declaration.Extent()
		text, err := e.file.Snapshot.Text(extent.Path)
		if err != nil || extent.End > len(text) {
			continue
		}
		if comment := commentAfter(text[extent.End:]); comment != "" && !declaration.Flags.Has(summary.Template) {
			return comment
		}
		if comment := commentBefore(text[:extent.Start]); comment != "" {
			return comment
		}
	}
	return ""
}

var (
	trailingComment = regexp.MustCompile(`^[ \t,;]*(//[^\r\n]*|/\*(?s:.*?)\*/)`)
	// preamble is what may stand between a comment and the first token of its declaration.
	preamble = regexp.MustCompile(`^(#\s*define|[A-Z_][A-Z0-9_ ]*|__\w+__|)$`)
)

func commentAfter(rest []byte) string {
	if match := trailingComment.FindSubmatch(rest); match != nil {
		return string(match[1])
	}
	return ""
}

func commentBefore(text []byte) string {
	lastLine := func() (line []byte) {
		start := bytes.LastIndexByte(text, '\n')
		line, text = bytes.TrimSpace(text[start+1:]), text[:max(start, 0)]
		return line
	}
	if !preamble.Match(lastLine()) {
		return ""
	}
	var lines []string
	for len(text) > 0 {
		before := bytes.TrimRight(text, " \t\r")
		switch line := lastLine(); {
		case bytes.HasPrefix(line, []byte("//")) && len(bytes.Trim(line, "/-=* ")) == 0 && len(line) > len("///"):
			// A ruled line frames a comment and is no part of it.
		case bytes.HasPrefix(line, []byte("//")):
			lines = append(lines, string(line))
		case len(lines) == 0 && bytes.HasSuffix(line, []byte("*/")):
			return blockComment(before)
		case len(lines) > 0 || len(line) == 0 || !preamble.Match(line):
			text = nil
		}
	}
	slices.Reverse(lines)
	return strings.Join(lines, "\n")
}

// blockComment returns the comment that ends text, unless it trails other code.
func blockComment(text []byte) string {
	start := bytes.LastIndex(text, []byte("/*"))
	if start < 0 || len(bytes.TrimSpace(text[bytes.LastIndexByte(text[:start], '\n')+1:start])) > 0 {
		return ""
	}
	return strings.ReplaceAll(string(text[start:]), "\r", "")
}
