package costs_test

import (
	"strings"
	"testing"

	"cudalens/lsp/lsptest"
	"cudalens/toolchain/tooltest"
)

const transpose = `__global__ void flip(const float *in, float *out, int side) {
  __shared__ float tile[32][32];
  tile[threadIdx.y][threadIdx.x] = in[threadIdx.y * side + threadIdx.x];
  __syncthreads();
  out[2 * threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}
void run(float *in, float *out) { flip<<<1, dim3(32, 32)>>>(in, out, 64); }
`

func TestHoverGivesTheCostOfAnAccess(t *testing.T) {
	c := lsptest.Start(t, tooltest.Project(t, map[string]string{"k.cu": transpose}), lsptest.Options{})
	c.Open("k.cu")
	for at, wanted := range map[string][]string{
		"= ti^le[threadIdx.x]": {"32-way bank conflict", "byte   0 128 256", "█·······", "Pad each row"},
		"  ti^le[threadIdx.y]": {"No bank conflict", "banks  1111"},
		"= i^n[":               {"Coalesced", "4 sectors", "████████ ████████"},
		"  o^ut[":              {"Uncoalesced", "store touches 8 sectors where 4", "█·█·█·█·"},
	} {
		for _, want := range wanted {
			if text := c.Hover(c.At("k.cu", at)); !strings.Contains(text, want) {
				t.Errorf("the hover at %s lacks %q:\n%s", at, want, text)
			}
		}
	}
	if text := c.Hover(c.At("k.cu", "* si^de")); strings.Contains(text, "sectors") {
		t.Errorf("an index has the hover of its access:\n%s", text)
	}
}

func TestHoverSaysWhenTheCompilerMergesAccesses(t *testing.T) {
	const source = `__global__ void k(const float2 *__restrict__ in, float2 *__restrict__ out, int n) {
  __shared__ float line[256];
  int t = threadIdx.x;
  out[t].x = in[t].x + line[2 * t] + line[2 * t + 1];
  out[t].y = in[t].y;
  __syncthreads();
  if (2 * t < n) out[t].x += line[t * 2];
  if (2 * t + 1 < n) out[t].x += line[1 + 2 * t];
}
void run(float2 *in, float2 *out) { k<<<1, 128>>>(in, out, 256); }
`
	c := lsptest.Start(t, tooltest.Project(t, map[string]string{"k.cu": source}), lsptest.Options{})
	c.Open("k.cu")
	for at, want := range map[string]string{
		"li^ne[2 * t]":     "**No bank conflict**: a warp's load, which the compiler merges with its neighbours into 8 bytes, takes 2 wavefronts",
		"in[t].^x":         "**Coalesced**: a warp's load, which the compiler merges",
		"li^ne[1 + 2 * t]": "**2-way bank conflict**: a warp's load takes 2 wavefronts",
	} {
		text := c.Hover(c.At("k.cu", at))
		if !strings.Contains(text, want) {
			t.Errorf("the hover at %s lacks %q:\n%s", at, want, text)
		}
	}
}

func TestFindingsFollowEditsAndSettings(t *testing.T) {
	c := lsptest.Start(t, tooltest.Project(t, map[string]string{"k.cu": transpose}), lsptest.Options{})
	c.Open("k.cu")
	c.Idle()
	c.AwaitCode("k.cu", "bank-conflict", false)
	c.Configure(lsptest.Object{"rules": lsptest.Object{"bank-conflict": "hint"}})
	c.AwaitCode("k.cu", "bank-conflict", true)
	c.Replace("k.cu", "[32][32]", "[32][33]")
	c.AwaitCode("k.cu", "bank-conflict", false)

	c.Replace("k.cu", "__syncthreads();", "")
	race := c.AwaitCode("k.cu", "shared-memory-race", true)
	if want := "Thread (1,0) reads tile[1][0], which thread (0,1) writes on line 3"; !strings.HasPrefix(race.Message, want) {
		t.Errorf("got %q, want %q", race.Message, want)
	}
	c.Replace("k.cu", "dim3(32, 32)", "1")
	c.AwaitCode("k.cu", "shared-memory-race", false)
}
