package flow

import (
	"slices"
	"sync"

	"cudalens/parser/body"
	"cudalens/parser/preproc"
	"cudalens/parser/sema"
	"cudalens/parser/summary"
)

func (m *machine) execute(s *body.Stmt) {
	if s == nil || !m.spend() || !m.onThisSide(s) {
		return
	}
	m.nesting++
	defer func() { m.nesting-- }()
	unplacedStores := m.unplacedStores
	switch s.Kind {
	case body.Simple:
		m.evaluate(s.Expr)
	case body.Block:
		m.executeAll(s.List)
	case body.If:
		m.choose(s.Expr, m.condition(s), func() { m.execute(s.Body) }, func() { m.execute(s.Else) })
	case body.For, body.RangeFor:
		m.executeLoop(s)
	case body.Do:
		m.executeDo(s)
	case body.Switch:
		m.executeSwitch(s)
	case body.Break, body.Continue, body.Goto:
		m.state, m.jump = nil, s
	case body.Return:
		m.leave(m.evaluate(s.Expr))
		m.jump = s
	case body.Try:
		m.executeAndForget(s)
	case body.Opaque:
		clear(m.state)
	}
	// These go on from the state before their bodies, less what those visibly change.
	if s.Is(body.For, body.RangeFor, body.Do, body.Switch, body.Try) && m.unplacedStores > unplacedStores {
		m.forgetOutside()
	}
}

func (m *machine) executeAll(statements []*body.Stmt) {
	for _, statement := range statements {
		if statement.Is(body.Label) && m.steps > 0 {
			m.state = state{} // Any path may arrive here.
		}
		m.execute(statement)
	}
}

// onThisSide tells apart the two sides of __CUDA_ARCH__, which both stand in the tree.
func (m *machine) onThisSide(s *body.Stmt) bool {
	side := preproc.Host
	if m.run != nil {
		side = preproc.Device
	}
	return s.Side()&side != 0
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

// condition evaluates what stands in the brackets of an if or a switch.
func (m *machine) condition(s *body.Stmt) Value {
	m.evaluate(s.Init)
	return m.evaluate(s.Expr)
}

// choose runs the arm that a condition selects or, when it is undecided, both.
func (m *machine) choose(test *sema.Expr, value Value, whenTrue, whenFalse func()) {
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
	if (m.state == nil) != (other == nil) && m.jump.Is(body.Return, body.Break, body.Continue) {
		m.depend(test, value, m.jump.Is(body.Return) && current.function.Space().Has(summary.Global))
	}
	m.state = joinStates(m.state, other)
}

// depend puts a condition on the list that barriers are checked against.
func (m *machine) depend(test *sema.Expr, value Value, exits bool) {
	run := m.run
	if run == nil || value.sample == nil || !value.sample.varies {
		return
	}
	statement := m.frame().body.StmtOf(test)
	if !statement.Is(body.If, body.Switch, body.For) {
		statement = statement.Enclosing(body.If, body.Switch, body.For)
	}
	diverges := sync.OnceValue(func() bool {
		m.steps -= value.sample.cost
		return run.diverges(value.sample, !statement.Is(body.If, body.Switch))
	})
	m.branches = append(m.branches, branch{m.site(test), diverges, exits})
}

// below runs code that depends on a condition.
func (m *machine) below(test *sema.Expr, value Value, dependent func()) {
	outer := m.branches
	m.depend(test, value, false)
	dependent()
	m.branches = outer
}

// assume notes the upper limit that a comparison puts on a variable.
func (m *machine) assume(test *sema.Expr, holds bool) {
	both, below := "&&", "<"
	if !holds {
		both, below = "||", ">="
	}
	left, right := test.Operand(0), test.Operand(1)
	switch {
	case test.IsOp(sema.BinaryExpr, both):
		m.assume(left, holds)
		m.assume(right, holds)
	case test.IsOp(sema.BinaryExpr, below) && left.Is(sema.NameExpr) && !hasEffects(right):
		if p := m.placeOf(left); p != nil {
			value := m.load(p)
			value.below = m.peek(right).Amount
			m.store(p, value)
		}
	}
}

// peek gives the value that an expression would have, and takes back what the calls in it did.
func (m *machine) peek(node *sema.Expr) Value {
	before, facts := m.state, *m.facts
	m.state = m.fork()
	value := m.evaluate(node)
	facts.Steps = m.facts.Steps
	m.state, *m.facts = before, facts
	return value
}

func hasEffects(expression *sema.Expr) bool {
	for node := range expression.All() {
		if node.Is(sema.AssignExpr, sema.PostfixExpr) || node.IsOp(sema.UnaryExpr, "++", "--") {
			return true
		}
	}
	return false
}

// executeLoop runs the body once, for a round in which everything that the loop changes is unknown.
func (m *machine) executeLoop(s *body.Stmt) {
	m.evaluate(s.Init)
	var start state
	if m.run == nil {
		if s.Is(body.For) && m.peek(s.Expr).isNull() {
			m.evaluate(s.Expr)
			return
		}
		start = m.fork()
	}
	m.forgetChanged(s.Expr.All(), s.Step.All(), s.Body.Exprs())
	var value Value
	if s.Is(body.For) {
		value = m.evaluate(s.Expr)
	}
	if value.isNull() {
		return
	}
	after, releases := m.fork(), m.releases
	m.below(s.Expr, value, func() {
		m.assume(s.Expr, true)
		m.execute(s.Body)
	})
	if m.releases > releases {
		m.repeat(s, start)
	}
	m.state = after
}

func (m *machine) executeDo(s *body.Stmt) {
	n, known := s.Expr.Value()
	runsOnce := known && n == 0
	if runsOnce && !contains(s.Body, body.Break, body.Continue) {
		m.execute(s.Body)
		return
	}
	if !runsOnce {
		m.forgetChanged(s.Exprs())
	}
	m.executeAndForget(s)
}

// executeAndForget runs the body of a statement that may be left halfway.
func (m *machine) executeAndForget(s *body.Stmt) {
	before, outer := m.fork(), m.branches
	m.execute(s.Body)
	m.state, m.branches = before, outer
	m.forgetChanged(s.Exprs())
}

func contains(tree *body.Stmt, kinds ...body.Kind) bool {
	for s := range tree.All() {
		if s.Is(kinds...) {
			return true
		}
	}
	return false
}

// executeSwitch runs what follows each label on its own, as if all that the others change were unknown.
func (m *machine) executeSwitch(s *body.Stmt) {
	value := m.condition(s)
	m.forgetChanged(s.Body.Exprs())
	before := m.state
	m.frame().guards++
	isLabel := func(s *body.Stmt) bool { return s.Is(body.Case) }
	for i, label := range s.Body.List {
		if !isLabel(label) {
			continue
		}
		arm := s.Body.List[i+1:]
		if end := slices.IndexFunc(arm, isLabel); end >= 0 {
			arm = arm[:end]
		}
		m.state = before
		m.state = m.fork()
		if selected := combine("==", value, m.evaluate(label.Expr)); !selected.isNull() {
			m.below(s.Expr, selected, func() { m.executeAll(arm) })
		}
	}
	m.frame().guards--
	m.state = before
}
