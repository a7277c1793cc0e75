package view_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"cudalens/dap/daptest"
	"cudalens/toolchain/tooltest"
)

func equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestDeviceValuesOfEveryKind(t *testing.T) {
	e := openCore(t, "survey").in("survey")
	e.has(e.locals(),
		"i = 85", "tiny = -5", "phase = Phase::mix", "alias = 86", "local = {85, 86, 87}",
		"half = 85.5", "halves = {x = 1.5, y = -2.25}", "brain = -3.5", "brains = {x = 0.25, y = 8}", "row = {85.5, 2, 3}",
		"e4m3 = 1.75", "e5m2 = -12", "e4m3x2 = {x = 0.5, y = 448}", "e5m2x4 = {x = 1, y = 2, z = 3, w = 4}",
		"color = {x = 65, y = 0, z = 200, w = 255}", "wide = {x = 0.1, y = 85}", "pack = {items = {-3.5, -3.5}}",
		"fixed = {85, 20, 30}", "head = {100, 101, 102, 103}", "view = [256] {100, 101, 102, 103, 104, 105, 106, 107, …}",
		"grid = {{100, 101, 102, 103}, {104, 105, 106, 107}, {108, 109, 110, 111}}",
		"columns = {{100, 104, 108}, {101, 105, 109}, {102, 106, 110}, {103, 107, 111}}",
		"strided = {{100, 102, 104}, {110, 112, 114}}")
	e.has(e.locals("mesh"), "id = 42", "corners = {1, 2, 3}")
	e.has(e.locals("mesh", "nodes", "next"), "id = 2", "next = 0x0")
	e.has(e.locals("staged"), "79 = 159.5")
	e.has(e.locals("wrapped"), "0 = 100")
	if wild := e.locals("wild")[0].Value; !strings.HasPrefix(wild, "<") || !strings.HasSuffix(wild, " 0x10>") {
		t.Errorf("a wild pointer leads to %s", wild)
	}
	equal(t, "tile's type", e.named(e.locals(), "tile").Type, "__shared__ float [80]")
}

func TestExpressionsFindTheirMemorySpace(t *testing.T) {
	e := openCore(t, "survey").in("survey")
	e.expect(`
		mesh.weights,3 => {100, 101, 102}
		mesh.weights+8,2 => {108, 109}
		*mesh.weights@3 => {100, 101, 102}
		mesh.weights[i]@2 => {185, 186}
		wrapped+2,1+1 => {102, 103}
		head,100 => {100, 101, 102, 103}
		(float *)opaque,2 => {100, 101}
		reinterpret_cast<float *>(opaque)[3] * 2 => 206
		(unsigned *)pinned,2 => {600, 601}
		(unsigned char *)&mesh,2 => {42, 0}
		*(unsigned *)&tile[0] == 0x42a10000 => true
		((Node *)mesh.nodes)->next->id => 2
		*(&mesh.nodes->next) == mesh.nodes->next => true
		(**(&mesh.nodes->next)).id => 2
		scratch,3 => {-80, -81, -82}
		table => {55, 66, 77, 88}
		counters[2] + mesh.id => 51
		title => "survey"
		view[3] + staged[1] + *wrapped => 284.5
		view.size() => 256
		fixed.back() => 30
		columns(2, 1) => 106
		(i) * 2 => 170
		(int)*((unsigned long)pinned) => 600
		(long)-i => -85
		wild && 0 ? *wild : 7 => 7
		threadIdx => {x = 5, y = 0, z = 0}
		view[256] !> outside this container
		*wild !> memory
		managed,2 !> memory
		i,3 !> not a pointer
		view,-1 !> not a number of elements
		nobody !> No symbol
		tile[1 !> lacks a closing ]
		i + !> syntax error`)
	e.in("inner").expect(`
		local,3 => {85, 86, 87}
		block,2 => {80.5, 81.5}
		constant,4 => {55, 66, 77, 88}`)
}

// Each row's evaluateName is what "add to watch" and "copy as expression" use.
func TestEvaluateNamesGiveTheirValues(t *testing.T) {
	e := openCore(t, "survey").in("survey")
	var check func(rows []variable, depth int)
	check = func(rows []variable, depth int) {
		for _, row := range rows {
			if row.EvaluateName != "" && !strings.HasPrefix(row.Value, "<") {
				equal(t, row.EvaluateName, e.watch(row.EvaluateName).Result, row.Value)
			}
			if row.VariablesReference != 0 && depth > 0 {
				check(e.page(object{"variablesReference": row.VariablesReference, "count": 3}), depth-1)
			}
		}
	}
	check(e.locals(), 3)
	check(e.children("mesh.weights+2,2"), 0)
	check(e.children("*mesh.nodes"), 1)
	check(e.children("mesh.nodes[0]@2"), 1)
}

