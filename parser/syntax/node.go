// Package syntax parses macro-expanded tokens into an immutable tree, and is the only user of tree-sitter.
//
// The grammar sees one declaration or statement at a time, rendered without what it cannot read: CUDA keywords,
// attributes, most specifiers, template heads, and the bodies of classes and enums. Blocks are parsed when first
// visited. So a mistake costs one statement, and a header costs only the declarations that a query needs.
package syntax

import (
	"iter"
	"slices"
	"sort"
	"sync"

	"cudalens/parser/preproc"
	"cudalens/shared/source"
)

// Node is a named node of tree-sitter's C++ grammar. All methods accept a nil node.
type Node struct {
	// Kind is the grammar's name, such as "call_expression", or one of ours: "launch_expression", with the fields
	// function, config and arguments, and "asm_expression", whose children are its operands.
	Kind string
	// Field is the role in the parent, such as "condition", or "".
	Field  string
	Parent *Node
	Source *Source

	start, end int32
	broken     bool
	depth      uint16
	children   []*Node
	// unparsed is set for a block, whose children are made on demand.
	unparsed *sync.Once
}

// Children returns the named children in source order.
func (n *Node) Children() []*Node {
	if n == nil {
		return nil
	}
	if n.unparsed != nil {
		n.unparsed.Do(n.parseStatements)
	}
	return n.children
}

// Child returns the first child with a field name, or nil.
func (n *Node) Child(field string) *Node {
	for _, child := range n.Children() {
		if child.Field == field {
			return child
		}
	}
	return nil
}

// First returns the first child, or nil.
func (n *Node) First() *Node {
	if children := n.Children(); len(children) > 0 {
		return children[0]
	}
	return nil
}

// Last returns the last child, or nil.
func (n *Node) Last() *Node {
	if children := n.Children(); len(children) > 0 {
		return children[len(children)-1]
	}
	return nil
}

// Is reports whether the node exists and has one of the kinds.
func (n *Node) Is(kinds ...string) bool { return n != nil && slices.Contains(kinds, n.Kind) }

// Enclosing returns the nearest proper ancestor of one of the kinds, or nil.
func (n *Node) Enclosing(kinds ...string) *Node {
	for n != nil {
		if n = n.Parent; n.Is(kinds...) {
			break
		}
	}
	return n
}

// All yields the node and its descendants in source order.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { _ = n == nil || n.walk(yield) }
}

func (n *Node) walk(yield func(*Node) bool) bool {
	return yield(n) && !slices.ContainsFunc(n.Children(), func(child *Node) bool { return !child.walk(yield) })
}

// Start is the index of the node's first token in its Source.
func (n *Node) Start() int { return int(n.start) }

// End is the index after the node's last token. A name that is still to be typed has no tokens.
func (n *Node) End() int { return int(n.end) }

// Tokens returns the node's tokens, those that the grammar did not see among them.
func (n *Node) Tokens() []preproc.Token {
	if n == nil {
		return nil
	}
	return n.Source.Tokens[n.start:n.end]
}

// At returns the innermost node that holds a token, or n itself.
func (n *Node) At(token int) *Node {
	for {
		children := n.Children()
		i := sort.Search(len(children), func(i int) bool { return children[i].End() > token })
		if i == len(children) || children[i].Start() > token {
			return n
		}
		n = children[i]
	}
}

// Name returns the symbol that a name node spells, such as "size", "operator[]" or "~Buffer".
func (n *Node) Name() preproc.Sym {
	if len(n.Tokens()) == 0 {
		return 0
	}
	name, _ := n.Source.SimpleName(n.Start())
	return name
}

// Operator returns the operator of a unary, pointer, update, binary, assignment or field expression.
func (n *Node) Operator() string {
	first := n.First()
	switch {
	case first == nil:
		return ""
	case first.start > n.start:
		return n.Source.At(n.Start()).String()
	}
	operator, next := n.Source.At(first.End()), n.Source.At(first.End()+1).String()
	if operator == '>' && (next == ">" || next == ">=") {
		return ">" + next
	}
	return operator.String()
}

// Text spells the node's tokens after macro expansion.
func (n *Node) Text() string { return preproc.Spell(n.Tokens()) }

// Location is the node's place in the original text. What a macro's body produced lies at the macro's use.
func (n *Node) Location() source.Location {
	if n == nil || len(n.Source.Tokens) == 0 {
		return source.Location{}
	}
	if n.start < n.end {
		return n.Source.Location(n.Start(), n.End())
	}
	before := n.Source.Location(max(n.Start()-1, 0), n.Start())
	before.Start = before.End
	return before
}

// Span is Location without the path.
func (n *Node) Span() source.Span { return n.Location().Span }

// FromMacro reports whether the node starts or ends in a macro's body, so that its text cannot be edited in place.
func (n *Node) FromMacro() bool {
	tokens := n.Tokens()
	return len(tokens) > 0 && (tokens[0].Expanded() || tokens[len(tokens)-1].Expanded())
}

// Side says for which compilation passes the node is live.
func (n *Node) Side() preproc.Side {
	if tokens := n.Tokens(); len(tokens) > 0 {
		return tokens[0].Side()
	}
	return preproc.Both
}

// Broken reports whether the statement or declaration that holds the node did not parse cleanly.
func (n *Node) Broken() bool { return n != nil && n.broken }
