package source_test

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cudalens/shared/source"
	"cudalens/toolchain/tooltest"
)

func TestPositionsRoundTrip(t *testing.T) {
	tooltest.Must(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.SampledFrom([]string{"a", "é", "😀", "\t", "\n", "\r\n", "\xe9"})).Draw(t, "pieces")
		lines := source.NewLines([]byte(strings.Join(pieces, "")))
		offset := len(strings.Join(pieces[:rapid.IntRange(0, len(pieces)).Draw(t, "cut")], ""))
		for _, encoding := range []source.Encoding{source.UTF8, source.UTF16, source.Characters} {
			line, column := lines.Position(offset, encoding)
			if got := lines.Offset(line, column, encoding); got != offset {
				t.Fatalf("offset %d came back as %d in encoding %d", offset, got, encoding)
			}
		}
	})
}

func TestColumnsCountInTheChosenUnit(t *testing.T) {
	lines := source.NewLines([]byte("x\r\né😀y"))
	for encoding, want := range map[source.Encoding]int{source.UTF8: 6, source.UTF16: 3, source.Characters: 2} {
		if line, column := lines.Position(9, encoding); line != 1 || column != want {
			t.Errorf("encoding %d: got %d:%d, want 1:%d", encoding, line, column, want)
		}
	}
}

func TestColumnsFarIntoALine(t *testing.T) {
	lines := source.NewLines([]byte("é\n" + strings.Repeat("a😀", 5000)))
	for encoding, want := range map[source.Encoding]int{source.UTF16: 12000, source.Characters: 8000} {
		if line, column := lines.Position(3+4000*5, encoding); line != 1 || column != want {
			t.Errorf("encoding %d: got %d:%d, want 1:%d", encoding, line, column, want)
		}
		if offset, past := lines.Offset(1, want, encoding), lines.Offset(0, want, encoding); offset != 3+4000*5 || past != 2 {
			t.Errorf("encoding %d: got offset %d, and %d past the end of a short line", encoding, offset, past)
		}
	}
}

func TestEachKindOfLineEndingEndsOneLine(t *testing.T) {
	if lines := source.NewLines([]byte("a\rb\r\nc\n\r")); lines.Count() != 5 || lines.Text(1) != "b" || lines.Text(2) != "c" {
		t.Errorf("%d lines, the second being %q", lines.Count(), lines.Text(1))
	}
}

func TestReadDropsTheMarkAndRefusesDevices(t *testing.T) {
	dir := tooltest.Project(t, map[string]string{"a.cu": "\uFEFFint x;\r\n", "huge.cu": ""})
	if text, err := source.Read(filepath.Join(dir, "a.cu")); string(text) != "int x;\r\n" || err != nil {
		t.Errorf("got %q, %v", text, err)
	}
	if _, err := source.Read("/dev/zero"); !errors.Is(err, source.ErrNotRegular) {
		t.Errorf("reading a device gave %v", err)
	}
	if text, _ := source.Read("/proc/self/maps"); len(text) > 0 {
		t.Error("a file was read past its stated size")
	}
	tooltest.Must(t, os.Truncate(filepath.Join(dir, "huge.cu"), source.MaxFileSize+1))
	if _, err := source.Read(filepath.Join(dir, "huge.cu")); !errors.Is(err, source.ErrTooLarge) {
		t.Errorf("reading a huge file gave %v", err)
	}
}

func TestPathMapUsesTheLongestWholeFolder(t *testing.T) {
	paths := source.PathMap{"/build": "/home/a", "/build/lib": "/home/b"}
	for built, local := range map[string]string{"/build/x.cu": "/home/a/x.cu", "/build/lib/y.cu": "/home/b/y.cu", "/builder/z.cu": "/builder/z.cu"} {
		if paths.Local(built) != local || paths.Built(local) != built {
			t.Errorf("%s maps to %s and back to %s", built, paths.Local(built), paths.Built(local))
		}
	}
}

func TestWalkLeavesOutEnvironments(t *testing.T) {
	dir := tooltest.Project(t, map[string]string{"src/a.cu": "", ".git/b.cu": "", "env/pyvenv.cfg": "", "env/c.cu": ""})
	if got := slices.Collect(source.Walk(dir)); !slices.Equal(got, []string{filepath.Join(dir, "src/a.cu")}) {
		t.Errorf("got %v", got)
	}
}
