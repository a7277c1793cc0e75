package report_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cudalens/shared/config"
	"cudalens/shared/finding"
	"cudalens/shared/source"
	"cudalens/toolchain/report"
	"cudalens/toolchain/tooltest"
)

func TestFindingsFollowEdits(t *testing.T) {
	dir := project(t)
	findings(t, dir, "import", recorded("memcheck.xml"))
	path := filepath.Join(dir, "src/fault.cu")
	original := tooltest.Read(t, path)
	store := "__device__ void store(int *data, long at, int value) {\n  data[at] = value;  // @fault\n}\n"
	for name, c := range map[string]struct {
		text  string
		line  int
		stale bool
	}{
		"lines above":      {"\n\n" + original, 9, false},
		"a copy above":     {"void other() {\n  data[at] = value;  // @fault\n}\n" + original, 10, false},
		"saved on Windows": {"\uFEFF" + strings.NewReplacer("\n", "\r\n", "  ", "\t").Replace(original), 7, false},
		"moved to the end": {strings.Replace(original, store, "", 1) + store, 39, false},
		"changed":          {"\n" + strings.Replace(original, "data[at]", "data[0]", 1), 8, true},
		"deleted":          {strings.Replace(original, "  data[at] = value;  // @fault\n", "", 1), 7, true},
		"emptied":          {"", 1, true},
	} {
		tooltest.Write(t, path, c.text)
		f := findings(t, dir, "runs")[0]
		if stale := strings.HasPrefix(f.Message, "Stale"); f.Line != c.line || stale != c.stale || stale != (f.Severity == finding.Hint) {
			t.Errorf("%s: line %d, %s: %s", name, f.Line, f.Severity, f.Message)
		}
	}
	tooltest.Write(t, path, "\n"+original)
	moved := filepath.Join(t.TempDir(), "moved")
	tooltest.Must(t, os.Rename(dir, moved))
	expect(t, findings(t, moved, "runs")[:1], "fault.cu:8 device-invalid-access [1 0 0] [37 0 0] <16 <34")
	says(t, tooltest.Cudalens(t, moved, "runs", "--clear").Stderr, "1 stored run")
	expect(t, findings(t, moved, "runs"))
}

func TestAFindingThatIsNotStaleIsOnItsOwnText(t *testing.T) {
	dir := project(t)
	findings(t, dir, "import", recorded("memcheck.xml"))
	runs, err := report.Load(config.Settings{Root: dir})
	tooltest.Must(t, err)
	original := strings.Split(tooltest.Read(t, filepath.Join(dir, "src/fault.cu")), "\n")
	rapid.Check(t, func(t *rapid.T) {
		lines := slices.Clone(original)
		for range rapid.IntRange(0, 12).Draw(t, "edits") {
			if at := rapid.IntRange(0, len(lines)-1).Draw(t, "at"); rapid.Bool().Draw(t, "insert") {
				lines = slices.Insert(lines, at, rapid.SampledFrom([]string{"", "}", "int x;", original[12]}).Draw(t, "text"))
			} else {
				lines = slices.Delete(lines, at, at+1)
			}
		}
		text := source.NewLines([]byte(strings.Join(lines, "\n")))
		for _, f := range runs.Findings("", func(string) *source.Lines { return text }) {
			details := report.DetailsOf(f)
			if want := slices.Index(lines, original[details.RecordedLine-1]) + 1; details.Stale != (want == 0) || want > 0 && f.Line != want || f.Line > len(lines) {
				t.Fatalf("line %d went to %d, stale %v; want %d", details.RecordedLine, f.Line, details.Stale, want)
			}
		}
	})
}

func TestStoredFormats(t *testing.T) {
	dir := project(t)
	runs := filepath.Join(dir, ".cudalens/runs")
	tooltest.Write(t, runs+"/frozen.json", tooltest.Read(t, tooltest.Path("formats", "run-1.json")))
	tooltest.Write(t, runs+"/future.json", fmt.Sprintf(`{"version": %d, "findings": 7}`, report.FormatVersion+1))
	tooltest.Write(t, runs+"/damaged.json", `{"version": 1, "fin`)
	tooltest.Write(t, dir+"/src/fault.cu", "\n"+tooltest.Read(t, dir+"/src/fault.cu"))
	expect(t, findings(t, dir, "runs")[:1], "fault.cu:8 device-invalid-access [1 0 0] [37 0 0] <16 <34")
	says(t, tooltest.Cudalens(t, dir, "runs").Stderr, "future.json", "needs a newer cudalens", "damaged.json")
}

func TestALinkInTheCheckoutLeadsNowhere(t *testing.T) {
	dir, outside := project(t), tooltest.Project(t, map[string]string{"runs/precious.json": "{}", "reports/precious": ""})
	tooltest.Must(t, os.Symlink(outside, filepath.Join(dir, ".cudalens")))
	expect(t, findings(t, dir, "import", recorded("memcheck.xml")), append(slices.Clone(outOfBounds), "memcheck:1 run-not-stored")...)
	tooltest.Cudalens(t, dir, "runs", "--clear")
	if left, _ := filepath.Glob(outside + "/*/*"); len(left) != 2 {
		t.Errorf("outside the project there is now %v", left)
	}
}
