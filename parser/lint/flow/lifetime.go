package flow

import (
	"maps"
	"slices"

	"cudalens/parser/body"
	"cudalens/parser/sema"
)

// release marks every pointer into some memory as freed. The mark is part of the value, so it holds only where all paths agree.
func (m *machine) release(call *sema.Expr, pointer Value) {
	if m.run != nil || pointer.Memory == nil {
		return
	}
	site := m.site(call)
	m.releases++
	if first := pointer.freed; first != nil {
		// A macro that checks a status may repeat its argument to print the error, which happens only if the first call failed.
		a, b := first.Location(), site.Location()
		isEcho := a.Path == b.Path && a.Start < b.End && b.Start < a.End && slices.Equal(first.calls, site.calls) && first.Repeated == site.Repeated
		if !isEcho {
			m.facts.LateUses = append(m.facts.LateUses, LateUse{site, *first, true})
		}
		return
	}
	m.markFreed(func(memory *Allocation) bool { return memory == pointer.Memory }, &site)
}

func (m *machine) markFreed(chosen func(*Allocation) bool, site *Site) {
	m.changePointers(chosen, func(pointer *Value) { pointer.freed = site })
}

// loseTrackOf follows a comparison of two pointers into some memory. It may be what keeps their use right, as in "if (out != in) cudaFree(out)".
func (m *machine) loseTrackOf(memory *Allocation) {
	m.changePointers(func(other *Allocation) bool { return other == memory }, func(pointer *Value) { *pointer = Value{target: pointer.target} })
}

func (m *machine) changePointers(chosen func(*Allocation) bool, change func(*Value)) {
	m.steps -= len(m.state) / 8
	for variable, value := range m.state {
		m.state[variable] = value.changed(chosen, change)
	}
}

func (v Value) changed(chosen func(*Allocation) bool, change func(*Value)) Value {
	if chosen(v.Memory) {
		change(&v)
	}
	if v.fields != nil {
		v.fields = maps.Clone(v.fields)
		for name, field := range v.fields {
			v.fields[name] = field.changed(chosen, change)
		}
	}
	return v
}

func (m *machine) use(pointer Argument) {
	if m.run == nil && m.state != nil && pointer.freed != nil {
		m.facts.LateUses = append(m.facts.LateUses, LateUse{Site: m.site(pointer.Node), Freed: *pointer.freed})
	}
}

// repeat runs a loop's body again from the end of its first round, only to see whether it uses what that round freed.
func (m *machine) repeat(loop *body.Stmt, start state) {
	if m.repeating || m.state == nil || contains(loop.Body, body.Break, body.Continue) {
		return
	}
	facts := *m.facts
	m.repeating = true
	if m.mayRepeat(loop, start) {
		m.forgetChanged(loop.Expr.All(), loop.Step.All(), loop.Body.Exprs())
		// Each round has its own p in for (float *p : all), and in while (float *p = next()).
		for node := range loop.Expr.All() {
			if node.Is(sema.VariableExpr) {
				delete(m.state, node.Target())
			}
		}
		m.execute(loop.Body)
	}
	m.repeating = false
	facts.LateUses, facts.Steps = m.facts.LateUses, m.facts.Steps
	*m.facts = facts
}

// mayRepeat reports whether nothing shows that a loop ends after one round, given the state before it.
// A loop whose body changes its condition, as with done = true, could end at any time.
func (m *machine) mayRepeat(loop *body.Stmt, start state) bool {
	if loop.Is(body.RangeFor) {
		return !slices.ContainsFunc(slices.Collect(loop.Expr.All()), isListOfOne)
	}
	end, decides := m.state, false
	m.state = start
	m.eachChanged(loop.Body.Exprs(), func(changed *place) {
		for node := range loop.Expr.All() {
			p := m.placeOf(node)
			decides = decides || p != nil && p.root == changed.root
		}
	})
	m.evaluate(loop.Step)
	ends := m.evaluate(loop.Expr).isNull()
	m.state = end
	return !decides && !ends
}

func isListOfOne(node *sema.Expr) bool { return node.Is(sema.ListExpr) && len(node.Operands) == 1 }

func (m *machine) optIn(kernel, attribute *sema.Expr, bytes Amount) {
	if kernel.Uncast().IsOp(sema.UnaryExpr, "&") {
		kernel = kernel.Uncast().Operand(0)
	}
	target := kernel.Uncast().Target()
	if target != nil && attribute.Name().String() == "cudaFuncAttributeMaxDynamicSharedMemorySize" {
		m.optedIn[target.Definition()] = bytes
	}
}
