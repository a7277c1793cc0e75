package sema

import (
	"slices"

	"cudalens/parser/preproc"
	"cudalens/parser/summary"
	"cudalens/parser/syntax"
)

// Name is one identifier in the code, and what it means there. Its methods, other than those of Range, accept nil.
type Name struct {
	syntax.Range
	// found is what the name may refer to, best first, and overloads is all that lookup gave before arguments were weighed.
	found, overloads []ref
	doubt            Doubt
	bindings         *Bindings
	// within is the class or enum in which the name was sought, and space the namespace if it is qualified with one.
	within *Type
	space  *summary.Space
	expr   *Expr
}

// String spells the name, such as "size" or "operator[]".
func (n *Name) String() string {
	if n == nil {
		return ""
	}
	name, _ := n.Source.SimpleName(n.Start)
	return name.String()
}

// Target is what the name refers to, or nil unless that is certain.
func (n *Name) Target() *Entity {
	if n.Doubt() != NoDoubt {
		return nil
	}
	return n.Likely()
}

// Likely is the best guess at what the name refers to, or nil. Nothing may be reported as wrong on its strength.
func (n *Name) Likely() *Entity {
	if n == nil || len(n.found) == 0 {
		return nil
	}
	return n.found[0].Entity
}

// Doubt says why there is no Target.
func (n *Name) Doubt() Doubt {
	if n == nil {
		return NotUnderstood
	}
	return n.doubt
}

// Within is the class or enum in which a member or a qualified name was sought, or nil.
func (n *Name) Within() *Type { return n.within }

// Expr is the node that the name is the last part of, or nil for a qualifier or a name in a type.
func (n *Name) Expr() *Expr { return n.expr }

// Bindings are the template arguments under which the body of the function that the name calls, or the kernel that it points to, runs, or nil.
func (n *Name) Bindings() *Bindings {
	if n.Target() == nil || n.bindings == nil {
		return nil
	}
	chosen := n.bindings
	f := chosen.owner.file
	defer f.begin().end()
	// Each declaration of a template has parameters of its own.
	env := chosen
	for _, other := range chosen.owner.redeclarations() {
		params := other.templateParams()
		if other.Kind.IsFunction() && other != chosen.owner && len(params) == len(chosen.args) {
			env = f.bind(other, params, chosen.args, env)
		}
	}
	return env
}

// choose narrows a name to the outcome of weighing its overloads.
func (n *Name) choose(c *choice) {
	n.found, n.doubt, n.bindings = nil, c.doubt, c.rivals[0].bound
	for _, rival := range c.rivals {
		n.found = append(n.found, rival.ref)
	}
	n.found[0].Entity = n.found[0].file.explicitSpecialization(c.rivals[0])
}

// bindKernel gives the "k<float, 16>" of "auto kernel = k<float, 16>;" its arguments, where they are all written.
func (n *Name) bindKernel(written []*Type) {
	kernel := n.Target()
	if kernel == nil || kernel.Kind != summary.Function || !kernel.Flags.Has(summary.Global) {
		return
	}
	if len(written) == len(kernel.templateParams()) && len(kernel.explicitSpecializations()) == 0 {
		n.bindings = kernel.file.bindWritten(kernel, written, nil)
	}
}

// note keeps what lookup found for the name that was just read, if the tree or a watch wants it; otherwise it returns nil.
func (c *cursor) note(name operand, scope *operand, object *Type) *Name {
	var n *Name
	switch {
	case c.watching(name.nameAt):
		n, c.watch.reached = &c.watch.Name, true
	case c.tree != nil:
		n = &Name{}
		c.tree.names = append(c.tree.names, n)
	default:
		return nil
	}
	*n = Name{Range: syntax.Range{Source: c.source, Start: name.nameAt, End: c.i}, within: object}
	n.found, n.overloads = name.refs, name.refs
	switch {
	case scope != nil && scope.class == namespaceOperand:
		n.space = scope.space
	case scope != nil:
		n.within = scope.typ
	}
	if len(name.refs) == 0 {
		n.doubt = c.absence(n, scope)
	} else {
		n.doubt = c.doubtAbout(name)
	}
	return n
}

func (c *cursor) doubtAbout(name operand) Doubt {
	first := name.refs[0]
	switch {
	case first.guessed && name.unqualified && c.comesLater(first, name.nameAt):
		return DeclaredLater
	case first.guessed:
		return Guessed
	case first.Kind.IsFunction() && !allSame(name.refs):
		return SeveralFit
	}
	return NoDoubt
}

// comesLater reports whether a function or variable is declared only below its use in a plain function.
func (c *cursor) comesLater(r ref, token int) bool {
	isBelow := r.decl.Source == c.source && int(r.decl.NameAt) > token
	atNamespaceScope := r.Kind == summary.Function || r.Kind == summary.Variable
	if !isBelow || !atNamespaceScope || c.pinned || c.at.owner.isTemplated() {
		return false
	}
	return c.file.missingHeaderDoubt(c.source, token) == NoDoubt && c.file.firstMention(r.decl.Name) == token
}

func allSame(refs []ref) bool {
	return !slices.ContainsFunc(refs[1:], func(r ref) bool { return !refs[0].same(r.Entity) })
}

// isTemplated reports whether an entity is a template or lies inside one.
func (e *Entity) isTemplated() bool {
	for ; e != nil; e = e.outer {
		if e.isTemplate() {
			return true
		}
	}
	return false
}

func isAccess(sym preproc.Sym) bool {
	return sym == '.' || sym == preproc.Arrow || sym == preproc.Scope
}
