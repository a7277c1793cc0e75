package dap

import (
	"context"

	"cudalens/dap/view"
	"cudalens/toolchain/debugger"
)

func init() {
	handle("cudalens/focus", (*session).focus)
	handle("cudalens/block", (*session).block)
	observe(func(s *session, event debugger.Event) {
		if _, stopped := event.(debugger.Stop); stopped {
			s.tellFocus()
		}
	})
}

type focusBody struct {
	Focus *view.Focus `json:"focus"`
}

func (s *session) tellFocus() {
	focus, _ := s.view().Focus(s.background)
	s.event("cudalens/focusChanged", focusBody{focus})
}

// focus moves the GPU focus, unless the target is empty, and reports it.
func (s *session) focus(ctx context.Context, target view.Target) (focusBody, error) {
	if target.String() != "" {
		found, err := s.view().Find(ctx, target)
		if err != nil {
			return focusBody{}, err
		}
		s.announceFocus(found)
		s.afterResponse(s.tellFocus)
	}
	focus, err := s.view().Focus(ctx)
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
	if body.Focus, err = s.view().Focus(ctx); body.Focus == nil || err != nil {
		return body, err
	}
	frame, err := s.view().Frame(ctx, arguments.FrameID)
	if err == nil && !frame.Place.OnGPU() {
		frame, err = s.view().Frame(ctx, 0)
	}
	if err == nil {
		body.Threads, err = s.view().Block(ctx, frame, arguments.Expression)
	}
	return body, err
}
