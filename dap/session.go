package dap

import (
	"context"
	"io"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"sync/atomic"

	godap "github.com/google/go-dap"

	"cudalens/dap/launch"
	"cudalens/dap/terminal"
	"cudalens/shared/source"
	"cudalens/toolchain/debugger"
)

// gpuThreadID is the thread that stands for the GPU focus. Host threads keep the debugger's numbers, which count from 1.
const gpuThreadID = 1_000_000

// session is one conversation with an editor.
type session struct {
	// These may be used from any goroutine.
	*wire
	queue      queue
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
	states   map[reflect.Type]any
	lifecycle
	execution
	breakpoints breakpointTable
	filters     []string
	// spellings holds the editor's own name for a file that it reaches through a symbolic link.
	spellings map[string]string
}

// stateOf returns the session's one value of a type, for a part of the adapter that keeps its state to itself.
func stateOf[T any](s *session) *T {
	if s.states == nil {
		s.states = map[reflect.Type]any{}
	}
	key := reflect.TypeFor[T]()
	if s.states[key] == nil {
		s.states[key] = new(T)
	}
	return s.states[key].(*T)
}

// afterResponse delays something, usually an event, until the current request has been answered.
func (s *session) afterResponse(action func()) { s.deferred = append(s.deferred, action) }

// say writes a line of our own to the debug console.
func (s *session) say(text string) { s.output("console", text+"\n") }

// lineOut converts a line that counts from 1 to the editor's numbering; lineIn converts back.
func (s *session) lineOut(line int) int { return max(0, line-s.lineIn(0)) }

func (s *session) lineIn(line int) int {
	if s.client.LinesStartAt1 {
		return line
	}
	return line + 1
}

// pathIn returns the file that the editor means.
func (s *session) pathIn(named string) string {
	if address, err := url.Parse(named); err == nil && address.Scheme == "file" {
		named = address.Path
	}
	path := source.Canonical(named)
	if s.spellings == nil {
		s.spellings = map[string]string{}
	}
	if filepath.IsAbs(named) {
		s.spellings[path] = named
	}
	return path
}

// sourceOf describes a file on this machine, or returns nil for "".
func (s *session) sourceOf(path string) *godap.Source {
	if path == "" {
		return nil
	}
	if spelling, ok := s.spellings[source.Canonical(path)]; ok {
		path = spelling
	}
	described := &godap.Source{Name: filepath.Base(path), Path: path}
	if _, err := os.Stat(path); err != nil {
		described.PresentationHint, described.Origin = "deemphasize", "not on this machine; map it with sourceFileMap"
	}
	if s.client.PathFormat == "uri" {
		described.Path = (&url.URL{Scheme: "file", Path: path}).String()
	}
	return described
}

// mapSource adds to sourceFileMap during the session.
func (s *session) mapSource(built, local string) {
	paths := maps.Clone(s.config.SourceFileMap)
	paths[built] = local
	s.config.SourceFileMap = paths
	s.debugger.SetPaths(paths)
}

// placeOf returns the innermost frame of one of the editor's threads.
func (s *session) placeOf(thread int) (debugger.Place, error) {
	stop, err := s.debugger.Stopped()
	switch {
	case err != nil:
		return debugger.Place{}, err
	case thread == gpuThreadID && stop.Focus == nil:
		return debugger.Place{}, debugger.ErrStale
	case thread == gpuThreadID || thread <= 0:
		return stop.Place(), nil
	}
	return debugger.Place{Stop: stop.Number, HostThread: thread}, nil
}

func threadOf(place debugger.Place) int {
	if place.OnGPU() {
		return gpuThreadID
	}
	return place.HostThread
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
