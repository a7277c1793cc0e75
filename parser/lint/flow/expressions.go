package flow

import (
	"slices"
	"strconv"
	"strings"

	"cudalens/parser/preproc"
	"cudalens/parser/sema"
	"cudalens/parser/syntax"
)

// Unwrap strips parentheses.
func Unwrap(node *syntax.Node) *syntax.Node {
	for node.Is("parenthesized_expression") && len(node.Children()) == 1 {
		node = node.Children()[0]
	}
	return node
}

func (m *machine) evaluate(node *syntax.Node) Value {
	if node = Unwrap(node); node == nil || !m.spend() {
		return Value{}
	}
	m.nesting++
	defer func() { m.nesting-- }()
	switch node.Kind {
	case "identifier", "qualified_identifier":
		return m.evaluateName(node)
	case "number_literal", "char_literal", "true", "false", "sizeof_expression", "alignof_expression":
		return m.evaluateLiteral(node)
	case "null", "nullptr":
		return number(0)
	case "this":
		return Value{target: m.frame().this}
	case "field_expression", "subscript_expression", "pointer_expression":
		if node.Operator() == "&" {
			return m.addressOf(node.Child("argument"))
		}
		return m.evaluateAccess(node)
	case "cast_expression":
		return convert(m.evaluate(node.Child("value")), m.file.TypeOf(node))
	case "unary_expression":
		return m.evaluateUnary(node)
	case "binary_expression":
		return m.evaluateBinary(node)
	case "conditional_expression":
		return m.evaluateConditional(node)
	case "assignment_expression", "update_expression":
		return m.evaluateAssignment(node)
	case "comma_expression":
		m.evaluate(node.Child("left"))
		return m.evaluate(node.Child("right"))
	case "call_expression":
		return m.evaluateCall(node)
	case "launch_expression":
		m.evaluateLaunch(node)
	case "compound_literal_expression":
		return m.construct(node, m.file.TypeOf(node), node.Child("value").Children())
	case "initializer_list":
		m.construct(node, &sema.Type{}, node.Children())
	case "new_expression":
		return m.evaluateNew(node)
	case "delete_expression":
		for _, operand := range node.Children() {
			m.free(node, m.evaluate(operand))
		}
	case "lambda_expression":
		m.eachChanged(node, m.abandon)
	case "asm_expression":
		clear(m.state)
	}
	return Value{}
}

func (m *machine) evaluateAll(nodes []*syntax.Node) []Argument {
	arguments := make([]Argument, len(nodes))
	for i, node := range nodes {
		arguments[i] = Argument{node, m.evaluate(node)}
	}
	return arguments
}

func (m *machine) evaluateLiteral(node *syntax.Node) Value {
	var value Value
	if n, known := m.file.ValueWith(node, m.frame().bindings); known {
		value = number(n)
	} else if fraction, err := strconv.ParseFloat(strings.TrimRight(node.Text(), "fF"), 64); err == nil {
		value.sample = number(int64(fraction)).sample
	}
	value.Scaled = node.Is("sizeof_expression")
	return value
}

func (m *machine) evaluateUnary(node *syntax.Node) Value {
	operand := m.evaluate(node.Child("argument"))
	switch node.Operator() {
	case "!":
		return combine("==", operand, number(0))
	case "-":
		return combine("-", number(0), operand)
	case "+":
		return operand
	}
	return Value{}
}

func (m *machine) evaluateBinary(node *syntax.Node) Value {
	operator, leftNode, rightNode := node.Operator(), node.Child("left"), node.Child("right")
	left := m.evaluate(leftNode)
	if operator == "&&" || operator == "||" {
		return m.evaluateLogical(node, left)
	}
	if m.readsStream(node) {
		m.store(m.placeOf(rightNode), Value{})
	}
	result := combine(operator, left, m.evaluate(rightNode))
	result.Scaled = result.Scaled || operator == "*" && (looksLikeSize(leftNode) || looksLikeSize(rightNode))
	return result
}

