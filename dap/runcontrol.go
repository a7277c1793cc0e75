package dap

import (
	"cmp"
	"context"
	"fmt"
	"time"

	godap "github.com/google/go-dap"

	"cudalens/toolchain/debugger"
	"cudalens/toolchain/machine"
)

// runControl sets the program running, and decides which of its stops the user sees.
type runControl struct {
	*debuggee
	inspector   *inspector
	breakpoints *breakpointTable
	filters     *stopFilters
	recorder    *recorder
	history     *history
	execution
}

// execution is what the editor believes about the run, and what it has asked for.
type execution struct {
	// shownThread is the thread of the stop that the editor shows, or 0 while it thinks that the program runs.
	shownThread int
	// lastStop is the number of the latest stop that was dealt with.
	lastStop    int
	pauseWanted bool
	// alarm interrupts a motion that takes too long, or is nil.
	alarm *time.Timer
	// step is the step under way, or nil.
	step *step
	// moved says that the program has been set running at least once.
	moved bool
	// requested says that the run under way was started here, and not by a console command.
	requested bool
	// begun says that the program has been started, or that the stop in which it was found may be shown.
	begun              bool
	resourcesExplained bool
	matches            matchQueue
}

// begin lets the program run, or shows the stop that it is already in.
func (r *runControl) begin(ctx context.Context) error {
	c := r.config
	r.begun = true
	if c.NoDebug {
		return r.runPlainly()
	}
	if c.Starts() {
		err := r.debugger.Do(ctx, func(job *debugger.Job) error { return r.move(job, debugger.Begin) })
		if err != nil {
			advice := machine.ExplainStart(r.terminal.Opening() + r.debugger.LastWords())
			return fmt.Errorf("%s did not start: %w %s", c.Program, sentence(err), advice)
		}
		r.announceProcess(r.debugger.PID(), "launch")
		return nil
	}
	if c.CoreFile == "" {
		r.announceProcess(r.debugger.PID(), "attach")
	}
	// The stop that came with the target may still be in the queue.
	r.post(func() {
		if r.debugger == nil {
			return
		}
		if stop, err := r.debugger.Stopped(); err == nil {
			r.onStop(stop)
		}
	})
	return nil
}

// reset forgets the run before a restart. Stops go on being numbered, so that an old handle is never taken for a new one.
func (r *runControl) reset() {
	r.showRunning()
	r.history.past = nil
	r.execution = execution{lastStop: r.lastStop}
}

func (r *runControl) move(job *debugger.Job, motion debugger.Motion) error {
	err := job.Resume(motion)
	if err != nil {
		return err
	}
	r.shownThread, r.moved, r.requested = 0, true, true
	r.history.leave()
	switch {
	case r.step.mayTurnSlow():
		r.interruptAfter(slowStep)
	case r.recorder.active && !motion.Backwards():
		r.interruptAfter(slowRecording)
	}
	return nil
}

// interruptAfter has the motion that has just begun stopped, unseen, unless it ends in time. goOn then finds a quicker way.
func (r *runControl) interruptAfter(limit time.Duration) {
	var alarm *time.Timer
	alarm = time.AfterFunc(limit, func() {
		r.post(func() {
			if r.alarm != alarm || r.debugger == nil || !r.debugger.Running() {
				return
			}
			if r.step.mayTurnSlow() {
				r.step.slow = true
			}
			r.debugger.Interrupt()
		})
	})
	r.alarm = alarm
}

// backer serves stepBack and reverseContinue: in a kernel from the history of its stops, and on the host from the recording.
func (r *runControl) backer(byLine, byInstruction debugger.Motion) func(context.Context, godap.NextArguments) (none, error) {
	return func(ctx context.Context, arguments godap.NextArguments) (none, error) {
		place, err := r.placeOf(arguments.ThreadId)
		if err == nil && r.history.present != nil {
			return none{}, r.history.goBack(byLine == debugger.BackToStop)
		}
		if err := cmp.Or(err, r.recorder.whyNotBack()); err != nil {
			return none{}, err
		}
		// Whichever thread is selected, the past is that of the recorded one.
		place = debugger.Place{Stop: place.Stop, HostThread: r.recorder.thread}
		return none{}, r.debugger.At(ctx, place, func(job *debugger.Job) error {
			r.step = &step{motion: byLine, place: place}
			if arguments.Granularity == "instruction" {
				r.step.motion = byInstruction
			}
			return r.move(job, r.step.motion)
		})
	}
}

func (r *runControl) proceed(ctx context.Context, _ none) (godap.ContinueResponseBody, error) {
	body := godap.ContinueResponseBody{AllThreadsContinued: true}
	if r.debugger.Running() {
		return body, nil
	}
	r.step = nil
	if r.continueToMatch() {
		return body, nil
	}
	return body, r.debugger.Do(ctx, func(job *debugger.Job) error { return r.move(job, debugger.Continue) })
}

func (r *runControl) pause(context.Context, none) (none, error) {
	if r.shownThread == 0 {
		r.pauseWanted = true
		r.debugger.Interrupt()
	}
	return none{}, nil
}

// showRunning tells the editor of a resumption that it did not ask for, as by a console command.
func (r *runControl) showRunning() {
	if r.shownThread != 0 {
		r.editor.event("continued", godap.ContinuedEventBody{ThreadId: r.shownThread, AllThreadsContinued: true})
		r.shownThread, r.step = 0, nil
		r.history.leave()
	}
}
