package dap_test

import (
	"strings"
	"testing"

	godap "github.com/google/go-dap"

	"cudalens/dap/daptest"
	"cudalens/toolchain/tooltest"
)

const heavyCu fixture = "heavy.cu"

// hostProgram builds a C++ source whose lines are named by marks.
func hostProgram(t *testing.T, text string) (fixture, string) {
	dir := tooltest.Project(t, map[string]string{"main.cpp": text})
	tooltest.Run(t, dir, "g++", "-g", "main.cpp")
	return fixture(dir + "/main.cpp"), dir + "/a.out"
}

func TestStepsStayOutOfSystemHeaders(t *testing.T) {
	file, program := hostProgram(t, `#include <array>
#include <utility>
#include <numeric>
template <class T> int add(T sum, int term) {
  return term; // @add
} // @added
int main() {
  std::array<int, 1> terms{1};
  int first = add(std::make_index_sequence<40>(), terms.at(0)); // @call
  int sum = std::accumulate(terms.begin(), terms.end(), first, add<int>); // @accumulate
  return sum - 1; // @end
}`)
	c := daptest.Start(t)
	c.Launch(settings{"program": program})
	c.Break(file.path(), file.at(t, "call"))
	c.Run()
	c.Stopped()
	stop := c.Step("stepIn")
	file.expectAt(t, stop, "step", "add")
	if name := stop.Top().Name; name != "add<std::integer_sequence<…> >" {
		t.Errorf("the frame is named %s", name)
	}
	c.Break(file.path(), file.at(t, "added"))
	c.Step("continue")
	file.expectAt(t, c.Step("continue"), "breakpoint", "added")
	if back := c.Step("next"); len(back.Frames) != 1 {
		t.Errorf("a step out of a callback ended in %s", back.Top().Name)
	}
	if said := c.Output("console"); said != "" {
		t.Errorf("the console got %q", said)
	}

	c = daptest.Start(t)
	c.Launch(settings{"program": program, "justMyCode": false})
	c.Break(file.path(), file.at(t, "call"))
	c.Run()
	c.Stopped()
	expectWords(t, c.Step("stepIn").Top().Source.Path, "/array")
}

func TestAStepPassesLibraryLinesThatHaveNoFrame(t *testing.T) {
	file, program := hostProgram(t, `int twice(int n) {
  n += 1; // @before
#line 40 "/usr/include/stdio.h"
  n *= 2;
#line 6 "main.cpp"
  return n; // @after
}
int main() { return twice(-1); }`)
	c := daptest.Start(t)
	c.Launch(settings{"program": program})
	c.Break(file.path(), file.at(t, "before"))
	c.Run()
	c.Stopped()
	file.expectAt(t, c.Step("next"), "step", "after")
}

func TestANameTooLongForTheDebuggerIsDemangled(t *testing.T) {
	dir := tooltest.Project(t, map[string]string{"main.cpp": `#include <utility>
template <class T> void fail(T) { __builtin_trap(); }
int main() { fail(std::make_index_sequence<400>()); }`})
	tooltest.Run(t, dir, "g++", "main.cpp")
	c := daptest.Start(t)
	c.Launch(settings{"program": "a.out", "cwd": dir})
	c.Run()
	if name := c.Stopped().Top().Name; name != "fail<std::integer_sequence<…> >" {
		t.Errorf("the frame is named %s", name)
	}
}

func TestHostCodeStepsBackOverItsRecording(t *testing.T) {
	file, program := hostProgram(t, `#include <sys/ioctl.h>
#include <unistd.h>
int main() {
  int n = 1; // @first
  n += 1; // @second
  n *= 3; // @third
  ioctl(0, 0x12345); // @driver
  n += 1; // @after
  usleep(1200000); // @slow
  n += 1; // @slept
  return n; // @end
}`)
	c := daptest.Start(t)
	c.Launch(settings{"program": program, "record": true})
	c.Break(file.path(), file.at(t, "second"), file.at(t, "driver"))
	c.Run()
	c.Stopped()
	expectWords(t, c.Output("console"), "The history begins at main.cpp:4")
	c.Step("continue")
	stop := c.Step("stepBack")
	file.expectAt(t, stop, "step", "third")
	expectValue(t, c, stop, "n", "2")
	stop = c.Step("reverseContinue")
	file.expectAt(t, stop, "breakpoint", "second")
	expectValue(t, c, stop, "n", "1")
	file.expectAt(t, c.Step("reverseContinue"), "step", "first")
	c.Break(file.path(), file.at(t, "after"))
	file.expectAt(t, c.Step("continue"), "breakpoint", "after")
	expectWords(t, c.Output("console"), "The history now begins at main.cpp:8, after a call to", "ioctl")
	c.Step("next")
	file.expectAt(t, c.Step("next"), "step", "slept")
	c.Step("next")
	expectValue(t, c, c.Step("stepBack"), "n", "7")
	c.Resume("continue")
	expectExit(t, c, 8)
	if said := c.Output("console"); strings.Contains(said, "record ") {
		t.Errorf("the debugger's own words reached the console:\n%s", said)
	}

	c = daptest.Start(t)
	c.Launch(settings{"program": program})
	c.Break(file.path(), file.at(t, "second"))
	c.Run()
	c.Stopped()
	expectWords(t, c.Response(c.Send("stepBack", settings{"threadId": c.Thread})).Message, "record on")
	c.Do("evaluate", settings{"expression": "record on", "context": "repl"})
	c.Step("next")
	expectValue(t, c, c.Step("stepBack"), "n", "1")
}

