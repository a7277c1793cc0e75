package lsptest

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.lsp.dev/uri"

	"cudalens/shared/source"
)

type buffer struct {
	text    string
	version int
}

// Position counts from 0, as on the wire.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// Range is a part of a file.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// TextEdit replaces a range.
type TextEdit struct {
	Range   Range
	NewText string
}

// WorkspaceEdit changes several files.
type WorkspaceEdit struct{ Changes map[uri.URI][]TextEdit }

// Cursor is a place in a file.
type Cursor struct {
	Path string
	Position
}

// Path reads a name relative to the root. Every method that takes a file's name does the same.
func (c *Client) Path(name string) string { return source.Resolve(c.Root, name) }

// URI names a file to the server.
func (c *Client) URI(name string) uri.URI { return uri.File(c.Path(name)) }

// Document returns the parameters of a request about a whole file.
func (c *Client) Document(name string) Object {
	return Object{"textDocument": Object{"uri": c.URI(name)}}
}

// Params returns the parameters of a request about a cursor.
func (at Cursor) Params() Object {
	return Object{"textDocument": Object{"uri": uri.File(at.Path)}, "position": at.Position}
}

func (c *Client) buffer(name string) (buffer, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	b, open := c.buffers[c.Path(name)]
	return b, open
}

func (c *Client) store(name, text string) Object {
	c.mu.Lock()
	defer c.mu.Unlock()
	b := buffer{text, c.buffers[c.Path(name)].version + 1}
	c.buffers[c.Path(name)] = b
	return Object{"uri": c.URI(name), "version": b.version}
}

// Text returns a file as the editor shows it.
func (c *Client) Text(name string) string {
	if b, open := c.buffer(name); open {
		return b.text
	}
	text, err := source.Read(c.Path(name))
	c.check(err)
	return string(text)
}

// Open opens a file from disk.
func (c *Client) Open(name string) { c.OpenText(name, c.Text(name)) }

// OpenText opens a file with unsaved text.
func (c *Client) OpenText(name, text string) {
	item := c.store(name, text)
	item["text"], item["languageId"] = text, "plaintext"
	if source.KindOf(name) != source.Other {
		item["languageId"] = "cuda"
	}
	c.Notify("textDocument/didOpen", Object{"textDocument": item})
}

// Edit replaces a span of an open file, as an incremental change.
func (c *Client) Edit(name string, span source.Span, with string) {
	text := c.Text(name)
	change := Object{"range": c.RangeOf(name, span), "text": with}
	document := c.store(name, text[:span.Start]+with+text[span.End:])
	c.Notify("textDocument/didChange", Object{"textDocument": document, "contentChanges": []Object{change}})
}

// Replace edits the first occurrence of old in an open file.
func (c *Client) Replace(name, old, with string) {
	start := c.find(name, old)
	c.Edit(name, source.Span{Start: start, End: start + len(old)}, with)
}

// Apply makes a server's edits, opening the files that are not open.
func (c *Client) Apply(edit WorkspaceEdit) {
	for file, edits := range edit.Changes {
		if _, open := c.buffer(file.Path()); !open {
			c.Open(file.Path())
		}
		c.ApplyTo(file.Path(), edits)
	}
}

// ApplyTo makes a server's edits to an open file.
func (c *Client) ApplyTo(name string, edits []TextEdit) {
	inOrder := slices.SortedStableFunc(slices.Values(edits), func(a, b TextEdit) int {
		return cmp.Or(a.Range.Start.Line-b.Range.Start.Line, a.Range.Start.Character-b.Range.Start.Character)
	})
	for _, edit := range slices.Backward(inOrder) {
		c.Edit(name, c.SpanOf(name, edit.Range), edit.NewText)
	}
}

// Save writes an open file to disk.
func (c *Client) Save(name string) {
	c.check(os.WriteFile(c.Path(name), []byte(c.Text(name)), 0o644))
	c.Notify("textDocument/didSave", c.Document(name))
}

// Close drops a file's unsaved text.
func (c *Client) Close(name string) {
	c.mu.Lock()
	delete(c.buffers, c.Path(name))
	c.mu.Unlock()
	c.Notify("textDocument/didClose", c.Document(name))
}

func (c *Client) find(name, text string) int {
	offset := strings.Index(c.Text(name), text)
	if offset < 0 {
		c.fail(fmt.Errorf("%s does not contain %q", name, text))
	}
	return offset
}

// At finds the first occurrence of some text. The cursor is at its start, or where the text has a "^".
func (c *Client) At(name, text string) Cursor {
	offset := c.find(name, strings.Replace(text, "^", "", 1)) + max(0, strings.Index(text, "^"))
	return c.CursorAt(name, offset)
}

// CursorAt converts an offset.
func (c *Client) CursorAt(name string, offset int) Cursor {
	return Cursor{c.Path(name), c.RangeOf(name, source.Span{Start: offset, End: offset}).Start}
}

// RangeOf converts a span.
func (c *Client) RangeOf(name string, span source.Span) (r Range) {
	lines := source.NewLines([]byte(c.Text(name)))
	r.Start.Line, r.Start.Character = lines.Position(span.Start, c.encoding)
	r.End.Line, r.End.Character = lines.Position(span.End, c.encoding)
	return r
}

// SpanOf converts a range.
func (c *Client) SpanOf(name string, r Range) source.Span {
	lines := source.NewLines([]byte(c.Text(name)))
	return source.Span{Start: lines.Offset(r.Start.Line, r.Start.Character, c.encoding), End: lines.Offset(r.End.Line, r.End.Character, c.encoding)}
}

// Quote returns the text in a range.
func (c *Client) Quote(name string, r Range) string {
	span := c.SpanOf(name, r)
	return c.Text(name)[span.Start:span.End]
}
