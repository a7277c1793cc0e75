package setup

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"cudalens/shared/config"
	"cudalens/shared/source"
)

// mergeJSON adds to a file with comments whatever it lacks of wanted. It only inserts, so all else stays byte for byte.
func mergeJSON(existing, wanted []byte) ([]byte, error) {
	text := source.TrimBOM(existing)
	mark := existing[:len(existing)-len(text)]
	want, err := hujson.Parse(wanted)
	if err != nil {
		return nil, err
	}
	style := styleOf(text)
	if _, broken := config.ParseJSON(slices.Concat(text, []byte("\n0"))); broken == nil {
		// There is nothing but comments and space.
		if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
			text = slices.Concat(text, []byte(style.newline))
		}
		text = slices.Concat(text, []byte("{}"+style.newline))
	}
	for {
		have, broken := config.ParseJSON(text)
		if broken != nil {
			return nil, fmt.Errorf("it is not valid JSON (line %d: %s)", broken.Line, broken.Cause)
		}
		missing, err := firstMissing(&have, &want, "the file")
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", source.NewLines(text).Line(missing.container.StartOffset)+1, err)
		}
		if missing == nil {
			return slices.Concat(mark, text), nil
		}
		text = style.insert(text, *missing)
	}
}

// gap is an item that an object or an array lacks. name is "" in an array.
type gap struct {
	container *hujson.Value
	name      string
	item      *hujson.Value
}

// firstMissing leaves alone every value that the user has, and every array item that they have by that name.
func firstMissing(have, want *hujson.Value, name string) (*gap, error) {
	switch wanted := want.Value.(type) {
	case *hujson.Object:
		object, ok := have.Value.(*hujson.Object)
		if !ok {
			return &gap{container: have}, fmt.Errorf("%s should be an object", name)
		}
		for i := range wanted.Members {
			key, value := literal(wanted.Members[i].Name), &wanted.Members[i].Value
			own := member(object, key)
			if own == nil {
				return &gap{have, key, value}, nil
			}
			if missing, err := firstMissing(own, value, key); missing != nil {
				return missing, err
			}
		}
	case *hujson.Array:
		array, ok := have.Value.(*hujson.Array)
		if !ok {
			return &gap{container: have}, fmt.Errorf("%s should be an array", name)
		}
		for i, item := range wanted.Elements {
			if !slices.ContainsFunc(array.Elements, func(own hujson.Value) bool { return identity(own) == identity(item) }) {
				return &gap{have, "", &wanted.Elements[i]}, nil
			}
		}
	}
	return nil, nil
}

// member returns the last of a repeated key, which is the one that counts.
func member(object *hujson.Object, key string) *hujson.Value {
	for i := range slices.Backward(object.Members) {
		if literal(object.Members[i].Name) == key {
			return &object.Members[i].Value
		}
	}
	return nil
}

func literal(value hujson.Value) string {
	text, _ := value.Value.(hujson.Literal)
	return text.String()
}

func identity(item hujson.Value) string {
	if object, ok := item.Value.(*hujson.Object); ok {
		for _, key := range []string{"name", "label", "id"} {
			if name := member(object, key); name != nil {
				return literal(*name)
			}
		}
	}
	return literal(item)
}

// style is how a file is laid out.
type style struct{ indent, newline string }

var firstIndent = regexp.MustCompile(`(?m)^([ \t]+)"`)

func styleOf(text []byte) style {
	s := style{"  ", "\n"}
	if match := firstIndent.FindSubmatch(text); match != nil {
		s.indent = string(match[1])
	}
	if bytes.Contains(text, []byte("\r\n")) {
		s.newline = "\r\n"
	}
	return s
}

// insert adds an item after the last one and after any comments that follow it.
func (s style) insert(text []byte, missing gap) []byte {
	lines := source.NewLines(text)
	indentAt := func(offset int) string {
		line := lines.Text(lines.Line(offset))
		return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	}
	outer, closing := indentAt(missing.container.StartOffset), missing.container.EndOffset-1
	inner, end := outer+s.indent, len(bytes.TrimRight(text[:closing], " \t\r\n"))

	var item bytes.Buffer
	if missing.name != "" {
		fmt.Fprintf(&item, "%q: ", missing.name)
	}
	_ = json.Indent(&item, bytes.TrimSpace(missing.item.Pack()), inner, s.indent)
	added, before := "\n"+inner+item.String(), text[:end]
	if last := lastItem(missing.container); last != nil && last.AfterExtra != nil {
		// The parser marks a trailing comma this way. Ours gets one too.
		added += ","
	} else if last != nil {
		before = slices.Concat(text[:last.EndOffset], []byte(","), text[last.EndOffset:end])
	}
	if !bytes.Contains(text[end:closing], []byte("\n")) {
		added += "\n" + outer
	}
	return slices.Concat(before, []byte(strings.ReplaceAll(added, "\n", s.newline)), text[end:])
}

func lastItem(container *hujson.Value) *hujson.Value {
	switch composite := container.Value.(type) {
	case *hujson.Object:
		if count := len(composite.Members); count > 0 {
			return &composite.Members[count-1].Value
		}
	case *hujson.Array:
		if count := len(composite.Elements); count > 0 {
			return &composite.Elements[count-1]
		}
	}
	return nil
}
