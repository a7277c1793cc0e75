package simulate

import (
	"maps"
	"slices"

	"cudalens/shared/source"
)

// Space is where memory lives.
type Space uint8

// The spaces. Private is a thread's own variables, or the host's.
const (
	Private Space = iota
	Shared
	Global
	Constant
)

// mostCells is the longest private array whose values are kept.
const mostCells = 128

// memory is one variable or allocation. The content of global and constant memory is not followed.
type memory struct {
	space Space
	id    int32
	name  string
	// origin is the declaration or allocation, where the size is set.
	origin interface{ Location() source.Location }
	shape  *shape
	// size is in bytes, or 0 where it is not known.
	size      int64
	mayBeNull bool
	// isRestricted says that a __restrict__ parameter leads to it.
	isRestricted bool
	// sizedBy is the host's value of the size, whose defaults may later be contradicted.
	sizedBy value

	// cells has a value for each element. With none, every element is rest.
	cells []value
	rest  value
	// threads counts those that ran the declaration: a store by as many replaces the value in all that matter.
	threads int

	// words remember the accesses to shared memory. Its content is that of their writes from the event knownSince on, unless it isLost.
	words      []word
	knownSince int32
	isLost     bool
	races      int
}

func (m *machine) newMemory(space Space, name string, s *shape) *memory {
	m.memories++
	return &memory{space: space, id: m.memories, name: name, shape: s, size: s.size, rest: mystery}
}

// newVariable makes private memory that holds nothing yet.
func (m *machine) newVariable(name string, s *shape) *memory {
	variable := m.newMemory(Private, name, s)
	variable.threads = m.active.count()
	count := int64(1)
	if s.class == arrayClass {
		count = s.size / max(1, s.leaf().size)
	}
	if count <= mostCells {
		variable.cells = make([]value, count)
		m.spend(int(count) / 8)
	}
	return variable
}

// temporary makes private memory that holds a value.
func (m *machine) temporary(v value, s *shape) value {
	variable := m.newVariable("", s)
	if len(variable.cells) > 0 {
		m.put(cell{variable, 0}, v)
	}
	return pointerTo(variable)
}

// cell is one element of private memory.
type cell struct {
	memory *memory
	index  int
}

func (c cell) get() value {
	if c.index >= len(c.memory.cells) {
		return c.memory.rest
	}
	return c.memory.cells[c.index]
}

// cellAt finds the element that all threads address. It fails if they differ, or view the memory as another type.
func cellAt(pointer value, s *shape) (cell, bool) {
	target := pointer.memory
	if pointer.kind != integer || pointer.lanes != nil || target == nil || len(target.cells) == 0 {
		return cell{}, false
	}
	leaf := target.shape.leaf()
	if leaf != s && leaf.size != 0 && s.size != 0 && !leaf.assumed && (leaf.size != s.size || leaf.class != s.class) {
		return cell{}, false
	}
	index := pointer.number / max(1, leaf.size)
	return cell{target, int(index)}, index >= 0 && index < int64(len(target.cells)) && pointer.number%max(1, leaf.size) == 0
}

// set changes a cell in a way that the end of the innermost doubt can undo.
func (m *machine) set(c cell, v value) {
	if c.index >= len(c.memory.cells) {
		return
	}
	if len(m.doubts) > 0 {
		m.doubts[len(m.doubts)-1].save(c)
	}
	c.memory.cells[c.index] = v
}

// put assigns to a cell in the active threads. An object is copied field by field, so that pointers to its fields stay good.
func (m *machine) put(c cell, v value) {
	old := c.get()
	if v.isRecord() || old.isRecord() {
		m.putFields(c, v)
		return
	}
	if m.size > 1 && old.kind != unset && m.active.count() < c.memory.threads {
		v = m.blend(old, v)
	}
	v.defaults |= m.deciding
	m.set(c, v)
}

func (v value) isRecord() bool { return v.kind == composite && v.object.fields != nil }

func (m *machine) putFields(c cell, v value) {
	target := m.objectIn(c)
	if target == v.object {
		return
	}
	from := &object{rest: unknownFrom(v)}
	from.rest.example = v.example
	if v.isRecord() {
		from = v.object
	}
	for name, field := range target.fields {
		if from.fields[name] == nil {
			m.fill(field, from.rest)
		}
	}
	for name, field := range from.fields {
		copied := m.fieldOf(c, name, field.shape)
		for index := range copied.cells {
			m.put(cell{copied, index}, cell{field, index}.get())
		}
	}
	if target.rest.kind == unset {
		target.rest = from.rest
	} else {
		target.rest = unknownFrom(target.rest, from.rest)
	}
}

