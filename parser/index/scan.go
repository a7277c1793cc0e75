package index

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"cudalens/parser/preproc"
	"cudalens/parser/summary"
	"cudalens/shared/bug"
	"cudalens/shared/source"
)

// scanned is the summary of each file on disk, as of the latest scan.
type scanned struct {
	// summaries outlives a cancelled scan, so that the next one goes on from there.
	summaries sync.Map
	catalog   atomic.Pointer[catalog]
	// foreground counts the files being read for a request, to which a scan gives way.
	foreground atomic.Int32
}

type stampedSummary struct {
	*summary.File
	stamp source.Stamp
	// err says why the file could not be read.
	err error
}

// catalog is the outcome of a finished scan. A nil one is empty.
type catalog struct {
	disk  *disk
	files map[string]stampedSummary
	// includes lists the directives by the last part of the name that they include.
	includes map[string][]directive
	// includers remembers what includersOf gave.
	includers sync.Map
}

func (s *scanned) current() *catalog { return s.catalog.Load() }

// Scan summarises, on all cores, the files below the roots that changed since the last scan. progress may be nil.
// A file whose name does not say that it is C++ is read once another includes that name.
func (s *Snapshot) Scan(ctx context.Context, progress func(done, total int)) error {
	c := &catalog{disk: s.disk, files: map[string]stampedSummary{}, includes: map[string][]directive{}}
	byName := s.disk.tree().byName
	names := slices.DeleteFunc(slices.Collect(maps.Keys(byName)), func(name string) bool { return source.KindOf(name) == source.Other })
	for len(names) > 0 {
		paths, stale := s.staleFiles(names)
		if err := s.summarize(ctx, stale, progress); err != nil {
			return err
		}
		names, progress = nil, nil
		for _, path := range paths {
			if stored, known := s.scanned.summaries.Load(path); known {
				names = append(names, c.add(path, stored.(stampedSummary))...)
			}
		}
	}
	for path := range s.scanned.summaries.Range {
		if c.files[path.(string)].File == nil {
			s.scanned.summaries.Delete(path)
		}
	}
	s.scanned.catalog.Store(c)
	return nil
}

// add enters a file, and returns the names with no C++ extension that it is the first to include.
func (c *catalog) add(path string, file stampedSummary) (unusual []string) {
	c.files[path] = file
	for _, included := range file.Includes {
		name := filepath.Base(included)
		if c.includes[name] == nil && source.KindOf(name) == source.Other {
			unusual = append(unusual, name)
		}
		c.includes[name] = append(c.includes[name], directive{included, path})
	}
	return unusual
}

func (s *Snapshot) summarize(ctx context.Context, paths []string, progress func(done, total int)) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for done, path := range paths {
		s.scanned.giveWay()
		if ctx.Err() != nil {
			break
		}
		group.Go(func() error {
			defer bug.Recover(nil)
			stamp := source.StampOf(path)
			text, err := readSource(path)
			// A program may well have the name of a standard header, such as "vector" or "thread".
			if source.KindOf(path) == source.Other && (err != nil || bytes.IndexByte(text, 0) >= 0) {
				text, err = nil, nil
			}
			s.scanned.summaries.Store(path, stampedSummary{summary.Summarize(path, text), stamp, err})
			return nil
		})
		if progress != nil {
			progress(done+1, len(paths))
		}
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// Complete scans unless a scan of this state of the disk has finished.
func (s *Snapshot) Complete(ctx context.Context) error {
	if c := s.scanned.current(); c != nil && c.disk == s.disk {
		return nil
	}
	return s.Scan(ctx, nil)
}

func (s *scanned) giveWay() {
	const pause, longest = 2 * time.Millisecond, 50
	for i := 0; i < longest && s.foreground.Load() > 0; i++ {
		time.Sleep(pause)
	}
}

func (s *Snapshot) staleFiles(names []string) (paths, stale []string) {
	for _, name := range names {
		for _, path := range s.disk.tree().byName[name] {
			if s.excluded != nil && s.excluded(path) {
				continue
			}
			found := statIn(filepath.Split(path))
			if found.path != path {
				continue
			}
			paths = append(paths, path)
			if old, known := s.scanned.summaries.Load(path); !known || old.(stampedSummary).stamp != found.stamp {
				stale = append(stale, path)
			}
		}
	}
	return paths, stale
}

// IsScanned reports whether a file is among those that the last finished scan read.
func (s *Snapshot) IsScanned(path string) bool {
	c := s.scanned.current()
	return c != nil && c.files[path].File != nil
}

// IsOpen reports whether a file has an overlay.
func (s *Snapshot) IsOpen(path string) bool { return s.overlays[path] != nil }

// Summaries yields the summary of each open file, and of each other file that has been scanned.
func (s *Snapshot) Summaries() iter.Seq2[string, *summary.File] {
	return func(yield func(string, *summary.File) bool) {
		for _, path := range slices.Sorted(maps.Keys(s.overlays)) {
			if !yield(path, s.overlays[path].summary()) {
				return
			}
		}
		s.scanned.summaries.Range(func(path, stored any) bool {
			return s.IsOpen(path.(string)) || yield(path.(string), stored.(stampedSummary).File)
		})
	}
}

// Symbols yields, in no order, the declarations scanned so far whose name match accepts.
func (s *Snapshot) Symbols(match func(name string) bool) iter.Seq[summary.Symbol] {
	return func(yield func(summary.Symbol) bool) {
		for path, file := range s.Summaries() {
			for _, symbol := range file.Symbols {
				if match(symbol.Name.String()) && !yield(symbol.In(path)) {
					return
				}
			}
		}
	}
}

// Named returns the declarations of a name scanned so far, those nearest to a file first.
func (s *Snapshot) Named(name, near string) (symbols []summary.Symbol) {
	sym, word, nearest := preproc.Intern(name), summary.WordOf(name), NearestTo(near)
	for path, file := range s.Summaries() {
		if !file.Mentions(word) {
			continue
		}
		for _, symbol := range file.Symbols {
			if symbol.Name == sym {
				symbols = append(symbols, symbol.In(path))
			}
		}
	}
	slices.SortFunc(symbols, func(a, b summary.Symbol) int { return cmp.Or(nearest(a.Path, b.Path), cmp.Compare(a.Start, b.Start)) })
	return symbols
}

// SeparatePrograms reports whether two files each define main, and so are never linked together.
func (s *Snapshot) SeparatePrograms(a, b string) bool {
	hasMain := func(path string) bool {
		if o := s.overlays[path]; o != nil {
			return o.summary().HasMain
		}
		stored, known := s.scanned.summaries.Load(path)
		return known && stored.(stampedSummary).HasMain
	}
	return a != b && hasMain(a) && hasMain(b)
}
