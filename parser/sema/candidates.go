package sema

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"runtime"
	"slices"
	"sync"

	"cudalens/parser/index"
	"cudalens/parser/preproc"
	"cudalens/parser/summary"
	"cudalens/shared/bug"
)

// addCandidates makes pending the workspace's files that spell the name and could mean the target, and returns them in
// the order in which to read them.
func (s *search) addCandidates() []string {
	snapshot := s.target.file.Snapshot
	files := snapshot.Spelling(s.name.String())
	for path, file := range files {
		if s.linked && slices.ContainsFunc(file.Symbols, s.mayRedeclare) {
			s.declaring[path] = true
		}
	}
	declaring := slices.Collect(maps.Keys(s.declaring))
	near, far := snapshot.Around(declaring), map[string]bool{}
	if slices.ContainsFunc(declaring, func(path string) bool { return !index.IsCompiled(path) }) {
		far = snapshot.Around(snapshot.WithHiddenIncludes(slices.Collect(maps.Keys(files))))
	}
	// Nothing is known of who includes a header that was not scanned, such as the toolkit's.
	everywhere := slices.ContainsFunc(declaring, func(path string) bool { return !snapshot.IsScanned(path) && !snapshot.IsOpen(path) })
	extern := summary.WordOf("extern")
	var paths []string
	for path, file := range files {
		if everywhere || near[path] || far[path] || snapshot.IsOpen(path) || s.linked && file.Mentions(extern) {
			s.pending[path], paths = s.pending[path] || everywhere || near[path], append(paths, path)
		}
	}
	// Sources come first, since they cover their headers. Neighbours with the same includes share them.
	rank := func(path string) int64 {
		return preproc.Truth(!index.IsCompiled(path))
	}
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), slices.Compare(files[a].Includes, files[b].Includes), cmp.Compare(a, b))
	})
	return paths
}

func (s *search) mayRedeclare(symbol summary.FileSymbol) bool {
	return symbol.Name == s.name && symbol.Kind == s.target.linkedKind() && (symbol.Kind == summary.Namespace || !symbol.Flags.Has(summary.Static))
}

// openings has a token for each File that a search is opening. One can hold 100 MB of headers, and goes on
// after its search is cancelled, so all searches share the limit.
var openings = make(chan struct{}, min(4, runtime.GOMAXPROCS(0)))

func openInTurn(ctx context.Context, snapshot *index.Snapshot, path string) (*File, error) {
	select {
	case openings <- struct{}{}:
		defer func() { <-openings }()
		return Open(ctx, snapshot, path)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// openAhead yields the Files of the paths that are still wanted, in order, while other cores open the next ones.
func openAhead(ctx context.Context, snapshot *index.Snapshot, paths []string, wanted func(path string) bool) iter.Seq2[*File, error] {
	type opening struct {
		path string
		file func() (*File, error)
	}
	return func(yield func(*File, error) bool) {
		var queue []opening
		for len(paths)+len(queue) > 0 && ctx.Err() == nil {
			for ; len(paths) > 0 && len(queue) < cap(openings); paths = paths[1:] {
				if path := paths[0]; wanted(path) {
					file := sync.OnceValues(func() (*File, error) { return openInTurn(ctx, snapshot, path) })
					queue = append(queue, opening{path, file})
					go func() {
						defer bug.Recover(nil)
						_, _ = file()
					}()
				}
			}
			if len(queue) == 0 || wanted(queue[0].path) && !yield(queue[0].file()) {
				return
			}
			queue = slices.Delete(queue, 0, 1)
		}
	}
}
