package simulate

import (
	"slices"

	"cudalens/parser/body"
	"cudalens/parser/sema"
	"cudalens/parser/syntax"
)

func (m *machine) execute(s *body.Stmt) {
	if s == nil || !m.isRunning() || s.Side()&m.side == 0 {
		return
	}
	m.spend(1)
	m.nesting++
	m.tryRepair(s, false)
	switch s.Kind {
	case body.Simple:
		m.discard(s.Expr)
	case body.Block:
		m.executeAll(s.List)
	case body.If:
		m.executeIf(s)
	case body.For, body.Do, body.RangeFor:
		m.executeLoop(s)
	case body.Switch:
		m.executeSwitch(s)
	case body.Break:
		m.jump(breaks, &m.broke)
	case body.Continue:
		m.jump(continues, &m.continued)
	case body.Return:
		m.executeReturn(s.Expr)
	case body.Goto:
		m.executeGoto()
	case body.Try:
		m.execute(s.Body)
	case body.Opaque:
		m.skip(s.Range)
	}
	m.tryRepair(s, true)
	m.nesting--
}

func (m *machine) executeAll(statements []*body.Stmt) {
	for _, s := range statements {
		m.execute(s)
	}
}

func (m *machine) jump(kind jumps, waiting *threads) {
	m.jumps |= kind
	waiting.add(&m.active)
	m.active = threads{}
}

func (m *machine) executeReturn(e *sema.Expr) {
	if f := m.frame; e != nil && f.returnsReference {
		m.put(cell{f.result, 0}, m.place(e).value)
	} else if e != nil {
		m.put(cell{f.result, 0}, m.initial(e, f.result.shape))
	}
	if m.frame.caller.tree == nil && m.block != nil && len(m.doubts) == 0 {
		m.block.exited.add(&m.active)
	}
	m.jump(returns, &m.returned)
}

// executeGoto takes a jump in host code for the usual one to the clean-up at the end.
func (m *machine) executeGoto() {
	if m.block != nil {
		m.halted = true
		return
	}
	m.put(cell{m.frame.result, 0}, mystery)
	m.jump(returns, &m.returned)
}

// skip passes code that was not understood, which may change whatever it names.
func (m *machine) skip(code syntax.Range) {
	words := map[string]bool{}
	for _, token := range code.Tokens() {
		words[token.Sym.String()] = true
	}
	m.spend(len(words))
	for f := m.frame; f != nil; f = f.enclosing {
		for variable, at := range f.variables {
			if words[variable.Name] {
				m.lose(at.value)
			}
		}
	}
	m.unmodelled()
	if m.block != nil && (words["return"] || words["break"] || words["continue"] || words["goto"]) {
		m.halted = true
	}
}

func (m *machine) executeIf(s *body.Stmt) {
	m.discard(s.Init)
	condition := m.condition(s.Expr)
	whenTrue := func() {
		if e := s.Expr; m.host != nil && e.IsOp(sema.BinaryExpr, "==") && e.Operand(0).Is(sema.NameExpr) {
			if n, constant := e.Operand(1).Value(); constant {
				defer m.assume(m.evaluate(e.Operand(0)), n)()
			}
		}
		m.executeArm(s.Body, condition)
	}
	if m.block != nil && s.Else == nil && m.endsKernel(s) {
		m.block.leaving.add(new(m.verdictOn(condition).fails))
	}
	m.choose(condition, whenTrue, func() { m.executeArm(s.Else, condition) })
}

// endsKernel reports whether nothing is left to run after a statement.
func (m *machine) endsKernel(s *body.Stmt) bool {
	for ; s.Parent != nil; s = s.Parent {
		isLast := s.Parent.Is(body.If) || s.Parent.Is(body.Block) && s.Parent.List[len(s.Parent.List)-1] == s
		if !isLast {
			return false
		}
	}
	return m.frame.caller.tree == nil && s == m.frame.tree.Root
}

// executeSwitch runs, for each label, the statements from there on in the threads that go there.
func (m *machine) executeSwitch(s *body.Stmt) {
	m.discard(s.Init)
	selector, list := m.evaluate(s.Expr), s.Body.List
	runFrom := func(start int) {
		outer, depth, outerJumps := m.broke, len(m.doubts), m.jumps
		m.broke, m.jumps = threads{}, 0
		m.executeAll(list[start:])
		m.active.add(&m.broke)
		m.broke = outer
		m.arrive(depth, breaks, outerJumps)
	}
	var tryFrom func(start int)
	tryFrom = func(start int) {
		for start < len(list) && (list[start].Kind != body.Case || list[start].Expr == nil) {
			start++
		}
		if start == len(list) {
			if at := slices.IndexFunc(list, func(s *body.Stmt) bool { return s.Kind == body.Case && s.Expr == nil }); at >= 0 {
				runFrom(at)
			}
			return
		}
		label := m.evaluate(list[start].Expr)
		m.choose(m.binary(nil, "==", m.current(selector), label), func() {
			if n, known := label.constant(); known {
				defer m.assume(m.current(selector), n)()
			}
			runFrom(start)
		}, func() { tryFrom(start + 1) })
	}
	// A label inside a nested block, as in Duff's device, is not followed.
	if slices.ContainsFunc(list, hidesLabel) || s.Body.Kind != body.Block {
		m.skip(s.Range)
		return
	}
	tryFrom(0)
}

func hidesLabel(s *body.Stmt) bool {
	for inner := range s.All() {
		if inner != s && inner.Kind == body.Case && inner.Enclosing(body.Switch) == s.Enclosing(body.Switch) {
			return true
		}
	}
	return false
}
