package lsp

import (
	"cudalens/lsp/addon"
	"cudalens/lsp/runs"
)

func addons(host addon.Host) []addon.Addon {
	return []addon.Addon{runs.New(host)}
}
