// Package daptest is an editor for tests: a real protocol client of the real binary. It waits for events and never sleeps.
package daptest

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	godap "github.com/google/go-dap"

	"cudalens/toolchain/proc"
)

// Deadline is how long the client waits for anything: a minute, unless CUDALENS_DEADLINE names another time.
var Deadline = func() time.Duration {
	chosen, _ := time.ParseDuration(os.Getenv("CUDALENS_DEADLINE"))
	return cmp.Or(chosen, time.Minute)
}()

// T is the part of testing.TB that a client needs, so that a program which is not a test can use one.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// Object is a JSON object, such as a debug configuration.
type Object = map[string]any

// Message is anything that the adapter sent.
type Message struct {
	Seq        int             `json:"seq"`
	Type       string          `json:"type"`
	Command    string          `json:"command"`
	Event      string          `json:"event"`
	RequestSeq int             `json:"request_seq"`
	Success    bool            `json:"success"`
	Message    string          `json:"message"`
	Arguments  json.RawMessage `json:"arguments"`
	Body       json.RawMessage `json:"body"`
	taken      bool
}

// Client talks to one adapter process.
type Client struct {
	T T
	// Process is the adapter, and Input its standard input.
	Process *proc.Cmd
	Input   io.WriteCloser
	// Initialize holds the arguments of the initialize request, and Defaults settings for every configuration.
	Initialize, Defaults Object
	Capabilities         godap.Capabilities
	// Thread is that of the latest stop.
	Thread int

	exited chan struct{}
	stderr strings.Builder

	mu       sync.Mutex
	seq      int
	received []*Message
	changed  chan struct{}
}

// Connect starts a prepared adapter command, and ends it when the test does.
func Connect(t T, cmd *proc.Cmd) *Client {
	t.Helper()
	c := &Client{
		T: t, Process: cmd, Defaults: Object{}, exited: make(chan struct{}), changed: make(chan struct{}),
		Initialize: Object{"adapterID": "cudalens", "linesStartAt1": true, "columnsStartAt1": true, "pathFormat": "path", "supportsVariableType": true},
	}
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	c.Input, cmd.Stderr = input, &c.stderr
	if err := errors.Join(inputErr, outputErr, cmd.Start()); err != nil {
		t.Fatalf("starting the adapter: %v", err)
	}
	go c.read(output)
	t.Cleanup(c.Close)
	return c
}

func (c *Client) read(output io.Reader) {
	defer close(c.exited)
	reader := bufio.NewReader(output)
	for {
		content, err := godap.ReadBaseMessage(reader)
		message := &Message{}
		if err != nil || json.Unmarshal(content, message) != nil {
			_ = c.Process.Wait()
			return
		}
		c.mu.Lock()
		c.received = append(c.received, message)
		close(c.changed)
		c.changed = make(chan struct{})
		c.mu.Unlock()
	}
}

// Close ends the adapter's input, as a closing editor does, and waits for it to exit.
func (c *Client) Close() {
	c.T.Helper()
	_ = c.Input.Close()
	select {
	case <-c.exited:
	case <-time.After(Deadline):
		_ = c.Process.Process.Kill()
		c.T.Fatalf("the adapter did not exit")
	}
	if said := c.stderr.String(); strings.Contains(said, "goroutine ") {
		c.T.Fatalf("the adapter crashed:\n%s", said)
	}
}

func (c *Client) write(message Object) int {
	c.mu.Lock()
	c.seq++
	seq := c.seq
	c.mu.Unlock()
	message["seq"] = seq
	content, err := json.Marshal(message)
	if err != nil {
		c.T.Fatalf("encoding %v: %v", message, err)
	}
	// One write keeps the messages of several goroutines apart. An adapter that has gone shows in the wait for its answer.
	var framed strings.Builder
	_ = godap.WriteBaseMessage(&framed, content)
	_, _ = io.WriteString(c.Input, framed.String())
	return seq
}

// Send sends a request without waiting, and returns its number for Response.
func (c *Client) Send(command string, arguments any) int {
	return c.write(Object{"type": "request", "command": command, "arguments": arguments})
}

// Response waits for the answer to a request.
func (c *Client) Response(seq int) Message {
	c.T.Helper()
	return c.Await("a response", func(m Message) bool { return m.Type == "response" && m.RequestSeq == seq })
}

// Reverse waits for a request from the adapter, such as runInTerminal, and accepts it.
func (c *Client) Reverse(command string, arguments any) {
	c.T.Helper()
	request := c.Await(command, func(m Message) bool { return m.Type == "request" && m.Command == command })
	c.decode(request.Arguments, arguments)
	c.write(Object{"type": "response", "command": command, "request_seq": request.Seq, "success": true, "body": Object{}})
}

// Await returns the first message that matches and that no earlier wait has returned.
func (c *Client) Await(what string, match func(Message) bool) Message {
	c.T.Helper()
	timeout := time.After(Deadline)
	for gone := false; ; {
		c.mu.Lock()
		at := slices.IndexFunc(c.received, func(m *Message) bool { return !m.taken && match(*m) })
		changed := c.changed
		if at >= 0 {
			defer c.mu.Unlock()
			c.received[at].taken = true
			return *c.received[at]
		}
		c.mu.Unlock()
		if gone {
			c.T.Fatalf("waited in vain for %s; the adapter sent:\n%s", what, c.History())
		}
		select {
		case <-changed:
		case <-c.exited:
			gone = true
		case <-timeout:
			gone = true
		}
	}
}

// Messages returns all that has arrived so far.
func (c *Client) Messages() []Message {
	c.mu.Lock()
	defer c.mu.Unlock()
	messages := make([]Message, len(c.received))
	for i, m := range c.received {
		messages[i] = *m
	}
	return messages
}

// History spells the latest messages, for a failure.
func (c *Client) History() string {
	const most, widest = 40, 600
	var text strings.Builder
	messages := slices.DeleteFunc(c.Messages(), func(m Message) bool { return m.Event == "thread" || m.Event == "module" })
	for _, m := range messages[max(0, len(messages)-most):] {
		line := strings.Join([]string{m.Type, m.Command + m.Event, m.Message, string(m.Body)}, " ")
		text.WriteString(line[:min(len(line), widest)] + "\n")
	}
	return text.String()
}

func (c *Client) decode(content json.RawMessage, into any) {
	c.T.Helper()
	if into != nil && len(content) > 0 {
		if err := json.Unmarshal(content, into); err != nil {
			c.T.Fatalf("decoding %s: %v", content, err)
		}
	}
}

// Try sends a request, and returns its body or the adapter's refusal.
func Try[Body any](c *Client, command string, arguments any) (body Body, err error) {
	c.T.Helper()
	response := c.Response(c.Send(command, arguments))
	if !response.Success {
		return body, errors.New(response.Message)
	}
	c.decode(response.Body, &body)
	return body, nil
}

// Call sends a request that must succeed.
func Call[Body any](c *Client, command string, arguments any) Body {
	c.T.Helper()
	body, err := Try[Body](c, command, arguments)
	if err != nil {
		c.T.Fatalf("%s failed: %v; the adapter sent:\n%s", command, err, c.History())
	}
	return body
}

// Event waits for the next event of a name. It fails at once if the session ends first.
func Event[Body any](c *Client, name string) (body Body) {
	c.T.Helper()
	event := c.Await("the event "+name, func(m Message) bool { return m.Event == name || m.Event == "terminated" })
	if event.Event != name {
		c.T.Fatalf("the session ended before the event %s; the adapter sent:\n%s", name, c.History())
	}
	c.decode(event.Body, &body)
	return body
}
