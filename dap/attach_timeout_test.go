package dap_test

import (
	"strings"
	"testing"
	"time"

	"cudalens/dap/daptest"
	"cudalens/toolchain/tooltest"
)

func TestAttachTimeoutIsNoFailure(t *testing.T) {
	t.Parallel()
	dir := tooltest.Project(t, map[string]string{"empty.c": "", "idle.cu": `#include <cstdio>
#include <unistd.h>
__global__ void later() {}
int main() { puts("spinning"); fflush(stdout); for (;;) pause(); }`})
	tooltest.Run(t, dir, tooltest.Need(t, "nvcc"), "-g", "-G", "idle.cu", "-o", "idle")
	tooltest.Run(t, dir, "gcc", "-shared", "empty.c", "-o", "libcuda.so.1")
	cases := []struct {
		name      string
		line      []string
		hasDriver bool
		log       string
		client    *daptest.Client
	}{
		{name: "host code", line: []string{hostCpp.build(t), "spin"}},
		{name: "before the first CUDA call", line: []string{dir + "/idle"}},
		{name: "a driver that never answers", line: []string{"env", "LD_PRELOAD=" + dir + "/libcuda.so.1", hostCpp.build(t), "spin"}, hasDriver: true},
	}
	// All attach first, so that cuda-gdb's timers run side by side.
	for i := range cases {
		test := &cases[i]
		// Started first so that it is cleaned up last: a traced process cannot be waited for.
		target := startOutside(t, "spinning", test.line...)
		test.log, test.client = t.TempDir()+"/mi.log", daptest.Start(t)
		test.client.Attach(settings{"processId": target.Process.Pid, "logFile": test.log})
		test.client.Run()
	}
	deadline := time.Now().Add(time.Minute)
	for _, test := range cases {
		c := test.client
		// cuda-gdb notices that its time is up only when something wakes it.
		for ticks := time.Tick(time.Second); !strings.Contains(tooltest.Read(t, test.log), "Failed to attach in time"); {
			if (<-ticks).After(deadline) {
				t.Skip("this cuda-gdb does not time out after attaching")
			}
			c.Step("pause")
			c.Resume("continue")
		}
		c.Step("pause")
		shown := c.Output("console", "stderr")
		if strings.Contains(shown, "Failed to attach") || strings.Contains(shown, "warning:") || strings.Contains(shown, "GPU side") != test.hasDriver {
			t.Errorf("%s: the console shows:\n%s", test.name, shown)
		}
	}
}
