package formats

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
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

// readSanitizerXML cuts the records apart itself. Most of a large report is the same few host stacks, which it then decodes only once.
func (r *Report) readSanitizerXML(text *bufio.Reader, rank int) error {
	r.MadeBy(sanitizerName)
	records := bufio.NewScanner(text)
	records.Buffer(nil, maxElement)
	records.Split(afterRecord)
	hostStacks, closed := map[string][]Frame{}, false
	for records.Scan() {
		piece := records.Text()
		closed = strings.Contains(piece, "</ComputeSanitizerOutput>") || strings.Contains(piece, "<ComputeSanitizerOutput/>")
		_, body, isRecord := strings.Cut(piece, "<record>")
		if !isRecord {
			continue
		}
		var record sanitizerRecord
		before, rest, _ := strings.Cut(body, "<hostStack>")
		stack, after, _ := strings.Cut(rest, "</hostStack>")
		whole := xml.Unmarshal([]byte("<record>"+before+after), &record) == nil
		r.CutShort = r.CutShort || !whole
		p := record.problem()
		if p.Rank, p.Host = rank, hostStacks[stack]; p.Host == nil {
			if len(hostStacks) == maxStacks {
				clear(hostStacks)
			}
			p.Host = decodeHostStack(stack)
			hostStacks[stack] = p.Host
		}
		if p.Title != "" && (whole || slices.ContainsFunc(p.Stack, hasLine)) {
			r.addSanitized(p, record.Level)
		}
	}
	if errors.Is(records.Err(), bufio.ErrTooLong) {
		return r.endedBy(io.ErrUnexpectedEOF)
	}
	r.CutShort = r.CutShort || !closed
	return r.endedBy(records.Err())
}

func afterRecord(data []byte, atEOF bool) (int, []byte, error) {
	const end = "</record>"
	if at := bytes.Index(data, []byte(end)); at >= 0 {
		return at + len(end), data[:at+len(end)], nil
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// decodeHostStack returns the frames up to any damage.
func decodeHostStack(content string) (frames []Frame) {
	var stack struct {
		Frames []sanitizerFrame `xml:"frame"`
	}
	_ = xml.Unmarshal([]byte("<hostStack>"+content+"</hostStack>"), &stack)
	for _, frame := range stack.Frames {
		frames = append(frames, frame.frame())
	}
	return frames
}

func hasLine(frame Frame) bool { return frame.File != "" }

func (record sanitizerRecord) problem() Problem {
	what := record.What
	p := Problem{Title: cmp.Or(what.Text, what.Exception)}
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
	if record.Kind == "Synccheck" {
		p.Detail = what.Type
	}
	if record.Who != nil {
		p.Thread = &Thread{record.Who.Block.numbers(), record.Who.Thread.numbers()}
	}
	for _, frame := range record.Device {
		p.Stack = append(p.Stack, frame.frame())
	}
	return p
}
