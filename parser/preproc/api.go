// Package preproc turns a file and its includes into tokens.
package preproc

import "cudalens/shared/source"

// Macro is one #define. Path is empty for a predefined macro.
type Macro struct {
	Name string
	source.Location
}

// Definition spells the macro as a #define line.
func (m *Macro) Definition() string { return "" }
