package simulate

import (
	"bytes"
	"math/bits"
	"regexp"
	"slices"

	"cudalens/parser/body"
)

// The compiler turns "s[2 * t] + s[2 * t + 1]" into one load of 8 bytes, which has no bank conflict although each half would. It can do so
// where it sees that the pair is aligned, so each value says how many of its lowest bits are the same whatever the launch.

// allBits are fixed in a constant.
const allBits = 64

// mostOpenGroups bounds the search for an access's neighbours.
const mostOpenGroups = 16

func (v value) asConstant() value {
	v.fixedBits = allBits
	return v
}

// fixedZeros counts the lowest bits that the compiler knows to be zero.
func (v value) fixedZeros() uint8 {
	return min(v.fixedBits, uint8(bits.TrailingZeros64(uint64(v.at(0)))))
}

func fixedBitsOf(operator string, a, b value) uint8 {
	inBoth := min(a.fixedBits, b.fixedBits)
	switch {
	case inBoth == allBits, operator == "+", operator == "-", operator == "|", operator == "^":
		return inBoth
	case operator == "*":
		return min(a.fixedBits+b.fixedZeros(), b.fixedBits+a.fixedZeros(), allBits)
	case operator == "&":
		return max(inBoth, a.fixedZeros(), b.fixedZeros())
	case operator == "<<" && b.fixedBits == allBits:
		return min(a.fixedBits+uint8(b.number&(allBits-1)), allBits)
	}
	return 0
}

func log2(n int64) uint8 { return uint8(bits.Len64(uint64(n) >> 1)) }

// neighbours are accesses by the same lanes at fixed distances from each other, with nothing between that keeps them apart.
type neighbours struct {
	// first is the address of the one that came first.
	first   operand
	mode    Mode
	active  threads
	members []neighbour
	number  int
}

type neighbour struct {
	distance  int64
	fixedBits uint8
}

// distanceTo returns how far an access is from the first, if that is the same in all lanes of the first warp.
func (g *neighbours) distanceTo(at operand) (distance int64, isFixed bool) {
	if at.memory != g.first.memory || at.kind != integer {
		return 0, false
	}
	leader := g.active.first()
	distance = at.at(leader) - g.first.at(leader)
	for thread := range g.active.all() {
		if thread/WarpSize != leader/WarpSize {
			break
		}
		if at.at(thread)-g.first.at(thread) != distance {
			return 0, false
		}
	}
	return distance, true
}

func (target *memory) mayBeAliased() bool { return target.space == Global && !target.isRestricted }

// executeArm runs one arm of a branch. What begins there is not merged with what follows, unless the compiler knows the condition.
func (m *machine) executeArm(s *body.Stmt, condition value) {
	if m.block == nil || condition.fixedBits == allBits {
		m.execute(s)
		return
	}
	before := m.block.groups
	m.execute(s)
	m.block.open = slices.DeleteFunc(m.block.open, func(g *neighbours) bool { return g.number > before })
}

// separate closes the groups that the compiler cannot move past an access.
func (b *block) separate(at operand, mode Mode) {
	b.open = slices.DeleteFunc(b.open, func(g *neighbours) bool {
		mayAlias := g.first.memory == at.memory || g.first.memory.mayBeAliased() && at.memory.mayBeAliased()
		if g.mode == mode || !mayAlias {
			return false
		}
		_, isFixed := g.distanceTo(at)
		return !isFixed
	})
}

// join adds an access to its neighbours, and returns them and its distance from their first. It returns nil if it cannot be merged.
func (m *machine) join(at operand, mode Mode) (group *neighbours, distance int64) {
	b, size := m.block, at.shape.size
	isTooSmall := at.memory.space == Shared && size < BankWidth
	if at.fixedBits <= log2(size) || size >= widestRequest || isTooSmall || at.shape.Volatile {
		return nil, 0
	}
	for _, g := range slices.Backward(b.open) {
		if g.mode != mode || g.first.shape.size != size || g.active != m.active {
			continue
		}
		distance, isFixed := g.distanceTo(at)
		if isFixed {
			g.members = append(g.members, neighbour{distance, at.fixedBits})
			return g, distance
		}
	}
	b.groups++
	group = &neighbours{number: b.groups, first: at, mode: mode, active: m.active, members: []neighbour{{0, at.fixedBits}}}
	b.open = append(b.open[max(0, len(b.open)-mostOpenGroups):], group)
	return group, 0
}

// mergedSize returns the bytes of the instruction that a member becomes part of, or 0. A load may fetch a fourth element that nobody wants.
func (g *neighbours) mergedSize(distance int64) int64 {
	size, start := g.first.shape.size, g.first.at(g.active.first())
	for whole := int64(widestRequest); whole > size; whole /= 2 {
		from, wanted := (start+distance)&^(whole-1)-start, map[int64]bool{}
		for _, member := range g.members {
			if member.fixedBits >= log2(whole) && member.distance >= from && member.distance < from+whole {
				wanted[member.distance] = true
			}
		}
		count := int64(len(wanted))
		if wanted[distance] && (count*size == whole || g.mode == Read && count == 3 && whole == 4*size) {
			return whole
		}
	}
	return 0
}

// pieceSize returns how many bytes of an object one instruction moves. In shared memory the compiler may see more than the type promises.
func pieceSize(at operand) int64 {
	piece := min(at.shape.size, at.shape.alignment, widestRequest)
	if at.memory.space != Shared || piece < BankWidth {
		return piece
	}
	for piece < widestRequest && at.shape.size%(2*piece) == 0 && at.fixedZeros() > log2(piece) {
		piece *= 2
	}
	return piece
}

var neverUnrolled = regexp.MustCompile(`#\s*pragma\s+(unroll\s*\(?\s*1\s*\)?|nounroll)\s*$`)

// isUnrolled reports whether the rounds of a loop become one stretch of code, as those of "for (int k = 0; k < 4; k++)" do.
func (w *world) isUnrolled(loop *body.Stmt, condition value) bool {
	if condition.fixedBits != allBits {
		return false
	}
	at := loop.Location()
	if at.Path != w.file.Path {
		return true
	}
	before := bytes.TrimSpace(w.file.Text[:at.Start])
	return !neverUnrolled.Match(before[bytes.LastIndexByte(before, '\n')+1:])
}
