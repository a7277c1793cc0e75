package simulate

import (
	"cmp"
	"math"

	"cudalens/parser/sema"
)

type operation struct {
	apply func(x, y int64) int64
	// compares says that the result is a bool, and modular that it does not depend on how the operands are converted first.
	compares, modular bool
}

var operations = map[string]operation{
	"+":   {apply: func(x, y int64) int64 { return x + y }, modular: true},
	"-":   {apply: func(x, y int64) int64 { return x - y }, modular: true},
	"*":   {apply: func(x, y int64) int64 { return x * y }, modular: true},
	"/":   {apply: func(x, y int64) int64 { return x / (y | bit(y == 0)) }},
	"%":   {apply: func(x, y int64) int64 { return x % (y | bit(y == 0)) }},
	"&":   {apply: func(x, y int64) int64 { return x & y }},
	"|":   {apply: func(x, y int64) int64 { return x | y }},
	"^":   {apply: func(x, y int64) int64 { return x ^ y }},
	"<<":  {apply: func(x, y int64) int64 { return x << uint64(y) }},
	">>":  {apply: func(x, y int64) int64 { return x >> uint64(y) }},
	"min": {apply: func(x, y int64) int64 { return min(x, y) }},
	"max": {apply: func(x, y int64) int64 { return max(x, y) }},
	"<":   {apply: func(x, y int64) int64 { return bit(x < y) }, compares: true},
	"<=":  {apply: func(x, y int64) int64 { return bit(x <= y) }, compares: true},
	">":   {apply: func(x, y int64) int64 { return bit(x > y) }, compares: true},
	">=":  {apply: func(x, y int64) int64 { return bit(x >= y) }, compares: true},
	"==":  {apply: func(x, y int64) int64 { return bit(x == y) }, compares: true},
	"!=":  {apply: func(x, y int64) int64 { return bit(x != y) }, compares: true},
}

// unsignedLong replaces the operations that differ for 64-bit values with the top bit set.
var unsignedLong = map[string]func(x, y int64) int64{
	"/":   func(x, y int64) int64 { return int64(uint64(x) / uint64(y|bit(y == 0))) },
	"%":   func(x, y int64) int64 { return int64(uint64(x) % uint64(y|bit(y == 0))) },
	">>":  func(x, y int64) int64 { return int64(uint64(x) >> uint64(y)) },
	"min": func(x, y int64) int64 { return int64(min(uint64(x), uint64(y))) },
	"max": func(x, y int64) int64 { return int64(max(uint64(x), uint64(y))) },
	"<":   func(x, y int64) int64 { return bit(uint64(x) < uint64(y)) },
	"<=":  func(x, y int64) int64 { return bit(uint64(x) <= uint64(y)) },
	">":   func(x, y int64) int64 { return bit(uint64(x) > uint64(y)) },
	">=":  func(x, y int64) int64 { return bit(uint64(x) >= uint64(y)) },
}

// zip applies a function in every thread, whether active or not.
func (m *machine) zip(a, b value, w width, apply func(x, y int64) int64) value {
	result := value{kind: integer, width: w, traits: (a.traits | b.traits) & guessed, defaults: a.defaults | b.defaults}
	if a.lanes == nil && b.lanes == nil {
		result.number = apply(a.number, b.number)
		return result
	}
	result.lanes = m.newLanes()
	switch {
	case b.lanes == nil:
		for i, x := range a.lanes {
			result.lanes[i] = apply(x, b.number)
		}
	case a.lanes == nil:
		for i, y := range b.lanes {
			result.lanes[i] = apply(a.number, y)
		}
	default:
		for i, x := range a.lanes {
			result.lanes[i] = apply(x, b.lanes[i])
		}
	}
	return result
}

func (m *machine) newLanes() []int64 {
	m.spendOnLanes(1)
	return make([]int64, m.size)
}

// perThread makes a value from a function of the thread's number.
func (m *machine) perThread(w width, of func(thread int) int64) value {
	result := value{kind: integer, width: w, lanes: m.newLanes()}
	for thread := range result.lanes {
		result.lanes[thread] = of(thread)
	}
	return result
}

// anyThread returns the first active thread whose number passes a test.
func (m *machine) anyThread(v value, test func(n int64) bool) (int, bool) {
	if v.lanes == nil {
		return m.active.first(), test(v.number)
	}
	for thread, n := range v.lanes {
		if test(n) && m.active.has(thread) {
			return thread, true
		}
	}
	return 0, false
}

