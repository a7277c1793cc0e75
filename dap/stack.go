package dap

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	godap "github.com/google/go-dap"

	"cudalens/dap/view"
)

func init() {
	handleAnyTime("threads", (*session).threads)
	handle("stackTrace", (*session).stackTrace)
	handle("modules", (*session).modules)
	advertise(func(c *godap.Capabilities) {
		c.SupportsDelayedStackTraceLoading, c.SupportsModulesRequest = true, true
	})
}

// frameEditors may change each frame before it is sent, for example to give it source that is not on disk.
var frameEditors []func(*session, context.Context, view.Frame, *godap.StackFrame)

// view returns what the stopped program shows.
func (s *session) view() *view.View { return stateOf[view.View](s).Use(s.debugger) }

func (s *session) threads(ctx context.Context, _ none) (godap.ThreadsResponseBody, error) {
	body := godap.ThreadsResponseBody{Threads: []godap.Thread{}}
	if s.debugger == nil {
		return body, nil
	}
	threads, err := s.view().Threads(ctx)
	for _, thread := range threads {
		body.Threads = append(body.Threads, godap.Thread{Id: cmp.Or(thread.ID, gpuThreadID), Name: thread.Name})
	}
	return body, err
}

// window is the part of a list that a client asked for. A count of 0 means the rest.
func window[T any](all []T, start, count int) []T {
	all = all[min(max(0, start), len(all)):]
	if count > 0 {
		return all[:min(count, len(all))]
	}
	return all
}

func (s *session) stackTrace(ctx context.Context, arguments godap.StackTraceArguments) (godap.StackTraceResponseBody, error) {
	body := godap.StackTraceResponseBody{StackFrames: []godap.StackFrame{}}
	place, err := s.placeOf(arguments.ThreadId)
	if err != nil {
		return body, err
	}
	frames, err := s.view().Stack(ctx, place)
	body.TotalFrames = len(frames)
	// VS Code folds away a stack of subtle frames, and then selects none.
	hasUsers := slices.ContainsFunc(frames, view.Frame.IsUsers)
	for _, frame := range window(frames, arguments.StartFrame, arguments.Levels) {
		shown := godap.StackFrame{Id: frame.ID, Name: frame.Name(), InstructionPointerReference: fmt.Sprintf("%#x", frame.Address)}
		if frame.File != "" {
			shown.Source, shown.Line, shown.Column = s.sourceOf(frame.File), s.lineOut(frame.Line), s.firstColumn()
		}
		if hasUsers && !frame.IsUsers() {
			shown.PresentationHint = "subtle"
		}
		for _, edit := range frameEditors {
			edit(s, ctx, frame, &shown)
		}
		body.StackFrames = append(body.StackFrames, shown)
	}
	return body, err
}

func (s *session) firstColumn() int {
	if s.client.ColumnsStartAt1 {
		return 1
	}
	return 0
}

func (s *session) modules(ctx context.Context, arguments godap.ModulesArguments) (godap.ModulesResponseBody, error) {
	modules, err := s.view().Modules(ctx)
	all := []godap.Module{}
	for _, module := range modules {
		all = append(all, godap.Module{Id: cmp.Or(module.Path, module.Name), Name: module.Name, Path: module.Path, SymbolStatus: module.Debug})
	}
	return godap.ModulesResponseBody{Modules: window(all, arguments.StartModule, arguments.ModuleCount), TotalModules: len(all)}, err
}
