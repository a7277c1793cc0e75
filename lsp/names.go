package lsp

import (
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"go.lsp.dev/uri"

	"cudalens/lsp/workspace"
	"cudalens/parser/builtins"
	"cudalens/shared/cache"
	"cudalens/shared/source"
)

// names converts between canonical paths and the editor's URIs, which may lead through symbolic links.
// A file is always given back under the name by which the editor knows it.
type names struct {
	mu        sync.Mutex
	uris      map[string]uri.URI
	paths     map[uri.URI]string
	folders   source.PathMap
	temporary []string
}

func newNames() *names {
	return &names{uris: map[string]uri.URI{}, paths: map[uri.URI]string{}, folders: source.PathMap{}}
}

func (n *names) path(name uri.URI) string {
	n.mu.Lock()
	path, open := n.paths[name]
	n.mu.Unlock()
	switch {
	case open:
		return path
	case name.IsFile():
		return source.Canonical(name.Path())
	}
	return filepath.Join(workspace.UnsavedDir, url.PathEscape(string(name)))
}

func (n *names) uri(path string) uri.URI {
	n.mu.Lock()
	defer n.mu.Unlock()
	if name, known := n.uris[path]; known {
		return name
	}
	if text, builtIn := builtins.Header(path); builtIn {
		name := uri.File(n.publishBuiltIn(filepath.Base(path), text))
		n.uris[path], n.paths[name] = name, path
		return name
	}
	return uri.File(n.folders.Local(path))
}

// publishBuiltIn gives an embedded header a file that the editor can open: in the cache, or else for this session only.
func (n *names) publishBuiltIn(name, text string) string {
	dir := filepath.Join(cache.Dir(), "builtins")
	if !filepath.IsAbs(dir) || os.MkdirAll(dir, 0o700) != nil || os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600) != nil {
		dir, _ = os.MkdirTemp("", "cudalens-")
		n.temporary = append(n.temporary, dir)
		if dir != "" {
			_ = os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)
		}
	}
	return filepath.Join(dir, name)
}

func (n *names) removeTemporary() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, dir := range n.temporary {
		_ = os.RemoveAll(dir)
	}
}

// open pins a name to its file, even if a link on the way changes while it is open.
func (n *names) open(name uri.URI) string {
	path := n.path(name)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.uris[path], n.paths[name] = name, path
	return path
}

// close keeps the way back from the path, which is still needed to withdraw the file's diagnostics.
func (n *names) close(name uri.URI) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if _, builtIn := builtins.Header(n.paths[name]); !builtIn {
		delete(n.paths, name)
	}
}

// folderOf returns the innermost folder below which the editor sees a file, or "".
func (n *names) folderOf(name uri.URI) (root string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for canonical, shown := range n.folders {
		if source.Within(shown, name.Path()) && len(shown) > len(n.folders[root]) {
			root = canonical
		}
	}
	return root
}

func (n *names) folder(name uri.URI) string {
	path := n.path(name)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.folders[path] = name.Path()
	return path
}
