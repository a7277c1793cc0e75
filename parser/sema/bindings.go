package sema

import "cudalens/parser/summary"

// Arguments spells the template arguments, written or deduced, such as "float, 16". It accepts nil.
func (b *Bindings) Arguments() string {
	if b == nil {
		return ""
	}
	return joinTypes(b.args)
}

// Argument is the template argument of a class at some position. It is unknown where there is none.
func (t *Type) Argument(position int) *Type {
	if t.instance == nil || position >= len(t.instance.args) {
		return unknown
	}
	return t.instance.args[position]
}

// OffsetOf is Entity.Offset for a field of this very class, which may be an instance of a template.
func (t *Type) OffsetOf(field *Entity) (offset int64, known bool) {
	if _, sized := t.Size(); !sized || t.Kind != ClassType {
		return 0, false
	}
	f := t.Entity.file
	defer f.begin().end()
	offsets := map[*summary.Decl]int64{}
	f.classLayout(f.define(t.instance), offsets)
	offset, known = offsets[field.decl]
	return offset, known
}
