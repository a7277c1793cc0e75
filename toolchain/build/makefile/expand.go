package makefile

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cudalens/shared/source"
	"cudalens/toolchain/build/plan"
	"cudalens/toolchain/nvcc"
)

type variable struct {
	value plan.Text
	// simple says that the value was expanded when it was assigned.
	simple, defined bool
	// line is the last assignment outside any conditional.
	line plan.Text
}

// variables that are not the makefile's own are those of a target, a call or a loop.
type variables map[string]variable

func (v variables) with(name string, value plan.Text) variables {
	wider := variables{name: {value: value, simple: true, defined: true}}
	for other, existing := range v {
		if other != name {
			wider[other] = existing
		}
	}
	return wider
}

var builtinVariables = map[string]string{"CXX": "g++", "CC": "cc", "MAKE": "make", "RM": "rm -f"}

func (m *makefile) lookup(name string, local variables) variable {
	if v, ok := local[name]; ok {
		return v
	}
	if v, ok := m.variables[name]; ok {
		return v
	}
	value, defined := os.LookupEnv(name)
	if !defined {
		value, defined = builtinVariables[name]
	}
	if !defined && (m.lost || m.inherits) || strings.Contains(name, nvcc.Unknown) {
		value, defined = nvcc.Unknown, true
	}
	return variable{value: plan.Plain(value), simple: true, defined: defined}
}

func (m *makefile) assign(scope variables, a assignment) {
	old := m.lookup(a.name, scope)
	updated := variable{value: a.value, defined: true, line: old.line}
	switch a.operator {
	case "=":
	case "?=":
		if old.defined && known(old.value) {
			return
		} else if old.defined {
			updated.value = plan.Either(old.value, a.value, " ")
		}
	case "+=":
		if updated.simple = old.simple && old.defined; updated.simple {
			updated.value = m.expand(a.value, scope)
		}
		updated.value = plan.Join([]plan.Text{old.value, updated.value}, " ").Trim()
	case "!=":
		updated.value = shell(a.value)
	default:
		updated.value, updated.simple = m.expand(a.value, scope), true
	}
	if m.state() == undecided && a.operator != "+=" {
		updated.value, updated.simple = plan.Either(old.value, updated.value, " "), updated.simple && old.simple
	}
	if len(m.conditionals) == 0 && a.target == "" {
		updated.line = a.line
	} else if a.operator != "+=" {
		updated.line = plan.Text{}
	}
	m.spend(updated.value.Size())
	scope[a.name] = updated
}

func known(text plan.Text) bool { return !strings.Contains(text.String(), nvcc.Unknown) }

func (m *makefile) expand(text plan.Text, local variables) plan.Text {
	if m.depth++; m.depth > maxDepth {
		m.work = maxWork
	}
	defer func() { m.depth-- }()
	var parts []plan.Text
	start := 0
	for s := text.String(); m.spend(0); {
		at := start + strings.IndexByte(s[start:], '$')
		if at < start || at+1 == len(s) {
			break
		}
		end, value := at+2, plan.Plain("$")
		if s[at+1] == '(' || s[at+1] == '{' {
			length := indexOutside(s[at+2:], ")}")
			if length < 0 {
				return plan.Unknown
			}
			end, value = at+3+length, m.reference(text.Slice(at+2, at+2+length), local)
		} else if s[at+1] != '$' {
			value = m.reference(text.Slice(at+1, end), local)
		}
		if !text.Slice(at, at+1).Certain() {
			value = value.Maybe()
		}
		m.spend(value.Size() + end - at)
		parts, start = append(parts, text.Slice(start, at), value), end
	}
	return plan.Concat(append(parts, text.From(start))...)
}

func (m *makefile) reference(body plan.Text, local variables) plan.Text {
	if name, rest, isCall := cutOutside(body, " \t"); isCall && !strings.ContainsAny(name.String(), ":$") {
		return m.function(name.String(), rest, local)
	}
	name, substitution, substitutes := cutOutside(body, ":")
	v := m.lookup(m.expand(name, local).String(), local)
	if !v.simple {
		v.value = m.expand(v.value, local)
	}
	if from, to, _ := strings.Cut(m.expand(substitution, local).String(), "="); substitutes {
		if !strings.Contains(from, "%") {
			from, to = "%"+from, "%"+to
		}
		return substitute(from, plan.Plain(to), v.value)
	}
	return v.value
}

// stem returns where the part of name that a pattern's % stands for lies.
func stem(pattern, name string) (start, end int, ok bool) {
	prefix, suffix, wild := strings.Cut(pattern, "%")
	if !wild {
		return 0, 0, pattern == name
	}
	return len(prefix), len(name) - len(suffix), len(name) >= len(prefix)+len(suffix) && strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix)
}

func eachWord(text plan.Text, change func(plan.Text) plan.Text) plan.Text {
	var words []plan.Text
	size := 0
	for _, word := range text.Fields() {
		if word = change(word); word.Len() > 0 {
			words = append(words, word)
		}
		if size += word.Size(); size > plan.MaxText {
			return plan.Unknown
		}
	}
	return plan.Join(words, " ")
}

func substitute(pattern string, replacement, text plan.Text) plan.Text {
	return eachWord(text, func(word plan.Text) plan.Text {
		start, end, matches := stem(pattern, word.String())
		at := strings.IndexByte(replacement.String(), '%')
		switch {
		case !matches:
			return word
		case at < 0:
			return replacement
		}
		return plan.Concat(replacement.Slice(0, at), word.Slice(start, end), replacement.From(at+1))
	})
}

