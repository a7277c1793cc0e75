// Package plan is what the readers of build systems share: the steps they produce, the files they read, and text that
// remembers where it was written. Nothing here runs a program.
package plan

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"cudalens/shared/finding"
	"cudalens/shared/source"
	"cudalens/toolchain/nvcc"
)

// Step is one compilation of one file that a build describes.
type Step struct {
	File string
	// Words start with the compiler, or with its wrappers.
	Words []nvcc.Word
	Dir   string

	System, Target, Configuration string
	// Origin is the line to change in order to change the flags.
	Origin source.Location
	// Incomplete says that libraries may bring more include folders, macros and language features.
	Incomplete bool
	// Foreign says that the build is meant for a toolkit other than the one installed here.
	Foreign bool
	// Spare marks a configuration that is read only for mistakes in it, and that nothing suggests the user builds.
	Spare bool
	// Configured says that the build's settings were read from a real build folder, and are not just its defaults.
	Configured bool
	// Switch, if set, is a -G that the build gives under a setting whose value is not known.
	Switch *Switch
	// Add returns the ways to give the file more flags, in the build file's own idiom.
	Add func(Addition) []finding.Fix
}

// Switch is a place that adds -G when a condition holds.
type Switch struct {
	At        source.Location
	Condition string
}

// Addition is a request for more flags.
type Addition struct {
	Flags []string
	// DebugOnly keeps the flags out of release configurations, where the build system has those.
	DebugOnly bool
}

func (a Addition) String() string { return strings.Join(a.Flags, " ") }

// Fix builds the fix that adds the flags to subject.
func (a Addition) Fix(subject string, edits ...finding.Edit) finding.Fix {
	return finding.Fix{Title: "Add " + a.String() + " to " + subject, Edits: edits}
}

// Files reads build files, preferring unsaved text, and remembers which were asked for.
type Files struct {
	mutex     sync.Mutex
	documents map[string]*nvcc.Document
	problems  []finding.Finding
	globs     sync.Map
	resolved  sync.Map
}

// NewFiles starts with the given unsaved texts.
func NewFiles(unsaved map[string][]byte) *Files {
	files := &Files{documents: map[string]*nvcc.Document{}}
	for path, text := range unsaved {
		files.Put(nvcc.NewDocument(path, text))
	}
	return files
}

// Put records a document that was read in another way.
func (f *Files) Put(document *nvcc.Document) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.documents[document.Path] = document
}

// Read returns the document at a canonical path, or nil when it cannot be read.
func (f *Files) Read(path string) *nvcc.Document {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	document, asked := f.documents[path]
	if !asked {
		if text, err := source.Read(path); err == nil {
			document = nvcc.NewDocument(path, text)
		}
		f.documents[path] = document
	}
	return document
}

// Canonical is source.Canonical, remembered.
func (f *Files) Canonical(path string) string {
	resolved, ok := f.resolved.Load(path)
	if !ok {
		resolved = source.Canonical(path)
		f.resolved.Store(path, resolved)
	}
	return resolved.(string)
}

// maxGlobEntries bounds the search for one pattern, which may start anywhere on the disk.
const maxGlobEntries = 100000

// Glob returns the paths that match a pattern read from dir, in which ** stands for any number of folders.
func (f *Files) Glob(dir, pattern string) []string {
	pattern = source.Resolve(dir, pattern)
	if matches, ok := f.globs.Load(pattern); ok {
		return matches.([]string)
	}
	var matches []string
	// The folder's own name is never a pattern, whatever brackets it holds.
	for !strings.HasPrefix(pattern, dir+"/") && dir != "/" {
		dir = filepath.Dir(dir)
	}
	base, rest := doublestar.SplitPattern(strings.TrimPrefix(pattern[len(dir):], "/"))
	base = filepath.Join(dir, base)
	depth, visited := strings.Count(rest, "/"), 0
	_ = fs.WalkDir(os.DirFS(base), ".", func(path string, entry fs.DirEntry, err error) error {
		if visited++; visited > maxGlobEntries {
			return fs.SkipAll
		}
		if err != nil || path == "." {
			return nil
		}
		if matched, _ := doublestar.Match(rest, path); matched {
			matches = append(matches, filepath.Join(base, path))
		}
		if entry.IsDir() && !strings.Contains(rest, "**") && strings.Count(path, "/") >= depth {
			return fs.SkipDir
		}
		return nil
	})
	f.globs.Store(pattern, matches)
	return matches
}

// Asked reports whether a path has been asked for, whether or not it exists.
func (f *Files) Asked(path string) bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	_, asked := f.documents[path]
	return asked
}

// Paths lists every path that has been asked for.
func (f *Files) Paths() []string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.Sorted(maps.Keys(f.documents))
}

// Unreadable records that a build description is broken at a place.
func (f *Files) Unreadable(place finding.Place, message string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.problems = append(f.problems, finding.Finding{Place: place, Severity: finding.Warning, Code: nvcc.UnreadableBuildFile, Message: message})
}

// Problems returns what Unreadable recorded.
func (f *Files) Problems() []finding.Finding {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.Clone(f.problems)
}

// At makes the location of a span in a document.
func At(document *nvcc.Document, start, end int) source.Location {
	return source.Location{Path: document.Path, Span: source.Span{Start: start, End: end}}
}

// InsertLines adds whole lines after the line that holds offset, indented like the line that holds anchor.
func InsertLines(document *nvcc.Document, anchor, offset int, lines ...string) finding.Edit {
	end := document.Lines.Span(document.Lines.Line(offset)).End
	separator := document.Newline() + document.Indent(anchor)
	return document.Edit(end, end, separator+strings.Join(lines, separator))
}
