package mpi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strings"

	"cudalens/dap/relay"
	"cudalens/dap/wire"
)

type phase string

const (
	starting phase = "starting"
	running  phase = "running"
	stopped  phase = "stopped"
	exited   phase = "exited"
)

// rank is one debugged process, between its session and the editor's child session.
type rank struct {
	greeting
	session *wire.Conn
	socket  net.Conn
	local   bool
	// midLine is touched only by the goroutine that listens to session.
	midLine bool
	// status is guarded by the job's lock.
	status
}

type status struct {
	editor       *wire.Conn
	editorSocket net.Conn
	phase        phase
	// thread is the one that stopped; functions names the frames that the editor has seen since.
	thread    int
	functions map[int]string
	// terminated says that the editor has been told that the session is over.
	terminated bool
}

func (j *job) statusOf(r *rank) status {
	j.mu.Lock()
	defer j.mu.Unlock()
	return r.status
}

// update changes a rank's status, and wakes whoever waits for one.
func (j *job) update(r *rank, change func(*status)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change(&r.status)
	close(j.changed)
	j.changed = make(chan struct{})
}

func (j *job) resumed(r *rank) {
	j.update(r, func(s *status) {
		if s.phase != exited {
			s.phase, s.functions = running, nil
		}
		j.forgetHandles()
	})
	j.overviewResumed()
}

func (j *job) blame(format string, args ...any) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.cause == "" && !j.ending {
		j.cause = fmt.Sprintf(format, args...)
	}
}

// dismiss ends the rank's session, and the program if it still runs.
func (r *rank) dismiss() {
	r.session.Ask(wire.Request("disconnect", wire.Object{"terminateDebuggee": true}), func(wire.Message) {})
}

// admit takes a rank that is new, or that an elastic launcher has started again.
func (j *job) admit(r *rank) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if old := j.ranks[r.Rank]; old != nil && old.phase != exited {
		j.editor.Say("A second process says that it is rank %d, and was ended. Each process of the launcher needs a rank of its own.", r.Rank)
		return false
	}
	if !j.ending {
		r.phase, j.ranks[r.Rank] = starting, r
		j.served.Add(1)
	}
	return !j.ending
}

// serveRank asks the editor for a child session, and passes on what the rank's session says until it ends.
func (j *job) serveRank(r *rank) {
	if !j.admit(r) {
		return
	}
	defer j.served.Done()
	name := named([]int{r.Rank})
	if !r.local {
		name += " on " + r.Host
	}
	j.editor.Ask(wire.Request("startDebugging", wire.Object{"request": "attach", "configuration": wire.Object{
		"type": cmp.Or(j.Type, "cudalens"), "request": "attach", "name": name,
		"rankSession": rankSession{j.listeners[0].Addr().String(), r.Rank},
	}}), func(reply wire.Message) {
		if err := reply.Err(); err != nil && !errors.Is(err, wire.ErrEnded) && j.statusOf(r).editor == nil {
			j.blame("The editor did not start a session for rank %d: %v", r.Rank, err)
			r.dismiss()
		}
	})
	_ = r.session.Listen(func(message wire.Message) { j.fromRank(r, message) })
	if last := j.statusOf(r); !last.terminated && last.editor != nil {
		j.mu.Lock()
		cause := cmp.Or(j.cause, "The job's own console says why.")
		j.mu.Unlock()
		last.editor.Say("Rank %d was ended with its job. %s", r.Rank, cause)
		last.editor.Send(wire.Event("terminated", nil))
	}
	j.update(r, func(s *status) { s.phase, s.terminated = exited, true })
}

func (j *job) fromRank(r *rank, message wire.Message) {
	switch message.Event {
	case "stopped":
		j.update(r, func(s *status) { s.phase, s.thread = stopped, wire.Body[struct{ ThreadID int }](message).ThreadID })
	case "continued":
		j.resumed(r)
	case "breakpoint":
		j.echo(r, wire.Body[struct{ Breakpoint verdict }](message).Breakpoint)
	case "output":
		message = r.labelled(message)
	case "exited":
		if code := wire.Body[exit](message).ExitCode; code != 0 {
			j.blame("Rank %d was the first to fail, with status %d.", r.Rank, code)
		}
	case "terminated":
		j.update(r, func(s *status) { s.phase, s.terminated = exited, true })
		// The launcher waits for the rank, however long the editor takes to disconnect.
		defer r.dismiss()
	}
	if editor := j.statusOf(r).editor; editor != nil {
		r.session.Forward(message, editor)
	}
}

