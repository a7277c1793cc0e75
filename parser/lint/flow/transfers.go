package flow

import (
	"strings"

	"cudalens/parser/sema"
)

// Excess returns the bytes by which a transfer passes the end of its memory, and whether it is sure to.
func (t Transfer) Excess() (Amount, bool) {
	if t.Allocates || t.Pointer.Memory == nil || !t.Bytes.isPositive() {
		return Amount{}, false
	}
	size := t.Pointer.Memory.Bytes
	for _, end := range []Amount{t.Bytes.sum(t.Pointer.offset), t.Bytes.Amount} {
		if excess := end.minus(size); size.isPositive() && end.Term == size.Term && excess.isPositive() {
			return excess, true
		}
	}
	return Amount{}, false
}

// moved returns a pointer that is some bytes further on.
func (v Value) moved(bytes Amount) Value {
	offset := v.offset.sum(bytes)
	if !v.offset.valid && !v.adrift {
		offset = bytes
	}
	return Value{Memory: v.Memory, freed: v.freed, offset: offset, adrift: !offset.valid}
}

// bytesOf is the size of some elements of a type.
func bytesOf(count Amount, element *sema.Type) Amount {
	if element == nil {
		return Amount{}
	}
	if size, known := element.Size(); known {
		return count.Times(size)
	}
	return Amount{}
}

// callTransfer models the runtime's copies and fills, and reports whether the call is one.
func (m *machine) callTransfer(call *sema.Expr, name string, arguments []Argument) bool {
	to := arguments[0]
	switch strings.TrimSuffix(name, "Async") {
	case "cudaMemcpy":
		m.facts.Copies = append(m.facts.Copies, Copy{m.site(call), to.Memory, arguments[1].Memory, arguments[3]})
		m.measure(to, arguments[2])
		m.measure(arguments[1], arguments[2])
		m.transfer(call, arguments[2], to, arguments[1])
	case "cudaMemcpy2D":
		from, width, height := arguments[2], arguments[4], arguments[5]
		m.facts.Copies = append(m.facts.Copies, Copy{m.site(call), to.Memory, from.Memory, arguments[6]})
		m.transfer(call, plane(arguments[1], width, height), to)
		m.transfer(call, plane(arguments[3], width, height), from)
	case "cudaMemcpyPeer":
		m.transfer(call, arguments[4], to, arguments[2])
	case "cudaMemcpyToSymbol":
		m.transfer(call, arguments[2], m.symbolMemory(to, arguments[3]), arguments[1])
	case "cudaMemcpyFromSymbol":
		m.transfer(call, arguments[2], to, m.symbolMemory(arguments[1], arguments[3]))
	case "cudaMemset":
		m.facts.Fills = append(m.facts.Fills, Fill{m.site(call), to, arguments[1], arguments[2].Amount})
		m.measure(to, arguments[2])
		m.transfer(call, arguments[2], to)
	case "cudaMemset2D":
		m.facts.Fills = append(m.facts.Fills, Fill{m.site(call), to, arguments[2], arguments[3].Amount})
		m.transfer(call, plane(arguments[1], arguments[3], arguments[4]), to)
	default:
		return false
	}
	m.store(to.target, Value{})
	return true
}

// plane is the least that a two-dimensional transfer spans. Its last row needs no padding, and no pitch is less than the width.
func plane(pitch, width, height Argument) Argument {
	bytes := width.product(height.Amount)
	_, pitchKnown := pitch.Constant()
	if rows, known := height.Constant(); known && pitchKnown && rows > 0 {
		bytes = pitch.Times(rows - 1).sum(width.Amount)
	}
	return Argument{width.Node, Value{Amount: bytes}}
}

func (m *machine) transfer(call *sema.Expr, bytes Argument, pointers ...Argument) {
	for _, pointer := range pointers {
		if pointer.Node != nil && bytes.Node != nil {
			m.use(pointer)
			m.facts.Transfers = append(m.facts.Transfers, Transfer{Site: m.site(call), Pointer: pointer, Bytes: bytes})
		}
	}
}

// symbolMemory points into the __device__ or __constant__ variable that an argument of cudaMemcpyToSymbol names.
func (m *machine) symbolMemory(symbol, offset Argument) Argument {
	variable := symbol.Node.Target()
	size, known := symbol.Node.Type().Size()
	if variable == nil || !known || !variable.Kind.IsObject() || variable.Space() == 0 || symbol.Node.Type().Kind == sema.Pointer {
		return Argument{}
	}
	memory := &Allocation{Site: m.site(symbol.Node), Space: Device, Bytes: exactly(size)}
	memory.variable = variable
	return Argument{symbol.Node, Value{Memory: memory}.moved(offset.Amount)}
}

// measure notes a byte count that was given for a pointer.
func (m *machine) measure(pointer, size Argument) {
	if t := pointer.Node.Uncast().Type(); pointer.Memory != nil && (t.Kind == sema.Pointer || t.Kind == sema.Array) {
		pointer.Memory.addSize(Size{m.site(size.Node), size.Value, t.Elem})
	}
}
