package lint

import (
	"bytes"
	"context"

	"cudalens/parser/lint/flow"
	"cudalens/parser/preproc"
	"cudalens/parser/sema"
	"cudalens/parser/summary"
	"cudalens/parser/syntax"
)

// use is a call, launch, lambda or variable in code that runs.
type use struct {
	node *syntax.Node
	// target is nil for a lambda, and for a name whose meaning is not certain.
	target *sema.Entity
	in     *sema.Entity
	// side is Host or Device, or both in a __host__ __device__ function.
	side summary.Flags
	// compiled says that nvcc is sure to generate device code for the function, which is when it checks what that code uses.
	compiled bool
}

const bothSides = summary.Host | summary.Device

func (u use) isCall() bool {
	return u.target != nil && u.node.Is("call_expression") && u.target.Kind.IsFunction()
}

func (u use) isLaunch() bool { return u.target != nil && u.node.Is("launch_expression") }

func (u use) isVariable() bool {
	return u.target != nil && u.node.Is("identifier", "qualified_identifier") && u.target.Kind.IsObject()
}

func mentionsRuntime(text []byte) bool { return bytes.Contains(text, []byte("cudaM")) }

func collectUses(ctx context.Context, file *sema.File) []use {
	var uses []use
	for _, function := range file.Functions() {
		if ctx.Err() != nil {
			return nil
		}
		if function.Space() != 0 {
			uses = appendUses(uses, file, function, function.Body(), 0)
		}
	}
	markCompiled(file, uses)
	return uses
}

const maxNesting = 200

var unevaluated = []string{
	"sizeof_expression", "alignof_expression", "decltype", "noexcept", "static_assert_declaration", "requires_expression",
	"template_argument_list", "type_definition", "alias_declaration", "struct_specifier", "class_specifier", "using_declaration",
}

func appendUses(uses []use, file *sema.File, function *sema.Entity, node *syntax.Node, depth int) []use {
	if node == nil || depth > maxNesting || node.Is(unevaluated...) || node.Is("declaration", "expression_statement", "return_statement") && node.Broken() {
		return uses
	}
	if u, found := useOf(file, function, node); found {
		uses = append(uses, u)
	}
	if node.Is("qualified_identifier") {
		return uses
	}
	for _, child := range node.Children() {
		if declares := child.Field == "declarator" && child.Is("identifier"); !declares && !mayBeDiscarded(file, function, child) {
			uses = appendUses(uses, file, function, child, depth+1)
		}
	}
	return uses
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

func useOf(file *sema.File, function *sema.Entity, node *syntax.Node) (use, bool) {
	u := use{node: node, in: function}
	if !node.Is("lambda_expression") {
		if !node.Is("call_expression", "launch_expression", "identifier", "qualified_identifier") || node.Field == "function" {
			return u, false
		}
		var certainty sema.Certainty
		if u.target, certainty = file.Resolve(node); certainty != sema.Exact {
			u.target = nil
		}
	}
	// Text for the other compilation pass never runs.
	u.side = file.SpaceAt(node.Span().Start) & liveSides[node.Side()]
	return u, u.side != 0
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

// markCompiled follows calls from the functions that always get device code: plain kernels and exported device functions.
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
			if u.compiled && (u.isLaunch() || u.isCall() && u.side.Has(summary.Device)) {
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
