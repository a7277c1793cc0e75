// Package site tells what the source says about a breakpoint's line, from the same index as the language server:
// whether it is device code, and which parts of its condition the debugger can test quickly and correctly.
package site

import (
	"cudalens/parser/sema"
	"cudalens/parser/summary"
	"cudalens/shared/source"
)

// Site is one line of a file. The zero value means that nothing is known.
type Site struct {
	// Device and Host say where the line runs. Both are set in a __host__ __device__ function, neither outside functions.
	Device, Host bool
	// Function is the qualified name of the function around the line, which spans the lines First to Last.
	Function    string
	First, Last int
	// Kernels are those that the file defines.
	Kernels []string
}

// DeviceOnly reports whether the line never runs on the host.
func (s Site) DeviceOnly() bool { return s.Device && !s.Host }

// At describes a line, counted from 1.
func At(file *sema.File, line int) Site {
	var site Site
	for _, function := range file.Functions() {
		if function.Space().Has(summary.Global) {
			site.Kernels = append(site.Kernels, function.QualifiedName())
		}
	}
	lines := source.NewLines(file.Text)
	if line < 1 || line > lines.Count() {
		return site
	}
	offset := codeStart(file, lines, line)
	if file.FunctionAt(offset) == nil {
		// A function's first line may start with something that is not part of it.
		offset = lines.Span(line - 1).End
	}
	if function := file.FunctionAt(offset); function != nil {
		space, extent := file.SpaceAt(offset), function.Extent()
		site.Device, site.Host = space.Has(summary.Device|summary.Global), space.Has(summary.Host)
		site.Function, site.First, site.Last = function.QualifiedName(), lines.Line(extent.Start)+1, lines.Line(extent.End)+1
	}
	return site
}

func codeStart(file *sema.File, lines *source.Lines, line int) int {
	span := lines.Span(line - 1)
	for span.Start < span.End && (file.Text[span.Start] == ' ' || file.Text[span.Start] == '\t') {
		span.Start++
	}
	return span.Start
}
