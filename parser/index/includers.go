package index

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"cudalens/shared/source"
)

// directive is an #include of a name in a file.
type directive struct{ name, in string }

// includersOf returns the files with a directive that means the header, nearest first.
func (c *catalog) includersOf(header string) (paths []string) {
	if c == nil {
		return nil
	}
	if known, ok := c.includers.Load(header); ok {
		return known.([]string)
	}
	for _, d := range c.includes[filepath.Base(header)] {
		beside := source.Resolve(filepath.Dir(d.in), d.name)
		if beside == header || c.files[beside].File == nil && strings.HasSuffix(header, suffixOf(d.name)) {
			paths = append(paths, d.in)
		}
	}
	slices.SortFunc(paths, NearestTo(header))
	c.includers.Store(header, paths)
	return paths
}

// Including yields the scanned files that may include a header, the direct ones first.
func (s *Snapshot) Including(header string) iter.Seq[string] {
	return reachable([]string{header}, s.scanned.current().includersOf)
}

// Around returns some files, those that may include one of them, and all that any of these may include:
// the scanned files whose text can be compiled together with theirs.
func (s *Snapshot) Around(paths []string) map[string]bool {
	c, included := s.scanned.current(), map[string][]string{}
	if c != nil {
		for header := range c.files {
			for _, includer := range c.includersOf(header) {
				included[includer] = append(included[includer], header)
			}
		}
	}
	above := slices.AppendSeq(slices.Clone(paths), reachable(paths, c.includersOf))
	around := map[string]bool{}
	for _, path := range slices.AppendSeq(above, reachable(above, func(path string) []string { return included[path] })) {
		around[path] = true
	}
	return around
}

// reachable yields, breadth first, the other paths that edges lead to from some.
func reachable(from []string, edges func(string) []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		seen := map[string]bool{}
		for _, path := range from {
			seen[path] = true
		}
		for queue := slices.Clip(from); len(queue) > 0; queue = queue[1:] {
			for _, path := range edges(queue[0]) {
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

// WithHiddenIncludes returns the files that may include more than the last scan saw: through a macro, an option or unsaved text.
// Options are looked at only for the sources among those given.
func (s *Snapshot) WithHiddenIncludes(sources []string) (paths []string) {
	c := s.scanned.current()
	for path, file := range s.Summaries() {
		if file.ComputesInclude || s.IsOpen(path) && (!s.IsScanned(path) || !slices.Equal(file.Includes, c.files[path].Includes)) {
			paths = append(paths, path)
		}
	}
	for _, path := range sources {
		if IsCompiled(path) && len(s.Unit(path).PreIncludes) > 0 {
			paths = append(paths, path)
		}
	}
	return paths
}
