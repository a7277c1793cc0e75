package config

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"unicode/utf8"

	"cudalens/shared/source"

	"github.com/tailscale/hujson"
)

// MaxJSONBrackets bounds the lists and objects in a JSON file that people write, since its parser recurses without limit.
const MaxJSONBrackets = 50_000

// SyntaxError says where a JSON file is broken. Line and Column count from 1.
type SyntaxError struct {
	Line, Column int
	Cause        string
}

var syntaxErrorText = regexp.MustCompile(`(?s)line (\d+), column (\d+): (.*)`)

// ParseJSON reads JSON that may have comments and trailing commas. Each value knows its offset in text.
func ParseJSON(text []byte) (hujson.Value, *SyntaxError) {
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > MaxJSONBrackets {
		return hujson.Value{}, &SyntaxError{1, 1, fmt.Sprintf("it passes the limit of %d lists and objects", MaxJSONBrackets)}
	}
	text = source.NewLines(text).WithLF()
	// The parser wants every comment to be UTF-8 and to end in a newline.
	value, err := hujson.Parse(append(blankInvalid(text), '\n'))
	if err == nil {
		return value, nil
	}
	match := syntaxErrorText.FindStringSubmatch(err.Error())
	if match == nil {
		return value, &SyntaxError{1, 1, err.Error()}
	}
	line, _ := strconv.Atoi(match[1])
	column, _ := strconv.Atoi(match[2])
	return value, &SyntaxError{min(line, bytes.Count(text, []byte("\n"))+1), column, match[3]}
}

// blankInvalid overwrites each byte that is not UTF-8, so that no offset moves.
func blankInvalid(text []byte) []byte {
	for at, char := range string(text) {
		if char == utf8.RuneError && !bytes.HasPrefix(text[at:], []byte("\uFFFD")) {
			text[at] = '?'
		}
	}
	return text
}
