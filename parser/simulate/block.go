package simulate

import (
	"fmt"
	"regexp"
	"slices"

	"cudalens/parser/body"
	"cudalens/parser/preproc"
	"cudalens/parser/sema"
	"cudalens/shared/bug"
)

// guessedBlocks stands in for the size of a grid that is not known.
const guessedBlocks = 4

// Run is the conditions under which one block was executed.
type Run struct {
	*Launch
	// Block is the launch's own, or one that was tried for it. Where it is not known at all, only thread 0 ran.
	Block Dims
	// guesses says which numbers stood in for unknown ones, such as "n = 1024".
	guesses []string
	// Cooperates says that the threads may wait for each other somewhere, so that none can simply leave.
	Cooperates bool

	position Dims
	// guess stands in for every unknown integer argument. With 0 they stay unknown.
	guess int64
	// equal has the unknown arguments that follow from a block that is tried.
	equal  map[int32]int64
	repair *Repair
}

// InLaterBlock reports whether the block is not the first of its grid.
func (r *Run) InLaterBlock() bool { return r.position != Dims{} }

// block is the state of a run beyond its variables.
type block struct {
	*Run
	// leaving are the threads that have left or skipped a statement with which the kernel ends.
	exited, leaving threads
	dynamicShared   *memory
	history
	findings
	// updates remembers an address that each plain update of global memory reached, for comparing with another block.
	updates map[*sema.Expr]update
	// first is the block of this launch in which races were sought and costs measured, or nil in that one.
	first       *block
	sharedSites map[*sema.Expr]bool
	sampling
	// scattered has the memory that threads store to at indices from data, which they therefore take to be their own.
	scattered []*memory

	// unfit says that the kernel overran its own arrays or failed an assertion, so it is not written for this block.
	unfit bool
	// refusesExample says that an assertion may fail for the input that examples come from.
	refusesExample bool
	// ordersBlocks says that something has run which may make blocks take turns.
	ordersBlocks                                 bool
	usesThreads, usesRows, metUnknown, usesGuess bool
	// These say how the barrier that is being tried was reached.
	repairDiverges bool
	exitedAtRepair int
}

// runBlock executes a kernel in one block. first is another block of the same launch, or nil.
func (w *world) runBlock(run Run, first *block) (b *block) {
	defer bug.Recover(nil)
	m := w.newMachine(int(max(1, run.Block.Count())), MaxBlockSteps)
	b = &block{Run: &run, first: first, updates: map[*sema.Expr]update{}, sharedSites: map[*sema.Expr]bool{}}
	b.executions = map[*sema.Expr]int{}
	m.side, m.block = preproc.Device, b
	b.events = make([]event, 1)
	b.dynamicShared = m.newMemory(Shared, "", noShape)
	b.dynamicShared.size = max(0, run.DynamicShared)
	if run.Expr != nil {
		b.dynamicShared.origin = run.Expr
	}
	m.equal = run.equal
	tree := m.treeOf(run.Kernel, run.Bindings)
	if tree == nil {
		return b
	}
	parameters, _ := tree.Entity.Params()
	arguments := make([]argument, len(parameters))
	for i := range arguments {
		arguments[i].operand = operand{value{kind: unknown}, noShape, false}
		if i < len(run.arguments) {
			arguments[i].value = m.fresh(run.arguments[i])
		}
		if target := arguments[i].memory; target != nil {
			target.isRestricted = m.factsOf(parameters[i], run.Bindings).isRestricted
		}
		arguments[i].shape = m.factsOf(parameters[i], run.Bindings).shape
	}
	m.follow(nil, tree, operand{value: mystery}, arguments)
	b.Cooperates = b.Cooperates || m.halted
	b.priceSamples()
	return b
}

func isBuiltin(name string) bool {
	return slices.Contains([]string{"threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize"}, name)
}

func (m *machine) builtin(name string, s *shape) operand {
	// It must hold in every thread and on every path, whichever first names it.
	active, doubts := m.active, m.doubts
	m.active, m.doubts = firstThreads(m.size), nil
	at := operand{m.temporary(m.builtinValue(name), s), s, true}
	m.active, m.doubts = active, doubts
	return at
}

