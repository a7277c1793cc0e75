package simulate

import (
	"maps"
	"slices"

	"cudalens/parser/body"
)

const mostMiddleBlocks, stepsForMiddleBlocks = 32, 20_000

// examine runs a launch as it is, and then with guesses for what it leaves unknown.
func (w *world) examine(launch *Launch, all *findings) {
	if !launch.canRun() {
		return
	}
	run := Run{Launch: launch}
	if launch.Block.Count() > 0 {
		run.Block = launch.Block
	}
	first := w.runBlock(run, nil)
	all.addExact(first)
	for _, run.position = range corners(launch) {
		w.examineOther(run, first, all)
	}
	floor := w.steps - stepsForMiddleBlocks
	for _, run.position = range middleBlocks(launch) {
		if w.steps > floor {
			w.examineOther(run, first, all)
		}
	}
	if launch.Block.Count() == 0 || first.metUnknown {
		w.tryGuesses(launch, first.usesRows, all)
	}
}

// examineOther runs a block for its overruns. It is searched for races too if it comes to shared memory where the first did not.
func (w *world) examineOther(run Run, first *block, all *findings) {
	b, known := w.runBlock(run, first), len(first.sharedSites)
	all.addExact(b)
	maps.Copy(first.sharedSites, b.sharedSites)
	if len(first.sharedSites) > known {
		all.addExact(w.runBlock(run, nil))
	}
}

// corners are the blocks in which an index is most likely to run out, besides the first.
func corners(launch *Launch) (positions []Dims) {
	grid := launch.Grid
	if launch.Block.Count() == 0 || grid.Count() == 0 {
		return nil
	}
	for _, position := range []Dims{{grid[0] - 1, grid[1] - 1, grid[2] - 1}, {grid[0] - 1, 0, 0}, {0, grid[1] - 1, 0}} {
		if position != (Dims{}) && !slices.Contains(positions, position) {
			positions = append(positions, position)
		}
	}
	return positions
}

// middleBlocks are those in which the data may end although the grid does not: where an argument n says, and then the first few.
func middleBlocks(launch *Launch) (positions []Dims) {
	grid, done := launch.Grid, append(corners(launch), Dims{})
	if launch.Block.Count() == 0 || grid.Count() == 0 {
		return nil
	}
	add := func(position Dims) {
		if !slices.Contains(done, position) {
			done, positions = append(done, position), append(positions, position)
		}
	}
	for _, argument := range launch.arguments {
		n, known := argument.constant()
		for axis := 0; known && n > 0 && axis < len(grid); axis++ {
			var ofLast, ofNext Dims
			ofLast[axis], ofNext[axis] = (n-1)/launch.Block[axis]%grid[axis], n/launch.Block[axis]%grid[axis]
			add(ofLast)
			add(ofNext)
		}
	}
	for n := range int(min(grid.Count(), mostMiddleBlocks)) {
		add(grid.position(n))
	}
	return positions
}

func (all *findings) addExact(b *block) {
	if !b.Guessed {
		all.overruns.addAll(&b.overruns)
		all.overflows.addAll(&b.overflows)
	}
	if b.Block.Count() > 0 && (!b.Guessed || !b.unfit) {
		all.addShared(b)
	}
}

// addShared takes the findings that depend little on the sizes of the data.
func (all *findings) addShared(b *block) {
	all.races.addAll(&b.races)
	all.masks.addAll(&b.masks)
	for i, e := range b.costs.exprs {
		if known := all.costs.get(e); known == nil {
			all.costs.add(e, b.costs.list[i])
		} else if b.guess == 0 && b.costs.list[i].IsWorseThan(known) {
			*known = *b.costs.list[i]
		}
	}
}

