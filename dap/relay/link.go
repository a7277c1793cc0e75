package relay

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"cudalens/dap/wire"
)

// partingGrace bounds the wait for a session to clean up after its editor has left.
const partingGrace = 15 * time.Second

// Link joins an editor to a session that is reached through a stream.
type Link struct {
	Editor Editor
	// In and Out are the session's output and input. Closing Out ends the session.
	In  io.Reader
	Out io.WriteCloser
	// Inbound and Outbound may change what goes to the session and what comes from it.
	Inbound, Outbound func(wire.Message) wire.Message
	// Lost explains a session that went away before it had ended.
	Lost func() error
}

// Run passes the launch request and everything after it, until the editor leaves.
func (l Link) Run(ctx context.Context) {
	session, editor := wire.NewConn(l.In, l.Out), l.Editor
	var over atomic.Bool
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		_ = session.Listen(func(message wire.Message) {
			if message.Event == "terminated" {
				over.Store(true)
			}
			session.Forward(apply(l.Outbound, message), editor.Conn)
		})
		if !over.Load() {
			editor.Say("%v", l.Lost())
			editor.Send(wire.Event("terminated", nil))
		}
	}()
	editor.Introduce(session)
	pass := func(message wire.Message) { editor.Forward(apply(l.Inbound, message), session) }
	pass(editor.Launch)
	farewell := editor.AttendWith(ctx, pass, func(disconnect wire.Message) {
		over.Store(true)
		ctx, cancel := context.WithTimeout(ctx, partingGrace)
		defer cancel()
		_, _ = wire.Call[any](ctx, session, disconnect.Command, disconnect.Arguments)
	})
	over.Store(true)
	_ = l.Out.Close()
	select {
	case <-gone:
	case <-time.After(partingGrace):
	}
	farewell()
}

func apply(change func(wire.Message) wire.Message, message wire.Message) wire.Message {
	if change == nil {
		return message
	}
	return change(message)
}
