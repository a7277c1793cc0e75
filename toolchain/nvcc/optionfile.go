package nvcc

import (
	"strings"

	"cudalens/shared/source"
)

const (
	maxOptionFileDepth = 15
	maxOptionFiles     = 256
)

// optionFile returns the words of an option file. When they cannot be had, the command becomes opaque.
func (c *Command) optionFile(name string, namedBy []Word, depth int) []Word {
	if strings.Contains(name, Unknown) {
		c.Opaque = true
		return nil
	}
	if depth >= maxOptionFileDepth || len(c.OptionFiles) >= maxOptionFiles {
		if !c.Opaque {
			c.reject(BadOptionFile, namedBy, "Option files nest too deeply at %s, which probably names itself. Break the cycle.", name)
		}
		c.Opaque = true
		return nil
	}
	path := source.Canonical(source.Resolve(c.Dir, strings.Trim(name, `"`)))
	c.OptionFiles = append(c.OptionFiles, path)
	text, err := source.Read(path)
	if err != nil {
		// A build may write the file before it runs the command.
		if c.local {
			c.reject(BadOptionFile, namedBy, "The option file cannot be read (%v). Its path is relative to the folder in which nvcc runs.", err)
		}
		c.Opaque = true
		return nil
	}
	words := splitOptions(path, string(text))
	for i := range words {
		words[i].Maybe = namedBy[0].Maybe
	}
	return words
}

// splitOptions cuts text at white space outside double quotes. Single quotes mean nothing to nvcc.
func splitOptions(path, text string) []Word {
	var words []Word
	for i := 0; i < len(text); i++ {
		start, quoted := i, false
		var word strings.Builder
		for ; i < len(text) && (quoted || !strings.ContainsRune(" \t\r\n", rune(text[i]))); i++ {
			switch {
			case text[i] == '\\' && i+1 < len(text) && text[i+1] != ',':
				i++
				word.WriteByte(text[i])
			case text[i] == '"':
				quoted = !quoted
			default:
				word.WriteByte(text[i])
			}
		}
		if i > start {
			words = append(words, Word{Text: word.String(), At: source.Location{Path: path, Span: source.Span{Start: start, End: i}}})
		}
	}
	return words
}
