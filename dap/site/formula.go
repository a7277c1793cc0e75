package site

import (
	"regexp"
	"slices"
	"strings"

	"cudalens/parser/preproc"
	"cudalens/parser/sema"
	"cudalens/parser/summary"
	"cudalens/parser/syntax"
	"cudalens/shared/source"
)

var (
	directive = regexp.MustCompile(`(?m)^\s*#\s*(if|el|include|define|undef)`)
	integer   = regexp.MustCompile(`^(0|[1-9]\d{0,8}|0x[0-9a-fA-F]{1,7})[uUlL]*$`)
)

// prover finds the locals that are fixed functions of the thread's coordinates at one place.
type prover struct {
	file *sema.File
	body *syntax.Node
	// offset is where the breakpoint's line starts.
	offset int
}

// proverAt fails for a function that cannot be read with certainty.
func proverAt(file *sema.File, offset int) (prover, bool) {
	function := file.FunctionAt(offset)
	if function == nil || file.NodeAt(offset).Enclosing("lambda_expression") != nil {
		return prover{}, false
	}
	// What a directive chooses may differ from the build's choice, and a statement that did not parse may do anything.
	body := function.Body()
	if body == nil || directive.Match(file.Text[body.Span().Start:body.Span().End]) {
		return prover{}, false
	}
	for node := range body.All() {
		if node.Broken() || node.Is("asm_expression", "gnu_asm_expression") {
			return prover{}, false
		}
	}
	return prover{file, body, offset}, true
}

func (p prover) substitute(word string) (string, bool) {
	var found []*sema.Entity
	for node := range p.body.All() {
		if node.Is("declaration") {
			found = append(found, slices.DeleteFunc(slices.Clone(p.file.Declared(node)), func(e *sema.Entity) bool { return e.Name != word })...)
		}
	}
	// With two locals of one name, the debugger's idea of scope might not be ours.
	if len(found) != 1 {
		return "", false
	}
	formula, ok := p.formula(found[0], 0)
	return "(" + formula + ")", ok
}

// formula spells a variable's value in terms of coordinates, if it has that value whenever the breakpoint's line runs.
func (p prover) formula(variable *sema.Entity, depth int) (string, bool) {
	const deepest = 8
	kind := variable.Type()
	if depth > deepest || !isInteger(kind) || kind.Volatile || !p.isFixedLocal(variable) && !p.isConstant(variable) || variable.Node().FromMacro() {
		return "", false
	}
	value := variable.Init()
	if value.Is("argument_list", "initializer_list") && len(value.Children()) == 1 {
		value = value.Children()[0]
	}
	text, ok := p.translate(value, depth)
	return "(" + kind.Name + ")" + text, ok
}

func (p prover) isFixedLocal(variable *sema.Entity) bool {
	if variable.Kind != summary.Local || variable.Flags.Has(summary.Static|summary.Shared|summary.Extern) {
		return false
	}
	declaration := variable.Node()
	return declaration.Span().End <= p.offset && declaration.Parent.Span().Contains(p.offset) && (variable.Type().Const || p.neverChanges(variable))
}

// isConstant reports whether a global has the same value in every build. One in device memory can be overwritten, const or not.
func (p prover) isConstant(variable *sema.Entity) bool {
	return variable.Kind == summary.Variable && variable.Type().Const && !variable.Flags.Has(summary.Device|summary.Constant|summary.Managed) &&
		len(variable.TemplateParams()) == 0 && p.inEveryBuild(variable.Extent())
}

// isNumberMacro reports whether a literal is the whole of a macro that nothing can have redefined.
func (p prover) isNumberMacro(literal *syntax.Node) bool {
	at := slices.IndexFunc(p.file.MacroUses, func(use preproc.MacroUse) bool { return use.Extent == literal.Span() })
	if at < 0 {
		return false
	}
	macro := p.file.MacroUses[at].Macro
	if macro.TakesArguments() || preproc.Spell(macro.Body()) != literal.Text() || !p.inEveryBuild(macro.Location) {
		return false
	}
	redefinition := regexp.MustCompile(`(?m)^\s*#\s*(include|pragma\s+pop_macro|(define|undef)\s+` + regexp.QuoteMeta(macro.Name) + `\b)`)
	return !redefinition.Match(p.file.Text[macro.End:literal.Span().Start])
}

// inEveryBuild reports whether text is in this file, the only one known to be as it was compiled, and outside any #if.
func (p prover) inEveryBuild(text source.Location) bool {
	return text.Path == p.file.Path && !slices.ContainsFunc(p.file.Branches, func(branch preproc.Branch) bool {
		return branch.Start <= text.End && text.Start <= branch.End
	})
}

func isInteger(t *sema.Type) bool {
	return t.Kind == sema.Builtin && (strings.HasSuffix(t.Name, "int") || strings.HasSuffix(t.Name, "long") || strings.HasSuffix(t.Name, "short"))
}

// isMacroSyntax reports whether a macro supplied something other than a number, such as an operator.
func isMacroSyntax(token preproc.Token) bool {
	return token.Expanded() && !integer.MatchString(preproc.Spell([]preproc.Token{token}))
}

// translate accepts integer arithmetic on literals, constants, coordinates and other such locals.
func (p prover) translate(node *syntax.Node, depth int) (string, bool) {
	if node == nil || slices.ContainsFunc(node.Tokens(), isMacroSyntax) {
		return "", false
	}
	switch node.Kind {
	case "number_literal":
		return node.Text(), integer.MatchString(node.Text()) && (!node.FromMacro() || p.isNumberMacro(node))
	case "parenthesized_expression":
		return p.translate(node.Children()[0], depth)
	case "field_expression":
		owner, axis := node.Child("argument"), node.Child("field").Text()
		entity, _ := p.file.Resolve(owner)
		builtin := entity != nil && entity.Kind == summary.Variable && entity.Location().Path != p.file.Path
		return owner.Text() + "." + axis, builtin && slices.Contains(coordinates, owner.Text()) && slices.Contains([]string{"x", "y", "z"}, axis)
	case "identifier":
		if variable, certainty := p.file.Resolve(node); certainty == sema.Exact {
			text, ok := p.formula(variable, depth+1)
			return "(" + text + ")", ok
		}
	case "cast_expression":
		kind := p.file.TypeOf(node)
		text, ok := p.translate(node.Child("value"), depth)
		return "((" + kind.Name + ")" + text + ")", ok && isInteger(kind)
	case "binary_expression":
		left, leftOK := p.translate(node.Child("left"), depth)
		right, rightOK := p.translate(node.Child("right"), depth)
		return "(" + left + " " + node.Operator() + " " + right + ")", leftOK && rightOK && slices.Contains(strings.Fields("+ - * / % & | ^ >>"), node.Operator())
	}
	return "", false
}
