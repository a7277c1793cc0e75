package lsptest

import (
	"testing"

	"cudalens/toolchain/tooltest"
)

// Start runs the binary under test until the test ends, with settings and a cache of its own unless Env is set.
func Start(t testing.TB, root string, options Options) *Client {
	t.Helper()
	if options.Env == nil {
		options.Env = tooltest.Env(t)
	}
	c := Dial(t.Context(), tooltest.Binary(t), root, options, func(err error) { t.Fatal(err) })
	t.Cleanup(func() {
		if err := c.Shutdown(); err != nil {
			t.Errorf("the server did not end cleanly: %v", err)
		}
	})
	return c
}
