package simulate

import (
	"math"
	"slices"

	"cudalens/parser/body"
	"cudalens/parser/sema"
)

// A long loop runs its first rounds and its last. Three rounds show what one round does to the next, with two buffers too.
const (
	leastRounds = 3
	mostRounds  = 64
	// A loop with no plain counter, such as one that halves a stride, gets at least this many before it is cut short.
	irregularRounds = 12
	roundsInDoubt   = 2
	loopSteps       = 16_000
	mostSkips       = 3
)

// loop is one loop in progress.
type loop struct {
	*body.Stmt
	rounds, doubtful, skips int
	stepsAtStart            int
	// launchesAtRound counts the launches that were known when the last round began.
	launchesAtRound int
}

func (m *machine) executeLoop(s *body.Stmt) {
	m.discard(s.Init)
	if s.Kind == body.RangeFor {
		m.discard(s.Expr)
	}
	outer, depth, outerJumps := m.flow, len(m.doubts), m.jumps
	m.broke, m.jumps = threads{}, 0
	m.loops++
	l := &loop{Stmt: s, stepsAtStart: m.left}
	for ; m.isRunning() && m.mayGoOn(l); l.rounds++ {
		if s.Kind != body.Do || l.rounds > 0 {
			m.testLoop(l)
		}
		m.runRound(s)
	}
	isCut := m.isRunning()
	m.loops--
	m.active.add(&m.broke)
	m.broke, m.continued = outer.broke, outer.continued
	m.arrive(depth, breaks|continues, outerJumps)
	if isCut {
		m.cut(l)
	}
}

func (m *machine) testLoop(l *loop) {
	condition := value{kind: unknown, traits: opaque}
	if l.Kind != body.RangeFor {
		condition = m.condition(l.Expr)
	}
	if condition.kind != integer {
		l.doubtful++
	}
	if m.block != nil && len(m.block.open) > 0 && !m.isUnrolled(l.Stmt, condition) {
		m.block.open = nil
	}
	// No other number of rounds is tried, but what follows depends on this one.
	m.deciding |= condition.defaults
	condition.defaults = 0
	m.choose(condition, nil, func() { m.jump(breaks, &m.broke) })
	if m.block != nil && m.endsKernel(l.Stmt) {
		m.block.leaving.add(&m.broke)
	}
}

func (m *machine) runRound(s *body.Stmt) {
	depth := len(m.doubts)
	m.continued = threads{}
	m.execute(s.Body)
	m.active.add(&m.continued)
	for len(m.doubts) > depth && m.innermostDoubt().lasting == continues {
		m.settle(len(m.doubts) - 1)
	}
	if m.isRunning() {
		m.discard(s.Step)
	}
}

// mayGoOn decides whether another round runs, and moves to the last round once enough have.
func (m *machine) mayGoOn(l *loop) bool {
	isCostly := l.stepsAtStart-m.left > loopSteps>>(2*min(m.loops-1, 3))
	if m.host != nil {
		// A loop over block sizes goes on while it brings new launches.
		isCostly = l.stepsAtStart-m.left > loopSteps/32 && (l.launchesAtRound == len(m.host.launches) || l.rounds >= irregularRounds)
		l.launchesAtRound = len(m.host.launches)
	}
	switch {
	case l.doubtful >= roundsInDoubt:
		return false
	case l.rounds < leastRounds, l.rounds < mostRounds && !isCostly:
		return true
	}
	step, inBody := m.stepOf(l.Stmt)
	counters := countersOf(l.Expr, step, inBody)
	if counters == nil {
		return l.rounds < irregularRounds
	}
	l.skips++
	return l.skips <= mostSkips && m.skipRounds(l.Expr, step, counters, inBody)
}

// cut leaves a loop whose remaining rounds are not run.
func (m *machine) cut(l *loop) {
	all := m.effectsOf(l.Stmt)
	m.forgetChanged(all)
	// In doubt, the last round that ran may really be the last, so its accesses still count.
	if all.synchronizes && l.doubtful < roundsInDoubt {
		m.forgetAccesses()
	}
	if all.returns && l.doubtful < roundsInDoubt {
		m.jumps |= returns
		m.openDoubt(mystery.traits, returns)
	}
}

// stepOf returns what ends each round of a loop, and the effects of the rest. For a while loop that is its last statement.
func (m *machine) stepOf(s *body.Stmt) (*sema.Expr, *effects) {
	list := s.Body.List
	switch {
	case s.Kind != body.For:
		return nil, nil
	case s.Step != nil:
		return s.Step, m.effectsOf(s.Body)
	case s.Body.Kind != body.Block || len(list) == 0 || list[len(list)-1].Kind != body.Simple || m.effectsOf(s.Body).continues:
		return nil, nil
	}
	last := list[len(list)-1]
	if m.effects[last] == nil {
		m.effects[last] = m.effectsOf(&body.Stmt{Kind: body.Block, Parent: s, List: list[:len(list)-1]})
	}
	return last.Expr, m.effects[last]
}

