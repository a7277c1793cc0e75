package simulate

import (
	"slices"
	"strconv"
	"strings"

	"cudalens/parser/sema"
)

// operand is a value, or the place of one, as a pointer.
type operand struct {
	value
	shape   *shape
	isPlace bool
}

func (m *machine) evaluate(e *sema.Expr) value { return m.load(e, m.operand(e)) }

// discard runs an expression for its effects. A place such as the "(void)p[0]" of a macro is not read.
func (m *machine) discard(e *sema.Expr) {
	if e != nil {
		m.operand(e)
	}
}

// place puts a value that has no place into a temporary.
func (m *machine) place(e *sema.Expr) operand { return m.placed(m.operand(e)) }

func (m *machine) placed(o operand) operand {
	if o.isPlace {
		return o
	}
	return operand{m.temporary(o.value, o.shape), o.shape, true}
}

func (m *machine) operand(e *sema.Expr) operand {
	m.spend(1)
	if e == nil || m.halted {
		return operand{mystery, noShape, false}
	}
	s := m.shapeOf(e.Type())
	if n, known := e.Value(); known && s.class == integerClass && !e.IsOp(sema.BinaryExpr, ",", "&&", "||") {
		return operand{number(s.width.wrap(n), s.width).asConstant(), s, false}
	}
	m.nesting++
	result := m.dispatch(e, s)
	m.nesting--
	if result.shape == nil {
		result.shape = s
	}
	return result
}

func (m *machine) dispatch(e *sema.Expr, s *shape) operand {
	if m.host != nil && e.Is(sema.SubscriptExpr) && m.staysWithinVector(e) {
		m.evaluate(e.Operand(1))
		return operand{mystery, s, true}
	}
	if e.Is(sema.UnaryExpr, sema.BinaryExpr, sema.SubscriptExpr) && e.Target() != nil {
		return m.callOperator(e)
	}
	switch e.Kind {
	case sema.NameExpr:
		return m.variable(e)
	case sema.ThisExpr:
		return operand{value: m.frame.this.value}
	case sema.MemberExpr:
		return m.memberAccess(e)
	case sema.SubscriptExpr:
		return m.subscript(e, s)
	case sema.CallExpr:
		return m.call(e)
	case sema.CastExpr:
		return m.cast(e, s)
	case sema.UnaryExpr, sema.PostfixExpr:
		return m.unary(e, s)
	case sema.AssignExpr:
		return m.assign(e)
	case sema.BinaryExpr:
		return m.infix(e)
	case sema.ConditionalExpr:
		return operand{value: m.conditional(e, s)}
	case sema.DeclarationExpr:
		for _, variable := range e.Operands {
			m.declare(variable)
		}
		return operand{value: mystery}
	}
	return operand{value: m.rarer(e, s)}
}

func (m *machine) rarer(e *sema.Expr, s *shape) value {
	switch e.Kind {
	case sema.LiteralExpr:
		return literal(e, s)
	case sema.ConstructExpr, sema.ListExpr:
		return m.construct(e, s)
	case sema.LambdaExpr:
		return m.capture(e)
	case sema.QueryExpr:
		return value{kind: unknown, traits: opaque}
	case sema.LaunchExpr:
		m.launch(e)
	case sema.AsmExpr:
		m.asm(e)
	case sema.ThrowExpr:
		m.abort()
	case sema.NewExpr, sema.DeleteExpr:
		for _, argument := range e.Operands {
			m.lose(m.evaluate(argument))
		}
	default:
		m.skip(e.Range)
	}
	return mystery
}

func literal(e *sema.Expr, s *shape) value {
	text := e.Bare().Text()
	if text == "nullptr" {
		return number(0, long)
	}
	if x, err := strconv.ParseFloat(strings.TrimRight(text, "fFlL"), 64); err == nil && s.class == floatClass {
		return toFraction(fractional(x), s)
	}
	return value{kind: unknown, traits: opaque}
}

