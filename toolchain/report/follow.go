package report

import (
	"encoding/binary"
	"hash/crc32"
	"sort"
	"strings"

	"cudalens/shared/source"
)

// fingerprint holds a checksum of each line of a file, and none of its text. Spacing does not count.
type fingerprint []byte

func fingerprintOf(lines *source.Lines) fingerprint {
	sums := make(fingerprint, 0, 4*lines.Count())
	for line := range lines.Count() {
		sums = binary.LittleEndian.AppendUint32(sums, crc32.ChecksumIEEE([]byte(strings.Join(strings.Fields(lines.Text(line)), ""))))
	}
	return sums
}

func (f fingerprint) sums() []uint32 {
	sums := make([]uint32, len(f)/4)
	for i := range sums {
		sums[i] = binary.LittleEndian.Uint32(f[4*i:])
	}
	return sums
}

// alignment says where each line of an old text is in a new one. Lines count from 0.
type alignment struct {
	before, after []uint32
	// kept maps the lines that are unchanged and in their old order, and moved those that are only unchanged.
	kept, moved map[int]int
}

// maxAlignDepth keeps the time linear for any text. Real edits need two or three levels.
const maxAlignDepth = 16

func align(before, after fingerprint) *alignment {
	a := &alignment{before: before.sums(), after: after.sums(), kept: map[int]int{}, moved: map[int]int{}}
	whole := region{0, len(a.before), 0, len(a.after)}
	a.match(whole, maxAlignDepth)
	for _, pair := range a.uniquePairs(whole) {
		a.moved[pair[0]] = pair[1]
	}
	return a
}

type region struct{ from, to, newFrom, newTo int }

// match is a patience diff: lines that occur once on both sides pin the texts together, and the gaps are matched in turn.
func (a *alignment) match(r region, depth int) {
	var pins [][2]int
	if depth > 0 {
		pins = longestInOrder(a.uniquePairs(r))
	}
	if len(pins) == 0 {
		for ; r.from < r.to && r.newFrom < r.newTo && a.before[r.from] == a.after[r.newFrom]; r.from, r.newFrom = r.from+1, r.newFrom+1 {
			a.kept[r.from] = r.newFrom
		}
		for ; r.from < r.to && r.newFrom < r.newTo && a.before[r.to-1] == a.after[r.newTo-1]; r.to, r.newTo = r.to-1, r.newTo-1 {
			a.kept[r.to-1] = r.newTo - 1
		}
		return
	}
	for _, pin := range pins {
		a.kept[pin[0]] = pin[1]
		a.match(region{r.from, pin[0], r.newFrom, pin[1]}, depth-1)
		r.from, r.newFrom = pin[0]+1, pin[1]+1
	}
	a.match(r, depth-1)
}

// uniquePairs lists, in their old order, the lines that occur exactly once on each side of a region.
func (a *alignment) uniquePairs(r region) [][2]int {
	if r.from == r.to || r.newFrom == r.newTo {
		return nil
	}
	type tally struct{ before, after, at int }
	tallies := map[uint32]tally{}
	for _, sum := range a.before[r.from:r.to] {
		tallies[sum] = tally{before: tallies[sum].before + 1}
	}
	for at := r.newFrom; at < r.newTo; at++ {
		t := tallies[a.after[at]]
		tallies[a.after[at]] = tally{t.before, t.after + 1, at}
	}
	var pairs [][2]int
	for at := r.from; at < r.to; at++ {
		if t := tallies[a.before[at]]; t.before == 1 && t.after == 1 {
			pairs = append(pairs, [2]int{at, t.at})
		}
	}
	return pairs
}

// longestInOrder returns the longest selection of pairs whose second lines increase.
func longestInOrder(pairs [][2]int) [][2]int {
	var ends []int
	previous := make([]int, len(pairs))
	for i, pair := range pairs {
		length := sort.Search(len(ends), func(j int) bool { return pairs[ends[j]][1] > pair[1] })
		if length > 0 {
			previous[i] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, i)
		}
		ends[length] = i
	}
	chosen := make([][2]int, len(ends))
	for length := len(ends) - 1; length >= 0; length-- {
		chosen[length] = pairs[ends[length]]
		if length > 0 {
			ends[length-1] = previous[ends[length]]
		}
	}
	return chosen
}

// follow returns where a line is now and whether it is unchanged. A changed line is put on what replaced it.
func (a *alignment) follow(line int) (int, bool) {
	for _, known := range []map[int]int{a.kept, a.moved} {
		if now, ok := known[line]; ok {
			return now, true
		}
	}
	above, newAbove := a.neighbour(min(line, len(a.before)), -1, -1)
	_, newBelow := a.neighbour(line, 1, len(a.after))
	return max(0, min(max(newAbove+1, min(newAbove+line-above, newBelow-1)), len(a.after)-1)), false
}

// neighbour finds the nearest kept line in one direction, or else the edge of the text.
func (a *alignment) neighbour(line, step, edge int) (before, after int) {
	for line += step; line >= 0 && line < len(a.before); line += step {
		if now, ok := a.kept[line]; ok {
			return line, now
		}
	}
	return line, edge
}
