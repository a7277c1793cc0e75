package view_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cudalens/dap/daptest"
	"cudalens/toolchain/tooltest"
)

func onGPU(t *testing.T, file string, marks ...string) *editor {
	t.Helper()
	c := daptest.AloneOnGPU(t)
	return runTo(t, c, object{"program": daptest.Program(t, file)}, file, marks...)
}

// Through the host, each of these reads as zeros with no error.
func TestGPUDeviceMemoryFromAHostFrame(t *testing.T) {
	e := onGPU(t, "holders.cu", "inspect")
	e.has(e.locals(), "masses = {1.5, 2.5, 3.5}", "copied = {1.5, 2.5, 3.5}", "empty = {}", "view = {1.5, 2.5, 3.5}", "halves = {0.5, -2}",
		"billion = [1000000000] {7, 7, 7, 7, 7, 7, 7, 7, …}")
	e.has(e.children("second"), "0 = 2.5")
	e.has(e.children("particles", "1"), "mass = 7", "cell = {8, 9}")
	e.has(e.children("particles", "1", "trail"), "0 = 3.5")
	e.expect(`
		*raw => 1.5
		raw,3 => {1.5, 2.5, 3.5}
		raw+1,2 => {2.5, 3.5}
		*raw@2 => {1.5, 2.5}
		(*raw@3)[1] + raw[2] => 6
		copied[1] + *second + halves[1] => 3
		copied.data() + 2,1 => {3.5}
		thrust::raw_pointer_cast(second)[1] => 3.5
		particles[0].trail[particles[0].cell[0] - 4] => 2.5
		pointers[0][2] + pointers[1][0] => 5
		billion[500000001] => 7
		*freed !> memory
		raw[1 << 28] !> memory`)
	billion := e.watch("billion").VariablesReference
	equal(t, "a late page", listing(e.page(object{"variablesReference": billion, "start": 999_990_000, "count": 2})), "999990000 = 7; 999990001 = 7")
	// Driver 580 refuses the last, partial page of a large allocation.
	if last := e.page(object{"variablesReference": billion, "start": 999_999_999, "count": 100}); len(last) != 1 || last[0].Value != "9" && last[0].Value[0] != '<' {
		t.Errorf("the last element is %s", listing(last))
	}
	raw := e.watch("raw").MemoryReference
	equal(t, "device memory", decode[float32](e.read(raw, 4, 8).Data), "[2.5 3.5]")
	equal(t, "an array of halves", decode[float32](e.array("halves", 0, 0).Data), "[0.5 -2]")

	e.write(raw, 0, []float32{10})
	e.set(e.watch("copied").VariablesReference, "1", "20")
	e.set(e.watch("halves").VariablesReference, "0", "0.75")
	e.set(e.watch("particles[0]").VariablesReference, "trail", "raw + 1")
	e.expect(`
		raw[2] = 30 => 30
		copied => {10, 20, 30}
		halves => {0.75, -2}
		*particles[0].trail => 20`)
	e.Resume("continue")
	equal(t, "the exit code, which says that the program saw the write", e.Exited(), 1)
}

func TestGPUKernelAndHostSideBySide(t *testing.T) {
	e := onGPU(t, "survey.cu", "launch", "inner if blockIdx.x == 1 && threadIdx.x == 5", "done")
	e.expect(`
		table => {55, 66, 77, 88}
		counters[1] + shared_total => 85
		managed,2 => {500, 501}
		pinned,2 => {600, 601}
		mesh.nodes->next->id => 2
		*mesh.name@6 => "survey"`)
	e.set(e.watch("managed,4").VariablesReference, "1", "9")
	e.set(e.watch("table").VariablesReference, "3", "99")

	e.Resume("continue")
	e.await().expect("$lanes(threadIdx.x % 2) => {" + strings.Repeat("0, 1, ", 14) + "-, -, -, -}")
	equal(t, "a register variable", e.set(e.Scope(e.frame, "Local"), "tripled", "1000"), "1000")
	e.named(e.open(e.Scope(e.frame, "Registers")), "R0")
	e.disassemble(e.stop.Top().InstructionPointerReference, -2, 4)
	e.in("survey").has(e.locals(), "i = 85", "alias = 86", "half = 85.5", "head = {100, 101, 102, 103}", "strided = {{100, 102, 104}, {110, 112, 114}}")
	locals := e.Scope(e.frame, "Local")
	equal(t, "a half", e.set(locals, "half", "2.5"), "2.5")
	equal(t, "an fp8", e.set(locals, "e4m3", "0.3"), "0.3125")
	e.set(e.watch("tile").VariablesReference, "1", "3")
	e.write(e.watch("tile").MemoryReference, 8, []float32{4})
	e.write(e.watch("local").MemoryReference, 8, []int32{-1})
	e.write(e.watch("view").MemoryReference, 4, []float32{5})
	equal(t, "global memory", decode[float32](e.read(e.watch("view").MemoryReference, 0, 8).Data), "[100 5]")
	e.expect(`
		opaque == mesh.weights => true
		tile,3 => {80.5, 3, 4}
		staged,3 => {80.5, 3, 4}
		(float *)staged.data(),1 => {80.5}
		local => {85, 86, -1}
		(float *)opaque,2 => {100, 5}
		*mesh.name@6 => "survey"
		table => {55, 66, 77, 99}
		managed,2 => {500, 9}
		(int *)pinned,2 => {600, 601}
		shared_total => 77
		*wild !> memory
		mesh.weights + (1 << 22),4 !> memory
		mesh.weights[300] => 0
		mesh.weights[1 << 22] + 1 !> memory
		i < 0 ? mesh.weights[1 << 22] : mesh.weights[2] + staged[2] + mesh.nodes->id => 107
		mesh.weights[1 << 22] !> memory`)
	e.has(e.children("$block(i)"), "(5,0,0) = 85", "(30,0,0) = <inactive: exited>")

	e.stop.Frames = e.Stack(1)
	e.in("main").expect("weights,2 => {100, 5}\ncounters => {7, 8, 9}")
	e.focus("thread 6").in("survey").expect("i => 86")
	e.breakAt("survey.cu", "done")
	e.Resume("continue")
	e.await().expect("managed[1] => 9\n$lanes(i) !> no GPU thread")
}

