package report

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cudalens/shared/config"
	"cudalens/toolchain/proc"
	"cudalens/toolchain/toolkit"
)

// outputMark stands for the start of the report's path in a tool's options and environment. Each rank gets its own.
const outputMark = "{cudalens-output}"

// tool is how to run one checker or profiler.
type tool struct {
	name, finds string
	// program is "" for a tool that only needs env.
	program string
	// options come before the user's program. Each is dropped if the user gives one of the same name.
	options []string
	env     []string
}

const (
	sanitizer = "compute-sanitizer"
	mustrun   = "mustrun"
)

func sanitizerTool(name, finds string, options ...string) tool {
	// By default it prints 100 errors and bare file names, and can serve ten processes on one machine.
	common := []string{"--tool=" + name, "--log-file=" + outputMark + ".%p.log", "--strip-paths=no", "--print-limit=10000", "--max-connections=256"}
	return tool{name: name, finds: finds, program: sanitizer, options: append(common, options...)}
}

func valgrindTool(name, finds string, options ...string) tool {
	common := []string{"--quiet", "--xml=yes", "--xml-file=" + outputMark + ".%p.xml", "--child-silent-after-fork=yes", "--num-callers=40"}
	return tool{name: name, finds: finds, program: "valgrind", options: append(common, options...)}
}

var tools = []tool{
	// Without padding, a small overrun lands in the next allocation and goes unseen.
	sanitizerTool("memcheck", "Bad device accesses, failed CUDA calls and device leaks", "--leak-check=full", "--padding=256"),
	sanitizerTool("racecheck", "Races on shared memory"),
	sanitizerTool("initcheck", "Reads of uninitialized device memory"),
	sanitizerTool("synccheck", "Misused barriers and warp masks"),
	valgrindTool("valgrind", "Bad host accesses, uninitialized values and host leaks", "--leak-check=full", "--show-leak-kinds=definite"),
	valgrindTool("helgrind", "Host races and lock misuse", "--tool=helgrind"),
	// The CUDA driver maps memory into the range that AddressSanitizer protects by default.
	{name: "asan", finds: "Bad host accesses and leaks, in a build with `-fsanitize=address`", env: []string{`ASAN_OPTIONS=protect_shadow_gap=0:log_path="` + outputMark + `.log"`}},
	{name: "tsan", finds: "Host races, in a build with `-fsanitize=thread`", env: []string{`TSAN_OPTIONS=log_path="` + outputMark + `.log"`}},
	{name: "ncu", finds: "Each kernel's time, occupancy, throughput, advice and hot lines", program: "ncu",
		options: []string{"--export=" + outputMark, "--log-file=stderr", "--set=basic", "--section=SourceCounters", "--clock-control=none", "--target-processes=all"}},
	{name: "nsys", finds: "Time in each kernel and in copies", program: "nsys",
		options: []string{"profile", "--output=" + outputMark, "--trace=cuda", "--sample=none", "--cpuctxsw=none"}},
	{name: "must", finds: "Wrong use of MPI, and deadlocks", program: mustrun},
	{name: "coredump", finds: "The GPU fault that ends a run, at full speed", env: []string{
		"CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1", "CUDA_ENABLE_CPU_COREDUMP_ON_EXCEPTION=0", "CUDA_COREDUMP_FILE=" + outputMark + ".%p.nvcudmp",
		"CUDA_COREDUMP_GENERATION_FLAGS=skip_nonrelocated_elf_images,skip_global_memory",
	}},
}

// ToolNames lists the values of --tool.
func ToolNames() []string {
	var names []string
	for _, t := range tools {
		names = append(names, t.name)
	}
	return names
}

func toolNamed(name string) (tool, error) {
	if at := slices.Index(ToolNames(), name); at >= 0 {
		return tools[at], nil
	}
	if name == "" {
		return tool{}, fmt.Errorf("name a tool: %s", strings.Join(ToolNames(), ", "))
	}
	return tool{}, fmt.Errorf("there is no tool %q; choose one of %s", name, strings.Join(ToolNames(), ", "))
}

// optionsWith adds the user's options, since the tools refuse one that is given twice.
func (t tool) optionsWith(own []string) []string {
	name := func(option string) string {
		name, _, _ := strings.Cut(option, "=")
		return name
	}
	kept := slices.DeleteFunc(slices.Clone(t.options), func(option string) bool {
		return option != "--section=SourceCounters" && slices.ContainsFunc(own, func(other string) bool { return name(other) == name(option) })
	})
	return append(kept, own...)
}

// installation says where else a program may be, and how to get it.
var installation = map[string]struct {
	patterns []string
	advice   string
}{
	sanitizer:  {nil, "it is part of the CUDA Toolkit (cuda-sanitizer-api on conda-forge); install that, or set CUDA_HOME to where it is"},
	"valgrind": {nil, "install the valgrind package of your distribution, such as with `apt install valgrind`"},
	"ncu":      {[]string{"/opt/nvidia/nsight-compute/*/ncu"}, "install Nsight Compute, which comes with the CUDA Toolkit (nsight-compute on conda-forge), and put it on PATH"},
	"nsys":     {[]string{"/opt/nvidia/nsight-compute/*/host/target-linux-*/nsys", "/opt/nvidia/nsight-systems*/*/bin/nsys"}, "install Nsight Systems, which comes with the CUDA Toolkit, and put it on PATH"},
	mustrun:    {nil, "build MUST from https://itc.rwth-aachen.de/must with -DUSE_BACKWARD=ON, or load its module, and put it on PATH"},
}

// Programs lists the programs that the tools need.
func Programs() []string { return []string{sanitizer, "ncu", "nsys", "valgrind", mustrun} }

// FindProgram finds one of Programs. Its error says how to get it.
func FindProgram(settings config.Settings, name string) (string, error) {
	if path, err := toolkit.Program(settings, "", name); err == nil {
		return path, nil
	}
	patterns := installation[name].patterns
	// Nsight Compute carries a whole Nsight Systems command line.
	if name == "nsys" {
		if ncu, err := FindProgram(settings, "ncu"); err == nil {
			ncu, _ = filepath.EvalSymlinks(ncu)
			patterns = append([]string{filepath.Join(filepath.Dir(ncu), "host/target-linux-*/nsys")}, patterns...)
		}
	}
	for _, pattern := range slices.Backward(patterns) {
		matches, _ := filepath.Glob(pattern)
		for _, match := range slices.Backward(matches) {
			if path, err := proc.LookPath(match); err == nil {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("%s is not installed: %s", name, installation[name].advice)
}

// remedies gives the next step for what the tools say when they cannot work.
var remedies = [][2]string{
	{"ERR_NVGPUCTRPERM", "Run it as root, or load the nvidia module with NVreg_RestrictProfilingToAdminUsers=0."},
	{"before first instrumented API call", "The program made no CUDA call that worked. Check that it runs by itself, and see `cudalens doctor`."},
	{"failed to connect to the CUDA driver", "See `cudalens doctor`."},
	{"didn't terminate successfully", "Look for a host crash with --tool valgrind, or in the debugger."},
}

func (d *draft) explain(failure string) string {
	next := "Correct that and run again."
	for _, remedy := range remedies {
		if strings.Contains(failure, remedy[0]) {
			next = remedy[1]
		}
	}
	if _, err := os.Stat("/dev/nvidiactl"); err != nil && d.launch != nil && d.launch.Launcher == nil && strings.Contains(next, "doctor") {
		next = "This machine seems to have no NVIDIA GPU or driver; see `cudalens doctor`."
	}
	return paragraph(d.tool+" could not do its job: "+failure, next)
}