func (m *machine) subscript(e *sema.Expr, s *shape) operand {
	array := m.operand(e.Operand(0))
	if array.shape.class == recordClass {
		m.evaluate(e.Operand(1))
		m.callUnknown(e, nil, &array, nil)
		return operand{value: mystery}
	}
	base := m.load(e.Operand(0), array)
	if s.size == 0 {
		s = array.shape.element
	}
	return operand{m.advance(base, m.evaluate(e.Operand(1)), s.size), s, true}
}

func (m *machine) cast(e *sema.Expr, to *shape) operand {
	from := m.operand(e.Operand(0))
	switch {
	case e.Lvalue && from.isPlace:
		return operand{from.value, to, true}
	case to.Name == "void":
		return operand{value: mystery}
	}
	v := m.load(e.Operand(0), from)
	if to.class == otherClass && v.memory == nil && v.kind != composite {
		return operand{value: unknownFrom(v)}
	}
	return operand{value: m.convert(e, v, from.shape, to)}
}

func (m *machine) unary(e *sema.Expr, s *shape) operand {
	inner := e.Operand(0)
	switch e.Op {
	case "&":
		if inner.Type().Kind == sema.FunctionType && !inner.Lvalue {
			return m.operand(inner)
		}
		return operand{value: m.place(inner).value}
	case "++", "--":
		return m.update(e, m.place(inner), e.Op[:1], number(1, plainInt).asConstant())
	}
	v := m.evaluate(inner)
	switch e.Op {
	case "*":
		if v.kind == composite {
			m.lose(v)
			v = mystery
		}
		return operand{v, s, true}
	case "!":
		v = m.negate(e, v)
	case "-":
		v = m.binary(e, "-", number(0, plainInt), v)
	case "~":
		v = m.binary(e, "^", v, number(-1, plainInt))
	}
	return operand{value: v}
}

func (m *machine) infix(e *sema.Expr) operand {
	left, right := e.Operand(0), e.Operand(1)
	switch e.Op {
	case ",":
		m.discard(left)
		return m.operand(right)
	case "&&", "||":
		return operand{value: m.logical(e)}
	}
	a := m.operand(left)
	x, b := m.load(left, a), m.operand(right)
	if e.Op == ">>" && b.isPlace && a.shape.class != integerClass && x.kind != integer && m.host != nil {
		m.forget(b.memory) // As in "std::cin >> n".
	}
	y := m.load(right, b)
	if b.shape.isPointer() && !a.shape.isPointer() && e.Op == "+" {
		return operand{value: m.arithmetic(e, e.Op, y, x, b.shape)}
	}
	result := m.arithmetic(e, e.Op, x, y, a.shape)
	if result.kind == fraction {
		result = toFraction(result, m.shapeOf(e.Type()))
	}
	return operand{value: result}
}

func (s *shape) isPointer() bool { return s.class == pointerClass || s.class == arrayClass }

// arithmetic applies an operator to numbers or pointers. s is the type of the first.
func (m *machine) arithmetic(e *sema.Expr, operator string, a, b value, s *shape) value {
	switch {
	case a.memory == nil && b.memory == nil && (!s.isPointer() || operations[operator].compares):
		return m.binary(e, operator, a, b)
	case b.memory == nil && operator == "+":
		return m.advance(a, b, s.element.size)
	case b.memory == nil && operator == "-" && (e.Type().Kind == sema.Pointer || b.kind == integer):
		return m.advance(a, b, -s.element.size)
	case a.memory == nil && b.memory == nil:
		return mystery
	}
	return m.comparePointers(operator, a, b, s.element.size)
}

func (m *machine) conditional(e *sema.Expr, s *shape) value {
	arm := func(e *sema.Expr) func() value {
		return func() value {
			o := m.operand(e)
			if o.isPlace && (o.shape.holder == vector || isAssignedTo(e.Parent)) {
				m.lose(o.value)
				return mystery
			}
			return m.convert(e, m.load(e, o), o.shape, s)
		}
	}
	if s.class == arrayClass {
		s = noShape
	}
	return m.pick(m.condition(e.Operand(0)), s, arm(e.Operand(1)), arm(e.Operand(2)))
}

