package makefile

import (
	"slices"
	"strings"

	"cudalens/shared/source"
	"cudalens/toolchain/build/plan"
)

// state is that of one level of conditionals, ordered so that the minimum over all levels decides.
type state int

const (
	skipping state = iota
	undecided
	active
)

type conditional struct {
	current, taken state
	// test is the condition, if a user can change its outcome.
	test string
	at   source.Location
}

func (m *makefile) state() state {
	result := active
	for _, c := range m.conditionals {
		result = min(result, c.current)
	}
	return result
}

func (m *makefile) branch(name string, rest plan.Text) {
	if strings.HasPrefix(name, "if") {
		m.Enter()
		outcome := m.test(name, rest)
		m.conditionals = append(m.conditionals, conditional{outcome, outcome, "`" + name + " " + rest.String() + "` holds", m.At})
		return
	}
	if len(m.conditionals) == 0 {
		return
	}
	top := &m.conditionals[len(m.conditionals)-1]
	if name == "endif" {
		m.Leave()
		m.conditionals = m.conditionals[:len(m.conditionals)-1]
		return
	}
	outcome := active
	top.test = strings.Replace(top.test, "` holds", "` does not hold", 1)
	if chained := strings.TrimRight(directive.FindString(rest.String()), " \t("); chained != "" {
		outcome, top.test = m.test(chained, rest.From(len(chained)).Trim()), "`"+rest.String()+"` holds"
	}
	top.current, top.taken = min(outcome, active-top.taken), max(top.taken, outcome)
}

func (m *makefile) test(name string, rest plan.Text) state {
	var left, right plan.Text
	switch fields := rest.Fields(); {
	case strings.HasSuffix(name, "def"):
		left = m.lookup(m.expand(rest, nil).String(), nil).value
	case strings.HasPrefix(rest.String(), "("):
		left, right, _ = cutOutside(rest.Slice(1, rest.Len()-1), ",")
		left, right = m.expand(left, nil), m.expand(right, nil)
	case len(fields) == 2:
		left, right = m.expand(fields[0].Slice(1, fields[0].Len()-1), nil), m.expand(fields[1].Slice(1, fields[1].Len()-1), nil)
	default:
		return undecided
	}
	switch {
	case !left.Certain() || !right.Certain():
		return undecided
	case (left.Trim().String() == right.Trim().String()) == (name == "ifeq" || name == "ifndef"):
		return active
	}
	return skipping
}

// noteSwitch remembers a -G that is skipped, since the user may well run make so that it is not.
func (m *makefile) noteSwitch(line plan.Text) {
	at := slices.IndexFunc(m.conditionals, func(c conditional) bool { return c.current == skipping })
	if flag := debugFlag.FindStringSubmatchIndex(line.String()); at >= 0 && flag != nil {
		m.toggle = &plan.Switch{At: line.Slice(flag[2], flag[3]).Location(), Condition: m.conditionals[at].test}
	}
}
