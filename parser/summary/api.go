// Package summary lists declarations.
package summary

import "cudalens/shared/source"

// Symbol is a declaration as the workspace-wide index knows it. Container is the enclosing scopes, joined by "::".
type Symbol struct {
	Name, Container string
	Kind            Kind
	Flags           Flags
	source.Location
}