func (m *makefile) function(name string, rest plan.Text, local variables) plan.Text {
	var raw []plan.Text
	for more := true; more; {
		var arg plan.Text
		arg, rest, more = cutOutside(rest, ",")
		raw = append(raw, arg)
	}
	arg := func(i int) plan.Text {
		if i >= len(raw) {
			return plan.Text{}
		}
		return m.expand(raw[i], local)
	}
	switch name {
	case "info", "warning", "error":
		return plan.Text{}
	case "eval":
		m.read(m.expand(plan.Join(raw, ","), local))
		return plan.Text{}
	case "shell":
		return shell(arg(0))
	case "if":
		if condition := arg(0).Trim(); !condition.Certain() {
			return plan.Join([]plan.Text{arg(1), arg(2)}, " ").Maybe()
		} else if condition.Len() > 0 {
			return arg(1)
		}
		m.noteOptional(raw)
		return arg(2)
	case "foreach":
		name := arg(0).Trim().String()
		return eachWord(arg(1), func(word plan.Text) plan.Text { return m.expand(raw[len(raw)-1], local.with(name, word)) })
	case "call":
		parameters := local
		for i := range raw[:min(len(raw), maxDepth)] {
			parameters = parameters.with(strconv.Itoa(i), arg(i))
		}
		return m.expand(m.lookup(arg(0).Trim().String(), local).value, parameters)
	}
	return m.textFunction(name, arg(0), arg(1), arg(2))
}

// noteOptional remembers a -G in the branch of $(if) that was not taken.
func (m *makefile) noteOptional(args []plan.Text) {
	if len(args) > 1 && debugFlag.MatchString(" "+args[1].String()) {
		m.toggle = &plan.Switch{At: args[1].Location(), Condition: args[0].String() + " is set"}
	}
}

func (m *makefile) textFunction(name string, first, second, third plan.Text) plan.Text {
	words := first.Fields()
	switch name {
	case "strip", "sort":
		return plan.Join(words, " ")
	case "subst":
		if first.Len() > 0 {
			return plan.Join(third.Split(first.String()), second.String())
		}
	case "patsubst":
		return substitute(first.Trim().String(), second.Trim(), third)
	case "addprefix":
		return eachWord(second, func(word plan.Text) plan.Text { return plan.Concat(first.Trim(), word) })
	case "addsuffix":
		return eachWord(second, func(word plan.Text) plan.Text { return plan.Concat(word, first.Trim()) })
	case "filter", "filter-out":
		return eachWord(second, func(word plan.Text) plan.Text {
			matches := m.spend(len(words)) && slices.ContainsFunc(words, func(pattern plan.Text) bool {
				_, _, ok := stem(pattern.String(), word.String())
				return ok
			})
			if !first.Certain() {
				return word.Maybe()
			} else if known(word) && matches != (name == "filter") {
				return plan.Text{}
			}
			return word
		})
	case "findstring":
		if first.Certain() && second.Certain() {
			return map[bool]plan.Text{true: first}[strings.Contains(second.String(), first.String())]
		}
	case "firstword":
		return plan.Concat(words[:min(1, len(words))]...)
	case "lastword":
		return plan.Concat(words[max(0, len(words)-1):]...)
	case "or":
		if first.Certain() {
			return map[bool]plan.Text{true: first, false: second}[len(words) > 0]
		}
	case "wildcard", "notdir", "dir", "basename", "abspath", "realpath":
		return eachWord(first, func(word plan.Text) plan.Text { return m.pathFunction(name, word) })
	}
	return plan.Unknown
}

func (m *makefile) pathFunction(name string, word plan.Text) plan.Text {
	path := word.String()
	slash := strings.LastIndexByte(path, '/') + 1
	switch {
	case !known(word):
		return plan.Unknown
	case name == "wildcard":
		return plan.Plain(strings.Join(m.wildcard(path), " "))
	case name == "notdir":
		return word.From(slash)
	case name == "dir":
		return plan.Plain(strings.TrimSuffix(filepath.Dir(path[:slash]+"x"), "/") + "/")
	case name == "basename":
		return word.Slice(0, len(path)-len(filepath.Ext(path)))
	}
	return plan.Plain(m.relative(source.Resolve(m.dir, path)))
}

// relative keeps paths below the makefile's folder relative, so that a space in that folder's name splits no word.
func (m *makefile) relative(path string) string {
	if relative, err := filepath.Rel(m.dir, path); err == nil && (source.Within(m.dir, path) || strings.Contains(path, " ")) {
		return relative
	}
	return path
}

func (m *makefile) wildcard(pattern string) (paths []string) {
	if m.spend(fileCost); !strings.ContainsAny(pattern, "*?[") {
		if m.exists(pattern) {
			return []string{pattern}
		}
		return nil
	}
	for _, path := range m.files.Glob(m.dir, strings.ReplaceAll(pattern, "**", "*")) {
		paths = append(paths, m.relative(path))
	}
	return paths
}

var (
	findProgram  = regexp.MustCompile(`^(?:which|command -v) (\S+)( 2>\s*/dev/null)?$`)
	libraryFlags = regexp.MustCompile(`^(pkg-config|python3?-config|\S+ -m pybind11) [^;|&]*$`)
)

// shell gives what a few common commands would print, without running any.
func shell(command plan.Text) plan.Text {
	text := command.Trim().String()
	switch match := findProgram.FindStringSubmatch(text); {
	case match != nil && nvcc.IsCompiler(match[1]):
		return plan.Plain(match[1])
	case libraryFlags.MatchString(text):
		return plan.Plain("-I" + nvcc.Unknown)
	case text == "pwd":
		return plan.Plain(".")
	case text == "uname" || text == "uname -s":
		return plan.Plain("Linux")
	}
	return plan.Unknown
}
