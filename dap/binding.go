package dap

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	godap "github.com/google/go-dap"

	"cudalens/dap/launch"
	"cudalens/toolchain/debugger"
)

func (s *session) verdictOn(ctx context.Context, b *breakpoint) launch.Verdict {
	switch {
	case b.File != "":
		return s.program.Judge(ctx, launch.Line{File: b.File, Number: b.Line, Locations: b.inserted.Locations, InProgram: b.inProgram, Namesakes: b.namesakes})
	case b.Function != "":
		return s.program.JudgeFunction(b.Function, b.inserted.Locations)
	case b.Watch != "":
		return launch.Verdict{Bound: true}
	}
	return launch.JudgeLocations(b.inserted.Locations)
}

func (s *session) describeBreakpoint(b *breakpoint) godap.Breakpoint {
	described := godap.Breakpoint{Id: b.id, Verified: b.verdict.Bound, Message: b.verdict.Message}
	if b.File != "" {
		described.Source, described.Line = s.sourceOf(b.File), s.lineOut(cmp.Or(b.verdict.Line, b.Line))
	}
	if b.Address != 0 {
		described.InstructionReference = fmt.Sprintf("%#x", b.Address)
	}
	return described
}

func (s *session) reportBreakpoint(b *breakpoint) {
	if b.id != 0 {
		s.event("breakpoint", godap.BreakpointEventBody{Reason: "changed", Breakpoint: s.describeBreakpoint(b)})
	} else if !b.verdict.Bound && !b.verdict.Waiting && !s.debugger.IsCore() {
		s.say(fmt.Sprintf("The program will not stop at %s. %s", b.Spot, b.verdict.Message))
	}
}

func (s *session) onBreakpointChange(changed debugger.Breakpoint) {
	at := slices.IndexFunc(s.breakpoints.all, func(b *breakpoint) bool { return b.inserted.Number == changed.Number })
	if at < 0 {
		return
	}
	b := s.breakpoints.all[at]
	b.inserted = changed
	// A bound breakpoint goes pending for a moment while a module loads, and again as the program ends.
	if verdict := s.verdictOn(s.background, b); verdict != b.verdict && (!verdict.Waiting || b.verdict.Waiting) {
		b.verdict = verdict
		s.reportBreakpoint(b)
	}
}

// onBreakpointDeleted follows a console command that deleted one of the editor's breakpoints.
func (s *session) onBreakpointDeleted(number int) {
	s.breakpoints.all = slices.DeleteFunc(s.breakpoints.all, func(b *breakpoint) bool {
		if b.inserted.Number == number && b.id != 0 {
			s.event("breakpoint", godap.BreakpointEventBody{Reason: "removed", Breakpoint: s.describeBreakpoint(b)})
		}
		return b.inserted.Number == number
	})
}

// explainUnbound says, once the program has ended, why each breakpoint that never bound did not.
func (s *session) explainUnbound() {
	for _, b := range s.breakpoints.all {
		if b.verdict.Bound || b.hits > 0 {
			continue
		}
		if b.verdict.Waiting {
			b.verdict.Message = s.program.NeverLoaded(b.verdict)
			if b.id != 0 {
				s.reportBreakpoint(b)
			}
		}
		s.say(fmt.Sprintf("The breakpoint at %s never bound. %s", b.Spot, b.verdict.Message))
	}
}
