package simulate

import (
	"fmt"

	"cudalens/parser/sema"
)

// Mode is what an access does.
type Mode uint8

// The modes. An Update is a plain read and write, as in "x += 1".
const (
	Read Mode = iota
	Write
	Atomic
	Update
)

// access checks and measures a load or store by the active threads, and reports whether the history has it in full.
func (m *machine) access(e *sema.Expr, at operand, mode Mode, stored value) (recorded bool) {
	target := at.memory
	isVariable := target.space == Private && target.shape.class != arrayClass
	if m.block == nil || m.probing || isVariable || at.shape.size == 0 || e == nil {
		return false
	}
	if target.space != Private {
		m.checkDefined(stored)
	}
	m.block.separate(at, mode)
	if at.kind == integer {
		m.measure(e, at, mode)
	}
	return m.check(e, at, mode, stored)
}

func (m *machine) check(e *sema.Expr, at operand, mode Mode, stored value) (recorded bool) {
	if at.kind == integer {
		m.checkBounds(e, at, mode)
	}
	return at.memory.space == Shared && m.checkRaces(e, at, mode, stored)
}

func (m *machine) checkBounds(e *sema.Expr, at operand, mode Mode) {
	b, target, size := m.block, at.memory, at.shape.size
	if at.wrapped != nil && len(m.doubts) == 0 {
		m.addOverflow(at.wrapped)
		return
	}
	if target.size == 0 || at.shape.assumed != target.shape.assumed || at.traits&guessed != 0 {
		return
	}
	if at.lanes != nil {
		m.spendOnLanes(1)
	}
	thread, outside := m.anyThread(at.value, func(offset int64) bool { return offset < 0 || offset > target.size-size })
	if !outside || len(m.doubts) > 0 && !hasConstantIndex(e) {
		return
	}
	b.unfit = b.unfit || target.space != Global
	overrun := &Overrun{
		Witness: m.witness(e, thread), Mode: mode, Space: target.space, Index: floorDivide(at.at(thread), size), Length: target.size / size,
		Dynamic: target == b.dynamicShared, Bytes: target.size,
	}
	// An access may straddle the end, as 8 bytes at the last int do.
	offset := at.at(thread)
	if offset%size != 0 && offset > 0 || at.shape == byteShape {
		overrun.Index, overrun.Length, overrun.InBytes = offset+size-1, target.size, true
	}
	if target.origin != nil {
		overrun.Origin = target.origin.Location()
	}
	if target.shape.class == arrayClass && target.shape.leaf().size == size && !overrun.Dynamic && !overrun.InBytes {
		overrun.Element, overrun.Declared = target.describe(offset, size), dimensions(target.shape)
	}
	b.overruns.add(e, overrun)
}

func floorDivide(n, by int64) int64 { return (n - (n%by+by)%by) / by }

func dimensions(s *shape) string {
	if s.element.class == arrayClass {
		return fmt.Sprint(s.Len, "×", dimensions(s.element))
	}
	return fmt.Sprint(s.Len)
}

// hasConstantIndex recognises "line[128]", which is wrong on whatever condition it runs.
func hasConstantIndex(e *sema.Expr) bool {
	for ; e.Is(sema.SubscriptExpr); e = e.Operand(0) {
		if _, constant := e.Operand(1).Value(); !constant {
			return false
		}
	}
	return e.Is(sema.NameExpr) && e.Type().Kind == sema.Array
}
