package dap_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"cudalens/dap/daptest"
	"cudalens/toolchain/proc"
	"cudalens/toolchain/tooltest"
)

// startOutside runs a command as a user would from a shell, and waits until it has printed a line.
func startOutside(t *testing.T, ready string, line ...string) *proc.Cmd {
	cmd := proc.Command(context.Background(), line[0], line[1:]...)
	output, err := cmd.StdoutPipe()
	tooltest.Must(t, err)
	cmd.Stderr = cmd.Stdout
	tooltest.Must(t, cmd.Start())
	t.Cleanup(func() { _, _ = proc.Signal(cmd, syscall.SIGKILL), cmd.Wait() })
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), ready) {
			return cmd
		}
	}
	t.Fatalf("%s never printed %q", line[0], ready)
	return nil
}

func TestAttachAndDetach(t *testing.T) {
	target := startOutside(t, "spinning", hostCpp.build(t), "spin")
	pid := target.Process.Pid
	c := daptest.Start(t)
	c.Attach(settings{"processId": fmt.Sprint(pid)})
	c.Run()

	second := daptest.Start(t)
	expectWords(t, second.Response(second.Begin("attach", settings{"processId": pid})).Message, "already debugging it")

	c.Break(hostCpp.path(), hostCpp.at(t, "spin"))
	hostCpp.expectAt(t, c.Stopped(), "breakpoint", "spin")
	c.Break(hostCpp.path(), hostCpp.when(t, "spin", "total < 0"))
	c.Resume("continue")
	c.Step("pause")
	if said := c.Output("console"); strings.Contains(said, "signal") {
		t.Errorf("pausing said %q", said)
	}
	c.Resume("continue")
	c.Do("disconnect", nil)
	c.Close()

	c = daptest.Start(t)
	c.Attach(settings{"processId": pid, "stopAtEntry": true})
	c.Run()
	if stop := c.Stopped(); stop.Reason != "entry" {
		t.Errorf("stopped for %q", stop.Reason)
	}
	c.Do("disconnect", settings{"terminateDebuggee": true})
	if code, _ := proc.ExitCode(target.Wait()); code != 128+int(syscall.SIGKILL) {
		t.Errorf("the program ended with %d", code)
	}

	c = daptest.Start(t)
	expectWords(t, c.Response(c.Begin("attach", settings{"processId": pid})).Message, "No such process")
}

func TestGPUAttach(t *testing.T) {
	c := daptest.OnGPU(t)
	program, pid := launchesCu.build(t), os.Getpid()
	if tooltest.Live() {
		target := startOutside(t, "waiting", "stdbuf", "-oL", program, "wait")
		pid = target.Process.Pid
		defer func() {
			if state := processState(pid); state != "R" && state != "S" {
				t.Errorf("after detaching, the program's state is %q", state)
			}
		}()
	}
	c.Attach(settings{"processId": pid, "program": program})
	c.Break(launchesCu.path(), launchesCu.at(t, "wait"))
	c.Run()
	stop := c.Stopped()
	launchesCu.expectAt(t, stop, "breakpoint", "wait")
	expectValue(t, c, stop, "flag[1]", "1")
	c.Break(launchesCu.path())
	c.Resume("continue")
	if paused := c.Step("pause"); paused.Reason != "pause" {
		t.Errorf("paused for %q", paused.Reason)
	}
	c.Do("disconnect", nil)
}

func TestAttachToAnotherUsersProcess(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can start the adapter as someone else")
	}
	target := startOutside(t, "spinning", hostCpp.build(t), "spin")
	open, err := os.MkdirTemp("", "cudalens-test-")
	tooltest.Must(t, errors.Join(err, os.Chmod(open, 0o777)))
	t.Cleanup(func() { _ = os.RemoveAll(open) })
	cmd := daptest.Command(t)
	cmd.Path, cmd.Dir = copyProgram(t, cmd.Path, open+"/cudalens"), open
	cmd.Env = append(cmd.Env, "TMPDIR="+open, "HOME="+open)
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: 65534, Gid: 65534}
	c := daptest.Connect(t, cmd)
	attach := c.Begin("attach", settings{"processId": target.Process.Pid, "debuggerPath": tooltest.Need(t, "gdb")})
	expectWords(t, c.Response(attach).Message, "belongs to another user")
}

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
