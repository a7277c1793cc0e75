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
	launch.Guessed = launch.Guessed || v.traits&guessed != 0 && v.kind != unknown
	launch.CountsMultiprocessors = launch.CountsMultiprocessors || v.defaults&gpuChoice != 0 && v.isNumber()
	exportPart := func(part value) value { return m.export(launch, part, key) }
	switch {
	case v.kind == composite && v.object.lambda != nil && v.object.frame.caller == nil:
		fmt.Fprintf(key, "%p %p", v.object.lambda, v.object.frame.tree)
		return withCaptures(v, exportPart)
	case v.isRecord():
		return withFields(v, exportPart)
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

// fresh copies what a launch passes, since a run fills in its own guesses.
func fresh(v value) value {
	switch {
	case v.isRecord():
		return withFields(v, fresh)
	case v.kind == composite && v.object.lambda != nil:
		return withCaptures(v, fresh)
	}
	return v
}

// withFields copies an object, and gives the copy a function of each value. Any other field is given from outside.
func withFields(record value, change func(value) value) value {
	copied := &object{fields: map[string]*memory{}, rest: value{kind: unknown}}
	for _, name := range slices.Sorted(maps.Keys(record.object.fields)) {
		field := *record.object.fields[name]
		field.cells, field.rest = slices.Clone(field.cells), value{kind: unknown}
		for i := range field.cells {
			field.cells[i] = change(field.cells[i])
		}
		copied.fields[name] = &field
	}
	return value{kind: composite, object: copied}
}

// withCaptures copies a lambda that captures by value, and gives the copy a function of each value. It cannot reach this.
func withCaptures(lambda value, change func(value) value) value {
	from := lambda.object.frame
	to := &frame{tree: from.tree, this: operand{mystery, noShape, false}, variables: map[*sema.Entity]operand{}}
	byPosition := func(a, b *sema.Entity) int { return a.Location().Start - b.Location().Start }
	for _, variable := range slices.SortedFunc(maps.Keys(from.variables), byPosition) {
		at := from.variables[variable]
		if at.memory != nil && len(at.memory.cells) == 1 {
			copied := *at.memory
			copied.cells = []value{change(copied.cells[0])}
			to.variables[variable] = operand{pointerTo(&copied), at.shape, true}
		}
	}
	return value{kind: composite, object: &object{lambda: lambda.object.lambda, frame: to}}
}
