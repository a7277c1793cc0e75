package simulate

import (
	"cudalens/parser/sema"
	"cudalens/parser/summary"
)

func (m *machine) memberAccess(e *sema.Expr) operand {
	if m.block != nil && e.Operand(0).Is(sema.NameExpr) && e.Name().String() == "y" && e.Operand(0).Name().String() == "threadIdx" {
		m.block.usesRows = true
	}
	owner := m.owner(e)
	field := e.Target()
	if field != nil && field.Kind == summary.Field && field.Flags.Has(summary.Static) {
		return m.global(field, m.shapeOf(e.Type()))
	}
	return m.member(e, owner)
}

// owner evaluates the object on the left of a "." or "->".
func (m *machine) owner(access *sema.Expr) operand {
	if left := access.Operand(0); access.Op == "->" {
		return operand{m.evaluate(left), m.shapeOf(left.Type()).element, true}
	}
	return m.place(access.Operand(0))
}

// member finds the field that e names in an object.
func (m *machine) member(e *sema.Expr, object operand) operand {
	owner := object.value
	field, s := e.Target(), m.shapeOf(e.Type())
	switch {
	case owner.memory == nil:
		m.lose(owner)
		return operand{unknownFrom(owner), s, true}
	case owner.memory.space != Private && field == nil:
		return operand{m.advance(owner, mystery, 0), s, true}
	case owner.memory.space != Private:
		offset := m.offsetOf(field, object.shape)
		if object.shape != nil {
			owner.fixedBits = max(owner.fixedBits, log2(object.shape.alignment))
		}
		return operand{m.advance(owner, number(offset, long).asConstant(), bit(offset >= 0)), s, true}
	}
	leaf := owner.memory.shape.leaf()
	c, found := cellAt(owner, leaf)
	isPlain := field == nil && leaf.class == otherClass || field != nil && m.isPlainField(field, leaf)
	if !found || !isPlain {
		m.lose(owner)
		return operand{mystery, s, true}
	}
	return operand{pointerTo(m.fieldOf(c, e.Name().String(), s)), s, true}
}

type fieldIn struct {
	field *sema.Entity
	class *shape
}

// offsetOf returns -1 where the layout is not certain.
func (w *world) offsetOf(field *sema.Entity, class *shape) int64 {
	key := fieldIn{field, class}
	offset, known := w.offsets[key]
	if known {
		return offset
	}
	if class != nil {
		offset, known = class.OffsetOf(field)
	}
	if !known {
		offset, known = field.Offset()
	}
	if !known {
		offset = -1
	}
	w.offsets[key] = offset
	return offset
}

// isPlainField rules out what shares its bytes or lives elsewhere: members of unions, references, and views of other types.
func (w *world) isPlainField(field *sema.Entity, owner *shape) bool {
	if owner.class != recordClass && owner.class != otherClass || w.factsOf(field, nil).isReference {
		return false
	}
	class := field.Parent()
	return class != nil && !class.Flags.Has(summary.Union)
}

// load reads a place. An array gives a pointer to its start.
func (m *machine) load(e *sema.Expr, at operand) value {
	if !at.isPlace || at.shape.class == arrayClass {
		return at.value
	}
	if at.shape.Volatile {
		m.signal(e)
	}
	if at.memory == nil {
		return value{kind: unknown, traits: at.traits | fromData}
	}
	m.access(e, at, Read, value{})
	if at.memory.space == Shared {
		held, known := m.content(at)
		if known {
			return held
		}
	}
	if at.memory.space != Private {
		return m.data(at)
	}
	c, found := cellAt(at.value, at.shape)
	if !found || c.get().kind == unset {
		return mystery
	}
	v := c.get()
	if v.example == &zero && at.shape.class == integerClass {
		v = m.convert(nil, v, noShape, at.shape) // It is a field of a struct that was loaded whole.
	}
	if v.kind == unknown && v.memory == nil {
		v = m.identify(e, c, at.shape)
	}
	v.defaults |= at.defaults
	return m.current(v)
}

var zero = fractional(0)

// data is what a load from shared or global memory gives.
func (m *machine) data(address operand) value {
	result := value{kind: unknown, traits: fromData | address.influence()&varies}
	if address.memory.space != Shared && m.block != nil && address.shape.class == integerClass {
		result = result.withExample(number(0, address.shape.width))
	} else if address.memory.space != Shared && m.block != nil {
		result.example = &zero
	}
	if address.kind != integer || m.host != nil {
		return result
	}
	result.symbol, result.number, result.lanes = -address.memory.id, address.number, address.lanes
	return result
}

func (m *machine) store(e *sema.Expr, at operand, v value) {
	if at.shape.Volatile {
		m.signal(e)
	}
	recorded := at.memory != nil && m.access(e, at, Write, v)
	if c, found := cellAt(at.value, at.shape); found {
		m.put(c, v)
		return
	}
	m.lose(v)
	if !recorded {
		m.forgetPointee(at.value)
	}
}
