package dap

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"

	godap "github.com/google/go-dap"

	"cudalens/dap/view"
	"cudalens/toolchain/debugger"
)

func (s *session) evaluate(ctx context.Context, arguments godap.EvaluateArguments) (body godap.EvaluateResponseBody, err error) {
	if command, found := view.Command(arguments.Expression); found {
		body.Result, err = s.runCommand(ctx, arguments, command)
		return body, err
	}
	frame, err := s.view.Frame(ctx, arguments.FrameId)
	if err != nil {
		return body, err
	}
	hover := arguments.Context == "hover"
	if hover && frame.Level == debugger.FaultLevel {
		return body, fmt.Errorf("%s had returned when the GPU stopped, so its variables are gone; choose the frame below", frame.Function)
	}
	v, err := s.view.Evaluate(ctx, frame, arguments.Expression, hover)
	return godap.EvaluateResponseBody{
		Result: formatted(v, arguments.Format), Type: v.Type, PresentationHint: presentationOf(v),
		VariablesReference: v.Reference, IndexedVariables: v.Length, MemoryReference: v.Memory,
	}, err
}

// runCommand serves console text that is no expression. A watch may hold no command, since one that causes a stop would repeat for ever.
func (s *session) runCommand(ctx context.Context, arguments godap.EvaluateArguments, command string) (string, error) {
	switch {
	case arguments.Context == "hover", arguments.Context == "watch":
		return "", errors.New("this is a command and not an expression; type it in the debug console")
	case !view.IsFocusCommand(command):
		return s.view.Execute(ctx, arguments.FrameId, command)
	}
	target, err := view.ParseTarget(command)
	if err != nil {
		return "", err
	}
	moved, err := s.focus(ctx, target)
	if at := moved.Focus; at != nil {
		return fmt.Sprintf("%s (kernel %d, device %d, sm %d, warp %d, lane %d)", at.Describe(), at.Kernel, at.Device, at.SM, at.Warp, at.Lane), err
	}
	return "No GPU thread is in focus.", err
}

func (s *session) completions(ctx context.Context, arguments godap.CompletionsArguments) (godap.CompletionsResponseBody, error) {
	lines := strings.Split(arguments.Text, "\n")
	units := utf16.Encode([]rune(lines[min(max(0, s.lineIn(arguments.Line)-1), len(lines)-1)]))
	units = units[:min(max(0, arguments.Column-s.firstColumn()), len(units))]
	words, typed, err := s.view.Complete(ctx, arguments.FrameId, string(utf16.Decode(units)))
	body := godap.CompletionsResponseBody{Targets: []godap.CompletionItem{}}
	for _, word := range words {
		// Clients disagree on where start counts from; without it they replace the length before the cursor.
		body.Targets = append(body.Targets, godap.CompletionItem{Label: word, Length: len(utf16.Encode([]rune(typed)))})
	}
	return body, err
}