func (m *machine) builtinValue(name string) value {
	if name == "warpSize" {
		return number(WarpSize, plainInt)
	}
	b := m.block
	b.usesThreads = b.usesThreads || name == "threadIdx"
	var sides [3]value
	for axis := range sides {
		side := number(0, unsigned)
		switch {
		case name == "threadIdx" && b.Block[axis] > 1 && m.size > 1:
			side = m.perThread(unsigned, func(thread int) int64 { return b.Block.position(thread)[axis] })
		case name == "blockIdx":
			side.number, side.traits = b.position[axis], placed
		case name == "blockDim":
			side.number = b.Block[axis]
		case name == "gridDim":
			side.number = b.Grid[axis]
		}
		if side.number == 0 && (name == "blockDim" || name == "gridDim") {
			side = m.given(nil, value{kind: unknown}, unsigned, guessedBlocks)
		}
		sides[axis] = side
	}
	return m.newDim3(sides[:]...)
}

// startsRange matches the arguments that say where work starts. If they were as large as the sizes, no thread would have any.
var startsRange = regexp.MustCompile(`(?i)offset|start|begin|first|border|halo|margin`)

// given replaces an integer that the launch leaves unknown by a guess, in a run that guesses.
func (m *machine) given(e *sema.Expr, v value, w width, guess int64) value {
	b := m.block
	b.metUnknown = true
	if b.guess == 0 {
		return v
	}
	if e.Is(sema.NameExpr, sema.MemberExpr) && startsRange.MatchString(e.Name().String()) {
		guess = 0
	}
	b.noteGuess(e, guess)
	return value{kind: integer, number: guess, width: w, traits: guessed}
}

func (b *block) noteGuess(e *sema.Expr, guess int64) {
	if !e.Is(sema.NameExpr, sema.MemberExpr) {
		return
	}
	if note := fmt.Sprintf("%s = %d", e.Bare().Text(), guess); !slices.Contains(b.guesses, note) {
		b.guesses = append(b.guesses, note)
	}
}

// identify makes the most of an unknown value that is read from a variable: it gets memory of its own, a guess or a symbol.
func (m *machine) identify(e *sema.Expr, c cell, s *shape) value {
	v := c.get()
	n, isCompared := m.equal[v.symbol]
	switch {
	case m.host != nil && v.symbol == 0 && s.class == integerClass:
		m.host.symbols++
		v.symbol, v.width = m.host.symbols, s.width
	case m.host != nil || v.traits != 0 || e == nil:
		return v
	case isCompared:
		m.block.noteGuess(e, n)
		v = m.current(v)
	case s.class == pointerClass:
		v = pointerTo(m.newMemory(Global, e.Text(), noShape))
		v.memory.mayBeNull = true
		v.memory.isRestricted = e.Target() != nil && m.factsOf(e.Target(), m.bindings()).isRestricted
	case s.class == integerClass && s.width.bits >= 16 && s.Kind == sema.Builtin:
		v, m.block.usesGuess = m.given(e, v, s.width, m.block.guess), true
	}
	c.memory.cells[c.index] = v
	return v
}

func (m *machine) witness(e *sema.Expr, thread int) Witness {
	if m.block == nil {
		return Witness{}
	}
	return m.block.witness(m.site(e), thread)
}

func (b *block) witness(site Site, thread int) Witness {
	w := Witness{Site: site, Run: b.Run, Thread: "0", InBlock: b.Grid.Spell(b.position), thread: thread}
	if b.Block.Count() > 0 {
		w.Thread = b.Block.Spell(b.Block.position(thread))
	}
	return w
}

// tryRepair runs the barrier that is being tried as a fix, if it belongs before or after a statement.
func (m *machine) tryRepair(s *body.Stmt, after bool) {
	b := m.block
	if b == nil || b.repair == nil || b.repair.Stmt != s || b.repair.After != after || !m.isRunning() {
		return
	}
	b.repairDiverges = b.repairDiverges || !m.isConverged() || m.innermostDoubt().conditions()&varies != 0
	b.exitedAtRepair = b.exited.count()
	if b.repair.Warp {
		m.syncLanes(mystery)
	} else {
		m.barrier()
	}
}
