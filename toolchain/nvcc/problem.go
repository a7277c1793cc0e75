package nvcc

import (
	"fmt"
	"slices"
	"strings"

	"cudalens/shared/finding"
	"cudalens/shared/source"
)

// Problem is something wrong with some words of a command.
type Problem struct {
	Words    []Word
	Severity finding.Severity
	Code     string
	Message  string
	// Fatal says that the compiler stops, if it is the version that was assumed.
	Fatal bool
	// Remedy, if there is one, takes the place of Words.
	Remedy *Remedy
}

// Remedy rewrites a problem's words: Texts[i] replaces word i, and the words left over are removed.
type Remedy struct {
	Title string
	Texts []string
}

// maxProblems is how many of one command are kept. An error beyond them still is, if it is the first.
const maxProblems = 100

// report records a problem, unless its words are in doubt. The result is valid until the next report.
func (c *Command) report(severity finding.Severity, code string, words []Word, format string, args ...any) *Problem {
	if len(c.Problems) >= maxProblems && (severity != finding.Error || !c.Accepted()) {
		return &Problem{Words: words}
	}
	problem := Problem{Words: words, Severity: severity, Code: code, Message: fmt.Sprintf(format, args...), Fatal: severity == finding.Error}
	if !(Use{Words: words}).certain() {
		return &problem
	}
	if variable := words[0].Variable; variable != "" {
		problem.Message += " It comes from " + variable + "."
	}
	c.Problems = append(c.Problems, problem)
	return &c.Problems[len(c.Problems)-1]
}

func (c *Command) reject(code string, words []Word, format string, args ...any) *Problem {
	return c.report(finding.Error, code, words, format, args...)
}

func (c *Command) warn(code string, words []Word, format string, args ...any) *Problem {
	return c.report(finding.Warning, code, words, format, args...)
}

// soften turns an error that depends on the toolkit's version into a warning when that version is a guess.
func (c *Command) soften(problem *Problem) *Problem {
	if c.dialect.Assumed {
		problem.Severity = finding.Warning
	}
	return problem
}

func (p *Problem) replace(text string) {
	p.Remedy = &Remedy{Title: "Change to " + text, Texts: []string{text}}
}

// replaceIn rewrites part of the last word, which holds the value.
func (p *Problem) replaceIn(old, text string) {
	p.Remedy = &Remedy{Title: "Change to " + text}
	for _, word := range p.Words {
		p.Remedy.Texts = append(p.Remedy.Texts, word.Text)
	}
	value := &p.Remedy.Texts[len(p.Words)-1]
	if at := strings.LastIndex(*value, old); at >= 0 {
		*value = (*value)[:at] + text + (*value)[at+len(old):]
	}
}

func (p *Problem) remove() {
	p.Remedy = &Remedy{Title: "Remove " + Use{Words: p.Words}.text()}
}

// Accepted reports whether the compiler would build with this command.
func (c *Command) Accepted() bool {
	return !slices.ContainsFunc(c.Problems, func(p Problem) bool { return p.Fatal })
}

// Finding places the problem in the document that holds its first word.
func (p Problem) Finding(document *Document) finding.Finding {
	span := p.Words[0].At.Span
	if last := p.Words[len(p.Words)-1].At; last.Path == document.Path && last.Start >= span.End && last.Start-span.End < len(`", "`)+1 {
		span.End = last.End
	}
	result := finding.Finding{Place: document.Place(span), Severity: p.Severity, Code: p.Code, Message: p.Message}
	if fix, ok := p.Fix(document); ok {
		result.Fixes = []finding.Fix{fix}
	}
	return result
}

// Fix turns the remedy into edits, provided that the words stand in the document just as the compiler gets them.
func (p Problem) Fix(document *Document) (finding.Fix, bool) {
	if p.Remedy == nil {
		return finding.Fix{}, false
	}
	fix := finding.Fix{Title: p.Remedy.Title}
	previousEnd := 0
	for i, word := range p.Words {
		span := word.At.Span
		if word.At.Path != document.Path || span.Start < previousEnd || span.End > len(document.Text) || document.Text[span.Start:span.End] != word.Text {
			return finding.Fix{}, false
		}
		text := ""
		if i < len(p.Remedy.Texts) {
			text = p.Remedy.Texts[i]
		} else {
			span = withSeparator(document.Text, span, previousEnd)
		}
		if text != word.Text {
			fix.Edits = append(fix.Edits, document.Edit(span.Start, span.End, text))
		}
		previousEnd = span.End
	}
	return fix, true
}

// withSeparator widens a word that is being removed over its quotes and one separator, staying at or after floor.
func withSeparator(text string, span source.Span, floor int) source.Span {
	before, after := text[floor:span.Start], text[span.End:]
	for _, quote := range []string{`"`, `'`} {
		if strings.HasSuffix(before, quote) && strings.HasPrefix(after, quote) {
			before, after = before[:len(before)-1], after[1:]
			if rest, ok := strings.CutPrefix(after, ","); ok {
				return source.Span{Start: floor + len(before), End: len(text) - len(strings.TrimLeft(rest, " "))}
			}
			if rest, ok := strings.CutSuffix(strings.TrimRight(before, " "), ","); ok {
				before = rest
			}
			break
		}
	}
	if trimmed := strings.TrimRight(before, " "); trimmed != before && !strings.HasSuffix(trimmed, "\n") {
		before = trimmed
	} else {
		after = strings.TrimLeft(after, " ")
	}
	return source.Span{Start: floor + len(before), End: len(text) - len(after)}
}

func sentenceList(items []string, conjunction string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " " + conjunction + " " + items[len(items)-1]
}
