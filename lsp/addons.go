package lsp

import "cudalens/lsp/addon"

func addons(host addon.Host) []addon.Addon {
	return []addon.Addon{}
}