// tryGuesses runs a launch with several guesses, and keeps the faults that show with all of them. At least two must suit the kernel.
func (w *world) tryGuesses(launch *Launch, usesRows bool, all *findings) {
	var common *block
	agreeing := 0
	for _, run := range w.guesses(launch, usesRows) {
		b := w.runBlock(run, nil)
		switch {
		case b.usesRows && !usesRows && launch.Block[1] == 0:
			w.tryGuesses(launch, true, all)
			return
		case b.unfit:
			continue
		case common == nil:
			common = b
		default:
			common.races.keepCommon(&b.races)
			preferOrdinary(&common.races, &b.races)
			common.masks.keepCommon(&b.masks)
		}
		agreeing++
		// Other guesses would only repeat this run.
		if !b.usesGuess && launch.Block.Count() > 0 {
			agreeing++
			break
		}
		if len(common.races.list)+len(common.masks.list) == 0 {
			break
		}
	}
	if common == nil {
		return
	}
	// A kernel that never asks which thread it is in is written for one.
	if agreeing < 2 || !common.usesThreads && launch.Block.Count() == 0 {
		common.findings = findings{costs: common.costs}
	}
	all.addShared(common)
}

// preferOrdinary replaces a witness that only a poor guess allows: "part[16 * y + x] += ..." collides in a block 32 wide, and not in one of 16.
func preferOrdinary(races, others *bySite[Race]) {
	for i, e := range races.exprs {
		if other := others.get(e); races.list[i].Mode == Update && other.Mode != Update {
			*races.list[i] = *other
		}
	}
}

// guesses lists the runs to try, largest first. With no launch at all they go down to one warp, or a few rows of one, so that a fault holds for any.
func (w *world) guesses(launch *Launch, usesRows bool) (runs []Run) {
	blocks := []Dims{{256, 1, 1}, {128, 1, 1}, {64, 1, 1}}
	switch {
	case usesRows && launch.Expr == nil:
		blocks = []Dims{{32, 32, 1}, {16, 16, 1}, {8, 8, 1}, {WarpSize, 4, 1}}
	case usesRows:
		blocks = []Dims{{32, 32, 1}, {16, 16, 1}, {8, 8, 1}}
	case launch.Expr == nil:
		blocks = append(blocks, Dims{WarpSize, 1, 1})
	}
	for i, block := range blocks {
		for axis, side := range launch.Block {
			if side != 0 {
				block[axis] = side
			}
		}
		block, equal := launch.fit(block)
		if block.Count() > 0 && launch.allows(block) {
			runs = append(runs, Run{Launch: launch, Block: block, equal: equal, guess: []int64{4096, 1024, 256, 128}[i]})
		}
	}
	return runs
}

// mostRepairs bounds how many races of a kernel get a fix, since each is tried by running the block again.
const mostRepairs = 3

// repair looks for the one place where a barrier belongs, and runs the block with it to see that the race is gone.
func (w *world) repair(race *Race) *Repair {
	repair := placeBetween(race.Earlier.Site, race.Site)
	if repair == nil || race.Mode == Update {
		return nil
	}
	for _, repair.Warp = range []bool{true, false} {
		if repair.Warp && race.thread/WarpSize != race.Earlier.thread/WarpSize {
			continue
		}
		run := *race.Run
		run.repair, run.guesses = repair, nil
		b := w.runBlock(run, nil)
		// A warp's barrier is the right one only where a single warp is left.
		isOneWarp := int(run.Block.Count())-b.exitedAtRepair <= WarpSize
		if w.steps > 0 && !b.repairDiverges && !b.races.has(race.Site[0].Expr) && repair.Warp == isOneWarp {
			return repair
		}
	}
	return nil
}

// placeBetween returns the place before the later access, in the innermost block that holds both.
// Where the earlier access belongs to the round before, it is the end of the loop's body.
func placeBetween(earlier, later Site) *Repair {
	a, b := len(earlier)-1, len(later)-1
	for a > 0 && b > 0 && earlier[a].Expr == later[b].Expr {
		a, b = a-1, b-1
	}
	for second := later[b].Stmt; second != nil; second = second.Parent {
		first := earlier[a].Stmt
		for first != nil && first.Parent != second.Parent {
			first = first.Parent
		}
		switch block := second.Parent; {
		case first == nil || !block.Is(body.Block):
		case first.Start < second.Start:
			return &Repair{Stmt: second}
		case block.Parent.Is(body.For, body.Do):
			return &Repair{Stmt: block.List[len(block.List)-1], After: true}
		}
	}
	return nil
}
