package view_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"cudalens/dap/daptest"
	"cudalens/toolchain/tooltest"
)

func inStandard(t *testing.T, debugger string) *editor {
	t.Helper()
	t.Parallel()
	configuration := object{"program": tooltest.Compile(t, "standard.cpp", "-g"), "debuggerPath": tooltest.Need(t, debugger)}
	return runTo(t, daptest.Start(t), configuration, "standard.cpp", "inspect", "shadowed")
}

func TestStandardContainers(t *testing.T) {
	for _, debugger := range []string{"cuda-gdb", "gdb"} {
		t.Run(debugger, func(t *testing.T) {
			e := inStandard(t, debugger)
			e.has(e.locals(),
				"series = {1.5, 2.5, 3.5}", "none = {}", "flags = {true, false, true}", "nested = {{1}, {2, 3}}", "fixed = {7, 8, 9}",
				`brief = "café \"x\""`, `lengthy = "`+strings.Repeat("z", 1000)+`"…`,
				`ages = {"ada" = 36, "bob" = 41, "cy" = 5}`, "letters = {97 'a', 98 'b'}", `names = {7 = "seven"}`, "seen = {99}",
				"diamond = {a = 1, b = 2, c = 3, d = 4}", "varying = {{0, 1}, {2, 3}}",
				"expired = expired", "nothing = 0x0", "matrix = {{1, 2, 3}, {4, 5, 6}}", "bytes = {1, 0, 255}")
			e.has(e.locals("owned"), "Shape::sides = 3", "sides = 4", `label = "square"`)
			e.has(e.locals("shared"), "0 = 12")
			e.has(e.locals("packet"), "kind = 5", "whole = 77", `tag = "abc"`)
			e.has(e.locals("packet", "broken"), "0 = <Cannot access memory at address 0x8>")
			for key, row := range e.locals("squares", "[200..249]") {
				equal(t, "an entry", row.Name+" "+row.Value, fmt.Sprint(200+key, (200+key)*(200+key)))
			}
			e.expect(`
				nested[1][0] + *shared + owned->sides => 18
				cursor+8,3 => {16, 18, 20}
				*cursor@2 => {0, 2}
				many.size() => 25000
				matrix,1 => {{1, 2, 3}}
				sizeof(matrix) / sizeof matrix[0] => 2
				Square::made => 1
				{int}(cursor + 1) => 2
				text[1] == 'e' && brief[0] != ',' => true
				none.front() !> empty
				*nothing !> Cannot access memory`)
			e.Resume("continue")
			e.await().has(e.locals(), "sum = 0", "sum (outer) = 1", "series = {1.5, 2.5, 3.5}")
		})
	}
}

func TestLongArraysComeInPages(t *testing.T) {
	e := inStandard(t, "cuda-gdb")
	billion := e.watch("billion")
	equal(t, "the length", billion.IndexedVariables, 1_000_000_000)
	last := e.page(object{"variablesReference": billion.VariablesReference, "filter": "indexed", "start": 999_999_998, "count": 100})
	equal(t, "the last page", listing(last), "999999998 = 0; 999999999 = 9")
	equal(t, "the named children", len(e.page(object{"variablesReference": billion.VariablesReference, "filter": "named"})), 0)

	// A client that cannot page reaches any element through groups of at most 100.
	rows := e.open(billion.VariablesReference)
	for rows[0].VariablesReference != 0 {
		if len(rows) > 100 {
			t.Fatalf("%s is one of %d groups", rows[0].Name, len(rows))
		}
		rows = e.open(rows[len(rows)-1].VariablesReference)
	}
	e.has(rows, "999999999 = 9")

	tail := e.array("billion", 999_000_000, 0).Data
	equal(t, "a large read", fmt.Sprint(len(tail), slices.Max(tail)), "524288 0")
	equal(t, "the end", e.array("billion", 999_999_998, 10).Data, "[0 9]")
}

func TestChangingValues(t *testing.T) {
	e := inStandard(t, "cuda-gdb")
	equal(t, "an element", e.set(e.watch("series").VariablesReference, "1", "series[0] * 4"), "6")
	equal(t, "an element that was never listed", e.set(e.watch("many").VariablesReference, "20000", "-1"), "-1")
	equal(t, "a bit field", e.set(e.watch("packet").VariablesReference, "kind", "2"), "2")
	e.set(e.watch("ages").VariablesReference, `"bob"`, "42")
	e.set(e.Scope(e.frame, "Registers"), "r11", "0x1234")
	e.Do("setExpression", object{"frameId": e.frame, "expression": "nested[1][1]", "value": "30"})
	e.write(e.watch("fixed").MemoryReference, 2, []int16{-8})
	e.expect(`
		series => {1.5, 6, 3.5}
		many[20000] + nested[1][1] + packet.kind => 31
		ages => {"ada" = 36, "bob" = 42, "cy" = 5}
		fixed => {7, -8, 9}
		$r11 == 0x1234 => true`)
	for _, target := range []string{"series", "1 + 2", "cursor,2"} {
		if _, err := daptest.Try[any](e.Client, "setExpression", object{"frameId": e.frame, "expression": target, "value": "1"}); err == nil {
			t.Errorf("%s was set to 1", target)
		}
	}
	hex := daptest.Call[variable](e.Client, "evaluate", object{"expression": "packet.whole", "format": object{"hex": true}})
	equal(t, "a value in hexadecimal", hex.Result, "0x4d")
}