// labelled starts each line of the program's output with its rank.
func (r *rank) labelled(message wire.Message) wire.Message {
	body := wire.Body[struct{ Category, Output string }](message)
	if body.Category != "stdout" && body.Category != "stderr" {
		return message
	}
	var text strings.Builder
	for line := range strings.Lines(body.Output) {
		if !r.midLine {
			fmt.Fprintf(&text, "[rank %d] ", r.Rank)
		}
		text.WriteString(line)
		r.midLine = !strings.HasSuffix(line, "\n")
	}
	message.Body = wire.Edited(message.Body, wire.Object{"output": text.String()})
	return message
}

// serveChild passes a child session's requests to its rank. When that session closes, the rank ends.
func (j *job) serveChild(ctx context.Context, number int, editor *wire.Conn, socket net.Conn) {
	j.mu.Lock()
	r := j.ranks[number]
	free := r != nil && r.editor == nil && r.phase != exited
	if free {
		r.editor, r.editorSocket = editor, socket
	}
	j.mu.Unlock()
	if !free {
		return
	}
	farewell := editor.Attend(context.WithoutCancel(ctx), func(request wire.Message) { j.toRank(ctx, r, editor, request) })
	if j.statusOf(r).phase != exited {
		j.blame("The session of rank %d was closed, which ends that rank.", r.Rank)
		j.update(r, func(s *status) { s.terminated = true })
		_, _ = wire.Call[any](ctx, r.session, "disconnect", wire.Object{"terminateDebuggee": true})
	}
	farewell()
}

func (j *job) toRank(ctx context.Context, r *rank, editor *wire.Conn, request wire.Message) {
	if j.handleForAll(ctx, editor, r, request) {
		return
	}
	sent, before := request, j.statusOf(r)
	resumes := false
	switch request.Command {
	case "attach":
		sent.Command, sent.Arguments = "launch", j.configurationOf(r)
	case "restart":
		editor.Reply(request, nil, relay.ErrRestart)
		return
	case "configurationDone", "continue", "next", "stepIn", "stepOut":
		resumes = true
		j.resumed(r)
	}
	r.session.Ask(sent, func(reply wire.Message) {
		switch err := reply.Err(); {
		case err != nil && sent.Command == "launch":
			j.blame("Rank %d could not be debugged: %v", r.Rank, err)
			defer r.dismiss()
		case err != nil && resumes:
			j.notResumed(r, before)
		case request.Command == "setBreakpoints":
			j.noteBreakpoints(r, request, reply)
		case request.Command == "stackTrace":
			j.update(r, func(s *status) { s.noteFrames(wire.Body[stackTrace](reply).StackFrames) })
		}
		editor.Answer(request, reply)
	})
}

func (j *job) notResumed(r *rank, before status) {
	j.update(r, func(s *status) {
		if s.phase == running {
			s.phase = before.phase
		}
	})
}

func (s *status) noteFrames(frames []frame) {
	if s.functions == nil {
		s.functions = map[int]string{}
	}
	for _, f := range frames {
		s.functions[f.ID] = f.Name
	}
}

// configurationOf is the job's launch configuration as one rank sees it. Its environment came through the launcher.
func (j *job) configurationOf(r *rank) json.RawMessage {
	changes := wire.Object{
		"launcher": nil, "ranks": nil, "rankNetwork": nil,
		"program": r.CommandLine[0], "args": r.CommandLine[1:], "cwd": r.Dir,
	}
	if r.Rank == 0 && j.start.Stdin != "" {
		changes["stdin"] = j.start.Stdin
	}
	if log := wire.Arguments[struct{ LogFile string }](j.editor.Launch).LogFile; log != "" {
		changes["logFile"] = fmt.Sprintf("%s.%d", log, r.Rank)
	}
	return wire.Edited(relay.WithoutStart(j.editor.Launch.Arguments), changes)
}
