package tooltest

import (
	"bufio"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/ulikunitz/xz"

	"cudalens/toolchain/proc"
)

// CoreSourceDir is the folder in which the bundled core dumps' programs were built.
const CoreSourceDir = "/tmp/programs"

var buildBinary = sync.OnceValues(func() (string, error) {
	if prebuilt := os.Getenv("CUDALENS_BINARY"); prebuilt != "" {
		return filepath.Abs(prebuilt)
	}
	cmd := proc.Command(context.Background(), "flock", "main.go", "go", "build", "-buildvcs=false", "-o", "bin/cudalens", ".")
	cmd.Dir = Root
	_, err := proc.Output(cmd)
	return filepath.Join(Root, "bin", "cudalens"), err
})

// Binary returns the cudalens under test: the one named by CUDALENS_BINARY, or else a fresh build.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := buildBinary()
	Must(t, err)
	return path
}

// Compile builds a file of testdata/programs with real nvcc and returns the output, which must not be changed.
func Compile(t testing.TB, name string, flags ...string) string {
	t.Helper()
	program := Path("programs", name)
	info, err := os.Stat(program)
	Must(t, err)
	output := strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))
	return Artifact(t, output, fmt.Sprint(Need(t, "nvcc"), program, info.ModTime(), flags), func(path string) {
		Run(t, filepath.Dir(program), "nvcc", append([]string{program, "-o", path}, flags...)...)
	})
}

// Core unpacks one of the bundled GPU core dumps, such as "blur" or "fault".
func Core(t testing.TB, name string) string {
	t.Helper()
	return Artifact(t, name+".nvcudmp", Read(t, packedCore(name)), func(path string) { Must(t, UnpackCore(name, path)) })
}

func packedCore(name string) string { return Path("cores", name+".nvcudmp.xz") }

// UnpackCore writes a bundled GPU core dump to path.
func UnpackCore(name, path string) error {
	packed, err := os.Open(packedCore(name))
	if err != nil {
		return err
	}
	defer packed.Close()
	reader, err := xz.NewReader(bufio.NewReader(packed))
	if err != nil {
		return err
	}
	dump, err := io.ReadAll(reader)
	if err != nil {
		return err
	}
	return os.WriteFile(path, dump, 0o644)
}

// Artifact returns a file that create writes once for the given inputs, shared by all test processes and runs.
func Artifact(t testing.TB, name, inputs string, create func(path string)) string {
	t.Helper()
	dir := filepath.Join(Root, "bin", "fixtures", fmt.Sprintf("%.8x", sha256.Sum256([]byte(name+inputs))))
	Must(t, os.MkdirAll(dir, 0o755))
	lock, err := os.Open(dir)
	Must(t, err)
	defer lock.Close()
	Must(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	path, done := filepath.Join(dir, name), filepath.Join(dir, ".done")
	if _, err := os.Stat(done); err != nil {
		create(path)
		Write(t, done, "")
	}
	return path
}
