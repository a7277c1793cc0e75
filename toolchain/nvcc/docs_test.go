package nvcc

import (
	"fmt"
	"strings"
	"testing"

	"cudalens/toolchain/tooltest"
)

func TestGeneratedFlagsPage(t *testing.T) {
	const heading = "\n## Findings\n"
	introduction, _, _ := strings.Cut(tooltest.Read(t, tooltest.Root+"/docs/flags.md"), heading)
	page := introduction + heading + "\n<!-- From here on, generated from the code by `make generate`. -->\n\n" +
		"The `rules` [setting](settings.md) changes a code's severity or turns it off.\n\n| Code | Usually | Meaning |\n|---|---|---|\n"
	for _, code := range Codes {
		page += fmt.Sprintf("| [`%s`](#%[1]s) | %s | %s |\n", code.Name, code.Severity, code.Summary)
	}
	for _, code := range Codes {
		page += fmt.Sprintf("\n### %s\n\n%s\n", code.Name, code.Explanation)
	}
	tooltest.Generated(t, "docs/flags.md", page)
}
