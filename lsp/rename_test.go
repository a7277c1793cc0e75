package lsp_test

import (
	"strings"
	"testing"

	"cudalens/lsp/lsptest"
	"cudalens/shared/source"
	"cudalens/toolchain/tooltest"
)

func TestRenameRefusesOnlyWhatAnOversizedFileMentions(t *testing.T) {
	table := "int table[] = {used," + strings.Repeat(" ", source.MaxFileSize) + "};"
	c := startLight(t, tooltest.Project(t, map[string]string{"main.cu": "int used, spare;", "table.h": table}), lsptest.Options{})
	c.Open("main.cu")
	for name, want := range map[string]string{"used": "table.h is larger than", "spare": `"newText":"renamed"`} {
		answer, err := ask(t.Context(), c, "rename", question(c, "main.cu", strings.Index(c.Text("main.cu"), name)))
		if err != nil || !strings.Contains(answer, want) {
			t.Errorf("%s: got %s, %v; want %s", name, answer, err, want)
		}
	}
}
