package values

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

var (
	// errOtherLayout says that a record only shares its name with a library's type, and is shown member by member.
	errOtherLayout = errors.New("not a known container")
	errGarbage     = errors.New("not constructed yet, or overwritten")
)

// maxLength is above the length of anything that fits in memory.
const maxLength = 1 << 44

// storage finds the elements of a container that keeps them evenly spaced.
func (r *Reader) storage(o object) (l list, err error) {
	name, arguments := o.resolved.template()
	switch name {
	case "device_vector", "host_vector", "universal_vector", "vector_base":
		l, err = r.counted(o, "m_storage.m_begin", "m_size")
	case "device_buffer":
		l, err = r.counted(o, "_data", "_size")
	case "device_uvector":
		l, err = r.typedBuffer(o, "_storage", arguments)
	case "device_scalar":
		l, err = r.typedBuffer(o, "_storage._storage", arguments)
	case "span":
		l, err = r.span(o, arguments)
	case "mdspan":
		l, err = r.mdspan(o, arguments)
	case "array":
		l, err = r.fixedArray(o, arguments)
	case "vector":
		l, err = r.vector(o)
	case "basic_string":
		l, err = r.counted(o, "_M_dataplus._M_p", "_M_string_length")
	case "basic_string_view":
		l, err = r.counted(o, "_M_str", "_M_len")
	default:
		return l, errOtherLayout
	}
	if r.pinned = true; err == nil && (l.shape[0] < 0 || l.shape[0] > maxLength) {
		err = errGarbage
	}
	if len(l.shape) == 1 && name != "mdspan" {
		l.base.path = o.path
	}
	return l, err
}

// rawPointer strips the iterators and smart pointers that wrap an address.
func (r *Reader) rawPointer(o object) (object, error) {
	path := o.path
	for o.resolved.kind == record {
		var err error
		switch name, _ := o.resolved.template(); name {
		case "device_ptr", "pointer", "normal_iterator":
			o, err = r.part(o, "m_iterator")
		case "__normal_iterator":
			o, err = r.part(o, "_M_current")
		case "shared_ptr", "weak_ptr":
			o, err = r.part(o, "_M_ptr")
		case "unique_ptr":
			o, err = r.firstPointer(o, "_M_head_impl")
		default:
			err = errOtherLayout
		}
		if err != nil {
			return o, errOtherLayout
		}
	}
	if o.path = path; o.resolved.kind != pointer {
		return o, errOtherLayout
	}
	return o, nil
}

// firstPointer searches a record for a pointer member by name, passing over a deleter that is a function.
func (r *Reader) firstPointer(o object, name string) (object, error) {
	for _, member := range r.descendants(o) {
		if member.name == name && member.resolved.kind == pointer && member.resolved.elem.name != "function" {
			return member.object, nil
		}
	}
	return o, errOtherLayout
}

// behind returns the storage that the pointer at a member path leads to. Untyped storage counts as bytes.
func (r *Reader) behind(o object, path string) (object, error) {
	p, err := r.part(o, path)
	if err == nil {
		p, err = r.rawPointer(p)
	}
	if err != nil {
		return p, errOtherLayout
	}
	return r.elementsAt(p)
}

func (r *Reader) elementsAt(p object) (object, error) {
	base, err := r.pointee(p)
	if base.resolved.name == "void" {
		if base.space == "" {
			base.space = base.resolved.space
		}
		base.expr, base.resolved = "((unsigned char *)(unsigned long)"+base.expr+")", byteType
	}
	return base, err
}

func (r *Reader) counted(o object, data, length string) (list, error) {
	base, err := r.behind(o, data)
	if err != nil {
		return list{}, err
	}
	count, err := r.partCount(o, length)
	return rangeOf(base, int(count)), err
}

// typedBuffer reads RMM's containers, which keep bytes and name their element only in the template argument.
func (r *Reader) typedBuffer(o object, buffer string, arguments []string) (list, error) {
	l, err := r.counted(o, buffer+"._data", buffer+"._size")
	if err != nil || len(arguments) == 0 {
		return l, err
	}
	elem, name := parseType(arguments[0]), arguments[0]
	if elem.number.class == narrow {
		name = unsignedTypes[elem.number.size]
	}
	spelling, err := r.typeSpelling(name)
	if err != nil {
		return l, err
	}
	cast, err := r.typed(object{expr: fmt.Sprintf("((%s *)%s)", spelling, l.base.expr)})
	if err != nil {
		return l, err
	}
	if l.base.expr, l.base.resolved = cast.expr, cast.resolved.elem; elem.kind == numeric {
		l.base.resolved = elem
	}
	size, err := r.sizeOf(l.element(0))
	l.shape[0] /= max(1, size)
	return l, err
}

// extent reads a template argument that is a length, and reports whether it is fixed.
func extent(argument string) (int, bool) {
	value, err := strconv.ParseUint(strings.TrimRight(argument, "uUlL"), 0, 64)
	return int(value), err == nil && value != math.MaxUint64
}

