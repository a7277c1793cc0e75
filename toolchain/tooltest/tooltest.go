// Package tooltest gives tests the real things: the cudalens binary, installed tools, compiled fixtures and GPU core dumps.
// It works from prebuilt test binaries too, as long as they run inside the checkout.
package tooltest

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cudalens/shared/bug"
	"cudalens/shared/source"
	"cudalens/toolchain/proc"
)

// Root is the checkout's folder.
var Root = findRoot()

func findRoot() string {
	for dir := source.Canonical("."); dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "testdata", "programs")); err == nil {
			return dir
		}
	}
	return "."
}

// Path names a file below the checkout's testdata folder.
func Path(parts ...string) string {
	return filepath.Join(Root, "testdata", filepath.Join(parts...))
}

// Missing skips a test whose tool is not installed, or fails it where everything should be.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CUDALENS_REQUIRE_TOOLS") != "" {
		t.Fatalf("%s is not installed", what)
	}
	t.Skipf("%s is not installed", what)
}

// Need returns the path of a tool on PATH, or calls Missing.
func Need(t testing.TB, tool string) string {
	t.Helper()
	path, err := proc.LookPath(tool)
	if err != nil {
		Missing(t, tool)
	}
	return path
}

// Live reports whether tests should use a real GPU, as under `make test-gpu`.
func Live() bool { return os.Getenv("CUDALENS_GPU") != "" }

// NeedGPU skips a test that only runs live.
func NeedGPU(t testing.TB) {
	t.Helper()
	if !Live() {
		t.Skip("needs a GPU: run make test-gpu")
	}
}

// Env is the environment for a cudalens under test: bugs are fatal, and it has its own settings and cache.
func Env(t testing.TB) []string {
	home := t.TempDir()
	return append(os.Environ(), bug.StrictVariable+"=1", "XDG_CONFIG_HOME="+home+"/config", "XDG_CACHE_HOME="+home+"/cache")
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Cudalens runs the binary in dir.
func Cudalens(t testing.TB, dir string, args ...string) Result {
	t.Helper()
	cmd := proc.Command(t.Context(), Binary(t), args...)
	cmd.Dir, cmd.Env = dir, Env(t)
	return Finish(t, cmd)
}

// Finish runs a prepared command to its end, whatever its exit status.
func Finish(t testing.TB, cmd *proc.Cmd) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	status, ran := proc.ExitCode(err)
	if err != nil && !ran {
		t.Fatalf("%s: %v", cmd, err)
	}
	return Result{stdout.String(), stderr.String(), status}
}

// Run runs an installed tool in dir, requires success and returns its standard output.
func Run(t testing.TB, dir, tool string, args ...string) string {
	t.Helper()
	cmd := proc.Command(t.Context(), Need(t, tool), args...)
	cmd.Dir = dir
	result := Finish(t, cmd)
	if result.Status != 0 {
		t.Fatalf("%s ended with status %d:\n%s%s", cmd, result.Status, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// Project writes files, keyed by relative path, into a new folder and returns it.
func Project(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := source.Canonical(t.TempDir())
	for name, text := range files {
		Write(t, filepath.Join(dir, name), text)
	}
	return dir
}

// Write creates a file and the folders above it.
func Write(t testing.TB, path, text string) {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(t, os.WriteFile(path, []byte(text), 0o644))
}

// Read returns a file's content.
func Read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	Must(t, err)
	return string(text)
}

// Line returns the number, from 1, of the line that ends in the comment "@mark".
func Line(t testing.TB, path, mark string) int {
	t.Helper()
	for index, line := range strings.Split(Read(t, path), "\n") {
		if strings.HasSuffix(strings.TrimSpace(line), "@"+mark) {
			return index + 1
		}
	}
	t.Fatalf("%s has no line marked @%s", path, mark)
	return 0
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Generated checks that a file below the checkout holds want, and rewrites it under `make generate`.
func Generated(t testing.TB, name, want string) {
	t.Helper()
	path := filepath.Join(Root, name)
	if os.Getenv("CUDALENS_GENERATE") != "" {
		Write(t, path, want)
	}
	if Read(t, path) != want {
		t.Errorf("%s has drifted from the code: run make generate", name)
	}
}
