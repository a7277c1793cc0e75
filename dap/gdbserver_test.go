package dap_test

import (
	"fmt"
	"testing"

	"cudalens/dap/daptest"
	"cudalens/toolchain/proc"
	"cudalens/toolchain/tooltest"
)

// cuda-gdbserver listens on every interface, so it and the adapter get a network that holds nothing else.
func TestGDBServerOverTCP(t *testing.T) {
	for _, tool := range []string{"cuda-gdb", "cuda-gdbserver", "unshare", "nsenter", "ip"} {
		tooltest.Need(t, tool)
	}
	if proc.Command(t.Context(), "unshare", "--map-root-user", "--net", "true").Run() != nil {
		tooltest.Missing(t, "support for network namespaces")
	}
	program := hostCpp.build(t)
	for name, target := range map[string]any{
		"text":           "127.0.0.1:2345",
		"port as number": settings{"host": "127.0.0.1", "port": 2345},
		"port as text":   settings{"type": "remote", "host": "localhost", "port": "2345"},
	} {
		t.Run(name, func(t *testing.T) {
			server := startOutside(t, "Listening on port", "unshare", "--map-root-user", "--net",
				"sh", "-ec", `ip link set lo up; exec cuda-gdbserver --once :2345 "$0"`, program)
			c := daptest.Connect(t, daptest.Command(t, "nsenter", "--target", fmt.Sprint(server.Process.Pid), "--user", "--net", "--preserve-credentials"))
			c.Launch(settings{"program": program, "target": target})
			c.Break(hostCpp.path(), hostCpp.when(t, "add", "i == 3"))
			c.Run()
			stop := c.Stopped()
			hostCpp.expectAt(t, stop, "breakpoint", "add")
			expectValue(t, c, stop, "term", "9")
			c.Resume("continue")
			expectExit(t, c, 7)
		})
	}
}
