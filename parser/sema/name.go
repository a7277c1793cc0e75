package sema

import (
	"slices"

	"cudalens/parser/preproc"
	"cudalens/parser/summary"
)

func (c *cursor) startsName() bool {
	sym := c.peek()
	return sym.IsName() || sym == preproc.Scope || sym == preproc.Decltype || sym == preproc.Operator
}

// name reads a possibly qualified name, which follows "." or "->" if an object's type is given.
func (c *cursor) name(object *Type) operand {
	if c.last.end > 0 && c.last.start == c.i {
		c.i = c.last.end
		return c.last.operand
	}
	if !c.file.descend() {
		c.i = max(c.source.SkipName(c.i), c.i+1)
		return unknownOperand
	}
	defer c.file.ascend()
	start, result, qualified := c.i, operand{class: namespaceOperand, typ: unknown}, c.peek() == preproc.Scope
	if !qualified {
		result = c.namePart(nil, object)
	}
	for c.peek() == preproc.Scope && c.ahead(1) != '*' || c.watching(c.i) && c.source.At(c.i) == preproc.Scope {
		if c.watching(c.i) {
			c.watch.scope = result
			return c.stop()
		}
		c.i++
		scope := result
		result = c.namePart(&scope, nil)
	}
	result.object, result.start = object, start
	c.last.start, c.last.end, c.last.operand = start, c.i, result
	return result
}

func (c *cursor) namePart(scope *operand, object *Type) operand {
	forced := c.take(preproc.Template)
	if c.peek() == preproc.Decltype && c.ahead(1) == '(' {
		c.i++
		return typeAsOperand(c.group().decltype())
	}
	if !c.peek().IsName() && c.peek() != preproc.Operator && c.peek() != '~' {
		return unknownOperand
	}
	result := operand{class: nameOperand, typ: unknown, nameAt: c.i, unqualified: scope == nil && object == nil}
	name, end := c.source.SimpleName(c.i)
	q := query{name: name, wanted: c.wanted, hidden: c.hidden, args: c.argumentsAt(end)}
	if c.source.At(end) == preproc.Scope && q.wanted != wantNamespace {
		q.wanted = wantScope
	}
	result.name, result.refs = name, c.find(q, scope, object)
	c.i = end
	result.noted = c.note(result, scope, object)
	if c.watching(result.nameAt) && c.isSettled(result) {
		return c.stop()
	}
	if c.peek() == '<' && c.opensArguments(result.refs, forced) {
		after := c.source.SkipAngles(c.i)
		result.explicit, result.hasExplicit = c.sub(c.i+1, after-1).templateArguments(), true
		c.i = after
		if c.peek() != '(' && c.peek() != preproc.LaunchOpen {
			result.noted.bindKernel(result.explicit)
		}
	}
	if len(result.refs) == 0 {
		result.typ = c.missing(name, scope, object)
		return result
	}
	return c.denote(result)
}

func (c *cursor) find(q query, scope *operand, object *Type) []ref {
	f := c.file
	var refs []ref
	switch {
	case scope != nil && scope.class == namespaceOperand:
		refs = f.qualifiedLookup(scope.space, q)
	case scope != nil:
		refs = f.narrowed(f.member(f.presumed(scope.typ), q.name, false), q)
	case object != nil:
		refs = f.narrowed(f.member(f.presumed(object), q.name, false), q)
	}
	if scope == nil && len(refs) == 0 && (object == nil || q.wanted == wantScope) {
		refs = f.lookup(q, c.here())
	}
	if len(refs) == 0 && scope == nil && object == nil {
		refs = f.inDependentBases(q, c.here())
	}
	return preferred(refs, c.source.Tokens[c.i].Side())
}

// presumed stands a template parameter's default in for it, as a guess.
func (f *File) presumed(t *Type) *Type {
	if t.Kind == Dependent && !t.deducible && t.Entity.decl.OpenAt > 0 {
		return memoized(f, f.types, entityIn{entity: t.Entity}, unknown, func() *Type { return f.defaultArgument(t.Entity, nil).guessedIf(true) })
	}
	return t
}

// inDependentBases finds what some compilers accept although the language does not.
func (f *File) inDependentBases(q query, at place) []ref {
	for l := range f.levels(at) {
		if l.class != nil {
			if refs := f.narrowed(f.member(l.class, q.name, false), q); len(refs) > 0 {
				return guessedIf(refs, true)
			}
		}
	}
	return nil
}

