package makefile

import (
	"os"
	"strings"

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
		if old.defined && old.value.Known() {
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
	m.Keep(updated.value)
	scope[a.name] = updated
}

func (m *makefile) expand(text plan.Text, local variables) plan.Text {
	m.Enter()
	defer m.Leave()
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
		m.spend(v.value.Len() * wordCost)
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
