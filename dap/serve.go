package dap

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	godap "github.com/google/go-dap"

	"cudalens/shared/bug"
	"cudalens/toolchain/debugger"
)

type handler func(s *session, ctx context.Context, arguments json.RawMessage) (any, error)

// The files of this package add to these from their init functions.
var (
	handlers     = map[string]handler{}
	capabilities godap.Capabilities
	observers    []func(*session, debugger.Event)
)

// handle registers a request that needs the debugger.
func handle[Arguments, Body any](command string, serve func(*session, context.Context, Arguments) (Body, error)) {
	handleAnyTime(command, func(s *session, ctx context.Context, arguments Arguments) (body Body, err error) {
		if s.debugger == nil {
			return body, errors.New("no program is being debugged; start a debug session first")
		}
		return serve(s, ctx, arguments)
	})
}

// handleAnyTime registers a request that may come while there is no debugger.
func handleAnyTime[Arguments, Body any](command string, serve func(*session, context.Context, Arguments) (Body, error)) {
	handlers[command] = func(s *session, ctx context.Context, encoded json.RawMessage) (any, error) {
		var arguments Arguments
		if len(encoded) > 0 {
			if err := json.Unmarshal(encoded, &arguments); err != nil {
				return nil, fmt.Errorf("the arguments of %s are not valid: %w", command, err)
			}
		}
		return serve(s, ctx, arguments)
	}
}

func advertise(add func(*godap.Capabilities)) { add(&capabilities) }

// observe registers a function that sees the debugger's events, but of its stops only those that the user is shown.
func observe(see func(*session, debugger.Event)) { observers = append(observers, see) }

// none is the arguments or body of a request that has none.
type none struct{}

// patience is how long earlier requests may hold up a pause or the end of the session.
const patience = time.Second

// Serve runs one debug session. It returns when that has ended and left nothing behind.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	// An editor that closes our output must not kill us before we have cleaned up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, end := context.WithCancel(ctx)
	defer end()
	s := &session{wire: &wire{out: out, lost: end}, queue: queue{ready: make(chan struct{}, 1)}, end: end, background: ctx}
	s.client.LinesStartAt1, s.client.ColumnsStartAt1 = true, true
	failure := make(chan error, 1)
	go func() {
		failure <- s.read(in, s.accept)
		s.post(end)
		time.AfterFunc(patience, end)
	}()
	released := make(chan struct{})
	go func() {
		defer close(released)
		s.queue.run(ctx)
		s.release()
	}()
	<-ctx.Done()
	// A frozen editor blocks our writes, and with them the session's goroutine.
	if d := s.current.Load(); d != nil {
		d.Close()
	}
	select {
	case <-released:
	case <-time.After(3 * patience):
	}
	select {
	case err := <-failure:
		return err
	default:
		return nil
	}
}

// accept runs on the reading goroutine, where a request can overtake those that wait.
func (s *session) accept(request message) {
	ctx, cancel := context.WithCancel(s.background)
	overtake := func() {}
	switch request.Command {
	case "cancel":
		var which godap.CancelArguments
		_ = json.Unmarshal(request.Arguments, &which)
		s.cancelRequests(func(seq int) bool { return seq == which.RequestId })
	case "disconnect", "terminate":
		overtake = func() { s.cancelRequests(func(seq int) bool { return seq != request.Seq }) }
	case "pause":
		overtake = func() {
			if d := s.current.Load(); d != nil && !d.Running() {
				d.Abort()
			}
		}
	}
	s.unanswered.Store(request.Seq, cancel)
	waiting := time.AfterFunc(patience, overtake)
	s.post(func() {
		waiting.Stop()
		s.answer(ctx, request)
		s.unanswered.Delete(request.Seq)
		cancel()
	})
}

func (s *session) cancelRequests(chosen func(seq int) bool) {
	for seq, cancel := range s.unanswered.Range {
		if chosen(seq.(int)) {
			cancel.(context.CancelFunc)()
		}
	}
}

func (s *session) answer(ctx context.Context, request message) {
	body, err := s.dispatch(ctx, request)
	s.respond(request, body, err)
	for len(s.deferred) > 0 {
		next := s.deferred[0]
		s.deferred = s.deferred[1:]
		next()
	}
}

func (s *session) dispatch(ctx context.Context, request message) (body any, err error) {
	defer bug.Recover(&err)
	serve, known := handlers[request.Command]
	if !known {
		return nil, fmt.Errorf("cudalens does not support the request %q", request.Command)
	}
	s.noteAssignment(ctx, request)
	return serve(s, ctx, request.Arguments)
}

// queue is the session's work, in order. It has no bound, because the debugger's reader must never wait for it.
type queue struct {
	mu    sync.Mutex
	tasks []func()
	ready chan struct{}
}

// post schedules work on the session's goroutine. It may be called from any goroutine.
func (s *session) post(task func()) {
	s.queue.mu.Lock()
	s.queue.tasks = append(s.queue.tasks, task)
	s.queue.mu.Unlock()
	select {
	case s.queue.ready <- struct{}{}:
	default:
	}
}

func (q *queue) run(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-q.ready:
		}
		q.mu.Lock()
		tasks := q.tasks
		q.tasks = nil
		q.mu.Unlock()
		for _, task := range tasks {
			if ctx.Err() == nil {
				survive(task)
			}
		}
	}
}

func survive(task func()) {
	defer bug.Recover(nil)
	task()
}