func TestOuterFramesShowNoOtherFramesRegisters(t *testing.T) {
	t.Run("restored", func(t *testing.T) {
		// cuda-gdb gives opaque the value of the callee's argument block, which took its registers.
		e := openCore(t, "survey").in("survey")
		equal(t, "opaque", e.named(e.locals(), "opaque").Value, e.watch("mesh.weights").Result)
		e.expect("opaque == mesh.weights => true")
	})
	t.Run("lost", func(t *testing.T) {
		e := openCore(t, "blur").in("blur")
		e.has(e.locals(), "y = <lost: its register was not saved across the call>", "pixel = {x = 13, y = 10, level = nan}", "width = 16")
		e.expect("y + 1 !> not saved")
	})
}

func TestFaultFrameShowsItsCallersVariablesAndSaysSo(t *testing.T) {
	e := openCore(t, "fault")
	e.has(e.locals(), "i = 96", "(note) = store had returned when the GPU stopped; these variables are from the frame below")
	if got, err := e.try("hover", "data"); err == nil {
		t.Errorf("hovering over store's data gave scatter's: %s", got.Result)
	}
	e.has(e.children("$lanes(i)"), "5 = 101")
}

func TestDeviceMemoryAndArrays(t *testing.T) {
	e := openCore(t, "survey").in("survey")
	weights, tile, local := e.watch("mesh.weights").MemoryReference, e.watch("tile").MemoryReference, e.watch("local").MemoryReference
	equal(t, "global memory", decode[float32](e.read(weights, 8, 8).Data), "[102 103]")
	equal(t, "a struct's bytes", e.read(e.watch("color").MemoryReference, 0, 4).Data, "[65 0 200 255]")
	equal(t, "an odd range", e.read(weights, 2, 3).Data, "[200 66 0]")
	equal(t, "constant memory", decode[int32](e.read(e.watch("table").MemoryReference, 0, 8).Data), "[55 66]")
	equal(t, "unreadable bytes", e.read("0x10", 0, 8).UnreadableBytes, 8)
	const block = 2 << 20 // what the driver maps for a small allocation
	if edge := e.read(weights, block-1001, 1<<20); len(edge.Data) != 1001 || edge.UnreadableBytes != 1<<20-1001 {
		t.Errorf("reading past the allocation gave %d bytes and %d unreadable", len(edge.Data), edge.UnreadableBytes)
	}

	columns := e.array("columns", 2, 4)
	equal(t, "a column-major page", fmt.Sprint(*columns.Length, columns.Shape, decode[float32](columns.Data)), "12 [4 3] [108 101 105 109]")
	equal(t, "widened halves", decode[float32](e.array("row", 0, 0).Data), "[85.5 2 3]")
	vectors := e.array("&color,1", 0, 0)
	equal(t, "vectors", fmt.Sprintf("%s %d %d", vectors.Dtype, vectors.Shape, vectors.Data), "uint8 [1 4] [65 0 200 255]")
	if bare := e.array("mesh.weights", block/4-2, 0); bare.Length != nil || len(bare.Data) != 8 {
		t.Errorf("the last two numbers behind a bare pointer gave %+v", bare)
	}
	if _, err := daptest.Try[array](e.Client, "cudalens/array", object{"expression": "mesh.nodes,2", "frameId": e.frame}); err == nil {
		t.Error("nodes with a pointer in them passed for numbers")
	}

	// A reference to shared or local memory keeps its own block and thread.
	e.focus("block 0 thread 0")
	equal(t, "shared memory", decode[float32](e.read(tile, 4, 4).Data), "[81.5]")
	equal(t, "local memory", decode[int32](e.read(local, 0, 12).Data), "[85 86 87]")
	for request, arguments := range map[string]object{
		"writeMemory":   {"memoryReference": weights, "data": "AAAA"},
		"setExpression": {"expression": "i", "value": "1"},
	} {
		if _, err := daptest.Try[any](e.Client, request, arguments); err == nil || !strings.Contains(err.Error(), "read-only") {
			t.Errorf("%s on a core dump gave %v", request, err)
		}
	}
}

