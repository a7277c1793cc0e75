package dap

import (
	"context"

	godap "github.com/google/go-dap"

	"cudalens/dap/view"
	"cudalens/toolchain/debugger"
)

type focusBody struct {
	Focus *view.Focus `json:"focus"`
}

func (s *session) tellFocus() {
	focus, _ := s.view.Focus(s.background)
	s.event("cudalens/focusChanged", focusBody{focus})
}

// focus moves the GPU focus, unless the target is empty, and reports it.
func (s *session) focus(ctx context.Context, target view.Target) (focusBody, error) {
	if target.String() != "" {
		found, err := s.view.Find(ctx, target)
		if err != nil {
			return focusBody{}, err
		}
		s.announceFocus(found)
		s.afterResponse(s.tellFocus)
	}
	focus, err := s.view.Focus(ctx)
	return focusBody{focus}, err
}

type blockArguments struct {
	Expression string `json:"expression"`
	FrameID    int    `json:"frameId"`
}

type blockBody struct {
	focusBody
	Threads []view.BlockThread `json:"threads"`
}

func (s *session) block(ctx context.Context, arguments blockArguments) (body blockBody, err error) {
	body.Threads = []view.BlockThread{}
	if body.Focus, err = s.view.Focus(ctx); body.Focus == nil || err != nil {
		return body, err
	}
	frame, err := s.view.Frame(ctx, arguments.FrameID)
	if err == nil && !frame.Place.OnGPU() {
		frame, err = s.view.Frame(ctx, 0)
	}
	if err == nil {
		body.Threads, err = s.view.Block(ctx, frame, arguments.Expression)
	}
	return body, err
}

// announceFocus moves the GPU focus and makes the editor follow, once the current request is answered.
// nvim-dap and dape ignore "invalidated", and nvim-dap resumes the program at a second "stopped" with no "continued".
func (s *session) announceFocus(focus debugger.Focus) {
	s.debugger.SetFocus(focus)
	s.afterResponse(func() {
		s.event("continued", godap.ContinuedEventBody{ThreadId: s.shownThread, AllThreadsContinued: true})
		s.shownThread = gpuThreadID
		s.event("stopped", godap.StoppedEventBody{Reason: "goto", Description: "Focus on " + focus.String(), ThreadId: gpuThreadID, AllThreadsStopped: true})
	})
}
