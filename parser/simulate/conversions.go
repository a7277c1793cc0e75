package simulate

import (
	"math"

	"cudalens/parser/sema"
)

// test converts a value to a condition.
func (m *machine) test(v value) value {
	switch {
	case v.memory != nil && v.memory.mayBeNull:
		return value{kind: unknown}
	case v.memory != nil:
		return truth(true)
	case v.kind == fraction:
		x, _ := v.float()
		return truth(x != 0).dependingOn(v)
	case v.kind != integer:
		result := unknownFrom(v)
		result.verdict = v.verdict
		if v.example != nil && v.example.memory == nil {
			result = result.withExample(m.test(*v.example))
		}
		return result
	}
	return m.narrow(nil, v, boolean)
}

// convert gives a value a type, as an initialization or a cast does.
func (m *machine) convert(e *sema.Expr, v value, from, to *shape) value {
	switch {
	case v.kind == unset:
	case to.class == integerClass && to.width == boolean:
		return m.test(v)
	case v.example != nil && (to.class == integerClass || to.class == floatClass) && v.memory == nil:
		return v.withExample(m.convert(nil, *v.example, from, to))
	case to.class == integerClass && v.isNumber():
		return m.narrow(e, v, to.width)
	case to.class == integerClass && v.kind == fraction:
		if x, _ := v.float(); math.Abs(x) < 1<<62 {
			return number(to.width.wrap(int64(x)), to.width).dependingOn(v)
		}
		return mystery
	case to.class == integerClass && v.symbol == ownNumbers:
		return unknownFrom(v) // Rounding may make them equal again.
	case to.class == integerClass && v.memory != nil:
		m.lose(v)
		return mystery
	case to.class == floatClass && v.kind != unknown:
		return toFraction(v, to)
	case to.class == pointerClass && from.class == recordClass:
		return m.callConversion(e, v, from)
	case to.holder == vector && from.holder == vector:
		return m.newHolder(lengthField, lengthShape, m.heldBy(v, lengthField))
	case to.isDim3() && v.kind != composite && from.class != recordClass:
		return m.newDim3(v)
	case to.class == recordClass && v.kind != composite && v.kind != unknown, to.class == integerClass && v.kind == composite:
		m.lose(v)
		return unknownFrom(v)
	}
	return v
}

func toFraction(v value, to *shape) value {
	x, known := v.float()
	if !known {
		return unknownFrom(v).tracedTo(v)
	}
	if to.size == 4 {
		x = float64(float32(x))
	}
	return fractional(x).dependingOn(v)
}
