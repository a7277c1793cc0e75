package simulate

import (
	"fmt"
	"slices"
	"strings"

	"cudalens/parser/body"
	"cudalens/parser/preproc"
	"cudalens/parser/sema"
	"cudalens/parser/summary"
	"cudalens/shared/bug"
)

// shortHelper is the most tokens that a host function may have and still be entered for its result alone.
const shortHelper = 400

const maxFileHostSteps = MaxFileSteps / 4

// host is the run of one host function, and the launches that it came to.
type host struct {
	launches []*Launch
	seen     map[string]bool
	visited  map[*sema.Entity]bool
	read     []*body.Function
	// reached counts the launches that have run, repeats too.
	reached int
	// inMain says that globals still have their first values.
	inMain           bool
	symbols, choices int32
	formulas         formulas
}

// Launch is what is known of one launch of a kernel.
type Launch struct {
	// Expr is nil for a kernel whose launches were not found.
	Expr        *sema.Expr
	Kernel      *sema.Entity
	Bindings    *sema.Bindings
	Grid, Block Dims
	// DynamicShared is in bytes, or -1 where it is not known.
	DynamicShared int64
	// Guessed says that the host code could go several ways, which need not all be possible, and that one was picked.
	Guessed       bool
	FromOtherFile bool
	// CountsMultiprocessors says that a size rests on how many the GPU has.
	CountsMultiprocessors bool

	arguments    []value
	blockSymbols [3]int32
	formulas     formulas
}

// MaxGrid has the most blocks along x, y and z.
var MaxGrid = Dims{1<<31 - 1, 65535, 65535}

// canRun rules out the launches that every GPU refuses, which therefore give no witness.
func (l *Launch) canRun() bool {
	for axis := range MaxGrid {
		if l.Grid[axis] > MaxGrid[axis] || l.Block[axis] > MaxThreads {
			return false
		}
	}
	return l.allows(l.Block) && l.DynamicShared <= mostShared
}

func (l *Launch) allows(block Dims) bool {
	bound, bounded := l.Kernel.File().LaunchBound(l.Kernel, l.Bindings)
	return block.Count() <= MaxThreads && (!bounded || block.Count() <= bound)
}

// launchesFrom runs host functions with unknown arguments, except those whose launches an earlier one has come to.
func (w *world) launchesFrom(functions []*sema.Entity) (runs []*host) {
	for _, function := range functions {
		if slices.ContainsFunc(runs, func(h *host) bool { return h.visited[function] }) {
			continue
		}
		if w.hosts[function] == nil {
			w.hosts[function] = w.runInstances(function)
		}
		runs = append(runs, w.hosts[function]...)
	}
	return runs
}

// runInstances runs a function as it is written, and then as its file instantiates it, while that leaves most of the budgets to the other kernels.
func (w *world) runInstances(function *sema.Entity) []*host {
	runs := []*host{w.runHost(function, nil)}
	for _, bindings := range function.Instantiations(MaxLaunches - 1) {
		hasRoom := w.tokens > MaxTypedTokens*3/4 && w.hostSteps > maxFileHostSteps/2
		if hasRoom {
			runs = append(runs, w.runHost(function, bindings))
		}
	}
	return runs
}

func (w *world) runHost(function *sema.Entity, bindings *sema.Bindings) (h *host) {
	defer bug.Recover(nil)
	h = &host{seen: map[string]bool{}, visited: map[*sema.Entity]bool{}, formulas: formulas{}, inMain: function.Name == "main"}
	w.read, w.steps = nil, w.hostSteps
	m := w.newMachine(1, MaxHostSteps)
	m.side, m.host = preproc.Host, h
	if tree := m.treeOf(function, bindings); tree != nil {
		m.follow(nil, tree, m.placed(operand{mystery, noShape, false}), nil)
	}
	h.read, w.hostSteps = w.read, w.steps
	return h
}

// bodyTokens returns the tokens of a function's body, which is cheaper than its tree.
func bodyTokens(function *sema.Entity) []preproc.Token {
	return function.Definition().BodyRange().Tokens()
}

// isWorthFollowing leaves out long functions that neither launch, allocate nor size a block, such as the reference computation of a test.
func (m *machine) isWorthFollowing(function *sema.Entity) bool {
	tokens := bodyTokens(m.definitionOf(function))
	setsSizes := func(t preproc.Token) bool {
		return t.Sym.String() == "dim3" || strings.HasPrefix(t.Sym.String(), "cudaMalloc")
	}
	return len(tokens) <= shortHelper || m.leads[function.Name] || slices.ContainsFunc(tokens, setsSizes)
}

