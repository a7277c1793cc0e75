package dap

import (
	"cmp"
	"fmt"
	"strings"

	godap "github.com/google/go-dap"

	"cudalens/toolchain/debugger"
)

// onStop shows a stop to the user, or resumes from one that is not for them.
func (s *session) onStop(stop debugger.Stop) {
	if current, err := s.debugger.Stopped(); !s.begun || err != nil || current.Number != stop.Number || stop.Number == s.lastStop {
		return
	}
	s.lastStop = stop.Number
	s.showRunning()
	if s.terminal != nil {
		s.terminal.Flush()
	}
	body, show := s.judge(stop)
	if !show && s.pauseWanted {
		body, show = godap.StoppedEventBody{Reason: "pause"}, true
	}
	if !show {
		resumed, err := s.goOn(stop)
		if resumed {
			return
		}
		if body.Reason = "step"; err != nil {
			body.Reason, body.Text = "pause", err.Error()
			s.say("The program could not go on: " + err.Error())
		}
	}
	if s.step != nil && body.Reason == "step" {
		s.noteNewFocus(s.step.place, stop)
	}
	body.ThreadId, body.AllThreadsStopped = threadOf(stop.Place()), true
	s.shownThread, s.pauseWanted, s.step, s.requested = body.ThreadId, false, nil, false
	if stop.ReturnValue != "" {
		s.say("Returned " + stop.ReturnValue)
	}
	s.tellFocus()
	s.event("stopped", body)
}

// noteNewFocus speaks up when a step ends in another GPU thread, whose values would pass for the first one's.
func (s *session) noteNewFocus(from debugger.Place, stop debugger.Stop) {
	if from.OnGPU() && stop.Focus != nil && stop.Focus.String() != from.Focus.String() {
		s.say(fmt.Sprintf("The thread being stepped has finished, so the focus has moved to %s.", stop.Focus))
	}
}

// judge describes a stop, and says whether the user should see it.
func (s *session) judge(stop debugger.Stop) (body godap.StoppedEventBody, show bool) {
	if first := !s.moved && !s.config.Starts(); first && s.config.CoreFile == "" {
		return godap.StoppedEventBody{Reason: "entry"}, s.config.StopAtEntry && s.config.Attach
	}
	if body, show, dealtWith := s.judgeForeign(stop); dealtWith {
		return body, show
	}
	switch stop.Reason {
	case debugger.BreakpointHit, debugger.ValueChanged:
		return s.judgeHit(stop)
	case debugger.KernelLaunched:
		return godap.StoppedEventBody{Reason: "breakpoint", Description: "Kernel launch: " + stop.Frame.Function}, true
	case debugger.Stepped:
		return godap.StoppedEventBody{Reason: "step"}, s.step == nil || !s.step.returning
	case debugger.Unexplained:
		// On a busy GPU, cuda-gdb 13.0 now and then runs a warp to its end while leaving a breakpoint, and stops in the driver.
		if s.requested && stop.Focus == nil {
			s.say("cuda-gdb stopped in " + stop.Frame.Function + " for no reason and was resumed. The warp last in focus may have passed breakpoints without stopping.")
			return body, false
		}
	case debugger.Interrupted:
		return body, false
	case debugger.Faulted:
		return s.judgeFault(stop)
	case debugger.Signalled:
		return s.judgeSignal(stop)
	}
	return godap.StoppedEventBody{Reason: "pause"}, true
}

func (s *session) judgeSignal(stop debugger.Stop) (godap.StoppedEventBody, bool) {
	if stop.Signal == "SIGINT" || stop.Signal == "SIGSTOP" || stop.Signal == "0" {
		return godap.StoppedEventBody{Reason: "pause", Description: "Paused by a signal"}, true
	}
	return godap.StoppedEventBody{Reason: "exception", Description: cmp.Or(stop.SignalMeaning, stop.Signal), Text: explainSignal(stop)}, true
}

func explainSignal(stop debugger.Stop) string {
	text := strings.TrimSuffix(fmt.Sprintf("The program received the signal %s (%s)", stop.Signal, stop.SignalMeaning), " ()") + "."
	if stop.Signal == "SIGSEGV" {
		text += " Host code used memory that it may not touch: a null or freed pointer, an index out of bounds, or a device pointer."
	}
	return text
}

// goOn resumes from an unseen stop. It does not when that stop is where the step under way would have ended.
func (s *session) goOn(stop debugger.Stop) (resumed bool, err error) {
	err = s.debugger.Do(s.background, func(job *debugger.Job) error {
		motion := debugger.Continue
		if s.step != nil && s.step.motion != debugger.Continue {
			var arrived bool
			if motion, arrived = s.step.remainder(job, stop); arrived {
				return nil
			}
		}
		resumed = true
		return s.move(job, motion)
	})
	return resumed && err == nil, err
}

// remainder selects the stepping thread and returns its next motion, or reports that it has arrived.
func (st *step) remainder(job *debugger.Job, stop debugger.Stop) (motion debugger.Motion, arrived bool) {
	st.place.Stop = stop.Number
	if job.Select(st.place) != nil {
		return debugger.Continue, false
	}
	frame, depth := job.Position()
	switch {
	case depth > st.depth && st.motion == debugger.StepIn && stop.Reason == debugger.BreakpointHit && frame.Address == stop.Frame.Address:
		return motion, true
	case depth > st.depth, depth == st.depth && st.motion == debugger.StepOut:
		st.returning = true
		return debugger.StepOut, false
	case depth == st.depth && frame.Line == st.from.Line && (st.motion == debugger.StepOver || st.motion == debugger.StepIn):
		st.returning = false
		return st.motion, false
	}
	return motion, true
}
