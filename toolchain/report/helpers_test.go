package report_test

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/ulikunitz/xz"

	"cudalens/shared/finding"
	"cudalens/toolchain/report"
	"cudalens/toolchain/tooltest"
)

func recorded(name string) string { return tooltest.Path("reports", name) }

// project copies the recorded programs into a folder whose name a tool might trip over.
func project(t *testing.T) string {
	files := map[string]string{"mon prójet 100%/.cudalens.json": "{}"}
	for _, name := range []string{"checked.cu", "fault.cu", "profiled.cu", "reduce.cu", "host_bugs.cpp", "mpi_bugs.c"} {
		files["mon prójet 100%/src/"+name] = tooltest.Read(t, tooltest.Path("programs", name))
	}
	return filepath.Join(tooltest.Project(t, files), "mon prójet 100%")
}

func unpacked(t *testing.T, name string) string {
	reader, err := xz.NewReader(strings.NewReader(tooltest.Read(t, recorded(name+".xz"))))
	tooltest.Must(t, err)
	content, err := io.ReadAll(reader)
	tooltest.Must(t, err)
	path := filepath.Join(t.TempDir(), name)
	tooltest.Must(t, os.WriteFile(path, content, 0o644))
	return path
}

// findings runs a command with --format json, and checks that its exit status goes with what it found.
func findings(t *testing.T, dir, command string, args ...string) []finding.Finding {
	t.Helper()
	result := tooltest.Cudalens(t, dir, append([]string{command, "--format=json"}, args...)...)
	var output struct{ Findings []finding.Finding }
	if err := json.Unmarshal([]byte(result.Stdout), &output); err != nil || output.Findings == nil {
		t.Fatalf("status %d, no findings: %s%s", result.Status, result.Stdout, result.Stderr)
	}
	if failed := finding.Outcome(output.Findings) != nil; result.Status > 1 || failed != (result.Status == 1) {
		t.Errorf("status %d for %v", result.Status, brief(output.Findings))
	}
	return output.Findings
}

// brief writes each finding as "file:line code ×count [block thread] ranks <- related lines".
func brief(findings []finding.Finding) []string {
	var lines []string
	for _, f := range findings {
		details := report.DetailsOf(f)
		line := fmt.Sprintf("%s:%d %s", strings.NewReplacer(".txt", "", ".xml", "").Replace(filepath.Base(f.File)), f.Line, f.Code)
		if details.Count > 1 && f.Code != report.HotLine {
			line += fmt.Sprint(" ×", details.Count)
		}
		if details.Thread != nil {
			line += fmt.Sprint(" ", *details.Block, *details.Thread)
		}
		if details.Ranks != nil {
			line += fmt.Sprint(" ranks", details.Ranks)
		}
		for _, related := range f.Related {
			line += fmt.Sprint(" <", related.Line)
		}
		lines = append(lines, line)
	}
	return lines
}

func expect(t *testing.T, got []finding.Finding, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, brief(got)); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func says(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in: %s", want, text)
		}
	}
}

func refuses(t *testing.T, result tooltest.Result, wants ...string) {
	t.Helper()
	if result.Status != 2 {
		t.Errorf("status %d, want 2: %s", result.Status, result.Stdout)
	}
	says(t, result.Stderr, wants...)
}

var outOfBounds = []string{"fault.cu:7 device-invalid-access [1 0 0] [37 0 0] <15 <33", "fault.cu:37 cuda-api-error <7", "fault.cu:32 device-leak"}
