package check_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"cudalens/parser/lint"
	"cudalens/shared/finding"
	"cudalens/shared/source"
	"cudalens/toolchain/proc"
	"cudalens/toolchain/tooltest"
)

func check(t *testing.T, dir string, args ...string) []finding.Finding {
	t.Helper()
	result := tooltest.Cudalens(t, dir, append([]string{"check", "--format", "json"}, args...)...)
	var output struct{ Findings []finding.Finding }
	if err := json.Unmarshal([]byte(result.Stdout), &output); err != nil {
		t.Fatalf("%v: %+v", err, result)
	}
	if failed := finding.Outcome(output.Findings) != nil; failed != (result.Status == 1) {
		t.Errorf("exit status %d for %+v", result.Status, output.Findings)
	}
	return output.Findings
}

func briefly(findings []finding.Finding) []string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%s:%d %s", filepath.Base(f.File), f.Line, f.Code))
	}
	return lines
}

func expectSame(t *testing.T, got []finding.Finding, want []string) {
	t.Helper()
	for i, line := range briefly(got) {
		if !slices.Contains(want, line) {
			t.Errorf("unexpected %s: %s", line, got[i].Message)
		}
	}
	for _, line := range want {
		if !slices.Contains(briefly(got), line) {
			t.Errorf("missing %s", line)
		}
	}
}

// twin is a faulty program or its correct twin. nvcc's verdict is recorded; the mistakes that it accepts are model-labelled.
type twin struct {
	Name, Source, Kind string
	Faulty             bool
	Line               int
	Rejected           bool `json:"nvcc_rejects"`
}

func twins(t *testing.T) (all []twin) {
	for line := range strings.Lines(tooltest.Read(t, tooltest.Path("lints", "twins.jsonl"))) {
		var one twin
		tooltest.Must(t, json.Unmarshal([]byte(line), &one))
		all = append(all, one)
	}
	return all
}

func TestFaultyProgramsAreFlaggedAndTheirTwinsAreNot(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"clean": func(text string) string { return text },
		"saved on Windows é": func(text string) string {
			return "\uFEFF" + strings.ReplaceAll(strings.TrimSpace(text), "\n", " /* é */\r\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			files, rejected := map[string]string{}, map[string]bool{}
			var want []string
			for _, one := range twins(t) {
				files[filepath.Join(name, one.Name+".cu")], rejected[one.Kind] = save(one.Source), rejected[one.Kind] || one.Rejected
				if one.Faulty {
					want = append(want, fmt.Sprintf("%s.cu:%d %s", one.Name, one.Line, one.Kind))
				}
			}
			got := check(t, tooltest.Project(t, files))
			expectSame(t, got, want)
			for _, f := range got {
				if (f.Severity == finding.Error) != rejected[f.Code] {
					t.Errorf("%s has severity %s, which disagrees with nvcc", f.Code, f.Severity)
				}
			}
		})
	}
}

func TestRulesSeeThroughMacrosTemplatesAndHelpers(t *testing.T) {
	tooltest.Need(t, "nvcc")
	archives, _ := filepath.Glob(tooltest.Path("lints", "*.txtar"))
	mark := regexp.MustCompile(`//! ([a-z-]+)`)
	for _, path := range archives {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			tooltest.Must(t, err)
			files := map[string]string{}
			var want []string
			for _, file := range archive.Files {
				files[file.Name] = string(file.Data)
				for index, line := range strings.Split(string(file.Data), "\n") {
					if code := mark.FindStringSubmatch(line); code != nil {
						want = append(want, fmt.Sprintf("%s:%d %s", file.Name, index+1, code[1]))
					}
				}
			}
			dir := tooltest.Project(t, files)
			got := check(t, dir)
			expectSame(t, got, want)
			confirmErrorsWithNvcc(t, dir, got)
		})
	}
}

func confirmErrorsWithNvcc(t *testing.T, dir string, findings []finding.Finding) {
	confirmed := map[string]bool{}
	for _, f := range findings {
		if f.Severity == finding.Error && !confirmed[f.File] {
			confirmed[f.File] = true
			if tooltest.Finish(t, proc.Command(t.Context(), "nvcc", "-cubin", f.File, "-o", filepath.Join(dir, "out"))).Status == 0 {
				t.Errorf("nvcc accepts %s, despite: %s", f.File, f.Message)
			}
		}
	}
}

func applied(text string, fix finding.Fix) string {
	for _, edit := range slices.Backward(fix.Edits) {
		span := edit.Span(source.NewLines([]byte(text)))
		text = text[:span.Start] + edit.Text + text[span.End:]
	}
	return text
}

