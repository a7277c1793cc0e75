package site

import (
	"regexp"
	"slices"
	"strings"

	"cudalens/parser/sema"
	"cudalens/parser/summary"
	"cudalens/parser/syntax"
	"cudalens/shared/source"
)

var (
	coordinates = []string{"threadIdx", "blockIdx", "blockDim", "gridDim"}
	// name matches a whole number, or a name with whatever would make it more than a variable's value.
	name = regexp.MustCompile(`\d[\w.]*|(?:(?:\.|->|::|\$|&&?)\s*)?[A-Za-z_]\w*`)
	// impure matches what must not be evaluated twice, or rewritten: text, calls, assignments.
	impure = regexp.MustCompile(`["'@]|\w\s*\(|\+\+|--|(^|[^=!<>])=($|[^=])|<<=|>>=|sizeof`)
	// mayFail matches a part that an earlier one may be there to protect, or that reads more than names.
	mayFail   = regexp.MustCompile(`[/%]\s*([^\d\s]|0)|\$|::|(^|[^&])&\s*[A-Za-z_]`)
	directive = regexp.MustCompile(`(?m)^\s*#\s*(if|el|include|define|undef)`)
	integer   = regexp.MustCompile(`^(0|[1-9]\d{0,8}|0x[0-9a-fA-F]{1,7})[uUlL]*$`)
)

// variables calls visit with each name in a condition that may be a variable, and puts what it returns in its place.
func variables(condition string, visit func(name string) string) string {
	return name.ReplaceAllStringFunc(condition, func(match string) string {
		word := strings.TrimSpace(strings.TrimPrefix(match, "&&"))
		if strings.ContainsAny(word[:1], "0123456789.-:$&") || slices.Contains(coordinates, word) {
			return match
		}
		return strings.TrimSuffix(match, word) + visit(word)
	})
}

// NamesVariables reports whether a condition reads more than the thread's coordinates, so that Narrow may help.
func NamesVariables(condition string) bool {
	return !impure.MatchString(condition) && variables(condition, func(string) string { return "" }) != condition
}

// Narrow puts a guard before a condition: its parts that depend only on the thread's coordinates, directly or through
// locals that are provably fixed functions of them. The debugger computes that without reading the thread's registers.
func Narrow(file *sema.File, line int, condition string) string {
	lines := source.NewLines(file.Text)
	if !NamesVariables(condition) || line < 1 || line > lines.Count() {
		return condition
	}
	p := prover{file: file, offset: codeStart(file, lines, line)}
	function := file.FunctionAt(p.offset)
	if function == nil || file.NodeAt(p.offset).Enclosing("lambda_expression") != nil {
		return condition
	}
	// What a directive chooses may differ from the build's choice, and a statement that did not parse may do anything.
	if p.body = function.Body(); p.body == nil || directive.Match(file.Text[p.body.Span().Start:p.body.Span().End]) {
		return condition
	}
	for node := range p.body.All() {
		if node.Broken() || node.Is("asm_expression", "gnu_asm_expression") {
			return condition
		}
	}
	var guards []string
	for _, part := range conjuncts(condition) {
		proven := !mayFail.MatchString(part)
		guard := variables(part, func(word string) string {
			formula, ok := p.substitute(word)
			proven = proven && ok
			return formula
		})
		if proven {
			guards = append(guards, "("+guard+")")
		}
	}
	if len(guards) == 0 {
		return condition
	}
	// The debugger looks up the variables on both sides of &&, which is the slow part, but only on one side of ?:.
	return strings.Join(guards, " && ") + " ? !!(" + condition + ") : false"
}

// conjuncts splits a condition into parts that must all be true.
func conjuncts(condition string) []string {
	var parts []string
	depth, start := 0, 0
	for at, c := range condition {
		switch rest := condition[at:]; {
		case c == '(' || c == '[':
			depth++
		case c == ')' || c == ']':
			depth--
		case depth != 0 || at < start:
		case c == '?' || c == ',' || strings.HasPrefix(rest, "||"):
			return []string{condition}
		case strings.HasPrefix(rest, "&&"):
			parts, start = append(parts, strings.TrimSpace(condition[start:at])), at+2
		}
	}
	return append(parts, strings.TrimSpace(condition[start:]))
}

type prover struct {
	file *sema.File
	body *syntax.Node
	// offset is where the breakpoint's line starts.
	offset int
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

// formula spells a local's value in terms of coordinates, if it has that value whenever the breakpoint's line runs.
func (p prover) formula(local *sema.Entity, depth int) (string, bool) {
	const deepest = 8
	declaration, kind := local.Node(), local.Type()
	if local.Kind != summary.Local || local.Flags.Has(summary.Static|summary.Shared|summary.Extern) || depth > deepest || !isInteger(kind) || kind.Volatile {
		return "", false
	}
	if declaration.Span().End > p.offset || !declaration.Parent.Span().Contains(p.offset) || declaration.FromMacro() || !kind.Const && !p.neverChanges(local) {
		return "", false
	}
	value := local.Init()
	if value.Is("argument_list", "initializer_list") && len(value.Children()) == 1 {
		value = value.Children()[0]
	}
	text, ok := p.translate(value, depth)
	return "(" + kind.Name + ")" + text, ok
}

func isInteger(t *sema.Type) bool {
	return t.Kind == sema.Builtin && (strings.HasSuffix(t.Name, "int") || strings.HasSuffix(t.Name, "long") || strings.HasSuffix(t.Name, "short"))
}

// translate accepts integer arithmetic on literals, coordinates and other such locals. A macro may have had another value in the build.
func (p prover) translate(node *syntax.Node, depth int) (string, bool) {
	if node == nil || node.FromMacro() {
		return "", false
	}
	switch node.Kind {
	case "number_literal":
		return node.Text(), integer.MatchString(node.Text())
	case "parenthesized_expression":
		return p.translate(node.Children()[0], depth)
	case "field_expression":
		owner, axis := node.Child("argument"), node.Child("field").Text()
		entity, _ := p.file.Resolve(owner)
		builtin := entity != nil && entity.Kind == summary.Variable && entity.Location().Path != p.file.Path
		return owner.Text() + "." + axis, builtin && slices.Contains(coordinates, owner.Text()) && slices.Contains([]string{"x", "y", "z"}, axis)
	case "identifier":
		if local, certainty := p.file.Resolve(node); certainty == sema.Exact {
			text, ok := p.formula(local, depth+1)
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
