package values

import (
	"regexp"
	"slices"
	"strings"
)

var extentsArguments = regexp.MustCompile(`\bextents<[^,<>]+,([^<>]*)>`)

// mdspan reads cuda::std::mdspan. Its members sit under several empty-base wrappers, so they are found by search,
// and device debug info hides the extents behind an alias, so they are taken from whichever type spells them.
func (r *Reader) mdspan(o object, arguments []string) (list, error) {
	if len(arguments) != 4 || !strings.Contains(arguments[3], "default_accessor") {
		return list{}, errOtherLayout
	}
	members := r.descendants(o)
	handle := slices.IndexFunc(members, func(member field) bool { return member.resolved.kind == pointer })
	names := o.resolved.name
	var stored []int
	for _, member := range members {
		names += member.resolved.name
		if member.name != "__vals_" || member.resolved.kind != array {
			continue
		}
		for at := range member.resolved.length {
			value, err := r.count(arrayList(member.object).element(at))
			if err != nil {
				return list{}, err
			}
			stored = append(stored, int(value))
		}
	}
	extents := extentsArguments.FindStringSubmatch(names)
	if handle < 0 || extents == nil {
		return list{}, errOtherLayout
	}
	var l list
	for _, argument := range splitOutside(extents[1]) {
		length, fixed := extent(argument)
		if !fixed && len(stored) == 0 {
			return l, errOtherLayout
		} else if !fixed {
			length, stored = stored[0], stored[1:]
		}
		if l.shape = append(l.shape, length); length < 0 || length > maxLength {
			return l, errGarbage
		}
	}
	if l.strides = stridesOf(arguments[2], l.shape, stored); len(l.strides) != len(l.shape) {
		return l, errOtherLayout
	}
	var err error
	l.base, err = r.pointee(members[handle].object)
	return l, err
}

func stridesOf(layout string, shape, stored []int) []int {
	strides, step := make([]int, len(shape)), 1
	switch {
	case strings.HasSuffix(layout, "layout_right"):
		for i, length := range slices.Backward(shape) {
			strides[i], step = step, step*length
		}
	case strings.HasSuffix(layout, "layout_left"):
		for i, length := range shape {
			strides[i], step = step, step*length
		}
	case strings.HasSuffix(layout, "layout_stride"):
		return stored
	default:
		return nil
	}
	return strides
}
