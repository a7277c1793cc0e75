package values

import (
	"iter"
	"strings"
)

// outside yields the offsets of text that are inside no bracket; an opening bracket counts as outside.
func outside(text string) iter.Seq[int] {
	return func(yield func(int) bool) {
		depth := 0
		for at := range len(text) {
			if depth == 0 && !yield(at) {
				return
			}
			switch text[at] {
			case '<', '(', '[', '{':
				depth++
			case '>', ')', ']', '}':
				depth = max(0, depth-1)
			}
		}
	}
}

func indexOutside(text, part string) int {
	for at := range outside(text) {
		if strings.HasPrefix(text[at:], part) {
			return at
		}
	}
	return -1
}

// closing finds the end of the bracket that opens text, or returns -1.
func closing(text string) int {
	for at := range outside(text + " ") {
		if at > 1 && (text[0] == '(' || text[0] == '[') {
			return at - 1
		}
	}
	return -1
}

func splitOutside(text string) []string {
	var parts []string
	for comma := indexOutside(text, ","); comma >= 0; comma = indexOutside(text, ",") {
		parts, text = append(parts, strings.TrimSpace(text[:comma])), text[comma+1:]
	}
	return append(parts, strings.TrimSpace(text))
}
