package values

import (
	"strconv"
	"strings"
)

// list is evenly spaced elements: an array, a range behind a pointer, or a container's storage.
type list struct {
	// base is the storage, as object.index takes it.
	base   object
	offset int
	// shape and strides have one entry for each dimension. Strides count elements.
	shape, strides []int
	// unbounded marks storage whose length the program does not record.
	unbounded bool
}

func rangeOf(base object, length int) list {
	return list{base: base, shape: []int{length}, strides: []int{1}}
}

func arrayList(o object) list {
	length := o.resolved.length
	o.resolved = o.resolved.elem
	l := rangeOf(o, max(1, length))
	l.unbounded = length == 0
	return l
}

// row is one index of the first dimension of a list that has several.
func (l list) row(at int) list {
	return list{base: l.base, offset: l.offset + at*l.strides[0], shape: l.shape[1:], strides: l.strides[1:]}
}

func (l list) element(at int) object { return l.base.index(l.offset + at*l.strides[0]) }

func (r *Reader) showList(l list, depth int) (Value, error) {
	numbers := l.base.resolved.kind == numeric && len(l.shape) == 1
	v := r.indexed(l.shape[0], depth, numbers, false, l.page)
	if depth < summaryDepth && l.base.resolved.number.class != character || l.shape[0] == 0 {
		return v, nil
	}
	if start, err := r.addressOf(l.element(0)); err == nil {
		v.Memory = &start
	}
	if l.unbounded {
		v.Text = strings.TrimSuffix(v.Text, "}") + ", " + ellipsis + "}"
	} else if numbers && l.base.resolved.number.class == character && l.strides[0] == 1 && v.Memory != nil {
		if text, err := r.text(*v.Memory, l.shape[0]); err == nil {
			v.Text = trimTerminators(text)
		}
	}
	return v, nil
}

func trimTerminators(quoted string) string {
	if text, err := strconv.Unquote(quoted); err == nil {
		return strconv.Quote(strings.TrimRight(text, "\x00"))
	}
	return quoted
}

func (l list) page(r *Reader, start, count, depth int) []Value {
	rows := r.numberPage(l, start, count)
	for at := start + len(rows); at < start+count; at++ {
		if len(l.shape) == 1 {
			rows = append(rows, r.describe(strconv.Itoa(at), l.element(at), depth))
			continue
		}
		row, _ := r.showList(l.row(at), depth)
		row.Name = strconv.Itoa(at)
		rows = append(rows, row)
	}
	return rows
}

// numberPage reads as many of a page's numbers as it can in one go.
func (r *Reader) numberPage(l list, start, count int) []Value {
	elem := l.base.resolved
	if elem.kind != numeric || len(l.shape) > 1 || l.strides[0] != 1 {
		return nil
	}
	at, err := r.addressOf(l.element(start))
	if err != nil {
		return nil
	}
	n := elem.number
	data, _ := r.ReadMemory(at, count*n.size)
	rows := make([]Value, len(data)/n.size)
	for i := range rows {
		o := l.element(start + i)
		rows[i] = Value{Name: strconv.Itoa(start + i), Text: n.format(n.bits(data[i*n.size:])), Type: elem.name, Path: o.path, object: o}
	}
	return rows
}
