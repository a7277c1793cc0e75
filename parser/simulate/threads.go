package simulate

import (
	"fmt"
	"iter"
	"math/bits"
)

const (
	// WarpSize is the number of lanes in a warp.
	WarpSize = 32
	// MaxThreads is the most threads that a block can have on any GPU.
	MaxThreads = 1024
)

// threads is a set of a block's threads, with a word for each warp.
type threads [MaxThreads / WarpSize]uint32

func firstThreads(count int) (set threads) {
	for warp := 0; warp*WarpSize < count; warp++ {
		set[warp] = uint32(uint64(1)<<min(WarpSize, count-warp*WarpSize) - 1)
	}
	return set
}

func (t *threads) isEmpty() bool { return t[0] == 0 && *t == threads{} }

func (t *threads) has(thread int) bool { return t[thread/WarpSize]>>(thread%WarpSize)&1 != 0 }

func (t *threads) count() (n int) {
	for _, warp := range t {
		n += bits.OnesCount32(warp)
	}
	return n
}

func (t *threads) add(other *threads) {
	for warp := range t {
		t[warp] |= other[warp]
	}
}

func (t *threads) keep(other *threads) {
	for warp := range t {
		t[warp] &= other[warp]
	}
}

func (t *threads) remove(other *threads) {
	for warp := range t {
		t[warp] &^= other[warp]
	}
}

func (t *threads) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for warp, lanes := range t {
			for ; lanes != 0; lanes &= lanes - 1 {
				if !yield(warp*WarpSize + bits.TrailingZeros32(lanes)) {
					return
				}
			}
		}
	}
}

func (t *threads) first() int {
	for thread := range t.all() {
		return thread
	}
	return 0
}

// firstWarps lists the first few warps that have a thread in the set.
func (t *threads) firstWarps(count int) (warps []int) {
	for warp, lanes := range t {
		if lanes != 0 && len(warps) < count {
			warps = append(warps, warp)
		}
	}
	return warps
}

// where returns the threads in which a known value is not zero.
func (t *threads) where(v value) (set threads) {
	for thread := range t.all() {
		if v.at(thread) != 0 {
			set[thread/WarpSize] |= 1 << (thread % WarpSize)
		}
	}
	return set
}

// Dims is a size or a position along x, y and z. A size of 0 is not known.
type Dims [3]int64

// Count is the product of the sizes, or 0 unless all are known.
func (d Dims) Count() int64 { return d[0] * d[1] * d[2] }

func (d Dims) position(n int) Dims {
	return Dims{int64(n) % d[0], int64(n) / d[0] % d[1], int64(n) / d[0] / d[1]}
}

// Spell writes a position within d with only the axes that d uses, such as "5" or "(5,2)".
func (d Dims) Spell(position Dims) string {
	switch {
	case d[2] > 1:
		return fmt.Sprintf("(%d,%d,%d)", position[0], position[1], position[2])
	case d[1] > 1:
		return fmt.Sprintf("(%d,%d)", position[0], position[1])
	}
	return fmt.Sprint(position[0])
}
