package dap

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	godap "github.com/google/go-dap"

	"cudalens/toolchain/debugger"
)

// The exception filters.
const (
	deviceFaults   = "deviceFault"
	apiErrors      = "apiError"
	kernelLaunches = "kernelLaunch"
)

var exceptionFilters = []godap.ExceptionBreakpointsFilter{
	{Filter: deviceFaults, Label: "Device faults", Description: "Stop when a kernel faults or fails an assert.", Default: true},
	{Filter: apiErrors, Label: "CUDA API errors", Description: "Stop when a CUDA runtime or driver call fails."},
	{Filter: kernelLaunches, Label: "Kernel launches", Description: "Stop at the first instruction of every kernel."},
}

func (s *session) setExceptionBreakpoints(ctx context.Context, arguments godap.SetExceptionBreakpointsArguments) (breakpointsBody, error) {
	s.filters = append([]string{}, arguments.Filters...)
	for _, option := range arguments.FilterOptions {
		s.filters = append(s.filters, option.FilterId)
	}
	body := breakpointsBody{Breakpoints: []godap.Breakpoint{}}
	for _, filter := range s.filters {
		body.Breakpoints = append(body.Breakpoints, godap.Breakpoint{Verified: slices.Contains([]string{deviceFaults, apiErrors, kernelLaunches}, filter)})
	}
	return body, s.applyFilters(ctx)
}

// gpuStops are the debugger's settings behind the filters. Empty means its default.
type gpuStops struct{ apiFailures, breakOnLaunch string }

func (s *session) applyFilters(ctx context.Context) error {
	if s.whyNoBreakpoints() != "" || !s.debugger.CUDA() {
		return nil
	}
	wanted := gpuStops{apiFailures: strings.TrimPrefix(s.config.OnAPIError, "ignore")}
	if slices.Contains(s.filters, apiErrors) {
		wanted.apiFailures = "stop"
	}
	if s.config.BreakOnLaunch || slices.Contains(s.filters, kernelLaunches) {
		wanted.breakOnLaunch = "application"
	}
	// What has not changed is left alone, since the user's own commands may have set it.
	var commands []string
	if wanted.apiFailures != s.gpuStops.apiFailures {
		commands = append(commands, "-gdb-set cuda api_failures "+cmp.Or(wanted.apiFailures, "ignore"))
	}
	if wanted.breakOnLaunch != s.gpuStops.breakOnLaunch {
		commands = append(commands, "-gdb-set cuda break_on_launch "+cmp.Or(wanted.breakOnLaunch, "none"))
	}
	if s.gpuStops = wanted; len(commands) == 0 {
		return nil
	}
	return s.whileStopped(ctx, func(job *debugger.Job) error { return job.Require(commands...) })
}

func (s *session) judgeFault(stop debugger.Stop) (godap.StoppedEventBody, bool) {
	body := godap.StoppedEventBody{Reason: "exception", Description: stop.Fault.Name, Text: s.explainFault(stop)}
	// Not every editor shows a stop's text.
	s.editor.Output("stderr", body.Text+"\n")
	return body, stop.Fault.Kind == debugger.APIError || s.debugger.IsCore() || s.filters == nil || slices.Contains(s.filters, deviceFaults)
}

func (s *session) explainFault(stop debugger.Stop) string {
	text := stop.Fault.Explain()
	if stop.Fault.Kind == debugger.APIError && outOfResources.MatchString(text) {
		text += " " + s.explainResources(stop)
	}
	return text
}

func (s *session) exceptionInfo(context.Context, none) (godap.ExceptionInfoResponseBody, error) {
	stop, err := s.debugger.Stopped()
	switch {
	case err != nil:
		return godap.ExceptionInfoResponseBody{}, err
	case stop.Fault != nil:
		return godap.ExceptionInfoResponseBody{ExceptionId: stop.Fault.Name, Description: s.explainFault(stop), BreakMode: "always"}, nil
	case stop.Reason == debugger.Signalled:
		return godap.ExceptionInfoResponseBody{ExceptionId: stop.Signal, Description: explainSignal(stop), BreakMode: "always"}, nil
	}
	return godap.ExceptionInfoResponseBody{}, errors.New("the program did not stop at a fault")
}
