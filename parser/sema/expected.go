package sema

import (
	"cmp"
	"slices"

	"cudalens/parser/preproc"
	"cudalens/parser/summary"
	"cudalens/parser/syntax"
)

// Call is a call, construction or launch, possibly half typed.
type Call struct {
	// Candidates are functions, constructors or one macro, best first.
	Candidates []*Entity
	// Argument counts the commas before the offset. InConfig says that it lies between <<< and >>>.
	Argument int
	InConfig bool
}

// CallAt describes the innermost call whose brackets hold an offset.
func (f *File) CallAt(offset int) (Call, bool) {
	defer f.begin().end()
	w := f.written(f.Path)
	if w == nil {
		return Call{}, false
	}
	// The text as written keeps the calls of macros.
	c := f.unreadCaret(w, offset)
	const mostBrackets = 32
	for open, n := enclosingOpener(c.source, c.next), 0; open >= 0 && n < mostBrackets; open, n = enclosingOpener(c.source, open), n+1 {
		call := Call{Argument: argumentIndex(c.source, open, c.next), InConfig: c.source.At(open) == preproc.LaunchOpen}
		if open > 0 && c.source.At(open) == '(' && c.source.At(open-1).IsName() {
			if use, ok := f.useOf(w, open-1); ok && use.Entity != nil && use.Entity.Macro != nil && use.Entity.Macro.TakesArguments() {
				call.Candidates = []*Entity{use.Entity}
				return call, true
			}
		}
		inner := c
		if inner.next = open; len(w.keptAt(c.source.Tokens[open].Pos())) > 0 {
			inner.source, inner.next, inner.unread = f.own.Source, int(w.keptAt(c.source.Tokens[open].Pos())[0]), false
			inner.at = f.placeAt(f.own, inner.next)
		}
		for _, r := range f.callees(inner, call.Argument) {
			call.Candidates = append(call.Candidates, r.Entity)
		}
		if len(call.Candidates) > 0 || call.InConfig {
			return call, true
		}
	}
	return Call{}, false
}

// enclosingOpener returns the unclosed bracket or "<<<" before a token in the same statement, or -1.
func enclosingOpener(s *syntax.Source, token int) int {
	const farthest = 10_000
	for i := token - 1; i >= max(0, token-farthest); i-- {
		switch sym := s.At(i); {
		case sym == ')' || sym == ']' || sym == '}':
			i = s.Opener(i)
		case sym == ';':
			return -1
		case sym == preproc.LaunchOpen && launchEnd(s, i) >= token && (launchEnd(s, i) > token || s.At(token-1) != '>'), syntax.IsOpener(sym):
			return i
		}
	}
	return -1
}

func argumentIndex(s *syntax.Source, open, token int) (index int) {
	for _, end := range s.Items(open+1, token) {
		if end < token {
			index++
		}
	}
	return index
}

// callees returns the functions that the bracket after a caret may call, best first for the arguments before the given one.
func (f *File) callees(bracket caret, argument int) []ref {
	s, open := bracket.source, bracket.next
	end := open
	if s.At(open-1) == '>' && s.At(open-2) == '>' && s.At(open-3) == '>' {
		for i := open - 4; i > 0 && s.At(i) != ';' && end == open; i-- {
			if s.At(i) == preproc.LaunchOpen {
				end = i
			}
		}
	}
	callee := f.calleeBefore(bracket, end)
	if s.At(open) == '[' || len(callee.refs) == 0 {
		return nil
	}
	var args []operand
	if s.At(open) != preproc.LaunchOpen {
		args = (&cursor{file: f, source: s, at: bracket.at, i: open, end: len(s.Tokens), pinned: bracket.unread}).group().arguments()
	}
	args = append(args[:min(argument, len(args))], operand{typ: &Type{Kind: expansionArg, Elem: unknown}})
	all := f.rank(callee, args)
	slices.SortStableFunc(all, func(a, b candidate) int {
		tooShort := func(c candidate) int64 {
			return preproc.Truth(argument > 0 && argument >= len(c.params()) && !acceptsCount(c.Entity, argument+1))
		}
		return cmp.Compare(tooShort(a), tooShort(b))
	})
	const mostCallees = 50
	var refs []ref
	for _, c := range all[:min(len(all), mostCallees)] {
		if !slices.ContainsFunc(refs, func(r ref) bool { return r.same(c.Entity) }) {
			refs = append(refs, ref{Entity: c.Entity, env: c.bound})
		}
	}
	return refs
}

