package simulate

import "cudalens/parser/sema"

// verdict is what is known of a condition such as "t < half && x[t] > 0", which only some threads leave open.
type verdict struct {
	holds, fails threads
	// exampleHolds and exampleFails say the same of the input that examples come from.
	exampleHolds, exampleFails threads
	// open are the traits of the parts that are not known.
	open traits
}

// verdictOn sorts the active threads by a condition.
func (m *machine) verdictOn(condition value) verdict {
	switch {
	case condition.verdict != nil:
		return *condition.verdict
	case condition.kind != integer && condition.example != nil && m.block != nil:
		example := m.verdictOn(*condition.example)
		return verdict{exampleHolds: example.holds, exampleFails: example.fails, open: condition.traits}
	case condition.kind != integer:
		return verdict{open: condition.traits}
	}
	holds, fails := m.active.where(condition), m.active
	fails.remove(&holds)
	return verdict{holds, fails, holds, fails, 0}
}

func (v verdict) negated() verdict {
	return verdict{v.fails, v.holds, v.exampleFails, v.exampleHolds, v.open}
}

// condition evaluates what stands in the brackets of an if or a loop.
func (m *machine) condition(e *sema.Expr) value {
	switch {
	case e == nil:
		return truth(true)
	case e.Is(sema.DeclarationExpr):
		m.discard(e)
		return m.test(m.load(e, m.variable(e.Operand(0))))
	}
	return m.test(m.evaluate(e))
}

func (m *machine) negate(e *sema.Expr, v value) value {
	result := m.binary(e, "==", m.test(v), truth(false))
	if v.verdict != nil {
		result.verdict = new(v.verdict.negated())
	}
	return result
}

func (m *machine) logical(e *sema.Expr) value {
	left, right, isOr := m.condition(e.Operand(0)), mystery, e.Op == "||"
	rest := func() value {
		right = m.condition(e.Operand(1))
		return right
	}
	settled := func() value { return truth(isOr) }
	var result value
	if isOr {
		result = m.pick(left, noShape, settled, rest)
	} else {
		result = m.pick(left, noShape, rest, settled)
	}
	if m.block == nil || result.kind != unknown {
		return result
	}
	a, b := m.verdictOn(left), m.verdictOn(right)
	if isOr {
		result.verdict = new(both(a.negated(), b.negated()).negated())
	} else {
		result.verdict = new(both(a, b))
	}
	return result
}

func both(a, b verdict) verdict {
	a.holds.keep(&b.holds)
	a.fails.add(&b.fails)
	a.exampleHolds.keep(&b.exampleHolds)
	a.exampleFails.add(&b.exampleFails)
	a.open |= b.open
	return a
}
