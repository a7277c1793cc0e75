package builds_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"cudalens/lsp/builds"
	"cudalens/lsp/lsptest"
	"cudalens/toolchain/tooltest"
)

const costlyKernels = `#include "k.cuh"
__device__ float root(float x) { return sqrtf(x); }
__global__ void __launch_bounds__(1024, 2) turn(volatile float *p) {
  float kept[60];
  _Pragma("unroll") for (int i = 0; i < 60; i++) kept[i] = p[i];
  _Pragma("unroll") for (int i = 0; i < 60; i++) p[i] = kept[59 - i];
}
__global__ void turn(float *p, int n) {
  float table[80];
  for (int i = 0; i < n; i++) table[i] = p[i];
  p[0] = root(table[n / 2]);
}
__global__ void __launch_bounds__(64) bounded(float *p) { __shared__ float s[8192]; s[threadIdx.x] = *p; __syncthreads(); *p = s[(int)p[2]]; }
__global__ void barriers(int *p) { asm volatile("bar.sync 15, 32;"); *p = 1; }
template <class T, unsigned N> __global__ void staged(T *p) { extern __shared__ int s[]; s[threadIdx.x] = N; *p = s[threadIdx.x]; }
void run(float *p, int *q) {
  cudaFuncSetAttribute(staged<float, 1>, cudaFuncAttributeMaxDynamicSharedMemorySize, 200 << 10);
  staged<float, 1><<<132, 128, 200 << 10>>>(p);
  barriers<<<1, 256>>>(q);
}
template __global__ void staged<int, 2>(int *);
`

func TestGeneratedCodeIsLinkedToItsLines(t *testing.T) {
	tooltest.Need(t, "nvcc")
	tooltest.Need(t, "nvdisasm")
	const name = "é k.cu"
	c := lsptest.Start(t, tooltest.Project(t, map[string]string{
		name: costlyKernels, "k.cuh": kernel, ".cudalens.json": `{"architecture": "sm_90"}`,
	}), lsptest.Options{})
	c.Open(name)
	var assembly builds.Assembly
	show := func(name string, request lsptest.Object) error {
		request["uri"], assembly = c.URI(name), builds.Assembly{}
		return c.Execute(builds.ShowAssembly, request, &assembly)
	}
	expectRow := func(text string, lines ...int) {
		t.Helper()
		at := slices.IndexFunc(assembly.Rows, func(row string) bool { return strings.Contains(row, text) })
		if at < 0 || !slices.Equal(assembly.Lines[at], lines) {
			t.Errorf("no %s from lines %v in:\n%s\n%v", text, lines, strings.Join(assembly.Rows, "\n"), assembly.Lines)
		}
	}
	if err := show(name, lsptest.Object{"line": 10}); err == nil || !strings.Contains(err.Error(), "must be trusted") {
		t.Fatalf("in a folder that is not trusted: %v", err)
	}
	tooltest.Must(t, c.Execute("cudalens.trust", lsptest.Object{}, nil))
	c.Idle()

	lenses := map[int]string{}
	for _, lens := range c.Lenses(name) {
		lenses[lens.Range.Start.Line+1] += lens.Command.Title + "\n"
	}
	for line, want := range map[int]string{
		3: "B stored", 8: "no spills", 13: "occupancy 18% at 64 threads, limited by shared memory",
		14: "occupancy 50% at 256 threads, limited by barriers (best 100% at 512)",
	} {
		if !strings.Contains(lenses[line], want) || strings.Count(lenses[line], "registers ·") != 1 {
			t.Errorf("line %d has the lenses %q, want one with %q", line, lenses[line], want)
		}
	}
	if want := "occupancy 6% at 128 threads and 204800 B dynamic shared"; strings.Count(lenses[15], want) != 1 {
		t.Errorf("the template has the lenses %q, want one with %q", lenses[15], want)
	}
	hints := map[int]string{}
	for _, hint := range c.Hints(name) {
		hints[hint.Position.Line+1] += hint.Label
	}
	for line, want := range map[int]string{5: "spills: ", 10: "local memory: ", 11: "local memory: 1 load"} {
		if !strings.Contains(hints[line], want) {
			t.Errorf("line %d has the hints %q, want %q", line, hints[line], want)
		}
	}

	tooltest.Must(t, show(name, lsptest.Object{"line": 10}))
	expectRow("MUFU.RSQ", 2, 11)
	tooltest.Must(t, show(name, lsptest.Object{"line": 2}))
	expectRow("MUFU.RSQ", 2, 11)
	c.Replace(name, "__device__", "\n__device__")
	c.Save(name)
	tooltest.Must(t, show(name, lsptest.Object{"kernel": assembly.Kernel, "form": "ptx"}))
	expectRow("sqrt.rn.f32", 3, 12)
	tooltest.Must(t, show("k.cuh", lsptest.Object{"line": 2}))
	expectRow("STG", 2)
	c.Open("k.cuh")
	c.Replace("k.cuh", "__global__", "@@ __global__")
	c.Save("k.cuh")
	if err := show(name, lsptest.Object{"line": 11}); err == nil || !strings.Contains(err.Error(), " of k.cuh first") {
		t.Errorf("with a mistake in the header: %v", err)
	}
}

const tileHeader = `template <int N, bool Twice> __global__ void tile(float *p, int n) {
  __shared__ float s[N];
  float table[80];
  for (int i = 0; i < n; i++) table[i] = s[i] = p[i];
  __syncthreads();
  p[0] = table[n / 2] + s[n] + Twice;
}
`

func TestAHeadersKernelsAreMeasuredThroughARelocatableSource(t *testing.T) {
	tooltest.Need(t, "nvdisasm")
	c := trustedProject(t, map[string]string{
		"tile.cuh": tileHeader, "Makefile": "a.o:\n\tnvcc -arch=sm_86 -rdc=true -c run.cu\n",
		"run.cu": "#include \"tile.cuh\"\nvoid run(float *p, int n) { tile<4096, true><<<1, 64>>>(p, n); tile<8, false><<<1, 32, n>>>(p, n); }\n",
	})
	c.Open("tile.cuh")
	c.Idle()
	shown := fmt.Sprint(c.Lenses("tile.cuh"), c.Hints("tile.cuh"))
	for _, want := range []string{
		"16384 B shared · no spills · occupancy 20% at 64 threads", "32 B shared · no spills · occupancy at most 33% at 32", "local memory: 1 load",
	} {
		if !strings.Contains(shown, want) {
			t.Errorf("no %q in %s", want, shown)
		}
	}

	// Neovim adds a last line end to the file and not to its buffer, and VS Code evens out the others.
	tooltest.Write(t, c.Path("tile.cuh"), strings.Replace(tileHeader, "\n", "\r\n", 1)+"\n")
	tooltest.Must(t, c.Execute(builds.ShowAssembly, lsptest.Object{"uri": c.URI("tile.cuh"), "line": 2}, nil))

	c.Open("run.cu")
	c.Replace("run.cu", "void run", "#include <absent.h>\nvoid run")
	c.Save("run.cu")
	err := c.Execute(builds.ShowAssembly, lsptest.Object{"uri": c.URI("tile.cuh"), "line": 2}, nil)
	if err == nil || !strings.Contains(err.Error(), "run.cu does not compile; correct line 2 first: absent.h") {
		t.Errorf("with a header missing: %v", err)
	}
}
