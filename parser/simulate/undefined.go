package simulate

import (
	"slices"
	"strings"
)

// A mask may name lanes that have nothing left to do, but a shuffle that reads one of them gives an undefined value. That is harmless in
// a sum of which only lane 0 is kept, so it is reported only once such a value is stored.

// undefined has the threads in which a value rests on what a shuffle read from a missing lane.
type undefined struct {
	threads
	cause *MaskFault
}

// within keeps some of the threads. It accepts and may return nil.
func (u *undefined) within(set threads) *undefined {
	if u == nil {
		return nil
	}
	set.keep(&u.threads)
	if set.isEmpty() {
		return nil
	}
	return &undefined{set, u.cause}
}

func (u *undefined) with(other *undefined) *undefined {
	switch {
	case u == nil:
		return other
	case other == nil || other == u:
		return u
	}
	both := *u
	both.add(&other.threads)
	return &both
}

// shuffled returns where the result of a shuffle is undefined. fault is nil unless its mask names lanes that have left.
func (m *machine) shuffled(name string, arguments []value, fault *MaskFault) *undefined {
	v, sides := arguments[1], slices.Concat(arguments[2:], []value{number(WarpSize, plainInt)})
	if fault == nil && v.undefined == nil || len(sides) < 2 || !sides[0].isNumber() || !sides[1].isNumber() {
		return nil
	}
	result := &undefined{cause: fault}
	if v.undefined != nil {
		result.cause = v.undefined.cause
	}
	for thread := range m.active.all() {
		source := sourceOfShuffle(name, thread, int(sides[0].at(thread)), int(sides[1].at(thread)))
		if fault != nil && m.block.leaving.has(source) || v.undefined != nil && v.undefined.has(source) {
			result.threads[thread/WarpSize] |= 1 << (thread % WarpSize)
		}
	}
	return result.within(m.active)
}

// sourceOfShuffle returns the thread that another reads from. One that would leave its group of width lanes reads from itself.
func sourceOfShuffle(name string, thread, amount, width int) int {
	width = min(max(width, 1), WarpSize)
	first := thread - thread%WarpSize%width
	source := first + amount&(width-1)
	switch {
	case strings.Contains(name, "_up"):
		source = thread - amount
	case strings.Contains(name, "_down"):
		source = thread + amount
	case strings.Contains(name, "_xor"):
		source = thread ^ amount
	}
	if source < first || source >= min(first+width, MaxThreads) {
		return thread
	}
	return source
}

// checkDefined reports the shuffle behind an undefined value that is stored.
func (m *machine) checkDefined(stored value) {
	u := stored.undefined.within(m.active)
	if u != nil && len(m.doubts) == 0 {
		m.block.masks.add(u.cause.Site[0].Expr, u.cause)
	}
}
