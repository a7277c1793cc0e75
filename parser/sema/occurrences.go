package sema

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"cudalens/parser/preproc"
	"cudalens/parser/summary"
	"cudalens/shared/source"
)

// Occurrence is a use in some file. In is the enclosing function, or nil. So that the files that were searched can be
// freed, there is no Node, and the entities of other Files only describe themselves.
type Occurrence struct {
	Path string
	Use
	In *Entity
}

// search is one entity as other Files can recognise it.
type search struct {
	target *Entity
	name   preproc.Sym
	places map[source.Location]bool
	// linked says that another file can declare the same thing without sharing a header.
	linked bool
	// verdicts and detached remember the entities of the File being searched.
	verdicts map[*Entity]bool
	detached map[*Entity]*Entity
	found    []Occurrence
}

// Occurrences finds an entity's uses in its own file or, with workspace set, in all files; it finishes the Scan first.
// Those that are not Exact (dependent code, macro bodies, inactive code) may be something else's.
func (e *Entity) Occurrences(ctx context.Context, workspace bool) ([]Occurrence, error) {
	f, s := e.file, newSearch(e)
	pending := []string{f.Path}
	if workspace && !e.confined() {
		if err := f.Snapshot.Complete(ctx); err != nil {
			return nil, err
		}
		pending = s.files()
		for place := range s.places {
			if f.Snapshot.IsScanned(place.Path) && !slices.Contains(pending, place.Path) {
				pending = append(pending, place.Path)
			}
		}
	}
	for file := f; ; {
		pending = slices.DeleteFunc(pending, func(path string) bool { return s.searchIn(ctx, file, path) })
		if err := ctx.Err(); err != nil || len(pending) == 0 {
			slices.SortStableFunc(s.found, func(a, b Occurrence) int { return cmp.Or(cmp.Compare(a.Path, b.Path), a.Start-b.Start) })
			return s.found, err
		}
		next, err := Open(ctx, f.Snapshot, pending[0])
		if err == nil {
			file = next
			clear(s.verdicts)
			clear(s.detached)
			s.searchIn(ctx, file, pending[0])
		}
		pending = pending[1:]
	}
}

// confined reports whether an entity cannot be named from another file.
func (e *Entity) confined() bool {
	return e.Kind == summary.Parameter || e.isLocal() && e.Location().Path == e.file.Path
}

func newSearch(e *Entity) *search {
	s := &search{target: e, places: map[source.Location]bool{}, verdicts: map[*Entity]bool{}, detached: map[*Entity]*Entity{}}
	s.name = preproc.Intern(strings.TrimPrefix(e.Name, "~"))
	if e.decl != nil && e.decl.Source.At(int(e.decl.NameAt)) == preproc.Operator {
		s.name = preproc.Operator
	}
	s.linked = e.Kind == summary.Namespace || e.Kind == summary.Function || e.Kind == summary.Variable
	for _, declaration := range e.Redeclarations() {
		s.places[declaration.Location()] = true
		s.linked = s.linked && (e.Kind == summary.Namespace || !declaration.Flags.Has(summary.Static))
	}
	return s
}

// files lists those that mention the name and could mean the target. Sources come first, since they cover their headers.
func (s *search) files() (paths []string) {
	f, reach := s.target.file, map[string]bool{}
	everywhere := s.linked
	for place := range s.places {
		if reach[place.Path] {
			continue
		}
		reach[place.Path] = true
		for path := range f.Snapshot.Including(place.Path) {
			reach[path] = true
		}
		everywhere = everywhere || !f.Snapshot.IsScanned(place.Path)
	}
	word := summary.WordOf(s.name.String())
	for path, file := range f.Snapshot.Summaries() {
		if file.Mentions(word) && (reach[path] || f.Snapshot.IsOpen(path) || s.mayReach(path, file, reach, everywhere)) {
			paths = append(paths, path)
		}
	}
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(cmp.Compare(preproc.Truth(source.KindOf(a).IsHeader()), preproc.Truth(source.KindOf(b).IsHeader())), cmp.Compare(a, b))
	})
	return paths
}

// mayReach decides about a file that does not include the target's header: it may declare the name itself, or be a
// header that relies on what its includer brought.
func (s *search) mayReach(path string, file *summary.File, reach map[string]bool, everywhere bool) bool {
	snapshot := s.target.file.Snapshot
	if everywhere && (!s.linked || !snapshot.IsScanned(s.target.Location().Path) || slices.ContainsFunc(file.Symbols, func(symbol summary.FileSymbol) bool { return symbol.Name == s.name })) {
		return true
	}
	for includer := range snapshot.Including(path) {
		if reach[includer] {
			return true
		}
	}
	return false
}

