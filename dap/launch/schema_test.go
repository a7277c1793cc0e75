package launch_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"cudalens/dap/launch"
	"cudalens/toolchain/tooltest"
)

func typeOf(schema map[string]any) string {
	if allowed, ok := schema["enum"].([]string); ok {
		return "`" + strings.Join(allowed, "`, `") + "`"
	}
	if several, ok := schema["type"].([]string); ok {
		return strings.Join(several, " or ")
	}
	return fmt.Sprint(schema["type"])
}

func fieldsOf(schema map[string]any) map[string]any {
	if items, ok := schema["items"].(map[string]any); ok {
		schema = items
	}
	fields, _ := schema["properties"].(map[string]any)
	return fields
}

func writeRows(page *strings.Builder, prefix string, settings map[string]any, requests func(name string) string) {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		schema := settings[name].(map[string]any)
		fmt.Fprintf(page, "| `%s` | %s | %s | %s |\n", prefix+name, typeOf(schema), requests(name), strings.ReplaceAll(schema["description"].(string), "<", `\<`))
		writeRows(page, prefix+name+".", fieldsOf(schema), func(string) string { return "" })
	}
}

func TestGeneratedSettingsPage(t *testing.T) {
	var page strings.Builder
	page.WriteString("<!-- Generated from the code by `make generate`. -->\n" + `# Debug settings

A debug configuration has the type ` + "`cudalens` and the request `launch` or `attach`" + `. Settings that are not listed are ignored.
[Debugging](debugging.md) has examples.

| Setting | Type | Request | Meaning |
|---|---|---|---|
`)
	launching, attaching := launch.Schema("launch"), launch.Schema("attach")
	all := maps.Clone(launching)
	maps.Copy(all, attaching)
	writeRows(&page, "", all, func(name string) string {
		switch {
		case attaching[name] == nil:
			return "launch"
		case launching[name] == nil:
			return "attach"
		}
		return "both"
	})
	tooltest.Generated(t, "docs/debug-settings.md", page.String())
}
