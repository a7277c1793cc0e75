package simulate

import (
	"strings"

	"cudalens/parser/sema"
)

type class uint8

const (
	otherClass class = iota
	integerClass
	floatClass
	pointerClass
	arrayClass
	recordClass
)

// shape is what running code needs to know of a type.
type shape struct {
	*sema.Type
	class class
	width width
	// size and alignment are 0 where they are not known.
	size, alignment int64
	// assumed says that the size is made up for a template parameter, and so is good only for comparing elements.
	assumed bool
	element *shape
	holder  holder
}

// noShape is that of an unknown type, whose elements are unknown too.
var noShape = func() *shape {
	s := &shape{Type: &sema.Type{}}
	s.element = s
	return s
}()

func integerShape(name string, w width) *shape {
	return &shape{Type: &sema.Type{Kind: sema.Builtin, Name: name}, class: integerClass, width: w, size: int64(w.bits / 8), element: noShape}
}

func (w *world) shapeOf(t *sema.Type) *shape {
	if s := w.shapes[t]; s != nil {
		return s
	}
	s := &shape{Type: t, element: noShape}
	s.size, _ = t.Size()
	s.alignment = t.Alignment()
	switch t.Kind {
	case sema.Pointer:
		s.class, s.element = pointerClass, w.shapeOf(t.Elem)
	case sema.Array:
		s.class, s.element = arrayClass, w.shapeOf(t.Elem)
		s.size, s.assumed = s.element.size*max(0, t.Len), s.element.assumed
	case sema.ClassType:
		s.class, s.holder = recordClass, holderOf(t)
	case sema.Dependent:
		s.size, s.assumed = 4, true
	case sema.Builtin, sema.EnumType:
		s.class, s.width = arithmeticOf(t, s.size)
	}
	w.shapes[t] = s
	return s
}

func arithmeticOf(t *sema.Type, size int64) (class, width) {
	switch {
	case t.Name == "float" || strings.HasSuffix(t.Name, "double"):
		return floatClass, width{}
	case t.Name == "bool":
		return integerClass, boolean
	case size == 0 || size > 8:
		return otherClass, width{}
	}
	// An enum of one byte is nearly always unsigned.
	return integerClass, width{uint8(size * 8), strings.HasPrefix(t.Name, "unsigned") || t.Kind == sema.EnumType && size == 1}
}

// leaf is the type of an array's innermost elements, or the type itself.
func (s *shape) leaf() *shape {
	for s.class == arrayClass {
		s = s.element
	}
	return s
}

func (s *shape) isDim3() bool {
	return s.class == recordClass && s.Entity != nil && s.Entity.Name == "dim3"
}
