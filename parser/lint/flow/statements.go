package flow

import (
	"sync"

	"cudalens/parser/preproc"
	"cudalens/parser/summary"
	"cudalens/parser/syntax"
)

func (m *machine) execute(node *syntax.Node) {
	if node == nil || !m.spend() || !m.onThisSide(node) {
		return
	}
	m.nesting++
	defer func() { m.nesting-- }()
	switch node.Kind {
	case "compound_statement", "else_clause", "init_statement", "attributed_statement":
		m.executeAll(node.Children())
	case "if_statement":
		m.executeIf(node)
	case "for_statement", "while_statement", "do_statement", "for_range_loop":
		m.executeLoop(node)
	case "switch_statement":
		m.executeSwitch(node)
	case "break_statement", "continue_statement", "goto_statement", "throw_statement":
		m.state, m.jump = nil, node
	case "return_statement":
		m.executeReturn(node)
		m.jump = node
	case "declaration", "expression_statement":
		m.executeSimple(node)
	case "try_statement":
		m.executeAndForget(node, node.Child("body"))
	default:
		m.forgetChanged(node)
	}
}

func (m *machine) executeAll(statements []*syntax.Node) {
	for _, statement := range statements {
		if statement.Is("labeled_statement") && m.steps > 0 {
			m.state = state{} // Any path may arrive here.
		}
		m.execute(statement)
	}
}

// onThisSide tells apart the two sides of __CUDA_ARCH__, which both stand in the tree.
func (m *machine) onThisSide(node *syntax.Node) bool {
	side := preproc.Host
	if m.run != nil {
		side = preproc.Device
	}
	return node.Side()&side != 0
}

func (m *machine) executeSimple(node *syntax.Node) {
	switch {
	case node.Broken():
		clear(m.state)
	case node.Is("declaration"):
		m.declare(node)
	default:
		for _, expression := range node.Children() {
			m.evaluate(expression)
		}
	}
}

func (m *machine) executeReturn(node *syntax.Node) {
	var result Value
	for _, expression := range node.Children() {
		result = m.evaluate(expression)
	}
	m.leave(result)
}

func (m *machine) leave(result Value) {
	if m.state == nil {
		return
	}
	current := m.frame()
	if current.returned != nil {
		result = join(current.result, result)
	}
	current.result, current.returned, m.state = result, joinStates(current.returned, m.state), nil
}

// condition evaluates what stands in the brackets of an if, while or switch, and returns the deciding expression.
func (m *machine) condition(clause *syntax.Node) (*syntax.Node, Value) {
	if clause.Is("condition_clause") {
		m.execute(clause.Child("initializer"))
		clause = clause.Child("value")
	}
	if clause.Is("declaration") {
		m.execute(clause)
		return clause, Value{}
	}
	return clause, m.evaluate(clause)
}

func (m *machine) executeIf(node *syntax.Node) {
	test, value := m.condition(node.Child("condition"))
	m.choose(test, value, func() { m.execute(node.Child("consequence")) }, func() { m.execute(node.Child("alternative")) })
}

// choose runs the arm that a condition selects or, when it is undecided, both.
func (m *machine) choose(test *syntax.Node, value Value, whenTrue, whenFalse func()) {
	if n, decided := value.Constant(); decided {
		if n == 0 {
			whenTrue = whenFalse
		}
		whenTrue()
		return
	}
	current, other := m.frame(), m.fork()
	guard := int(preproc.Truth(value.Memory == nil && (value.sample == nil || !value.sample.varies)))
	returnedBefore := current.returned != nil
	current.guards += guard
	m.below(test, value, func() {
		m.assume(test, true)
		whenTrue()
		m.state, other = other, m.state
		m.assume(test, false)
		whenFalse()
	})
	// What follows an early return depends on its condition too.
	if returnedBefore || current.returned == nil {
		current.guards -= guard
	}
	// So does what follows when one arm jumps away, until the enclosing loop or function ends.
	if (m.state == nil) != (other == nil) && m.jump.Is("return_statement", "break_statement", "continue_statement") {
		m.depend(test, value, m.jump.Is("return_statement") && current.function.Space().Has(summary.Global))
	}
	m.state = joinStates(m.state, other)
}

