package view

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"cudalens/toolchain/debugger"
	"cudalens/toolchain/values"
)

// Scope is a top-level group of a frame's variables.
type Scope struct {
	Name string
	// Kind is "locals", "registers" or empty.
	Kind      string
	Reference int
	// Expensive marks a scope that should be read only when it is opened.
	Expensive bool
}

// Scopes lists what a frame offers.
func (v *View) Scopes(ctx context.Context, frame Frame) ([]Scope, error) {
	open := func(rows func(*values.Reader) ([]row, error)) int {
		return v.remember(&node{row: branch("", "", frame.Place, rows)})
	}
	scopes := []Scope{{Name: "Local", Kind: "locals", Reference: open(func(r *values.Reader) ([]row, error) { return locals(r, frame) })}}
	hasGPU := frame.Place.OnGPU()
	var err error
	if !hasGPU {
		err = v.debugger.Do(ctx, func(job *debugger.Job) error {
			hasGPU = v.layout.HasGPU(job)
			return nil
		})
	}
	if hasGPU {
		scopes = append(scopes, Scope{Name: "GPU", Reference: open(v.gpuRows), Expensive: true})
	}
	return append(scopes, Scope{Name: "Registers", Kind: "registers", Reference: open(registers), Expensive: true}), err
}

// branch is a row whose few children are read when it is opened.
func branch(name, text string, place debugger.Place, rows func(*values.Reader) ([]row, error)) row {
	return row{values.Value{Name: name, Text: text}, place, func(r *values.Reader, _, _ int) ([]row, error) { return rows(r) }}
}

func note(name, text string) row { return row{Value: values.Value{Name: name, Text: text}} }

func locals(r *values.Reader, frame Frame) ([]row, error) {
	found, err := r.Locals()
	rows := rowsAt(frame.Place, found)
	switch {
	case frame.Level == debugger.FaultLevel && len(rows) > 0:
		text := fmt.Sprintf("%s had returned when the GPU stopped; these variables are from the frame below", frame.Function)
		rows = append([]row{note("(note)", text)}, rows...)
	case len(rows) == 0 && frame.Place.OnGPU() && frame.File != "":
		rows = []row{note("(note)", "no variables are recorded here; if some are missing, build this file with -G")}
	}
	return rows, err
}

// registerGroups sort registers by name. The first is listed directly, and names that match none are views of others.
var registerGroups = []struct {
	name    string
	pattern *regexp.Regexp
}{
	{"", regexp.MustCompile(`^(pc|errorpc|R\d+|r[a-d]x|r[sd]i|r[bsi]p|r\d+|eflags|x\d+|sp|cpsr)$`)},
	{"predicates", regexp.MustCompile(`^(U?P\d+|CC)$`)},
	{"uniform", regexp.MustCompile(`^UR\d+$`)},
	{"segments", regexp.MustCompile(`^([c-gs]s|[fg]s_base)$`)},
	{"floating point", regexp.MustCompile(`^(st\d|fctrl|fstat|ftag|mxcsr|fpsr|fpcr)$`)},
	{"vector", regexp.MustCompile(`^([xyz]mm\d+|k\d|v\d+)$`)},
}

func registers(r *values.Reader) ([]row, error) {
	fields, err := r.Job().Run("-data-list-register-names")
	if err != nil {
		return nil, err
	}
	names := fields.Strings("register-names")
	var rows []row
	for _, group := range registerGroups {
		var numbers strings.Builder
		for number, name := range names {
			if group.pattern.MatchString(name) {
				fmt.Fprint(&numbers, " ", number)
			}
		}
		list := func(r *values.Reader) ([]row, error) { return registerRows(r.Job(), names, numbers.String()) }
		if group.name == "" {
			rows, err = list(r)
		} else if numbers.Len() > 0 {
			rows = append(rows, branch(group.name, "", r.Job().Place(), list))
		}
	}
	return rows, err
}

func registerRows(job *debugger.Job, names []string, numbers string) ([]row, error) {
	fields, err := job.Run("-data-list-register-values --skip-unavailable x" + numbers)
	var found []values.Value
	for _, register := range fields.Tuples("register-values") {
		if number := register.Int("number"); number < len(names) {
			found = append(found, values.Register(names[number], register.String("value")))
		}
	}
	return rowsAt(job.Place(), found), err
}
