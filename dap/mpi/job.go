// Package mpi debugs a job that the user's own launcher starts. The launcher runs `cudalens rank` in the program's
// place, and each chosen rank serves an ordinary debug session to the job, which stands between it and the editor's
// child session and so can act on all ranks at once. Nothing listens on a network unless rankNetwork asks for it.
package mpi

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"cudalens/dap/relay"
	"cudalens/dap/wire"
	"cudalens/shared/source"
	"cudalens/toolchain/launcher"
	"cudalens/toolchain/proc"
)

// settings are the job's own part of a launch configuration.
type settings struct {
	Type        string
	Launcher    []string
	Ranks       json.RawMessage
	RankNetwork string
	NoDebug     bool
}

type job struct {
	settings
	start     relay.Start
	editor    relay.Editor
	listeners []net.Listener
	launcher  *relay.Family
	// served counts the ranks whose connection is open.
	served sync.WaitGroup

	mu    sync.Mutex
	ranks map[int]*rank
	// changed is closed and replaced whenever a rank's state changes.
	changed         chan struct{}
	started, ending bool
	// cause is the first thing that went wrong, which later casualties are told.
	cause string
	overview
	handles
	echoes
}

// Run serves the session of a whole job.
func Run(ctx context.Context, editor relay.Editor, start relay.Start) error {
	j := &job{start: start, editor: editor, ranks: map[int]*rank{}, changed: make(chan struct{})}
	j.shown, j.spots = map[spot]verdict{}, map[rankBreakpoint]spot{}
	err := j.prepare()
	defer j.stopListening()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for _, listener := range j.listeners {
		go j.accept(ctx, listener)
	}
	editor.Reply(editor.Launch, nil, nil)
	editor.DisownRestart()
	editor.Send(wire.Event("initialized", nil))
	farewell := editor.Attend(ctx, func(request wire.Message) { j.handle(ctx, request) })
	j.end()
	farewell()
	return nil
}

func (j *job) prepare() error {
	if json.Unmarshal(j.editor.Launch.Arguments, &j.settings) != nil || len(j.Launcher) == 0 {
		return errors.New(`launcher must be a list of words, such as ["mpirun", "-np", "4"], and rankNetwork an address`)
	}
	ranks := selectionText(j.Ranks)
	if _, err := parseSelection(ranks); err != nil {
		return err
	}
	if j.NoDebug || ranks == "" {
		ranks = ","
	} else if !j.editorStartsSessions() {
		return errors.New("this editor does not support child sessions (startDebugging), which each rank needs; update its debug client, or attach to one rank by processId")
	}
	program, err := findLauncher(j.Launcher[0], j.start)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	reach, env, err := j.listen()
	if err != nil {
		return err
	}
	commandLine := slices.Concat([]string{program}, j.Launcher[1:], launcher.Options(j.Launcher),
		[]string{self, "rank", "--ranks=" + ranks}, reach, []string{"--"}, j.start.CommandLine)
	j.launcher = relay.NewFamily(j.editor.Conn, commandLine, j.start.Dir, slices.Concat(j.start.Env, env))
	return nil
}

func (j *job) editorStartsSessions() bool {
	return slices.ContainsFunc(j.editor.Earlier, func(request wire.Message) bool {
		return wire.Arguments[struct{ SupportsStartDebuggingRequest bool }](request).SupportsStartDebuggingRequest
	})
}

// findLauncher looks on the PATH that the configuration gives, as a shell with that environment would.
func findLauncher(name string, start relay.Start) (string, error) {
	candidates := []string{source.Resolve(start.Dir, name)}
	if !strings.Contains(name, "/") {
		candidates = nil
		for _, entry := range start.Env {
			if path, ok := strings.CutPrefix(entry, "PATH="); ok {
				candidates = filepath.SplitList(path)
			}
		}
		for at, dir := range candidates {
			candidates[at] = filepath.Join(dir, name)
		}
	}
	for _, candidate := range candidates {
		if found, err := proc.LookPath(candidate); err == nil && filepath.IsAbs(found) {
			return found, nil
		}
	}
	return "", fmt.Errorf(`the launcher %q was not found; give its full path, and write each of its arguments as a string of its own: ["mpirun", "-np", "4"]`, name)
}

