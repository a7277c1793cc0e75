package sema

import (
	"slices"
	"strings"

	"cudalens/parser/preproc"
	"cudalens/parser/summary"
	"cudalens/parser/syntax"
)

func (c *cursor) primary() operand {
	sym := c.peek()
	switch {
	case sym.IsLiteral():
		for c.peek().IsLiteral() {
			c.i++
		}
		return literalOperand(sym.String())
	case sym == '(':
		return c.group().parenthesized()
	case sym == '{':
		c.group()
		return operand{typ: bracedList}
	case sym == '[':
		return c.lambda()
	case sym.IsName() && c.ahead(1) == '(' && typeTraits(sym.String()) != nil:
		c.i++
		return c.typeTrait(sym.String())
	case c.startsName():
		return c.name(nil)
	case syntax.IsBuiltinType(sym) || sym == preproc.Typename:
		t, _ := c.specifiers()
		return typeAsOperand(t)
	case sym.IsWord():
		c.i++
		return c.keyword(sym.String())
	}
	return unknownOperand
}

// bracedList is the type of "{...}", which converts to anything.
var bracedList = &Type{Name: "{}"}

func (c *cursor) keyword(word string) operand {
	switch word {
	case "true", "false":
		return operand{typ: boolType}.withValue(preproc.Truth(word == "true"), true)
	case "nullptr":
		return operand{typ: nullType}
	case "this":
		return operand{typ: pointerTo(c.file.thisType(c.here()))}
	case "noexcept", "requires":
		for c.peek() == '(' || c.peek() == '{' {
			c.group()
		}
		return operand{typ: boolType}
	}
	if after := c.source.SkipAngles(c.i); strings.HasSuffix(word, "_cast") && c.peek() == '<' && after < c.end && c.source.At(after) == '(' {
		t, _ := c.sub(c.i+1, after-1).typeID()
		c.i = after
		if inside := c.group(); c.values {
			return c.file.convert(inside.expression(), t)
		}
		return valueOf(t)
	}
	return unknownOperand
}

func (f *File) thisType(at place) *Type {
	for l := range f.levels(at) {
		if l.class != nil {
			method := at.owner.function()
			return l.class.qualified(method != nil && method.isConstMethod(), false)
		}
	}
	return unknown
}

func (c *cursor) lambda() operand {
	open, head := c.i, readLambdaHead(c.source, c.i)
	if head.body == 0 || c.at.owner == nil || c.pinned {
		c.i = c.end
		return unknownOperand
	}
	c.i = c.source.SkipGroup(head.body)
	return operand{typ: &Type{Kind: FunctionType, Elem: unknown, lambda: &lambda{c.at.owner, c.at.env, open}}}
}

func (c *cursor) postfix(o operand) operand {
	for {
		if c.peek() == preproc.LaunchOpen {
			c.i = min(launchEnd(c.source, c.i), c.end)
			if c.peek() != '(' && c.watching(o.nameAt) {
				return c.stop()
			}
		}
		sym := c.peek()
		if sym == '(' || sym == '{' && (o.class == typeOperand || o.class == nameOperand && len(o.refs) == 0) {
			o = c.invoke(o)
			continue
		}
		if o.class == nameOperand && c.watching(o.nameAt) {
			c.watch.found = fittingTemplates(o)
			return c.stop()
		}
		switch o = c.resolved(o); {
		case sym == '[':
			o = c.subscript(o)
		case sym == '.' || sym == preproc.Arrow:
			o = c.access(o)
		case sym.String() == "++" || sym.String() == "--":
			c.i++
			o = operand{typ: o.typ}
		default:
			return o
		}
	}
}

// fittingTemplates narrows the functions of a name that is not called to the templates, if it has template arguments.
func fittingTemplates(name operand) []ref {
	templates := slices.DeleteFunc(slices.Clone(name.refs), func(r ref) bool { return !r.isTemplate() })
	if name.hasExplicit && len(templates) > 0 {
		return templates
	}
	return name.refs
}

// launchEnd passes "<<<...>>>".
func launchEnd(s *syntax.Source, open int) int {
	for i := open + 1; ; i = s.Skip(i) {
		switch sym := s.At(i); {
		case sym == '>' && s.At(i+1) == '>' && s.At(i+2) == '>' && s.At(i+3) != '>':
			return i + 3
		case sym == 0 || sym == ';' || sym == '}':
			return i
		}
	}
}

// resolved turns a name into the value that it stands for.
func (c *cursor) resolved(o operand) operand {
	f := c.file
	switch {
	case o.class == valueOperand:
		return o
	case o.class != nameOperand:
		return unknownOperand
	case len(o.refs) == 0:
		return operand{typ: o.typ}
	}
	r := o.refs[0]
	switch {
	case r.Kind.IsFunction():
		return operand{typ: f.functionType(o.refs), refs: o.refs}
	case r.isTemplate():
		r = f.variableInstance(r, o.explicit)
	}
	r.guessed = r.guessed || len(o.refs) > 1 && r.side() != preproc.Both
	result := f.load(r, c.values)
	if r.Kind == summary.Field && !r.Flags.Has(summary.Static) && !r.writtenWith(mutableKeyword) && f.typeOf(r.Entity, r.env).Kind != Reference {
		if method := c.at.owner.function(); o.object != nil {
			result.typ = result.typ.qualified(o.object.Const, o.object.Volatile)
		} else if method != nil {
			result.typ = result.typ.qualified(method.isConstMethod(), false)
		}
	}
	return result
}

func (f *File) functionType(refs []ref) *Type {
	r := refs[0]
	if r.isTemplate() || !allSame(refs) {
		return unknown
	}
	t := &Type{Kind: FunctionType, Elem: f.typeOf(r.Entity, r.env)}
	for _, param := range r.params() {
		t.args = append(t.args, f.typeOf(param, r.env))
	}
	return t
}

