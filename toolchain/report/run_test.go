package report_test

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"cudalens/toolchain/proc"
	"cudalens/toolchain/tooltest"
)

func hostProgram(t *testing.T, dir string, flags ...string) string {
	// valgrind reads DWARF 4 from any compiler.
	tooltest.Run(t, dir, "g++", append([]string{"-gdwarf-4", "-w", "src/host_bugs.cpp", "-o", "bugs"}, flags...)...)
	return "./bugs"
}

func allowMPI(t *testing.T) {
	tooltest.Need(t, "mpirun")
	t.Setenv("OMPI_ALLOW_RUN_AS_ROOT", "1")
	t.Setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")
}

func TestHostCheckers(t *testing.T) {
	freed, leak := "host_bugs.cpp:30 host-invalid-access <29 <17", "host_bugs.cpp:17 host-leak"
	for tool, c := range map[string]struct {
		flags []string
		// plain runs the tool as a user would, for a log to import.
		plain []string
		want  map[string]string
	}{
		"valgrind": {nil, []string{"valgrind", "--leak-check=full"}, map[string]string{"freed": freed, "leak": leak, "unset": "host_bugs.cpp:20 host-uninitialized"}},
		"helgrind": {nil, []string{"valgrind", "--tool=helgrind"}, map[string]string{"race": "host_bugs.cpp:24 host-race ×2 <10|host_bugs.cpp:10 host-race ×2 <24"}},
		"asan":     {[]string{"-fsanitize=address"}, []string{"env"}, map[string]string{"freed": freed, "leak": leak, "crash": "host_bugs.cpp:27 host-invalid-access"}},
		"tsan":     {[]string{"-fsanitize=thread"}, []string{"env"}, map[string]string{"race": "host_bugs.cpp:24 host-race <10 <23|host_bugs.cpp:10 host-race <24 <23"}},
	} {
		t.Run(tool, func(t *testing.T) {
			dir := project(t)
			tooltest.Need(t, c.plain[0])
			program := hostProgram(t, dir, c.flags...)
			for mode, want := range c.want {
				cmd := proc.Command(t.Context(), c.plain[0], append(c.plain[1:], program, mode)...)
				cmd.Dir = dir
				tooltest.Write(t, filepath.Join(dir, "log"), tooltest.Finish(t, cmd).Stderr)
				for _, got := range [][]string{brief(findings(t, dir, "run", "--tool", tool, "--", program, mode)), brief(findings(t, dir, "import", "log"))} {
					// Either thread of a race may come second.
					if len(got) != 1 || !slices.Contains(strings.Split(want, "|"), got[0]) {
						t.Errorf("%s: got %q, want %q", mode, got, want)
					}
				}
			}
		})
	}
}

func TestRunReplacesTheLastAndPassesArgumentsWhole(t *testing.T) {
	dir := project(t)
	program := hostProgram(t, dir, "-fsanitize=address")
	expect(t, findings(t, dir, "run", "--tool=asan", program, "overrun"), "host_bugs.cpp:19 host-invalid-access <17")
	expect(t, findings(t, dir, "runs"), "host_bugs.cpp:19 host-invalid-access <17")
	result := tooltest.Cudalens(t, dir, "run", "--tool=asan", program, "fine", "a b", "", "$(x)'\"", "--tool", "{cudalens-output}")
	if want := "[a b]\n[]\n[$(x)'\"]\n[--tool]\n[{cudalens-output}]\n"; result.Stdout != want || result.Status != 0 {
		t.Errorf("got %v, want %q", result, want)
	}
	expect(t, findings(t, dir, "runs"))

	later := time.Now().Add(time.Hour)
	tooltest.Must(t, os.Chtimes(filepath.Join(dir, "src/host_bugs.cpp"), later, later))
	expect(t, findings(t, dir, "run", "--tool=asan", program, "leak"), "host_bugs.cpp:17 host-leak", "host_bugs.cpp:17 outdated-program")
}

func TestRanksAreMerged(t *testing.T) {
	allowMPI(t)
	tooltest.Need(t, "valgrind")
	dir := project(t)
	program := hostProgram(t, dir)
	expect(t, findings(t, dir, "run", "--tool=valgrind", "--launcher=mpirun --oversubscribe -np 4", "--", program, "ranks"), "host_bugs.cpp:19 host-invalid-access ×6 ranks[1 3] <17")
	hostProgram(t, dir, "-fsanitize=address")
	got := findings(t, dir, "run", "--tool=asan", "--", "mpirun", "--oversubscribe", "--map-by", "node", "-np", "2", program, "ranks")
	expect(t, got, "host_bugs.cpp:19 host-invalid-access ranks[1] <17")
}

func TestRunSaysWhatIsWrong(t *testing.T) {
	dir := project(t)
	program := hostProgram(t, dir, "-g0")
	run := func(args ...string) tooltest.Result {
		return tooltest.Cudalens(t, dir, append([]string{"run"}, args...)...)
	}
	refuses(t, run("--", program), "name a tool", "memcheck")
	refuses(t, run("--tool=memchek", program), `no tool "memchek"`)
	refuses(t, run("--tool=memcheck"), "name the program")
	refuses(t, run("--tool=memcheck", "./absent"), "./absent was not found")
	refuses(t, run("--tool=memcheck", "src/fault.cu"), "name the built program")
	refuses(t, run("--tool=memcheck", "--launcher=absent -n 2", program), "the launcher absent was not found")
	refuses(t, run("--tool=tsan", program), "-fsanitize=thread")
	expect(t, findings(t, dir, "run", "--tool=coredump", program, "crash"), "bugs:1 program-failed")
	t.Run("no line info", func(t *testing.T) {
		tooltest.Need(t, "valgrind")
		says(t, run("--tool=valgrind", program, "leak").Stdout, "32 bytes", "Build it with -g")
		refuses(t, run("--tool=valgrind", "--tool-arg=--no-such-option", program), "wrote no report", "--no-such-option")
	})
	t.Run("no CUDA call", func(t *testing.T) {
		tooltest.Need(t, "compute-sanitizer")
		refuses(t, run("--tool=memcheck", program), "before first instrumented API call", "cudalens doctor")
	})
	t.Run("missing tool", func(t *testing.T) {
		t.Setenv("PATH", dir)
		refuses(t, run("--tool=must", "--launcher=./bugs", program), "mustrun is not installed", "build MUST")
	})
}

