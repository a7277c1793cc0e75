package simulate

// advance moves a pointer by a number of elements of some size.
func (m *machine) advance(pointer, count value, size int64) value {
	result := unknownFrom(pointer, count)
	switch {
	case size == 0:
		result = mystery
	case pointer.memory == nil:
	case pointer.kind == integer && count.isNumber():
		result = m.zip(pointer, count, long, func(offset, n int64) int64 { return offset + n*size })
		result.fixedBits = min(pointer.fixedBits, fixedBitsOf("*", count, number(size, long).asConstant()))
		result.wrapped = count.wrapped
		if result.wrapped == nil {
			result.wrapped = pointer.wrapped
		}
	case pointer.example != nil || count.example != nil:
		start, _ := pointer.exemplified()
		steps, _ := count.exemplified()
		result = result.withExample(m.advance(start, steps, size))
	}
	result.memory = pointer.memory
	return result
}

// comparePointers subtracts or compares two values of which at least one points into known memory.
func (m *machine) comparePointers(operator string, a, b value, size int64) value {
	if a.memory == nil {
		a, b, size = b, a, 0
	}
	if n, known := b.constant(); known && n == 0 && (operator == "==" || operator == "!=") {
		return m.binary(nil, operator, m.test(a), truth(false))
	}
	if a.memory != b.memory || a.kind != integer || b.kind != integer || operator == "-" && size == 0 {
		return mystery
	}
	a.memory, b.memory = nil, nil
	if operator == "-" {
		return m.binary(nil, "/", m.binary(nil, "-", a, b), number(size, long))
	}
	return m.binary(nil, operator, a, b)
}
