package script

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cudalens/shared/finding"
	"cudalens/toolchain/build/plan"
	"cudalens/toolchain/nvcc"
)

// quoted writes flags as strings, in the quotes that the file prefers.
func quoted(document *nvcc.Document, flags ...string) string {
	quote := `"`
	if ext := filepath.Ext(document.Path); ext == ".build" || ext == ".py" && strings.Count(document.Text, "'") > strings.Count(document.Text, `"`) {
		quote = "'"
	}
	return quote + strings.Join(flags, quote+", "+quote) + quote
}

// insertion adds an element at the end of a pair of brackets, on a line of its own if the others have one.
func insertion(document *nvcc.Document, brackets *token, element string) finding.Edit {
	if len(brackets.inside) == 0 {
		if brackets.text == "(" {
			element += ","
		}
		return document.Edit(brackets.Start+1, brackets.Start+1, element)
	}
	elements, last := split(brackets.inside, ","), brackets.inside[len(brackets.inside)-1]
	separator := " "
	if len(elements) > 0 {
		start := elements[len(elements)-1][0].Start
		if line := document.Lines.Span(document.Lines.Line(start)); line.Start+len(document.Indent(start)) == start {
			separator = document.Newline() + document.Indent(start)
		}
	}
	if last.text == "," {
		return document.Edit(last.End, last.End, separator+element+",")
	}
	return document.Edit(last.End, last.End, ","+separator+element)
}

// add returns the fix that puts flags into a list, if the list is written out somewhere.
func (v *value) add(addition plan.Addition, subject string) []finding.Fix {
	if v == nil || v.literal == nil {
		return nil
	}
	return []finding.Fix{addition.Fix(subject, insertion(v.document, v.literal, quoted(v.document, addition.Flags...)))}
}

// addCounted adds flags to the list, and raises a count that the call gives as a number.
func (l optionList) addCounted(document *nvcc.Document, flat []*token, addition plan.Addition) []finding.Fix {
	fixes := l.add(addition, "the NVRTC options")
	at := slices.IndexFunc(flat, func(t *token) bool { return t.Start >= l.at.End && t.text == "(" })
	if len(fixes) == 0 || at < 1 || flat[at-1].text != compileFunction {
		return fixes
	}
	args := split(flat[at].inside, ",")
	if len(args) != 3 {
		return nil
	}
	count := args[1][0]
	written := document.Text[count.Start:args[1][len(args[1])-1].End]
	fixedSize := strings.Contains(document.Lines.Text(document.Lines.Line(l.literal.Start)), strconv.Itoa(len(l.items))+"]") ||
		strings.Contains(document.Lines.Text(document.Lines.Line(l.literal.Start)), "std::array")
	switch {
	case fixedSize:
		return nil
	case written == strconv.Itoa(len(l.items)):
		fixes[0].Edits = append(fixes[0].Edits, document.Edit(count.Start, count.End, strconv.Itoa(len(l.items)+len(addition.Flags))))
	case !strings.Contains(written, "size") && !strings.Contains(written, "len("):
		return nil
	}
	if filepath.Ext(document.Path) == ".py" && strings.ContainsAny(document.Text[l.literal.Start+1:][:1], "bB") {
		fixes[0].Edits[0].Text = strings.Replace(fixes[0].Edits[0].Text, quoted(document, addition.Flags...), "b"+quoted(document, addition.Flags...), 1)
	}
	return fixes
}
