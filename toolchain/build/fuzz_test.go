package build_test

import (
	"path/filepath"
	"testing"

	"golang.org/x/tools/txtar"

	"cudalens/toolchain/tooltest"
)

func FuzzCMake(f *testing.F)    { fuzzFile(f, "CMakeLists.txt") }
func FuzzPresets(f *testing.F)  { fuzzFile(f, "CMakePresets.json") }
func FuzzMakefile(f *testing.F) { fuzzFile(f, "Makefile") }
func FuzzSetup(f *testing.F)    { fuzzFile(f, "setup.py") }
func FuzzMeson(f *testing.F)    { fuzzFile(f, "meson.build") }
func FuzzMSBuild(f *testing.F)  { fuzzFile(f, "app.vcxproj") }
func FuzzDatabase(f *testing.F) { fuzzFile(f, "compile_commands.json") }
func FuzzNVRTC(f *testing.F)    { fuzzFile(f, "host.cpp") }

// fuzzFile edits one file of a project, starting from the files of that name in testdata/builds.
func fuzzFile(f *testing.F, name string) {
	f.Setenv("CUDALENS_STRICT", "1")
	archives, _ := filepath.Glob(tooltest.Path("builds", "*.txt"))
	for _, path := range archives {
		for _, file := range txtar.Parse([]byte(tooltest.Read(f, path))).Files {
			if filepath.Base(file.Name) == name {
				f.Add(string(file.Data))
			}
		}
	}
	files := map[string]string{"k.cu": kernel, "src/k.cu": kernel, name: ""}
	if name == "CMakePresets.json" {
		files["CMakeLists.txt"] = "project(a CUDA)\nadd_executable(a k.cu)\n"
	}
	dir := tooltest.Project(f, files)
	saved, path := load(f, dir), filepath.Join(dir, name)
	f.Fuzz(func(t *testing.T, text string) {
		p := saved.WithTexts(map[string][]byte{path: []byte(text)})
		for _, file := range p.Sources() {
			p.AddFlag(file, "--extended-lambda")
			p.Explain(file)
		}
		for _, found := range p.Findings(path, []byte(text)) {
			if found.Line < 1 || found.Message == "" {
				t.Errorf("malformed finding %+v", found)
			}
		}
	})
}
