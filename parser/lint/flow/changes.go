package flow

import (
	"cudalens/parser/sema"
	"cudalens/parser/syntax"
)

// forgetChanged forgets every value that the given code might change.
// The first round's sample stays: if the threads disagree then, they disagree.
func (m *machine) forgetChanged(trees ...*syntax.Node) {
	for _, tree := range trees {
		m.eachChanged(tree, func(p *place) {
			var firstRound *sample
			if s := m.load(p).sample; s != nil {
				firstRound = &sample{s.at, s.varies, true, s.cost}
			}
			m.store(p, Value{sample: firstRound})
		})
	}
}

func (m *machine) eachChanged(tree *syntax.Node, changed func(*place)) {
	visit := func(p *place) {
		if p != nil {
			changed(p)
		}
	}
	for node := range tree.All() {
		if !m.spend() {
			return
		}
		switch {
		case node.Is("assignment_expression"):
			visit(m.placeOf(node.Child("left")))
		case node.Is("update_expression"), node.Is("pointer_expression") && node.Operator() == "&":
			visit(m.placeOf(node.Child("argument")))
		case m.readsStream(node):
			visit(m.placeOf(node.Child("right")))
		case node.Is("declaration"):
			for _, variable := range m.file.Declared(node) {
				if isMutableReference(variable.Type()) {
					visit(m.placeOf(variable.Init()))
				}
			}
		case node.Is("call_expression"):
			callee, _ := m.file.Resolve(node)
			m.eachExposed(node, callee, visit)
		}
	}
}

// eachExposed visits the places that a call which is not followed can change.
func (m *machine) eachExposed(call *syntax.Node, callee *sema.Entity, visit func(*place)) {
	var parameters []*sema.Entity
	known := callee != nil && callee.Kind.IsFunction()
	if known {
		parameters, _ = callee.Params()
	}
	for i, argument := range call.Child("arguments").Children() {
		p := m.placeOf(argument)
		if p == nil {
			continue
		}
		visit(m.load(p).target)
		if !known || i < len(parameters) && isMutableReference(parameters[i].Type()) {
			visit(p)
		}
	}
	if method := call.Child("function"); method.Is("field_expression") && containerSpace(m.file.TypeOf(method.Child("argument"))) == UnknownSpace {
		visit(m.ownerOf(method))
	}
	if !known || !IsSystem(m.file, callee) {
		m.forgetShared()
	}
}

func isMutableReference(t *sema.Type) bool {
	return t.Kind == sema.Reference && !t.Elem.Const || t.Kind == sema.UnknownType
}