// variableInstance picks the definition of a variable template or concept for some arguments.
func (f *File) variableInstance(r ref, args []*Type) ref {
	template := r.primary()
	args = f.withDefaults(template, args, r.env)
	def := f.specialize(&definition{class: template, env: f.bindWritten(template, args, r.env)}, args, r.env)
	return ref{Entity: def.class, env: def.env, guessed: r.guessed || def.guessed}
}

// load returns a variable's or enumerator's type and, if asked, its value.
func (f *File) load(r ref, values bool) operand {
	result := lvalueOf(f.typeOf(r.Entity, r.env).guessedIf(r.guessed))
	result.lvalue, result.named = r.Kind.IsObject(), f.typeOf(r.Entity, r.env).guessedIf(r.guessed)
	if bound := r.env.argument(r.Entity); bound != nil && bound.Kind == valueArg {
		return result.withValue(bound.Len, !r.guessed)
	} else if r.Kind == summary.ValueParameter {
		if result.param = bound; bound == nil {
			result.param = &Type{Kind: Dependent, Entity: r.Entity}
		} else if bound.Kind != Dependent {
			result.param = nil
		}
		return result
	}
	if !values || r.guessed {
		return result
	}
	return result.withValue(f.constantOf(r.Entity, r.env))
}

func (c *cursor) subscript(o operand) operand {
	index := c.group()
	switch o.typ.Kind {
	case Pointer, Array:
		return lvalueOf(o.typ.element())
	case ClassType:
		result, _ := c.file.overloadedOperator("[]", c.here(), o, index.expression())
		return result
	}
	return unknownOperand
}

// access reads "." or "->" and the member after it.
func (c *cursor) access(o operand) operand {
	object := o.typ
	if c.peek() == preproc.Arrow {
		object = c.file.pointee(o, c.here())
	}
	if c.watching(c.i) {
		c.watch.scope = valueOf(object)
		c.watch.scope.object = o.typ
		return c.stop()
	}
	c.i++
	return c.name(object)
}

// pointee follows "->" through any number of smart pointers.
func (f *File) pointee(o operand, at place) *Type {
	const longestChain = 8
	for i := 0; i < longestChain && o.typ.Kind == ClassType; i++ {
		next, _ := f.overloadedOperator("->", at, o)
		if next.typ.isOpaque() && len(f.member(o.typ, operatorName("->"), false)) > 0 && len(o.typ.instance.args) > 0 {
			// A smart pointer or iterator that was not understood nearly always leads to its first argument.
			return o.typ.instance.args[0].guessedIf(true)
		}
		o = next
	}
	if o.typ.Kind == Pointer || o.typ.Kind == Array {
		return o.typ.element()
	}
	return unknown
}

// invoke reads the arguments of a call or construction.
func (c *cursor) invoke(callee operand) operand {
	f, inside := c.file, c.group()
	watched := callee.class == nameOperand && c.watching(callee.nameAt)
	switch {
	case callee.class == typeOperand:
		return c.construct(callee.typ, inside)
	case callee.class == nameOperand && (len(callee.refs) == 0 || callee.refs[0].Kind.IsFunction()):
		if len(callee.refs) == 1 && !callee.refs[0].isTemplate() && !callee.unqualified && !c.values && !watched {
			r := callee.refs[0]
			return valueOf(f.typeOf(r.Entity, r.env).guessedIf(r.guessed))
		}
		args := inside.arguments()
		if callee.unqualified && !slices.ContainsFunc(callee.refs, func(r ref) bool { return r.Kind == summary.Method }) {
			callee.refs = union(callee.refs, f.associated(callee.name, args))
		}
		if callee.object == nil && len(callee.refs) > 1 && callee.refs[0].Kind == summary.Method {
			callee.object = f.thisType(c.here())
		}
		if watched {
			callee.refs = calledFrom(callee.refs, c.at.owner.function())
			f.call(callee, args, c.watch)
			return c.stop()
		}
		return f.callWith(callee, args, c.values)
	}
	switch object := c.resolved(callee); {
	case object.typ.lambda != nil:
		return valueOf(f.lambdaResult(object.typ.lambda))
	case object.typ.Kind == ClassType:
		result, _ := f.overloadedOperator("()", c.here(), append([]operand{object}, inside.arguments()...)...)
		return result
	case object.typ.decayed().Kind == Pointer && object.typ.decayed().Elem.Kind == FunctionType:
		return valueOf(object.typ.decayed().Elem.element())
	}
	return unknownOperand
}

// calledFrom puts first the declarations that are written for the caller's execution space, so that they win a tie.
func calledFrom(refs []ref, caller *Entity) []ref {
	onDevice := caller != nil && caller.Flags.Has(summary.Device|summary.Global) && !caller.Flags.Has(summary.Host)
	misfit := func(r ref) int {
		if onDevice {
			return int(preproc.Truth(!r.Flags.Has(summary.Device | summary.Global)))
		}
		return int(preproc.Truth(r.Flags&(summary.Host|summary.Device) == summary.Device))
	}
	refs = slices.Clone(refs)
	slices.SortStableFunc(refs, func(a, b ref) int { return misfit(a) - misfit(b) })
	return refs
}

func (c *cursor) construct(t *Type, inside *cursor) operand {
	switch {
	case t.Kind == templateArg:
		return valueOf(c.file.deduceClass(t, inside.arguments()))
	case !c.values || !t.isIntegral():
		return valueOf(t)
	case inside.peek() == 0:
		return valueOf(t).withValue(0, true)
	}
	return c.file.convert(inside.expression(), t)
}