func TestSideEffectsHappenOnceAndNeverOnHover(t *testing.T) {
	e := inStandard(t, "cuda-gdb")
	for _, expression := range []string{"bump()", "calls++", "calls = 5", "cursor[--calls]", "function()", "-plain"} {
		if got, err := e.try("hover", expression); err == nil {
			t.Errorf("hovering over %s gave %s", expression, got.Result)
		}
	}
	e.expect(`
		calls => 0
		cursor[calls++] => 0
		calls += 2 => 3
		(cursor + ++calls)[0] => 8
		calls => 4
		(long)strlen("four") * 2 => 8
		(double)bump() / 2 => 2.5`)
}

func TestHandlesEndWithTheirStop(t *testing.T) {
	e := inStandard(t, "cuda-gdb")
	frame, scope := e.frame, e.Scope(e.frame, "Local")
	e.Resume("continue")
	e.await().locals()
	for request, arguments := range map[string]object{
		"scopes":    {"frameId": frame},
		"evaluate":  {"frameId": frame, "expression": "series"},
		"variables": {"variablesReference": scope},
	} {
		if _, err := daptest.Try[any](e.Client, request, arguments); err == nil || !strings.Contains(err.Error(), "moved on") {
			t.Errorf("%s with an old handle gave %v", request, err)
		}
	}
}

func TestHostCodeRegistersAndModules(t *testing.T) {
	e := inStandard(t, "cuda-gdb")
	address := e.stop.Top().InstructionPointerReference
	code := e.disassemble(address, -20, 60)
	equal(t, "the line", code[20].Line, e.stop.Top().Line)
	if !slices.ContainsFunc(code[20:30], func(i instruction) bool { return strings.Contains(i.Instruction, "<_Z5total") }) {
		t.Errorf("no instruction calls total: %+v", code[20:30])
	}
	e.has(e.open(e.Scope(e.frame, "Registers")), "rip = "+address)
	if modules := e.modules(); !strings.Contains(modules, "{standard host debug info: full") || !strings.Contains(modules, "libstdc++") {
		t.Errorf("the modules are %s", modules)
	}
	equal(t, "completed members", e.completions("owned->la"), "[{label}]")
	equal(t, "a completed global", e.completions("billi"), "[{billion}]")
	equal(t, "the focus", daptest.Call[focusBody](e.Client, "cudalens/focus", nil).Focus, "<nil>")
	e.expect("$lanes(calls) !> no GPU thread is selected")
	if _, err := e.try("repl", "cuda thread 1"); err == nil {
		t.Error("a program with no kernel got a GPU focus")
	}
}

func TestExpressionsStayText(t *testing.T) {
	e := inStandard(t, "cuda-gdb")
	for _, expression := range []string{
		"calls\n-gdb-exit", "calls\"\n-gdb-exit", "'calls\nquit'", "calls\x00", "\\", "", "(", strings.Repeat("(", 200_000), strings.Repeat("*", 4000) + "cursor",
	} {
		if got, err := e.try("watch", expression); err == nil {
			t.Errorf("%.40q gave %s", expression, got.Result)
		}
	}
	e.expect("calls => 0")
	equal(t, "an expression on two lines", e.watch("calls +\r\n1").Result, "1")
}

func TestToolkitContainersAndNarrowNumbers(t *testing.T) {
	t.Parallel()
	e := runTo(t, daptest.Start(t), object{"program": tooltest.Compile(t, "views.cpp", "-g")}, "views.cpp", "inspect")
	e.has(e.locals(), "fixed = {7, 8, 9}", "nothing = {}", "tail = {9, 10, 11}", "head = {0, 1}", "still = {{0, 1, 2}, {3, 4, 5}}",
		"columns = {{0, 3}, {1, 4}, {2, 5}}", "thirds = {0, 3, 6, 9}", "namesake = {first = 1, second = 2}")
	e.has(e.locals("cube", "1"), "1 = {9, 10, 11}")
	e.expect("cube(1, 0, 2) + thirds[1] => 11\ncube(1, 2, 0) !> outside\ncube(1) !> 3 dimensions")
	for format, name := range []string{"halves", "brains", "e4m3", "e5m2"} {
		converted := e.watch(fmt.Sprintf("back[%d]", format)).Result
		equal(t, name, e.watch(name).Result, converted)
		// Assigning rounds as the toolkit does.
		reference := e.watch(name).VariablesReference
		for at := range 5 {
			equal(t, name+" when set", e.set(reference, "7", fmt.Sprintf("wanted[%d]", at)), e.watch(fmt.Sprintf("back[%d][%d]", format, at)).Result)
		}
	}
}

func TestTheHostsPlaceholderNeverPassesForADeviceVariable(t *testing.T) {
	t.Parallel()
	e := runTo(t, daptest.Start(t), object{"program": daptest.Program(t, "classes.cu"), "stopAtEntry": true}, "classes.cu")
	e.expect("started !> lives on the GPU\nstarted + 1 !> lives on the GPU")
}

func TestAPlaceholderIsKnownWithoutItsSourceOrDeviceDebugInfo(t *testing.T) {
	t.Parallel()
	dir := tooltest.Project(t, map[string]string{
		"k.cu": "namespace sim { __device__ int steps = 3; }\n__constant__ float scale[2] = {1, 2};\nint zero;\n__global__ void k(int *p) { *p = sim::steps++ + scale[1]; }\nint main() {}\n",
	})
	tooltest.Run(t, dir, "nvcc", "-g", "k.cu")
	tooltest.Must(t, os.Remove(dir+"/k.cu"))
	e := runTo(t, daptest.Start(t), object{"program": dir + "/a.out", "stopAtEntry": true}, "classes.cu")
	e.expect("sim::steps !> lives on the GPU\nscale[1] !> lives on the GPU\nzero => 0")
}
