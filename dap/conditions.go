package dap

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	godap "github.com/google/go-dap"

	"cudalens/dap/site"
	"cudalens/dap/wire"
	"cudalens/toolchain/debugger"
	"cudalens/toolchain/values"
)

// conditionFor returns what the debugger is to test at a line breakpoint, in place of its condition as written.
func (t *breakpointTable) conditionFor(ctx context.Context, b *breakpoint) string {
	condition := strings.TrimSpace(b.condition)
	b.narrowed, b.screened = false, false
	if condition == "" {
		return ""
	}
	// cuda-gdb can call nothing in a kernel, and stops wherever a condition fails.
	plain := values.Condition(condition)
	if b.File == "" {
		if t.program.HasDeviceFunction(b.Function) {
			return plain
		}
		return condition
	}
	if test := t.misreadTest(b); test != "" && !t.program.IsHostLine(ctx, b.File, b.Line) {
		return test + " || (" + plain + ")"
	}
	if plain != condition && !t.program.IsHostLine(ctx, b.File, b.Line) {
		return plain
	}
	if screen, needed := t.screen(ctx, condition, debugger.Frame{File: b.File, Line: b.Line}); needed {
		b.screened = true
		return screen
	}
	if t.assigned {
		return condition
	}
	narrowed := t.program.Narrow(ctx, b.File, b.Line, condition)
	b.narrowed = narrowed != condition
	return narrowed
}

// screenByLocations screens a function or instruction breakpoint, once the debugger has said where it is.
func (t *breakpointTable) screenByLocations(ctx context.Context, job *debugger.Job, b *breakpoint) {
	if b.File != "" || len(b.inserted.Locations) == 0 {
		return
	}
	var places []debugger.Frame
	for _, location := range b.inserted.Locations {
		places = append(places, location.Frame)
	}
	if screen, needed := t.screen(ctx, b.condition, places...); needed {
		b.screened = job.SetCondition(b.inserted.Number, screen) == nil
	}
}

// screen is site.Screen for places that are all in host code. In a kernel only the debugger can test every thread.
func (t *breakpointTable) screen(ctx context.Context, condition string, places ...debugger.Frame) (string, bool) {
	screen, needed := site.Screen(condition, t.program.DeviceVariables)
	return screen, needed && t.debugger.CUDA() && !t.program.HostOnly() &&
		!slices.ContainsFunc(places, func(place debugger.Frame) bool { return !t.program.IsHostLine(ctx, place.File, place.Line) })
}

// holds tests a breakpoint's condition, as a watch would read it. One that fails stops the program, as in the debugger.
func (t *breakpointTable) holds(b *breakpoint) bool {
	for _, part := range site.Conjuncts(b.condition) {
		truth, err := t.inspector.evaluate(t.background, godap.EvaluateArguments{Expression: "!!(" + part + ")", Context: "watch"})
		if err != nil {
			t.editor.say(fmt.Sprintf("The condition of the breakpoint at %s could not be tested, so it stops: %v", b.Spot, err))
			return true
		}
		if truth.Result == "false" || truth.Result == "0" {
			return false
		}
	}
	return true
}

var assignment = regexp.MustCompile(`(^|[^=!<>])=($|[^=])|<<=|>>=|\+\+|--`)

// noteAssignment gives narrowed conditions their own wording back before the user changes a variable,
// which then no longer follows from the thread's coordinates.
func (t *breakpointTable) noteAssignment(ctx context.Context, request wire.Message) {
	arguments := wire.Arguments[struct{ Expression string }](request)
	writes := slices.Contains([]string{"setVariable", "setExpression", "writeMemory"}, request.Command)
	if t.debugger == nil || t.debugger.Running() || !writes && (request.Command != "evaluate" || !assignment.MatchString(arguments.Expression)) {
		return
	}
	t.assigned = true
	for _, b := range t.all {
		if b.narrowed && len(b.inserted.Locations) > 0 {
			b.narrowed = t.debugger.Do(ctx, func(job *debugger.Job) error {
				return job.SetCondition(b.inserted.Number, values.Condition(b.condition))
			}) != nil
		}
	}
}
