package simulate

import (
	"context"
	"slices"

	"cudalens/parser/body"
	"cudalens/parser/preproc"
	"cudalens/parser/sema"
)

// The work budget. A step is one node of the tree in one warp, and takes about 0.1 µs.
const (
	MaxBlockSteps  = 250_000
	MaxKernelSteps = 600_000
	MaxHostSteps   = 150_000
	MaxFileSteps   = 6_000_000
	MaxCallDepth   = 12
	// MaxTypedTokens bounds the template instances and functions of headers that are typed for one file.
	MaxTypedTokens = 40_000

	maxNesting = 400
)

// world is what the runs for one file share.
type world struct {
	ctx context.Context
	// file is the one whose findings are wanted.
	file *sema.File
	// steps are those left to the current task, and the others those left to the file.
	steps, hostSteps, tokens int
	hosts                    map[*sema.Entity][]*host
	// read has the functions that the current task has asked for.
	read []*body.Function

	shapes    map[*sema.Type]*shape
	variables map[variableIn]variableFacts
	effects   map[*body.Stmt]*effects
	typed     map[variableIn]*body.Function
	libraries map[*sema.Entity]bool
	waiting   map[*sema.Entity]bool
	updates   map[*sema.Expr]bool
	offsets   map[fieldIn]int64
	ordering  map[string]bool
	named     map[string]*sema.Entity
	// leads are the names whose use may launch a kernel, and linked the definitions of functions.
	leads    map[string]bool
	linked   map[*sema.Entity]*sema.Entity
	memories int32
}

// frame is one call in progress.
type frame struct {
	tree      *body.Function
	variables map[*sema.Entity]operand
	// caller runs call, and enclosing is where a lambda was written.
	caller, enclosing *frame
	call              *sema.Expr
	depth             int
	this              operand
	functions         []functionArgument
	// result holds what is returned, as a pointer if that is a reference.
	result           *memory
	returnsReference bool
}

// flow says where each thread is: running, or waiting at the end of a loop, a round or a function.
type flow struct{ active, broke, continued, returned threads }

// machine runs a function in all threads of a block at once, one node at a time. For host code there is one thread.
type machine struct {
	*world
	flow
	size  int
	side  preproc.Side
	frame *frame
	// globals and onDevice are the variables that outlive a call.
	globals  map[*sema.Entity]operand
	onDevice map[instanceVariable]operand

	doubts []*doubt
	// jumps are those that have run in the innermost doubt and have not yet reached their target.
	jumps jumps
	// equal gives unknown values the numbers that an enclosing condition has compared them with.
	equal map[int32]int64
	// deciding are the defaults that control has come to depend on, and contradicted those that cannot hold on this path.
	deciding, contradicted uint64

	// Exactly one of these is set.
	host  *host
	block *block

	left, nesting, loops int
	// halted says that the run has ended early, and probing that accesses are not real.
	halted, probing bool
}

func (w *world) newMachine(size, steps int) *machine {
	return &machine{
		world: w, size: size, left: steps, flow: flow{active: firstThreads(size)}, frame: &frame{},
		globals: map[*sema.Entity]operand{}, onDevice: map[instanceVariable]operand{}, equal: map[int32]int64{},
	}
}

func (m *machine) spend(steps int) {
	const betweenChecks = 1 << 12
	before := m.left
	m.left -= steps
	m.steps -= steps
	cancelled := before/betweenChecks != m.left/betweenChecks && m.ctx.Err() != nil
	if m.left < 0 || m.steps < 0 || m.nesting > maxNesting || cancelled {
		m.halted = true
	}
}

func (m *machine) spendOnLanes(passes int) { m.spend(passes * m.size / WarpSize) }

func (m *machine) isRunning() bool { return !m.halted && !m.active.isEmpty() }

// treeOf returns the tree of a function, paying for it the first time unless the file's own rules need it anyway.
func (m *machine) treeOf(function *sema.Entity, bindings *sema.Bindings) *body.Function {
	key := variableIn{function, bindings}
	tree, known := m.typed[key]
	if !known && function != nil && !m.halted {
		isExtra := bindings != nil || function.Definition().Location().Path != m.file.Path
		if isExtra && m.tokens < 0 {
			return nil
		}
		tree = body.Of(function, bindings)
		m.typed[key] = tree
		if tree != nil && tree.TooCostly {
			m.tokens -= MaxTypedTokens / 2
		} else if tree != nil && isExtra {
			m.tokens -= tree.Root.End - tree.Root.Start
		}
	}
	if tree != nil && !slices.Contains(m.read, tree) {
		m.read = append(m.read, tree)
	}
	return tree
}

// isLibrary reports whether a function comes from the toolkit or the system. Such functions are known by name, and never entered.
func (w *world) isLibrary(function *sema.Entity) bool {
	library, known := w.libraries[function]
	if !known {
		path := function.Location().Path
		library = path != w.file.Path && function.File().Translation().IsSystem(path)
		w.libraries[function] = library
	}
	return library
}

func (m *machine) site(e *sema.Expr) Site { return siteIn(m.frame, e) }

func siteIn(f *frame, e *sema.Expr) (site Site) {
	for ; f != nil && f.tree != nil; f = f.caller {
		site = append(site, Step{e, f.tree.StmtOf(e)})
		e = f.call
	}
	return site
}
