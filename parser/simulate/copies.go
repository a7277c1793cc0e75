package simulate

import "cudalens/parser/sema"

var byteShape = integerShape("char", width{8, false})

// callCopy runs the library's functions that move memory in a kernel, and reports whether it knows the call.
func (m *machine) callCopy(name string, arguments []argument) (value, bool) {
	switch {
	case name == "swap" && len(arguments) == 2 && isScalarPlace(arguments[0].operand) && isScalarPlace(arguments[1].operand):
		values := m.valuesOf(arguments)
		m.store(arguments[0].expr, arguments[0].operand, values[1])
		m.store(arguments[1].expr, arguments[1].operand, values[0])
		return mystery, true
	case (name == "memcpy" || name == "memset") && len(arguments) == 3:
		values := m.valuesOf(arguments)
		if name == "memcpy" {
			m.touchEnds(arguments[1].expr, values[1], values[2], Read)
		}
		m.touchEnds(arguments[0].expr, values[0], values[2], Write)
		m.forgetPointee(values[0])
		return values[0], true
	}
	return value{}, false
}

func isScalarPlace(o operand) bool {
	return o.isPlace && (o.shape.class == integerClass || o.shape.class == floatClass || o.shape.class == pointerClass)
}

// touchEnds checks the first and the last of some bytes, which stand for them all. How they are moved is not known, so they have no cost.
func (m *machine) touchEnds(e *sema.Expr, start, count value, mode Mode) {
	bytes, known := count.constant()
	if !known || bytes <= 0 || start.memory == nil || start.memory.space == Private || m.probing {
		return
	}
	for _, offset := range []int64{0, bytes - 1} {
		m.check(e, operand{m.advance(start, number(offset, long).dependingOn(count), 1), byteShape, true}, mode, mystery)
	}
}