func TestEachFixRemovesItsFinding(t *testing.T) {
	files := map[string]string{}
	for _, one := range twins(t) {
		files[one.Name+".cu"] = one.Source
	}
	dir := tooltest.Project(t, files)
	var fixed, paths []string
	for _, f := range check(t, dir) {
		if len(f.Fixes) == 0 {
			continue
		}
		tooltest.Write(t, f.File, applied(tooltest.Read(t, f.File), f.Fixes[0]))
		fixed, paths = append(fixed, f.Code), append(paths, f.File)
	}
	want := []string{
		"count-without-sizeof", "device-call-from-host", "double-literal", "dynamic-shared-too-large", "free-of-device-pointer",
		"global-memory-race", "host-call-from-device", "index-out-of-bounds", "index-overflow", "launch-of-non-kernel", "memcpy-direction",
		"shared-memory-race", "warp-mask-mismatch",
	}
	if !slices.Equal(fixed, want) {
		t.Errorf("fixes were offered for %v, want %v", fixed, want)
	}
	expectSame(t, check(t, dir, paths...), nil)
	tooltest.Run(t, dir, "nvcc", append([]string{"--cuda"}, paths...)...)
}

func TestALaunchCheckThatIsInsertedCompiles(t *testing.T) {
	const text = "__global__ void tick() {}\nint main() {\n  tick<<<1, 32>>>();\n  tick<<<0, 32>>>();\n}\n"
	dir := tooltest.Project(t, map[string]string{"a.cu": text})
	found := check(t, dir)
	expectSame(t, found, []string{"a.cu:3 unchecked-launch", "a.cu:4 empty-launch"})
	tooltest.Write(t, found[0].File, applied(text, found[0].Fixes[0]))
	expectSame(t, check(t, dir), []string{"a.cu:6 empty-launch"})
	tooltest.Run(t, dir, "nvcc", "-c", "a.cu")
}

const rulesIntroduction = "<!-- Generated from the code by `make generate`. -->\n# Rules\n\n" +
	"cudalens checks CUDA source as you type, and in `cudalens check`, without running a compiler. It follows constants, macros, template\n" +
	"arguments and simple helper functions, and says nothing where it is not certain. An error is something that nvcc rejects; a warning\n" +
	"compiles and then goes wrong. The [build](flags.md) and the [checkers](checkers.md) have codes of their own.\n" +
	"`limit-exceeded` and `unreadable-file` mark a\n" +
	"file that is past one of the [limits](limits.md) or cannot be read.\n\n" +
	"| Code | Severity | Finds |\n|---|---|---|\n%s\n%s\n## Silencing a finding\n\n" +
	"```cpp\nfree(p);  // cudalens-ignore: free-of-device-pointer\n\n// cudalens-ignore\nkernel<<<1, 2048>>>();  // every finding on this line\n\n" +
	"// cudalens-ignore-file: divergent-syncthreads, count-without-sizeof\n```\n\n" +
	"In a build file, use its own comment mark. For a whole project, set `\"rules\": {\"CODE\": \"off\"}` or another severity in the [settings](settings.md).\n"

func TestGeneratedRulePages(t *testing.T) {
	var rows strings.Builder
	for _, rule := range lint.Rules {
		fmt.Fprintf(&rows, "| [`%s`](rules/%s.md) | %s | %s |\n", rule.Code, rule.Code, rule.Severity, rule.Summary)
		page := fmt.Sprintf("<!-- Generated from the code by `make generate`. -->\n# %s\n\n%s (%s)\n\n%s\n", rule.Code, rule.Summary, rule.Severity, rule.Explanation)
		for _, one := range twins(t) {
			if one.Kind == rule.Code && one.Faulty {
				page += fmt.Sprintf("\n## Reported, on line %d\n\n```cuda\n%s```\n", one.Line, one.Source)
			} else if one.Kind == rule.Code {
				page += fmt.Sprintf("\n## Correct\n\n```cuda\n%s```\n", one.Source)
			}
		}
		page += fmt.Sprintf("\nTo [silence](../rules.md#silencing-a-finding) it on one line: `// cudalens-ignore: %s`\n", rule.Code)
		tooltest.Generated(t, "docs/rules/"+rule.Code+".md", page)
	}
	tooltest.Generated(t, "docs/rules.md", fmt.Sprintf(rulesIntroduction, &rows, tooltest.Read(t, "testdata/running-kernels.md")))
}
