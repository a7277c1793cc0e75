package ide

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"cudalens/lsp/words"
	"cudalens/lsp/workspace"
	"cudalens/parser/sema"
	"cudalens/parser/summary"
	"cudalens/shared/source"
)

// maxSearchResults keeps an answer to a short query small; the editor asks again as the user types.
const maxSearchResults = 200

// Symbol is a declaration. Its Location is that of the name, and Extent, in the same file, always covers it.
type Symbol struct {
	source.Location
	Extent                  source.Span
	Name, Detail, Container string
	Kind                    summary.Kind
	Children                []Symbol
}

func symbolOf(e *sema.Entity) Symbol {
	s := Symbol{Location: e.Location(), Name: cmp.Or(e.Name, "(unnamed)"), Kind: e.Kind}
	s.Extent = s.Span
	if extent := e.Extent(); extent.Path == s.Path {
		s.Extent = source.Span{Start: min(extent.Start, s.Start), End: max(extent.End, s.End)}
	}
	if parent := e.Parent(); parent != nil {
		s.Container = parent.QualifiedName()
	}
	if e.Kind.IsFunction() || e.Kind.IsObject() {
		s.Detail = OneLine(e.Signature())
	}
	return s
}

// OneLine joins the lines of a declaration.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Outline returns a file's declarations and macros as a tree.
func Outline(ctx context.Context, d workspace.Document) []Symbol {
	file, err := d.Analyse(ctx)
	if err != nil {
		return nil
	}
	symbols := outline(d.Path, file.Declarations())
	for _, macro := range file.Defines {
		symbols = append(symbols, Symbol{Location: macro.Location, Extent: macro.Span, Name: macro.Name, Kind: summary.Macro})
	}
	slices.SortStableFunc(symbols, func(a, b Symbol) int { return cmp.Compare(a.Start, b.Start) })
	return symbols
}

func outline(path string, entities []*sema.Entity) (symbols []Symbol) {
	for _, e := range entities {
		nests := e.Kind == summary.Namespace || e.Kind == summary.Class || e.Kind == summary.Enum
		if e.Kind == summary.Using || e.Kind == summary.UsingNamespace || e.Kind == summary.Macro || e.Name == "" && !nests {
			continue
		}
		symbol := symbolOf(e)
		if nests {
			symbol.Children = outline(path, e.Members())
		}
		if symbol.Path == path {
			symbols = append(symbols, symbol)
		} else {
			symbols = append(symbols, symbol.Children...)
		}
	}
	return symbols
}

// Search finds declarations by a part of their name, which may be qualified, among the files indexed so far.
func Search(snapshots []*workspace.Snapshot, query string) []Symbol {
	scope, name := "", strings.TrimSpace(query)
	if cut := strings.LastIndex(name, "::"); cut >= 0 {
		scope, name = strings.TrimPrefix(name[:cut], "::"), name[cut+2:]
	}
	type hit struct {
		summary.Symbol
		score int
	}
	var hits []hit
	for _, snapshot := range snapshots {
		for s := range snapshot.Index.Symbols(func(candidate string) bool { return words.Match(name, candidate) > 0 }) {
			if strings.Contains(s.Container, scope) && !snapshot.Excluded(s.Path) {
				hits = append(hits, hit{s, 4*words.Match(name, s.Name) + 2*one(source.Within(snapshot.Settings.Root, s.Path)) + one(s.Flags.Has(summary.Definition))})
			}
		}
	}
	slices.SortFunc(hits, func(a, b hit) int {
		return cmp.Or(b.score-a.score, len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Path, b.Path), a.Start-b.Start)
	})
	hits = slices.Compact(hits)
	var symbols []Symbol
	for _, h := range hits[:min(len(hits), maxSearchResults)] {
		symbols = append(symbols, Symbol{Location: h.Location, Extent: h.Span, Name: h.Name, Container: h.Container, Kind: h.Kind})
	}
	return symbols
}

func one(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// Kernel is a __global__ function that a file defines. Span is that of its name.
type Kernel struct {
	Name, QualifiedName string
	Span, Extent        source.Span
	Parameters          int
	// Entry is the offset of the first statement that runs, where a debugger can stop.
	Entry int
}

// Kernels lists the kernels of a file.
func Kernels(ctx context.Context, d workspace.Document) (kernels []Kernel) {
	if !d.IsSource() {
		return nil
	}
	file, err := d.Analyse(ctx)
	if err != nil {
		return nil
	}
	for _, function := range file.Functions() {
		if function.Space().Has(summary.Global) {
			symbol := symbolOf(function)
			params, _ := function.Params()
			kernels = append(kernels, Kernel{function.Name, function.QualifiedName(), symbol.Span, symbol.Extent, len(params), entry(file, function)})
		}
	}
	return kernels
}

func entry(file *sema.File, function *sema.Entity) int {
	runs := func(e *sema.Entity) bool { return e.Init() != nil && !e.Flags.Has(summary.Constexpr|summary.Static) }
	for _, statement := range function.Body().Children() {
		declares := strings.HasSuffix(statement.Kind, "declaration") || strings.HasSuffix(statement.Kind, "_definition") || strings.HasSuffix(statement.Kind, "_specifier")
		if statement.Location().Path == file.Path && (!declares || slices.ContainsFunc(file.Declared(statement), runs)) {
			return statement.Span().Start
		}
	}
	return function.Location().Start
}
