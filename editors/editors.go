// Package editors holds the thin clients: for VS Code, Neovim, Emacs and dev containers. Its tests drive each real editor.
// The two clients that are plain text travel inside the binary, so that `cudalens init` can install them.
package editors

import (
	"embed"
	"io/fs"
)

//go:embed neovim/lsp neovim/lua neovim/plugin emacs/cudalens.el
var clients embed.FS

// The files of the Neovim plugin and of the Emacs package. Sub fails only for a malformed name.
var (
	Neovim, _ = fs.Sub(clients, "neovim")
	Emacs, _  = fs.Sub(clients, "emacs")
)
