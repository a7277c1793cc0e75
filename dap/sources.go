package dap

import (
	"maps"
	"net/url"
	"os"
	"path/filepath"

	godap "github.com/google/go-dap"

	"cudalens/shared/source"
)

func (s *session) firstColumn() int {
	if s.client.ColumnsStartAt1 {
		return 1
	}
	return 0
}

// lineOut converts a line that counts from 1 to the editor's numbering; lineIn converts back.
func (s *session) lineOut(line int) int { return max(0, line-s.lineIn(0)) }

func (s *session) lineIn(line int) int {
	if s.client.LinesStartAt1 {
		return line
	}
	return line + 1
}

// pathIn returns the file that the editor means.
func (s *session) pathIn(named string) string {
	if address, err := url.Parse(named); err == nil && address.Scheme == "file" {
		named = address.Path
	}
	path := source.Canonical(named)
	if s.spellings == nil {
		s.spellings = map[string]string{}
	}
	if filepath.IsAbs(named) {
		s.spellings[path] = named
	}
	return path
}

// sourceOf describes a file on this machine, or returns nil for "".
func (s *session) sourceOf(path string) *godap.Source {
	if path == "" {
		return nil
	}
	if spelling, ok := s.spellings[source.Canonical(path)]; ok {
		path = spelling
	}
	described := &godap.Source{Name: filepath.Base(path), Path: path}
	if _, err := os.Stat(path); err != nil {
		described.PresentationHint, described.Origin = "deemphasize", "not on this machine; map it with sourceFileMap"
	}
	if s.client.PathFormat == "uri" {
		described.Path = (&url.URL{Scheme: "file", Path: path}).String()
	}
	return described
}

// mapSource adds to sourceFileMap during the session.
func (s *session) mapSource(built, local string) {
	paths := maps.Clone(s.config.SourceFileMap)
	paths[built] = local
	s.config.SourceFileMap = paths
	s.debugger.SetPaths(paths)
}