// preferred drops what is declared for the other side only, and types that a variable or function hides.
func preferred(refs []ref, side preproc.Side) []ref {
	if len(refs) < 2 {
		return refs
	}
	for _, unwanted := range []func(ref) bool{
		func(r ref) bool { return side != 0 && r.side()&side == 0 },
		func(r ref) bool { return r.Kind == summary.Class || r.Kind == summary.Enum },
	} {
		if kept := slices.DeleteFunc(slices.Clone(refs), unwanted); len(kept) > 0 {
			refs = kept
		}
	}
	if refs[0].Kind == summary.NamespaceAlias {
		// Of repeated aliases the latest is the nearest.
		slices.Reverse(refs)
	}
	if device := slices.IndexFunc(refs, func(r ref) bool { return r.side()&preproc.Device != 0 }); device > 0 {
		refs[0], refs[device] = refs[device], refs[0]
	}
	return refs
}

// isSettled reports whether lookup alone says what a watched name means, with no arguments to weigh.
func (c *cursor) isSettled(name operand) bool {
	if c.watch.lookupOnly || len(name.refs) == 0 {
		return c.watch.lookupOnly || !name.unqualified
	}
	first := name.refs[0]
	return !first.Kind.IsFunction() && (!first.Kind.IsType() && !first.isTemplate() || c.peek() != '<')
}

func isEllipsis(t preproc.Token) bool { return t.Sym == preproc.Ellipsis }

// missing is the type of a name that was not found: invalid where the class surely lacks it.
func (c *cursor) missing(name preproc.Sym, scope *operand, object *Type) *Type {
	if scope != nil {
		object = scope.typ
	}
	if object != nil && (object.Kind == invalidType || !object.isOpaque() && c.file.isFullyKnown(object)) && name.String()[0] != '~' {
		return invalid
	}
	return &Type{Name: name.String()}
}

// opensArguments decides whether the "<" here starts template arguments or compares.
func (c *cursor) opensArguments(refs []ref, forced bool) bool {
	after := c.source.SkipAngles(c.i)
	if after == c.i || after > c.end {
		return false
	}
	if len(refs) > 0 {
		return slices.ContainsFunc(refs, func(r ref) bool { return r.isTemplate() })
	}
	next := c.source.At(after)
	return forced || after == c.end || !next.IsLiteral() && (!c.source.Tokens[c.i].Spaced() || next == '(' || next == preproc.Scope)
}

// denote turns a name that was found into the namespace or type that it stands for. Others are left as names.
func (c *cursor) denote(name operand) operand {
	f, r := c.file, name.refs[0]
	switch r.Kind {
	case summary.Namespace, summary.NamespaceAlias:
		if space, found := f.namespaceOf(r.Entity); found {
			return operand{class: namespaceOperand, typ: unknown, space: space}
		}
		return unknownOperand
	case summary.Class, summary.Enum, summary.Alias, summary.TypeParameter:
		t := f.namedType(r, name.explicit, name.hasExplicit)
		if name.noted != nil && name.hasExplicit && r.Kind == summary.Class && t.Kind == ClassType {
			if def := f.define(t.instance); !def.guessed || !t.has(hasDependent) {
				name.noted.found = []ref{{Entity: def.class, guessed: r.guessed}}
			}
		}
		if c.watching(name.nameAt) {
			return c.stop()
		}
		if t.has(hasDeducible) && c.peek() == preproc.Scope {
			// Nothing can be deduced from what stands before "::".
			t = unknown
		}
		name.class, name.typ = typeOperand, t.guessedIf(r.guessed || len(name.refs) > 1 && r.side() != preproc.Both)
	}
	return name
}

func (f *File) namedType(r ref, args []*Type, hasArgs bool) *Type {
	switch {
	case r.self != nil && !hasArgs:
		return r.self
	case r.Kind == summary.TypeParameter:
		bound := r.env.argument(r.Entity)
		switch {
		case bound == nil && !hasArgs:
			return &Type{Kind: Dependent, Entity: r.Entity}
		case bound == nil || bound.Kind == packArg:
			return unknown
		case !hasArgs:
			return bound
		case bound.Kind == templateArg:
			return f.namedType(ref{Entity: bound.Entity, env: bound.env}, args, true)
		case bound.deducible:
			return newInstance(r.Entity, args, nil).asType()
		}
		return unknown
	case r.isTemplate() && !hasArgs && r.Kind != summary.Enum && len(r.primary().templateParams()) > 0:
		return &Type{Kind: templateArg, Entity: r.primary(), env: r.env.around(r.Entity)}
	case r.Kind == summary.Class:
		return f.classType(r.Entity, args, r.env)
	case r.Kind == summary.Alias && r.isTemplate():
		args = f.withDefaults(r.Entity, args, r.env)
		if traitsOf(args)&hasInvalid != 0 {
			return invalid
		}
		result := f.typeOf(r.Entity, f.bindWritten(r.Entity, args, r.env))
		// In "void_t<typename T::type>" an argument that is not understood decides whether there is a type at all.
		return result.guessedIf(traitsOf(args)&(hasUnknown|hasGuess) != 0 && result.Kind == Builtin)
	}
	return f.typeOf(r.Entity, r.env)
}
