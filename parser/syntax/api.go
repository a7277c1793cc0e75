// Package syntax parses declarations.
package syntax

import (
	"iter"

	"cudalens/shared/source"
)

// Node is a named node of tree-sitter's C++ grammar, over macro-expanded tokens.
type Node struct {
	// Kind is the grammar's name, such as "call_expression", or "launch_expression" (fields function, config, arguments) or "asm_expression".
	Kind string
	// Field is the role in the parent, such as "condition", or "".
	Field  string
	Parent *Node
}

// Children returns the named children. All methods accept a nil node.
func (n *Node) Children() []*Node { return nil }

// Child returns the first child with a field name, or nil.
func (n *Node) Child(field string) *Node { return nil }

// Is reports whether the node exists and has one of the kinds.
func (n *Node) Is(kinds ...string) bool { return false }

// Enclosing returns the nearest proper ancestor of one of the kinds, or nil.
func (n *Node) Enclosing(kinds ...string) *Node { return nil }

// All yields the node and its descendants in source order.
func (n *Node) All() iter.Seq[*Node] { return func(func(*Node) bool) {} }

// Operator returns the operator of a unary, pointer, update, binary, assignment or field expression.
func (n *Node) Operator() string { return "" }

// Text spells the node's tokens after macro expansion.
func (n *Node) Text() string { return "" }

// Location is the node's place in the original text. What a macro's body produced lies at the macro's use.
func (n *Node) Location() source.Location { return source.Location{} }

// Span is Location without the path.
func (n *Node) Span() source.Span { return source.Span{} }

// FromMacro reports whether the node starts or ends in a macro's body, so that its text cannot be edited in place.
func (n *Node) FromMacro() bool { return false }

// Broken reports whether the statement or declaration that holds the node did not parse cleanly.
func (n *Node) Broken() bool { return false }
