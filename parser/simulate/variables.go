package simulate

import (
	"strings"

	"cudalens/parser/sema"
	"cudalens/parser/summary"
)

// variableIn is a variable or function under some template arguments.
type variableIn struct {
	entity   *sema.Entity
	bindings *sema.Bindings
}

type variableFacts struct {
	shape                                   *shape
	isReference, isRestricted, hidesBarrier bool
	space                                   summary.Flags
}

// factsOf describes a variable or parameter, or a function's result.
func (w *world) factsOf(variable *sema.Entity, bindings *sema.Bindings) variableFacts {
	key := variableIn{variable, bindings}
	facts, known := w.variables[key]
	if known {
		return facts
	}
	t := variable.File().TypeWith(variable, bindings)
	facts.isReference = t.Kind == sema.Reference || t.Kind == sema.UnknownType && variable.Type().Kind == sema.Reference
	if t.Kind == sema.Array && variable.Kind == summary.Parameter {
		t = &sema.Type{Kind: sema.Pointer, Elem: t.Elem}
	}
	facts.shape, facts.space = w.shapeOf(t.Unref()), variable.Space()
	facts.isRestricted = variable.Kind == summary.Parameter && strings.Contains(variable.Signature(), "__restrict")
	facts.hidesBarrier = variable.Kind == summary.Local && w.hidesBarrier(t)
	w.variables[key] = facts
	return facts
}

func (f *frame) lookup(variable *sema.Entity) (operand, bool) {
	for ; f != nil; f = f.enclosing {
		if at, found := f.variables[variable]; found {
			return at, true
		}
	}
	return operand{}, false
}

func (m *machine) bindings() *sema.Bindings {
	if m.frame.tree == nil {
		return nil
	}
	return m.frame.tree.Bindings
}

func (m *machine) variable(e *sema.Expr) operand {
	variable := e.Target()
	if variable == nil {
		return operand{value: m.unresolved(e)}
	}
	if at, found := m.frame.lookup(variable); found {
		return at
	}
	switch {
	case variable.Kind == summary.Field && !variable.Flags.Has(summary.Static):
		return m.member(e, m.frame.this)
	case variable.Kind == summary.Variable || variable.Kind == summary.Field:
		return m.global(variable, m.shapeOf(e.Type()))
	case variable.Kind == summary.Parameter || variable.Kind == summary.Local:
		return operand{value: mystery}
	case variable.Kind == summary.Function && (len(variable.TemplateParams()) == 0 || e.Bindings() != nil):
		return operand{value: value{kind: composite, object: &object{kernel: e}}}
	}
	return operand{value: value{kind: unknown, traits: opaque}}
}

// unresolved gives up on the local that a doubtful name probably means, since this use may change it.
func (m *machine) unresolved(e *sema.Expr) value {
	if at, found := m.frame.lookup(e.Name().Likely()); found {
		m.lose(at.value)
	}
	return mystery
}

func (m *machine) global(variable *sema.Entity, s *shape) operand {
	at, known := m.globals[variable]
	if known {
		return at
	}
	// An initializer that names its own variable finds this.
	m.globals[variable] = operand{mystery, s, false}
	switch space := m.factsOf(variable, nil).space; {
	case m.block != nil && m.isLibrary(variable) && isBuiltin(variable.Name):
		at = m.builtin(variable.Name, s)
	case space != 0:
		at = m.deviceVariable(variable, s, space)
	default:
		at = m.hostVariable(variable, s)
	}
	m.globals[variable] = at
	return at
}

func (m *machine) deviceVariable(variable *sema.Entity, s *shape, space summary.Flags) operand {
	target := m.newMemory(Global, variable.Name, s)
	switch {
	case space == summary.Shared && variable.Flags.Has(summary.Extern) && m.block != nil:
		// All extern __shared__ arrays are the same memory.
		target = m.block.dynamicShared
		if target.name == "" {
			target.name, target.shape = variable.Name, s
		}
		return operand{pointerTo(target), s, true}
	case space == summary.Shared:
		target.space = Shared
	case space == summary.Constant:
		target.space = Constant
	}
	target.origin = variable
	return operand{pointerTo(target), s, true}
}