// binary applies an arithmetic operator, min or max to numbers.
func (m *machine) binary(e *sema.Expr, operator string, a, b value) value {
	op, defined := operations[operator]
	switch {
	case !defined:
		return mystery
	case a.example != nil || b.example != nil:
		x, xKnown := a.exemplified()
		y, yKnown := b.exemplified()
		if xKnown && yKnown {
			return binaryUnknown(operator, a, b).withExample(m.binary(nil, operator, x, y))
		}
		return binaryUnknown(operator, a, b)
	case a.kind == fraction || b.kind == fraction:
		return binaryFraction(operator, a, b)
	case m.host != nil && (!a.isNumber() || !b.isNumber()):
		return m.host.derive(binaryUnknown(operator, a, b), operator, a, b)
	case !a.isNumber() || !b.isNumber():
		return binaryUnknown(operator, a, b)
	}
	if op.compares && operator != "==" && operator != "!=" {
		m.checkLimit(a, b)
		m.checkLimit(b, a)
	}
	w := a.width.common(b.width)
	if operator == "<<" || operator == ">>" {
		w = a.width.common(plainInt)
	} else if !op.modular {
		a, b = m.narrow(nil, a, w), m.narrow(nil, b, w)
	}
	if operator == "/" || operator == "%" {
		if _, byZero := m.anyThread(b, func(n int64) bool { return n == 0 }); byZero {
			return mystery
		}
	}
	if w == (width{64, true}) && unsignedLong[operator] != nil {
		op.apply = unsignedLong[operator]
	}
	result := m.zip(a, b, long, op.apply)
	result.fixedBits = fixedBitsOf(operator, a, b)
	if op.compares {
		result.width = boolean
		return result
	}
	if op.modular && (a.traits|b.traits)&placed != 0 && !m.standsForNegative(a) && !m.standsForNegative(b) {
		result.traits |= placed
		result.wrapped = a.wrapped
		if result.wrapped == nil {
			result.wrapped = b.wrapped
		}
	}
	return m.narrow(e, result, w)
}

// checkLimit finds an index that has wrapped, and is now compared with a 64-bit limit that its true value is below.
func (m *machine) checkLimit(index, limit value) {
	n, known := limit.constant()
	if index.wrapped != nil && known && limit.traits&guessed == 0 && index.wrapped.Exact < n {
		m.addOverflow(index.wrapped)
	}
}

func (m *machine) addOverflow(overflow *Overflow) {
	if m.block != nil && len(m.doubts) == 0 && !m.probing {
		m.block.overflows.add(overflow.Site[0].Expr, overflow)
	}
}

// standsForNegative recognises an offset such as threadIdx.x - 1, which is meant to wrap back when it is added.
func (m *machine) standsForNegative(v value) bool {
	if v.traits&placed != 0 || v.width != unsigned {
		return false
	}
	_, found := m.anyThread(v, func(n int64) bool { return n > math.MaxInt32 })
	return found
}

// narrow converts a known number to an integer type. Where a position in the grid does not fit, e is remembered as the cause.
func (m *machine) narrow(e *sema.Expr, v value, w width) value {
	if v.width == w || w.bits == 64 || w.bits > v.width.bits && (v.width.unsigned || !w.unsigned) {
		v.width = w
		return v
	}
	v.width = w
	// Only the low bits are wanted, as of a hash.
	if w.bits < 32 {
		v.wrapped = nil
	}
	fits := w.wrap(v.number) == v.number
	lowest, highest := w.wrap(w.largest()+1), w.largest()
	if w.bits == 1 {
		lowest = 0
	}
	for _, n := range v.lanes {
		if n < lowest || n > highest {
			fits = false
			break
		}
	}
	if fits {
		return v
	}
	result := m.zip(v, value{}, w, func(x, _ int64) int64 { return w.wrap(x) })
	result.wrapped = v.wrapped
	if v.traits&placed == 0 || w.bits != 32 {
		return result
	}
	thread, tooLarge := m.anyThread(v, func(n int64) bool { return n > highest })
	if tooLarge && e != nil && v.wrapped == nil {
		result.wrapped = &Overflow{Witness: m.witness(e, thread), Exact: v.at(thread), Became: result.at(thread)}
	}
	if _, tooSmall := m.anyThread(v, func(n int64) bool { return n < lowest }); !tooSmall {
		result.traits |= placed
	}
	return result
}

func binaryUnknown(operator string, a, b value) value {
	result := unknownFrom(a, b)
	// Data that equals other data, as in "x[i] == *best", tends to pick one thread.
	if operator == "==" && a.traits&b.traits&fromData != 0 {
		result.traits |= mixed
	}
	// Where all data is equal, as it is in an example, "rank += s[j] > mine" adds nothing.
	if op := operations[operator]; op.compares && a.traits.isPureData() && b.traits.isPureData() {
		return result.withExample(number(op.apply(0, 0), boolean))
	}
	if operations[operator].modular {
		return result.tracedTo(sourceOfSum(a, b))
	}
	return result
}

var fractionOperations = map[string]func(x, y float64) float64{
	"+": func(x, y float64) float64 { return x + y }, "-": func(x, y float64) float64 { return x - y },
	"*": func(x, y float64) float64 { return x * y }, "/": func(x, y float64) float64 { return x / y },
	"min": math.Min, "max": math.Max, "pow": math.Pow,
}

func binaryFraction(operator string, a, b value) value {
	x, xKnown := a.float()
	y, yKnown := b.float()
	if apply := fractionOperations[operator]; xKnown && yKnown && apply != nil {
		return fractional(apply(x, y)).dependingOn(a).dependingOn(b)
	}
	if op := operations[operator]; xKnown && yKnown && op.compares {
		return truth(op.apply(int64(cmp.Compare(x, y)), 0) != 0).dependingOn(a).dependingOn(b)
	}
	return binaryUnknown(operator, a, b)
}

// dependingOn marks a known value as resting on the guesses and defaults of another.
func (v value) dependingOn(other value) value {
	v.traits, v.defaults = v.traits|other.traits&guessed, v.defaults|other.defaults
	return v
}
