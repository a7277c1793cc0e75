package sema

import (
	"context"
	"slices"
	"strings"

	"cudalens/parser/index"
	"cudalens/parser/preproc"
	"cudalens/parser/summary"
	"cudalens/shared/source"
)

// home is the scope that an entity belongs to, which for "void A::f() {}" is not the one it is written in.
type home struct {
	// entity is nil in a namespace.
	entity *Entity
	space  *summary.Space
	// lost says that the qualifier could not be resolved.
	lost bool
}

func (e *Entity) home() home {
	f, d := e.file, e.decl
	switch {
	case d.Qualified() && e.Kind < summary.Using:
		return e.known().home.get(f, home{lost: true}, e.qualifiedHome)
	case e.outer != nil && !e.Flags.Has(summary.Friend):
		return home{entity: e.outer}
	}
	return home{space: f.canonical(d.Space)}
}

func (e *Entity) qualifiedHome() home {
	c := e.cursor(int(e.decl.QualifierAt), int(e.decl.NameAt)-1, nil)
	c.wanted = wantScope
	if c.peek() == 0 {
		return home{}
	}
	switch scope := c.name(nil); {
	case scope.class == namespaceOperand:
		return home{space: scope.space}
	case scope.typ.Kind == ClassType:
		return home{entity: e.file.define(scope.typ.instance).class}
	}
	return home{space: e.file.canonical(e.decl.Space), lost: true}
}

// Redeclarations returns the declarations of the same thing in this File and its includes, e among them.
func (e *Entity) Redeclarations() []*Entity {
	defer e.file.begin().end()
	return slices.Clone(e.redeclarations())
}

func (e *Entity) redeclarations() []*Entity {
	alone := []*Entity{e}
	if e.decl == nil || e.decl.Name == 0 || e.isLocal() {
		return alone
	}
	return e.known().redeclarations.get(e.file, alone, func() []*Entity {
		same := slices.DeleteFunc(e.namesakes(), func(other *Entity) bool { return other != e && !e.redeclares(other) })
		if !slices.Contains(same, e) {
			same = append(same, e)
		}
		return same
	})
}

// namesakes returns the declarations with e's name that belong to e's scope.
func (e *Entity) namesakes() (found []*Entity) {
	f, h := e.file, e.home()
	if h.lost {
		return nil
	}
	if h.entity != nil {
		for d := range h.entity.membersNamed(e.decl.Name) {
			if d.Name == e.decl.Name && !d.Flags.Has(summary.Friend) {
				found = append(found, f.entity(d))
			}
		}
	}
	for _, outline := range f.translation.Outlines {
		for _, d := range outline.Named[e.decl.Name] {
			if d.Qualified() && d.Kind < summary.Using && (h.entity == nil || mayQualify(d, h.entity)) || !d.Qualified() && h.entity == nil {
				if other := f.entity(d); other.home() == h {
					found = append(found, other)
				}
			}
		}
	}
	return found
}

// mayQualify rules out most definitions of other classes' members without resolving their qualifiers.
func mayQualify(d *summary.Decl, class *Entity) bool {
	return slices.ContainsFunc(d.Source.Tokens[d.QualifierAt:d.NameAt], func(t preproc.Token) bool { return t.Sym == class.decl.Name })
}

// redeclares reports whether a namesake declares the same thing. A template's specializations count as the template.
func (e *Entity) redeclares(other *Entity) bool {
	if !e.Kind.IsFunction() || !other.Kind.IsFunction() {
		return e.Kind == other.Kind || e.Kind.IsObject() && other.Kind.IsObject()
	}
	bodies := e.decl.BodyAt > 0 && other.decl.BodyAt > 0
	if e.isExplicitSpecialization() != other.isExplicitSpecialization() {
		return len(e.params()) == len(other.params()) && e.Flags.Has(summary.Template) && other.Flags.Has(summary.Template)
	}
	if bodies && e.side()&other.side() != 0 || e.isConstMethod() != other.isConstMethod() {
		return false
	}
	if e.decl.Qualified() == other.decl.Qualified() && len(e.templateParams()) != len(other.templateParams()) {
		return false
	}
	return sameParameters(e, other)
}

func (e *Entity) isExplicitSpecialization() bool {
	return e.Flags.Has(summary.Template) && len(e.templateParams()) == 0
}