func TestContinuingFromThePastStopsWhereAConditionHolds(t *testing.T) {
	t.Parallel()
	file, program := hostProgram(t, `int main() {
  int n = 0;
  for (int i = 0; i < 4; i++)
    n += 1; // @add
  return n;
}`)
	c := daptest.Start(t)
	c.Launch(settings{"program": program, "record": true})
	c.Break(file.path(), file.when(t, "add", "n == 2"))
	c.Run()
	c.Stopped()
	c.Step("stepBack")
	stop := c.Step("continue")
	file.expectAt(t, stop, "breakpoint", "add")
	expectValue(t, c, stop, "n", "2")
	c.Step("next")
	expectValue(t, c, c.Step("next"), "i", "3")
	c.Step("stepBack")
	c.Resume("continue")
	expectExit(t, c, 4)
}

func TestOtherThreadsStayOutOfTheRecording(t *testing.T) {
	dir := tooltest.Project(t, map[string]string{"main.cu": `#include <pthread.h>
#include <unistd.h>
__global__ void unused() {}
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
volatile bool finished;
void *poll(void *) {
  while (!finished) pthread_mutex_lock(&lock), pthread_mutex_unlock(&lock), usleep(100);
  int late = 1; // @other
  return 0;
}
int main() {
  pthread_t thread;
  pthread_create(&thread, 0, poll, 0);
  int n = 1;
  n += 1; // @first
  for (int i = 0; i < 300; i++) n += 1;
  finished = true; // @last
  return pthread_join(thread, 0);
}`})
	tooltest.Run(t, dir, "nvcc", "-g", "main.cu")
	file := fixture(dir + "/main.cu")
	c := daptest.Start(t)
	c.Launch(settings{"program": dir + "/a.out", "deviceDebug": "off"})
	c.Break(file.path(), file.at(t, "first"), file.at(t, "last"), file.at(t, "other"))
	c.Run()
	c.Stopped()
	c.Do("evaluate", settings{"expression": "record on", "context": "repl"})
	expectValue(t, c, c.Step("continue"), "n", "302")
	c.Thread++ // The past is the recorded thread's, whichever is selected.
	expectValue(t, c, c.Step("reverseContinue"), "n", "1")
	expectValue(t, c, c.Step("continue"), "n", "302")
	file.expectAt(t, c.Step("continue"), "breakpoint", "other")
	expectWords(t, c.Output("console"), "The history now begins at main.cu:8")
}

func TestALongRecordedRunSaysHowToSpeedItUp(t *testing.T) {
	t.Parallel()
	_, program := hostProgram(t, "int main() {\n  for (volatile int i = 0; i < 50000000; i = i + 1) {}\n}\n")
	c := daptest.Start(t)
	c.Launch(settings{"program": program, "record": true})
	c.Run()
	c.AwaitOutput("record off")
	c.Do("pause", settings{"threadId": 1})
	c.Stopped()
	c.Do("evaluate", settings{"expression": "record off", "context": "repl"})
	c.Resume("continue")
	expectExit(t, c, 0)
}

func TestGPUStepsOverHeavyCalls(t *testing.T) {
	c := daptest.AloneOnGPU(t)
	c.Launch(settings{"program": heavyCu.build(t)})
	c.Break(heavyCu.path(), heavyCu.when(t, "inlined", "blockIdx.x == 3 && threadIdx.x == 37"), heavyCu.at(t, "done"))
	c.Run()
	c.Stopped()
	stop := c.Step("next")
	heavyCu.expectAt(t, stop, "step", "call")
	expectValue(t, c, stop, "blockIdx.x * 100000 + total", "320037")
	stop = c.Step("next")
	heavyCu.expectAt(t, stop, "step", "library")
	expectValue(t, c, stop, "blockIdx.x * 100000 + total", "360037")
	heavyCu.expectAt(t, c.Step("stepIn"), "step", "halved")
	c.Step("stepOut")
	heavyCu.expectAt(t, c.Step("next"), "step", "again")
	heavyCu.expectAt(t, c.Step("stepIn"), "step", "called")
	heavyCu.expectAt(t, c.Step("stepOut"), "step", "again")
	expectValue(t, c, c.Step("next"), "blockIdx.x * 100000 + total", "400037")
	heavyCu.expectAt(t, c.Step("continue"), "breakpoint", "done")
}

