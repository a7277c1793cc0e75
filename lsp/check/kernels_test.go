package check_test

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cudalens/shared/finding"
	"cudalens/toolchain/tooltest"
)

// measured is a program with the verdict of racecheck, memcheck or Nsight Compute on an H100 or H200.
type measured struct {
	Name, Kind, Source string
	Lines              []int
	Faulty             bool
	Measured           map[string]any
}

func measuredPrograms(t *testing.T) (programs []measured, dir string) {
	files := map[string]string{}
	for line := range strings.Lines(tooltest.Read(t, tooltest.Path("lints", "measured.jsonl"))) {
		var one measured
		tooltest.Must(t, json.Unmarshal([]byte(line), &one))
		programs, files[one.Name+".cu"] = append(programs, one), one.Source
	}
	return programs, tooltest.Project(t, files)
}

func TestKernelFindingsAgreeWithNVIDIAsTools(t *testing.T) {
	codes := map[string]string{
		"race": "shared-memory-race", "overrun": "index-out-of-bounds", "bank-conflict": "bank-conflict", "uncoalesced": "uncoalesced-access",
	}
	programs, dir := measuredPrograms(t)
	all := check(t, dir, "--costs")
	for _, program := range programs {
		found := slices.DeleteFunc(slices.Clone(all), func(f finding.Finding) bool {
			return filepath.Base(f.File) != program.Name+".cu" || f.Code != codes[program.Kind] && f.Severity == finding.Hint
		})
		if (len(found) > 0) != program.Faulty {
			t.Errorf("%s has the findings %v", program.Name, briefly(found))
		}
		for _, f := range found {
			if f.Code != codes[program.Kind] || !slices.Contains(program.Lines, f.Line) {
				t.Errorf("%s has %s on line %d", program.Name, f.Code, f.Line)
			}
			for ours, theirs := range map[string]string{"wavefronts": "wavefronts_per_load", "sectors": "sectors_per_load", "ideal": "ideal"} {
				if f.Details[ours] != program.Measured[theirs] {
					t.Errorf("%s has %s = %v, but %v was measured", program.Name, ours, f.Details[ours], program.Measured[theirs])
				}
			}
		}
	}
	for _, f := range check(t, dir) {
		if f.Severity == finding.Hint {
			t.Errorf("%s appears without --costs", f.Code)
		}
	}
}

func TestKernelFixesGiveTheCorrectTwin(t *testing.T) {
	programs, dir := measuredPrograms(t)
	sources, fixed := map[string]string{}, map[string]bool{}
	for _, program := range programs {
		sources[program.Name+".cu"] = program.Source
	}
	for _, f := range check(t, dir) {
		name := filepath.Base(f.File)
		if len(f.Fixes) > 0 && !fixed[name] {
			fixed[name] = true
			if got, want := applied(sources[name], f.Fixes[0]), sources[strings.Replace(name, "faulty", "correct", 1)]; got != want {
				t.Errorf("%s became:\n%s\nwant:\n%s", name, got, want)
			}
		}
	}
	if len(fixed) != 5 {
		t.Errorf("fixes were offered for %v, want the four races and the missing guard", fixed)
	}
}

func TestARaceNamesTheMemberThatItIsOn(t *testing.T) {
	dir := tooltest.Project(t, map[string]string{"a.cu": `struct Bin { int count; float sums[4]; };
__global__ void k(float *out) {
  __shared__ Bin one, many[2];
  if (threadIdx.x == 0) one.count = many[1].sums[2] = 1;
  out[threadIdx.x] = one.count;
  out[threadIdx.x] += many[1].sums[2];
}
`})
	found := check(t, dir)
	if len(found) != 2 || !strings.Contains(found[0].Message, "reads one.count,") || !strings.Contains(found[1].Message, "reads many[1].sums[2],") {
		t.Errorf("got %v", found)
	}
}