// calleeBefore returns the functions, constructors or call operators of what ends at a token.
func (f *File) calleeBefore(at caret, end int) operand {
	s, name := at.source, end-1
	if s.At(name) == '>' {
		name = angleOpener(s, name) - 1
	}
	if !s.At(name).IsName() {
		return unknownOperand
	}
	if at.at.pos = map[bool]int{true: at.at.pos, false: name}[at.unread]; at.at.owner != nil && !at.unread {
		if declared := f.declaredAt(at.at); declared != nil && declared.Kind.IsObject() {
			return operand{refs: f.constructors(f.likelyType(f.typeOf(declared, nil)))}
		} else if declared != nil {
			return unknownOperand
		}
	}
	w := f.watchName(s, at.at, &watch{at: name, lookupOnly: true}, at.unread)
	if len(w.found) == 0 || w.found[0].Kind.IsFunction() {
		return operand{refs: w.found}
	}
	r := w.found[0]
	t := f.typeOf(r.Entity, r.env).Unref()
	switch {
	case t.lambda != nil:
		return operand{refs: []ref{{Entity: f.lambdaAsFunction(r.Entity, t.lambda), env: t.lambda.env}}}
	case r.Kind.IsType() || !at.unread && at.at.initializesMember():
		return operand{refs: f.constructors(t)}
	}
	return operand{refs: f.member(t, operatorName("()"), false)}
}

// lambdaAsFunction presents a variable that holds a lambda as a function with the lambda's parameters.
func (f *File) lambdaAsFunction(variable *Entity, l *lambda) *Entity {
	function := *variable
	function.Kind, function.facts = summary.Function, &facts{params: f.lambdaParams(l)}
	return &function
}

// ExpectedAt is the type wanted at an offset by a call, assignment, initializer, comparison or return. It is never nil.
func (f *File) ExpectedAt(offset int) *Type {
	defer f.begin().end()
	c, ok := f.caretAt(offset)
	if !ok {
		return unknown
	}
	if isAccess(c.source.At(c.next - 1)) {
		c.next = chainStart(c.source, c.next-1)
	}
	if t := f.expected(c).Unref(); t.Kind <= Dependent {
		return t
	}
	return unknown
}

// expected is the type wanted of the expression that starts at a caret.
func (f *File) expected(c caret) *Type {
	s, before := c.source, c.next-1
	if !f.descend() {
		return unknown
	}
	defer f.ascend()
	switch sym := s.At(before); {
	case sym == preproc.Return && c.at.owner.function() != nil:
		return f.typeOf(c.at.owner.function(), nil)
	case sym == preproc.Case:
		return f.switchedOn(c)
	case sym == '&':
		c.next--
		if t := f.expected(c); t.Kind == Pointer {
			return t.Elem
		}
	case sym == '(' || sym == ',' || sym == '{':
		return f.expectedArgument(c)
	case sym < preproc.FirstName && (isAssignment(sym.String()) || preproc.Precedence(sym.String()) > preproc.Precedence("&&")):
		return f.typeBefore(c, before)
	}
	return unknown
}

func (f *File) switchedOn(c caret) *Type {
	if c.at.owner == nil || c.unread {
		return unknown
	}
	condition := c.at.owner.tree().At(c.next - 1).Enclosing("switch_statement").Child("condition")
	if condition == nil {
		return unknown
	}
	return c.at.owner.cursor(condition.Start(), condition.End(), nil).expression().typ
}

func (f *File) expectedArgument(c caret) *Type {
	open := enclosingOpener(c.source, c.next)
	if open < 0 {
		return unknown
	}
	argument := argumentIndex(c.source, open, c.next)
	c.next = open
	for _, r := range f.callees(c, argument) {
		if params := r.params(); argument < len(params) {
			return f.typeOf(params[argument], r.env)
		}
	}
	return unknown
}

// typeBefore returns the type of the operand or declared name that ends at a token.
func (f *File) typeBefore(c caret, end int) *Type {
	s, at := c.source, c.at
	start := operandStart(s, end)
	if start == end {
		return unknown
	}
	if at.pos = map[bool]int{true: at.pos, false: start}[c.unread]; !c.unread && at.owner != nil && f.declaredAt(at) != nil {
		return f.typeOf(f.declaredAt(at), nil)
	}
	reader := &cursor{file: f, source: s, at: at, i: chainStart(s, start), end: end, pinned: c.unread}
	if s.At(reader.i) == '.' {
		return reader.postfix(valueOf(f.initializedAt(s, at, reader.i, c.unread))).typ
	}
	return reader.unary().typ
}

// initializedAt returns the type that the braces around a designator such as ".x" initialize.
func (f *File) initializedAt(s *syntax.Source, at place, designator int, unread bool) *Type {
	open := enclosingOpener(s, designator)
	if open < 0 || s.At(open) != '{' || !f.descend() {
		return unknown
	}
	defer f.ascend()
	c := caret{source: s, next: open, at: at, unread: unread}
	if start := operandStart(s, open); start < open {
		reader := &cursor{file: f, source: s, at: at, i: chainStart(s, start), end: open, pinned: unread}
		if t, isType := reader.typeID(); isType {
			return t
		}
		return f.typeBefore(c, open)
	}
	return f.expected(c).Unref()
}
