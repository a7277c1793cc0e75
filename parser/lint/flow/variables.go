package flow

import (
	"strings"

	"cudalens/parser/sema"
	"cudalens/parser/summary"
)

func (m *machine) declare(node *sema.Expr) {
	variable := node.Target()
	delete(m.aliases, variable)
	delete(m.escaped, variable)
	if variable.Space() != 0 || variable.Flags.Has(summary.Extern) {
		return
	}
	value := m.initialValue(node, node.Operand(0))
	if variable.Flags.Has(summary.Binding) {
		m.forgetOutside()
	}
	if variable.Flags.Has(summary.Binding) || variable.Flags.Has(summary.Static) && !isConstant(variable) {
		delete(m.state, variable)
		return
	}
	m.bind(variable, m.typeOf(variable), Argument{node.Operand(0), value})
}

// bind gives a variable or parameter its first value. A reference becomes another name for its argument.
func (m *machine) bind(variable *sema.Entity, t *sema.Type, from Argument) {
	if t.Kind == sema.Reference {
		if p := m.placeOf(from.Node); p != nil {
			m.aliases[variable] = p
			return
		}
	}
	delete(m.aliases, variable)
	m.store(&place{root: variable}, convert(from.Value, t.Unref()))
}

func (m *machine) initialValue(variable, initializer *sema.Expr) Value {
	switch t := variable.Type(); {
	case initializer == nil:
		return m.construct(variable, t, nil)
	case initializer.Is(sema.ListExpr):
		return m.construct(variable, t, initializer.Operands)
	case t.Kind == sema.Array:
		return Value{}
	}
	return m.evaluate(initializer)
}

// construct makes a value of a type from the arguments in its brackets.
func (m *machine) construct(node *sema.Expr, t *sema.Type, arguments []*sema.Expr) Value {
	values := m.evaluateAll(arguments)
	if space := containerSpace(t); space != UnknownSpace {
		return m.newContainer(node, space, values)
	}
	switch {
	case className(t) == "dim3" && (len(values) != 1 || values[0].fields == nil):
		fields := map[string]Value{}
		for axis, name := range axes {
			fields[name] = number(1)
			if axis < len(values) {
				fields[name] = values[axis].Value
			}
		}
		return Value{fields: fields}
	case len(values) == 1 && (className(t) == "dim3" || t.Kind == sema.Builtin || t.Kind == sema.Pointer):
		return convert(values[0].Value, t)
	}
	for _, argument := range values {
		m.escape(argument.Value)
		if t.Kind == sema.ClassType && argument.Memory != nil {
			m.touch(argument.Memory)
		}
	}
	return Value{}
}

// convert keeps what is still true of a value once it has the given type.
func convert(value Value, t *sema.Type) Value {
	switch size, _ := t.Size(); {
	case className(t) == "dim3":
		dims := value.Dims()
		return Value{fields: map[string]Value{"x": dims[0], "y": dims[1], "z": dims[2]}}
	case t.Name == "bool":
		return combine("!=", value, number(0))
	case isReal(t):
		return Value{sample: value.sample}
	case isInteger(t) && (value.Memory != nil || size < 4):
		return Value{}
	case t.Kind == sema.ClassType && value.fields == nil && containerSpace(t) == UnknownSpace:
		return Value{}
	}
	return value
}

// placeOf returns the variable or field that an expression names, without running anything; nil if it is something else.
func (m *machine) placeOf(node *sema.Expr) *place {
	switch {
	case node.Is(sema.NameExpr):
		variable := node.Target()
		switch {
		case variable == nil || !variable.Kind.IsObject() || variable.Space() != 0:
		case m.aliases[variable] != nil:
			return m.aliases[variable]
		case variable.Kind != summary.Field:
			return &place{root: variable}
		case m.frame().this != nil:
			return m.frame().this.field(variable.Name)
		}
	case node.Is(sema.MemberExpr):
		if owner := m.ownerOf(node); owner != nil {
			return owner.field(node.Name().String())
		}
	case node.IsOp(sema.UnaryExpr, "*"):
		return m.pointee(node.Operand(0))
	}
	return nil
}

func (m *machine) ownerOf(member *sema.Expr) *place {
	if member.IsOp(sema.MemberExpr, "->") {
		return m.pointee(member.Operand(0))
	}
	return m.placeOf(member.Operand(0))
}

func (m *machine) pointee(pointer *sema.Expr) *place {
	if pointer.Is(sema.ThisExpr) {
		return m.frame().this
	}
	if p := m.placeOf(pointer); p != nil {
		return m.load(p).target
	}
	return nil
}

func (m *machine) evaluateName(node *sema.Expr) Value {
	variable := node.Target()
	if variable == nil {
		return Value{}
	}
	if m.run != nil && variable.Kind == summary.Variable {
		if value, builtin := m.run.coordinate(variable.Name); builtin {
			return value
		}
		if variable.Name == "warpSize" {
			return number(32)
		}
	}
	if variable.Kind.IsObject() && variable.Space().Has(summary.Shared) {
		return m.evaluateShared(node, variable)
	}
	p := m.placeOf(node)
	if p != nil && node.Type().Kind == sema.Array {
		return Value{Memory: m.storageOf(p.root)}
	}
	if p == nil || m.load(p).isUnknown() {
		if value := m.constant(node, variable); !value.isUnknown() {
			return value
		}
	}
	return m.read(node, p)
}

func (m *machine) constant(node *sema.Expr, variable *sema.Entity) Value {
	if n, known := node.Value(); known {
		value := number(n)
		value.Scaled = strings.Contains(variable.Signature(), "sizeof")
		return value
	}
	if variable.Kind == summary.Variable && isConstant(variable) && className(variable.Type()) == "dim3" && variable.Initializer() != nil {
		return convert(m.initialValue(node, variable.Initializer()), variable.Type())
	}
	return Value{}
}

func isConstant(variable *sema.Entity) bool {
	return variable.Type().Const || variable.Flags.Has(summary.Constexpr)
}

// read loads a place. One about which nothing is known gets a value that at least equals itself next time.
func (m *machine) read(node *sema.Expr, p *place) Value {
	if p == nil {
		return Value{}
	}
	value := m.load(p)
	if value.isUnknown() {
		value = m.unknown(node, node.Type())
		// What a kernel computed itself may differ between threads in ways that no guess can stand for.
		if m.run != nil && p.root.Kind == summary.Local {
			value.sample = nil
		}
		if !value.isUnknown() {
			m.store(p, value)
		}
	}
	return value
}

// storageOf returns the memory that a variable itself occupies, where that is known to be the host's.
func (m *machine) storageOf(variable *sema.Entity) *Allocation {
	t := variable.Type()
	if m.run != nil || variable.Kind != summary.Local && variable.Kind != summary.Variable || t.Kind == sema.Reference {
		return nil
	}
	if m.storage[variable] == nil {
		m.storage[variable] = m.allocate(nil, Pageable)
		m.storage[variable].variable = variable
		if size, known := t.Size(); known {
			m.storage[variable].Bytes = number(size).Amount
		}
		if t.Kind == sema.Array {
			m.storage[variable].extendTo(m.storage[variable].Bytes)
		}
	}
	return m.storage[variable]
}
