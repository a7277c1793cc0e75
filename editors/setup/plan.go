// Package setup is `cudalens init`. It only adds to the files that a user has, keeps their comments and layout,
// changes nothing on a second run, and writes nothing unless it can read every file that it has to change.
package setup

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"cudalens/shared/source"
)

// The actions, as they appear in JSON output.
const (
	create    = "create"
	update    = "update"
	unchanged = "unchanged"
)

type change struct {
	Path   string `json:"path"`
	Action string `json:"action"`

	before, after []byte
	// own marks a file that is wholly ours, and too long to show.
	own bool
}

// plan is everything that one init would do.
type plan struct {
	Files []change `json:"files"`
	// Next is what is left for the user to do.
	Next []string `json:"next"`

	root string
	err  error
}

func (p *plan) has(name string) bool { return source.Exists(source.Resolve(p.root, name)) }

// edit plans a change to a file, which rewrite gets as nil if it does not exist.
func (p *plan) edit(name string, rewrite func(before []byte) ([]byte, error)) {
	c := change{Path: source.Resolve(p.root, name), Action: update}
	// source.Read vets the file, but drops the byte-order mark that must be kept.
	_, err := source.Read(c.Path)
	if errors.Is(err, fs.ErrNotExist) {
		c.Action, err = create, nil
	} else if err == nil {
		c.before, err = os.ReadFile(c.Path)
	}
	if err == nil {
		c.after, err = rewrite(c.before)
	}
	if err != nil {
		p.err = cmp.Or(p.err, fmt.Errorf("cannot add to %s: %w; correct it and run this again. Nothing was changed", c.Path, err))
	}
	if c.Action == update && bytes.Equal(c.before, c.after) {
		c.Action = unchanged
	}
	p.Files = append(p.Files, c)
}

// merge plans to give a JSON file what it lacks of each template.
func (p *plan) merge(name string, templates ...string) {
	p.edit(name, func(text []byte) ([]byte, error) { return withTemplates(text, templates...) })
}

// install plans a copy of one of our own clients, which replaces that of an older version.
func (p *plan) install(files fs.FS, dir string) {
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			p.edit(filepath.Join(dir, name), func([]byte) ([]byte, error) { return fs.ReadFile(files, name) })
			p.Files[len(p.Files)-1].own = true
		}
		return err
	})
	p.err = cmp.Or(p.err, err)
}

func (p *plan) apply() error {
	for _, c := range p.Files {
		if c.Action == unchanged {
			continue
		}
		if err := replace(source.Canonical(c.Path), c.after); err != nil {
			return fmt.Errorf("cannot write %s (%w); make it writable and run this again", c.Path, err)
		}
	}
	return nil
}

// replace renames the new text into place, so that a full disk cannot leave half a file.
func replace(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	partial, err := os.CreateTemp(filepath.Dir(path), ".cudalens-")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	_, err = partial.Write(text)
	if err = errors.Join(err, partial.Chmod(mode), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}
