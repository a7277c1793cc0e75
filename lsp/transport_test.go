package lsp_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"cudalens/lsp"
	"cudalens/toolchain/proc"
	"cudalens/toolchain/tooltest"
)

// wire talks to the server byte by byte, to send what a well-behaved client cannot.
type wire struct {
	*testing.T
	process *proc.Cmd
	in      io.WriteCloser
	output  io.Closer
	out     *textproto.Reader
}

type reply struct {
	ID     any
	Method string
	Params struct{ Message string }
	Result json.RawMessage
	Error  struct {
		Code    int
		Message string
	}
}

func startWire(t *testing.T) *wire {
	process := proc.Command(t.Context(), tooltest.Binary(t), "lsp")
	process.Env = tooltest.Env(t)
	in, err := process.StdinPipe()
	tooltest.Must(t, err)
	out, err := process.StdoutPipe()
	tooltest.Must(t, err)
	tooltest.Must(t, process.Start())
	t.Cleanup(func() { _ = process.Wait() })
	return &wire{t, process, in, out, textproto.NewReader(bufio.NewReader(out))}
}

func frame(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }

func (w *wire) send(members string) {
	_, err := io.WriteString(w.in, frame(`{"jsonrpc":"2.0",`+members+"}"))
	tooltest.Must(w, err)
}

// next returns the next reply, or message for the user.
func (w *wire) next() (r reply) {
	for {
		header, err := w.out.ReadMIMEHeader()
		tooltest.Must(w, err)
		size, _ := strconv.Atoi(header.Get("Content-Length"))
		body := make([]byte, size)
		_, err = io.ReadFull(w.out.R, body)
		tooltest.Must(w, err)
		r = reply{}
		tooltest.Must(w, json.Unmarshal(body, &r))
		if r.Method == "" || r.Method == "window/showMessage" {
			return r
		}
	}
}

func (w *wire) expect(members string, code int) reply {
	w.Helper()
	w.send(members)
	r := w.next()
	if r.Error.Code != code {
		w.Fatalf("%.80s: got %+v, want code %d", members, r, code)
	}
	return r
}

func (w *wire) status() int {
	status, _ := proc.ExitCode(w.process.Wait())
	return status
}

const initialize = `"id":0,"method":"initialize","params":{"processId":null,"rootUri":null,"capabilities":{"workspace":[],"window":null},"initializationOptions":[]}`

func TestBadMessagesCostOnlyThemselves(t *testing.T) {
	w := startWire(t)
	w.expect(`"id":1,"method":"textDocument/hover","params":{}`, -32002)
	w.expect(initialize, 0)
	w.expect(initialize, -32600)
	w.send(`"method":"initialized"`)
	for _, notification := range []string{
		`"method":"no/such"`,
		`"method":"$/cancelRequest","params":{"id":{}}`,
		`"method":"$/cancelRequest"`,
		`"method":"textDocument/didOpen","params":{"textDocument":3}`,
		`"method":"textDocument/didChange","params":{"textDocument":{"uri":"file:///never/opened.cu","version":2},"contentChanges":[{"text":""}]}`,
		`"method":"textDocument/didClose","params":{"textDocument":{"uri":"file:///never/opened.cu"}}`,
	} {
		w.send(notification)
	}
	w.expect(`"id":2,"method":"no/such"`, -32601)
	w.expect(`"id":3,"method":"textDocument/hover","params":{"position":"here"}`, -32602)
	w.expect(`"id":4,"method":"textDocument/hover"`, -32602)
	w.expect(`"id":5,"method":"workspace/executeCommand","params":{"command":"no.such"}`, -32602)
	w.expect(`"id":6,"method":"textDocument/hover","params":{"textDocument":{"uri":"file:///dev/zero"},"position":{"line":0,"character":0}}`, -32803)
	if r := w.expect(`"id":7,"method":"broken`, -32700); r.ID != 7.0 {
		t.Errorf("the sender of broken JSON is left waiting: %+v", r)
	}
	w.expect(`"id":8,"method":"shutdown"`, 0)
	w.expect(`"id":9,"method":"workspace/symbol","params":{"query":""}`, -32600)
	w.send(`"method":"exit"`)
	if status := w.status(); status != 0 {
		t.Errorf("exit status %d", status)
	}
}