// searchIn searches a text as one File reads it, and reports whether that File includes it.
func (s *search) searchIn(ctx context.Context, file *File, path string) bool {
	if !file.includes(path) {
		return false
	}
	scope := s.scope()
	for use := range file.usesIn(ctx, path, func(t preproc.Token) bool { return t.Sym == s.name && scope.Contains(t.Pos()) }) {
		exact := use.Entity != nil && s.matches(ctx, use.Entity)
		if !exact && !s.mayMatch(ctx, use) {
			continue
		}
		if !exact {
			use.Certainty = min(use.Certainty, Likely)
		}
		s.add(path, use)
	}
	for _, use := range file.usesByMacros(path, s.name, scope) {
		if s.matches(ctx, use.Entity) {
			s.add(path, use)
		}
	}
	return true
}

func (s *search) add(path string, use Use) {
	in := use.in.function()
	if in == use.Entity && use.Declares {
		in = nil
	}
	use.Entity, use.Others, use.Node, use.in = s.detach(use.Entity), nil, nil, nil
	s.found = append(s.found, Occurrence{Path: path, Use: use, In: s.detach(in)})
}

func (s *search) detach(e *Entity) *Entity {
	if e == nil || e.file == s.target.file {
		return e
	}
	if s.detached[e] == nil {
		container := strings.TrimSuffix(strings.TrimSuffix(e.QualifiedName(), e.Name), "::")
		copied := s.target.file.symbolEntity(summary.Symbol{Name: e.Name, Container: container, Kind: e.Kind, Flags: e.Flags, Location: e.Location()})
		copied.Macro, copied.symbol.extent, copied.symbol.signature = e.Macro, e.Extent(), e.Signature()
		s.detached[e] = copied
	}
	return s.detached[e]
}

func (f *File) includes(path string) bool {
	defer f.begin().end()
	return f.written(path) != nil
}

// scope is the part of a text in which the target can be named.
func (s *search) scope() source.Span {
	if s.target.decl != nil && s.target.isLocal() {
		return s.target.treeOwner().Extent().Span
	}
	return source.Span{End: source.MaxFileSize}
}

// usesByMacros resolves a name where macros' bodies, or pasting, produce it in a text. Each use lies on the macro's
// name and is only Likely, since the name cannot be edited there.
func (f *File) usesByMacros(path string, name preproc.Sym, within source.Span) (uses []Use) {
	defer f.begin().end()
	w := f.written(path)
	for i, t := range w.outline.Source.Tokens {
		offset := t.Pos() - w.base
		if t.Sym != name || !t.Expanded() || offset >= len(w.text) || !within.Contains(offset) || len(uses) > 0 && uses[len(uses)-1].Start == offset {
			continue
		}
		use := Use{Span: source.Span{Start: offset, End: offset}, Name: name.String()}
		for use.End < len(w.text) && preproc.IsWordByte(w.text[use.End]) {
			use.End++
		}
		f.steps = f.budget
		if f.resolveKept(&use, w.outline, i); use.Entity != nil {
			use.Certainty = Likely
			uses = append(uses, use)
		}
	}
	return uses
}

// mayMatch reports whether a use that did not resolve to the target could still mean it.
func (s *search) mayMatch(ctx context.Context, use Use) bool {
	if use.Entity != nil {
		return slices.ContainsFunc(use.Others, func(other *Entity) bool { return s.matches(ctx, other) })
	}
	switch target := s.target; {
	case target.isLocal() && (target.decl == nil || target.decl.Parent == nil) || target.Kind == summary.Macro:
		return !use.member
	case target.Kind == summary.Field || target.Kind == summary.Method:
		return use.member || use.Unread
	}
	return !use.member || s.target.QualifiedName() != s.target.Name
}

func (s *search) matches(ctx context.Context, e *Entity) bool {
	verdict, known := s.verdicts[e]
	if !known {
		verdict = s.judge(ctx, e)
		s.verdicts[e] = verdict
	}
	return verdict
}

func (s *search) judge(ctx context.Context, e *Entity) bool {
	target := s.target
	if target.Kind == summary.Class && (e.Kind == summary.Constructor || strings.HasPrefix(e.Name, "~")) {
		if e = e.Parent(); e == nil {
			return false
		}
	}
	if e.file == target.file && target.Same(e) || slices.ContainsFunc(e.Redeclarations(), func(d *Entity) bool { return s.places[d.Location()] && d.Name == target.Name }) {
		return true
	}
	if !s.linked || e.Kind != target.Kind || e.file == target.file || e.QualifiedName() != target.QualifiedName() {
		return false
	}
	if e.Kind == summary.Namespace {
		return true
	}
	if e.Flags.Has(summary.Static) || e.Kind.IsFunction() && !slices.EqualFunc(e.parameterTypes(), target.parameterTypes(), sameShape) {
		return false
	}
	// Separate declarations are one thing when they lead to the same definition.
	ours := target.Definitions(ctx)
	return slices.ContainsFunc(e.Definitions(ctx), func(at source.Location) bool { return slices.Contains(ours, at) })
}