// depend puts a condition on the list that barriers are checked against.
func (m *machine) depend(test *syntax.Node, value Value, exits bool) {
	run := m.run
	if run == nil || value.sample == nil || !value.sample.varies {
		return
	}
	diverges := sync.OnceValue(func() bool {
		m.steps -= value.sample.cost
		ofLoop := !test.Enclosing("if_statement", "switch_statement", "for_statement", "while_statement").Is("if_statement", "switch_statement")
		return run.diverges(value.sample, ofLoop)
	})
	m.branches = append(m.branches, branch{m.site(test), diverges, exits})
}

// below runs code that depends on a condition.
func (m *machine) below(test *syntax.Node, value Value, body func()) {
	outer := m.branches
	m.depend(test, value, false)
	body()
	m.branches = outer
}

// assume notes the upper limit that a comparison puts on a variable.
func (m *machine) assume(test *syntax.Node, holds bool) {
	test = Unwrap(test)
	left, right := test.Child("left"), test.Child("right")
	switch operator := test.Operator(); {
	case !test.Is("binary_expression"):
	case operator == "&&" && holds, operator == "||" && !holds:
		m.assume(left, holds)
		m.assume(right, holds)
	case operator == "<" && holds, operator == ">=" && !holds:
		if variable := Unwrap(left); variable.Is("identifier") && !hasEffects(right) {
			if p := m.placeOf(variable); p != nil {
				value := m.load(p)
				value.below = m.evaluate(right).Amount
				m.store(p, value)
			}
		}
	}
}

func hasEffects(expression *syntax.Node) bool {
	for node := range expression.All() {
		if node.Is("assignment_expression", "update_expression") {
			return true
		}
	}
	return false
}

// executeLoop runs the body once, for a round in which everything that the loop changes is unknown.
func (m *machine) executeLoop(node *syntax.Node) {
	if initializer := node.Child("initializer"); initializer.Is("declaration", "init_statement") {
		m.execute(initializer)
	} else {
		m.evaluate(initializer)
	}
	clause := node.Child("condition")
	if node.Is("do_statement") && Unwrap(clause).Text() == "0" {
		m.executeAndForget(nil, node.Child("body"))
		return
	}
	m.forgetChanged(clause, node.Child("update"), node.Child("body"))
	if node.Is("do_statement") {
		m.executeAndForget(node, node.Child("body"))
		return
	}
	test, value := m.condition(clause)
	if value.isNull() {
		return
	}
	after := m.fork()
	m.below(test, value, func() {
		m.assume(test, true)
		m.execute(node.Child("body"))
	})
	m.state = after
}

// executeAndForget runs a body that may be left halfway. With no scope given, it is checked for a break first.
func (m *machine) executeAndForget(scope, body *syntax.Node) {
	if scope == nil && !contains(body, "break_statement", "continue_statement") {
		m.execute(body)
		return
	}
	before, outer := m.fork(), m.branches
	m.execute(body)
	m.state, m.branches = before, outer
	m.forgetChanged(scope, body)
}

func contains(tree *syntax.Node, kinds ...string) bool {
	for node := range tree.All() {
		if node.Is(kinds...) {
			return true
		}
	}
	return false
}

func (m *machine) executeSwitch(node *syntax.Node) {
	test, value := m.condition(node.Child("condition"))
	m.forgetChanged(node.Child("body"))
	before := m.state
	m.frame().guards++
	for _, arm := range node.Child("body").Children() {
		m.state = before
		m.state = m.fork()
		selected := combine("==", value, m.evaluate(arm.Child("value")))
		if !selected.isNull() {
			m.below(test, selected, func() { m.executeAll(arm.Children()) })
		}
	}
	m.frame().guards--
	m.state = before
}