// listen returns the options and the environment with which a rank finds the job.
func (j *job) listen() (options, env []string, err error) {
	local, err := listenLocally()
	if err != nil {
		return nil, nil, err
	}
	j.listeners = append(j.listeners, local)
	options = []string{"--socket=" + local.Addr().String()}
	if j.RankNetwork == "" {
		return options, nil, nil
	}
	secret := rand.Text()
	network, err := listenForNodes(j.RankNetwork, secret)
	if err != nil {
		return nil, nil, err
	}
	j.listeners = append(j.listeners, network)
	return append(options, "--network="+network.Addr().String()), []string{secretVariable + "=" + secret}, nil
}

func (j *job) stopListening() {
	for _, listener := range j.listeners {
		_ = listener.Close()
	}
}

func (j *job) accept(ctx context.Context, listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			j.editor.Say("A rank could not connect (%v). Debug fewer ranks, or raise the limit on open files.", err)
			j.end()
			return
		}
		go j.greet(ctx, conn)
	}
}

func (j *job) greet(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	_, local := conn.(*net.UnixConn)
	if local && !sameUser(conn) {
		return
	}
	_ = conn.SetDeadline(time.Now().Add(greetingTimeout))
	peer := wire.NewConn(conn, conn)
	message, err := peer.Read()
	_ = conn.SetDeadline(time.Time{})
	switch hello := wire.Body[greeting](message); {
	case err != nil:
	case !hello.Editor && len(hello.CommandLine) > 0:
		j.serveRank(&rank{greeting: hello, session: peer, socket: conn, local: local})
	case hello.Editor && local:
		j.serveChild(ctx, hello.Rank, peer, conn)
	}
}

// launch starts the launcher, once.
func (j *job) launch() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.started || j.ending {
		return
	}
	if err := j.launcher.StartReading(j.start.Stdin); err != nil {
		j.editor.Say("%s did not start: %v", j.Launcher[0], err)
		j.editor.Send(wire.Event("terminated", nil))
		return
	}
	j.started = true
	go func() { j.conclude(j.launcher.Wait()) }()
}

// conclude reports how the launcher ended.
func (j *job) conclude(status int) {
	j.mu.Lock()
	asked, cause, connected := j.ending, j.cause, len(j.ranks)
	if status != 0 && !asked && cause == "" {
		j.cause = fmt.Sprintf("%s ended with status %d.", j.Launcher[0], status)
	}
	j.mu.Unlock()
	j.end()
	switch {
	case asked:
	case status != 0 && cause != "":
		j.editor.Say("%s ended with status %d. %s", j.Launcher[0], status, cause)
	case status != 0 && connected == 0:
		j.editor.Say("%s ended with status %d before any rank was debugged. Its own messages above say why.", j.Launcher[0], status)
	case status != 0:
		j.editor.Say("%s ended with status %d. Its own messages above say why.", j.Launcher[0], status)
	case connected == 0 && !j.NoDebug:
		j.editor.Say("The job ended and no rank was debugged. Check ranks, and that the launcher takes the program after its own arguments.")
	}
	j.editor.Send(wire.Event("exited", exit{status}))
	j.editor.Send(wire.Event("terminated", nil))
}

// end stops every rank and the launcher, and returns when they are gone.
func (j *job) end() {
	j.mu.Lock()
	j.ending = true
	started := j.started
	j.mu.Unlock()
	// A rank's session must end before the launcher's SIGKILL can take it by surprise.
	const grace = 5 * time.Second
	for _, r := range j.all() {
		_ = r.socket.SetDeadline(time.Now().Add(grace))
		if child := j.statusOf(r).editorSocket; child != nil {
			_ = child.SetWriteDeadline(time.Now().Add(grace))
		}
		r.dismiss()
	}
	j.served.Wait()
	if started {
		j.launcher.End()
	}
}

// all returns the debugged ranks in order.
func (j *job) all() []*rank {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.SortedFunc(maps.Values(j.ranks), func(a, b *rank) int { return a.Rank - b.Rank })
}
