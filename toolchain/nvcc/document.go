package nvcc

import (
	"strings"

	"cudalens/shared/finding"
	"cudalens/shared/source"
)

// Document is a file's text with its line index.
type Document struct {
	Path  string
	Text  string
	Lines *source.Lines
}

// NewDocument indexes a file's text, in which no line then ends in a lone CR.
func NewDocument(path string, text []byte) *Document {
	lines := source.NewLines(text)
	return &Document{path, string(lines.WithLF()), lines}
}

// Place converts a span of the document.
func (d *Document) Place(span source.Span) finding.Place {
	return finding.PlaceOf(d.Path, d.Lines, span)
}

// Edit replaces the text between two offsets.
func (d *Document) Edit(start, end int, text string) finding.Edit {
	return finding.Edit{Place: d.Place(source.Span{Start: start, End: end}), Text: text}
}

// Newline returns the document's own line ending.
func (d *Document) Newline() string {
	if strings.Contains(d.Text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// Indent returns the white space that opens the line holding offset.
func (d *Document) Indent(offset int) string {
	line := d.Lines.Text(d.Lines.Line(offset))
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}