// countersOf returns the variables of a loop such as "for (; i < n; i += step, p++)", whose body neither changes them nor leaves.
func countersOf(condition, step *sema.Expr, inBody *effects) (counters []*sema.Expr) {
	if step == nil || !isOrdering(condition) || inBody.returns || inBody.breaks {
		return nil
	}
	steps := commaParts(step)
	for _, step := range steps {
		isStep := step.IsOp(sema.AssignExpr, "+=", "-=") || step.Is(sema.UnaryExpr, sema.PostfixExpr) && isIncrement(step.Op)
		if !isStep || !step.Operand(0).Is(sema.NameExpr) || inBody.changes(step.Operand(0).Target()) {
			return nil
		}
		counters = append(counters, step.Operand(0))
	}
	for _, step := range steps {
		for e := range step.Operand(1).All() {
			if e.Is(sema.NameExpr) && slices.ContainsFunc(counters, func(c *sema.Expr) bool { return c.Target() == e.Target() }) {
				return nil
			}
		}
	}
	return counters
}

func commaParts(e *sema.Expr) []*sema.Expr {
	if e.IsOp(sema.BinaryExpr, ",") {
		return append(commaParts(e.Operand(0)), commaParts(e.Operand(1))...)
	}
	return []*sema.Expr{e}
}

// isOrdering reports whether a condition that has failed for a counter fails for all its later values too.
func isOrdering(e *sema.Expr) bool {
	if e.IsOp(sema.BinaryExpr, "&&") {
		return isOrdering(e.Operand(0)) && isOrdering(e.Operand(1))
	}
	for part := range e.All() {
		if part.Is(sema.AssignExpr, sema.PostfixExpr) || isIncrement(part.Op) || part.IsOp(sema.BinaryExpr, "%", "&", "^", "|") {
			return false
		}
	}
	return e.IsOp(sema.BinaryExpr, "<", "<=", ">", ">=")
}

// counter is a loop's variable, which has the value start + rounds*step.
type counter struct {
	cell
	start, step value
}

// skipRounds sets the counters to the last round that all active threads run. It fails if that cannot be worked out.
func (m *machine) skipRounds(test, step *sema.Expr, names []*sema.Expr, inBody *effects) bool {
	m.forgetChanged(inBody)
	m.probing = true
	defer func() { m.probing = false }()
	counters, limit := m.measureCounters(step, names)
	if counters == nil {
		return false
	}
	// The next test says whether a counter that has wrapped was meant to go on.
	if first := counters[0]; first.start.wrapped != nil && len(counters) == 1 {
		m.set(first.cell, first.start)
		return true
	}
	moveTo := func(rounds int64) bool {
		for _, c := range counters {
			moved := m.zip(c.start, c.step, c.start.width, func(start, step int64) int64 { return start + rounds*step })
			moved.memory, moved.traits = c.start.memory, moved.traits|c.start.traits|placed
			m.set(c.cell, c.start)
			m.put(c.cell, moved)
		}
		condition := m.condition(test)
		_, someLeave := m.anyThread(condition, func(n int64) bool { return n == 0 })
		return condition.kind == integer && !someLeave && !m.halted
	}
	if !moveTo(0) {
		return true
	}
	last, stride := int64(0), int64(1)
	for ; stride <= limit-last && moveTo(last+stride); stride *= 2 {
		last += stride
	}
	for stride /= 2; stride > 0; stride /= 2 {
		if stride <= limit-last && moveTo(last+stride) {
			last += stride
		}
	}
	moveTo(last)
	if inBody.synchronizes && last > 0 {
		m.forgetAccesses()
	}
	return true
}

// measureCounters takes one step to see how far each counter moves, and returns how many rounds can pass before one would wrap.
func (m *machine) measureCounters(step *sema.Expr, names []*sema.Expr) (counters []counter, limit int64) {
	for _, name := range names {
		at := m.operand(name)
		if !at.isPlace || at.memory == nil || len(at.memory.cells) != 1 {
			return nil, 0
		}
		counters = append(counters, counter{cell: cell{at.memory, 0}, start: at.memory.cells[0]})
	}
	m.discard(step)
	limit = math.MaxInt32 * 4
	for i := range counters {
		c, next := &counters[i], counters[i].get()
		if c.start.kind != integer || next.kind != integer {
			return nil, 0
		}
		signed := width{bits: c.start.width.bits}
		c.step = m.zip(next, c.start, long, func(next, start int64) int64 { return signed.wrap(next - start) })
		lowest, highest := int64(0), min(c.start.width.largest(), 1<<60)
		if !c.start.width.unsigned {
			lowest = -highest
		}
		for thread := range m.active.all() {
			if by := c.step.at(thread); by > 0 {
				limit = min(limit, (highest-c.start.at(thread))/by)
			} else if by < 0 {
				limit = min(limit, (lowest-c.start.at(thread))/by)
			}
		}
	}
	return counters, limit
}

func isIncrement(operator string) bool { return operator == "++" || operator == "--" }
