package dap

import (
	"context"
	"encoding/json"
	"errors"

	godap "github.com/google/go-dap"

	"cudalens/dap/launch"
)

// lifecycle is how far the session has come.
type lifecycle struct {
	request   string
	arguments json.RawMessage
	// configured, begun and over record configurationDone, the program's start and the terminated event.
	configured, begun, over bool
	// stopPlainRun ends a program that runs without a debugger.
	stopPlainRun func()
}

func (s *session) initialize(_ context.Context, arguments json.RawMessage) (godap.Capabilities, error) {
	// Decoding over the defaults keeps those that the editor leaves out.
	if len(arguments) > 0 {
		if err := json.Unmarshal(arguments, &s.client); err != nil {
			return godap.Capabilities{}, err
		}
	}
	return capabilities, nil
}

// opener serves "launch" or "attach".
func opener(request string) func(*session, context.Context, json.RawMessage) (none, error) {
	return func(s *session, ctx context.Context, arguments json.RawMessage) (none, error) {
		return none{}, s.launch(ctx, request, arguments)
	}
}

func (s *session) launch(ctx context.Context, request string, arguments json.RawMessage) error {
	if s.config != nil {
		return errors.New("this session already has a program; start another session for a second one")
	}
	if len(arguments) == 0 {
		arguments = json.RawMessage("{}")
	}
	s.request, s.arguments = request, arguments
	if err := s.open(ctx); err != nil {
		return err
	}
	s.afterResponse(func() { s.event("initialized", nil) })
	if s.configured {
		return s.begin(ctx)
	}
	return nil
}

// open does everything short of letting the program run.
func (s *session) open(ctx context.Context) (err error) {
	if s.config, err = launch.Parse(s.request, s.arguments); err == nil {
		err = s.prepare(ctx)
	}
	if err != nil {
		s.release()
		s.config = nil
	}
	return err
}

func (s *session) configurationDone(ctx context.Context, _ none) (none, error) {
	if s.configured = true; s.config == nil || s.begun || s.over {
		return none{}, nil
	}
	return none{}, s.begin(ctx)
}

func (s *session) begin(ctx context.Context) error {
	s.begun = true
	err := s.startProgram(ctx)
	if err != nil {
		s.afterResponse(func() { s.fail(err) })
	}
	return err
}

func (s *session) restart(ctx context.Context, again struct{ Arguments json.RawMessage }) (none, error) {
	if s.request == "" {
		return none{}, errors.New("nothing has been launched, so there is nothing to restart")
	}
	if len(again.Arguments) > len("null") {
		s.arguments = again.Arguments
	}
	s.closeProgram()
	s.showRunning()
	s.execution, s.over = execution{lastStop: s.lastStop}, false
	if err := s.open(ctx); err != nil {
		s.afterResponse(func() { s.fail(err) })
		return none{}, err
	}
	return none{}, s.begin(ctx)
}

func (s *session) terminate(context.Context, none) (none, error) {
	if s.debugger != nil {
		s.debugger.KeepProgram(false)
	}
	s.afterResponse(s.finish)
	return none{}, nil
}

func (s *session) disconnect(_ context.Context, how struct{ TerminateDebuggee *bool }) (none, error) {
	if s.debugger != nil && how.TerminateDebuggee != nil {
		detach := !*how.TerminateDebuggee
		s.debugger.KeepProgram(detach)
		if detach && s.terminal != nil {
			s.debugger.Close()
			s.terminal.Abandon()
		}
	}
	s.finish()
	s.afterResponse(s.end)
	return none{}, nil
}

// fail ends a session that cannot go on.
func (s *session) fail(cause error) {
	s.editor.Output("stderr", cause.Error()+"\n")
	s.finish()
}

// finish cleans up and tells the editor that debugging is over.
func (s *session) finish() {
	s.release()
	if !s.over && s.request != "" {
		s.over = true
		s.event("terminated", nil)
	}
}

func (s *session) closeProgram() {
	if s.debugger != nil {
		s.debugger.Close()
		s.debugger = nil
	}
	if s.stopPlainRun != nil {
		s.stopPlainRun()
		s.stopPlainRun = nil
	}
	if s.config != nil {
		s.config.Discard()
	}
	if s.log != nil {
		_ = s.log.Close()
		s.log = nil
	}
}

func (s *session) release() {
	s.closeProgram()
	if s.terminal != nil {
		s.terminal.Close()
		s.terminal = nil
	}
}