func TestInterruptKeepsFindingsAndLeavesNoProcess(t *testing.T) {
	dir := project(t)
	hostProgram(t, dir, "-fsanitize=address")
	cmd := proc.Command(t.Context(), tooltest.Binary(t), "run", "--tool=asan", "--", "sh", "-c", "./bugs overrun; sleep 600 & echo $!; wait")
	cmd.Dir, cmd.Env = dir, tooltest.Env(t)
	stdout, err := cmd.StdoutPipe()
	tooltest.Must(t, err)
	tooltest.Must(t, cmd.Start())
	output := bufio.NewReader(stdout)
	line, _ := output.ReadString('\n')
	sleeper, err := strconv.Atoi(strings.TrimSpace(line))
	tooltest.Must(t, err)
	tooltest.Must(t, cmd.Process.Signal(syscall.SIGINT))
	rest, _ := output.ReadString(0)
	_ = cmd.Wait()
	says(t, rest, "host_bugs.cpp:19", "cut short")
	// A dead process has no command line, even before it is reaped.
	if command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", sleeper)); len(command) > 0 {
		t.Errorf("%q is still running", command)
	}
}

func TestGPUCheckers(t *testing.T) {
	tooltest.NeedGPU(t)
	allowMPI(t)
	for name, c := range map[string]struct {
		source, build, command string
		want                   []string
	}{
		"memcheck":  {"fault.cu", "-G", "memcheck ./program scatter", outOfBounds},
		"assert":    {"fault.cu", "-G", "memcheck ./program assert", []string{"fault.cu:19 device-assert [0 0 0] [7 0 0] <34"}},
		"overrun":   {"checked.cu", "-lineinfo", "memcheck ./program overrun", []string{"checked.cu:7 device-invalid-access ×8 [1 0 0] [120 0 0] <13 <62"}},
		"no lines":  {"fault.cu", "-O2", "memcheck ./program scatter", []string{"fault.cu:10 device-invalid-access [1 0 0] [37 0 0] <33", "fault.cu:10 missing-line-info"}},
		"racecheck": {"checked.cu", "-G", "racecheck ./program race", []string{"checked.cu:34 device-race ×256 <35"}},
		"initcheck": {"checked.cu", "-G", "initcheck ./program unset", []string{"checked.cu:64 device-uninitialized ×32"}},
		"synccheck": {"checked.cu", "-G", "synccheck ./program sync", []string{"checked.cu:45 device-barrier ×17 [0 0 0] [0 0 0] <69"}},
		"coredump":  {"fault.cu", "-G", "coredump ./program scatter", []string{"fault.cu:7 device-fault"}},
		"ranks":     {"checked.cu", "-G", "memcheck mpirun --oversubscribe -np 3 ./program ranks", []string{"checked.cu:7 device-invalid-access ×6 [1 0 0] [126 0 0] ranks[1 2] <13 <63"}},
		"dumps":     {"fault.cu", "-G", "coredump mpirun --oversubscribe -np 1 ./program scatter", []string{"fault.cu:7 device-fault ranks[0]"}},
		"nsys":      {"profiled.cu", "-G", "nsys mpirun --oversubscribe -np 2 ./program", []string{"profiled.cu:5 kernel-profile ranks[0 1]", "profiled.cu:1 copy-summary ×6", "profiled.cu:5 profiled-debug-build"}},
		"ncu":       {"profiled.cu", "-lineinfo", "ncu mpirun --oversubscribe -np 2 ./program", []string{"profiled.cu:5 kernel-profile ranks[0 1]", "profiled.cu:8 hot-line"}},
	} {
		t.Run(name, func(t *testing.T) {
			// The GPU's counters serve one tool at a time.
			if name != "ncu" {
				t.Parallel()
			}
			dir := project(t)
			tooltest.Run(t, dir, "nvcc", "-arch=native", "-g", c.build, "src/"+c.source, "-o", "program")
			got := findings(t, dir, "run", append([]string{"--tool"}, strings.Fields(c.command)...)...)
			for _, f := range got {
				if f.Code == "report-incomplete" {
					t.Error(f.Message)
				}
			}
			for _, want := range c.want {
				if !slices.ContainsFunc(brief(got), func(line string) bool { return strings.HasPrefix(line, want) }) {
					t.Errorf("%q is not in %q", want, brief(got))
				}
			}
		})
	}
}

func TestMustIsGivenNothingThatItsShellWouldRun(t *testing.T) {
	dir := tooltest.Project(t, map[string]string{"mustrun": "#!/bin/sh\n"})
	tooltest.Must(t, os.Chmod(dir+"/mustrun", 0o755))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	refuses(t, tooltest.Cudalens(t, dir, "run", "--tool=must", "--launcher=env -n 2", "true", "$(id)"), "through a shell", "$(id)")
	refuses(t, tooltest.Cudalens(t, dir, "run", "--tool=must", "true"), "give a launcher")
}
