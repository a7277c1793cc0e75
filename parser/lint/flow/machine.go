package flow

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"cudalens/parser/body"
	"cudalens/parser/sema"
	"cudalens/parser/summary"
)

// The work budget, in nodes visited.
const (
	MaxFunctionSteps = 40_000
	MaxFileSteps     = 400_000
	maxHelperTokens  = 300
	MaxCallDepth     = 5
	maxNesting       = 200
)

// place is a variable, or a field within one.
type place struct {
	root *sema.Entity
	path []string
}

func (p place) field(name string) *place { return &place{p.root, append(slices.Clip(p.path), name)} }

// state maps variables to values. A nil state is a point that is never reached.
type state map[*sema.Entity]Value

func joinStates(a, b state) state {
	if a == nil {
		return b
	}
	if b != nil {
		for variable, value := range a {
			a[variable] = join(value, b[variable])
		}
	}
	return a
}

// frame is one call in progress.
type frame struct {
	function *sema.Entity
	bindings *sema.Bindings
	body     *body.Function
	this     *place
	// guards counts the undecided conditions that the current node depends on.
	guards int
	// returned joins the states at each return so far, and result their values.
	returned state
	result   Value
}

// branch is a condition that depends on the thread.
type branch struct {
	Site
	// diverges tries the condition in each thread of a block, which is slow, so it does that at most once.
	diverges func() bool
	exits    bool
}

type machine struct {
	ctx    context.Context
	file   *sema.File
	facts  *Facts
	bodyOf Bodies

	state state
	// jump is the return, break or continue that last made the state nil.
	jump    *body.Stmt
	frames  []*frame
	calls   []*sema.Expr
	aliases map[*sema.Entity]*place
	// escaped variables may change behind our back, so nothing is remembered about them.
	escaped map[*sema.Entity]bool
	storage map[*sema.Entity]*Allocation
	optedIn map[*sema.Entity]Amount

	// run is the kernel run in progress, or nil in host code; branches are its conditions that depend on the thread.
	run      *Run
	branches []branch

	steps, nesting, symbols int
	// releases counts the calls of cudaFree so far. repeating says that a loop's second round is being run.
	releases  int
	repeating bool
	// unplacedStores counts the calls of forgetOutside.
	unplacedStores int
}

func (m *machine) runAlone(function *sema.Entity) {
	entry := &frame{function: function, this: &place{root: function}}
	if function.Space() == summary.Host {
		if constructor := constructorBefore(function); constructor != nil {
			m.enter(&frame{function: constructor, this: entry.this}, nil)
		}
		m.enter(entry, m.outsideArguments(function))
		return
	}
	m.runKernel(&Run{Kernel: function}, entry)
}

// outsideArguments gives each pointer to a class an object to lead to, so that the two model->weights of a function are one.
// The objects are kept beside the fields of this, since other functions can change both.
func (m *machine) outsideArguments(function *sema.Entity) []Argument {
	parameters, _ := function.Params()
	arguments := make([]Argument, len(parameters))
	for i, parameter := range parameters {
		if t := parameter.Type(); t.Kind == sema.Pointer && t.Elem.Kind == sema.ClassType {
			memory := m.allocate(nil, UnknownSpace)
			memory.variable = parameter
			arguments[i].Value = Value{Memory: memory, target: &place{function, []string{"*" + parameter.Name}}}
		}
	}
	return arguments
}

// forgetOutside notes a store to a place that is not known, such as models[i].weights, which may be a field of this or of an argument.
func (m *machine) forgetOutside() {
	m.unplacedStores++
	if len(m.frames) > 0 && m.frames[0].this != nil {
		delete(m.state, m.frames[0].this.root)
	}
}

// constructorBefore returns the constructor that must have run before a destructor: its class's only one with a body.
func constructorBefore(function *sema.Entity) *sema.Entity {
	if !strings.HasPrefix(function.Name, "~") || function.Parent() == nil {
		return nil
	}
	constructors := slices.DeleteFunc(slices.Clone(function.Parent().Members()), func(member *sema.Entity) bool {
		return member.Kind != summary.Constructor || !member.IsDefined()
	})
	if len(constructors) != 1 {
		return nil
	}
	return constructors[0]
}

// spend takes one step from the budget. Once it is used up, the current point counts as never reached.
func (m *machine) spend() bool {
	m.steps--
	m.facts.Steps++
	if m.steps < 0 || m.nesting > maxNesting || m.steps%256 == 0 && m.ctx.Err() != nil {
		m.steps, m.state = 0, nil
	}
	return m.state != nil
}

func (m *machine) frame() *frame { return m.frames[len(m.frames)-1] }

// typeOf is a variable's declared type in the current instance of its template.
func (m *machine) typeOf(variable *sema.Entity) *sema.Type {
	return m.file.TypeWith(variable, m.frame().bindings)
}

func (m *machine) site(node *sema.Expr) Site {
	guarded := len(m.frames) - 1
	for guarded >= 0 && m.frames[guarded].guards == 0 {
		guarded--
	}
	return Site{Node: node, calls: slices.Clone(m.calls), guarded: guarded, Repeated: m.repeating}
}

func (m *machine) fork() state {
	m.steps -= len(m.state) / 8
	return maps.Clone(m.state)
}

// symbol is a number that is not known, but equal to itself.
func (m *machine) symbol() Value {
	m.symbols++
	return Value{Amount: Amount{Factor: 1, Term: "s" + strconv.Itoa(m.symbols), valid: true}, sample: guessedSample}
}

// unknown stands for a value of the given type that comes from outside.
func (m *machine) unknown(node *sema.Expr, t *sema.Type) Value {
	t = t.Unref()
	switch {
	case isInteger(t):
		return m.symbol()
	case t.Kind == sema.Pointer:
		return Value{Memory: m.allocate(node, UnknownSpace)}
	}
	return Value{}
}

func (m *machine) allocate(node *sema.Expr, space Space) *Allocation {
	allocation := &Allocation{Site: m.site(node), Space: space}
	m.facts.Allocations = append(m.facts.Allocations, allocation)
	return allocation
}

func (m *machine) load(p *place) Value {
	value := m.state[p.root]
	for _, name := range p.path {
		value = value.fields[name]
	}
	return value
}

func (m *machine) store(p *place, value Value) {
	if p != nil && m.state != nil && !m.escaped[p.root] {
		m.state[p.root] = m.state[p.root].with(p.path, value)
	}
}

// escape gives up on whatever a value points to.
func (m *machine) escape(value Value) {
	if value.target != nil {
		m.abandon(value.target)
	}
	for _, field := range value.fields {
		m.escape(field)
	}
}

func (m *machine) abandon(p *place) {
	if p != nil {
		m.escaped[p.root] = true
		delete(m.state, p.root)
	}
}

// forgetShared forgets what other functions can change: globals and the fields of this.
func (m *machine) forgetShared() {
	maps.DeleteFunc(m.state, func(variable *sema.Entity, _ Value) bool {
		return variable.Kind != summary.Local && variable.Kind != summary.Parameter
	})
}

func isInteger(t *sema.Type) bool {
	return t.Kind == sema.EnumType || t.Kind == sema.Builtin && !isReal(t) && t.Name != "void"
}

func isReal(t *sema.Type) bool {
	return t.Kind == sema.Builtin && (t.Name == "float" || t.Name == "double" || t.Name == "long double")
}

func className(t *sema.Type) string {
	t = t.Unref()
	if t.Kind != sema.ClassType || t.Entity == nil {
		return ""
	}
	return t.Entity.QualifiedName()
}
