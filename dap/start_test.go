package dap_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	godap "github.com/google/go-dap"

	"cudalens/dap/daptest"
	"cudalens/toolchain/proc"
	"cudalens/toolchain/tooltest"
)

// awkward is a folder name that would break any unquoted command.
const awkward = `é "q" 'a' $(touch pwned); \ = [x]*`

func copyProgram(t *testing.T, from, to string) string {
	tooltest.Write(t, to, tooltest.Read(t, from))
	tooltest.Must(t, os.Chmod(to, 0o755))
	return to
}

func TestArgumentsArriveUnchanged(t *testing.T) {
	dir := tooltest.Project(t, map[string]string{
		awkward + "/in put": "typed",
		awkward + "/.env":   "\uFEFF# settings\r\nFIRST=lost\r\nTHIRD=\"from a file\"\r\nunset HOME\r\n",
	}) + "/" + awkward
	args := []string{"", "two words", `"quoted" 'both'`, "$HOME `id` $(touch pwned) *", "line\n-gdb-exit\n", `back\slash\`, "> out", "tab\té", "--thread", "#!"}
	want := "[" + strings.Join(args, "][") + "]{a=b\n\"c\" $d}{ü}{from a file}{}{unset}(" + dir + ")<typed>\n"
	for _, noDebug := range []bool{false, true} {
		c := daptest.Start(t)
		c.Launch(settings{
			"program": copyProgram(t, hostCpp.build(t), dir+"/my program"), "args": append([]string{"echo"}, args...), "cwd": dir, "stdin": "in put",
			"envFile": ".env", "environment": []settings{{"name": "SECOND", "value": "ü"}}, "env": settings{"FIRST": "a=b\n\"c\" $d", "EMPTY": ""}, "noDebug": noDebug,
		})
		c.Run()
		expectExit(t, c, 10)
		if got := c.Output("stdout"); got != want {
			t.Errorf("noDebug %v:\n got %q\nwant %q", noDebug, got, want)
		}
	}
}

func TestNsightConfiguration(t *testing.T) {
	dir := tooltest.Project(t, map[string]string{"input": "text"})
	c := daptest.Start(t)
	c.Launch(settings{
		"type": "cudalens", "request": "launch", "name": "CUDA C++: Launch", "program": hostCpp.build(t), "args": `echo "a b" c < input`, "cwd": dir,
		"environment": []settings{{"name": "FIRST", "value": " padded "}}, "stopAtEntry": true, "breakOnLaunch": true, "onAPIError": "hide", "verboseLogging": true,
		"initCommands": []string{"set $first = 1"}, "miDebuggerPath": "cuda-gdb", "miDebuggerArgs": `-ex "set \$third = 100"`, "sysroot": "/", "additionalSOLibSearchPath": "/a;/b",
		"setupCommands": []settings{{"text": "-gdb-set $second = 10"}, {"text": "nonsense", "ignoreFailures": true}}, "logFile": "mi.log",
	})
	c.Run()
	stop := c.Stopped()
	hostCpp.expectAt(t, stop, "entry", "entry")
	expectValue(t, c, stop, "$first + $second + $third", "111")
	c.Resume("continue")
	c.Exited()
	expectWords(t, c.Output("stdout"), "[a b][c]{ padded }", "<text>")
	expectWords(t, tooltest.Read(t, dir+"/mi.log"), "solib-search-path /a:/b", "sysroot /", "api_failures hide", "break_on_launch application")
}

func TestSourcesInAwkwardPlaces(t *testing.T) {
	root := tooltest.Project(t, nil)
	file := filepath.Join(root, awkward, "my, file:1.cpp")
	tooltest.Write(t, file, "\uFEFF"+strings.ReplaceAll(tooltest.Read(t, hostCpp.path()), "\n", "\r\n"))
	tooltest.Run(t, filepath.Dir(file), "g++", "-g", filepath.Base(file), "-o", root+"/program")
	tooltest.Must(t, os.Symlink(filepath.Dir(file), root+"/link"))
	for _, path := range []string{file, root + "/link/" + filepath.Base(file)} {
		c := daptest.Start(t)
		c.Launch(settings{"program": root + "/program"})
		if set := c.Break(path, hostCpp.at(t, "add"))[0]; !set.Verified {
			t.Fatalf("the breakpoint is %+v", set)
		}
		c.Run()
		if top := c.Stopped().Top(); top.Source.Path != path || top.Line != hostCpp.at(t, "add").Line {
			t.Errorf("stopped at %s:%d, want %s", top.Source.Path, top.Line, path)
		}
	}
}

func TestLaunchErrorsNameTheNextStep(t *testing.T) {
	dir := tooltest.Project(t, map[string]string{"data": "not a program", "script": "#!/bin/sh\n", "broken.cu": "int main() { return nope; }"})
	tooltest.Must(t, os.Chmod(dir+"/script", 0o755))
	program := hostCpp.build(t)
	for want, configuration := range map[string]settings{
		"set program to an executable": {},
		"build it first":               {"program": dir + "/missing"},
		"chmod +x":                     {"program": dir + "/data"},
		"followChild":                  {"program": dir + "/script"},
		`"nope" is undefined`:          {"program": dir + "/broken.cu"},
		"correct cwd":                  {"program": program, "cwd": dir + "/missing"},
		"correct debuggerPath":         {"program": program, "debuggerPath": dir + "/missing"},
		"ended unexpectedly":           {"program": program, "debuggerPath": dir + "/script"},
		"stopAtEntry cannot be a JSON": {"program": program, "stopAtEntry": "yes"},
		"use one of stop":              {"program": program, "onAPIError": "halt"},
		"second shell command":         {"program": program, "args": "a; rm b"},
		"give it ignoreFailures":       {"program": program, "setupCommands": []string{"nonsense"}},
		"spans several lines":          {"program": program, "setupCommands": []string{"-gdb-version\n-gdb-exit"}},
		"is not a whole core dump":     {"coreFile": dir + "/data"},
		"not a core dump":              {"coreFile": program},
		"Start cuda-gdbserver there":   {"program": program, "target": dir + "/missing"},
	} {
		c := daptest.Start(t)
		expectWords(t, c.Response(c.Begin("launch", configuration)).Message, want)
		c.Close()
	}
}

func TestPtraceRefused(t *testing.T) {
	// A container's default filter does the same.
	dir := tooltest.Project(t, map[string]string{"confine.c": `#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int argc, char **argv) {
  struct sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}) || execv(argv[1], argv + 1);
}`})
	tooltest.Run(t, dir, "gcc", "confine.c")
	c := daptest.Connect(t, daptest.Command(t, dir+"/a.out"))
	c.Launch(settings{"program": hostCpp.build(t)})
	expectWords(t, c.Response(c.Send("configurationDone", nil)).Message, "refused ptrace", "SYS_PTRACE")

	target := startOutside(t, "spinning", hostCpp.build(t), "spin")
	c = daptest.Connect(t, daptest.Command(t, dir+"/a.out"))
	expectWords(t, c.Response(c.Begin("attach", settings{"processId": target.Process.Pid})).Message, "not permitted", "SYS_PTRACE")
}

func TestWithoutCudaGDB(t *testing.T) {
	bin := t.TempDir()
	tooltest.Must(t, os.Symlink(tooltest.Need(t, "gdb"), bin+"/gdb"))
	start := func() *daptest.Client {
		cmd := daptest.Command(t)
		cmd.Env = append(cmd.Env, "PATH="+bin, "CUDA_HOME=", "CUDA_PATH=", "CONDA_PREFIX=")
		return daptest.Connect(t, cmd)
	}
	c := start()
	c.Launch(settings{"program": hostCpp.build(t), "onAPIError": "stop"})
	c.Break(hostCpp.path(), hostCpp.at(t, "add"))
	c.Run()
	expectValue(t, c, c.Stopped(), "term", "1")

	if installed, _ := filepath.Glob("/usr/local/cuda*/bin/cuda-gdb"); len(installed) == 0 {
		c = start()
		expectWords(t, c.Response(c.Begin("launch", settings{"program": reduceCu.build(t)})).Message, "cuda-gdb was not found", "install")
	}
}

func TestSourceFileIsBuilt(t *testing.T) {
	dir := tooltest.Project(t, map[string]string{"my file.cu": "int main() {\n  return 5;\n}\n"})
	c := daptest.Start(t)
	c.Launch(settings{"program": "my file.cu", "cwd": dir, "stopAt": settings{"file": "my file.cu", "line": 2}})
	c.Run()
	if line := c.Stopped().Top().Line; line != 2 {
		t.Errorf("stopped at line %d", line)
	}
	c.Resume("continue")
	expectExit(t, c, 5)
}

func TestSourceFileIsBuiltWithoutACacheAndNothingIsKept(t *testing.T) {
	dir, temporary := tooltest.Project(t, map[string]string{"k.cu": "int main() { return 5; }", "cache": ""}), t.TempDir()
	tooltest.Need(t, "nvcc")
	cmd := daptest.Command(t)
	cmd.Env = append(cmd.Env, "XDG_CACHE_HOME="+dir+"/cache", "TMPDIR="+temporary)
	c := daptest.Connect(t, cmd)
	c.Launch(settings{"program": dir + "/k.cu", "noDebug": true})
	c.Run()
	expectExit(t, c, 5)
	expectEmpty(t, temporary)
}

func TestSourceFileRunsAndStopsOnGPU(t *testing.T) {
	tooltest.NeedGPU(t)
	t.Parallel()
	c := daptest.Start(t)
	c.Launch(settings{"program": reduceCu.path(), "noDebug": true})
	c.Run()
	expectExit(t, c, 0)
	expectWords(t, c.Output("stdout"), "first block: 16256")

	c = daptest.Start(t)
	c.Launch(settings{"program": reduceCu.path(), "stopAt": settings{"function": "weigh", "condition": "sample.index == 300"}})
	c.Run()
	expectValue(t, c, c.Stopped(), "blockIdx.x * 1000 + threadIdx.x", "2044")
}

func TestEditorTerminal(t *testing.T) {
	for _, kind := range []string{"integrated", "external"} {
		typeInTerminal(t, kind)
	}
}

func typeInTerminal(t *testing.T, kind string) {
	c := daptest.Start(t)
	c.Initialize["supportsRunInTerminalRequest"] = true
	launch := c.Begin("launch", settings{"program": hostCpp.build(t), "args": "echo", "console": kind + "Terminal"})
	var run godap.RunInTerminalRequestArguments
	c.Reverse("runInTerminal", &run)
	expectWords(t, run.Kind, kind)
	relay := proc.Command(t.Context(), run.Args[0], run.Args[1:]...)
	relay.SysProcAttr = nil
	screen, err := pty.Start(relay)
	tooltest.Must(t, err)
	defer screen.Close()
	c.Response(launch)
	c.Run()
	_, err = screen.WriteString("typed\r")
	tooltest.Must(t, err)
	expectExit(t, c, 10)
	shown, _ := io.ReadAll(screen)
	tooltest.Must(t, relay.Wait())
	expectWords(t, string(shown), "<typed\r\n>")
	if printed := c.Output("stdout"); printed != "" || strings.Contains(string(shown), "warning") {
		t.Errorf("the debug console got %q and the terminal %q", printed, shown)
	}
}
