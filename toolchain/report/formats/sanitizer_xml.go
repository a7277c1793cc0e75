package formats

import (
	"bufio"
	"cmp"
	"slices"
	"strings"
)

type sanitizerRecord struct {
	Kind  string `xml:"kind"`
	Level string `xml:"level"`
	Who   *struct {
		Thread xmlIndex `xml:"threadIdx"`
		Block  xmlIndex `xml:"blockIdx"`
	} `xml:"who"`
	What struct {
		Text         string            `xml:"text"`
		Exception    string            `xml:"exception"`
		Type         string            `xml:"type"`
		Source       *sanitizerAccess  `xml:"source"`
		Destinations []sanitizerAccess `xml:"destination"`
		Block        xmlIndex          `xml:"common>blockIdx"`
		First        *sanitizerAccess  `xml:"thread0"`
		Second       sanitizerAccess   `xml:"thread1"`
	} `xml:"what"`
	Where  *sanitizerFrame  `xml:"where"`
	Device []sanitizerFrame `xml:"deviceStack>frame"`
	Host   []sanitizerFrame `xml:"hostStack>frame"`
}

type sanitizerAccess struct {
	Direction string         `xml:"direction"`
	Access    string         `xml:"access"`
	Thread    xmlIndex       `xml:"threadIdx"`
	Where     sanitizerFrame `xml:"where"`
	Count     string         `xml:"count"`
}

// Numbers are read as text, so that one odd value does not end the whole report.
type xmlIndex struct {
	X string `xml:"x"`
	Y string `xml:"y"`
	Z string `xml:"z"`
}

func (i xmlIndex) numbers() [3]int { return [3]int{integer(i.X), integer(i.Y), integer(i.Z)} }

type sanitizerFrame struct {
	Function string `xml:"func"`
	Path     string `xml:"path"`
	Line     string `xml:"line"`
}

func (f sanitizerFrame) frame() Frame { return frameAt(f.Function, f.Path, integer(f.Line)) }

// frameAt leaves out a file that has no line to go with it.
func frameAt(function, file string, line int) Frame {
	if file == "" || line == 0 {
		return Frame{Function: function}
	}
	return Frame{function, file, line}
}

func (r *Report) readSanitizerXML(text *bufio.Reader, rank int) error {
	r.MadeBy(sanitizerName)
	return r.eachElement(text, func(name string, decode func(any) bool) {
		if name != "record" {
			return
		}
		var record sanitizerRecord
		whole := decode(&record)
		p := record.problem()
		p.Rank = rank
		if p.Title != "" && (whole || slices.ContainsFunc(p.Stack, hasLine)) {
			r.addSanitized(p, record.Level)
		}
	})
}

func hasLine(frame Frame) bool { return frame.File != "" }

func (record sanitizerRecord) problem() Problem {
	what := record.What
	p := Problem{Title: cmp.Or(what.Text, what.Exception), Detail: what.Type}
	switch {
	case what.Source != nil:
		var others []conflict
		for _, other := range what.Destinations {
			others = append(others, conflict{other.Direction, other.Where.frame(), integer(other.Count)})
		}
		p = race(what.Source.Direction, what.Source.Where.frame(), others)
	case what.First != nil:
		p.Device, p.Stack = true, []Frame{what.First.Where.frame()}
		p.Thread = &Thread{what.Block.numbers(), what.First.Thread.numbers()}
		p.Others = []Stack{otherThread(what.Second.Access, Thread{p.Thread.Block, what.Second.Thread.numbers()}, what.Second.Where.frame())}
	case record.Where != nil:
		p.Device, p.Stack = true, []Frame{record.Where.frame()}
	case record.Kind == "InitcheckApiError" && strings.Contains(what.Text, "uninitialized"):
		p.Title = uninitializedCopyTitle
	}
	if record.Kind == "Leak" {
		p.Detail = ""
	}
	if record.Who != nil {
		p.Thread = &Thread{record.Who.Block.numbers(), record.Who.Thread.numbers()}
	}
	for _, frame := range record.Device {
		p.Stack = append(p.Stack, frame.frame())
	}
	for _, frame := range record.Host {
		p.Host = append(p.Host, frame.frame())
	}
	return p
}
