package dap

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	godap "github.com/google/go-dap"

	"cudalens/dap/wire"
	"cudalens/shared/bug"
	"cudalens/toolchain/debugger"
)

var capabilities = godap.Capabilities{
	SupportsConfigurationDoneRequest:  true,
	SupportsRestartRequest:            true,
	SupportsCancelRequest:             true,
	SupportsTerminateRequest:          true,
	SupportTerminateDebuggee:          true,
	SupportsConditionalBreakpoints:    true,
	SupportsHitConditionalBreakpoints: true,
	SupportsLogPoints:                 true,
	SupportsFunctionBreakpoints:       true,
	SupportsInstructionBreakpoints:    true,
	SupportsDataBreakpoints:           true,
	ExceptionBreakpointFilters:        exceptionFilters,
	SupportsExceptionInfoRequest:      true,
	SupportsSteppingGranularity:       true,
	SupportsDelayedStackTraceLoading:  true,
	SupportsModulesRequest:            true,
	SupportsSetVariable:               true,
	SupportsSetExpression:             true,
	SupportsValueFormattingOptions:    true,
	SupportsEvaluateForHovers:         true,
	SupportsCompletionsRequest:        true,
	CompletionTriggerCharacters:       []string{".", ">", "$"},
	SupportsReadMemoryRequest:         true,
	SupportsWriteMemoryRequest:        true,
	SupportsDisassembleRequest:        true,
}

var handlers = map[string]handler{
	"initialize":        anyTime((*session).initialize),
	"launch":            anyTime(opener("launch")),
	"attach":            anyTime(opener("attach")),
	"configurationDone": anyTime((*session).configurationDone),
	"restart":           anyTime((*session).restart),
	"terminate":         anyTime((*session).terminate),
	"disconnect":        anyTime((*session).disconnect),
	// accept has already cancelled the request that it names.
	"cancel": anyTime(func(*session, context.Context, none) (none, error) { return none{}, nil }),

	"setBreakpoints":            anyTime((*session).setBreakpoints),
	"setFunctionBreakpoints":    anyTime((*session).setFunctionBreakpoints),
	"setInstructionBreakpoints": anyTime((*session).setInstructionBreakpoints),
	"setDataBreakpoints":        anyTime((*session).setDataBreakpoints),
	"setExceptionBreakpoints":   anyTime((*session).setExceptionBreakpoints),
	"dataBreakpointInfo":        debugging((*session).dataBreakpointInfo),

	"continue": debugging((*session).proceed),
	"next":     debugging(stepper(debugger.StepOver, debugger.InstructionOver)),
	"stepIn":   debugging(stepper(debugger.StepIn, debugger.InstructionIn)),
	"stepOut":  debugging(stepper(debugger.StepOut, debugger.StepOut)),
	"pause":    debugging((*session).pause),

	"threads":       anyTime((*session).threads),
	"stackTrace":    debugging((*session).stackTrace),
	"exceptionInfo": debugging((*session).exceptionInfo),
	"source":        debugging((*session).showListing),
	"modules":       debugging((*session).modules),
	"scopes":        debugging((*session).scopes),
	"variables":     debugging((*session).variables),
	"setVariable":   debugging((*session).setVariable),
	"setExpression": debugging((*session).setExpression),
	"evaluate":      debugging((*session).evaluate),
	"completions":   debugging((*session).completions),
	"readMemory":    debugging((*session).readMemory),
	"writeMemory":   debugging((*session).writeMemory),
	"disassemble":   debugging((*session).disassemble),

	"cudalens/focus": debugging((*session).focus),
	"cudalens/block": debugging((*session).block),
	"cudalens/array": debugging((*session).array),
}

type handler func(s *session, ctx context.Context, arguments json.RawMessage) (any, error)

// none is the arguments or body of a request that has none.
type none struct{}

var errNoSession = wire.Refusal{Code: wire.NoProgram, Err: errors.New("no program is being debugged; start a debug session first")}

// debugging serves a request that needs the debugger.
func debugging[Arguments, Body any](serve func(*session, context.Context, Arguments) (Body, error)) handler {
	return anyTime(func(s *session, ctx context.Context, arguments Arguments) (body Body, err error) {
		if s.debugger == nil {
			return body, errNoSession
		}
		return serve(s, ctx, arguments)
	})
}

// anyTime serves a request that may come while there is no debugger.
func anyTime[Arguments, Body any](serve func(*session, context.Context, Arguments) (Body, error)) handler {
	return func(s *session, ctx context.Context, encoded json.RawMessage) (any, error) {
		var arguments Arguments
		if len(encoded) > 0 {
			if err := json.Unmarshal(encoded, &arguments); err != nil {
				return nil, wire.Refusal{Code: wire.BadRequest, Err: fmt.Errorf("the request's arguments are not valid: %w", err)}
			}
		}
		return serve(s, ctx, arguments)
	}
}

func (s *session) dispatch(ctx context.Context, request wire.Message) (body any, err error) {
	defer bug.Recover(&err)
	serve, known := handlers[request.Command]
	if !known {
		return nil, wire.Refusal{Code: wire.BadRequest, Err: fmt.Errorf("cudalens does not support the request %q", request.Command)}
	}
	s.noteAssignment(ctx, request)
	return serve(s, ctx, request.Arguments)
}

var codes = map[error]wire.Code{
	debugger.ErrNoProgram: wire.NoProgram,
	debugger.ErrRunning:   wire.Running,
	debugger.ErrStale:     wire.Stale,
	debugger.ErrCore:      wire.ReadOnly,
}

func withCode(err error) error {
	for kind, code := range codes {
		if errors.Is(err, kind) {
			return wire.Refusal{Code: code, Err: err}
		}
	}
	return err
}
