package fatbin

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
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

// RecordedPath spells a path as a cubin's line table does, which is the only name by which cuda-gdb knows device source.
// ptxas keeps PTX's octal escapes for bytes outside ASCII, and then splits off the folder at the last slash or backslash.
func RecordedPath(path string) string {
	var recorded []byte
	for _, b := range []byte(path) {
		if b < utf8.RuneSelf {
			recorded = append(recorded, b)
		} else {
			recorded = fmt.Appendf(recorded, `\%03o`, b)
		}
	}
	if last := strings.LastIndexAny(string(recorded), `/\`); last >= 0 {
		recorded[last] = '/'
	}
	return string(recorded)
}

var (
	octalByte   = regexp.MustCompile(`\\[23][0-7]{2}`)
	splitEscape = regexp.MustCompile(`(\\[23][0-7]{2})/(2[0-7]{2}[^/]*)$`)
)

// RealPath undoes RecordedPath, and leaves any other path as it is.
func RealPath(recorded string) string {
	unescape := func(text string) string {
		return octalByte.ReplaceAllStringFunc(text, func(escape string) string {
			value, _ := strconv.ParseUint(escape[1:], 8, 8)
			return string([]byte{byte(value)})
		})
	}
	if !strings.Contains(recorded, `\`) {
		return recorded
	}
	if path := unescape(recorded); utf8.ValidString(path) {
		return path
	}
	return unescape(splitEscape.ReplaceAllString(recorded, `$1\$2`))
}
