package simulate

import (
	"cmp"
	"maps"
	"slices"
)

// jumps is a set of the statements that leave, ordered by how far they go.
type jumps uint8

const (
	continues jumps = 1 << iota
	breaks
	returns
)

// doubt is a stretch of code that may or may not run, because of a condition that is not known.
// It is an arm of that condition, or what follows an arm that jumps, as far as the jump's target.
type doubt struct {
	outer     *doubt
	condition traits
	// lasting are the jumps whose target ends the doubt; an arm has none.
	lasting jumps
	// notInExample are the threads that may not come here with the input that examples come from.
	notInExample threads
	// saved holds what the cells that are older than the doubt held before it.
	saved  map[cell]value
	newest int32
}

func (d *doubt) save(c cell) {
	if c.memory.id > d.newest {
		return
	}
	if _, known := d.saved[c]; !known {
		if d.saved == nil {
			d.saved = map[cell]value{}
		}
		d.saved[c] = c.get()
	}
}

// innermostDoubt is nil in code that is sure to run.
func (m *machine) innermostDoubt() *doubt {
	if len(m.doubts) == 0 {
		return nil
	}
	return m.doubts[len(m.doubts)-1]
}

func (m *machine) openDoubt(condition traits, lasting jumps) {
	d := &doubt{outer: m.innermostDoubt(), condition: condition, lasting: lasting, newest: m.memories}
	if condition&fromData != 0 {
		d.notInExample = firstThreads(m.size)
	}
	m.doubts = append(m.doubts, d)
}

// undo ends the innermost doubt as if its code had not run, and returns what that code stored.
func (m *machine) undo() map[cell]value {
	d := m.innermostDoubt()
	m.doubts = m.doubts[:len(m.doubts)-1]
	stored := d.saved
	d.saved = nil
	for c, old := range stored {
		stored[c] = c.get()
		if c.index < len(c.memory.cells) && !stored[c].isRecord() {
			c.memory.cells[c.index] = old
		}
	}
	return stored
}

// settle ends the doubts above a depth that jumps left open, and returns their conditions.
func (m *machine) settle(depth int) (conditions traits) {
	for len(m.doubts) > depth {
		d := m.innermostDoubt()
		conditions |= d.condition
		stored := m.undo()
		m.merge(nil, stored, d.condition)
		if !d.notInExample.isEmpty() {
			m.dropExamples(stored)
		}
	}
	return conditions
}

// arrive is the target of some jumps. The doubts above a depth end here, unless a longer jump keeps them open.
func (m *machine) arrive(depth int, arrived, outer jumps) {
	var longer jumps
	for _, d := range m.doubts[depth:] {
		longer |= d.lasting &^ arrived
	}
	conditions := m.settle(depth)
	if longer != 0 {
		m.openDoubt(conditions, longer)
	}
	m.jumps = m.jumps&^arrived | outer
}

// merge stores what holds after one of two paths has run. Host code goes on with the usual one.
func (m *machine) merge(other, usual map[cell]value, condition traits) {
	cells := slices.AppendSeq(slices.Collect(maps.Keys(other)), maps.Keys(usual))
	slices.SortFunc(cells, func(a, b cell) int {
		return cmp.Or(cmp.Compare(a.memory.id, b.memory.id), cmp.Compare(a.memory.name, b.memory.name), cmp.Compare(a.index, b.index))
	})
	m.spend(len(cells))
	var choice uint64
	for _, c := range slices.Compact(cells) {
		a, b := storedIn(other, c), storedIn(usual, c)
		switch {
		case c.get().isRecord():
		case a.kind == unset || a.sameAs(b):
			m.set(c, b)
		case b.kind == unset:
			m.set(c, a)
		case m.host != nil:
			m.set(c, m.prefer(a, b, &choice))
		default:
			example, _ := b.exemplified()
			// The condition may be what keeps an undefined value out.
			a.undefined, b.undefined = nil, nil
			m.set(c, m.either(a, b, condition).withExample(example))
		}
	}
}

// mergeArms keeps the examples of the arm that the condition's own example leads to, and none if that differs between threads.
func (m *machine) mergeArms(whenTrue, whenFalse map[cell]value, condition traits, known *verdict) {
	holds, fails := !known.exampleHolds.isEmpty(), !known.exampleFails.isEmpty()
	if holds && !fails {
		whenTrue, whenFalse = whenFalse, whenTrue
	}
	m.merge(whenTrue, whenFalse, condition)
	if holds && fails {
		m.dropExamples(whenTrue)
		m.dropExamples(whenFalse)
	}
}

func (m *machine) dropExamples(stored map[cell]value) {
	for c := range stored {
		m.set(c, c.get().withExample(mystery))
	}
}

func storedIn(stores map[cell]value, c cell) value {
	if v, stored := stores[c]; stored {
		return v
	}
	return c.get()
}

// outcome is what came of running one arm in doubt.
type outcome struct {
	stored     map[cell]value
	active     threads
	jumps      jumps
	conditions traits
}

