package fatbin_test

import (
	"fmt"
	"testing"

	"cudalens/toolchain/fatbin"
	"cudalens/toolchain/tooltest"
)

func TestVariablesAreNamedInEveryKindOfBuild(t *testing.T) {
	dir := tooltest.Project(t, map[string]string{"k.cu": `namespace sim { __device__ int steps = 3; namespace { __constant__ int hidden[2]; } }
static __device__ int own;
__managed__ int managed;
template <class T> __device__ T typed;
__global__ void k(int *p) {
  static int local;
  __shared__ int tile[3];
  tile[*p] = "text"[local++];
  *p = sim::steps++ + sim::hidden[*p] + own++ + managed + typed<int>++ + tile[1];
}`})
	for _, flags := range [][]string{{"-cubin"}, {"-cubin", "-rdc=true"}, {"-ptx", "-G"}} {
		tooltest.Run(t, dir, "nvcc", append(flags, "k.cu", "-o", "built")...)
		file, err := fatbin.Open(dir + "/built")
		tooltest.Must(t, err)
		if got := fmt.Sprint(file.Variables()); got != "[hidden managed own steps typed]" {
			t.Errorf("with %v the variables are %s", flags, got)
		}
	}
}
