package sema

import (
	"cudalens/parser/preproc"
	"cudalens/parser/syntax"
)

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
	s := c.source
	start := operandStart(s, end)
	if start == end {
		return unknown
	}
	if declared := f.declaredAtCaret(c, start); declared != nil {
		return f.typeOf(declared, nil)
	}
	at := c.placeOf(start)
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
