package simulate

import (
	"hash/maphash"
	"math"

	"cudalens/parser/summary"
)

// Host code is full of conditions that cannot be known, such as its options. Making every variable that they touch unknown would leave
// few launches with sizes, so one path is kept as the default, and the values on it remember the choices that they depend on.

// forgetGlobals notes that code which was not followed may have changed them. It rarely has, so they are kept as guesses.
func (m *machine) forgetGlobals() {
	for variable, at := range m.globals {
		if at.memory != nil && len(at.memory.cells) == 1 && !at.shape.Const && !variable.Flags.Has(summary.Constexpr) {
			m.makeGuess(at.memory)
		}
	}
}

func (m *machine) makeGuess(variable *memory) {
	for index, held := range variable.cells {
		m.set(cell{variable, index}, held.dependingOn(value{traits: guessed}))
		if held.isRecord() {
			for _, field := range held.object.fields {
				m.makeGuess(field)
			}
		}
	}
}

func (h *host) newDefault() uint64 {
	h.choices++
	return gpuChoice << (1 + h.choices%63)
}

// prefer picks, of a variable's values on two paths, the one to go on with. All that one merge picks share a choice.
// "n = 1024; if (argc > 1) n = atoi(argv[1]);" leaves a run that is sure to exist. Any other pick is a guess.
func (m *machine) prefer(other, usual value, choice *uint64) value {
	if *choice == 0 {
		*choice = m.host.newDefault()
	}
	isPlaceholder := func(v value) bool { return v.kind == unknown || v.isNumber() && v.number <= 0 && v.width != boolean }
	switch {
	case usual.kind == unknown && isPlaceholder(other), other.kind == unknown && isPlaceholder(usual):
		return mystery
	case usual.kind == unknown, other.memory != nil && usual.memory == nil:
		usual, other = other, usual
	}
	m.lose(other)
	usual.defaults |= *choice
	if other.kind != unknown && (usual.memory == nil || other.memory != nil) {
		usual.traits |= guessed
	}
	return usual
}

// chooseDefault goes on with the arm that the defaults lead to, and looks into the other only for its launches.
// If that arm ends the program, the defaults were not meant to be kept, and the other is taken after all.
func (m *machine) chooseDefault(condition value, usual, other func()) {
	before, contradicted, deciding, jumpsBefore := m.flow, m.contradicted, m.deciding, m.jumps
	// What the other arm stores must not rest on the defaults that it contradicts, as it would in the later cases of a switch.
	m.contradicted, m.deciding = contradicted|condition.defaults, deciding&^condition.defaults
	alternative := m.try(0, threads{}, other)
	m.flow, m.contradicted, m.deciding, m.jumps = before, contradicted, deciding|condition.defaults, 0
	usual()
	if m.active.isEmpty() && m.jumps == 0 && !alternative.active.isEmpty() {
		m.active, m.contradicted = alternative.active, contradicted|condition.defaults
		m.merge(alternative.stored, alternative.stored, 0)
	}
	if alternative.jumps == 0 && m.jumps == 0 {
		m.deciding = deciding
	}
	m.jumps |= jumpsBefore
}

var symbolSeed = maphash.MakeSeed()

// current is a value as it is on this path: without the defaults that it contradicts, and with what its conditions have shown.
func (m *machine) current(v value) value {
	if v.defaults&m.contradicted != 0 && v.memory == nil && v.kind != unknown {
		symbol := maphash.Comparable(symbolSeed, [2]uint64{v.defaults & m.contradicted, uint64(v.number)})
		v = value{kind: unknown, width: v.width, symbol: int32(symbol&math.MaxInt32) | 1<<30}
	}
	if v.kind != unknown || v.symbol <= 0 {
		return v
	}
	if n, compared := m.equal[v.symbol]; compared {
		return number(n, v.width.common(plainInt))
	}
	return v
}

// assume takes an unknown host value to equal a number, until the returned function is called.
func (m *machine) assume(v value, n int64) (end func()) {
	if m.host == nil || v.kind != unknown || v.symbol <= 0 {
		return func() {}
	}
	m.equal[v.symbol] = n
	return func() { delete(m.equal, v.symbol) }
}
