package dap

import (
	"context"
	"io"
	"sync"
	"sync/atomic"

	godap "github.com/google/go-dap"

	"cudalens/dap/launch"
	"cudalens/dap/terminal"
	"cudalens/dap/view"
	"cudalens/dap/wire"
	"cudalens/toolchain/debugger"
)

// session is one conversation with an editor.
type session struct {
	// These may be used from any goroutine.
	queue
	editor     *wire.Conn
	unanswered sync.Map // the function that cancels each request, by its number
	current    atomic.Pointer[debugger.Debugger]
	// background lasts as long as the session, and end ends it.
	background context.Context
	end        func()

	// The rest belongs to the session's goroutine.
	client   godap.InitializeRequestArguments
	config   *launch.Config
	program  *launch.Program
	debugger *debugger.Debugger
	terminal *terminal.Terminal
	log      io.WriteCloser
	deferred []func()
	// view is what the stopped program shows.
	view     view.View
	listings []listing
	foreign  foreignRun
	lifecycle
	execution
	breakpoints breakpointTable
	filters     []string
	// spellings holds the editor's own name for a file that it reaches through a symbolic link.
	spellings map[string]string
}

// afterResponse delays something, usually an event, until the current request has been answered.
func (s *session) afterResponse(action func()) { s.deferred = append(s.deferred, action) }

// say writes a line of our own to the debug console.
func (s *session) say(text string) { s.editor.Say("%s", text) }

func (s *session) event(name string, body any) { s.editor.Send(wire.Event(name, body)) }
