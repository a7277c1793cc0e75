package docs_test

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tailscale/hujson"

	"cudalens/dap/launch"
	"cudalens/shared/config"
	"cudalens/shared/finding"
	"cudalens/toolchain/tooltest"
)

type object = map[string]any

// The VS Code extension's settings and debug schema come from the Go definitions. The rest of its manifest is kept as written.
func TestGeneratedExtensionManifest(t *testing.T) {
	const name = "editors/vscode/package.json"
	manifest, err := hujson.Parse([]byte(tooltest.Read(t, filepath.Join(tooltest.Root, name))))
	tooltest.Must(t, err)
	patch, err := json.Marshal([]object{
		{"op": "replace", "path": "/contributes/configuration/0/properties", "value": editorSettings()},
		{"op": "replace", "path": "/contributes/debuggers/0/configurationAttributes", "value": object{
			"launch": object{"properties": launch.Schema("launch")},
			"attach": object{"properties": launch.Schema("attach")},
		}},
	})
	tooltest.Must(t, err)
	tooltest.Must(t, manifest.Patch(patch))
	var text bytes.Buffer
	tooltest.Must(t, json.Indent(&text, manifest.Pack(), "", "  "))
	tooltest.Generated(t, name, text.String())
}

func editorSettings() object {
	settings := object{}
	for field := range reflect.TypeFor[config.Settings]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" || name == "version" {
			continue
		}
		schema := object{"description": field.Tag.Get("doc"), "scope": "resource", "type": "string"}
		text := object{"type": "string"}
		if name == "rules" {
			text["enum"] = []finding.Severity{finding.Error, finding.Warning, finding.Information, finding.Hint, config.Off}
		}
		switch field.Type.Kind() {
		case reflect.Slice:
			schema["type"], schema["items"] = "array", text
		case reflect.Map:
			schema["type"], schema["additionalProperties"] = "object", text
		case reflect.Bool:
			schema["type"], schema["default"] = "boolean", false
		case reflect.Pointer:
			// A switch is a pointer when it is on unless set.
			schema["type"], schema["default"] = "boolean", true
		}
		settings["cudalens."+name] = schema
	}
	return settings
}
