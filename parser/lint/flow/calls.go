package flow

import (
	"slices"
	"strings"

	"cudalens/parser/builtins"
	"cudalens/parser/sema"
	"cudalens/parser/summary"
	"cudalens/parser/syntax"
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

// CalleeName is the name in a call, without its scope, object or template arguments.
func CalleeName(call *syntax.Node) *syntax.Node {
	name := call.Child("function")
	for {
		switch name = Unwrap(name); {
		case name.Is("field_expression"):
			name = name.Child("field")
		case name.Is("qualified_identifier", "template_function", "template_method") && name.Child("name") != nil:
			name = name.Child("name")
		default:
			return name
		}
	}
}

func (m *machine) evaluateCall(call *syntax.Node) Value {
	name, nodes := CalleeName(call).Text(), call.Child("arguments").Children()
	if strings.HasSuffix(name, "_cast") && len(nodes) == 1 {
		if name == "raw_pointer_cast" {
			return m.evaluate(nodes[0])
		}
		return convert(m.evaluate(nodes[0]), m.file.TypeOf(call))
	}
	callee, certainty := m.file.Resolve(call)
	if call.Child("function").Is("primitive_type") || callee != nil && (callee.Kind.IsType() || callee.Kind == summary.Constructor) {
		if pointer, wraps := m.followConversion(call, callee); wraps {
			return pointer
		}
		return m.construct(call, m.file.TypeOf(call), nodes)
	}
	var object Value
	if method := call.Child("function"); method.Is("field_expression") {
		object = m.evaluate(method.Child("argument"))
	}
	arguments := m.evaluateAll(nodes)
	if m.state == nil {
		return Value{}
	}
	if callee == nil || IsSystem(m.file, callee) {
		if result, modelled := m.callLibrary(call, name, object, arguments); modelled {
			return result
		}
	} else if certainty == sema.Exact && m.canFollow(callee) {
		return m.follow(call, callee, arguments)
	}
	m.callUnknown(call, callee, arguments)
	if m.run != nil {
		return Value{}
	}
	return m.unknown(call, m.file.TypeOf(call))
}

func (m *machine) callUnknown(call *syntax.Node, callee *sema.Entity, arguments []Argument) {
	m.eachExposed(call, callee, func(p *place) { m.store(p, Value{}) })
	for _, argument := range arguments {
		m.store(argument.target, Value{})
		m.touch(argument.Memory)
	}
}

// canFollow admits the file's own functions and the short free functions of the project's headers.
func (m *machine) canFollow(callee *sema.Entity) bool {
	if !callee.Kind.IsFunction() || callee.Flags.Has(summary.Virtual) || len(m.calls) >= MaxCallDepth {
		return false
	}
	if callee.Location().Path != m.file.Path && callee.Kind != summary.Function {
		return false
	}
	body := callee.Body()
	if body == nil || callee.Location().Path != m.file.Path && body.End()-body.Start() > maxHelperTokens {
		return false
	}
	return !slices.ContainsFunc(m.frames, func(f *frame) bool { return f.function.Body() == body })
}

func (m *machine) follow(call *syntax.Node, callee *sema.Entity, arguments []Argument) Value {
	next := &frame{function: callee, bindings: m.file.BindingsOf(call), this: m.frame().this}
	if method := call.Child("function"); method.Is("field_expression") {
		next.this = m.ownerOf(method)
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
	body := next.function.Body()
	if body == nil {
		return Value{}
	}
	// The body's names resolve to the parameters of the definition, not to those of an earlier declaration.
	for _, declaration := range next.function.Redeclarations() {
		if declaration.Flags.Has(summary.Definition) {
			next.function = declaration
		}
	}
	parameters, _ := next.function.Params()
	for i, parameter := range parameters {
		delete(m.escaped, parameter)
		var argument Argument
		if i < len(arguments) {
			argument = arguments[i]
		}
		m.bind(parameter, argument)
	}
	m.frames = append(m.frames, next)
	outer := m.branches
	m.execute(body)
	m.leave(Value{})
	m.frames, m.branches = m.frames[:len(m.frames)-1], outer
	m.state = next.returned
	m.visited[body] = m.visited[body] || m.steps > 0
	return next.result
}

func (m *machine) evaluateLaunch(launch *syntax.Node) {
	run := &Run{Site: m.site(launch), Bindings: m.file.BindingsOf(launch)}
	for _, setting := range m.evaluateAll(launch.Child("config").Children()) {
		run.Config = append(run.Config, setting.Value)
	}
	run.Arguments = m.evaluateAll(launch.Child("arguments").Children())
	if m.state == nil || m.run != nil {
		return
	}
	if kernel, certainty := m.file.Resolve(launch); certainty == sema.Exact && kernel.Space().Has(summary.Global) {
		run.Kernel = kernel
	}
	host := m.state
	m.state, m.calls = state{}, append(m.calls, launch)
	m.runKernel(run, &frame{function: run.Kernel, bindings: run.Bindings})
	m.state, m.calls = host, m.calls[:len(m.calls)-1]
}

func (m *machine) runKernel(run *Run, entry *frame) {
	m.facts.Runs = append(m.facts.Runs, run)
	run.Touched, run.StaticShared = map[*Allocation]bool{}, map[*sema.Entity]int64{}
	if run.Followed = run.Kernel != nil && run.Kernel.Body() != nil; !run.Followed {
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