func sameParameters(a, b *Entity) bool {
	return slices.EqualFunc(a.params(), b.params(), func(p, q *Entity) bool {
		return sameShape(a.file.typeOf(p, nil).plain(), b.file.typeOf(q, nil).plain())
	})
}

// sameShape compares types by their names, taking any two template parameters for the same.
func sameShape(a, b *Type) bool {
	switch {
	case a.Kind == UnknownType || b.Kind == UnknownType:
		return a.Kind == b.Kind && a.Name == b.Name || a.Kind != b.Kind && (a.Kind == Dependent || b.Kind == Dependent)
	case a.Kind != b.Kind || a.Const != b.Const || a.Name != b.Name || a.Len != b.Len || a.rvalue != b.rvalue:
		return false
	case a.Elem != nil:
		return sameShape(a.Elem, b.Elem)
	case a.Kind == ClassType:
		return a.Entity.Name == b.Entity.Name && (a.instance.size > largeType || slices.EqualFunc(a.instance.args, b.instance.args, sameShape))
	}
	return a.Kind != EnumType || a.Entity.Name == b.Entity.Name
}

func (e *Entity) isConstMethod() bool {
	return e.decl.OpenAt > 0 && e.decl.Source.At(e.decl.Source.SkipGroup(int(e.decl.OpenAt))) == preproc.Const
}

// Same reports whether two entities of one File declare the same thing.
func (e *Entity) Same(other *Entity) bool {
	defer e.file.begin().end()
	return e.same(other)
}

func (e *Entity) same(other *Entity) bool {
	switch {
	case other == nil || e.Name != other.Name:
		return false
	case e == other || e.Location() == other.Location() && e.Kind == other.Kind:
		return true
	case e.Macro != nil || other.Macro != nil:
		return e.Kind == other.Kind
	case e.isLocal():
		return e.outer == other.outer && e.side()&other.side() == 0
	}
	return slices.Contains(e.redeclarations(), other)
}

// definition returns the declaration with a body or initializer, or else the first.
func (e *Entity) definition() *Entity {
	if e.Flags.Has(summary.Definition) {
		return e
	}
	// The runtime declares cudaMalloc for the host and defines another for the device.
	all := slices.DeleteFunc(slices.Clone(e.redeclarations()), func(other *Entity) bool {
		return e.Flags&(summary.Host|summary.Device) == summary.Host && other.Flags&(summary.Host|summary.Device) == summary.Device
	})
	for _, other := range all {
		if other.Flags.Has(summary.Definition) && other.Flags&summary.Specialization == e.Flags&summary.Specialization && other.isExplicitSpecialization() == e.isExplicitSpecialization() {
			return other
		}
	}
	if e.Flags.Has(summary.Specialization) || all[0].Flags.Has(summary.Specialization) {
		return e
	}
	return all[0]
}

// Definitions says where "go to definition" leads, best first, looking through the workspace when the File has only a declaration.
func (e *Entity) Definitions(ctx context.Context) []source.Location {
	definition, name, location := e.defined()
	internal := definition.Flags.Has(summary.Static) && definition.Kind != summary.Method && definition.Kind != summary.Field
	if !definition.Flags.Has(summary.Definition|summary.Shared) && !internal {
		if elsewhere := definition.definitionsElsewhere(ctx, name); len(elsewhere) > 0 {
			return elsewhere
		}
	}
	if location.Path != "" {
		return []source.Location{location}
	}
	return nil
}

func (e *Entity) defined() (definition *Entity, qualifiedName string, location source.Location) {
	defer e.file.begin().end()
	definition = e.definition()
	return definition, e.qualifiedName(), definition.spelledAt()
}

// spelledAt is the place of the name, in the body of a macro if that is where it is written.
func (e *Entity) spelledAt() source.Location {
	use := e.Location()
	if e.decl == nil || e.decl.Name == 0 || !e.decl.Source.Tokens[e.decl.NameAt].Expanded() {
		return use
	}
	text, err := e.file.Snapshot.Text(use.Path)
	if err != nil || use.End > len(text) {
		return use
	}
	const mostMacros = 200
	names, macros := slices.Collect(preproc.Lex(text[use.Start:use.End], 0)), e.file.allMacros()
	if len(names) > 0 {
		use.End = use.Start + names[0].End()
	}
	seen := map[preproc.Sym]bool{}
	for i := 0; i < len(names) && len(seen) < mostMacros; i++ {
		macro := macros[names[i].Sym]
		if macro == nil || seen[names[i].Sym] {
			continue
		}
		seen[names[i].Sym] = true
		body := macro.Body()
		for j, t := range body {
			opens := j > 0 && (body[j-1].Sym == preproc.Namespace || body[j-1].Sym == preproc.Scope) || j == len(body)-1
			if t.Sym == e.decl.Source.At(int(e.decl.NameAt)) && (e.Kind != summary.Namespace || opens) && macro.Path != "" {
				return source.Location{Path: macro.Path, Span: source.Span{Start: t.Pos(), End: t.End()}}
			}
		}
		names = append(names, body...)
	}
	return use
}

