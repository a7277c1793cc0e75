package dap

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	godap "github.com/google/go-dap"

	"cudalens/shared/source"
	"cudalens/toolchain/debugger"
	"cudalens/toolchain/fatbin"
	"cudalens/toolchain/toolkit"
)

// slowStep is how long a GPU step may take before it is checked for a heavy call. Most lines take a tenth of a second.
const slowStep = 400 * time.Millisecond

// step remembers enough to go on after a stop that the user does not see, such as a log point in a function stepped over.
type step struct {
	motion debugger.Motion
	place  debugger.Place
	depth  int
	from   debugger.Frame
	// returning says that the step is making its way back from such a stop.
	returning bool
	// isLibrary, if set, says which frames the step may not end in.
	isLibrary func(debugger.Frame) bool

	// slow says that the step has taken longer than slowStep, and leap is set while the GPU runs freely for it.
	slow bool
	leap *debugger.Leap
	// leapt says that there was a leap, and passed that other warps went through a breakpoint in it.
	leapt, passed bool
}

func (r *runControl) stepper(byLine, byInstruction debugger.Motion) func(context.Context, godap.NextArguments) (none, error) {
	return func(ctx context.Context, arguments godap.NextArguments) (none, error) {
		place, err := r.placeOf(arguments.ThreadId)
		if err != nil {
			return none{}, err
		}
		next := &step{motion: byLine, place: place}
		if arguments.Granularity == "instruction" {
			next.motion = byInstruction
		}
		return none{}, r.debugger.At(ctx, place, func(job *debugger.Job) error {
			err := r.recorder.beforeStep(job)
			if err != nil {
				return err
			}
			next.from, next.depth = job.Position()
			if next.motion == debugger.StepOut && next.depth == 1 {
				// A kernel and main have no caller to return to.
				next.motion = debugger.Continue
			}
			// Whoever has stopped in a library means to step there.
			if r.config.JustMyCode && arguments.Granularity != "instruction" && !r.isLibrary(next.from) {
				next.isLibrary = r.isLibrary
			}
			r.history.keepLocals(job)
			r.step = next
			if next.motion == debugger.StepOver && place.OnGPU() && r.mayHoldHugeCall(next.from) {
				next.leap = job.LeapOverCall(next.from, hugeCall)
			}
			if next.leap != nil {
				return r.move(job, debugger.Continue)
			}
			return r.move(job, next.motion)
		})
	}
}

// hugeCall is the size of inlined code that is leapt over at once. Before its first step in a function, cuda-gdb disassembles
// all of it and cannot be interrupted, which for the 1.7 MB of CuTe's sgemm_1 takes six seconds.
const hugeCall = 256 << 10

var (
	callStatement = regexp.MustCompile(`\)\s*;\s*$`)
	// mayBranch matches what could take a thread past a call on the same line. A macro may hide a return.
	mayBranch = regexp.MustCompile(`[?{}]|&&|\|\||;.*;|\b(if|else|for|while|do|switch|case|return|goto)\b|\b[A-Z][A-Z0-9_]+\s*\(`)
)

// mayHoldHugeCall reports whether a frame is in a huge function, at a statement that runs straight through to its end.
func (d *debuggee) mayHoldHugeCall(frame debugger.Frame) bool {
	isHuge := func(function fatbin.Function) bool { return function.CodeBytes > hugeCall }
	if !slices.ContainsFunc(d.program.Built.Functions(), isHuge) {
		return false
	}
	text, _ := source.Read(frame.File)
	lines := strings.Split(string(text), "\n")
	if frame.Line < 1 || frame.Line > len(lines) {
		return false
	}
	code, _, _ := strings.Cut(lines[frame.Line-1], "//")
	return callStatement.MatchString(code) && !mayBranch.MatchString(code)
}

