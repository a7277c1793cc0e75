package dap

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	godap "github.com/google/go-dap"

	"cudalens/dap/foreign"
	"cudalens/dap/launch"
	"cudalens/shared/source"
	"cudalens/toolchain/debugger"
	"cudalens/toolchain/fatbin"
	"cudalens/toolchain/mi"
)

// foreignRun is what one run has shown of a host that loads its kernels from elsewhere.
type foreignRun struct {
	foreign.Host
	scouts []scout
}

// scout is a hidden breakpoint on a kernel's name. A line breakpoint stays silent when its module arrives with no debug
// info, or with its source under a made-up name. The scout is hit either way, and its frame tells which.
type scout struct {
	number       int
	file, kernel string
	reported     bool
}

// mostScouts bounds the kernels watched for one breakpoint in a device function, which any of them may call.
const mostScouts = 8

// scoutFor watches the kernels around a waiting breakpoint, if the program's own file does not hold them.
func (s *session) scoutFor(ctx context.Context, job *debugger.Job, b *breakpoint) {
	if b.File == "" || !b.verdict.Waiting || !b.verdict.DeviceOnly {
		return
	}
	run, where := &s.foreign, s.program.Site(ctx, b.File, b.Line)
	kernels := where.Kernels[:min(len(where.Kernels), mostScouts)]
	if slices.Contains(where.Kernels, where.Function) {
		kernels = []string{where.Function}
	}
	builtIn := s.program.Built.Functions()
	for _, kernel := range kernels {
		if slices.ContainsFunc(builtIn, func(f fatbin.Function) bool { return f.BareName() == kernel }) ||
			slices.ContainsFunc(run.scouts, func(old scout) bool { return old.file == b.File && old.kernel == kernel && !old.reported }) {
			continue
		}
		if inserted, err := job.Insert(debugger.Spot{Function: kernel}, ""); err == nil {
			run.scouts = append(run.scouts, scout{number: inserted.Number, file: b.File, kernel: kernel})
		}
	}
}

// judgeForeign deals with the stops that are a runtime's own signal or a scout's, and reports whether this was one.
func (s *session) judgeForeign(stop debugger.Stop) (body godap.StoppedEventBody, show, dealtWith bool) {
	run := &s.foreign
	if stop.Reason == debugger.Signalled && stop.Focus == nil && run.Owns(stop.Signal) {
		err := s.debugger.Do(s.background, func(job *debugger.Job) error {
			return job.Require(mi.ConsoleCommand("handle " + stop.Signal + " nostop noprint pass"))
		})
		return body, false, err == nil
	}
	at := slices.IndexFunc(run.scouts, func(c scout) bool { return c.number == stop.Breakpoint })
	if stop.Reason != debugger.BreakpointHit || at < 0 {
		return body, false, false
	}
	// A breakpoint of the user's at the same address has been hit as well.
	alsoHit := slices.ContainsFunc(s.breakpoints.all, func(b *breakpoint) bool { return b.inserted.Hits > b.counted })
	if alsoHit {
		body, show = s.judgeHit(stop)
	}
	_ = s.debugger.Do(s.background, func(job *debugger.Job) error {
		if stop.Focus == nil {
			// This is the kernel's host stub, or a namesake.
			if location := stop.Fields.Int("locno"); location != 0 {
				return job.Require(fmt.Sprintf("-break-disable %d.%d", stop.Breakpoint, location))
			}
			return nil
		}
		run.scouts[at].reported = true
		for _, b := range s.moduleArrived(job, run.scouts[at], stop) {
			show, body.Reason, body.HitBreakpointIds = true, "breakpoint", append(body.HitBreakpointIds, b.id)
		}
		return job.Delete(stop.Breakpoint)
	})
	return body, show, true
}

// moduleArrived binds or explains the breakpoints that wait for a scout's kernel. It returns those that bound at the stop itself.
func (s *session) moduleArrived(job *debugger.Job, c scout, stop debugger.Stop) (here []*breakpoint) {
	built, name := stop.Frame.File, filepath.Base(c.file)
	waiting := slices.DeleteFunc(slices.Clone(s.breakpoints.all), func(b *breakpoint) bool { return b.File != c.file || !b.verdict.Waiting })
	var reason string
	switch {
	case len(waiting) == 0 || source.Canonical(built) == c.file:
		return nil
	case built == "":
		reason = fmt.Sprintf("The module that holds %s was loaded without debug info, so breakpoints in %s will not be hit. %s", c.kernel, name, s.foreign.AdviseG())
	case !s.isSourceOf(c, stop.Frame):
		reason = fmt.Sprintf(`%s was compiled from %s, which does not line up with %s. Start the compiled text with #line 1 %q, or if they are the same source, add "sourceFileMap": {%q: %[4]q}.`,
			c.kernel, built, name, c.file, filepath.Base(built))
	default:
		s.say(fmt.Sprintf("%s was compiled under the name %s, which is taken to be %s.", c.kernel, built, c.file))
		s.mapSource(built, c.file)
		return s.rebind(job, waiting, stop)
	}
	s.say(reason)
	for _, b := range waiting {
		if where := s.program.Site(s.background, b.File, b.Line); where.Device && (where.Function == c.kernel || !slices.Contains(where.Kernels, where.Function)) {
			b.verdict = launch.Verdict{Message: reason, DeviceOnly: b.verdict.DeviceOnly}
			s.reportBreakpoint(b)
		}
	}
	return nil
}

// isSourceOf reports whether a kernel's first frame came from the scout's file: the two files are equal, or the
// compiled one is gone and the kernel is on the same lines.
func (s *session) isSourceOf(c scout, frame debugger.Frame) bool {
	if compiled, err := source.Read(frame.File); err == nil {
		local, _ := source.Read(c.file)
		return bytes.Equal(compiled, local)
	} else if !os.IsNotExist(err) {
		return false
	}
	return s.program.Site(s.background, c.file, frame.Line).Function == c.kernel
}

func (s *session) rebind(job *debugger.Job, breakpoints []*breakpoint, stop debugger.Stop) (here []*breakpoint) {
	for _, b := range breakpoints {
		if job.Delete(b.inserted.Number) != nil || s.insert(s.background, job, b) != nil {
			continue
		}
		s.reportBreakpoint(b)
		if slices.ContainsFunc(b.inserted.Locations, func(l debugger.Location) bool { return l.Address == stop.Frame.Address }) {
			// Going on would skip the threads that are here already, and one of them may be the one that is wanted.
			if here = append(here, b); b.condition+b.hitCondition+b.logMessage != "" {
				s.say(fmt.Sprintf("The breakpoint at %s bound with threads already on it, so this one stop ignores its condition or message.", b.Spot))
			}
		}
	}
	return here
}
