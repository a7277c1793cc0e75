package flow

import (
	"cmp"
	"maps"

	"cudalens/parser/preproc"
	"cudalens/parser/sema"
)

// Value is what is known about an expression. The zero Value knows nothing.
type Value struct {
	Amount
	// Scaled says that a sizeof, or a number that looks like one, went into the amount.
	Scaled bool
	// Memory is what a pointer or container leads into.
	Memory *Allocation
	// PointerSize is a sizeof of a pointer that is the amount, or a factor of it.
	PointerSize *sema.Expr

	// below is a limit that the value is known to run up to.
	below  Amount
	target *place
	// offset is the least number of bytes that a pointer lies into Memory, if it was moved. adrift says by an unknown number.
	offset Amount
	adrift bool
	// freed is where Memory was released.
	freed *Site
	// fields is never changed once it is part of a Value.
	fields map[string]Value
	sample *sample
}

func number(n int64) Value {
	return Value{Amount: exactly(n), sample: &sample{at: func(*thread) int64 { return n }}}
}

var axes = [3]string{"x", "y", "z"}

// Dims reads the value as a dim3.
func (v Value) Dims() [3]Value {
	if v.fields == nil && v.valid {
		return [3]Value{v, number(1), number(1)}
	}
	return [3]Value{v.fields["x"], v.fields["y"], v.fields["z"]}
}

// maxFields bounds what is remembered of one object, since each change copies it.
const maxFields = 64

func (v Value) with(path []string, part Value) Value {
	if len(path) == 0 {
		return part
	}
	if _, known := v.fields[path[0]]; !known && len(v.fields) >= maxFields {
		return v
	}
	fields := map[string]Value{}
	maps.Copy(fields, v.fields)
	fields[path[0]] = fields[path[0]].with(path[1:], part)
	return Value{fields: fields}
}

func (v Value) isNull() bool {
	n, known := v.Constant()
	return known && n == 0
}

func (v Value) isUnknown() bool {
	return !v.valid && v.Memory == nil && v.target == nil && v.fields == nil && v.sample == nil
}

// join keeps what holds for both values. A null pointer leads nowhere, so the other side's memory stands.
func join(a, b Value) Value {
	var both Value
	if a.Equals(b.Amount) {
		both.Amount, both.Scaled = a.Amount, a.Scaled || b.Scaled
	}
	if a.sample == b.sample || both.valid {
		both.sample = a.sample
	}
	if a.freed != nil && b.freed != nil && a.Memory == b.Memory {
		both.freed = a.freed
	}
	if a.offset == b.offset {
		both.offset = a.offset
	}
	both.adrift = a.adrift || b.adrift || a.offset != b.offset
	if a.below == b.below {
		both.below = a.below
	}
	if a.target == b.target {
		both.target = a.target
	}
	switch {
	case a.Memory == b.Memory || b.isNull():
		both.Memory = a.Memory
	case a.isNull():
		both.Memory = b.Memory
	}
	if a.fields != nil && b.fields != nil {
		both.fields = map[string]Value{}
		for name, field := range a.fields {
			both.fields[name] = join(field, b.fields[name])
		}
	}
	return both
}

// combine applies a binary operator to numbers.
func combine(operator string, a, b Value) Value {
	if a.Memory != nil || b.Memory != nil {
		return Value{}
	}
	apply, known := operators[operator]
	if !known {
		return Value{}
	}
	result := Value{Scaled: a.Scaled || b.Scaled, sample: combineSamples(apply, a.sample, b.sample)}
	x, xKnown := a.Constant()
	y, yKnown := b.Constant()
	switch {
	case operator == "*":
		result.Amount, result.PointerSize = a.product(b.Amount), cmp.Or(a.PointerSize, b.PointerSize)
	// Types are not tracked, so a negative operand might really be a large unsigned one.
	case xKnown && yKnown && x >= 0 && y >= 0 && (y != 0 || operator != "/" && operator != "%"):
		result.Amount = exactly(apply(x, y))
	case operator == "/" && yKnown && y > 0 && a.valid && a.Factor%y == 0 && a.plus%y == 0:
		result.Amount = Amount{a.Factor / y, a.Term, a.plus / y, true}
	case operator == "+" && a.Term+b.Term != "":
		result.Amount = a.sum(b.Amount)
	case operator == "-" && a.Term != "":
		result.Amount = a.minus(b.Amount)
	}
	return result
}

// combineAs is combine for a result of some type, which may be a pointer.
func combineAs(t *sema.Type, operator string, a, b Value) Value {
	if operator == "+" && b.Memory != nil {
		a, b = b, a
	}
	switch isMoved := a.Memory != nil && b.Memory == nil; {
	case isMoved && operator == "+":
		return a.moved(bytesOf(b.Amount, t.Elem))
	case isMoved && operator == "-":
		return a.moved(bytesOf(b.Times(-1), t.Elem))
	}
	return combine(operator, a, b)
}

var operators = map[string]func(x, y int64) int64{
	"+":  func(x, y int64) int64 { return x + y },
	"-":  func(x, y int64) int64 { return x - y },
	"*":  func(x, y int64) int64 { return x * y },
	"/":  func(x, y int64) int64 { return x / max(y, 1) },
	"%":  func(x, y int64) int64 { return x % max(y, 1) },
	"&":  func(x, y int64) int64 { return x & y },
	"|":  func(x, y int64) int64 { return x | y },
	"^":  func(x, y int64) int64 { return x ^ y },
	"<<": func(x, y int64) int64 { return x << (y & 63) },
	">>": func(x, y int64) int64 { return x >> (y & 63) },
	"<":  func(x, y int64) int64 { return preproc.Truth(x < y) },
	"<=": func(x, y int64) int64 { return preproc.Truth(x <= y) },
	">":  func(x, y int64) int64 { return preproc.Truth(x > y) },
	">=": func(x, y int64) int64 { return preproc.Truth(x >= y) },
	"==": func(x, y int64) int64 { return preproc.Truth(x == y) },
	"!=": func(x, y int64) int64 { return preproc.Truth(x != y) },
	"&&": func(x, y int64) int64 { return preproc.Truth(x != 0 && y != 0) },
	"||": func(x, y int64) int64 { return preproc.Truth(x != 0 || y != 0) },
	// These two stand for the functions of the same name.
	"min": func(x, y int64) int64 { return min(x, y) },
	"max": func(x, y int64) int64 { return max(x, y) },
}