// isLibrary reports whether a frame is in the toolkit's or the system's headers, in the C library, or in code that nvcc generated.
func (d *debuggee) isLibrary(frame debugger.Frame) bool {
	file := source.Resolve(d.config.Project.Root, frame.File)
	switch {
	case frame.File == "":
		return false
	case !frame.IsUsers():
		// The project's own include/cuda is the user's, whatever its name suggests.
		return !d.isProjects(file)
	case !filepath.IsAbs(frame.File):
		// The C library's debug info names its sources so, as in libio/ioputs.c. NVRTC's made-up names have no folder.
		return strings.Contains(frame.File, "/") && !source.Exists(file) && !source.Exists(source.Resolve(d.config.Cwd, frame.File))
	}
	return d.isToolkits(file)
}

// installedBelow matches the places inside a project where a toolkit or a framework is installed.
var installedBelow = regexp.MustCompile(`/targets/[^/]+/include/|-packages/|/include/c\+\+/|/sysroot/`)

func (d *debuggee) isProjects(file string) bool {
	root := d.config.Project.Root
	return root != "/" && source.Within(root, file) && source.Exists(file) && !installedBelow.MatchString(file) && !d.isToolkits(file)
}

func (d *debuggee) isToolkits(file string) bool {
	if d.toolkitHeaders == nil {
		d.toolkitHeaders = append([]string{}, toolkit.Find(d.config.Project, "").IncludeDirs...)
	}
	file = source.Canonical(file)
	return slices.ContainsFunc(d.toolkitHeaders, func(dir string) bool { return source.Within(source.Canonical(dir), file) })
}

// isUsers reports whether a frame has a source that is not a library's.
func (d *debuggee) isUsers(frame debugger.Frame) bool { return frame.File != "" && !d.isLibrary(frame) }

// mayTurnSlow reports whether cuda-gdb may be stepping a warp through an inlined call. A step in stops at the call's start.
func (st *step) mayTurnSlow() bool {
	if st == nil || !st.place.OnGPU() || st.leap != nil {
		return false
	}
	return st.motion == debugger.StepOver || st.motion == debugger.StepOut || st.returning
}

func (st *step) avoids(frame debugger.Frame) bool { return st.isLibrary != nil && st.isLibrary(frame) }

// endsAt reports whether a stop at the end of one of the debugger's steps is the end of the user's.
func (st *step) endsAt(stop debugger.Stop) bool {
	return st == nil || !st.returning && !st.avoids(stop.Frame)
}

// remainder selects the stepping thread and returns its next motion, or reports that it has arrived.
func (st *step) remainder(job *debugger.Job, stop debugger.Stop) (motion debugger.Motion, arrived bool) {
	st.place.Stop = stop.Number
	if job.Select(st.place) != nil {
		// The thread has ended. A GPU step then goes on in another, as the debugger's own would have.
		return debugger.Continue, stop.Focus != nil && (st.slow || stop.Reason == debugger.Stepped)
	}
	frame, depth := job.Position()
	onItsWay := depth > st.landingDepth() || depth == st.depth && frame.Line == st.from.Line
	if st.leap != nil && onItsWay && !st.leap.LandsAt(frame.Address) {
		return debugger.Continue, false
	}
	st.endLeap(job)
	staysOnLine := st.motion == debugger.StepOver || st.motion == debugger.StepIn
	switch {
	case depth > st.depth && st.hasEntered(frame, stop):
	case depth > st.landingDepth():
		return st.leaveCall(job), false
	case depth == st.depth && staysOnLine && (frame.Line == st.from.Line || st.isOnBorrowedLine(frame)):
		st.returning, st.slow = false, false
		return st.motion, false
	case st.avoids(frame) && st.hasCallerToShow(job):
		// The user's function has returned into a library, as a comparator does into std::sort.
		st.returning = true
		return debugger.StepOut, false
	}
	if st.place.OnGPU() {
		job.Debugger().SetFocus(st.place.Focus)
	}
	return motion, true
}