func TestGPUStepBackShowsEarlierStops(t *testing.T) {
	c := daptest.OnGPU(t)
	c.Launch(settings{"program": reduceCu.build(t), "args": "1"})
	c.Break(reduceCu.path(), reduceCu.when(t, "load", "threadIdx.x == 37"))
	c.Run()
	first := c.Stopped()
	c.Locals(first.Top().Id)
	expectValue(t, c, first, "i * 2", "74")
	// Nothing is read at the second stop.
	c.Step("next")
	reduceCu.expectAt(t, c.Step("next"), "step", "call")

	stop := c.Step("stepBack")
	if i := c.Locals(stop.Top().Id)["i"]; stop.Top().Line != first.Top().Line+1 || i.Value != "37" || i.PresentationHint == nil {
		t.Errorf("one stop back is at line %d, where i is %+v", stop.Top().Line, i)
	}
	stop = c.Step("stepBack")
	reduceCu.expectAt(t, stop, "step", "load")
	expectWords(t, stop.Description+stop.Top().Name, "History", "read-only", "(history)")
	expectValue(t, c, stop, "i * 2", "74")
	expectValue(t, c, stop, "n", "128")
	expectWords(t, daptest.Call[godap.ThreadsResponseBody](c, "threads", nil).Threads[0].Name, "history", "(37,0,0)")
	for command, want := range map[string]string{"setExpression": "read-only", "evaluate": "not read at that stop", "stepBack": "begins here"} {
		arguments := settings{"threadId": c.Thread, "frameId": stop.Top().Id, "expression": "in[0]", "value": "1"}
		expectWords(t, c.Response(c.Send(command, arguments)).Message, want)
	}

	stop = c.Step("continue")
	reduceCu.expectAt(t, stop, "step", "call")
	expectValue(t, c, stop, "sample.index", "37")
	reduceCu.expectAt(t, c.Step("reverseContinue"), "step", "load")
	c.Step("continue")
	c.Resume("continue")
	expectExit(t, c, 0)
}

func TestRecordingSurvivesTheDriverOnGPU(t *testing.T) {
	tooltest.NeedGPU(t)
	t.Parallel()
	c := daptest.Start(t)
	c.Launch(settings{"program": heavyCu.build(t), "record": true})
	c.Break(heavyCu.path(), heavyCu.at(t, "launch"), heavyCu.when(t, "start", "blockIdx.x == 0 && threadIdx.x == 1"), heavyCu.at(t, "done"))
	c.Run()
	expectValue(t, c, c.Stopped(), "n", "40000")
	expectValue(t, c, c.Step("stepBack"), "n", "20000")
	c.Step("next")
	heavyCu.expectAt(t, c.Step("continue"), "breakpoint", "start")
	heavyCu.expectAt(t, c.Step("continue"), "breakpoint", "done")
}

// The loop lasts long enough under a recording for the driver's own threads to wake.
func TestALongRecordingSurvivesTheDriversThreadsOnGPU(t *testing.T) {
	tooltest.NeedGPU(t)
	t.Parallel()
	dir := tooltest.Project(t, map[string]string{"main.cu": `__global__ void keep(int *out, int n) {
  *out = n; // @kernel
}
int main() {
  int *out, n = 1;
  cudaMalloc(&out, sizeof n);
  n += 1;
  for (int i = 0; i < 10000; i++) n += 1;
  keep<<<1, 1>>>(out, n); // @launch
  return cudaDeviceSynchronize();
}`})
	tooltest.Run(t, dir, "nvcc", "-g", "-G", "-arch=native", "main.cu")
	file := fixture(dir + "/main.cu")
	c := daptest.Start(t)
	c.Launch(settings{"program": dir + "/a.out", "record": true})
	c.Break(file.path(), file.at(t, "launch"), file.at(t, "kernel"))
	c.Run()
	expectValue(t, c, c.Stopped(), "n", "10002")
	expectValue(t, c, c.Step("reverseContinue"), "n", "1")
	file.expectAt(t, c.Step("continue"), "breakpoint", "launch")
	stop := c.Step("continue")
	file.expectAt(t, stop, "breakpoint", "kernel")
	expectValue(t, c, stop, "n", "10002")
}

func TestTheProjectsOwnSourcesAreSteppedIntoWhateverTheirNames(t *testing.T) {
	dir := tooltest.Project(t, map[string]string{
		"include/cuda/own.h": "inline int own() {\n  return 0;\n}\n",
		"src/mapped.cpp":     "int mapped() {\n  return 0;\n}\n",
		"main.cpp":           "#include \"cuda/own.h\"\nint mapped();\nint main() {\n  own();\n  mapped();\n}\n",
	})
	tooltest.Run(t, dir, "g++", "-g", "-ffile-prefix-map="+dir+"=.", "-c", "src/mapped.cpp")
	tooltest.Run(t, dir, "g++", "-g", "-Iinclude", "main.cpp", "mapped.o")
	c := daptest.Start(t)
	c.Launch(settings{"program": "a.out", "cwd": dir, "stopAtEntry": true})
	c.Run()
	c.Stopped()
	expectWords(t, c.Step("stepIn").Top().Name, "own")
	c.Step("stepOut")
	expectWords(t, c.Step("stepIn").Top().Name, "mapped")
}
