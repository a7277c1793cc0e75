package lsp

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"cudalens/lsp/addon"
	"cudalens/lsp/workspace"
	"cudalens/shared/bug"
	"cudalens/shared/finding"
	"cudalens/shared/source"
)

// exitGrace is how long background work gets to stop its children and remove its files.
const exitGrace = 3 * time.Second

type stage int

const (
	starting stage = iota
	running
	shutDown
)

type server struct {
	ctx     context.Context
	version string
	client  protocol.Client
	// exit receives the session's outcome.
	exit chan error

	// stage is touched only on the read loop.
	stage stage
	// editor is set by initialize and never changes afterwards.
	editor editor

	names       *names
	workspace   *workspace.Workspace
	addons      []addon.Addon
	diagnostics *publisher
	tasks       tasks
	work        activity
	lastOffer   atomic.Pointer[offer]
	// requests maps the id of each request in progress to the function that cancels it.
	requests sync.Map
	// fetchingSettings keeps an older answer from overwriting a newer one.
	fetchingSettings sync.Mutex
}

// Serve runs one session, until the editor sends exit or goes away, or ctx ends.
func Serve(ctx context.Context, in io.Reader, out io.Writer, version string) error {
	ctx, stop := context.WithCancel(ctx)
	stream := newStream(in, out)
	conn := jsonrpc2.NewConn(stream, jsonrpc2.WithCodec(codec{}))
	s := &server{ctx: ctx, version: version, client: protocol.ClientDispatcher(conn), exit: make(chan error, 1), names: newNames()}
	s.workspace = workspace.New(ctx, s)
	s.diagnostics = newPublisher(s)
	s.addons = addons(s)
	defer func() {
		stop()
		s.names.removeTemporary()
		select {
		case <-s.work.idle():
		case <-time.After(exitGrace):
		}
	}()

	conn.Go(ctx, s.handle)
	select {
	case <-ctx.Done():
		return nil
	case err := <-s.exit:
		return err
	case <-stream.ended:
	}
	select {
	case err := <-s.exit:
		return err
	default:
	}
	if errors.Is(stream.err, io.EOF) {
		return nil
	}
	return stream.err
}

// Go runs background work, which counts as activity until it returns.
func (s *server) Go(work func(context.Context)) {
	done := s.work.begin()
	go func() {
		defer done()
		defer bug.Recover(nil)
		work(s.ctx)
	}()
}

// Show puts a message before the user.
func (s *server) Show(severity finding.Severity, message string) {
	kind := min(protocol.MessageType(severities[severity]), protocol.MessageTypeInfo)
	_ = s.client.ShowMessage(s.ctx, &protocol.ShowMessageParams{Type: kind, Message: message})
}

// Supports reports whether the editor implements a command.
func (s *server) Supports(command string) bool { return slices.Contains(s.editor.commands, command) }

// Refresh publishes diagnostics again, and asks the editor to fetch again what it has cached.
func (s *server) Refresh() {
	s.diagnostics.schedule("", 0)
	for _, refresh := range s.editor.refreshers {
		go func() { _ = refresh(s.ctx) }()
	}
}

// editor is what the client said about itself.
type editor struct {
	encoding source.Encoding
	commands []string
	// companion is the setting at start-up, which decided the features announced.
	companion  bool
	refreshers []func(context.Context) error

	progress, configuration, watchesFiles           bool
	snippets, markdown, nestedSymbols, labelOffsets bool
}

// activity counts background work. Unlike a sync.WaitGroup, it may be waited for while more begins.
type activity struct {
	mu      sync.Mutex
	count   int
	waiters []chan struct{}
}

func (a *activity) begin() (done func()) {
	a.add(1)
	return func() { a.add(-1) }
}

func (a *activity) add(delta int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.count += delta; a.count == 0 {
		for _, waiter := range a.waiters {
			close(waiter)
		}
		a.waiters = nil
	}
}

func (a *activity) idle() <-chan struct{} {
	waiter := make(chan struct{})
	a.mu.Lock()
	a.waiters = append(a.waiters, waiter)
	a.mu.Unlock()
	a.add(0)
	return waiter
}
