package site

import (
	"regexp"
	"slices"
	"strings"

	"cudalens/parser/sema"
	"cudalens/shared/source"
)

var (
	coordinates = []string{"threadIdx", "blockIdx", "blockDim", "gridDim"}
	// name matches a whole number, or a name with whatever would make it more than a variable's value.
	name = regexp.MustCompile(`\d[\w.]*|(?:(?:\.|->|::|\$|&&?)\s*)?[A-Za-z_]\w*`)
	// impure matches what must not be evaluated twice, or rewritten: text, calls, assignments.
	impure = regexp.MustCompile(`["'@]|\w\s*\(|\+\+|--|(^|[^=!<>])=($|[^=])|<<=|>>=|sizeof`)
	// mayFail matches a part that an earlier one may be there to protect, or that reads more than names.
	mayFail = regexp.MustCompile(`[/%]\s*([^\d\s]|0)|\$|::|(^|[^&])&\s*[A-Za-z_]`)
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
	p, readable := proverAt(file, codeStart(file, lines, line))
	if !readable {
		return condition
	}
	var guards []string
	for _, part := range Conjuncts(condition) {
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

// Conjuncts splits a condition into parts that must all be true.
func Conjuncts(condition string) []string {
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
