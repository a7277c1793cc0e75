package simulate

import (
	"math"
	"math/bits"
	"regexp"
	"strings"

	"cudalens/parser/sema"
)

// ordering matches the names and instructions that may make one thread wait for another, or move memory in the background.
var ordering = regexp.MustCompile(`(?i)sync|bar|wait|fence|arrive|commit|acquire|release|atom|cp\.|wgmma|` +
	`\b((un)?lock|red|elect|exit|trap|bra)\b`)

func (w *world) mayOrderMemory(text string) bool {
	orders, known := w.ordering[text]
	if !known {
		orders = ordering.MatchString(text)
		w.ordering[text] = orders
	}
	return orders
}

// twoOperands are the library's spellings of what binary can do.
var twoOperands = map[string]string{
	"min": "min", "umin": "min", "fmin": "min", "fminf": "min", "max": "max", "umax": "max", "fmax": "max", "fmaxf": "max",
	"__mul24": "*", "__umul24": "*",
}

var integerFunctions = map[string]func(n int64) int64{
	"abs":    func(n int64) int64 { return max(n, -n) },
	"__popc": func(n int64) int64 { return int64(bits.OnesCount32(uint32(n))) },
	"__clz":  func(n int64) int64 { return int64(bits.LeadingZeros32(uint32(n))) },
	"__ffs":  func(n int64) int64 { return int64(bits.TrailingZeros32(uint32(n))+1) % 33 },
}

var fractionFunctions = map[string]func(x float64) float64{
	"ceil": math.Ceil, "floor": math.Floor, "round": math.Round, "sqrt": math.Sqrt, "log2": math.Log2,
}

// callLibrary runs a function of the toolkit or the C library, and reports whether it knows it.
func (m *machine) callLibrary(e *sema.Expr, arguments []argument) (value, bool) {
	name, count := e.Name().String(), len(arguments)
	// The float and the fast form of a function, such as log2f and __log2f, give the same small whole numbers.
	mathName := strings.TrimSuffix(strings.TrimPrefix(name, "__"), "f")
	switch {
	case twoOperands[name] != "" && count == 2:
		return m.binary(e, twoOperands[name], m.valueOf(arguments[0]), m.valueOf(arguments[1])), true
	case mathName == "pow" && count == 2:
		return binaryFraction("pow", m.valueOf(arguments[0]), m.valueOf(arguments[1])), true
	case integerFunctions[name] != nil && count == 1:
		v := m.valueOf(arguments[0])
		if !v.isNumber() {
			return unknownFrom(v), true
		}
		return m.zip(v, value{}, v.width.common(plainInt), func(n, _ int64) int64 { return integerFunctions[name](n) }), true
	case fractionFunctions[mathName] != nil && count == 1:
		v := m.valueOf(arguments[0])
		if x, known := v.float(); known {
			return fractional(fractionFunctions[mathName](x)).dependingOn(v), true
		}
		return unknownFrom(v), true
	case strings.HasPrefix(name, "make_") && count >= 2 && count <= 4 && vectorType.MatchString(name):
		return m.newVector(e, m.valuesOf(arguments)), true
	case (name == "__builtin_expect" || name == "__builtin_assume_aligned") && count > 0:
		return m.valueOf(arguments[0]), true
	}
	switch name {
	case "exit", "abort", "_exit", "terminate", "__trap", "__assert_fail", "__builtin_trap", "__builtin_unreachable":
		m.abort()
		return mystery, true
	case "printf", "fprintf", "__builtin_assume", "__nanosleep":
		m.valuesOf(arguments)
		return mystery, true
	}
	if m.host != nil {
		return m.callRuntime(e, name, arguments)
	}
	return m.callIntrinsic(e, name, arguments)
}

// cachedAccesses are the loads and stores with a cache hint.
var cachedAccesses = regexp.MustCompile(`^__(ldg|ldc[agsv]|ldlu|stc[gs]|stw[bt])$`)

