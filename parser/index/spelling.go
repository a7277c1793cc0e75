package index

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"cudalens/parser/summary"
	"cudalens/shared/source"
)

// Spelling returns the files that may spell a name: those that mention it, and those that use one of the workspace's
// macros that could paste it together.
func (s *Snapshot) Spelling(name string) map[string]*summary.File {
	all, word := maps.Collect(s.Summaries()), summary.WordOf(name)
	pasting, inMacros := pastingMacros(all)
	maps.DeleteFunc(all, func(_ string, file *summary.File) bool {
		available := func(piece uint32) bool { return inMacros[piece] || file.Mentions(piece) }
		return !file.Mentions(word) && (!slices.ContainsFunc(pasting, file.Mentions) || !splits(name, available))
	})
	return all
}

// pastingMacros returns the macros that paste, themselves or through others, and every word of any macro.
func pastingMacros(files map[string]*summary.File) (pasting []uint32, inMacros map[uint32]bool) {
	usedBy, seen := map[uint32][]uint32{}, map[uint32]bool{}
	add := func(macro uint32) {
		if !seen[macro] {
			seen[macro], pasting = true, append(pasting, macro)
		}
	}
	inMacros = map[uint32]bool{}
	for _, file := range files {
		for _, macro := range file.Macros {
			for _, word := range macro.Body {
				inMacros[word], usedBy[word] = true, append(usedBy[word], macro.Name)
			}
			if macro.Pastes {
				add(macro.Name)
			}
		}
	}
	for i := 0; i < len(pasting); i++ {
		for _, user := range usedBy[pasting[i]] {
			add(user)
		}
	}
	return pasting, inMacros
}

// splits reports whether a name is a row of available words and of pieces that start with a digit, which are numbers to the preprocessor.
func splits(name string, available func(word uint32) bool) bool {
	const longestPiece = 256
	ends := make([]bool, len(name)+1)
	ends[0] = true
	for start := range len(name) {
		isNumber := name[start] >= '0' && name[start] <= '9'
		for end := start + 1; ends[start] && end <= min(len(name), start+longestPiece); end++ {
			ends[end] = ends[end] || isNumber || available(summary.WordOf(name[start:end]))
		}
	}
	return ends[len(name)]
}

// Unsearchable returns why the last finished scan may have missed a name in a file that is not excluded, or nil.
func (s *Snapshot) Unsearchable(name string) error {
	c := s.scanned.current()
	if c == nil {
		return nil
	}
	if c.disk.tree().truncated {
		return fmt.Errorf("the folder has more than %d files", MaxTreeFiles)
	}
	for _, path := range slices.Sorted(maps.Keys(c.files)) {
		err := c.files[path].err
		if err == nil || errors.Is(err, source.ErrNotRegular) || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		// A table that is too large to analyse stands in the way only if it has the name.
		if text, again := source.ReadUpTo(path, 16*source.MaxFileSize); again != nil || bytes.Contains(text, []byte(name)) {
			return err
		}
	}
	return nil
}
