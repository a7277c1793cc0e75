package lsp

import (
	"context"
	"net"
	"strings"
	"testing"

	"go.lsp.dev/jsonrpc2"

	"cudalens/shared/bug"
	"cudalens/toolchain/tooltest"
)

// No real message is known to panic, so this one test reaches inside to add one.
func TestPanicCostsOneRequest(t *testing.T) {
	t.Setenv(bug.StrictVariable, "")
	routes["test/panic"] = func(context.Context, *server, []byte) (any, error) { panic("on purpose") }
	ours, theirs := net.Pipe()
	ended := make(chan error)
	go func() { ended <- Serve(t.Context(), theirs, theirs, "test") }()
	editor := jsonrpc2.NewConn(jsonrpc2.NewStream(ours))
	editor.Go(t.Context(), jsonrpc2.MethodNotFoundHandler)
	call := func(method string) error {
		_, err := editor.Call(t.Context(), method, struct{}{}, nil)
		return err
	}

	tooltest.Must(t, call("initialize"))
	tooltest.Must(t, editor.Notify(t.Context(), "test/panic", nil))
	if err := call("test/panic"); err == nil || !strings.Contains(err.Error(), "please report it") {
		t.Errorf("got %v", err)
	}
	tooltest.Must(t, call("shutdown"))
	tooltest.Must(t, editor.Close())
	tooltest.Must(t, <-ended)
}