func TestTheOneNaNIsInTheArray(t *testing.T) {
	e := openCore(t, "blur").in("blur")
	for at, level := range decode[float32](e.array("image,256", 0, 0).Data) {
		if (at == 173) != math.IsNaN(float64(level)) || at != 173 && level != float32(at) {
			t.Errorf("image[%d] is %v", at, level)
		}
	}
	equal(t, "tile's shape", e.array("tile", 0, 0).Shape, "[8 8]")
}

type instruction struct {
	Address, Instruction, Symbol, PresentationHint string
	Line                                           int
	Location                                       struct{ Path string }
}

func (e *editor) disassemble(address string, skip, count int) []instruction {
	e.t.Helper()
	arguments := object{"memoryReference": address, "instructionOffset": skip, "instructionCount": count}
	code := daptest.Call[struct{ Instructions []instruction }](e.Client, "disassemble", arguments).Instructions
	if len(code) != count || code[-skip].Address != address {
		e.t.Fatalf("asked for %d instructions with %s at %d, got %+v", count, address, -skip, code)
	}
	return code
}

func (e *editor) modules() string {
	e.t.Helper()
	return fmt.Sprint(daptest.Call[struct {
		Modules []struct{ Name, SymbolStatus string }
	}](e.Client, "modules", nil).Modules)
}

func (e *editor) completions(text string) string {
	e.t.Helper()
	arguments := object{"frameId": e.frame, "text": text, "column": len(text) + 1}
	return fmt.Sprint(daptest.Call[struct{ Targets []struct{ Label string } }](e.Client, "completions", arguments).Targets)
}

func TestSASSRegistersModulesAndConsole(t *testing.T) {
	e := openCore(t, "fault")
	tooltest.Need(t, "nvdisasm")
	code := e.disassemble(e.stop.Top().InstructionPointerReference, -400, 800)
	if at := code[400]; !strings.HasPrefix(at.Instruction, "ST") || at.Line != 7 || at.Location.Path != tooltest.Path("programs", "fault.cu") {
		t.Errorf("the faulting instruction is %+v, want a store on line 7", at)
	}
	equal(t, "the hint before all code", code[0].PresentationHint, "invalid")

	e.in("scatter")
	registers := e.Scope(e.frame, "Registers")
	e.has(e.open(registers), "errorpc = "+e.stop.Top().InstructionPointerReference)
	e.named(e.open(registers, "predicates"), "P0")
	if modules := e.modules(); !strings.Contains(modules, "device debug info: full (-G)") {
		t.Errorf("no module has full debug info: %s", modules)
	}
	equal(t, "completed name", e.completions("1 + stag"), "[{staged}]")
	equal(t, "completed member", e.completions("blockIdx."), "[{x} {y} {z}]")
	equal(t, "completed command", e.completions("-exec info cuda wa"), "[{warps}]")
	equal(t, "-exec", e.console("-exec print i"), "$1 = 96")
	for _, command := range []string{"-exec", "-exec define x", "-exec echo a\necho b", "-exec nonsense"} {
		if _, err := e.try("repl", command); err == nil {
			t.Errorf("%q was accepted", command)
		}
	}
	e.expect("i => 96")
}

func TestDeviceClassesAndLambdas(t *testing.T) {
	e := openCore(t, "classes")
	for at, want := range []string{"weight = 3.5", "weight = 7"} {
		// Only the lower half of this is still in a register, and cuda-gdb makes up the rest.
		e.frame = e.stop.Frames[at+1].Id
		e.has(e.locals(), want, "factor = 12", "this = <optimized out>")
	}
	e.expect("radius !> optimized out")
	e.in("lambda").expect(`
		planet => {mass = 3.5, radius = 0.5}
		planet.mass + fraction * by => 8
		rows[1][threadIdx.x] => 12`)
	e.frame = e.stop.Frames[4].Id
	e.has(e.locals("grow"), "planet = {mass = 3.5, radius = 0.5}", "fraction = 2.25")
	e.expect(`
		wide => 1099511627778
		rows[1],2 => {10, 11}
		((float **)rows)[1][1] => 11
		*flags => {low = 5, high = -3}
		*(Flags *)flags => {low = 5, high = -3}
		$lanes(fraction) => {0.25, 1.25, 2.25, 3.25}`)
	e.named(e.open(e.Scope(e.frame, "GPU"), "device 0", "kernel 1", "block (2,0,0)", "warp 1"), "lane 7")
	e.focus("kernel 1 block 2 thread 39").expect("id => 1119\n$lanes(id - 1112) => {0, 1, 2, 3, 4, 5, 6, 7}")
	e.focus("kernel 0").expect("blockDim.x => 4")
}
