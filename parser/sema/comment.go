package sema

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"cudalens/parser/summary"
)

// Doc is the raw comment before or beside the declaration, or one of its redeclarations.
func (e *Entity) Doc() string {
	if e.Kind == summary.Namespace {
		return ""
	}
	// Each costs reading a file, and a template may have thousands of specializations.
	const mostRead = 16
	declarations := slices.Insert(e.Redeclarations(), 0, e)
	for _, declaration := range declarations[:min(len(declarations), mostRead)] {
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
