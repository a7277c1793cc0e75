package simulate

import (
	"slices"

	"cudalens/parser/body"
	"cudalens/parser/sema"
	"cudalens/parser/summary"
)

// effects are what a statement could do in rounds or calls that are not run.
type effects struct {
	// changed are the variables that it may assign to, and reached those through which it may change something else.
	changed, reached                         []*sema.Expr
	synchronizes, returns, breaks, continues bool
	// calls says that it runs functions of the project, which may change globals and the fields of this.
	calls bool
}

func (all *effects) changes(variable *sema.Entity) bool {
	return slices.ContainsFunc(all.changed, func(name *sema.Expr) bool { return name.Target() == variable })
}

func (m *machine) effectsOf(s *body.Stmt) *effects {
	if known := m.effects[s]; known != nil {
		return known
	}
	all := &effects{}
	m.effects[s] = all
	for inner := range s.All() {
		all.returns = all.returns || inner.Is(body.Return, body.Goto, body.Opaque)
		all.continues = all.continues || inner.Kind == body.Continue
		all.breaks = all.breaks || inner.Kind == body.Break && inner.Enclosing(body.For, body.Do, body.RangeFor, body.Switch) == s.Parent
	}
	for e := range s.Exprs() {
		m.spend(1)
		switch {
		case e.Is(sema.AssignExpr, sema.AsmOperandExpr), isIncrement(e.Op), e.IsOp(sema.UnaryExpr, "&"):
			m.addChange(all, e.Operand(0))
		case e.IsOp(sema.BinaryExpr, ">>") && e.Operand(0).Type().Kind != sema.Builtin:
			m.addChange(all, e.Operand(1))
		case e.Is(sema.VariableExpr) && e.Target().Type().Kind == sema.Reference && !e.Type().Const:
			m.addChange(all, e.Operand(0))
		case e.Is(sema.VariableExpr) && e.Type().Kind == sema.Pointer:
			all.addReach(e.Operand(0))
		case e.Is(sema.CallExpr):
			m.addCall(all, e)
		case e.Is(sema.AsmExpr):
			all.synchronizes = all.synchronizes || m.mayOrderMemory(e.Op)
		case e.Is(sema.OpaqueExpr):
			all.synchronizes = true
			for _, operand := range e.Operands {
				m.addChange(all, operand)
			}
		}
	}
	return all
}

// addChange finds the variable that an lvalue lies in, or the pointer that leads to it.
func (m *machine) addChange(all *effects, e *sema.Expr) {
	switch {
	case m.staysWithinVector(e):
	case e.Is(sema.NameExpr):
		all.changed = append(all.changed, e)
	case e.IsOp(sema.MemberExpr, "."), e.Is(sema.CastExpr), e.Is(sema.SubscriptExpr) && e.Operand(0).Type().Kind != sema.Pointer:
		m.addChange(all, e.Operand(0))
	case e.Is(sema.MemberExpr, sema.SubscriptExpr), e.IsOp(sema.UnaryExpr, "*"):
		all.addReach(e.Operand(0))
	case e.Is(sema.ConditionalExpr):
		m.addChange(all, e.Operand(1))
		m.addChange(all, e.Operand(2))
	}
}

func (all *effects) addReach(pointer *sema.Expr) {
	for e := range pointer.All() {
		if e.Is(sema.ThisExpr) || e.Is(sema.NameExpr) && e.Type().Kind != sema.Builtin {
			all.reached = append(all.reached, e)
		}
	}
}

func (m *machine) addCall(all *effects, call *sema.Expr) {
	callee, name := call.Name().Likely(), call.Name().String()
	isFunction := callee != nil && callee.Kind.IsFunction()
	for i, argument := range call.Operands {
		if m.mayChange(callee, i) {
			m.addChange(all, argument)
		}
		all.addReach(argument)
	}
	if call.Callee.Is(sema.MemberExpr) && !isGroupMethod(name) {
		m.addChange(all, call.Callee)
	}
	switch {
	case !isFunction:
		all.addReach(call.Callee)
		all.calls, all.synchronizes = true, true
	case m.isLibrary(callee):
		all.synchronizes = all.synchronizes || m.mayOrderMemory(name) || call.Callee.Is(sema.MemberExpr) && !isGroupMethod(name)
	case m.host != nil:
		all.calls = true
	default:
		tree := m.treeOf(call.Target(), call.Bindings())
		all.calls, all.synchronizes = true, all.synchronizes || tree == nil || m.effectsOf(tree.Root).synchronizes
	}
}

// mayChange reports whether a function could assign to one of its arguments. Of an unknown function that is assumed.
func (m *machine) mayChange(function *sema.Entity, position int) bool {
	if function == nil || !function.Kind.IsFunction() {
		return true
	}
	parameters, _ := function.Params()
	if len(parameters) == 0 {
		return false
	}
	t := parameters[min(position, len(parameters)-1)].Type()
	return t.Kind == sema.UnknownType || t.Kind == sema.Reference && !t.Elem.Const
}

func (m *machine) forgetChanged(all *effects) {
	for _, name := range all.changed {
		m.forget(m.existing(name).memory)
	}
	for _, name := range all.reached {
		at := m.existing(name)
		if name.Is(sema.ThisExpr) || at.shape != nil && at.shape.class == arrayClass {
			m.forgetUnlessConstant(at.memory)
		} else if at.memory != nil {
			m.forgetReached(cell{at.memory, 0}.get())
		}
	}
	if all.calls && m.host != nil {
		m.forgetGlobals()
	} else if all.calls {
		m.forgetShared()
	}
	if all.calls && m.frame.this.memory != nil {
		m.forget(m.frame.this.memory)
	}
}

func (m *machine) forgetUnlessConstant(target *memory) {
	if target != nil && !target.shape.leaf().Const {
		m.forget(target)
	}
}

func (m *machine) forgetReached(v value) {
	if v.kind == composite {
		m.lose(v)
	} else {
		m.forgetUnlessConstant(v.memory)
	}
}

// existing returns the memory that a name stands for, without making any.
func (m *machine) existing(name *sema.Expr) operand {
	variable := name.Target()
	switch {
	case name.Is(sema.ThisExpr):
		return operand{value: m.frame.this.value}
	case variable == nil || !variable.Kind.IsObject():
		return operand{}
	case variable.Kind == summary.Field && !variable.Flags.Has(summary.Static):
		return m.member(name, m.frame.this)
	}
	if at, found := m.frame.lookup(variable); found {
		return at
	}
	return m.globals[variable]
}

// loseCaptures gives up on what a lambda could change, since it may now run unseen.
func (m *machine) loseCaptures(closure *object) {
	all := m.effectsOf(closure.frame.tree.BodyOf(closure.lambda))
	for _, name := range slices.Concat(all.changed, all.reached) {
		at, found := closure.frame.lookup(name.Target())
		if found && (all.changes(name.Target()) || at.shape.class == arrayClass) {
			m.lose(at.value)
		}
	}
}
