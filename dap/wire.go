package dap

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	godap "github.com/google/go-dap"
)

// message is any protocol message. The library's own types cannot carry custom requests.
type message struct {
	Seq        int             `json:"seq"`
	Type       string          `json:"type"`
	Command    string          `json:"command,omitempty"`
	Event      string          `json:"event,omitempty"`
	RequestSeq *int            `json:"request_seq,omitempty"`
	Success    *bool           `json:"success,omitempty"`
	Message    string          `json:"message,omitempty"`
	Arguments  json.RawMessage `json:"arguments,omitempty"`
	Body       any             `json:"body,omitempty"`
}

// wire is the connection to the editor. Its methods may be called from any goroutine.
type wire struct {
	out io.Writer
	// lost is called when the editor can no longer be written to.
	lost func()

	mu      sync.Mutex
	seq     int
	waiting sync.Map // the channel for each reverse request's response, by its number
}

func (w *wire) send(m message, before func(seq int)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seq++
	m.Seq = w.seq
	if before != nil {
		before(m.Seq)
	}
	content, err := json.Marshal(m)
	if err == nil {
		err = godap.WriteBaseMessage(w.out, content)
	}
	if err != nil {
		w.lost()
	}
}

func (w *wire) event(name string, body any) {
	w.send(message{Type: "event", Event: name, Body: body}, nil)
}

func (w *wire) output(category, text string) {
	if text != "" {
		w.event("output", godap.OutputEventBody{Category: category, Output: text})
	}
}

func (w *wire) respond(request message, body any, err error) {
	response := message{Type: "response", Command: request.Command, RequestSeq: &request.Seq, Success: new(err == nil), Body: body}
	if err != nil {
		response.Message = err.Error()
		if errors.Is(err, context.Canceled) {
			response.Message = "cancelled"
		}
		// The text goes in format as it is: with no variables, clients leave its braces alone.
		response.Body = godap.ErrorResponseBody{Error: &godap.ErrorMessage{Id: 1, Format: response.Message, ShowUser: interactive[request.Command]}}
	}
	w.send(response, nil)
}

// interactive are the requests whose failure the user must hear of; the others fail in place, as a watch does.
var interactive = map[string]bool{"launch": true, "attach": true, "restart": true, "configurationDone": true}

// ask sends a reverse request and waits for the editor's answer.
func (w *wire) ask(ctx context.Context, command string, arguments any) error {
	encoded, err := json.Marshal(arguments)
	if err != nil {
		return err
	}
	answer := make(chan message, 1)
	w.send(message{Type: "request", Command: command, Arguments: encoded}, func(seq int) { w.waiting.Store(seq, answer) })
	select {
	case response := <-answer:
		if response.Success == nil || !*response.Success {
			return fmt.Errorf("the editor refused %s: %s", command, response.Message)
		}
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// read passes on each request until the input ends or loses its framing.
func (w *wire) read(in io.Reader, onRequest func(message)) error {
	reader := bufio.NewReader(in)
	for {
		content, err := godap.ReadBaseMessage(reader)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.ErrClosedPipe) {
			return nil
		} else if err != nil {
			return fmt.Errorf("the editor sent something that is not a debug adapter message of at most 4 MiB: %w", err)
		}
		var m message
		switch err := json.Unmarshal(content, &m); {
		case err != nil:
			w.respond(m, nil, fmt.Errorf("the message is not valid JSON for a request: %w", err))
		case m.Type == "request":
			onRequest(m)
		case m.RequestSeq != nil:
			if answer, ok := w.waiting.LoadAndDelete(*m.RequestSeq); ok {
				answer.(chan message) <- m
			}
		}
	}
}
