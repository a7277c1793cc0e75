package index

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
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
	stamp preproc.Stamp
}

// catalog is the outcome of a finished scan. A nil one is empty.
type catalog struct {
	disk  *disk
	files map[string]*summary.File
	// includes lists the directives by the last part of the name that they include.
	includes map[string][]directive
}

type directive struct{ name, in string }

func (s *scanned) current() *catalog { return s.catalog.Load() }

// Scan summarises, on all cores, the files below the roots that changed since the last scan. progress may be nil.
func (s *Snapshot) Scan(ctx context.Context, progress func(done, total int)) error {
	paths, stale := s.staleFiles()
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for done, path := range stale {
		s.scanned.giveWay()
		if ctx.Err() != nil {
			break
		}
		group.Go(func() error {
			defer bug.Recover(nil)
			stamp := stampOf(path)
			text, _ := source.Read(path)
			s.scanned.summaries.Store(path, stampedSummary{summary.Summarize(path, text), stamp})
			return nil
		})
		if progress != nil {
			progress(done+1, len(stale))
		}
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return err
	}
	s.publish(paths)
	return nil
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

func (s *Snapshot) staleFiles() (paths, stale []string) {
	for _, named := range s.disk.tree().byName {
		for _, path := range named {
			if source.KindOf(path) == source.Other || s.excluded != nil && s.excluded(path) {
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

func (s *Snapshot) publish(paths []string) {
	c := &catalog{disk: s.disk, files: map[string]*summary.File{}, includes: map[string][]directive{}}
	for _, path := range paths {
		if stored, known := s.scanned.summaries.Load(path); known {
			c.files[path] = stored.(stampedSummary).File
			for _, name := range c.files[path].Includes {
				c.includes[filepath.Base(name)] = append(c.includes[filepath.Base(name)], directive{name, path})
			}
		}
	}
	s.scanned.summaries.Range(func(path, _ any) bool {
		if c.files[path.(string)] == nil {
			s.scanned.summaries.Delete(path)
		}
		return true
	})
	s.scanned.catalog.Store(c)
}

// includersOf returns the files with a directive that means the header, nearest first.
func (c *catalog) includersOf(header string) (paths []string) {
	if c == nil {
		return nil
	}
	for _, d := range c.includes[filepath.Base(header)] {
		beside := source.Resolve(filepath.Dir(d.in), d.name)
		if beside == header || c.files[beside] == nil && strings.HasSuffix(header, suffixOf(d.name)) {
			paths = append(paths, d.in)
		}
	}
	slices.SortFunc(paths, NearestTo(header))
	return paths
}

// NearestTo orders paths by the folders that they share with another, and then by name.
func NearestTo(path string) func(a, b string) int {
	return func(a, b string) int {
		return cmp.Or(cmp.Compare(Nearness(b, path), Nearness(a, path)), cmp.Compare(a, b))
	}
}

// Including yields the scanned files that may include a header, the direct ones first.
func (s *Snapshot) Including(header string) iter.Seq[string] {
	return func(yield func(string) bool) {
		c, seen := s.scanned.current(), map[string]bool{header: true}
		for queue := []string{header}; len(queue) > 0; queue = queue[1:] {
			for _, path := range c.includersOf(queue[0]) {
				if seen[path] {
					continue
				}
				if seen[path], queue = true, append(queue, path); !yield(path) {
					return
				}
			}
		}
	}
}

// IsScanned reports whether a file is among those that the last finished scan read.
func (s *Snapshot) IsScanned(path string) bool {
	c := s.scanned.current()
	return c != nil && c.files[path] != nil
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
