package sema_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cudalens/parser/index"
	"cudalens/shared/source"
	"cudalens/shared/unit"
	"cudalens/toolchain/tooltest"
)

// wantTarget checks in which file, relative to root, the last use of a name in another file resolves. "" means nowhere.
func wantTarget(t *testing.T, snapshot *index.Snapshot, root, in, name, want string) {
	t.Helper()
	file := open(t, snapshot, filepath.Join(root, in))
	got, offset := "", strings.LastIndex(string(file.Text), name)
	for use := range file.Uses(t.Context(), source.Span{Start: offset, End: offset + 1}) {
		if use.Entity != nil && !use.Unread {
			got, _ = filepath.Rel(root, use.Entity.Location().Path)
		}
	}
	if got != want {
		t.Errorf("%s in %s leads to %q, want %q", name, in, got, want)
	}
}

func TestSharedHeadersFollowEveryChange(t *testing.T) {
	root := tooltest.Project(t, map[string]string{
		"a.cu":     "#include \"pick.h\"\nint a = chosen;",
		"b.cu":     "#define SECOND\n#include \"pick.h\"\nint b = chosen;",
		"pick.h":   "#ifdef SECOND\n#include \"second.h\"\n#else\n#include \"first.h\"\n#endif\n",
		"second.h": "int chosen;",
	})
	snapshot := snapshotOf(root)
	wantTarget(t, snapshot, root, "a.cu", "chosen", "")
	wantTarget(t, snapshot, root, "b.cu", "chosen", "second.h")

	created := filepath.Join(root, "deep", "first.h")
	tooltest.Write(t, created, "int chosen;")
	snapshot = snapshot.WithDiskChanges(created)
	wantTarget(t, snapshot, root, "a.cu", "chosen", "deep/first.h")

	edited := snapshot.WithText(filepath.Join(root, "pick.h"), []byte("int chosen;"))
	wantTarget(t, edited, root, "a.cu", "chosen", "pick.h")
	wantTarget(t, edited.WithoutText(filepath.Join(root, "pick.h")), root, "a.cu", "chosen", "deep/first.h")

	tooltest.Must(t, os.Remove(created))
	wantTarget(t, snapshot.WithDiskChanges(), root, "a.cu", "chosen", "")
}

func TestProjectHeadersComeBeforeTheSystems(t *testing.T) {
	root := tooltest.Project(t, map[string]string{
		"project/src/a.cu":                           "#include <thrust/device_vector.h>\n#include \"error.h\"\n#include <time.h>\nint a = version + code + ticks;",
		"project/third_party/thrust/device_vector.h": "int version;",
		"project/base/error.h":                       "int code;",
		"project/windows/time.h":                     "int ticks;",
		"toolkit/thrust/device_vector.h":             "int version;",
		"usr/include/error.h":                        "int code;",
		"usr/include/time.h":                         "int ticks;",
	})
	snapshot := snapshotOf(filepath.Join(root, "project"), filepath.Join(root, "toolkit"), filepath.Join(root, "usr/include"))
	wantTarget(t, snapshot, root, "project/src/a.cu", "version", "project/third_party/thrust/device_vector.h")
	wantTarget(t, snapshot, root, "project/src/a.cu", "code", "project/base/error.h")
	wantTarget(t, snapshot, root, "project/src/a.cu", "ticks", "usr/include/time.h")
}

func TestAHeaderTakesItsIncludersFlags(t *testing.T) {
	root := tooltest.Project(t, map[string]string{
		"a.cu":       "#include \"outer.h\"\nint tile;\n#include \"body.inl\"",
		"outer.h":    "#include \"inner.h\"",
		"inner.h":    "#include \"declared.h\"\n#if WIDE\nint a = wide;\n#endif",
		"declared.h": "int wide;",
		"body.inl":   "int b = tile;",
	})
	snapshot := index.New([]string{root}, func(path string) unit.Unit {
		if filepath.Base(path) != "a.cu" {
			return unit.Unit{Path: path}
		}
		return unit.Unit{Path: path, CUDA: true, Known: true, Defines: []unit.Define{{Name: "WIDE", Value: "1"}}}
	})
	tooltest.Must(t, snapshot.Scan(t.Context(), nil))
	wantTarget(t, snapshot, root, "inner.h", "wide", "declared.h")
	wantTarget(t, snapshot, root, "body.inl", "tile", "a.cu")
}
