package values

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
)

const (
	// defaultCount is read behind a bare pointer when no count is given.
	defaultCount = 256
	// maxArrayBytes keeps one answer, once encoded, below the 4 MiB that DAP libraries accept.
	maxArrayBytes = 2 << 20
)

// Array is a run of an array's numbers, flattened in row-major order.
type Array struct {
	Type string `json:"type"`
	// DType is NumPy's name for each number in Data, which is little-endian.
	DType string `json:"dtype"`
	// Length counts the numbers of the whole array. It is nil for a bare pointer.
	Length *int   `json:"length,omitempty"`
	Shape  []int  `json:"shape,omitempty"`
	Start  int    `json:"start"`
	Data   []byte `json:"data"`
}

// Array reads up to count numbers from start on; a count of 0 asks for as many as one answer holds.
func (r *Reader) Array(text string, start, count int) (Array, error) {
	if start < 0 || count < 0 {
		return Array{}, errors.New("start and count cannot be negative")
	}
	l, typeName, err := r.arrayNamed(text)
	if err != nil {
		return Array{}, err
	}
	n, inner, err := r.numbersIn(l.element(0))
	if err != nil {
		return Array{}, err
	}
	result := Array{Type: displayType(typeName), DType: n.dtype(), Start: start, Data: []byte{}}
	if count == 0 && l.unbounded {
		count = defaultCount
	}
	if limit := maxArrayBytes / max(4, n.size); count == 0 || count > limit {
		count = limit
	}
	if !l.unbounded {
		result.Shape = slices.Concat(l.shape, inner)
		result.Length = new(product(result.Shape))
		count = min(count, *result.Length-start)
	}
	if count <= 0 {
		return result, nil
	}
	data, err := r.gather(l, n.size, product(inner), start, count)
	if len(data) < n.size {
		return result, err
	}
	if result.Data = data[:len(data)-len(data)%n.size]; n.class == narrow {
		result.Data = nil
		for encoded := range slices.Chunk(data[:len(data)-len(data)%n.size], n.size) {
			result.Data = binary.LittleEndian.AppendUint32(result.Data, math.Float32bits(float32(n.widen(n.bits(encoded)))))
		}
	}
	return result, nil
}

func product(lengths []int) int {
	total := 1
	for _, length := range lengths {
		total *= length
	}
	return total
}

func (r *Reader) arrayNamed(text string) (list, string, error) {
	o, l, err := (&rewriter{Reader: r, readOnly: true}).resolve(text)
	if err != nil {
		return list{}, "", err
	} else if l != nil {
		return *l, fmt.Sprintf("%s [%d]", l.base.resolved, l.shape[0]), nil
	}
	if o, err = r.typed(o); err != nil {
		return list{}, "", err
	}
	whole, err := r.listOf(o)
	if errors.Is(err, errOtherLayout) {
		err = fmt.Errorf("%s is not an array; name an array, a container, a pointer, or a range such as ptr,100", text)
	}
	return whole, o.resolved.String(), err
}

// numbersIn gives the shape of an element that is a number, or that holds numbers of one type and nothing else.
func (r *Reader) numbersIn(o object) (number, []int, error) {
	o, err := r.typed(o)
	if err != nil {
		return number{}, nil, err
	}
	t := o.resolved
	if pack, packed := packs[t.name]; packed {
		return pack.of, []int{pack.count}, nil
	}
	switch t.kind {
	case numeric:
		return t.number, nil, nil
	case array:
		n, inner, err := r.numbersIn(arrayList(o).element(0))
		return n, append([]int{t.length}, inner...), err
	case record:
		var shared number
		total := 0
		for _, member := range r.fields(o) {
			n, inner, err := r.numbersIn(member.object)
			if err != nil || member.bitField || total > 0 && n != shared {
				total = 0
				break
			}
			shared, total = n, total+product(inner)
		}
		if size, err := r.sizeOf(o); err == nil && total > 0 && size == total*shared.size {
			return shared, []int{total}, nil
		}
	}
	return number{}, nil, fmt.Errorf("%s is not made of numbers of one type; cast the pointer, as in (float *)ptr,100", displayType(t.String()))
}

// gather reads count numbers of size bytes from a list whose elements hold width of them each.
func (r *Reader) gather(l list, size, width, start, count int) ([]byte, error) {
	origin, err := r.addressOf(l.base.index(l.offset))
	if err != nil {
		return nil, fmt.Errorf("the array is not in memory (%w); expand it in the variables view", err)
	}
	if slices.Equal(l.strides, stridesOf("layout_right", l.shape, nil)) {
		return r.ReadMemory(origin.Plus(start*size), count*size)
	}
	// The answer is cut where the numbers become too scattered to read as one range.
	const maxSpread = 64 << 20
	var offsets []int
	low, high := math.MaxInt, 0
	for at := start; at < start+count; at++ {
		element, offset := at/width, 0
		for i, length := range slices.Backward(l.shape) {
			element, offset = element/length, offset+element%length*l.strides[i]
		}
		offset = (offset*width + at%width) * size
		if len(offsets) > 0 && max(high, offset)-min(low, offset) > maxSpread {
			break
		}
		offsets, low, high = append(offsets, offset), min(low, offset), max(high, offset)
	}
	spread, err := r.ReadMemory(origin.Plus(low), high-low+size)
	var data []byte
	for _, offset := range offsets {
		if offset-low+size > len(spread) {
			break
		}
		data = append(data, spread[offset-low:][:size]...)
	}
	return data, err
}
