package flow

import (
	"strings"

	"cudalens/parser/builtins"
	"cudalens/parser/sema"
)

// containerSpace says where a container keeps its elements. With an allocator of its own, that could be anywhere.
func containerSpace(t *sema.Type) Space {
	space := map[string]Space{"std::vector": Pageable, "thrust::host_vector": Pageable, "thrust::device_vector": Device}[className(t)]
	if space == UnknownSpace {
		return space
	}
	if _, allocator, given := strings.Cut(t.String(), ","); given && !strings.Contains(allocator, " allocator<") {
		return UnknownSpace
	}
	return space
}

func (m *machine) newContainer(node *sema.Expr, space Space, arguments []Argument) Value {
	memory := m.allocate(node, space)
	if len(arguments) > 0 && node.Op == "(" {
		memory.lengths = []Amount{arguments[0].Amount}
		if isInteger(arguments[0].Node.Type()) && m.keepsItsLength(node.Parent) {
			memory.fixedLength = arguments[0].Amount
		}
	}
	return Value{Memory: memory}
}

// keepsItsLength reports whether the container that is declared here is only ever indexed, or asked for such as its data.
func (m *machine) keepsItsLength(declared *sema.Expr) bool {
	if !declared.Is(sema.VariableExpr) {
		return false
	}
	for use := range m.frame().body.Exprs() {
		if use == declared || !use.Is(sema.NameExpr) || use.Target() != declared.Target() {
			continue
		}
		isIndexed := use.Parent.Is(sema.SubscriptExpr)
		isAsked := use.Parent.Is(sema.MemberExpr) && builtins.KeepsLength(use.Parent.Name().String())
		if !isIndexed && !isAsked {
			return false
		}
	}
	return true
}
