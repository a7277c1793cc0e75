package simulate

import (
	"math"

	"cudalens/parser/sema"
)

// kind says how much of a value is known.
type kind uint8

const (
	// unset is what a variable holds before its first assignment.
	unset kind = iota
	unknown
	// integer is a number, or with a memory, a pointer that many bytes into it.
	integer
	// fraction is a floating-point number that all threads share, as in ceil(n / 256.0).
	fraction
	// composite is an object of a class, a lambda, a kernel or a cooperative group.
	composite
)

// traits say what went into a value. An unknown value with none is the same in all threads, and given from outside.
type traits uint8

const (
	varies traits = 1 << iota
	// fromData marks what was loaded from memory, and so can be anything.
	fromData
	// mixed marks data that was combined with a thread's own numbers, as in "owner[i] == threadIdx.x", and so may single it out.
	mixed
	// opaque marks the result of something that is not modelled. Nothing is concluded from it.
	opaque
	// guessed marks what rests on a number chosen for an unknown one.
	guessed
	// placed marks sums and products of blockIdx or of a long loop's counter, whose overflow is never intended.
	placed
)

// value is what an expression gives in every thread of the block. It is immutable, apart from the fields of its object.
type value struct {
	kind   kind
	traits traits
	width  width
	// fixedBits counts the lowest bits of an integer or a pointer that the compiler knows.
	fixedBits uint8
	// symbol is equal in values that are sure to be equal although unknown. A negative one is a trace.
	symbol int32
	// number holds for all threads unless lanes has one for each. In an unknown value, they belong to its trace.
	number int64
	lanes  []int64
	memory *memory
	object *object
	// defaults has a bit for each choice of host code that the value depends on, such as keeping n = 1024 when argc is unknown.
	defaults uint64
	// example is what an unknown value comes to for one possible input, in which global memory is zero.
	example *value
	// verdict has the threads in which an unknown condition is decided all the same.
	verdict *verdict
	// wrapped is the overflow that spoiled this value, if one did.
	wrapped   *Overflow
	undefined *undefined
}

// object is the content of a composite.
type object struct {
	// fields are made when first named, holding rest.
	fields map[string]*memory
	rest   value
	// A lambda has its expression and the frame that it captured.
	lambda *sema.Expr
	frame  *frame
	// kernel is the name of one that a pointer leads to.
	kernel *sema.Expr
	// group is the number of threads in a cooperative group, or one of the groups whose size is not fixed.
	group int64
}

var mystery = value{kind: unknown, traits: opaque | varies}

func number(n int64, w width) value { return value{kind: integer, number: n, width: w} }

func truth(holds bool) value { return number(bit(holds), boolean) }

func bit(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

func fractional(x float64) value { return value{kind: fraction, number: int64(math.Float64bits(x))} }

func pointerTo(target *memory) value {
	pointer := value{kind: integer, width: long, memory: target}
	if target.space == Shared {
		pointer.fixedBits = log2(widestRequest)
	}
	return pointer
}

func (v value) at(thread int) int64 {
	if v.lanes != nil {
		return v.lanes[thread]
	}
	return v.number
}

func (v value) isNumber() bool { return v.kind == integer && v.memory == nil }

// constant returns a number that all threads share.
func (v value) constant() (int64, bool) { return v.number, v.isNumber() && v.lanes == nil }

func (v value) float() (float64, bool) {
	if v.kind == fraction {
		return math.Float64frombits(uint64(v.number)), true
	}
	n, known := v.constant()
	return float64(n), known
}

// influence is what a value adds to the traits of an unknown result.
func (v value) influence() traits {
	switch {
	case v.kind == unset:
		return opaque | varies
	case v.kind == composite:
		return v.object.influence()
	case v.kind == integer && v.lanes != nil:
		return v.traits&guessed | varies | mixed
	}
	return v.traits &^ placed
}

func (o *object) influence() (all traits) {
	if o.rest.kind != unset {
		all = o.rest.influence()
	}
	for _, field := range o.fields {
		all |= field.rest.traits
		for _, cell := range field.cells {
			all |= cell.influence()
		}
	}
	return all
}

// unknownFrom is the result of a computation that is not followed.
func unknownFrom(operands ...value) value {
	result := value{kind: unknown}
	for _, operand := range operands {
		result.traits |= operand.influence()
		result.undefined = result.undefined.with(operand.undefined)
	}
	return result
}

// exemplified returns a known value as it is, and the example of an unknown one, if it has one.
func (v value) exemplified() (value, bool) {
	if v.example != nil {
		return *v.example, true
	}
	return v, v.kind == integer || v.kind == fraction
}

// withExample keeps an example only if it is known.
func (v value) withExample(example value) value {
	v.example = nil
	if v.kind == unknown && v.traits&opaque == 0 && (example.kind == integer || example.kind == fraction) {
		v.example = &example
	}
	return v
}

// isPureData reports whether each thread's value depends only on what it loaded, so that some input makes any two agree.
func (t traits) isPureData() bool { return t&(fromData|mixed|opaque) == fromData }

func (v value) sameAs(other value) bool {
	sameLanes := len(v.lanes) == len(other.lanes) && (v.lanes == nil || &v.lanes[0] == &other.lanes[0])
	identified := v.kind != unknown || v.symbol != 0 && v.symbol == other.symbol
	return v.kind == other.kind && identified && v.number == other.number && sameLanes && v.memory == other.memory && v.object == other.object
}

// width is an integer type.
type width struct {
	bits     uint8
	unsigned bool
}

var (
	boolean  = width{1, true}
	plainInt = width{32, false}
	unsigned = width{32, true}
	long     = width{64, false}
)

func (w width) wrap(n int64) int64 {
	switch {
	case w.bits == 1:
		return bit(n != 0)
	case w.unsigned:
		return int64(uint64(n) << (64 - w.bits) >> (64 - w.bits))
	}
	return n << (64 - w.bits) >> (64 - w.bits)
}

func (w width) largest() int64 {
	if w.unsigned && w.bits < 64 {
		return 1<<w.bits - 1
	}
	return math.MaxInt64 >> (64 - w.bits)
}

// common applies the usual arithmetic conversions.
func (w width) common(other width) width {
	result := plainInt
	for _, side := range [...]width{w, other} {
		if side.bits > result.bits || side.bits == result.bits && side.unsigned {
			result = side
		}
	}
	return result
}
