package flow

import (
	"slices"

	"cudalens/parser/builtins"
	"cudalens/parser/sema"
	"cudalens/parser/summary"
	"cudalens/shared/source"
)

// IsSystem reports whether an entity comes from the toolkit or the host's libraries.
func IsSystem(file *sema.File, entity *sema.Entity) bool {
	path := entity.Location().Path
	if _, builtin := builtins.Header(path); builtin {
		return true
	}
	return path != file.Path && slices.ContainsFunc(file.Unit.SystemDirs, func(dir string) bool { return source.Within(dir, path) })
}

// isLibrary reports whether a call is of nothing that the project declares, so that its name says what it does.
func (m *machine) isLibrary(call *sema.Expr) bool {
	callee := call.Name().Likely()
	return callee == nil || IsSystem(m.file, callee)
}

func (m *machine) evaluateCall(call *sema.Expr) Value {
	name := call.Name().String()
	if name == "raw_pointer_cast" && len(call.Operands) == 1 {
		return m.evaluate(call.Operand(0))
	}
	var object Value
	if call.Callee.Is(sema.MemberExpr) {
		object = m.evaluate(call.Callee.Operand(0))
	}
	arguments := m.evaluateAll(call.Operands)
	if m.state == nil {
		return Value{}
	}
	if m.isLibrary(call) {
		if result, modelled := m.callLibrary(call, name, object, arguments); modelled {
			return result
		}
	} else if callee := call.Name().Target(); m.canFollow(callee) {
		return m.follow(call, callee, arguments)
	}
	if n, known := call.Value(); known {
		return number(n)
	}
	m.callUnknown(call, arguments)
	if m.run != nil {
		return Value{}
	}
	return m.unknown(call, call.Type())
}

func (m *machine) callUnknown(call *sema.Expr, arguments []Argument) {
	m.eachExposed(call, func(p *place) { m.store(p, Value{}) })
	for _, argument := range arguments {
		m.store(argument.target, Value{})
		m.touch(argument.Memory)
	}
}

// canFollow admits the file's own functions and the short free functions of the project's headers.
func (m *machine) canFollow(callee *sema.Entity) bool {
	if callee == nil || !callee.Kind.IsFunction() || callee.Flags.Has(summary.Virtual) || len(m.calls) >= MaxCallDepth {
		return false
	}
	if callee.Location().Path != m.file.Path && callee.Kind != summary.Function {
		return false
	}
	definition, block := callee.Block()
	if block == nil || callee.Location().Path != m.file.Path && block.End()-block.Start() > maxHelperTokens {
		return false
	}
	return !slices.ContainsFunc(m.frames, func(f *frame) bool { return f.function == definition })
}

func (m *machine) follow(call *sema.Expr, callee *sema.Entity, arguments []Argument) Value {
	next := &frame{function: callee, bindings: call.Bindings(), this: m.frame().this}
	if call.Callee.Is(sema.MemberExpr) {
		next.this = m.ownerOf(call.Callee)
	}
	m.calls = append(m.calls, call)
	result := m.enter(next, arguments)
	m.calls = m.calls[:len(m.calls)-1]
	if t := callee.Type(); t.Kind != sema.Reference {
		return convert(result, t)
	}
	return Value{}
}

// enter runs a function's body. Parameters with no argument are unknown.
func (m *machine) enter(next *frame, arguments []Argument) Value {
	next.body = m.bodyOf(next.function, next.bindings)
	if next.body == nil {
		return Value{}
	}
	next.function = next.body.Entity
	parameters, _ := next.function.Params()
	for i, parameter := range parameters {
		delete(m.escaped, parameter)
		var argument Argument
		if i < len(arguments) {
			argument = arguments[i]
		}
		m.bind(parameter, m.file.TypeWith(parameter, next.bindings), argument)
	}
	m.frames = append(m.frames, next)
	outer := m.branches
	m.execute(next.body.Root)
	m.leave(Value{})
	m.frames, m.branches = m.frames[:len(m.frames)-1], outer
	m.state = next.returned
	if m.steps > 0 {
		m.facts.Finished = append(m.facts.Finished, next.function)
	}
	return next.result
}

func (m *machine) evaluateLaunch(launch *sema.Expr) {
	run := &Run{Site: m.site(launch), Bindings: launch.Bindings(), Statement: m.frame().body.StmtOf(launch)}
	run.Config = m.evaluateAll(launch.Config)
	run.Arguments = m.evaluateAll(launch.Operands)
	if m.state == nil || m.run != nil {
		return
	}
	if kernel := launch.Target(); kernel != nil && kernel.Space().Has(summary.Global) {
		run.Kernel, run.OptedIn = kernel, m.optedIn[kernel.Definition()]
	}
	host := m.state
	m.state, m.calls = state{}, append(m.calls, launch)
	m.runKernel(run, &frame{function: run.Kernel, bindings: run.Bindings})
	m.state, m.calls = host, m.calls[:len(m.calls)-1]
	for _, argument := range run.Arguments {
		if !run.Followed || run.Touched[argument.Memory] {
			m.use(argument)
		}
	}
}

func (m *machine) runKernel(run *Run, entry *frame) {
	m.facts.Runs = append(m.facts.Runs, run)
	run.Touched, run.StaticShared = map[*Allocation]bool{}, map[*sema.Entity]int64{}
	run.Followed = run.Kernel != nil && run.Kernel.IsDefined()
	if !run.Followed {
		return
	}
	arguments := make([]Argument, len(run.Arguments))
	for i, argument := range run.Arguments {
		arguments[i].Value = argument.Value
		arguments[i].target, arguments[i].below = nil, Amount{}
		if _, known := argument.Constant(); !known && argument.Memory == nil {
			arguments[i].sample = guessedSample
		}
	}
	m.run = run
	m.enter(entry, arguments)
	m.run = nil
}