// isOnBorrowedLine reports whether the user's function is at a library's line. nvcc leaves some inlined calls,
// such as cooperative groups' thread_rank(), with no frame of their own.
func (st *step) isOnBorrowedLine(frame debugger.Frame) bool {
	return st.avoids(frame) && frame.Function == st.from.Function
}

// landingDepth is the most frames that the thread has when the step is over, unless it enters a function.
func (st *step) landingDepth() int {
	if st.motion == debugger.StepOut {
		return st.depth - 1
	}
	return st.depth
}

// hasEntered reports whether a step in has reached its function just as a log point there stopped it.
func (st *step) hasEntered(frame debugger.Frame, stop debugger.Stop) bool {
	if st.motion != debugger.StepIn || st.returning || st.avoids(frame) {
		return false
	}
	return stop.Reason == debugger.BreakpointHit && frame.Address == stop.Frame.Address
}

func (st *step) leaveCall(job *debugger.Job) debugger.Motion {
	st.returning = true
	if st.slow {
		st.leap = job.StartLeap(st.landingDepth())
	}
	if st.leap != nil {
		return debugger.Continue
	}
	return debugger.StepOut
}

func (st *step) hasCallerToShow(job *debugger.Job) bool {
	frames, _ := job.Stack()
	return slices.ContainsFunc(frames, func(frame debugger.Frame) bool { return frame.File != "" && !st.avoids(frame) })
}

func (st *step) endLeap(job *debugger.Job) {
	if st.leap != nil {
		st.leap.End(job)
		st.leap, st.slow, st.leapt = nil, false, true
	}
}

// hidesInLeap reports whether a breakpoint's stop is kept from the user during a leap: that of the leap's own, or that
// of another warp at a plain breakpoint, which a slow step would never have reached. A condition that holds is news.
func (r *runControl) hidesInLeap(stop debugger.Stop, body godap.StoppedEventBody) bool {
	st := r.step
	if st == nil || st.leap == nil || stop.Reason != debugger.BreakpointHit {
		return false
	}
	if len(body.HitBreakpointIds) == 0 {
		return st.leap.Owns(stop.Breakpoint)
	}
	ours := st.place.Focus
	sameWarp := stop.Focus != nil && stop.Focus.Block == ours.Block && stop.Focus.SM == ours.SM && stop.Focus.Warp == ours.Warp
	hasCondition := func(b *breakpoint) bool {
		return slices.Contains(body.HitBreakpointIds, b.id) && b.condition+b.hitCondition != ""
	}
	if stop.Focus == nil || sameWarp || slices.ContainsFunc(r.breakpoints.all, hasCondition) {
		return false
	}
	st.passed = true
	if stop.Frame.Function == st.from.Function && !st.leap.Owns(stop.Breakpoint) {
		// It is outside the call, so the stepping thread cannot need it, and every other warp would stop there.
		_ = r.debugger.Do(r.background, func(job *debugger.Job) error {
			st.leap.Mute(job, stop.Breakpoint)
			return nil
		})
	}
	return true
}

// endStep cleans up after the step under way, at a stop that the user sees, and says what they would not expect.
func (r *runControl) endStep(stop debugger.Stop, reason string) {
	st := r.step
	if st == nil {
		return
	}
	r.step = nil
	_ = r.debugger.Do(r.background, func(job *debugger.Job) error {
		st.endLeap(job)
		return nil
	})
	const ran = "The whole GPU ran to get this thread through a long call, so other warps have moved on"
	if st.passed {
		r.editor.say(ran + ", and some passed breakpoints.")
	} else if st.leapt {
		r.editor.say(ran + ".")
	}
	// Another thread's values would pass for the first one's.
	if reason == "step" && st.place.OnGPU() && stop.Focus != nil && stop.Focus.String() != st.place.Focus.String() {
		r.editor.say(fmt.Sprintf("The thread being stepped has finished, so the focus has moved to %s.", stop.Focus))
	}
}