func (m *machine) callIntrinsic(e *sema.Expr, name string, arguments []argument) (value, bool) {
	pointee := func() operand { return operand{m.valueOf(arguments[0]), arguments[0].shape.element, true} }
	switch count := len(arguments); {
	case strings.HasPrefix(name, "__syncthreads"):
		result := unknownFrom(m.valuesOf(arguments)...)
		result.traits &^= varies
		m.barrier()
		return result, true
	case name == "__syncwarp":
		m.syncWarp(e, append(m.valuesOf(arguments), number(math.MaxUint32, unsigned))[0])
		return mystery, true
	case strings.HasPrefix(name, "__threadfence"):
		m.fence()
		return mystery, true
	case name == "__activemask":
		return m.activeMask(), true
	case warpIntrinsic.MatchString(name) && count >= 2:
		return m.callWarp(e, name, m.valuesOf(arguments)), true
	case strings.HasPrefix(name, "atomic") && count >= 2:
		return m.atomic(e, name, pointee(), m.valuesOf(arguments[1:])), true
	case cachedAccesses.MatchString(name) && count == 1:
		return m.load(e, pointee()), true
	case cachedAccesses.MatchString(name) && count == 2:
		m.store(e, pointee(), m.valueOf(arguments[1]))
		return mystery, true
	case strings.HasSuffix(name, "matrix_sync") || name == "mma_sync":
		// These read or write a tile in a layout that is not public, and order nothing beyond their warp.
		m.valuesOf(arguments[min(1, count):])
		if name == "store_matrix_sync" {
			m.forgetShared()
		}
		m.syncLanes(number(math.MaxUint32, unsigned))
		return mystery, true
	case name == "swap" || name == "memcpy" || name == "memset":
		return m.callCopy(name, arguments)
	}
	return m.callGroupFunction(e, name, arguments)
}

var vectorType = regexp.MustCompile(`^make_u?(char|short|int|long|longlong|float|double)[234]$`)

func (m *machine) newVector(e *sema.Expr, parts []value) value {
	s := m.shapeOf(e.Type())
	fields := plainFields(s)
	if len(fields) != len(parts) {
		return unknownFrom(parts...)
	}
	result := cell{m.newVariable("", s), 0}
	for i, field := range fields {
		to := m.factsOf(field, nil).shape
		m.put(cell{m.fieldOf(result, field.Name, to), 0}, m.convert(e, parts[i], noShape, to))
	}
	return result.get()
}

func (m *machine) atomic(e *sema.Expr, name string, target operand, operands []value) value {
	m.signal(e)
	old := mystery
	if target.memory != nil {
		m.access(e, target, Atomic, unknownFrom(operands...))
		if target.memory.space == Shared && strings.HasPrefix(name, "atomicAdd") {
			old = m.tickets(target, operands[0])
		}
	}
	m.forgetPointee(target.value)
	// These two make locks, under which plain accesses are safe.
	if strings.HasPrefix(name, "atomicCAS") || strings.HasPrefix(name, "atomicExch") {
		m.unmodelled()
	}
	return old
}

var laneRegister = regexp.MustCompile(`^"\s*mov\.[ubs]32\s+%0\s*,\s*%+laneid\s*;\s*"$`)

func (m *machine) asm(e *sema.Expr) {
	result := mystery
	if m.block != nil && laneRegister.MatchString(e.Op) {
		result = m.perThread(unsigned, func(thread int) int64 { return int64(thread % WarpSize) })
	}
	for _, operand := range e.Operands {
		if strings.ContainsAny(operand.Op, "=+") {
			target := m.place(operand.Operand(0))
			m.store(operand.Operand(0), target, m.convert(e, result, noShape, target.shape))
		} else {
			m.lose(m.evaluate(operand.Operand(0)))
		}
	}
	if m.mayOrderMemory(e.Op) {
		m.unmodelled()
	}
}
