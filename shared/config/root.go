package config

import (
	"os"
	"path/filepath"
	"slices"

	"cudalens/shared/source"
)

var buildDescriptions = []string{"compile_commands.json", "build/compile_commands.json", "CMakeLists.txt", "Makefile", "meson.build", "setup.py"}

// Root returns the project that holds path: the nearest folder with a settings file or a git checkout,
// or else the outermost one with a build description, or else path's own folder.
func Root(path string) string {
	root := source.Canonical(path)
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		root = filepath.Dir(root)
	}
	for dir := root; !holdsUnrelatedWork(dir); dir = filepath.Dir(dir) {
		if holdsAny(dir, FileName, ".git") {
			return dir
		}
		if holdsAny(dir, buildDescriptions...) {
			root = dir
		}
	}
	return root
}

func holdsUnrelatedWork(dir string) bool {
	home, _ := os.UserHomeDir()
	return dir == filepath.Dir(dir) || dir == home || dir == os.TempDir()
}

func holdsAny(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}