// allMacros has the last definition of every macro, whether or not it was undefined afterwards.
func (f *File) allMacros() map[preproc.Sym]*preproc.Macro {
	if f.lastMacros == nil {
		f.lastMacros = map[preproc.Sym]*preproc.Macro{}
		for binding := range f.translation.Bindings(len(f.Text)) {
			if f.lastMacros[binding.Name] == nil {
				f.lastMacros[binding.Name] = binding.On(preproc.Both)
			}
		}
	}
	return f.lastMacros
}

// definitionsElsewhere finds the definitions in other files of the program that e belongs to.
func (e *Entity) definitionsElsewhere(ctx context.Context, qualifiedName string) (found []source.Location) {
	f, declared := e.file, e.Location().Path
	if slices.ContainsFunc(f.Unit.SystemDirs, func(dir string) bool { return source.Within(dir, declared) }) {
		return nil
	}
	symbols := slices.DeleteFunc(f.Snapshot.Named(e.Name, f.Path), func(s summary.Symbol) bool {
		compatible := s.Kind == e.Kind || s.Kind.IsFunction() && e.Kind.IsFunction() || s.Kind.IsObject() && e.Kind.IsObject()
		// A using-directive lets a definition leave out namespaces, but not its class.
		named := strings.HasSuffix("::"+qualifiedName, strings.TrimPrefix("::"+s.Container+"::"+s.Name, "::::")) && (s.Container != "" || qualifiedName == s.Name)
		return !compatible || !named || !s.Flags.Has(summary.Definition) || s.Flags.Has(summary.Specialization) || s.Path == f.Path ||
			s.Flags.Has(summary.Static) && s.Kind != summary.Method && s.Kind != summary.Field
	})
	symbols = f.inSameProgram(symbols, declared)
	for _, s := range symbols {
		if index.Nearness(s.Path, f.Path) == index.Nearness(symbols[0].Path, f.Path) {
			found = append(found, s.Location)
		}
	}
	if len(found) > 1 && e.Kind.IsFunction() && e.decl != nil {
		return e.overloadAmong(ctx, found)
	}
	return found
}

// inSameProgram keeps the definitions in files that include the declaring header, if there are any,
// and leaves out those in another program's main file.
func (f *File) inSameProgram(symbols []summary.Symbol, header string) []summary.Symbol {
	if len(symbols) == 0 {
		return nil
	}
	includers := map[string]bool{}
	for path := range f.Snapshot.Including(header) {
		includers[path] = true
	}
	if slices.ContainsFunc(symbols, func(s summary.Symbol) bool { return includers[s.Path] }) {
		symbols = slices.DeleteFunc(symbols, func(s summary.Symbol) bool { return !includers[s.Path] })
	}
	return slices.DeleteFunc(symbols, func(s summary.Symbol) bool { return f.Snapshot.SeparatePrograms(f.Path, s.Path) })
}

// overloadAmong picks the definitions that have e's parameters.
func (e *Entity) overloadAmong(ctx context.Context, candidates []source.Location) []source.Location {
	const mostOpened = 16
	wanted := e.parameterTypes()
	var matching []source.Location
	for _, at := range candidates[:min(len(candidates), mostOpened)] {
		if file, err := Open(ctx, e.file.Snapshot, at.Path); err == nil {
			if use, ok := file.UseAt(at.Start); ok && use.Declares && slices.EqualFunc(wanted, use.Entity.parameterTypes(), sameShape) {
				matching = append(matching, at)
			}
		}
	}
	if len(matching) == 0 {
		return candidates
	}
	return matching
}

func (e *Entity) parameterTypes() (types []*Type) {
	defer e.file.begin().end()
	for _, param := range e.params() {
		types = append(types, e.file.typeOf(param, nil).plain())
	}
	return types
}
