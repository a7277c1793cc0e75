package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tailscale/hujson"

	"cudalens/shared/finding"
	"cudalens/shared/source"
)

// Load merges the user's file, the editor's settings (JSON, or nil) and the project's file.
// A layer that is broken is left out and named in the error; the settings returned are always usable.
func Load(root string, editor []byte) (Settings, error) {
	settings := Settings{Root: root, Trusted: IsTrusted(root)}
	userErr := settings.mergeFile(userFile("settings.json"))
	editorErr := settings.merge("the editor's settings", editor)
	chosenByUser := settings.Toolkit
	projectErr := settings.mergeFile(filepath.Join(root, FileName))
	settings.ToolkitFromProject = settings.Toolkit != chosenByUser
	settings.resolvePaths()
	return settings, errors.Join(userErr, editorErr, projectErr)
}

func (s *Settings) mergeFile(path string) error {
	text, err := source.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return cmp.Or(err, s.merge(path, text))
}

func (s *Settings) merge(origin string, text []byte) error {
	if len(text) == 0 {
		return nil
	}
	// The newline ends a comment on the last line. Standardizing keeps every offset.
	standard, err := hujson.Standardize(slices.Concat(text, []byte("\n")))
	if err != nil {
		return fmt.Errorf("%s is not valid JSON, so it is ignored until corrected: %w", origin, err)
	}
	var layer Settings
	if err := json.Unmarshal(standard, &layer); err != nil {
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			line := source.NewLines(text).Line(int(mismatch.Offset)) + 1
			return fmt.Errorf("%s:%d: %s cannot be a JSON %s, so the file is ignored until corrected", origin, line, cmp.Or(mismatch.Field, "the settings"), mismatch.Value)
		}
		return fmt.Errorf("%s: %w", origin, err)
	}
	if err := layer.validate(); err != nil {
		return fmt.Errorf("%s: %w", origin, err)
	}
	return json.Unmarshal(standard, s)
}

func (s *Settings) validate() error {
	if s.Version > Version {
		return fmt.Errorf("format version %d is newer than this cudalens reads; upgrade cudalens", s.Version)
	}
	for _, code := range slices.Sorted(maps.Keys(s.Rules)) {
		switch finding.Severity(s.Rules[code]) {
		case finding.Error, finding.Warning, finding.Information, finding.Hint, Off:
		default:
			return fmt.Errorf("rule %s is set to %q; use error, warning, information, hint or off", code, s.Rules[code])
		}
	}
	return nil
}

func (s *Settings) resolvePaths() {
	for _, path := range []*string{&s.Toolkit, &s.CompileCommands} {
		if *path != "" {
			*path = source.Resolve(s.Root, *path)
		}
	}
	for i, dir := range s.IncludeDirs {
		s.IncludeDirs[i] = source.Resolve(s.Root, dir)
	}
	for built, local := range s.SourceFileMap {
		s.SourceFileMap[built] = source.Resolve(s.Root, local)
	}
}

func userFile(name string) string {
	base, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(base, "cudalens", name)
}
