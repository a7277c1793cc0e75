package simulate

import (
	"slices"

	"cudalens/parser/sema"
)

// update is where one thread's plain update went.
type update struct {
	Witness
	memory *memory
	offset int64
}

// checkUpdate finds threads that add to the same address with no atomic, in shared or global memory.
// bits is the operand of "|=" or "&=", which loses nothing where the threads agree on it.
func (m *machine) checkUpdate(e *sema.Expr, at operand, bits *value) {
	b := m.block
	if b == nil || at.memory == nil || at.memory.space == Private || m.probing || b.blind || at.traits&guessed != 0 {
		return
	}
	// A condition that some input makes true in every thread, as in "if (x[i] > 0) count++", keeps none of them out.
	for d := m.innermostDoubt(); d != nil; d = d.outer {
		if d.condition&opaque != 0 || d.condition&varies != 0 && !d.condition.isPureData() {
			return
		}
	}
	first, second, found := m.collision(e, at)
	race := &Race{Space: at.memory.space, Element: e.Text(), ForSomeData: len(m.doubts) > 0 || at.kind != integer}
	if at.kind == integer && at.memory.space == Shared {
		race.Element = at.memory.describe(at.at(first), at.shape.size)
	}
	// "if (below < k && above >= k) result |= digit" is how the one thread that has found something says so.
	isFinder := at.lanes == nil && m.innermostDoubt().conditions()&varies != 0
	switch {
	case bits != nil && (!found || isFinder || !mayDiffer(*bits, first, second)):
	case found:
		race.Earlier, race.Access = Access{m.witness(e, first), Update}, Access{m.witness(e, second), Update}
		b.races.add(e, race)
	case at.memory.space == Global && at.kind == integer && len(m.doubts) == 0 && !b.ordersBlocks && b.updates[e].memory == nil:
		own := update{m.witness(e, first), at.memory, at.at(first)}
		b.updates[e] = own
		if b.first == nil {
			return
		}
		if other := b.first.updates[e]; other.memory != nil && other.offset == own.offset && other.memory.isSame(own.memory) {
			race.Earlier, race.Access = Access{other.Witness, Update}, Access{own.Witness, Update}
			b.races.add(e, race)
		}
	}
}

func mayDiffer(v value, a, b int) bool {
	if v.isComparableTo(v) {
		return v.at(a) != v.at(b)
	}
	return v.traits&(varies|opaque) == varies
}

// isSame compares memory across the blocks of a launch, each of which makes its own for an unknown pointer.
func (target *memory) isSame(other *memory) bool {
	return target == other || target.name != "" && target.name == other.name
}

// collision returns two active threads that address the same element, or else just the first.
func (m *machine) collision(e *sema.Expr, at operand) (first, second int, found bool) {
	first = m.active.first()
	if at.kind != integer {
		// An index that is data may be unique by design, as in a scatter. It is not if it counts, or if the threads outnumber the elements.
		elements := at.memory.size / max(1, at.shape.size)
		// A condition on data may let just one thread through for each element, as at the edges of runs of sorted keys.
		isCrowded := elements > 0 && elements < int64(m.active.count()) && m.innermostDoubt().conditions()&varies == 0
		switch {
		case slices.Contains(m.block.scattered, at.memory):
			return first, 0, false
		case at.traits.isPureData() && (isCrowded || counts(e.Parent)):
			at.value = number(0, long)
		case at.example != nil && at.example.traits&guessed == 0 && counts(e.Parent):
			at.value = *at.example
		default:
			return first, 0, false
		}
	}
	if isAscending(at.lanes, &m.active) {
		return first, 0, false
	}
	m.spendOnLanes(8)
	owners := map[int64]int{}
	for thread := range m.active.all() {
		if owner, taken := owners[at.at(thread)]; taken {
			return owner, thread, true
		}
		owners[at.at(thread)] = thread
	}
	return first, 0, false
}

func isAscending(lanes []int64, active *threads) bool {
	previous := -1
	for thread := range active.all() {
		if previous >= 0 && (lanes == nil || lanes[thread] <= lanes[previous]) {
			return false
		}
		previous = thread
	}
	return true
}

// counts recognises "x++", "x += 1" and "x = x + 1".
func counts(update *sema.Expr) bool {
	amount := update.Operand(1)
	if amount.Is(sema.BinaryExpr) && update.Op == "=" {
		amount = amount.Operand(1)
	}
	n, constant := amount.Value()
	return isIncrement(update.Op) || constant && n == 1
}