// readsStream reports whether a node is a >> that stores into its right side.
func (m *machine) readsStream(node *syntax.Node) bool {
	if !node.Is("binary_expression") || node.Operator() != ">>" || m.run != nil {
		return false
	}
	for node.Is("binary_expression") {
		node = node.Child("left")
	}
	return !isInteger(m.file.TypeOf(node))
}

func looksLikeSize(node *syntax.Node) bool {
	return node.Is("number_literal") && !node.FromMacro() && slices.Contains([]string{"2", "4", "8", "16"}, node.Text())
}

func (m *machine) evaluateLogical(node *syntax.Node, left Value) Value {
	operator, right := node.Operator(), Value{}
	evaluateRight, skip := func() { right = m.evaluate(node.Child("right")) }, func() {}
	if operator == "||" {
		evaluateRight, skip = skip, evaluateRight
	}
	m.choose(node.Child("left"), left, evaluateRight, skip)
	for _, side := range []Value{left, right} {
		if n, known := side.Constant(); known && (n != 0) == (operator == "||") {
			return number(preproc.Truth(n != 0))
		}
	}
	return combine(operator, left, right)
}

func (m *machine) evaluateConditional(node *syntax.Node) Value {
	var arms []Value
	arm := func(field string) func() { return func() { arms = append(arms, m.evaluate(node.Child(field))) } }
	test := node.Child("condition")
	m.choose(test, m.evaluate(test), arm("consequence"), arm("alternative"))
	return join(arms[0], arms[len(arms)-1])
}

func (m *machine) evaluateAssignment(node *syntax.Node) Value {
	target, operator, value := node.Child("argument"), node.Operator()[:1], number(1)
	if node.Is("assignment_expression") {
		target, operator, value = node.Child("left"), strings.TrimSuffix(node.Operator(), "="), m.evaluate(node.Child("right"))
	}
	old := m.evaluate(target)
	if operator != "" {
		value = combine(operator, old, value)
	}
	p := m.placeOf(target)
	if p == nil {
		m.escape(value)
		return Value{}
	}
	value = convert(value, m.file.TypeOf(target))
	m.store(p, value)
	if node.Is("update_expression") {
		return Value{Memory: value.Memory}
	}
	return value
}

// evaluateAccess reads a field, an element or what a pointer leads to.
func (m *machine) evaluateAccess(node *syntax.Node) Value {
	base := node.Child("argument")
	owner := m.evaluate(base)
	if node.Operator() == "." {
		if field := owner.fields[node.Child("field").Text()]; !field.isUnknown() {
			return field
		}
		return m.read(node, m.placeOf(node))
	}
	index := number(0)
	for _, expression := range node.Child("indices").Children() {
		index = m.evaluate(expression)
	}
	if owner.Memory != nil {
		t := m.file.TypeOf(base)
		if t.Kind != sema.Pointer && t.Kind != sema.Array {
			return Value{}
		}
		if m.file.TypeOf(node).Kind == sema.Array {
			return Value{Memory: owner.Memory}
		}
		m.access(node, owner.Memory)
		if !node.Is("pointer_expression") || t.Elem.Kind == sema.Builtin {
			m.useDynamicShared(node, owner.Memory)
		}
		if size, known := t.Elem.Size(); known {
			owner.Memory.extendTo(m.run.reach(index).Times(size))
		}
	}
	if p := m.placeOf(node); p != nil {
		return m.read(node, p)
	}
	if node.Is("subscript_expression") && owner.target != nil {
		m.abandon(owner.target)
	}
	if owner.Memory == nil {
		return Value{}
	}
	return Value{sample: loadedSample(index.sample)}
}

// addressOf evaluates &node, which reads no memory at its last step.
func (m *machine) addressOf(node *syntax.Node) Value {
	node = Unwrap(node)
	if p := m.placeOf(node); p != nil {
		return Value{target: p, Memory: m.storageOf(p.root)}
	}
	switch {
	case node.Is("field_expression") && node.Operator() == ".":
		return m.addressOf(node.Child("argument"))
	case node.Is("field_expression", "subscript_expression", "pointer_expression"):
		m.evaluateAll(node.Child("indices").Children())
		return Value{Memory: m.evaluate(node.Child("argument")).Memory}
	}
	m.evaluate(node)
	return Value{}
}
