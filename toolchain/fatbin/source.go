package fatbin

import (
	"cmp"
	"os"
	"slices"
	"time"
)

// Source is a file that device code was compiled from, as it was then.
type Source struct {
	Path string
	// Size and Modified, in Unix seconds, are 0 where the build did not record them.
	Size, Modified int64
}

// Freshness is how a source on disk compares with the one that was compiled.
type Freshness string

// The states of a source.
const (
	Current Freshness = "current"
	// Changed is certain: the size differs.
	Changed Freshness = "changed"
	// Newer was saved after the build with the same size. It may have been edited, or only copied or checked out.
	Newer   Freshness = "newer"
	Missing Freshness = "missing"
)

// Freshness compares one of the file's sources with its copy at the path local.
func (f *File) Freshness(source Source, local string) Freshness {
	info, err := os.Stat(local)
	switch {
	case err != nil:
		return Missing
	case source.Size != 0 && info.Size() != source.Size:
		return Changed
	case source.Modified != 0 && info.ModTime().Truncate(time.Second).After(time.Unix(source.Modified, 0)),
		info.ModTime().After(f.Built):
		return Newer
	}
	return Current
}

// distinct keeps one record for each path: the oldest that has a time, so that one stale object is noticed.
func distinct(sources []Source) []Source {
	slices.SortFunc(sources, func(a, b Source) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(uint64(a.Modified-1), uint64(b.Modified-1)))
	})
	return slices.CompactFunc(sources, func(a, b Source) bool { return a.Path == b.Path })
}
