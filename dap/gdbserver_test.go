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

// overPipe reaches cuda-gdbserver without a port: it listens on every interface, whatever address it is given.
func overPipe(program string) settings {
	return settings{"parameters": []string{"|", "cuda-gdbserver", "--once", "stdio", program}}
}

func TestGDBServer(t *testing.T) {
	tooltest.Need(t, "cuda-gdbserver")
	c := daptest.Start(t)
	c.Launch(settings{"program": hostCpp.build(t), "target": overPipe(hostCpp.build(t)), "sysroot": "/"})
	c.Break(hostCpp.path(), hostCpp.when(t, "add", "i == 3"))
	c.Run()
	expectValue(t, c, c.Stopped(), "term", "9")
	c.Resume("continue")
	expectExit(t, c, 7)
}

func TestGPUGDBServer(t *testing.T) {
	c := daptest.OnGPU(t)
	c.Launch(settings{"program": reduceCu.build(t), "target": overPipe(reduceCu.build(t)), "sysroot": "/"})
	c.Break(reduceCu.path(), reduceCu.when(t, "call", "blockIdx.x == 3 && threadIdx.x == 37"))
	c.Run()
	expectValue(t, c, c.Stopped(), "i", "421")
	c.Resume("continue")
	expectExit(t, c, 0)
}