// isFatal reports whether the arm ends the program, as a failed assertion does.
func (o *outcome) isFatal() bool { return o.active.isEmpty() && o.jumps == 0 }

// try runs an arm and then takes back its stores.
func (m *machine) try(condition traits, inExample threads, arm func()) (o outcome) {
	entry, outerJumps, depth := m.active, m.jumps, len(m.doubts)
	m.jumps = 0
	m.openDoubt(condition, 0)
	m.innermostDoubt().notInExample.remove(&inExample)
	arm()
	o.conditions = condition | m.settle(depth+1)
	o.stored, o.active, o.jumps = m.undo(), m.active, m.jumps
	m.active, m.jumps = entry, outerJumps
	return o
}

// choose runs each arm in the threads that a condition sends there. Either arm may be nil.
func (m *machine) choose(condition value, whenTrue, whenFalse func()) {
	if whenTrue == nil {
		whenTrue = func() {}
	}
	if whenFalse == nil {
		whenFalse = func() {}
	}
	switch {
	case condition.kind != integer:
		m.chooseBoth(condition, whenTrue, whenFalse)
	case condition.lanes != nil:
		m.diverge(condition, whenTrue, whenFalse)
	case condition.defaults != 0 && condition.number != 0:
		m.chooseDefault(condition, whenTrue, whenFalse)
	case condition.defaults != 0:
		m.chooseDefault(condition, whenFalse, whenTrue)
	case condition.number != 0:
		whenTrue()
	default:
		whenFalse()
	}
}

func (m *machine) diverge(condition value, whenTrue, whenFalse func()) {
	m.spendOnLanes(1)
	taken, rest := m.active.where(condition), m.active
	rest.remove(&taken)
	m.active = taken
	if m.isRunning() {
		whenTrue()
	}
	taken, m.active = m.active, rest
	if m.isRunning() {
		whenFalse()
	}
	m.active.add(&taken)
}

// chooseBoth runs each arm in doubt, in the threads that may go there.
func (m *machine) chooseBoth(condition value, whenTrue, whenFalse func()) {
	known, mayHold, mayFail := m.verdictOn(condition), m.active, m.active
	mayHold.remove(&known.fails)
	mayFail.remove(&known.holds)
	switch {
	case mayFail.isEmpty():
		whenTrue()
		return
	case mayHold.isEmpty():
		whenFalse()
		return
	}
	m.active = mayHold
	a := m.try(known.open, known.exampleHolds, whenTrue)
	m.active = mayFail
	b := m.try(known.open, known.exampleFails, whenFalse)
	switch {
	case a.isFatal():
		m.merge(b.stored, b.stored, condition.traits)
		m.require(known.open, known.exampleFails)
	case b.isFatal():
		m.merge(a.stored, a.stored, condition.traits)
		m.require(known.open, known.exampleHolds)
	case b.active.isEmpty():
		m.merge(b.stored, a.stored, condition.traits)
	default:
		m.mergeArms(a.stored, b.stored, condition.traits, &known)
	}
	m.active = a.active
	m.active.add(&b.active)
	if jumped := a.jumps | b.jumps; jumped != 0 {
		m.jumps |= jumped
		m.openDoubt(condition.traits|a.conditions|b.conditions, jumped)
		if a.jumps == 0 {
			m.innermostDoubt().notInExample.remove(&known.exampleHolds)
		}
		if b.jumps == 0 {
			m.innermostDoubt().notInExample.remove(&known.exampleFails)
		}
	}
}

// require notes an assertion on data. Unless all threads pass it in the example, that is no input for this kernel.
func (m *machine) require(condition traits, passing threads) {
	failing := m.active
	failing.remove(&passing)
	if m.block != nil && condition&fromData != 0 && !failing.isEmpty() {
		m.block.refusesExample = true
	}
}

// canBothRun reports whether some input runs code under one doubt in one thread, and code under another in a second thread.
// One must lie within the other, and the conditions that they share must be the same for all threads.
func canBothRun(a, b *doubt) bool {
	if !a.liesWithin(b) {
		a, b = b, a
	}
	return a.liesWithin(b) && a.conditions()&opaque == 0 && b.conditions()&varies == 0
}

// keepsOut reports whether a condition may be false in a thread for the input that the example of an address comes from.
// A place in a queue does not depend on the data that is tested, as in "if (x > 0) kept[atomicAdd(&count, 1)] = x".
func (d *doubt) keepsOut(thread int, address traits) bool {
	for ; d != nil; d = d.outer {
		isUnrelated := d.condition.isPureData() && !address.isPureData()
		if d.notInExample.has(thread) && !isUnrelated {
			return true
		}
	}
	return false
}

func (d *doubt) liesWithin(other *doubt) bool {
	for d != nil && d != other {
		d = d.outer
	}
	return d == other
}

func (d *doubt) conditions() (all traits) {
	for ; d != nil; d = d.outer {
		all |= d.condition
	}
	return all
}
