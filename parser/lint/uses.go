package lint

import (
	"context"
	"slices"
	"sort"

	"cudalens/parser/lint/flow"
	"cudalens/parser/preproc"
	"cudalens/parser/sema"
	"cudalens/parser/summary"
	"cudalens/parser/syntax"
	"cudalens/shared/source"
)

// use is a call, launch, lambda or variable in code that runs.
type use struct {
	node *syntax.Node
	// target is nil for a lambda, and for a name whose meaning is not certain.
	target *sema.Entity
	in     *sema.Entity
	// side is Host or Device, or both in a __host__ __device__ function.
	side summary.Flags
	// compiled says that nvcc is sure to generate code for the function, which is when it checks what that code uses.
	compiled bool
}

const bothSides = summary.Host | summary.Device

func (u use) isCall() bool {
	return u.target != nil && u.node.Is("call_expression", "binary_expression", "subscript_expression") && u.target.Kind.IsFunction()
}

func (u use) isLaunch() bool { return u.target != nil && u.node.Is("launch_expression") }

func (u use) isVariable() bool {
	return u.target != nil && u.node.Is("identifier", "qualified_identifier") && u.target.Kind.IsObject()
}

// collector gathers the uses in a file.
type collector struct {
	*sema.File
	uses             []use
	deviceExpansions []source.Span
	// members lists by name the members of each class that an operator was applied to.
	members map[*sema.Entity]map[string][]*sema.Entity
}

func collectUses(ctx context.Context, file *sema.File) []use {
	c := &collector{File: file, members: map[*sema.Entity]map[string][]*sema.Entity{}}
	for _, macro := range file.MacroUses {
		if macro.DiffersOnHost {
			c.deviceExpansions = append(c.deviceExpansions, macro.Extent)
		}
	}
	for _, function := range file.Functions() {
		if ctx.Err() != nil {
			return nil
		}
		if function.Space() != 0 {
			c.collect(function, function.Body(), 0)
		}
	}
	markCompiled(file, c.uses)
	complete := hasAllHeaders(file)
	for i, u := range c.uses {
		// Arguments of a type that is not known yet can bring in overloads from anywhere.
		if u.isCall() && u.target.Kind == summary.Function && (!u.compiled || !complete) && hasOpenArgument(file, u.node) {
			c.uses[i].target = nil
		}
	}
	return c.uses
}

func hasAllHeaders(file *sema.File) bool {
	return !slices.ContainsFunc(file.Includes, func(include preproc.Include) bool { return include.Path == "" })
}

func hasOpenArgument(file *sema.File, call *syntax.Node) bool {
	return slices.ContainsFunc(call.Child("arguments").Children(), func(argument *syntax.Node) bool {
		kind := file.TypeOf(argument).Kind
		return kind == sema.Dependent || kind == sema.UnknownType
	})
}

const maxNesting = 200

var unevaluated = []string{
	"sizeof_expression", "alignof_expression", "decltype", "noexcept", "static_assert_declaration", "requires_expression",
	"template_argument_list", "type_definition", "alias_declaration", "struct_specifier", "class_specifier", "using_declaration",
}

func (c *collector) collect(function *sema.Entity, node *syntax.Node, depth int) {
	if node == nil || depth > maxNesting || node.Is(unevaluated...) || node.Is("declaration", "expression_statement", "return_statement") && node.Broken() {
		return
	}
	if u, found := c.useOf(function, node); found {
		c.uses = append(c.uses, u)
	}
	if node.Is("qualified_identifier") {
		return
	}
	for _, child := range node.Children() {
		if declares := child.Field == "declarator" && child.Is("identifier"); !declares && !mayBeDiscarded(c.File, function, child) {
			c.collect(function, child, depth+1)
		}
	}
}

// mayBeDiscarded reports whether a node is an arm of an `if constexpr` that is not sure to be taken.
func mayBeDiscarded(file *sema.File, function *sema.Entity, node *syntax.Node) bool {
	if !node.Parent.Is("if_statement") || node.Field == "condition" {
		return false
	}
	condition := node.Parent.Child("condition")
	if n, known := file.Value(condition.Child("value")); known {
		return (n != 0) != (node.Field == "consequence")
	}
	isConstexpr := condition != nil && condition.Start() > node.Parent.Start()+1
	return isConstexpr && isTemplate(function)
}