func (m *machine) launch(e *sema.Expr) {
	config, arguments := m.arguments(e.Config), m.valuesOf(m.arguments(e.Operands))
	if at := slices.IndexFunc(e.Operands, isExpansion); at >= 0 {
		arguments = arguments[:at]
	}
	launch := &Launch{Expr: e, Kernel: e.Target(), Bindings: e.Bindings()}
	if launch.Kernel == nil || !launch.Kernel.Kind.IsFunction() {
		launch = launchThrough(e, m.evaluate(e.Callee))
	}
	if m.host != nil && len(config) >= 2 {
		m.addLaunch(launch, config, arguments)
	}
}

// launchThrough begins a launch of the kernel that a pointer leads to, if that is known.
func launchThrough(e *sema.Expr, pointer value) *Launch {
	if pointer.kind != composite {
		return &Launch{Expr: e}
	}
	return &Launch{Expr: e, Kernel: pointer.object.kernel.Target(), Bindings: pointer.object.kernel.Bindings()}
}

// launchByConfig follows cudaLaunchKernelEx.
func (m *machine) launchByConfig(e *sema.Expr, arguments []argument) {
	settings, found := cellAt(m.valueOf(arguments[0]), arguments[0].shape.element)
	if !found || slices.ContainsFunc(e.Operands, isExpansion) {
		return
	}
	var config []argument
	for _, field := range []string{"gridDim", "blockDim", "dynamicSmemBytes"} {
		config = append(config, argument{operand: operand{m.heldBy(settings.get(), field), noShape, false}})
	}
	m.addLaunch(launchThrough(e, m.valueOf(arguments[1])), config, m.valuesOf(arguments[2:]))
}

func isExpansion(e *sema.Expr) bool { return e.Is(sema.ExpansionExpr) }

func (m *machine) launchByPointer(e *sema.Expr, arguments []argument) {
	var values []value
	if list := m.valueOf(arguments[3]).memory; list != nil {
		for _, pointer := range list.cells {
			if pointer.memory == nil {
				break
			}
			values = append(values, m.load(nil, operand{pointer, pointer.memory.shape, true}))
		}
	}
	m.addLaunch(launchThrough(e, m.valueOf(arguments[0])), slices.Concat(arguments[1:3], arguments[4:]), values)
}

func (m *machine) addLaunch(launch *Launch, config []argument, arguments []value) {
	if !m.isRunning() || launch.Kernel == nil || launch.Kernel.Space() != summary.Global {
		return
	}
	launch.Kernel, launch.formulas = m.definitionOf(launch.Kernel), m.host.formulas
	var key strings.Builder
	for i, dims := range []*Dims{&launch.Grid, &launch.Block} {
		for axis, side := range m.sides(config[i]) {
			side = m.export(launch, side, &key)
			n, known := side.constant()
			if known && n <= 0 {
				return
			}
			dims[axis], launch.blockSymbols[axis] = n*bit(known), side.symbol
		}
	}
	if len(config) > 2 {
		bytes, known := m.export(launch, m.valueOf(config[2]), &key).constant()
		launch.DynamicShared = bytes
		if !known {
			launch.DynamicShared = -1
		}
	}
	for _, argument := range arguments {
		launch.arguments = append(launch.arguments, m.export(launch, argument, &key))
	}
	fmt.Fprintf(&key, "%p %p", launch.Kernel, launch.Bindings)
	m.host.reached++
	if !m.host.seen[key.String()] {
		m.host.seen[key.String()] = true
		m.host.launches = append(m.host.launches, launch)
	}
}

func (m *machine) sides(config argument) [3]value {
	v := m.valueOf(config)
	if config.expr.Is(sema.ListExpr) {
		v = m.newDim3(m.valuesOf(m.arguments(config.expr.Operands))...)
	}
	switch {
	case v.isRecord():
		var sides [3]value
		for axis, name := range axes {
			if field := v.object.fields[name]; field != nil {
				sides[axis] = m.identifyAt(cell{field, 0})
			}
		}
		return sides
	case v.kind == unknown && config.shape.class != integerClass && config.shape.class != floatClass:
		return [3]value{v, mystery, mystery}
	}
	return [3]value{m.convert(nil, v, noShape, sideShape), number(1, unsigned), number(1, unsigned)}
}

func (m *machine) identifyAt(c cell) value {
	return m.load(nil, operand{pointerTo(c.memory), c.memory.shape, true})
}
