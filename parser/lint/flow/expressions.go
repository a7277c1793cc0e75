package flow

import (
	"slices"
	"strconv"
	"strings"

	"cudalens/parser/preproc"
	"cudalens/parser/sema"
)

func (m *machine) evaluate(node *sema.Expr) Value {
	if node == nil || !m.spend() {
		return Value{}
	}
	m.nesting++
	defer func() { m.nesting-- }()
	switch node.Kind {
	case sema.NameExpr:
		return m.evaluateName(node)
	case sema.LiteralExpr, sema.QueryExpr:
		return evaluateLiteral(node)
	case sema.ThisExpr:
		return Value{target: m.frame().this}
	case sema.MemberExpr, sema.SubscriptExpr:
		return m.evaluateAccess(node)
	case sema.CastExpr:
		return convert(m.evaluate(node.Operand(0)), node.Type())
	case sema.UnaryExpr:
		return m.evaluateUnary(node)
	case sema.BinaryExpr:
		return m.evaluateBinary(node)
	case sema.ConditionalExpr:
		return m.evaluateConditional(node)
	case sema.AssignExpr, sema.PostfixExpr:
		return m.evaluateAssignment(node)
	case sema.CallExpr:
		return m.evaluateCall(node)
	case sema.ConstructExpr:
		if pointer, wraps := m.followConversion(node); wraps {
			return pointer
		}
		return m.construct(node, node.Type(), node.Operands)
	case sema.NewExpr:
		return m.evaluateNew(node)
	case sema.DesignatedExpr:
		return m.evaluate(node.Operand(0))
	}
	m.evaluateForEffect(node)
	return Value{}
}

func (m *machine) evaluateForEffect(node *sema.Expr) {
	switch node.Kind {
	case sema.DeclarationExpr:
		for _, variable := range node.Operands {
			m.declare(variable)
		}
	case sema.LaunchExpr:
		m.evaluateLaunch(node)
	case sema.ListExpr:
		m.construct(node, &sema.Type{}, node.Operands)
	case sema.DeleteExpr:
		m.free(node, m.evaluate(node.Operand(0)))
	case sema.ThrowExpr:
		m.state, m.jump = nil, nil
	case sema.LambdaExpr:
		m.eachChanged(m.frame().body.BodyOf(node).Exprs(), m.abandon)
	default:
		clear(m.state)
	}
}

func (m *machine) evaluateAll(nodes []*sema.Expr) []Argument {
	arguments := make([]Argument, len(nodes))
	for i, node := range nodes {
		arguments[i] = Argument{node, m.evaluate(node)}
	}
	return arguments
}

func evaluateLiteral(node *sema.Expr) Value {
	var value Value
	n, known := node.Value()
	if known || node.Type().Name == "nullptr_t" {
		value = number(n)
	} else if fraction, err := strconv.ParseFloat(strings.TrimRight(node.Bare().Text(), "fF"), 64); err == nil {
		value.sample = number(int64(fraction)).sample
	}
	value.Scaled = node.IsOp(sema.QueryExpr, "sizeof")
	if value.Scaled && node.Measured().Kind == sema.Pointer {
		value.PointerSize = node
	}
	return value
}

func (m *machine) evaluateUnary(node *sema.Expr) Value {
	switch node.Op {
	case "&":
		return m.addressOf(node.Operand(0))
	case "*":
		return m.evaluateAccess(node)
	case "++", "--":
		return m.evaluateAssignment(node)
	}
	operand := m.evaluate(node.Operand(0))
	switch node.Op {
	case "!":
		return combine("==", operand, number(0))
	case "-":
		return combine("-", number(0), operand)
	case "+":
		return operand
	}
	return Value{}
}

func (m *machine) evaluateBinary(node *sema.Expr) Value {
	leftNode, rightNode := node.Operand(0), node.Operand(1)
	left := m.evaluate(leftNode)
	switch {
	case node.Op == ",":
		return m.evaluate(rightNode)
	case node.Op == "&&" || node.Op == "||":
		return m.evaluateLogical(node, left)
	case m.readsStream(node):
		m.store(m.placeOf(rightNode), Value{})
	}
	right := m.evaluate(rightNode)
	comparesWithinMemory := left.Memory != nil && left.Memory == right.Memory && node.Op != "-"
	if comparesWithinMemory && m.run == nil {
		m.loseTrackOf(left.Memory)
	}
	result := combineAs(node.Type(), node.Op, left, right)
	result.Scaled = result.Scaled || node.Op == "*" && (looksLikeSize(leftNode) || looksLikeSize(rightNode))
	return result
}

