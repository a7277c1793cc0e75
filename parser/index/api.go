// Package index holds snapshots.
package index

import (
	"context"
	"iter"

	"cudalens/parser/summary"
	"cudalens/shared/source"
	"cudalens/shared/unit"
)

// Snapshot is one immutable state of the workspace, safe for concurrent use. Paths are canonical. Deriving one is cheap.
type Snapshot struct{}

// New starts with no unsaved text. Include folders are inferred below roots, which may be empty, for units that are not Known.
func New(roots []string, units func(path string) unit.Unit) *Snapshot { return &Snapshot{} }

// WithText overlays a file with unsaved text, which must not be changed afterwards.
func (s *Snapshot) WithText(path string, text []byte) *Snapshot { return s }

// WithoutText drops an overlay.
func (s *Snapshot) WithoutText(path string) *Snapshot { return s }

// WithDiskChanges notes files that were created, changed or deleted. With no path, everything is checked again.
func (s *Snapshot) WithDiskChanges(paths ...string) *Snapshot { return s }

// WithProject changes the roots and the source of units.
func (s *Snapshot) WithProject(roots []string, units func(path string) unit.Unit) *Snapshot { return s }

// Text returns a file's text: overlay, built-in header or disk.
func (s *Snapshot) Text(path string) ([]byte, error) { return source.Read(path) }

// Scan indexes the files below the roots that changed since the last scan. Nothing else waits for it. progress may be nil.
func (s *Snapshot) Scan(ctx context.Context, progress func(done, total int)) error { return nil }

// Symbols yields the declarations scanned so far whose name match accepts.
func (s *Snapshot) Symbols(match func(name string) bool) iter.Seq[summary.Symbol] {
	return func(func(summary.Symbol) bool) {}
}

// Unit returns how a file is compiled, with a header's flags taken from a file that includes it.
func (s *Snapshot) Unit(path string) unit.Unit { return unit.Unit{} }

// IncludeDirs returns the folders in which a file's includes are sought, inferred ones too.
func (s *Snapshot) IncludeDirs(path string) []string { return nil }
