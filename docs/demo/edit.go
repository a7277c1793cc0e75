package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"cudalens/lsp/lsptest"
)

func (d *demo) edit() {
	const command = "nvcc -g -c " + example
	database, err := json.Marshal([]map[string]string{{"directory": d.dir, "file": example, "command": command}})
	d.check(err)
	d.check(os.WriteFile(d.path("compile_commands.json"), database, 0o644))
	editor := lsptest.Dial(context.Background(), d.binary, d.dir, lsptest.Options{}, d.check)
	editor.Open(example)

	heading("Diagnostics for %s, built with: %s", example, command)
	for _, diagnostic := range editor.Diagnostics(example) {
		fmt.Printf("%s:%d: %s [%s]\n", example, diagnostic.Range.Start.Line+1, diagnostic.Message, diagnostic.Code)
	}

	for _, name := range []struct{ shown, cursor string }{{"brighten", "= ^brighten("}, {"cudaMalloc", "cudaMalloc("}} {
		heading("Definition of %s", name.shown)
		for _, target := range editor.Definition(editor.At(example, name.cursor)) {
			path, line := target.URI.FsPath(), target.Range.Start.Line
			fmt.Printf("%s:%d: %s\n", filepath.Base(path), line+1, strings.TrimSpace(strings.Split(editor.Text(path), "\n")[line]))
		}
	}

	heading("Completion after threadIdx.")
	fmt.Println(strings.Join(lsptest.Names(editor.Complete(editor.At(example, "threadIdx.^x"))), "  "))

	heading("Completion of blu in main")
	editor.Replace(example, "return cuda", "blu\n  return cuda")
	if offered := editor.Complete(editor.At(example, "blu^\n")); len(offered) > 0 {
		fmt.Println(offered[0].TextEdit.NewText)
	}
	d.check(editor.Shutdown())
}
