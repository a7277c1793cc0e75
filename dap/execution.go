package dap

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"

	godap "github.com/google/go-dap"

	"cudalens/toolchain/debugger"
)

func init() {
	handle("continue", (*session).proceed)
	handle("next", stepper(debugger.StepOver, debugger.InstructionOver))
	handle("stepIn", stepper(debugger.StepIn, debugger.InstructionIn))
	handle("stepOut", stepper(debugger.StepOut, debugger.StepOut))
	handle("pause", (*session).pause)
	advertise(func(c *godap.Capabilities) { c.SupportsSteppingGranularity = true })
}

// execution is what the editor believes about the run, and what it has asked for.
type execution struct {
	// shownThread is the thread of the stop that the editor shows, or 0 while it thinks that the program runs.
	shownThread int
	// lastStop is the number of the latest stop that was dealt with.
	lastStop    int
	pauseWanted bool
	// step is the step under way, or nil.
	step *step
	// moved says that the program has been set running at least once.
	moved bool
	// requested says that the run under way was started here, and not by a console command.
	requested bool
	// assigned says that the user has changed a variable in this run.
	assigned           bool
	resourcesExplained bool
	gpuStops           gpuStops
}

// step remembers enough to go on after a stop that the user does not see, such as a log point in a function stepped over.
type step struct {
	motion debugger.Motion
	place  debugger.Place
	depth  int
	from   debugger.Frame
	// returning says that the step is making its way back from such a stop.
	returning bool
}

func (s *session) move(job *debugger.Job, motion debugger.Motion) error {
	err := job.Resume(motion)
	if err == nil {
		s.shownThread, s.moved, s.requested = 0, true, true
	}
	return err
}

func (s *session) proceed(ctx context.Context, _ none) (godap.ContinueResponseBody, error) {
	body := godap.ContinueResponseBody{AllThreadsContinued: true}
	if s.debugger.Running() {
		return body, nil
	}
	s.step = nil
	return body, s.debugger.Do(ctx, func(job *debugger.Job) error { return s.move(job, debugger.Continue) })
}

func stepper(byLine, byInstruction debugger.Motion) func(*session, context.Context, godap.NextArguments) (none, error) {
	return func(s *session, ctx context.Context, arguments godap.NextArguments) (none, error) {
		place, err := s.placeOf(arguments.ThreadId)
		if err != nil {
			return none{}, err
		}
		next := &step{motion: byLine, place: place}
		if arguments.Granularity == "instruction" {
			next.motion = byInstruction
		}
		return none{}, s.debugger.At(ctx, place, func(job *debugger.Job) error {
			next.from, next.depth = job.Position()
			if next.motion == debugger.StepOut && next.depth == 1 {
				// A kernel and main have no caller to return to.
				next.motion = debugger.Continue
			}
			s.step = next
			return s.move(job, next.motion)
		})
	}
}

func (s *session) pause(context.Context, none) (none, error) {
	if s.shownThread == 0 {
		s.pauseWanted = true
		s.debugger.Interrupt()
	}
	return none{}, nil
}

// whileStopped runs work, halting the program for it if need be. The stop goes unseen, and onStop resumes from it.
func (s *session) whileStopped(ctx context.Context, work func(*debugger.Job) error) error {
	if err := s.debugger.Halt(ctx); err != nil {
		return err
	}
	return s.debugger.Do(ctx, work)
}

func (s *session) notify(event debugger.Event) {
	for _, see := range observers {
		see(s, event)
	}
}

// chatter is what the debugger says that the editor shows in its own way.
var chatter = regexp.MustCompile(`^\s*(` + strings.Join([]string{
	`$|\[|Using host libthread_db|Reading symbols|\(No debugging symbols|Attaching to |warning: Error disabling address space`,
	`(Thread |CUDA thread )?.*\bhit .*[bB]reakpoint|Breakpoint \d|Thread $|(Program|\d+ ".*") (received signal|stopped)|Run till exit|Continuing|Program terminated with|SIG\w+, |The program no longer`,
	`(warning: )?\d+\t|0x[0-9a-f]+\s|\S.*\) at .*:\d+\n$|Hardware .*watchpoint|(Old value|New value|Value) = `,
	`No (compiled code|source file|line|symbol)|Function ".*" not defined|warning: failed to validate condition`,
}, "|") + `)`)

func (s *session) onEvent(event debugger.Event) {
	switch event := event.(type) {
	case debugger.Stop:
		s.onStop(event)
		return
	case debugger.Resumed:
		if s.debugger.Running() {
			s.showRunning()
		}
	case debugger.Message:
		s.onMessage(event)
	case debugger.Notice:
		s.onNotice(event)
	case debugger.Exited:
		defer s.onExit(event)
	case debugger.Died:
		defer s.fail(event.Err)
	}
	s.notify(event)
}

// showRunning tells the editor of a resumption that it did not ask for, as by a console command.
func (s *session) showRunning() {
	if s.shownThread != 0 {
		s.event("continued", godap.ContinuedEventBody{ThreadId: s.shownThread, AllThreadsContinued: true})
		s.shownThread, s.step = 0, nil
	}
}

func (s *session) onMessage(message debugger.Message) {
	if message.FromProgram {
		s.output("stdout", message.Text)
		return
	}
	text := attachTimeout.ReplaceAllString(message.Text, "")
	if text != message.Text && s.mayUseGPU() {
		s.say("Host code can be debugged, but cuda-gdb gave up waiting for the program's GPU side. If breakpoints in kernels do not stop, attach again.")
	}
	if !chatter.MatchString(text) {
		s.output("console", text)
		s.explainWarning(text)
	}
}

// attachTimeout is what cuda-gdb says some seconds after a successful attach, even to a process with no GPU side.
var attachTimeout = regexp.MustCompile(`(warning: )?Failed to attach in time\n?`)

// mayUseGPU is false only for an attached process that is known not to have loaded the driver.
func (s *session) mayUseGPU() bool {
	mapped, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", s.config.ProcessID))
	return err != nil || strings.Contains(string(mapped), "/libcuda.so")
}

func (s *session) onNotice(notice debugger.Notice) {
	switch notice.Class {
	case "thread-created":
		s.event("thread", godap.ThreadEventBody{Reason: "started", ThreadId: notice.Fields.Int("id")})
	case "thread-exited":
		s.event("thread", godap.ThreadEventBody{Reason: "exited", ThreadId: notice.Fields.Int("id")})
	case "breakpoint-deleted":
		s.onBreakpointDeleted(notice.Fields.Int("id"))
	case "breakpoint-modified":
		s.onBreakpointChange(s.debugger.ParseBreakpoint(notice.Fields))
	}
}

func (s *session) onExit(exit debugger.Exited) {
	if s.terminal != nil {
		s.terminal.Flush()
	}
	if exit.Signal != "" {
		s.say(fmt.Sprintf("The program was ended by the signal %s.", exit.Signal))
	}
	if s.debugger != nil {
		s.explainUnbound()
	}
	s.event("exited", godap.ExitedEventBody{ExitCode: exit.Code})
	s.finish()
}
