// Package mi speaks GDB's machine interface: it parses records, quotes text and matches replies to commands.
// Quoted text stays one argument of one command, whatever it contains. It knows no CUDA.
package mi

import (
	"fmt"
	"strconv"
	"strings"
)

// Kind is the character that opens a record.
type Kind byte

// The kinds of record. Foreign marks a line that is not MI, such as a message from the dynamic loader.
const (
	Foreign Kind = 0
	Result  Kind = '^'
	Exec    Kind = '*'
	Status  Kind = '+'
	Notify  Kind = '='
	Console Kind = '~'
	Target  Kind = '@'
	Log     Kind = '&'
	Prompt  Kind = '('
)

// Record is one line of the debugger's output.
type Record struct {
	Token int
	Kind  Kind
	// Class is a word such as "done" or "stopped".
	Class  string
	Fields Tuple
	// Text is the content of a stream record or a foreign line.
	Text string
}

// Tuple holds named values, each a string, a Tuple or a []any. Its methods give the zero value for what is absent.
// The names of a list's items are dropped: stack=[frame={..},frame={..}] is a list of two tuples.
type Tuple map[string]any

// Has reports whether the field is present.
func (t Tuple) Has(name string) bool { return t[name] != nil }

// String returns a text field.
func (t Tuple) String(name string) string {
	text, _ := t[name].(string)
	return text
}

// Int returns a decimal field.
func (t Tuple) Int(name string) int {
	number, _ := strconv.Atoi(t.String(name))
	return number
}

// Address returns a field that starts with a number such as 0x1f.
func (t Tuple) Address(name string) uint64 {
	first, _, _ := strings.Cut(t.String(name), " ")
	number, _ := strconv.ParseUint(first, 0, 64)
	return number
}

// Tuple returns a nested tuple.
func (t Tuple) Tuple(name string) Tuple {
	nested, _ := t[name].(Tuple)
	return nested
}

// Tuples returns the tuples in a list.
func (t Tuple) Tuples(name string) []Tuple { return itemsOf[Tuple](t[name]) }

// Strings returns the texts in a list.
func (t Tuple) Strings(name string) []string { return itemsOf[string](t[name]) }

func itemsOf[T any](value any) []T {
	list, _ := value.([]any)
	var items []T
	for _, element := range list {
		if item, ok := element.(T); ok {
			items = append(items, item)
		}
	}
	return items
}

// Quote makes text one argument of a command.
func Quote(text string) string {
	quoted := []byte{'"'}
	for _, c := range []byte(text) {
		switch {
		case c == '"' || c == '\\':
			quoted = append(quoted, '\\', c)
		case c < ' ' || c == 0x7f:
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		default:
			quoted = append(quoted, c)
		}
	}
	return string(append(quoted, '"'))
}

// ConsoleCommand wraps one command of the debugger's own command line.
func ConsoleCommand(command string) string { return "-interpreter-exec console " + Quote(command) }