// readsStream reports whether a node is a >> that stores into its right side.
func (m *machine) readsStream(node *sema.Expr) bool {
	if !node.IsOp(sema.BinaryExpr, ">>") || m.run != nil {
		return false
	}
	for node.Is(sema.BinaryExpr) {
		node = node.Operand(0)
	}
	return !isInteger(node.Type())
}

func looksLikeSize(node *sema.Expr) bool {
	return node.Is(sema.LiteralExpr) && !node.FromMacro() && slices.Contains([]string{"2", "4", "8", "16"}, node.Text())
}

func (m *machine) evaluateLogical(node *sema.Expr, left Value) Value {
	operator, right := node.Op, Value{}
	evaluateRight, skip := func() { right = m.evaluate(node.Operand(1)) }, func() {}
	if operator == "||" {
		evaluateRight, skip = skip, evaluateRight
	}
	m.choose(node.Operand(0), left, evaluateRight, skip)
	for _, side := range []Value{left, right} {
		if n, known := side.Constant(); known && (n != 0) == (operator == "||") {
			return number(preproc.Truth(n != 0))
		}
	}
	return combine(operator, left, right)
}

func (m *machine) evaluateConditional(node *sema.Expr) Value {
	var arms []Value
	arm := func(i int) func() { return func() { arms = append(arms, m.evaluate(node.Operand(i))) } }
	test := node.Operand(0)
	m.choose(test, m.evaluate(test), arm(1), arm(2))
	return join(arms[0], arms[len(arms)-1])
}

func (m *machine) evaluateAssignment(node *sema.Expr) Value {
	target, operator, value := node.Operand(0), node.Op[:1], number(1)
	if node.Is(sema.AssignExpr) {
		operator, value = strings.TrimSuffix(node.Op, "="), m.evaluate(node.Operand(1))
	}
	old := m.evaluate(target)
	if operator != "" {
		value = combineAs(target.Type(), operator, old, value)
	}
	p := m.placeOf(target)
	if p == nil {
		m.escape(value)
		if kind := target.Type().Kind; kind == sema.Pointer || kind == sema.ClassType {
			m.forgetOutside()
		}
		return Value{}
	}
	value = convert(value, target.Type())
	m.store(p, value)
	if !node.Is(sema.AssignExpr) {
		return value.moved(Amount{})
	}
	return value
}

// evaluateAccess reads a field, an element or what a pointer leads to.
func (m *machine) evaluateAccess(node *sema.Expr) Value {
	base := node.Operand(0)
	owner := m.evaluate(base)
	if node.Op == "." {
		if field := owner.fields[node.Name().String()]; !field.isUnknown() {
			return field
		}
		return m.read(node, m.placeOf(node))
	}
	index := number(0)
	if node.Is(sema.SubscriptExpr) {
		index = m.evaluate(node.Operand(1))
	}
	if owner.Memory != nil {
		t := base.Type()
		if t.Kind != sema.Pointer && t.Kind != sema.Array {
			return Value{}
		}
		if node.Type().Kind == sema.Array {
			return owner.moved(bytesOf(index.Amount, node.Type()))
		}
		m.access(node, owner.Memory)
		m.use(Argument{node, owner})
		if !node.Is(sema.UnaryExpr) || t.Elem.Kind == sema.Builtin {
			m.useDynamicShared(node, owner.Memory)
		}
		if size, known := t.Elem.Size(); known {
			owner.Memory.extendTo(m.run.reach(index).Times(size))
		}
	}
	if p := m.placeOf(node); p != nil {
		return m.read(node, p)
	}
	if node.Is(sema.SubscriptExpr) && owner.target != nil {
		m.abandon(owner.target)
	}
	if owner.Memory == nil {
		return Value{}
	}
	return Value{sample: loadedSample(index.sample)}
}

// addressOf evaluates &node, which reads no memory at its last step.
func (m *machine) addressOf(node *sema.Expr) Value {
	if p := m.placeOf(node); p != nil {
		return Value{target: p, Memory: m.storageOf(p.root)}
	}
	switch {
	case node.IsOp(sema.MemberExpr, "."):
		return m.addressOf(node.Operand(0))
	case node.Is(sema.MemberExpr, sema.SubscriptExpr), node.IsOp(sema.UnaryExpr, "*"):
		index, base := m.evaluate(node.Operand(1)), m.evaluate(node.Operand(0))
		switch t := node.Operand(0).Type(); {
		case containerSpace(t) == Pageable && base.Memory != nil:
			base.Memory.Bytes = bytesOf(base.Memory.fixedLength, node.Type().Unref())
		case t.Kind != sema.Pointer && t.Kind != sema.Array:
			index = Value{}
		}
		return base.moved(bytesOf(index.Amount, node.Type().Unref()))
	}
	m.evaluate(node)
	return Value{}
}
