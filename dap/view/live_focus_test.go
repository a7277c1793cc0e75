package view_test

import (
	"fmt"
	"strings"
	"testing"

	"cudalens/dap/daptest"
	"cudalens/toolchain/tooltest"
)

func TestGPUFocusRegistersModulesAndConsole(t *testing.T) {
	e := runTo(t, daptest.OnGPU(t), object{"program": daptest.Program(t, "reduce.cu")}, "reduce.cu", "call if blockIdx.x == 3 && threadIdx.x == 37")
	start := daptest.Call[focusBody](e.Client, "cudalens/focus", nil).Focus
	e.focus("lane 9").expect("i => 425")
	e.focus("kernel 0 block 5 thread 2").expect("i => 642")
	e.focus(fmt.Sprintf("sm %d warp %d lane 6", start.SM, start.Warp)).expect("i => 422")
	e.Do("cudalens/focus", object{"sm": start.SM, "warp": start.Warp, "lane": start.Lane})
	e.await().expect("i => 421")

	threads := daptest.Call[focusBody](e.Client, "cudalens/block", object{"expression": "threadIdx.x + 1"}).Threads
	equal(t, "the number of threads", len(threads), 128)
	equal(t, "a thread", fmt.Sprint(threads[37].State, threads[37].Value, threads[37].Line), fmt.Sprint("active", "38", e.stop.Top().Line))
	e.has(e.open(e.Scope(e.frame, "GPU"), "device 0"), "kernel 0 = reduce<<<(8,1,1), (128,1,1)>>>, active, 8 of 8 blocks here")

	equal(t, "completed members", e.completions("sample.in"), "[{index}]")
	equal(t, "a completed coordinate", e.completions("blockId"), "[{blockIdx}]")
	hover, err := e.try("hover", "in[i]")
	equal(t, "a hover", fmt.Sprint(hover.Result, err), "421<nil>")
	equal(t, "a command's output", e.console("-exec output i"), "421")
	// A loaded module is read from cuda-gdb's scratch folder, which a replay lacks.
	loaded := map[bool]string{true: "{device code of reduce ", false: "{reduce host debug info: full; "}[tooltest.Live()]
	if modules := e.modules(); !strings.Contains(modules, loaded+"device debug info: full (-G)") {
		t.Errorf("the modules are %s", modules)
	}

	registers := e.Scope(e.frame, "Registers")
	predicates := e.named(e.open(registers), "predicates").VariablesReference
	before, predicate := e.named(e.open(registers), "R0").Value, e.named(e.open(predicates), "P0").Value
	equal(t, "a register", e.set(registers, "R0", "77")+e.set(predicates, "P0", "1"), "771")
	e.has(e.open(registers), "R0 = 0x4d")
	e.set(registers, "R0", before)
	e.set(predicates, "P0", predicate)

	e.breakAt("reduce.cu")
	e.Resume("continue")
	equal(t, "the exit code", e.Exited(), 0)
}

func TestGPUChildKernelAndUnnamedThings(t *testing.T) {
	c := daptest.OnGPU(t)
	e := runTo(t, c, object{"program": daptest.Program(t, "nested.cu", "-g", "-G", "-rdc=true")}, "nested.cu", "weigh if threadIdx.x == 3")
	equal(t, "the function", e.stop.Top().Name, "weigh")
	equal(t, "the kernel", daptest.Call[focusBody](c, "cudalens/focus", nil).Focus.Describe(), "child block (0,0,0) thread (3,0,0)")
	e.expect("cell => {kind = 5, whole = 131075, low = 3, high = 2}\ncell.high + 1 => 3")
	e.has(e.children("$lanes(cell.low)"), "0 = 0", "31 = 31")
	equal(t, "a lambda's type", e.named(e.in("child").locals(), "twice").Type, "child(int*, int)::{lambda(int)#1}")
}

func TestGPUAStepThatEndsInAnotherThreadSaysSo(t *testing.T) {
	e := runTo(t, daptest.OnGPU(t), object{"program": daptest.Program(t, "reduce.cu")}, "reduce.cu", "load if blockIdx.x == 0 && threadIdx.x == 100")
	e.breakAt("reduce.cu")
	for !strings.Contains(e.Output("console"), "the focus has moved to kernel 0") {
		e.expect("blockIdx.x * 1000 + threadIdx.x => 100")
		e.Resume("next")
		e.await()
	}
}