func (r *Reader) span(o object, arguments []string) (list, error) {
	data, size := "__data_", "__size_"
	if strings.Contains(o.resolved.body, "_M_ptr;") {
		data, size = "_M_ptr", "_M_extent._M_extent_value"
	}
	if len(arguments) == 2 {
		if length, fixed := extent(arguments[1]); fixed {
			base, err := r.behind(o, data)
			return rangeOf(base, length), err
		}
	}
	return r.counted(o, data, size)
}

func (r *Reader) fixedArray(o object, arguments []string) (list, error) {
	if len(arguments) != 2 {
		return list{}, errOtherLayout
	} else if length, fixed := extent(arguments[1]); fixed && length == 0 {
		// The empty specialisation holds padding under the elements' name.
		return rangeOf(object{expr: "((unsigned char *)0)", resolved: byteType, indirect: true}, 0), nil
	}
	for _, member := range r.fields(o) {
		if member.name == "__elems_" || member.name == "_M_elems" {
			if elements, err := r.typed(member.object); err == nil && elements.resolved.kind == array {
				return arrayList(elements), nil
			}
		}
	}
	return list{}, errOtherLayout
}

func (r *Reader) vector(o object) (list, error) {
	base, err := r.behind(o, "_M_impl._M_start")
	if err != nil {
		return list{}, err
	}
	var bounds [3]uint64
	for i, name := range []string{"_M_start", "_M_finish", "_M_end_of_storage"} {
		if bounds[i], err = r.partCount(o, "_M_impl."+name); err != nil {
			return list{}, err
		}
	}
	size, err := r.sizeOf(base.index(0))
	bytes := int(bounds[1] - bounds[0])
	if size = max(1, size); err == nil && (!slices.IsSorted(bounds[:]) || bytes%size != 0 || bounds[0] == 0 && bytes != 0) {
		err = errGarbage
	}
	return rangeOf(base, bytes/size), err
}

// showLibraryType words a record that is better known by its contents than by its members.
func (r *Reader) showLibraryType(o object, depth int) (v Value, known bool, err error) {
	name, arguments := o.resolved.template()
	if pack, packed := packs[name]; packed {
		bits, err := r.bitsOf(o, pack.count)
		rows := make([]Value, pack.count)
		for i := range rows {
			rows[i] = Value{Name: "xyzw"[i : i+1], Text: pack.of.format(bits >> (8 * i) & 0xff)}
		}
		return Value{Text: summarise(rows, len(rows), true), Children: func(*Reader, int, int) []Value { return rows }}, true, err
	}
	if name == "vector" && len(arguments) > 0 && arguments[0] == "bool" {
		v, err = r.showBits(o, depth)
	} else if walk, linked := linkedContainers[name]; linked {
		v, err = walk(r, o, depth)
	} else if p, notPointer := r.rawPointer(o); notPointer == nil {
		v, err = r.showSmartPointer(o, p, name)
	} else {
		v, err = r.showStorage(o, name, depth)
	}
	return v, !errors.Is(err, errOtherLayout), err
}

func (r *Reader) showStorage(o object, name string, depth int) (Value, error) {
	l, err := r.storage(o)
	if err != nil {
		return Value{}, err
	}
	if !strings.HasPrefix(name, "basic_string") || l.base.resolved.number.class != character {
		return r.showList(l, depth)
	}
	start, err := r.addressOf(l.element(0))
	if err != nil {
		return Value{}, err
	}
	v := r.indexed(l.shape[0], 0, true, false, l.page)
	v.Memory = &start
	v.Text, err = r.text(start, l.shape[0])
	return v, err
}

func (r *Reader) showSmartPointer(o, p object, name string) (Value, error) {
	if name == "weak_ptr" {
		if block, err := r.part(o, "_M_refcount._M_pi"); err == nil {
			if owners, err := r.integer(block.expr + "->_M_use_count"); err == nil && owners == 0 {
				return Value{Text: "expired"}, nil
			}
		}
	}
	return r.showPointer(p)
}

// showBits reads std::vector<bool>.
func (r *Reader) showBits(o object, depth int) (Value, error) {
	words, err := r.behind(o, "_M_impl._M_start._M_p")
	if err != nil {
		return Value{}, err
	}
	start, err := r.addressOf(words.index(0))
	end, endErr := r.partCount(o, "_M_impl._M_finish._M_p")
	spare, spareErr := r.partCount(o, "_M_impl._M_finish._M_offset")
	if err := errors.Join(err, endErr, spareErr); err != nil {
		return Value{}, err
	}
	if end < start.Offset || end-start.Offset > maxLength || spare >= 64 {
		return Value{}, errGarbage
	}
	return r.indexed(int(8*(end-start.Offset)+spare), depth, true, false, func(r *Reader, first, count, _ int) []Value {
		data, err := r.ReadMemory(start.Plus(first/8), (first%8+count+7)/8)
		rows := make([]Value, count)
		for i := range rows {
			if bit := first%8 + i; bit/8 < len(data) {
				rows[i] = Value{Name: strconv.Itoa(first + i), Text: strconv.FormatBool(data[bit/8]>>(bit%8)&1 == 1), Type: "bool"}
			} else {
				rows[i] = Failure(strconv.Itoa(first+i), err)
			}
		}
		return rows
	}), nil
}
