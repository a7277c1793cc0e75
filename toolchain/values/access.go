package values

import (
	"errors"
	"fmt"
)

// subscript indexes an array, a pointer or a container, or dereferences it where index is empty.
func (w *rewriter) subscript(o object, index string) (object, error) {
	typed, err := w.typed(o)
	if err != nil {
		return o, err
	}
	if typed.resolved.kind == numeric && index == "" {
		// The debugger takes a number for the address of a long.
		if typed, err = w.cast("long *", typed); err != nil {
			return o, err
		}
		return w.subscript(typed, "")
	}
	l, err := w.listOf(typed)
	switch {
	case errors.Is(err, errOtherLayout) || err == nil && len(l.shape) > 1:
		// The debugger may call an operator of the program's here.
		text, err := w.contents(o)
		result := object{expr: text + "[" + index + "]"}
		if index == "" {
			result.expr = "(*" + text + ")"
		}
		if err == nil && typed.resolved.kind == record {
			return w.once(result)
		}
		return result, err
	case err != nil:
		return o, err
	case index == "":
		return l.element(0), nil
	}
	if typed.resolved.kind == record && !l.unbounded {
		at, err := w.checkedIndex(index, l.shape[0])
		return l.element(at), err
	}
	return l.base.at(index), nil
}

// listOf finds the elements that a typed array, pointer or container stands for.
func (r *Reader) listOf(o object) (list, error) {
	if o.resolved.kind == array {
		return arrayList(o), nil
	}
	p, err := r.rawPointer(o)
	if err != nil && o.resolved.kind == record {
		return r.storage(o)
	} else if err != nil || p.resolved.elem.name == "function" {
		return list{}, errOtherLayout
	}
	base, err := r.elementsAt(p)
	l := rangeOf(base, 1)
	l.unbounded = true
	return l, err
}

// access reads the member or the method call that follows a dot or an arrow.
func (w *rewriter) access(o object, operator string, rest *cursor) (object, error) {
	o, err := w.typed(o)
	if err != nil {
		return o, err
	}
	// The debugger takes a dot for an arrow, so this must too.
	if _, notPointer := w.rawPointer(o); o.resolved.kind == pointer || operator == "->" && (notPointer == nil || o.resolved.kind == array) {
		if o, err = w.subscript(o, ""); err != nil {
			return o, err
		}
	} else if operator == "->" && o.resolved.kind == record {
		return w.once(object{expr: o.expr + "->" + rest.take().text + w.arguments(rest)})
	}
	name := rest.take()
	if !name.isOperand() {
		return o, fmt.Errorf("a member's name must follow %s", operator)
	}
	if !rest.peek().opens('(') {
		return w.lookUp(o, name.text)
	}
	if len(rest.peek().inner) == 0 {
		if result, err := w.accessor(o, name.text); !errors.Is(err, errOtherLayout) {
			rest.take()
			return result, err
		}
	}
	if o.space != "" {
		return o, fmt.Errorf("%s cannot be called on an object in device memory; name its data members", name.text)
	}
	return w.call(o.member(name.text, ""), rest.take().inner)
}

func (w *rewriter) arguments(rest *cursor) string {
	if rest.peek().opens('(') {
		return rest.take().text
	}
	return ""
}

// accessor answers the usual methods of a container or a smart pointer, which are often inlined away.
func (w *rewriter) accessor(o object, method string) (object, error) {
	o, err := w.typed(o)
	if err != nil || o.resolved.kind != record {
		return o, errOtherLayout
	}
	if method == "get" {
		return w.rawPointer(o)
	}
	l, err := w.storage(o)
	if err != nil {
		return o, err
	}
	size := product(l.shape)
	switch {
	case method == "size":
		return object{expr: fmt.Sprintf("%dUL", size), fixed: true}, nil
	case method == "empty":
		return object{expr: fmt.Sprint(size == 0), fixed: true}, nil
	case method == "data" || method == "begin" || method == "data_handle":
		return object{expr: "(&" + l.element(0).expr + ")", hint: l.base.space, fixed: true}, nil
	case method != "front" && method != "back" || len(l.shape) > 1:
		return o, errOtherLayout
	case size == 0:
		return o, fmt.Errorf("this container is empty, so it has no %s", method)
	case method == "front":
		return l.element(0), nil
	}
	return l.element(size - 1), nil
}

// coordinates reads grid(i, j) on an mdspan.
func (w *rewriter) coordinates(o object, arguments []token) (object, error) {
	o, err := w.typed(o)
	if err != nil || o.resolved.kind != record {
		return o, errOtherLayout
	}
	l, err := w.storage(o)
	if err != nil {
		return o, err
	}
	for i := len(l.shape) - 1; i >= 0; i-- {
		comma := lastIndex(arguments, ",")
		if (comma < 0) != (i == 0) {
			return o, fmt.Errorf("this container has %d dimensions; give an index for each", len(l.shape))
		}
		index, err := w.operand(arguments[comma+1:])
		if err != nil {
			return o, err
		}
		at, err := w.checkedIndex(index, l.shape[i])
		if err != nil {
			return o, err
		}
		l.offset, arguments = l.offset+at*l.strides[i], arguments[:max(0, comma)]
	}
	return l.element(0), nil
}

func (w *rewriter) checkedIndex(index string, length int) (int, error) {
	at, err := w.integer(index)
	if err == nil && at >= uint64(length) {
		err = fmt.Errorf("index %d is outside this container, which has %d elements", int64(at), length)
	}
	return int(at), err
}
