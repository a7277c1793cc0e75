// Package docs_test checks the manual against the code.
package docs_test

import (
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"cudalens/shared/source"
	"cudalens/toolchain/tooltest"
)

// A tree may import itself and the trees of lower layers.
var layers = map[string]int{".": 4, "docs": 4, "lsp": 3, "dap": 3, "editors": 3, "parser": 2, "toolchain": 2, "shared": 1}

var onlyUsers = map[string][]string{
	"go.lsp.dev/":                       {"lsp", "lsp/lsptest", "docs/demo"},
	"github.com/google/go-dap":          {"dap", "dap/daptest", "docs/demo"},
	"github.com/smacker/go-tree-sitter": {"parser/syntax"},
	"os/exec":                           {"toolchain/proc"},
}

func tree(path string) string {
	first, _, _ := strings.Cut(path, "/")
	return first
}

func TestImportsGoOneWay(t *testing.T) {
	checked := 0
	for path := range source.Walk(tooltest.Root) {
		name, _ := filepath.Rel(tooltest.Root, path)
		if filepath.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		tooltest.Must(t, err)
		from := filepath.Dir(name)
		for _, spec := range file.Imports {
			checked++
			imported, _ := strconv.Unquote(spec.Path.Value)
			if ours, ok := strings.CutPrefix(imported, "cudalens/"); ok && tree(ours) != tree(from) && layers[tree(ours)] >= layers[tree(from)] {
				t.Errorf("%s imports %s, which is not in a lower layer", name, imported)
			}
			for library, users := range onlyUsers {
				if strings.HasPrefix(imported, library) && !slices.Contains(users, from) {
					t.Errorf("%s imports %s, which only %v may use", name, imported, users)
				}
			}
		}
	}
	if checked == 0 {
		t.Fatal("found no imports to check")
	}
}

func TestSharedKeepsItsSixPackages(t *testing.T) {
	entries, err := os.ReadDir(filepath.Join(tooltest.Root, "shared"))
	tooltest.Must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if want := []string{"bug", "cache", "config", "finding", "source", "unit"}; !slices.Equal(names, want) {
		t.Errorf("shared holds %v, want %v; see docs/architecture.md for what may enter it", names, want)
	}
}
