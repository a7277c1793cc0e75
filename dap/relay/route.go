package relay

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
)

// Server runs one debug session over a pair of streams, until its input ends or the editor disconnects.
type Server func(ctx context.Context, in io.Reader, out io.Writer) error

// Handler takes over a connection from its launch or attach request on. An error must mean that it has not
// answered that request, and is sent as the answer.
type Handler func(ctx context.Context, editor Editor) error

// Editor is a client that has just asked to launch or attach.
type Editor struct {
	*Conn
	// Earlier are the requests before that, initialize first. They have been answered.
	Earlier []Message
	Launch  Message
}

// Route gives a connection to serve, unless choose returns a handler for its launch or attach request.
func Route(ctx context.Context, in io.Reader, out io.Writer, serve Server, choose func(launch Message) Handler) error {
	sessionIn, feed := io.Pipe()
	defer sessionIn.Close()
	diverted := make(chan Editor, 1)
	go func() {
		defer feed.Close()
		if editor, ok := feedUntilDiverted(in, feed, choose); ok {
			diverted <- editor
		}
	}()
	err := serve(ctx, sessionIn, out)
	select {
	case editor := <-diverted:
		editor.out, editor.seq = out, len(editor.Earlier)
		if err := choose(editor.Launch)(ctx, editor); err != nil {
			editor.Reply(editor.Launch, nil, err)
			editor.Dismiss(ctx)
		}
		return nil
	default:
		return err
	}
}

// feedUntilDiverted passes bytes on exactly as they came, so that the session itself judges malformed input.
func feedUntilDiverted(in io.Reader, feed io.Writer, choose func(Message) Handler) (Editor, bool) {
	var unsent bytes.Buffer
	frames := bufio.NewReader(io.TeeReader(in, &unsent))
	var earlier []Message
	for {
		content, err := readFrame(frames)
		var message Message
		_ = json.Unmarshal(content, &message)
		starts := message.Command == "launch" || message.Command == "attach"
		if starts && choose(message) != nil {
			unsent.Next(unsent.Len() - frames.Buffered())
			return Editor{Conn: NewConn(io.MultiReader(&unsent, in), nil), Earlier: earlier, Launch: message}, true
		}
		if starts || err != nil {
			_, _ = io.Copy(feed, io.MultiReader(&unsent, in))
			return Editor{}, false
		}
		if message.Type == request {
			earlier = append(earlier, message)
		}
		if _, err := feed.Write(unsent.Next(unsent.Len() - frames.Buffered())); err != nil {
			return Editor{}, false
		}
	}
}

// Attend handles the editor's requests until it asks to disconnect or goes away, or ctx ends.
// The caller cleans up and then calls farewell, which answers the disconnect request if there was one.
func (c *Conn) Attend(ctx context.Context, handle func(Message)) (farewell func()) {
	return c.attend(ctx, handle, func(Message) {})
}

func (c *Conn) attend(ctx context.Context, handle, disconnect func(Message)) (farewell func()) {
	ended := make(chan func(), 2)
	go func() {
		leaving := false
		c.Listen(func(message Message) {
			switch {
			case leaving || message.Type != request:
			case message.Command == "disconnect":
				leaving = true
				disconnect(message)
				ended <- func() { c.Reply(message, nil, nil) }
			default:
				handle(message)
			}
		})
		ended <- func() {}
	}()
	select {
	case farewell = <-ended:
		return farewell
	case <-ctx.Done():
		return func() {}
	}
}

// Dismiss refuses an editor's requests until it leaves.
func (c *Conn) Dismiss(ctx context.Context) {
	c.Attend(ctx, func(message Message) { c.Reply(message, nil, ErrEnded) })()
}

// Introduce repeats the editor's first requests to the session that will now serve it.
func (e Editor) Introduce(session *Conn) {
	for _, message := range e.Earlier {
		session.Ask(message, func(Message) {})
	}
}

// ErrRestart refuses a restart request where only the editor can start everything again.
var ErrRestart = errors.New("this session cannot restart in place; stop it, and start its launch configuration again")

// DisownRestart makes the editor restart by ending the session and launching it again.
func (c *Conn) DisownRestart() {
	c.Send(Event("capabilities", Object{"capabilities": Object{"supportsRestartRequest": false}}))
}