func TestOversizedMessagesAreRefused(t *testing.T) {
	w := startWire(t)
	w.expect(initialize, 0)
	huge := `"params":{"query":"` + strings.Repeat("x", lsp.MaxMessageSize) + `"}`
	if r := w.expect(`"id":"big","method":"workspace/symbol",`+huge, -32600); r.ID != "big" || !strings.Contains(r.Error.Message, "64 MiB limit") {
		t.Errorf("got %+v", r)
	}
	if r := w.expect(`"method":"textDocument/didOpen",`+huge, 0); !strings.Contains(r.Params.Message, "64 MiB limit") {
		t.Errorf("got %+v", r)
	}
	w.expect(`"id":1,"method":"shutdown"`, 0)
}

func TestHowASessionEnds(t *testing.T) {
	for name, c := range map[string]struct {
		last   string
		status int
	}{
		"the editor goes away":     {"", 0},
		"in the middle of a frame": {"Content-Length: 50\r\n\r\n{", 0},
		"exit without shutdown":    {frame(`{"jsonrpc":"2.0","method":"exit"}`), 1},
		"a header with no end":     {"Content-Type: " + strings.Repeat("x", 1<<20), 2},
		"not LSP at all":           {"hello\n\n", 2},
	} {
		t.Run(name, func(t *testing.T) {
			w := startWire(t)
			w.expect(initialize, 0)
			_, _ = io.WriteString(w.in, c.last)
			tooltest.Must(t, w.in.Close())
			if status := w.status(); status != c.status {
				t.Errorf("exit status %d, want %d", status, c.status)
			}
		})
	}
}

func TestDyingEditorLeavesNoCompilerBehind(t *testing.T) {
	tooltest.Need(t, "nvcc")
	// nvcc waits for ever on a header that is a pipe.
	root, temporary := tooltest.Project(t, map[string]string{"main.cu": `#include "pipe.h"`}), t.TempDir()
	tooltest.Must(t, syscall.Mkfifo(root+"/pipe.h", 0o600))
	t.Setenv("TMPDIR", temporary)
	w := startWire(t)
	w.expect(`"id":0,"method":"initialize","params":{"rootPath":"`+root+`","initializationOptions":{"trusted":true}}`, 0)
	w.send(`"method":"textDocument/didOpen","params":{"textDocument":{"uri":"file://` + root + `/main.cu","text":"#include \"pipe.h\""}}`)
	pipe, err := os.OpenFile(root+"/pipe.h", os.O_WRONLY, 0)
	tooltest.Must(t, err)
	defer pipe.Close()

	tooltest.Must(t, w.output.Close())
	w.send(`"id":1,"method":"workspace/symbol","params":{"query":""}`)
	_ = w.in.Close()
	if status := w.status(); status != 0 {
		t.Errorf("exit status %d", status)
	}
	if left, _ := filepath.Glob(temporary + "/cudalens-nvcc-*"); len(left) != 0 {
		t.Errorf("left behind: %v", left)
	}
	// The pipe reports an error once nobody has it open for reading.
	if ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(pipe.Fd())}}, 60_000); ready == 0 {
		t.Error("the compiler is still running")
	}
}

func TestCancelledRequestIsAnsweredAsCancelled(t *testing.T) {
	w := startWire(t)
	// The server is never idle while it waits for settings, which this editor promises and does not send.
	w.expect(`"id":0,"method":"initialize","params":{"capabilities":{"workspace":{"configuration":true}}}`, 0)
	w.send(`"method":"initialized","params":{}`)
	w.send(`"id":1,"method":"cudalens/idle"`)
	w.expect(`"method":"$/cancelRequest","params":{"id":1}`, -32800)
}

func TestBufferWithNoFile(t *testing.T) {
	w := startWire(t)
	w.expect(initialize, 0)
	w.send(`"method":"textDocument/didOpen","params":{"textDocument":{"uri":"untitled:Untitled-1","languageId":"cuda-cpp","version":1,
		"text":"__global__ void k();\nvoid f() { k<<<1, 1>>>(); }"}}`)
	r := w.expect(`"id":1,"method":"textDocument/definition","params":{"textDocument":{"uri":"untitled:Untitled-1"},"position":{"line":1,"character":11}}`, 0)
	if !strings.Contains(string(r.Result), `"uri":"untitled:Untitled-1","range":{"start":{"line":0,"character":16}`) {
		t.Errorf("got %s", r.Result)
	}
}
