package simulate

import (
	"fmt"
	"slices"

	"cudalens/parser/sema"
	"cudalens/shared/finding"
)

// The sizes of the memory system, in bytes apart from Banks.
const (
	Banks      = 32
	BankWidth  = 4
	SectorSize = 32
	// widestRequest is the most that one lane moves in one instruction.
	widestRequest = 16
	// An access is measured in its first few executions, in the first two warps that run it.
	measuredExecutions, measuredWarps = 8, 2
)

// Cost is what one access takes in the worst warp that was measured.
type Cost struct {
	Witness
	Mode  Mode
	Space Space
	// Took and Ideal count wavefronts in shared memory, and sectors in global memory.
	Took, Ideal int
	// Offsets has the byte that each lane starts at, for those in Lanes. Size is how many bytes each moves.
	Offsets [WarpSize]int64
	Lanes   uint32
	Size    int64

	executions int
}

// IsSlow reports whether the access is worth a finding. A warp that merely straddles one more sector is not.
func (c *Cost) IsSlow() bool {
	if c.Space == Shared {
		return c.Took > c.Ideal
	}
	return 2*c.Took >= 3*c.Ideal && c.Took > c.Ideal+1
}

// IsWorseThan compares how far two accesses are from their ideals.
func (c *Cost) IsWorseThan(other *Cost) bool {
	return c.Took*other.Ideal > other.Took*c.Ideal
}

func (m *machine) measure(e *sema.Expr, at operand, mode Mode) {
	b, space := m.block, at.memory.space
	if space != Shared && space != Global || at.shape.assumed || b.Block.Count() == 0 || b.first != nil || mode == Atomic || at.shape.Alignment() == 0 && space == Shared {
		return
	}
	worst := b.costs.get(e)
	if worst != nil && worst.executions >= measuredExecutions {
		return
	}
	warps := 0
	for warp, lanes := range m.active {
		if lanes == 0 || warps == measuredWarps {
			continue
		}
		warps++
		m.spend(8)
		cost := Cost{Mode: mode, Space: space, Lanes: lanes, Size: at.shape.size}
		for lane := range min(WarpSize, m.size-warp*WarpSize) {
			cost.Offsets[lane] = at.at(warp*WarpSize + lane)
		}
		if space == Shared {
			cost.Size = min(cost.Size, at.shape.Alignment(), widestRequest)
			cost.countWavefronts()
		} else {
			cost.countSectors()
		}
		if worst == nil {
			worst = &Cost{Ideal: 1}
			b.costs.add(e, worst)
		}
		if cost.IsWorseThan(worst) {
			cost.Witness, cost.executions = m.witness(e, warp*WarpSize), worst.executions
			*worst = cost
		}
	}
	if worst != nil {
		worst.executions++
	}
}

// Runs reports whether a lane takes part.
func (c *Cost) Runs(lane int) bool { return c.Lanes>>lane&1 != 0 }

// Units lists the distinct pieces of some size that the warp touches, by their numbers.
func (c *Cost) Units(size int64) []int64 { return c.units(0, WarpSize, size) }

// units lists the distinct pieces of some size that a range of lanes touches.
func (c *Cost) units(from, to int, size int64) []int64 {
	all := make([]int64, 0, 2*WarpSize)
	for lane := from; lane < to; lane++ {
		last := floorDivide(c.Offsets[lane]+min(c.Size, widestAccess)-1, size)
		for unit := floorDivide(c.Offsets[lane], size); c.Runs(lane) && unit <= last; unit++ {
			all = append(all, unit)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (c *Cost) countSectors() {
	lanes := 0
	for lane := range WarpSize {
		lanes += int(bit(c.Runs(lane)))
	}
	c.Took = len(c.Units(SectorSize))
	c.Ideal = (lanes*int(min(c.Size, widestAccess)) + SectorSize - 1) / SectorSize
}

// countWavefronts serves 128 bytes at a time: a whole warp of floats, half a warp of doubles, a quarter of float4.
// Twice as many lanes go together where neighbours read the same address.
func (c *Cost) countWavefronts() {
	together := int(Banks * BankWidth / max(BankWidth, c.Size))
	if c.Mode == Read && (c.isPaired(1) || c.isPaired(2)) {
		together = min(WarpSize, 2*together)
	}
	for from := 0; from < WarpSize; from += together {
		var load [Banks]int
		for _, word := range c.units(from, from+together, BankWidth) {
			load[word&(Banks-1)]++
		}
		c.Took += slices.Max(load[:])
		c.Ideal += min(1, slices.Max(load[:]))
	}
}

func (c *Cost) isPaired(distance int) bool {
	for lane := range WarpSize {
		if c.Runs(lane) && c.Runs(lane^distance) && c.Offsets[lane] != c.Offsets[lane^distance] {
			return false
		}
	}
	return true
}

// Verdict says what the access takes, as a sentence with no full stop.
func (c *Cost) Verdict() string {
	action := map[Mode]string{Read: "load", Write: "store"}[c.Mode]
	switch {
	case c.Space == Shared && c.IsSlow():
		return fmt.Sprintf("%.3g-way bank conflict: a warp's %s takes %d wavefronts where %d would do",
			float64(c.Took)/float64(c.Ideal), action, c.Took, c.Ideal)
	case c.Space == Shared:
		return fmt.Sprintf("No bank conflict: a warp's %s takes %s", action, finding.Plural(c.Took, "wavefront"))
	case c.IsSlow():
		return fmt.Sprintf("Uncoalesced: a warp's %s touches %d sectors where %d would do", action, c.Took, c.Ideal)
	case c.Took > c.Ideal:
		return fmt.Sprintf("Nearly coalesced: a warp's %s touches %d sectors where %d would do", action, c.Took, c.Ideal)
	}
	return fmt.Sprintf("Coalesced: a warp's %s touches %s", action, finding.Plural(c.Took, "sector"))
}

// Remedy is the usual cure for an access that is slow.
func (c *Cost) Remedy() string {
	e := c.Site[0].Expr
	switch {
	case e.Is(sema.MemberExpr):
		return "Keep one array for each field, so that neighbouring lanes use neighbouring addresses."
	case c.Space == Global:
		return "Let threadIdx.x run along the last index, or transpose through shared memory."
	case e.Operand(0).Is(sema.SubscriptExpr):
		return "Pad each row by one element, or XOR the column with the row."
	}
	return "Let neighbouring lanes use neighbouring elements, or make the stride odd by padding."
}
