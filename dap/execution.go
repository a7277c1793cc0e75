package dap

import (
	"context"

	godap "github.com/google/go-dap"

	"cudalens/toolchain/debugger"
)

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
