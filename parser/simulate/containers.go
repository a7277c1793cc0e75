package simulate

import (
	"slices"

	"cudalens/parser/builtins"
	"cudalens/parser/sema"
)

// Host code often keeps its sizes and its device memory in the library's classes. A vector is followed as an object with one field, its
// length, and a smart pointer as one that holds the pointer. A method that is not known loses them, as it does any object.

const lengthField, pointerField = "length", "pointer"

var (
	vectors       = []string{"std::vector", "thrust::host_vector", "thrust::device_vector", "thrust::universal_vector"}
	smartPointers = []string{"std::unique_ptr", "std::shared_ptr", "thrust::device_ptr"}
	lengthShape   = integerShape("unsigned long", width{64, true})
)

// holder says which of those classes a type is.
type holder uint8

const (
	noHolder holder = iota
	vector
	smartPointer
)

func holderOf(t *sema.Type) holder {
	if t.Kind != sema.ClassType || t.Entity == nil {
		return noHolder
	}
	switch name := t.Entity.QualifiedName(); {
	case slices.Contains(vectors, name):
		return vector
	case slices.Contains(smartPointers, name):
		return smartPointer
	}
	return noHolder
}

// staysWithinVector recognises "v[i]", "v.size()" and their kin, none of which changes what is followed of v.
func (w *world) staysWithinVector(access *sema.Expr) bool {
	isKeeper := access.Is(sema.SubscriptExpr) || access.IsOp(sema.MemberExpr, ".") && builtins.KeepsLength(access.Name().String())
	return isKeeper && w.shapeOf(access.Operand(0).Type()).holder == vector
}

func (m *machine) newHolder(field string, s *shape, v value) value {
	result := cell{m.newVariable("", noShape), 0}
	m.put(cell{m.fieldOf(result, field, s), 0}, v)
	return result.get()
}

func (m *machine) heldBy(holder value, field string) value {
	if !holder.isRecord() || holder.object.fields[field] == nil {
		return mystery
	}
	return m.identifyAt(cell{holder.object.fields[field], 0})
}

// constructHolder follows "vector<T>(n)", "vector<T>(n, x)", a copy of any vector, and "unique_ptr<T, D>(p, deleter)".
func (m *machine) constructHolder(e *sema.Expr, s *shape, arguments []argument) value {
	values := m.valuesOf(arguments)
	for _, v := range values {
		m.lose(v)
	}
	switch {
	case len(values) == 0:
	case s.holder == smartPointer && values[0].memory != nil && values[0].memory.space == Global:
		return m.newHolder(pointerField, noShape, values[0])
	case s.holder == vector && arguments[0].shape.holder == vector:
		return m.newHolder(lengthField, lengthShape, m.heldBy(values[0], lengthField))
	case s.holder == vector && (e.Op == "(" || e.Is(sema.CallExpr)) && arguments[0].shape.class == integerClass:
		return m.newHolder(lengthField, lengthShape, m.convert(e, values[0], noShape, lengthShape))
	}
	return mystery
}

// callHolder runs a method of a vector or a smart pointer, and reports whether it knows it.
func (m *machine) callHolder(e *sema.Expr, receiver operand, arguments []argument) (value, bool) {
	name, isVector := e.Name().String(), receiver.shape.holder == vector
	switch {
	case name == "get" && !isVector:
		return m.rawPointer(m.load(nil, receiver)), true
	case !isVector:
		return value{}, false
	case name == "size":
		return m.heldBy(m.load(nil, receiver), lengthField), true
	case name == "data":
		return m.dataOf(e, receiver), true
	case name == "resize" && len(arguments) > 0:
		m.store(nil, receiver, m.constructHolder(e, receiver.shape, arguments))
		return mystery, true
	}
	return mystery, builtins.KeepsLength(name)
}

// dataOf returns a device_ptr to a vector's elements. Those of any other vector are not followed.
func (m *machine) dataOf(e *sema.Expr, at operand) value {
	element := m.shapeOf(at.shape.Argument(0))
	if at.shape.Entity.Name != "device_vector" || element.size == 0 || element.assumed || at.memory == nil {
		return mystery
	}
	bytes := m.binary(nil, "*", m.heldBy(m.load(nil, at), lengthField), number(element.size, long))
	return m.newHolder(pointerField, noShape, m.allocate(e, bytes))
}

// castToRaw follows thrust::raw_pointer_cast, of a device_ptr or of "&v[0]".
func (m *machine) castToRaw(pointer argument) value {
	element := pointer.expr.Operand(0)
	if !pointer.expr.IsOp(sema.UnaryExpr, "&") || !element.Is(sema.SubscriptExpr) || !m.staysWithinVector(element) {
		return m.rawPointer(m.valueOf(pointer))
	}
	index, constant := element.Operand(1).Value()
	if !constant || index != 0 {
		return mystery
	}
	return m.rawPointer(m.dataOf(element, m.place(element.Operand(0))))
}

func (m *machine) rawPointer(p value) value {
	if p.memory != nil {
		return p
	}
	return m.heldBy(p, pointerField)
}
