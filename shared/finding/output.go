package finding

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cudalens/shared/source"
)

// Format is the value of a command's --format flag.
type Format string

// The output formats.
const (
	Text  Format = "text"
	JSON  Format = "json"
	SARIF Format = "sarif"
)

// ErrFound ends a command that did its job and found an error: exit status 1, with nothing more to print.
var ErrFound = errors.New("errors were found")

// FormatFlag adds --format to a command, accepting text, json and any extra formats.
func FormatFlag(command *cobra.Command, extra ...Format) *Format {
	flag := &formatFlag{value: Text, allowed: []string{string(Text), string(JSON)}}
	for _, format := range extra {
		flag.allowed = append(flag.allowed, string(format))
	}
	command.Flags().Var(flag, "format", "output format")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(flag.allowed, cobra.ShellCompDirectiveNoFileComp))
	return &flag.value
}

type formatFlag struct {
	value   Format
	allowed []string
}

func (f *formatFlag) String() string { return string(f.value) }
func (f *formatFlag) Type() string   { return strings.Join(f.allowed, "|") }

func (f *formatFlag) Set(value string) error {
	if !slices.Contains(f.allowed, value) {
		return fmt.Errorf("choose one of %s", strings.Join(f.allowed, ", "))
	}
	f.value = Format(value)
	return nil
}

// Write prints findings, and returns ErrFound when one of them is an error.
func Write(w io.Writer, format Format, findings []Finding) error {
	var err error
	switch format {
	case JSON:
		err = WriteJSON(w, map[string][]Finding{"findings": append([]Finding{}, findings...)})
	case SARIF:
		err = WriteJSON(w, sarifLog(findings))
	case Text:
		_, err = io.WriteString(w, text(findings))
	}
	return cmp.Or(err, Outcome(findings))
}

// Outcome is ErrFound when a finding is an error, and otherwise nil.
func Outcome(findings []Finding) error {
	if slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == Error }) {
		return ErrFound
	}
	return nil
}

// WriteJSON prints a command's result, leaving the angle brackets of C++ readable.
func WriteJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func text(findings []Finding) string {
	var out strings.Builder
	here := source.Canonical(".")
	for _, f := range findings {
		fmt.Fprintf(&out, "%s%s: %s [%s]\n", f.prefix(here), f.Severity, f.Message, f.Code)
		for _, related := range f.Related {
			fmt.Fprintf(&out, "  %snote: %s\n", related.prefix(here), related.Message)
		}
		for _, fix := range f.Fixes {
			fmt.Fprintf(&out, "  fix: %s\n", fix.Title)
		}
	}
	return out.String()
}

func (p Place) prefix(dir string) string {
	switch {
	case p.File == "":
		return ""
	case p.Line == 0:
		return source.Relative(dir, p.File) + ": "
	}
	return fmt.Sprintf("%s:%d:%d: ", source.Relative(dir, p.File), p.Line, max(1, p.Column))
}

// Plural writes a count with its noun, such as "1 error" or "2 launches".
func Plural(count int, noun string) string {
	switch {
	case count == 1:
	case strings.HasSuffix(noun, "ch"):
		noun += "es"
	default:
		noun += "s"
	}
	return fmt.Sprint(count, " ", noun)
}
