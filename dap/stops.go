package dap

import (
	godap "github.com/google/go-dap"

	"cudalens/toolchain/debugger"
)

// onStop shows a stop to the user, or resumes from one that is not for them.
func (r *runControl) onStop(stop debugger.Stop) {
	if current, err := r.debugger.Stopped(); !r.begun || err != nil || current.Number != stop.Number || stop.Number == r.lastStop {
		return
	}
	r.lastStop, r.alarm = stop.Number, nil
	r.showRunning()
	r.flushOutput()
	body, show := r.judge(stop)
	show = show && !r.hidesInLeap(stop, body)
	if !show && r.step == nil {
		body, show = r.nextMatch()
	}
	if !show && r.pauseWanted {
		body, show = godap.StoppedEventBody{Reason: "pause"}, true
		if stop.Focus != nil && stop.Reason == debugger.Interrupted {
			r.focusOdd()
		}
	}
	if !show {
		resumed, err := r.goOn(stop)
		if resumed {
			return
		}
		body.Reason = "step"
		if err != nil {
			body.Reason, body.Text = "pause", err.Error()
			r.editor.say("The program could not go on: " + err.Error())
		}
	}
	if current, err := r.debugger.Stopped(); err == nil {
		// The focus may have moved: to a thread that waits at a probe, or back to the one that is being stepped.
		stop = current
	}
	if stop.ReturnValue != "" && (r.step == nil || r.step.motion == debugger.StepOut) {
		r.editor.say("Returned " + stop.ReturnValue)
	}
	r.endStep(stop, body.Reason)
	r.recorder.onShownStop(stop)
	r.history.arrive(stop, body.Reason)
	body.ThreadId, body.AllThreadsStopped = threadOf(stop.Place()), true
	r.shownThread, r.pauseWanted, r.requested = body.ThreadId, false, false
	r.inspector.tellFocus()
	r.editor.event("stopped", body)
}

// judge describes a stop, and says whether the user should see it.
func (r *runControl) judge(stop debugger.Stop) (body godap.StoppedEventBody, show bool) {
	if first := !r.moved && !r.config.Starts(); first && r.config.CoreFile == "" {
		return godap.StoppedEventBody{Reason: "entry"}, r.config.StopAtEntry && r.config.Attach
	}
	if r.recorder.claims(stop) && !r.breakpoints.anyHit() {
		return body, false
	}
	if body, show, dealtWith := r.judgeMatches(stop); dealtWith {
		return body, show
	}
	if body, show, dealtWith := r.breakpoints.judgeScout(stop); dealtWith {
		return body, show
	}
	switch stop.Reason {
	case debugger.BreakpointHit, debugger.ValueChanged:
		return r.breakpoints.judgeHit(stop)
	case debugger.KernelLaunched:
		return godap.StoppedEventBody{Reason: "breakpoint", Description: "Kernel launch: " + stop.Frame.Function}, true
	case debugger.Stepped:
		return godap.StoppedEventBody{Reason: "step"}, r.step.endsAt(stop)
	case debugger.HistoryEnded:
		// Going forward, the program simply runs on from the end of its recording, unless a breakpoint is there.
		if r.step == nil || !r.step.motion.Backwards() {
			hit := r.breakpoints.stoppingAt(stop.Frame)
			if len(hit) > 0 {
				return godap.StoppedEventBody{Reason: "breakpoint", HitBreakpointIds: hit}, true
			}
			return godap.StoppedEventBody{Reason: "step"}, !r.requested
		}
		r.editor.say("The history begins here.")
		return godap.StoppedEventBody{Reason: "step", Description: "Start of the history"}, true
	case debugger.Unexplained:
		// On a busy GPU, cuda-gdb 13.0 now and then runs a warp to its end while leaving a breakpoint, and stops in the driver.
		if r.requested && stop.Focus == nil {
			r.editor.say("cuda-gdb stopped in " + stop.Frame.Function + " for no reason and was resumed. The warp last in focus may have passed breakpoints without stopping.")
			return body, false
		}
	case debugger.Interrupted:
		return body, false
	case debugger.Faulted:
		return r.judgeFault(stop)
	case debugger.Signalled:
		return r.judgeSignal(stop)
	}
	return godap.StoppedEventBody{Reason: "pause"}, true
}

// goOn resumes from an unseen stop. It does not when that stop is where the step under way would have ended.
func (r *runControl) goOn(stop debugger.Stop) (resumed bool, err error) {
	err = r.debugger.Do(r.background, func(job *debugger.Job) error {
		motion := debugger.Continue
		arrived := false
		switch {
		case r.step == nil || r.step.motion == debugger.Continue:
		case r.recorder.resumeAt != 0 && !r.step.place.OnGPU():
			// The step goes on from where the recording does.
		case r.step.motion.Backwards():
			// A stop that another thread had pending comes before the step has moved.
			isOwn := stop.Place().HostThread == r.step.place.HostThread
			motion, arrived = r.step.motion, isOwn && r.step.motion != debugger.BackToStop
			r.step.place.Stop = stop.Number
			err := job.Select(r.step.place)
			if err != nil {
				return err
			}
		default:
			motion, arrived = r.step.remainder(job, stop)
		}
		if arrived {
			return nil
		}
		resumed = true
		return r.move(job, motion)
	})
	return resumed && err == nil, err
}
