package simulate

import "math"

// Threads that store one value in one place do no harm, so it matters whether unknown values differ. A trace says so: its symbol names
// the memory that the value was loaded from, and its lanes are the offsets. Threads whose offsets differ can hold different values.

// ownNumbers is the trace of a value such as "0.5f * threadIdx.x". Its lanes are the numbers that it was made from.
const ownNumbers = math.MinInt32

// trace returns the symbol of a value's trace, or 0.
func (v value) trace() int32 {
	switch {
	case v.isNumber() && v.lanes != nil:
		return ownNumbers
	case v.kind == unknown && v.symbol < 0:
		return v.symbol
	}
	return 0
}

// isComparableTo reports whether two values are equal in just those threads in which their numbers are.
func (v value) isComparableTo(other value) bool {
	return v.kind == other.kind && (v.kind == integer || v.kind == fraction || v.symbol < 0 && v.symbol == other.symbol)
}

func (v value) tracedTo(source value) value {
	if source.trace() != 0 {
		v.symbol, v.number, v.lanes = source.trace(), source.number, source.lanes
	}
	return v
}

// sourceOfSum returns the operand whose differences a sum or product keeps. There is none where the other could cancel them,
// as in "x[t] + x[t ^ 1]" or "v + __shfl_xor_sync(mask, v, 1)".
func sourceOfSum(a, b value) value {
	if a.trace() == 0 || a.lanes == nil && b.trace() != 0 {
		a, b = b, a
	}
	x, isKnown := b.float()
	isUniform := isKnown && x != 0 || b.kind == unknown && b.traits == 0
	if isUniform || b.trace() != 0 && b.trace() != a.trace() {
		return a
	}
	return value{}
}