func (m *machine) fill(target *memory, v value) {
	for index := range target.cells {
		m.put(cell{target, index}, v)
	}
}

// objectIn returns the fields of a cell. Spreading what it holds over them changes nothing, so it is not undone.
func (m *machine) objectIn(c cell) *object {
	old := c.get()
	if old.isRecord() {
		return old.object
	}
	fields := &object{fields: map[string]*memory{}}
	if old.kind != unset {
		fields.rest = unknownFrom(old)
		fields.rest.example = old.example
	}
	if c.index < len(c.memory.cells) {
		c.memory.cells[c.index] = value{kind: composite, object: fields}
	}
	return fields
}

func (m *machine) fieldOf(c cell, name string, s *shape) *memory {
	owner := m.objectIn(c)
	if owner.fields[name] == nil {
		field := m.newVariable(name, s)
		// It is as old as its owner. Old code often declares a last field as "T items[1]" and runs past it, so it has no size.
		field.id, field.threads, field.size = c.memory.id, c.memory.threads, 0
		for index := range field.cells {
			field.cells[index] = owner.rest
		}
		owner.fields[name] = field
	}
	return owner.fields[name]
}

// blend gives the active threads a new value, and leaves the others theirs.
func (m *machine) blend(old, v value) value {
	if old.sameAs(v) {
		return v
	}
	if old.kind != integer || v.kind != integer || old.memory != v.memory {
		others := firstThreads(m.size)
		others.remove(&m.active)
		old.undefined, v.undefined = old.undefined.within(others), v.undefined.within(m.active)
		return m.either(old, v, varies)
	}
	result := m.perThread(v.width, func(thread int) int64 {
		if m.active.has(thread) {
			return v.at(thread)
		}
		return old.at(thread)
	})
	result.memory, result.wrapped, result.traits = v.memory, v.wrapped, (old.traits|v.traits)&(guessed|placed)
	return result
}

// either is a value that may be one or the other, as a condition with some traits decides.
func (m *machine) either(a, b value, condition traits) value {
	result := unknownFrom(a, b)
	result.traits |= condition
	if a.memory == b.memory {
		result.memory = a.memory
	} else {
		m.lose(a)
		m.lose(b)
		result.traits |= opaque
	}
	return result
}

// forgetPointee notes a write that was not followed. A pointer that is not known may lead to any shared memory.
func (m *machine) forgetPointee(pointer value) {
	if pointer.memory == nil {
		m.forgetShared()
	}
	m.forget(pointer.memory)
}

// forget makes the content of memory unknown.
func (m *machine) forget(target *memory) {
	if target == nil {
		return
	}
	if target.space == Shared && m.block != nil {
		target.knownSince = int32(len(m.block.events))
	}
	m.spend(len(target.cells) / 8)
	for index := range target.cells {
		c := cell{target, index}
		switch old := c.get(); {
		case old.isRecord():
			old.object.rest = mystery
			for _, field := range old.object.fields {
				m.forget(field)
			}
		case old.kind == unknown && old.memory == nil && old.traits&fromData != 0:
			// A sum that has run for more rounds is still data.
			m.set(c, value{kind: unknown, traits: old.traits | varies})
		default:
			m.set(c, mystery)
			m.lose(old)
		}
	}
}

// lose gives up for good on the content of the memory that a value leads to, since code that is not followed may now change it.
func (m *machine) lose(v value) {
	switch {
	case v.memory != nil && !v.memory.shape.leaf().Const:
		cells := v.memory.cells
		v.memory.cells, v.memory.isLost = nil, true
		for _, content := range cells {
			m.loseWithFields(content)
		}
	case v.isRecord():
		for _, field := range v.object.fields {
			for _, content := range field.cells {
				m.lose(content)
			}
		}
	case v.kind == composite && v.object.lambda != nil:
		m.loseCaptures(v.object)
	}
}

func (m *machine) loseWithFields(content value) {
	if !content.isRecord() {
		m.lose(content)
		return
	}
	for _, name := range slices.Sorted(maps.Keys(content.object.fields)) {
		m.lose(pointerTo(content.object.fields[name]))
	}
}