func isAssignedTo(e *sema.Expr) bool {
	if e.Parent.Is(sema.ConditionalExpr) {
		return e != e.Parent.Operand(0) && isAssignedTo(e.Parent)
	}
	if e.Parent.Is(sema.CallExpr) || e.Parent.Constructor().Likely() != nil {
		return e.Parent.MayChangeArgument(max(0, slices.Index(e.Parent.Operands, e)))
	}
	if e.Parent.Is(sema.VariableExpr) && e.Parent.Target() != nil {
		t := e.Parent.Target().Type()
		return t.Kind == sema.Reference && !t.Elem.Const
	}
	return e.Parent.Operand(0) == e && (e.Parent.Is(sema.AssignExpr) || isIncrement(e.Parent.Op) || e.Parent.IsOp(sema.UnaryExpr, "&"))
}

// pick is choose for arms that give a value.
func (m *machine) pick(condition value, s *shape, whenTrue, whenFalse func() value) value {
	if m.block != nil && condition.kind == integer {
		condition.traits &^= guessed // A guess may choose a path, as it does in an if.
	}
	if n, uniform := condition.constant(); uniform {
		if n == 0 {
			whenTrue = whenFalse
		}
		return whenTrue().dependingOn(condition)
	}
	result := cell{m.newVariable("", s), 0}
	var a, b value
	m.choose(condition, func() { a = whenTrue(); m.put(result, a) }, func() { b = whenFalse(); m.put(result, b) })
	// Host code would go on with one arm, but an operator that is given an unknown has no default.
	if m.host != nil && !a.sameAs(b) && (a.width == boolean || b.width == boolean) {
		return mystery
	}
	return result.get().dependingOn(condition)
}

func (m *machine) assign(e *sema.Expr) operand {
	if e.Op != "=" {
		amount := m.evaluate(e.Operand(1))
		return m.update(e, m.place(e.Operand(0)), strings.TrimSuffix(e.Op, "="), amount)
	}
	v := m.initial(e.Operand(1), m.shapeOf(e.Type()))
	target := m.place(e.Operand(0))
	if m.hidesAtomic(target.shape, e.Op) {
		return m.callUnknown(e, nil, &target, nil)
	}
	if target.memory != nil && target.memory.space != Private && m.addsToItself(e) {
		m.checkUpdate(e.Operand(0), target, nil)
	} else if m.block != nil && target.kind != integer && !slices.Contains(m.block.scattered, target.memory) {
		m.block.scattered = append(m.block.scattered, target.memory)
	}
	m.store(e.Operand(0), target, v)
	return operand{value: v}
}

// update runs "x += amount" and its kin.
func (m *machine) update(e *sema.Expr, target operand, operator string, amount value) operand {
	if m.hidesAtomic(target.shape, e.Op) {
		return m.callUnknown(e, nil, &target, nil)
	}
	old := m.load(e.Operand(0), target)
	v := m.convert(e, m.arithmetic(e, operator, old, amount, target.shape), noShape, target.shape)
	switch {
	case operations[operator].modular || operator == "^":
		m.checkUpdate(e.Operand(0), target, nil)
	case operator == "|" || operator == "&":
		m.checkUpdate(e.Operand(0), target, &amount)
	}
	m.store(e.Operand(0), target, v)
	if e.Kind == sema.PostfixExpr {
		return operand{value: old}
	}
	return operand{value: v}
}

// addsToItself recognises "x = x + y".
func (w *world) addsToItself(e *sema.Expr) bool {
	adds, known := w.updates[e]
	if sum := e.Operand(1); !known && sum.IsOp(sema.BinaryExpr, "+", "-") {
		target := e.Operand(0).Text()
		adds = sum.Operand(0).Text() == target || sum.Operand(1).Text() == target
		w.updates[e] = adds
	}
	return adds
}
