package site_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"cudalens/dap/site"
	"cudalens/parser/index"
	"cudalens/parser/sema"
	"cudalens/shared/unit"
	"cudalens/toolchain/tooltest"
)

func open(t *testing.T, text string) (file *sema.File, marked int) {
	t.Helper()
	path := filepath.Join(tooltest.Project(t, map[string]string{"k.cu": text}), "k.cu")
	file, err := sema.Open(t.Context(), index.New(nil, func(path string) unit.Unit { return unit.Unit{Path: path, CUDA: true} }), path)
	tooltest.Must(t, err)
	return file, tooltest.Line(t, path, "here")
}

func kernel(before, after string) string {
	return fmt.Sprintf(`#define BUMP(x) x++
#ifndef WIDTH
#define WIDTH 128
#endif
#define BLOCK 256  // Not for the command line to change.
#define DOUBLE (2 * WIDTH)
#define TIMES *
#define CHOSEN 1
#ifdef OTHER
#undef CHOSEN
#define CHOSEN 2
#endif
#if 1
constexpr int guarded = 4;
#endif
constexpr unsigned rows = BLOCK / 32;
const int wide = WIDTH;
__constant__ const int uploaded = 4;
int changing = 4;
struct Pair { int a; float b; };
struct Holder { int &r; };
struct Grabber { __device__ Grabber(int &r) { r = 0; } __device__ void operator>>(int &r) { r = 0; } };
__device__ void set(int &x) { x = 0; }
__device__ int get(int x) { return x; }
__global__ void k(int *p, int n) {
  %s
  p[0] = 1;  // @here
  %s
}
`, before, after)
}

const usual = "int i = blockIdx.x * blockDim.x + threadIdx.x;"

func TestNarrowGuardsWithCoordinates(t *testing.T) {
	const i = "((int)((blockIdx.x * blockDim.x) + threadIdx.x))"
	for _, c := range []struct{ before, condition, guard string }{
		{usual, "i == 25605", "(" + i + " == 25605)"},
		{usual + " Pair q{i, i < n ? p[i] : 0.0f}; p[i] = get(i); int j = i; n = i;", "i > 1 || i < 0", "(" + i + " > 1 || " + i + " < 0)"},
		{usual, "p[i] > 0 && i % 2 == 1 && n", "(" + i + " % 2 == 1)"},
		{"const unsigned lane = threadIdx.x % 32; short twice(lane * 2);", "twice == 4", "(((short)(((unsigned int)(threadIdx.x % 32)) * 2)) == 4)"},
		{"auto at = blockIdx.x * BLOCK + rows;", "at == 8", "(((unsigned int)((blockIdx.x * 256) + ((unsigned int)(256 / 32)))) == 8)"},
		{"", "blockIdx.x == 7 && p[0] > n", "(blockIdx.x == 7)"},
	} {
		file, line := open(t, kernel(c.before, ""))
		if got, want := site.Narrow(file, line, c.condition), c.guard+" ? !!("+c.condition+") : false"; got != want {
			t.Errorf("after %s\n got %s\nwant %s", c.before, got, want)
		}
	}
}

func TestNarrowNeverGuesses(t *testing.T) {
	unchanged := func(before, after, condition string) {
		t.Helper()
		file, line := open(t, kernel(before, after))
		if got := site.Narrow(file, line, condition); got != condition {
			t.Errorf("with %s ... %s the condition became %s", before, after, got)
		}
	}
	for _, change := range []string{
		"i++;", "i += n;", "(i) = 1;", "BUMP(i);", "set(i);", "int &r = i; r = 0;", "auto &r = i; r = 0;", "int *q = &i; *q = 0;", "Holder h{i}; h.r = 0;",
		"Grabber g(i);", "Grabber g(n); g >> i;", "(n ? i : n) = 0;", "((int &)i) = 0;", "static_cast<int &>(i) = 0;", "[&] { i = 0; }();", "unknown(i);", "(n, i) = 0;",
		`asm("mov.u32 %0, 0;" : "=r"(i));`, "\n#ifdef FAST\ni = 0;\n#endif\n", "{ int i = n; }",
	} {
		unchanged(usual+" for (;;) {", change+" }", "i == 5")
	}
	for _, declaration := range []string{
		"int i = n + threadIdx.x;", "int i = p[threadIdx.x];", "int i = get(threadIdx.x);", "static int i = 5;", "float i = threadIdx.x;", "int i;",
		"int i = blockIdx.x * DOUBLE;", "int i = blockIdx.x * CHOSEN;", "int i = blockIdx.x TIMES 2;", "int i = guarded;", "int i = wide;", "int i = uploaded;", "int i = changing;",
		"int i = blockIdx.x * WIDTH;", "dim3 threadIdx; int i = threadIdx.x;", "int j = threadIdx.x; j++; int i = j;", "{ " + usual + " }", "volatile " + usual,
	} {
		unchanged(declaration, "", "i == 5")
	}
	unchanged("", usual, "i == 5")
	for _, condition := range []string{"i == 5 || n", "i == n", "(i = 5)", "get(i) == 5", "&i == p", "n && 10 / i", "q.i == 5", "blockIdx.x == 5", "i == $last"} {
		unchanged(usual, "", condition)
	}
}

func TestSiteKnowsWhereALineRuns(t *testing.T) {
	for head, want := range map[string]string{
		"__global__ void": "true false", "__device__ int": "true false", "__host__ __device__ int": "true true", "int": "false true",
	} {
		file, line := open(t, "namespace n {\n"+head+" f() {\n\n  // @here\n}\n}\n")
		got := site.At(file, line)
		if fmt.Sprint(got.Device, got.Host) != want || got.Function != "n::f" || got.First != 2 || got.Last != 5 || len(got.Kernels) != strings.Count(head, "global") {
			t.Errorf("%s: got %+v", head, got)
		}
	}
}

func TestScreenKeepsDeviceMemoryFromTheDebugger(t *testing.T) {
	for condition, want := range map[string]string{
		"i * 2 == n && point.x > 1":      "",
		`$_streq(name, "a")`:             "",
		"i == 3 && data[i] > 0":          "1 && (i == 3)",
		"*data > 0 || i == 3":            "1",
		"(float)*data > 0 && n / i == 2": "1",
		"node->id == 2 && next(i)":       "1",
		"values.front() == 2":            "1",
		"i > 1 && ns::counter == 2":      "1 && (i > 1)",
	} {
		screen, needed := site.Screen(condition, []string{"counter"})
		if needed != (want != "") || needed && screen != "1 ? "+want+" : ("+condition+")" {
			t.Errorf("%s became %s", condition, screen)
		}
	}
}
