package simulate

import (
	"slices"
	"strings"

	"cudalens/parser/body"
	"cudalens/parser/sema"
	"cudalens/parser/summary"
)

// argument is evaluated as far as a place, since only the callee says whether it is read.
type argument struct {
	expr *sema.Expr
	operand
}

func (m *machine) arguments(list []*sema.Expr) []argument {
	arguments := make([]argument, len(list))
	for i, e := range list {
		arguments[i] = argument{e, m.operand(e)}
	}
	return arguments
}

func (m *machine) valueOf(a argument) value { return m.load(a.expr, a.operand) }

func (m *machine) valuesOf(arguments []argument) []value {
	values := make([]value, len(arguments))
	for i, a := range arguments {
		values[i] = m.valueOf(a)
	}
	return values
}

func (m *machine) call(e *sema.Expr) operand {
	callee, likely := e.Target(), e.Name().Likely()
	var receiver *operand
	switch {
	case likely != nil && likely.Kind == summary.ValueParameter && m.frame.functionFor(likely.Name) != nil:
		callee = m.frame.functionFor(likely.Name)
		likely = callee
	case e.Callee.Is(sema.MemberExpr):
		receiver = new(m.owner(e.Callee))
	case !e.Callee.Is(sema.NameExpr) || likely != nil && likely.Kind.IsObject():
		receiver, likely = new(m.place(e.Callee)), callee
	}
	arguments := m.arguments(e.Operands)
	if receiver != nil && receiver.memory != nil {
		held := cell{receiver.memory, 0}.get()
		if held.kind == composite && held.object.group != 0 {
			return operand{value: m.callGroup(e, e.Name().String(), held.object.group, m.valuesOf(arguments))}
		}
		if held.kind == composite && held.object.lambda != nil {
			return m.callLambda(e, held.object, arguments)
		}
	}
	if receiver != nil && receiver.shape.holder != noHolder && m.host != nil {
		result, known := m.callHolder(e, *receiver, arguments)
		if known {
			return operand{value: result}
		}
	}
	isOurs := callee != nil && callee.Kind.IsFunction() && !m.isLibrary(callee)
	if !isOurs && receiver == nil {
		if result, known := m.callLibrary(e, arguments); known {
			return operand{value: result}
		}
	}
	if isOurs {
		return m.callFunction(e, callee, receiver, arguments)
	}
	return m.callUnknown(e, likely, receiver, arguments)
}

func (m *machine) callOperator(e *sema.Expr) operand {
	callee, arguments := e.Target(), m.arguments(e.Operands)
	var receiver *operand
	if callee.Kind == summary.Method && !callee.Flags.Has(summary.Friend) {
		receiver, arguments = new(m.placed(arguments[0].operand)), arguments[1:]
	}
	if m.isLibrary(callee) {
		return m.callUnknown(e, callee, receiver, arguments)
	}
	return m.callFunction(e, callee, receiver, arguments)
}

func (m *machine) callFunction(e *sema.Expr, callee *sema.Entity, receiver *operand, arguments []argument) operand {
	this := m.frame.this
	if receiver != nil {
		this = *receiver
	}
	var tree *body.Function
	if !callee.Flags.Has(summary.Virtual) && m.frame.depth < MaxCallDepth && (m.host == nil || m.isWorthFollowing(callee)) {
		tree = m.treeOf(m.definitionOf(callee), e.Bindings())
	}
	if tree == nil || m.isRecursive(tree) {
		if receiver == nil && callee.Kind == summary.Method {
			m.lose(this.value)
		}
		return m.callUnknown(e, callee, receiver, arguments)
	}
	return m.follow(e, tree, this, arguments)
}

func (m *machine) isRecursive(tree *body.Function) bool {
	for f := m.frame; f != nil; f = f.caller {
		if f.tree == tree {
			return true
		}
	}
	return false
}

// follow runs a function's body.
func (m *machine) follow(call *sema.Expr, tree *body.Function, this operand, arguments []argument) operand {
	result := m.factsOf(tree.Entity, tree.Bindings)
	parameters, _ := tree.Entity.Params()
	if h := m.host; h != nil {
		// A function whose launches this call does not get to is run again on its own, with unknown arguments.
		defer func(before int) { h.visited[tree.Entity] = h.visited[tree.Entity] || h.reached > before }(h.reached)
	}
	next := &frame{tree: tree, call: call, this: this, functions: m.functionArguments(call, tree), returnsReference: result.isReference}
	return m.enter(next, tree.Root, parameters, arguments, result.shape)
}

func (m *machine) callLambda(call *sema.Expr, closure *object, arguments []argument) operand {
	statements := closure.frame.tree.BodyOf(closure.lambda)
	if statements == nil || m.frame.depth >= MaxCallDepth {
		m.loseCaptures(closure)
		return m.callUnknown(call, nil, nil, arguments)
	}
	next := &frame{tree: closure.frame.tree, call: call, enclosing: closure.frame, this: closure.frame.this, returnsReference: call.Lvalue}
	isAuto := func(p *sema.Entity) bool { return strings.Contains(p.Signature(), "auto") }
	if slices.ContainsFunc(closure.lambda.Params(), isAuto) {
		// Each call of a generic lambda may be of another instance.
		next.functions = []functionArgument{{call: call}}
	}
	return m.enter(next, statements, closure.lambda.Params(), arguments, m.shapeOf(call.Type()))
}