func TestGPUEveryAllocatorAndTwoKernels(t *testing.T) {
	e := onGPU(t, "allocators.cu", "filled", "host", "both")
	const values = `
		b.pooled,2 => {10, 11}
		b.pitched,2 => {20, 21}
		b.managed,2 => {30, 31}
		b.prefetched,2 => {40, 41}
		b.registered,2 => {50, 51}
		b.mapped,2 => {60, 61}
		b.heap,2 => {70, 71}
		allocated[1] + limits.table[1] + limits.high => 94.5`
	e.expect(values)
	e.Resume("continue")
	e.await().expect(values)

	e.Resume("continue")
	e.await().expect("mine => 2")
	kernels := e.open(e.Scope(e.frame, "GPU"), "device 0")
	equal(t, "the number of kernels", len(kernels), 2)
	other := kernels[slices.IndexFunc(kernels, func(row variable) bool { return strings.HasPrefix(row.Value, "first<<<") })]
	e.focus(other.Name).in("first").expect("mine => 1\n$lanes(flag[1]) => {1}")
	e.Resume("continue")
	equal(t, "the exit code", e.Exited(), 0)
}

func TestGPUBitFieldsAndPointerTablesFromAHostFrame(t *testing.T) {
	e := onGPU(t, "classes.cu", "launch")
	e.expect(`
		*flags => {low = 5, high = -3}
		flags->high * 2 => -6
		rows[1][2] => 12
		rows[1],2 => {10, 11}`)
}

func TestGPUAMillionThreadsComeInGroups(t *testing.T) {
	c := daptest.AloneOnGPU(t)
	e := runTo(t, c, object{"program": daptest.Program(t, "reduce.cu"), "args": []string{"8193"}}, "reduce.cu", "call")
	groups := e.open(e.Scope(e.frame, "GPU"), "device 0", "kernel 0")
	if len(groups) > 100 || groups[0].Name != "[0..99]" {
		t.Fatalf("the blocks come as %s", listing(groups))
	}
	block := e.open(groups[1].VariablesReference)[0]
	equal(t, "the warps of "+block.Name, len(e.open(block.VariablesReference)), 4)
	equal(t, "the lanes", len(e.open(block.VariablesReference, "warp 3")), 32)
	at := daptest.Call[focusBody](c, "cudalens/focus", nil).Focus
	for lane, row := range e.children("$lanes(in[i] + 1)") {
		equal(t, "lane "+row.Name, row.Value, at.Block[0]*128+at.Thread[0]-at.Lane+lane+1)
	}
	// cuda-gdb gives 0 for the last, partial page of a large allocation, which driver 580 refuses to read.
	for _, expression := range []string{"in[n - 1]", "in[n - 1] + 0", "in + n - 1,1", "$lanes(in[threadIdx.x % 32 ? n - 1 : 5] + 0)"} {
		if got, err := e.try("watch", expression); err == nil && !regexp.MustCompile(`^(\{?1048703|\{5, (-|1048703),)`).MatchString(got.Result) {
			t.Errorf("%s gave %s", expression, got.Result)
		}
	}
}

// RMM is not packaged for CUDA 13 where the other tools are, so CUDALENS_RMM_PROGRAM names a build of rmm.cu with -g,
// made in the same folder as the core dumps' programs.
// A replay never runs its program, and any other stands in.
func TestGPURMMContainers(t *testing.T) {
	built := os.Getenv("CUDALENS_RMM_PROGRAM")
	if tooltest.Live() && built == "" {
		t.Skip("set CUDALENS_RMM_PROGRAM to a build of testdata/programs/rmm.cu")
	}
	c := daptest.AloneOnGPU(t)
	if !tooltest.Live() {
		built = daptest.Program(t, "reduce.cu")
	}
	program := tooltest.Artifact(t, "rmm", built, func(path string) {
		tooltest.Must(t, os.WriteFile(path, []byte(tooltest.Read(t, built)), 0o755))
	})
	e := runTo(t, c, object{"program": program, "sourceFileMap": object{tooltest.CoreSourceDir: tooltest.Path("programs")}}, "rmm.cu", "inspect")
	e.has(e.locals(), "vector = {10, 20, 30, 40}", "uvector = {10, 20, 30}", "buffer = {10, 0, 0, 0, 20, 0, 0, 0}", "scalar = {0.5}")
	e.expect("uvector[2] + vector[3] + uvector.size() => 73\n(int *)buffer.data(),2 => {10, 20}")
	equal(t, "the array", fmt.Sprint(decode[int32](e.array("uvector", 0, 0).Data)), "[10 20 30]")
}
