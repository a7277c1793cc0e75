package simulate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cudalens/parser/sema"
)

// export copies a host value for a kernel, and writes what tells it from others to key.
func (m *machine) export(launch *Launch, v value, key *strings.Builder) value {
	v = m.current(v)
	// Left unknown, a count of multiprocessors that may be stale does not put the launch's other sizes in doubt.
	if v.isNumber() && v.defaults&gpuChoice != 0 && v.traits&guessed != 0 {
		v = value{kind: unknown, width: v.width}
	}
	launch.Guessed = launch.Guessed || v.traits&guessed != 0 && v.kind != unknown
	launch.CountsMultiprocessors = launch.CountsMultiprocessors || v.defaults&gpuChoice != 0 && v.isNumber()
	exportPart := func(part value) value { return m.export(launch, part, key) }
	switch {
	case v.capturesByValue():
		fmt.Fprintf(key, "%p %p", v.object.lambda, v.object.frame.tree)
		return copyOf(v, 1, exportPart)
	case v.isRecord():
		return copyOf(v, 1, exportPart)
	case v.memory != nil && v.memory.space == Global && v.kind == integer:
		allocation := *v.memory
		allocation.size, _ = m.export(launch, allocation.sizedBy, key).constant()
		fmt.Fprint(key, v.number, "*")
		return value{kind: integer, width: long, number: v.number, memory: &allocation}
	case v.isNumber() || v.kind == fraction:
		fmt.Fprint(key, v.number, " ")
		return value{kind: v.kind, width: v.width, number: v.number}
	}
	key.WriteString("? ")
	return value{kind: unknown, symbol: max(0, v.symbol), width: v.width}
}

// fresh copies what a launch passes for the threads of one run, which fills in its own guesses.
func (m *machine) fresh(v value) value {
	if v.isRecord() || v.capturesByValue() {
		return copyOf(v, m.size, m.fresh)
	}
	return v
}

func (v value) capturesByValue() bool {
	return v.kind == composite && v.object.lambda != nil && v.object.frame.caller == nil
}

// copyOf copies an object or a lambda for some threads, and gives the copy a function of each value in it.
// Any other field is given from outside, and the lambda cannot reach this.
func copyOf(v value, threads int, change func(value) value) value {
	copyMemory := func(from *memory) *memory {
		to := *from
		to.cells, to.rest, to.threads = slices.Clone(from.cells), value{kind: unknown}, threads
		for i := range to.cells {
			to.cells[i] = change(to.cells[i])
		}
		return &to
	}
	if v.isRecord() {
		copied := &object{fields: map[string]*memory{}, rest: value{kind: unknown}}
		for _, name := range slices.Sorted(maps.Keys(v.object.fields)) {
			copied.fields[name] = copyMemory(v.object.fields[name])
		}
		return value{kind: composite, object: copied}
	}
	from := v.object.frame
	to := &frame{tree: from.tree, this: operand{mystery, noShape, false}, variables: map[*sema.Entity]operand{}}
	byPosition := func(a, b *sema.Entity) int { return a.Location().Start - b.Location().Start }
	for _, variable := range slices.SortedFunc(maps.Keys(from.variables), byPosition) {
		at := from.variables[variable]
		if at.memory != nil && len(at.memory.cells) == 1 {
			to.variables[variable] = operand{pointerTo(copyMemory(at.memory)), at.shape, true}
		}
	}
	return value{kind: composite, object: &object{lambda: v.object.lambda, frame: to}}
}
