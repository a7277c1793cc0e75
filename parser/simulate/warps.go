package simulate

import (
	"math"
	"math/bits"
	"regexp"
	"strings"

	"cudalens/parser/body"
	"cudalens/parser/sema"
)

// warpIntrinsic matches the functions whose first argument is a mask of lanes.
var warpIntrinsic = regexp.MustCompile(`^__(shfl(_up|_down|_xor)?|ballot|any|all|uni|match_any|match_all|reduce_\w+)_sync$`)

func (m *machine) activeMask() value {
	if m.innermostDoubt().conditions()&varies != 0 {
		return mystery
	}
	return m.perThread(unsigned, func(thread int) int64 { return int64(m.active[thread/WarpSize]) })
}

func (m *machine) callWarp(e *sema.Expr, name string, arguments []value) value {
	mask, v := arguments[0], arguments[1]
	m.checkMask(e, mask, m.block.leaving)
	// A shuffle promises no order of memory, but its lanes do meet, and code that leans on that is left alone.
	m.syncLanes(mask)
	switch {
	case name == "__ballot_sync" && v.isNumber() && mask.isNumber() && m.activeMask().isNumber():
		voters := m.active.where(v)
		return m.perThread(unsigned, func(thread int) int64 { return int64(voters[thread/WarpSize]) & mask.at(thread) }).dependingOn(v)
	case name == "__shfl_sync" && len(arguments) == 3 && v.isNumber() && arguments[2].isNumber():
		source := func(thread int) int {
			return min(m.size-1, sourceOfShuffle(name, thread, int(arguments[2].at(thread)), WarpSize))
		}
		return m.perThread(v.width, func(thread int) int64 { return v.at(source(thread)) }).dependingOn(v)
	}
	result := exchanged(name, v)
	if strings.Contains(name, "shfl") {
		var fault *MaskFault
		if !m.block.leaving.isEmpty() {
			fault = m.maskFault(e, mask, threads{})
		}
		result.undefined = m.shuffled(name, arguments, fault)
	}
	return result
}

// exchanged is what lanes make of each other's values.
func exchanged(name string, v value) value {
	if strings.Contains(name, "shfl") && v.traits&fromData != 0 {
		return value{kind: unknown, traits: v.traits | varies}
	}
	return mystery
}

func (m *machine) syncWarp(e *sema.Expr, mask value) {
	m.checkMask(e, mask, firstThreads(m.size))
	m.syncLanes(mask)
	// The absent lanes may meet these at another __syncwarp, in an order that running one arm after the other does not give.
	if _, absent := m.absentLanes(mask, threads{}); absent != 0 {
		m.unmodelled()
	}
}

// absentLanes returns a thread whose mask names lanes that are neither here, finished nor excused, and those lanes.
func (m *machine) absentLanes(mask value, excused threads) (thread int, absent uint32) {
	if !mask.isNumber() {
		return 0, 0
	}
	elsewhere := firstThreads(m.size)
	elsewhere.remove(&m.active)
	elsewhere.remove(&m.block.exited)
	elsewhere.remove(&excused)
	for thread := range m.active.all() {
		if absent := uint32(mask.at(thread)) & elsewhere[thread/WarpSize]; absent != 0 {
			return thread, absent
		}
	}
	return 0, 0
}

func (m *machine) checkMask(e *sema.Expr, mask value, excused threads) {
	fault := m.maskFault(e, mask, excused)
	if fault != nil {
		m.block.masks.add(e, fault)
	}
}

// maskFault compares a mask with the lanes that arrive. No named lane may be busy elsewhere, unless it is excused.
func (m *machine) maskFault(e *sema.Expr, mask value, excused threads) *MaskFault {
	if !mask.isNumber() || mask.traits&guessed != 0 || len(m.doubts) > 0 || m.probing {
		return nil
	}
	m.spendOnLanes(2)
	fault := func(thread, lane int, absent bool) *MaskFault {
		return &MaskFault{
			Witness: m.witness(e, thread), Mask: uint32(mask.at(thread)), Arriving: m.active[thread/WarpSize], Lane: lane, Absent: absent,
		}
	}
	for thread := range m.active.all() {
		if mask.at(thread)>>(thread%WarpSize)&1 == 0 {
			return fault(thread, thread%WarpSize, false)
		}
	}
	if thread, absent := m.absentLanes(mask, excused); absent != 0 && !mayMeetElsewhere(m.site(e)) {
		return fault(thread, bits.TrailingZeros32(absent), true)
	}
	return nil
}

// mayMeetElsewhere reports whether a branch around a call holds another call of that name, at which other lanes can join it.
func mayMeetElsewhere(site Site) bool {
	for _, step := range site {
		for s := step.Stmt; s != nil; s = s.Parent {
			branch, other := s.Parent, s.Parent
			switch {
			case branch.Is(body.If) && branch.Body == s:
				other = branch.Else
			case branch.Is(body.If):
				other = branch.Body
			case !branch.Is(body.Switch):
				continue
			}
			for e := range other.Exprs() {
				if e.Is(sema.CallExpr) && e != step.Expr && e.Name().String() == step.Expr.Name().String() {
					return true
				}
			}
		}
	}
	return false
}

// syncLanes orders the earlier accesses of the lanes that a mask names before their later ones.
// It is taken to cover the whole aligned group around them, which also holds all that they can have heard from through each other.
func (m *machine) syncLanes(mask value) {
	m.spendOnLanes(2)
	now := int32(len(m.block.events))
	m.block.Cooperates, m.block.open = true, nil
	for thread := range m.active.all() {
		lanes := uint32(math.MaxUint32)
		if mask.isNumber() {
			lanes = uint32(mask.at(thread)) | 1<<(thread%WarpSize)
		}
		level := bits.Len(uint(bits.TrailingZeros32(lanes) ^ (bits.Len32(lanes) - 1)))
		if m.block.met[thread][level] == now {
			continue
		}
		for other := thread >> level << level; other>>level == thread>>level; other++ {
			for within := range level + 1 {
				m.block.met[other][within] = now
			}
		}
	}
}
