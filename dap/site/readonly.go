package site

import (
	"slices"

	"cudalens/parser/sema"
	"cudalens/parser/summary"
	"cudalens/parser/syntax"
)

// neverChanges reports whether every mention of a local's name only copies its value. What is not known to, might not.
func (p prover) neverChanges(local *sema.Entity) bool {
	for node := range p.body.All() {
		if node.Is("identifier", "type_identifier") && node.Text() == local.Name && node.Span() != local.Location().Span && !p.copied(node) {
			return false
		}
	}
	return true
}

func (p prover) copied(use *syntax.Node) bool {
	parent := use.Parent
	switch parent.Kind {
	case "condition_clause", "unary_expression":
		return true
	case "parenthesized_expression":
		return p.copied(parent)
	case "conditional_expression":
		return use.Field == "condition" || p.copied(parent)
	case "binary_expression":
		return p.plain(parent.Child("left")) && p.plain(parent.Child("right"))
	case "subscript_argument_list":
		return p.plain(parent.Parent.Child("argument"))
	case "subscript_expression":
		return use.Field == "index" && p.plain(parent.Child("argument"))
	case "assignment_expression":
		return use.Field == "right" && p.plain(parent.Child("left"))
	case "cast_expression":
		return parent.Child("type").Child("declarator") == nil && parent.Child("type").Child("type").Is("primitive_type", "sized_type_specifier")
	case "init_declarator":
		return use.Field == "value" && p.copiesInto(parent)
	case "initializer_list":
		return parent.Parent.Is("init_declarator") && p.copiesInto(parent.Parent)
	case "argument_list":
		if parent.Parent.Is("init_declarator") {
			return p.copiesInto(parent.Parent)
		}
		return parent.Parent.Is("call_expression") && p.takesCopies(parent.Parent)
	}
	return false
}

// plain reports whether an expression's operators are the language's own, which take no references.
func (p prover) plain(expression *syntax.Node) bool {
	return slices.Contains([]sema.TypeKind{sema.Builtin, sema.Pointer, sema.Array}, p.file.TypeOf(expression).Kind)
}

func (p prover) copiesInto(declarator *syntax.Node) bool {
	for _, declared := range p.file.Declared(declarator.Parent) {
		if declarator.Span().Contains(declared.Location().Start) {
			return holdsValues(declared.Type(), 0)
		}
	}
	return false
}

// holdsValues reports whether a type is a number, or an aggregate of such with no base or constructor.
func holdsValues(t *sema.Type, depth int) bool {
	switch {
	case t.Kind == sema.Builtin || t.Kind == sema.Pointer:
		return true
	case t.Kind == sema.Array:
		return holdsValues(t.Elem, depth)
	case t.Kind != sema.ClassType || depth > 4 || t.Entity.Node().Child("body") == nil:
		return false
	}
	derived := slices.ContainsFunc(t.Entity.Node().Children(), func(n *syntax.Node) bool { return n.Is("base_class_clause") })
	return !derived && !slices.ContainsFunc(t.Entity.Members(), func(member *sema.Entity) bool {
		return member.Kind == summary.Constructor || member.Kind == summary.Field && !holdsValues(member.Type(), depth+1)
	})
}

func (p prover) takesCopies(call *syntax.Node) bool {
	callee, certainty := p.file.Resolve(call)
	if certainty != sema.Exact || !callee.Kind.IsFunction() {
		return false
	}
	parameters, _ := callee.Params()
	return !slices.ContainsFunc(parameters, func(parameter *sema.Entity) bool {
		kind := parameter.Type()
		return kind.Kind != sema.Builtin && kind.Kind != sema.Pointer
	})
}
