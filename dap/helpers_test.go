package dap_test

import (
	"strings"
	"testing"

	godap "github.com/google/go-dap"

	"cudalens/dap/daptest"
	"cudalens/shared/source"
	"cudalens/toolchain/tooltest"
)

type settings = daptest.Object

// fixture is a source file whose lines are named by marks: one in testdata/programs, or an absolute path.
type fixture string

const (
	hostCpp    fixture = "host.cpp"
	reduceCu   fixture = "reduce.cu"
	faultCu    fixture = "fault.cu"
	roundsCu   fixture = "rounds.cu"
	hardwareCu fixture = "hardware.cu"
	spinCu     fixture = "spin.cu"
	launchesCu fixture = "launches.cu"
)

func (f fixture) path() string { return source.Resolve(tooltest.Path("programs"), string(f)) }

func (f fixture) at(t testing.TB, mark string) godap.SourceBreakpoint {
	return godap.SourceBreakpoint{Line: tooltest.Line(t, f.path(), mark)}
}

func (f fixture) when(t testing.TB, mark, condition string) godap.SourceBreakpoint {
	return godap.SourceBreakpoint{Line: f.at(t, mark).Line, Condition: condition}
}

// build compiles the fixture: with full debug info unless flags say otherwise.
func (f fixture) build(t testing.TB, flags ...string) string {
	if f == hostCpp {
		return tooltest.Compile(t, string(f), append([]string{"-cudart=none", "-nodlink", "-g"}, flags...)...)
	}
	return daptest.Program(t, string(f), flags...)
}

// expectAt checks a stop's reason and place.
func (f fixture) expectAt(t testing.TB, stop daptest.Stop, reason, mark string) {
	t.Helper()
	if top := stop.Top(); stop.Reason != reason || top.Line != f.at(t, mark).Line || top.Source == nil || top.Source.Path != f.path() {
		t.Fatalf("stopped for %q in %s at line %d of %v, want %q at @%s of %s", stop.Reason, top.Name, top.Line, top.Source, reason, mark, f)
	}
}

func launchHost(t testing.TB, args ...string) *daptest.Client {
	t.Helper()
	c := daptest.Start(t)
	c.Launch(settings{"program": hostCpp.build(t), "args": args})
	return c
}

func expectValue(t testing.TB, c *daptest.Client, stop daptest.Stop, expression, want string) {
	t.Helper()
	if got := c.Watch(stop.Top().Id, expression).Result; got != want {
		t.Errorf("%s is %s, want %s", expression, got, want)
	}
}

func expectWords(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from:\n%s", word, text)
		}
	}
}

func expectExit(t testing.TB, c *daptest.Client, want int) {
	t.Helper()
	if code := c.Exited(); code != want {
		t.Errorf("exit code %d, want %d; the adapter sent:\n%s", code, want, c.History())
	}
}

func breakOnFunctions(c *daptest.Client, names ...string) []godap.Breakpoint {
	var arguments godap.SetFunctionBreakpointsArguments
	for _, name := range names {
		arguments.Breakpoints = append(arguments.Breakpoints, godap.FunctionBreakpoint{Name: name})
	}
	return daptest.Call[godap.SetFunctionBreakpointsResponseBody](c, "setFunctionBreakpoints", arguments).Breakpoints
}