func (c *collector) useOf(function *sema.Entity, node *syntax.Node) (use, bool) {
	u := use{node: node, in: function}
	switch {
	case node.Is("call_expression", "launch_expression", "identifier", "qualified_identifier") && node.Field != "function":
		if target, certainty := c.Resolve(node); certainty == sema.Exact {
			u.target = target
		}
		if node.Is("call_expression") && u.target != nil && u.target.Kind.IsObject() {
			u.target = c.soleOperator(u.target.Type(), "()")
		}
	case node.Is("subscript_expression"):
		u.target = c.soleOperator(c.TypeOf(node.Child("argument")), "[]")
	case node.Is("binary_expression"):
		// Typing a chain, such as one of stream insertions, means weighing many overloads at every link.
		if node.Child("left").Is("binary_expression") {
			return u, false
		}
		if left := c.TypeOf(node.Child("left")); left.Kind == sema.ClassType && left.Equal(c.TypeOf(node.Child("right"))) {
			u.target = c.soleOperator(left, node.Operator())
		}
	case !node.Is("lambda_expression"):
		return u, false
	}
	if u.target == nil && !node.Is("lambda_expression", "call_expression") {
		return u, false
	}
	// Text for the other compilation pass never runs.
	u.side = c.SpaceAt(node.Span().Start) & liveSides[node.Side()]
	return u, u.side != 0 && (u.side == summary.Device || !c.isDeviceExpansion(node))
}

// isDeviceExpansion reports whether a node comes from a macro, such as NV_IF_TARGET, that gives the host other code.
// The tree holds only what the device gets.
func (c *collector) isDeviceExpansion(node *syntax.Node) bool {
	start := node.Span().Start
	after := sort.Search(len(c.deviceExpansions), func(i int) bool { return c.deviceExpansions[i].Start > start })
	return after > 0 && start < c.deviceExpansions[after-1].End
}

// soleOperator returns a class's member operator when there is no other to choose from.
func (c *collector) soleOperator(t *sema.Type, operator string) *sema.Entity {
	if t = t.Unref(); t.Kind != sema.ClassType || t.Entity == nil || isTemplate(t.Entity) || flow.IsSystem(c.File, t.Entity) {
		return nil
	}
	if c.members[t.Entity] == nil {
		byName := map[string][]*sema.Entity{}
		for _, member := range t.Entity.Members() {
			byName[member.Name] = append(byName[member.Name], member)
		}
		c.members[t.Entity] = byName
	}
	named := c.members[t.Entity]["operator"+operator]
	if len(named) != 1 || named[0].Kind != summary.Method {
		return nil
	}
	if parameters, _ := named[0].Params(); len(parameters) == 0 && operator != "()" {
		return nil
	}
	return named[0]
}

var liveSides = map[preproc.Side]summary.Flags{preproc.Host: summary.Host, preproc.Device: summary.Device, preproc.Both: bothSides}

func isTemplate(entity *sema.Entity) bool {
	for ; entity != nil; entity = entity.Parent() {
		if entity.Flags.Has(summary.Template) {
			return true
		}
	}
	return false
}

// markCompiled follows calls from the functions that always get code: host functions, kernels and exported device functions.
func markCompiled(file *sema.File, uses []use) {
	byFunction := map[*syntax.Node][]*use{}
	for i := range uses {
		body := uses[i].in.Body()
		byFunction[body] = append(byFunction[body], &uses[i])
	}
	var mark func(function *sema.Entity)
	mark = func(function *sema.Entity) {
		if function.Location().Path != file.Path {
			return
		}
		inside := byFunction[function.Body()]
		delete(byFunction, function.Body())
		for _, u := range inside {
			u.compiled = u.node.Enclosing("lambda_expression") == nil
			if u.compiled && (u.isLaunch() || u.isCall() && (u.side.Has(summary.Device) || u.target.Space() == summary.Host)) {
				mark(u.target)
			}
		}
	}
	for _, function := range file.Functions() {
		local := function.Flags.Has(summary.Inline|summary.Static|summary.Constexpr) || function.Kind != summary.Function
		if !isTemplate(function) && (!local || !function.Space().Has(summary.Device)) {
			mark(function)
		}
	}
}

// name returns the part of a use to underline.
func (u use) name() *syntax.Node {
	if name := flow.CalleeName(u.node); name != nil {
		return name
	}
	return u.node
}