// hostVariable makes a variable at namespace scope. A constant has its initializer, and so has any other at the start of main.
func (m *machine) hostVariable(variable *sema.Entity, s *shape) operand {
	outer, doubts, deciding := m.frame, m.doubts, m.deciding
	active := m.active
	m.frame, m.doubts, m.deciding, m.active = &frame{}, nil, 0, firstThreads(m.size)
	at := operand{pointerTo(m.newVariable(variable.Name, s)), s, true}
	at.memory.id, at.memory.origin = 0, variable
	isConstant := s.leaf().Const || variable.Flags.Has(summary.Constexpr)
	if initializer := variable.Initializer(); initializer != nil && (isConstant || m.host != nil && m.host.inMain) {
		if !isConstant {
			m.deciding = m.host.newDefault()
		}
		m.initialize(at, initializer)
	} else {
		m.fill(at.memory, mystery)
	}
	// Code that was not followed may have changed it by now.
	if first := (cell{at.memory, 0}); !isConstant && len(at.memory.cells) == 1 {
		at.memory.cells[0] = first.get().dependingOn(value{traits: guessed})
	}
	m.frame, m.doubts, m.deciding, m.active = outer, doubts, deciding, active
	return at
}

func (m *machine) declare(e *sema.Expr) {
	variable, initializer := e.Target(), e.Operand(0)
	if variable == nil || m.frame.variables == nil {
		return
	}
	facts := m.factsOf(variable, m.bindings())
	at := operand{shape: facts.shape, isPlace: true}
	switch {
	case facts.space != 0:
		at = m.declareOnDevice(variable, facts)
	case e.Op == ":" || variable.Flags.Has(summary.Binding):
		from := m.operand(initializer)
		if from.shape.holder != vector && (facts.isReference || variable.Flags.Has(summary.Binding)) {
			m.lose(from.value)
		}
		at.value = mystery
	case facts.isReference:
		at = m.reference(initializer, m.operand(initializer), facts.shape)
	case variable.Flags.Has(summary.Static|summary.Extern) && !facts.shape.leaf().Const && !variable.Flags.Has(summary.Constexpr):
		at.value = mystery
	case facts.hidesBarrier && m.block != nil:
		m.halted = true
	default:
		at.value = pointerTo(m.newVariable(variable.Name, facts.shape))
		at.memory.origin = variable
		m.initialize(at, initializer)
	}
	m.frame.variables[variable] = at
}

// reference binds to a place, or to a converted copy where the types differ.
func (m *machine) reference(e *sema.Expr, from operand, to *shape) operand {
	differs := to.class != from.shape.class || to.class == integerClass && to.width != from.shape.width
	if differs && to.class != otherClass && from.shape.class != otherClass {
		from = operand{m.convert(e, m.load(e, from), from.shape, to), to, false}
	}
	return m.placed(from)
}

func (m *machine) initialize(at operand, e *sema.Expr) {
	switch s := at.shape; {
	case e == nil && s.isDim3():
		m.put(cell{at.memory, 0}, m.newDim3())
	case e == nil:
	case s.class != arrayClass:
		m.put(cell{at.memory, 0}, m.initial(e, s))
	case s.element.class == arrayClass || !e.Is(sema.ListExpr, sema.ConstructExpr):
		m.initial(e, noShape)
		m.fill(at.memory, mystery)
	default:
		m.initializeArray(at.memory, e.Operands)
	}
}

func (m *machine) initializeArray(array *memory, items []*sema.Expr) {
	element := array.shape.element
	if array.shape.Len < 0 && len(items) <= mostCells {
		array.cells = make([]value, len(items))
	}
	for index := range max(len(array.cells), min(len(items), mostCells)) {
		v := m.convert(nil, number(0, plainInt), noShape, element)
		if index < len(items) {
			v = m.initial(items[index], element)
		}
		m.put(cell{array, index}, v)
	}
}

// initial evaluates what initializes an object of some type.
func (m *machine) initial(e *sema.Expr, to *shape) value {
	if e.Is(sema.ListExpr) {
		return m.construct(e, to)
	}
	from := m.operand(e)
	return m.convert(e, m.load(e, from), from.shape, to)
}
