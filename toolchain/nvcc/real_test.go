package nvcc

import (
	"flag"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"cudalens/shared/config"
	"cudalens/toolchain/fatbin"
	"cudalens/toolchain/proc"
	"cudalens/toolchain/tooltest"
)

var (
	seed   = flag.Uint64("seed", 1, "seed of the generated command lines")
	rounds = flag.Int("rounds", 1, "multiplies the number of generated command lines")
)

const smallKernel = "__global__ void k(int *p) { p[threadIdx.x] = 1; }\nint main() { k<<<1, 1>>>(0); }\n"

var (
	debugChoices = strings.Split("-G|-G|-g|--device-debug|-lineinfo|-dopt on|-O3|-DNDEBUG|-Xptxas -O3|-Xptxas=-v|-Xptxas -O0|-Xptxas -g|-Xcompiler -g|"+
		"-Xcompiler=-g0|-Ofc mid|-Werror all-warnings|-rdc=true|-w|-arch=compute_80|-arch=sm_86|--use_fast_math|-maxrregcount=64", "|")
	otherChoices = strings.Split("-dlto|-ewp|-rdc=false|-rdc|-fPIC|-O|-Os|-O 2|-t2|-std=c++17|-std c++14|-std=c++26|-x cu|-xcu|-m64|-m32|-MD|-MF k.d|-Iinc|-I inc|"+
		"-isystem inc|-DA=1|-D B|-lm|--lineinfo|-device-debug|-G=1|-shared|-pthread|-cudart shared|-cudart=dynamic|--default-stream per-thread|"+
		"-Xcudafe --diag_suppress=177|-diag-suppress 177|--fmad=false|--ftz=1|-code=sm_80|-code compute_80|-arch=native|-arch=all-major|-o out|b.cu|notes.txt|-Werror", "|")
	phaseChoices = strings.Split("-c|-c|-c|-c|-dc|-dc|-dw|-ptx|-cubin|-fatbin|-E|-lib|-link|-dlink", "|")
)

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func randomTarget(random *rand.Rand) string {
	versions := []string{"52", "75", "80", "80", "86", "90", "90", "90a", "100", "100f", "103", "120"}
	arch := pick(random, versions...)
	code := pick(random, "sm_", "sm_", "sm_", "compute_", "lto_") + pick(random, arch, arch, arch, pick(random, versions...))
	return pick(random, "-arch="+code, "-gencode arch=compute_"+arch+",code="+code, "--generate-code=arch=compute_"+arch+",code=[compute_"+arch+","+code+"]")
}

// compare judges a line both ways. It returns our verdict, and whether nvcc accepted the line too.
func compare(t *testing.T, dialect *Dialect, dir string, args []string) (verdict, bool) {
	cmd := proc.Command(t.Context(), tooltest.Need(t, "nvcc"), args...)
	cmd.Dir = dir
	actual := tooltest.Finish(t, cmd)
	ours := judge(Parse(dialect, Invocation{Words: Words(append([]string{"nvcc"}, args...)...), Dir: dir, Local: true}), "")
	if ours.Accepted != (actual.Status == 0) {
		lines := strings.Split(strings.TrimSpace(actual.Stderr), "\n")
		t.Errorf("nvcc %s\nnvcc: %d %.200s\nours: %+v", strings.Join(args, " "), actual.Status, lines[len(lines)-1], ours.Findings)
	}
	return ours, ours.Accepted && actual.Status == 0
}

// A dry run shows what the driver itself refuses, so the options that only later stages judge are left to the next test.
func TestRandomLinesAgainstTheDriver(t *testing.T) {
	random, dialect := rand.New(rand.NewPCG(*seed, 1)), DialectOf(t.Context(), config.Settings{}, "nvcc")
	dir := t.TempDir()
	for range 100 * *rounds {
		phase := pick(random, phaseChoices...)
		line := "--dryrun " + phase
		for range random.IntN(4) {
			choice := pick(random, pick(random, debugChoices...), pick(random, otherChoices...), randomTarget(random))
			if !strings.Contains(choice, "ptxas") && !strings.Contains(choice, "all-warnings") && (phase != "-link" || !strings.Contains(choice, "lto_")) {
				line += " " + choice
			}
		}
		compare(t, dialect, dir, strings.Fields(line+" k.cu"))
	}
}

func TestRandomLinesAgainstWhatIsBuilt(t *testing.T) {
	random, dialect := rand.New(rand.NewPCG(*seed, 2)), DialectOf(t.Context(), config.Settings{}, "nvcc")
	for range 6 * *rounds {
		dir, line := tooltest.Project(t, map[string]string{"k.cu": smallKernel}), "-c k.cu"
		for range 2 + random.IntN(3) {
			line += " " + pick(random, pick(random, debugChoices[:6]...), pick(random, debugChoices...))
		}
		if ours, built := compare(t, dialect, dir, strings.Fields(line)); built {
			object, err := fatbin.Open(filepath.Join(dir, "k.o"))
			tooltest.Must(t, err)
			if level := object.Functions()[0].Debug.String(); level != string(ours.DeviceDebug) || object.HostDebug != ours.HostDebug {
				t.Errorf("nvcc %s gives %s, host %v; we say %+v", line, level, object.HostDebug, ours)
			}
		}
	}
}
