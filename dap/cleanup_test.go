package dap_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	godap "github.com/google/go-dap"

	"cudalens/dap/daptest"
	"cudalens/toolchain/tooltest"
)

func processState(pid int) string {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	state, _, _ := strings.Cut(strings.TrimSpace(string(stat[strings.LastIndex(string(stat), ")")+1:])), " ")
	return state
}

// debuggerOf finds the adapter's only child.
func debuggerOf(t *testing.T, c *daptest.Client) int {
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range statuses {
		if status, _ := os.ReadFile(path); strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", c.Process.Process.Pid)) {
			var pid int
			_, _ = fmt.Sscanf(path, "/proc/%d", &pid)
			return pid
		}
	}
	t.Fatal("the adapter has no child")
	return 0
}

// expectGone polls, because these processes are not our children.
func expectGone(t *testing.T, pids ...int) {
	t.Helper()
	deadline := time.Now().Add(daptest.Deadline)
	for _, pid := range pids {
		for state := processState(pid); state != "" && state != "Z"; state = processState(pid) {
			if time.Now().After(deadline) {
				_ = syscall.Kill(pid, syscall.SIGKILL)
				t.Fatalf("process %d was left behind in state %s", pid, state)
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
}

// victims is a session at some stage, with the processes that can be harmed. program is 0 before it starts.
type victims struct {
	*daptest.Client
	debugger, program int
}

func reach(t *testing.T, stage, temporary string) victims {
	tooltest.Need(t, "cuda-gdb")
	cmd := daptest.Command(t)
	cmd.Env = append(cmd.Env, "TMPDIR="+temporary)
	v := victims{Client: daptest.Connect(t, cmd)}
	v.Launch(settings{"program": hostCpp.build(t), "args": "spin"})
	if v.debugger = debuggerOf(t, v.Client); stage == "configuring" {
		return v
	}
	v.Run()
	v.program = daptest.Event[godap.ProcessEventBody](v.Client, "process").SystemProcessId
	if v.AwaitOutput("spinning"); stage == "stopped" {
		v.Step("pause")
	}
	return v
}

func TestNothingIsLeftBehind(t *testing.T) {
	signal := func(t *testing.T, pid int, signal syscall.Signal) { tooltest.Must(t, syscall.Kill(pid, signal)) }
	ends := func(t *testing.T, v victims, words ...string) {
		daptest.Event[any](v.Client, "terminated")
		expectWords(t, v.Output("stderr", "console"), words...)
	}
	for fault, inflict := range map[string]func(*testing.T, victims){
		"debugger killed": func(t *testing.T, v victims) {
			signal(t, v.debugger, syscall.SIGKILL)
			ends(t, v, "ended unexpectedly (signal: killed)", "Start the session again")
		},
		"debugger frozen": func(t *testing.T, v victims) {
			signal(t, v.debugger, syscall.SIGSTOP)
			v.Send("setFunctionBreakpoints", settings{"breakpoints": []settings{{"name": "sum"}}})
			ends(t, v, "did not answer")
		},
		"debugger frozen at disconnect": func(t *testing.T, v victims) {
			signal(t, v.debugger, syscall.SIGSTOP)
			v.Send("setFunctionBreakpoints", settings{"breakpoints": []settings{{"name": "sum"}}})
			v.Do("disconnect", nil)
		},
		"program killed": func(t *testing.T, v victims) {
			if v.program != 0 {
				signal(t, v.program, syscall.SIGKILL)
				v.Send("continue", nil)
				ends(t, v, "SIGKILL")
			}
		},
		"program frozen": func(t *testing.T, v victims) {
			if v.program != 0 {
				signal(t, v.program, syscall.SIGSTOP)
			}
			v.Do("terminate", nil)
			ends(t, v)
		},
		"editor closed":      func(*testing.T, victims) {},
		"adapter terminated": func(t *testing.T, v victims) { signal(t, v.Process.Process.Pid, syscall.SIGTERM) },
		"adapter killed":     func(t *testing.T, v victims) { signal(t, v.Process.Process.Pid, syscall.SIGKILL) },
	} {
		for _, stage := range []string{"configuring", "running", "stopped"} {
			t.Run(fault+" while "+stage, func(t *testing.T) {
				t.Parallel()
				temporary := t.TempDir()
				v := reach(t, stage, temporary)
				inflict(t, v)
				v.Close()
				expectGone(t, v.debugger, v.program)
				if left, _ := filepath.Glob(temporary + "/*/*"); len(left) > 0 && fault != "adapter killed" {
					t.Errorf("temporary files were left: %v", left)
				}
			})
		}
	}
}

func TestDetachFromALaunchedProgram(t *testing.T) {
	v := reach(t, "running", t.TempDir())
	v.Do("disconnect", settings{"terminateDebuggee": false})
	v.Close()
	expectGone(t, v.debugger)
	c := daptest.Start(t)
	c.Attach(settings{"processId": v.program})
	c.Do("terminate", nil)
	expectGone(t, v.program)
}

func TestHungDebugger(t *testing.T) {
	c := daptest.Start(t)
	launch := c.Begin("launch", settings{"program": hostCpp.build(t), "debuggerTimeout": 1, "initCommands": []string{"shell sleep 600"}})
	expectWords(t, c.Response(launch).Message, "did not answer", "debuggerTimeout")
}

func TestBadRequestsCostOneAnswer(t *testing.T) {
	c := daptest.Start(t)
	for want, request := range map[string][2]any{
		"does not support":   {"nonsense", nil},
		"no program":         {"continue", nil},
		"are not valid":      {"setBreakpoints", settings{"breakpoints": 3}},
		"nothing to restart": {"restart", nil},
	} {
		expectWords(t, c.Response(c.Send(request[0].(string), request[1])).Message, want)
	}
	tooltest.Must(t, godap.WriteBaseMessage(c.Input, []byte("{broken")))
	c.Break(hostCpp.path(), hostCpp.at(t, "add"))
	c.Launch(settings{"program": hostCpp.build(t)})
	c.Run()
	hostCpp.expectAt(t, c.Stopped(), "breakpoint", "add")
}

func TestFrozenEditor(t *testing.T) {
	cmd := daptest.Command(t)
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	tooltest.Must(t, errors.Join(inputErr, outputErr, cmd.Start()))
	for _, request := range []settings{
		{"command": "launch", "arguments": settings{"program": hostCpp.build(t), "args": "flood"}}, {"command": "configurationDone"},
	} {
		request["type"] = "request"
		content, err := json.Marshal(request)
		tooltest.Must(t, errors.Join(err, godap.WriteBaseMessage(input, content)))
	}
	var started godap.ProcessEvent
	for reader := bufio.NewReader(output); started.Event.Event != "process"; {
		content, err := godap.ReadBaseMessage(reader)
		tooltest.Must(t, errors.Join(err, json.Unmarshal(content, &started)))
	}
	// From here nothing is read. The program sleeps once every buffer is full.
	for processState(started.Body.SystemProcessId) != "S" {
		time.Sleep(10 * time.Millisecond)
	}
	tooltest.Must(t, errors.Join(input.Close(), cmd.Wait()))
	expectGone(t, started.Body.SystemProcessId)
}
