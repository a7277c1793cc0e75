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
	// IsMerged says that one instruction serves this access and its neighbours, and IsSplit that it takes several.
	IsMerged, IsSplit bool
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

// sampling collects the executions of accesses. They are priced at the end, when their neighbours are known.
type sampling struct {
	samples    []*sample
	executions map[*sema.Expr]int
	// open are the groups that another access can still join.
	open   []*neighbours
	groups int
}

// sample is one execution of an access.
type sample struct {
	expr   *sema.Expr
	frame  *frame
	at     operand
	mode   Mode
	active threads
	// distance is from the first of its group, which may be nil.
	group    *neighbours
	distance int64
}

func (m *machine) measure(e *sema.Expr, at operand, mode Mode) {
	b, space := m.block, at.memory.space
	isPriced := (space == Shared || space == Global) && at.shape.alignment > 0 && mode != Atomic
	if !isPriced || b.Block.Count() == 0 || b.first != nil {
		return
	}
	// A few more executions may be merged with the last that is measured.
	executions := b.executions[e]
	if executions >= measuredExecutions+widestRequest/BankWidth {
		return
	}
	b.executions[e]++
	group, distance := m.join(at, mode)
	if executions < measuredExecutions {
		m.spend(8 * measuredWarps)
		b.samples = append(b.samples, &sample{e, m.frame, at, mode, m.active, group, distance})
	}
}

// priceSamples keeps the worst cost of each access.
func (b *block) priceSamples() {
	for _, s := range b.samples {
		for _, warp := range s.active.firstWarps(measuredWarps) {
			cost, worst := s.costIn(warp, int(b.Block.Count())), b.costs.get(s.expr)
			if worst != nil && !cost.IsWorseThan(worst) {
				continue
			}
			cost.Witness = b.witness(siteIn(s.frame, s.expr), warp*WarpSize)
			if worst == nil {
				b.costs.add(s.expr, new(cost))
			} else {
				*worst = cost
			}
		}
	}
	b.sampling = sampling{}
}

func (s *sample) costIn(warp, threads int) Cost {
	cost := Cost{Mode: s.mode, Space: s.at.memory.space, Lanes: s.active[warp], Size: pieceSize(s.at)}
	cost.IsSplit = cost.Size < s.at.shape.size
	var merged int64
	if s.group != nil {
		merged = s.group.mergedSize(s.distance)
	}
	for lane := range min(WarpSize, threads-warp*WarpSize) {
		cost.Offsets[lane] = s.at.at(warp*WarpSize+lane) &^ max(0, merged-1)
	}
	if merged > 0 {
		cost.Size, cost.IsMerged, cost.IsSplit = merged, true, false
	}
	if cost.Space == Shared {
		cost.countWavefronts()
	} else {
		cost.countSectors()
	}
	return cost
}

// Runs reports whether a lane takes part.
func (c *Cost) Runs(lane int) bool { return c.Lanes>>lane&1 != 0 }

// Units lists the distinct pieces of some size that the warp touches, by their numbers.
func (c *Cost) Units(size int64) []int64 { return c.units(0, WarpSize, size) }

// units lists the distinct pieces of some size that a range of lanes touches.
func (c *Cost) units(from, to int, size int64) []int64 {
	all := make([]int64, 0, 2*WarpSize)
	for lane := from; lane < to; lane++ {
		last := floorDivide(c.Offsets[lane]+c.Size-1, size)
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
	c.Ideal = (lanes*int(c.Size) + SectorSize - 1) / SectorSize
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
	if c.IsMerged {
		action += fmt.Sprintf(", which the compiler merges with its neighbours into %d bytes,", c.Size)
	} else if c.IsSplit {
		action += fmt.Sprintf(" of each %d-byte piece", c.Size)
	}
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
	case c.IsSplit && c.Size < widestRequest:
		return "Align the type to 8 or 16 bytes, so that it moves in fewer pieces, or keep one array for each field."
	case e.Is(sema.MemberExpr):
		return "Keep one array for each field, so that neighbouring lanes use neighbouring addresses."
	case c.Space == Global:
		return "Let threadIdx.x run along the last index, or transpose through shared memory."
	case e.Operand(0).Is(sema.SubscriptExpr):
		return "Pad each row by one element, or XOR the column with the row."
	}
	return "Let neighbouring lanes use neighbouring elements, or make the stride odd by padding."
}
