package simulate

import (
	"slices"
	"strings"

	"cudalens/parser/sema"
	"cudalens/parser/summary"
)

var axes = [3]string{"x", "y", "z"}

// construct evaluates "T(a, b)", "T{a, b}" or "{a, b}". Of the library's classes, only dim3, holders and copies are followed.
func (m *machine) construct(e *sema.Expr, s *shape) value {
	isScalar := s.class != recordClass && s.class != arrayClass
	switch {
	case isScalar && len(e.Operands) == 1:
		return m.initial(e.Operand(0), s)
	case isScalar && len(e.Operands) == 0 && s.class != otherClass:
		return m.convert(e, number(0, plainInt), noShape, s)
	}
	if m.block != nil && m.hidesBarrier(s.Type) {
		m.halted = true
	}
	if fields := plainFields(s); len(fields) > 0 && e.Op != "(" && !slices.ContainsFunc(e.Operands, mayFillSeveral) {
		return m.constructPlain(e, s, fields)
	}
	arguments := m.arguments(e.Operands)
	if s.holder != noHolder && m.host != nil {
		return m.constructHolder(e, s, arguments)
	}
	isCopy := len(arguments) == 1 && s.class == recordClass && arguments[0].shape.class == recordClass
	if isCopy && (s.isDim3() || s.Equal(arguments[0].shape.Type)) {
		return m.valueOf(arguments[0])
	}
	if s.isDim3() {
		return m.newDim3(m.valuesOf(arguments)...)
	}
	if built, followed := m.callConstructor(e, s, arguments); followed {
		return built
	}
	result := value{kind: unknown}
	for _, argument := range arguments {
		v := m.valueOf(argument)
		m.lose(v)
		result = unknownFrom(result, v)
	}
	// Numbers such as __half come from the toolkit. What a constructor of the project does with its arguments is not known.
	if s.Entity == nil || !m.isLibrary(s.Entity) || len(arguments) == 0 {
		return mystery
	}
	return result
}

// callConstructor runs one of the project's. Fields that it does not set, such as those of a base, are unknown.
func (m *machine) callConstructor(e *sema.Expr, s *shape, arguments []argument) (built value, followed bool) {
	if s.Entity == nil || s.class != recordClass || m.isLibrary(s.Entity) || m.frame.depth >= MaxCallDepth {
		return value{}, false
	}
	name := e.Constructor()
	tree := m.treeOf(name.Target(), name.Bindings())
	if tree == nil || m.isRecursive(tree) {
		return value{}, false
	}
	this := m.placed(operand{mystery, s, false})
	m.follow(e, tree, this, arguments)
	return cell{this.memory, 0}.get(), true
}

func (m *machine) initializeMembers(initializers []*sema.Expr) {
	for _, e := range initializers {
		if !e.Is(sema.VariableExpr) || e.Target() == nil {
			m.skip(e.Range)
			continue
		}
		field := m.member(e, m.frame.this)
		if field.memory == nil {
			m.skip(e.Range)
		} else {
			m.initialize(field, e.Operand(0))
		}
	}
}

// mayFillSeveral recognises the items after which position no longer says which field is meant.
func mayFillSeveral(item *sema.Expr) bool {
	return item.Is(sema.DesignatedExpr, sema.ExpansionExpr) || item.Type().Kind == sema.ClassType
}

// plainFields returns the fields of a struct with neither a constructor nor a base, if they are all numbers and pointers.
func plainFields(s *shape) (fields []*sema.Entity) {
	if s.class != recordClass || s.Entity == nil || s.Entity.Flags.Has(summary.Union|summary.Template) || len(s.Entity.Bases()) > 0 {
		return nil
	}
	for _, member := range s.Entity.Members() {
		isField := member.Kind == summary.Field && !member.Flags.Has(summary.Static)
		switch {
		case member.Kind == summary.Constructor, member.Kind == summary.Class:
			return nil
		case isField && !slices.Contains([]sema.TypeKind{sema.Builtin, sema.Pointer, sema.EnumType}, member.Type().Kind):
			return nil
		case isField:
			fields = append(fields, member)
		}
	}
	return fields
}

func (m *machine) constructPlain(e *sema.Expr, s *shape, fields []*sema.Entity) value {
	result := cell{m.newVariable("", s), 0}
	m.objectIn(result).rest = mystery
	for i, field := range fields[:min(len(fields), len(e.Operands))] {
		to := m.factsOf(field, nil).shape
		m.put(cell{m.fieldOf(result, field.Name, to), 0}, m.initial(e.Operand(i), to))
	}
	return result.get()
}

var sideShape = integerShape("unsigned int", unsigned)

// newDim3 makes an object with the fields x, y and z. Those not given are 1.
func (m *machine) newDim3(sides ...value) value {
	result := cell{m.newVariable("", noShape), 0}
	for axis, name := range axes {
		side := number(1, unsigned)
		if axis < len(sides) {
			side = m.convert(nil, sides[axis], noShape, sideShape)
		}
		m.put(cell{m.fieldOf(result, name, sideShape), 0}, side)
	}
	return result.get()
}

// callConversion follows the usual wrapper for dynamic shared memory: a class whose operator T*() returns it.
func (m *machine) callConversion(e *sema.Expr, v value, from *shape) value {
	if e == nil || from.Entity == nil || m.isLibrary(from.Entity) {
		return mystery
	}
	for _, member := range from.Entity.Members() {
		if strings.HasPrefix(member.Name, "operator ") && member.Type().Kind == sema.Pointer {
			if tree := m.treeOf(member, nil); tree != nil {
				return m.follow(e, tree, m.placed(operand{v, from, false}), nil).value
			}
		}
	}
	m.lose(v)
	return mystery
}

// capture makes a lambda. One that captures nothing by reference works on copies.
func (m *machine) capture(e *sema.Expr) value {
	captured := m.frame
	if captured.tree == nil {
		return mystery
	}
	list, _, _ := strings.Cut(e.Text(), "]")
	if !strings.Contains(list, "&") {
		captured = &frame{tree: m.frame.tree, this: m.frame.this, variables: map[*sema.Entity]operand{}}
		for name := range m.frame.tree.BodyOf(e).Exprs() {
			at, found := m.frame.lookup(name.Target())
			if found && at.memory != nil && at.memory.space == Private && at.shape.class != arrayClass {
				at = m.placed(operand{m.load(name, at), at.shape, false})
			}
			if found {
				captured.variables[name.Target()] = at
			}
		}
	}
	return value{kind: composite, object: &object{lambda: e, frame: captured}}
}