func (m *machine) enter(next *frame, statements *body.Stmt, parameters []*sema.Entity, arguments []argument, result *shape) operand {
	m.spend(4)
	next.caller, next.depth, next.variables = m.frame, m.frame.depth+1, map[*sema.Entity]operand{}
	m.bindAll(next, parameters, arguments)
	next.result = m.newVariable("", noShape)
	if !next.returnsReference {
		next.result.shape = result
	}
	outer, depth, outerJumps, deciding, loops := m.flow, len(m.doubts), m.jumps, m.deciding, m.loops
	m.frame, m.returned, m.jumps = next, threads{}, 0
	if statements == next.tree.Root {
		m.initializeMembers(next.tree.Initializers)
	}
	m.execute(statements)
	m.active.add(&m.returned)
	m.arrive(depth, returns|breaks|continues, outerJumps)
	m.broke, m.continued, m.returned = outer.broke, outer.continued, outer.returned
	m.frame, m.deciding, m.loops = next.caller, deciding, loops
	v := cell{next.result, 0}.get()
	if v.kind == unset {
		v = mystery
	}
	return operand{v, result, next.returnsReference}
}

func (m *machine) bindAll(next *frame, parameters []*sema.Entity, arguments []argument) {
	// From a pack on, position no longer says which argument is which.
	count := len(parameters)
	for i, parameter := range parameters {
		if parameter.Flags.Has(summary.Pack) || i < len(arguments) && arguments[i].expr.Is(sema.ExpansionExpr) {
			count = min(count, i)
		}
	}
	for _, rest := range arguments[min(count, len(arguments)):] {
		m.lose(m.valueOf(rest))
	}
	for i, parameter := range parameters[:count] {
		from := argument{operand: operand{mystery, noShape, false}}
		if i < len(arguments) {
			from = arguments[i]
		} else if initializer := parameter.Initializer(); initializer != nil && next.call != nil {
			from = argument{initializer, m.operand(initializer)}
		}
		facts := m.factsOf(parameter, next.tree.Bindings)
		if facts.isReference {
			next.variables[parameter] = m.reference(from.expr, from.operand, facts.shape)
			continue
		}
		s := facts.shape
		if s.class == otherClass && from.shape.class == pointerClass {
			s = from.shape
		}
		next.variables[parameter] = operand{m.temporary(m.convert(from.expr, m.valueOf(from), from.shape, s), s), s, true}
	}
}

// callUnknown stands in for a function that is not entered. One of the library that is given only numbers is taken to compute with them.
func (m *machine) callUnknown(e *sema.Expr, callee *sema.Entity, receiver *operand, arguments []argument) operand {
	name := e.Name().String()
	// INFINITY is a call of __builtin_inff, which nothing declares.
	isLibrary := strings.HasPrefix(name, "__builtin_")
	if callee != nil && callee.Kind.IsFunction() {
		name, isLibrary = callee.Name, m.isLibrary(callee)
	}
	isPure := isLibrary && !m.mayOrderMemory(name) && (receiver == nil || !e.Is(sema.CallExpr))
	result := value{kind: unknown}
	if receiver != nil {
		result = mystery
		m.lose(receiver.value)
	}
	for i, a := range arguments {
		v := a.value
		if !a.isPlace || !m.mayChange(callee, i) {
			v = m.valueOf(a)
		}
		// The library keeps no pointer, but an iterator such as back_inserter keeps its vector.
		if isLibrary && receiver == nil && v.kind != composite && a.shape.holder != vector {
			m.forgetUnlessConstant(v.memory)
		} else {
			m.lose(v)
		}
		result = unknownFrom(result, v)
		isPure = isPure && (v.memory == nil || v.memory.space != Shared) && (v.kind != composite || v.isRecord())
		if v.memory != nil {
			result.traits |= fromData
		}
	}
	if !isPure {
		m.unmodelled()
	}
	if !isLibrary && m.host != nil {
		m.forgetGlobals()
	}
	switch {
	case isLibrary && m.host != nil && isStatus(e.Type()):
		result = success
	case !isPure || len(arguments) == 0:
		result = mystery
	case result.traits&fromData == 0:
		// A function of a thread's own numbers, such as a hash, has a value that we do not know, rather than any value.
		result.traits |= opaque
	}
	return operand{value: result}
}

// abort ends the program in the active threads. Where that is sure to happen, the launch is not one that the kernel allows.
func (m *machine) abort() {
	m.active = threads{}
	if m.block != nil && len(m.doubts) == 0 {
		m.block.unfit, m.halted = true, true
	}
}
