package makefile

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cudalens/shared/source"
	"cudalens/toolchain/build/plan"
)

// assignment is one line that sets a variable.
type assignment struct {
	name, operator string
	value, line    plan.Text
	// target is set for a variable that belongs to one target or pattern.
	target string
}

type rule struct {
	targets, prerequisites []string
	// stemPattern is the target pattern of a static pattern rule.
	stemPattern string
	recipe      []plan.Text
	line        plan.Text
}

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
}

// logicalLines joins continued lines.
func logicalLines(text plan.Text) (lines []plan.Text) {
	var pending []plan.Text
	for _, line := range text.Split("\n") {
		line = line.Slice(0, len(strings.TrimSuffix(line.String(), "\r")))
		if strings.HasSuffix(line.String(), `\`) {
			pending = append(pending, line.Slice(0, line.Len()-1))
		} else {
			lines, pending = append(lines, plan.Join(append(pending, line), " ")), nil
		}
	}
	return append(lines, plan.Join(pending, " "))
}

// indexOutside finds the first of some characters that is in no variable reference.
func indexOutside(text, characters string) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch char := text[i]; {
		case char == '\\' && strings.HasPrefix(text[i+1:], "#"):
			i++
		case depth == 0 && strings.IndexByte(characters, char) >= 0:
			return i
		case char == '(' || char == '{':
			depth++
		case (char == ')' || char == '}') && depth > 0:
			depth--
		}
	}
	return -1
}

func cutOutside(text plan.Text, characters string) (before, after plan.Text, found bool) {
	if at := indexOutside(text.String(), characters); at >= 0 {
		return text.Slice(0, at), text.From(at + 1), true
	}
	return text, plan.Text{}, false
}

var (
	directive = regexp.MustCompile(`^(ifn?eq|ifn?def|else|endif|define|[-s]?include|vpath)(\s+|\(|$)`)
	modifiers = regexp.MustCompile(`^((export|override|private)\s+)*`)
	debugFlag = regexp.MustCompile(`[\s=](-G|--device-debug)(\s|$)`)
)

func (m *makefile) read(text plan.Text) {
	if m.depth++; m.depth > maxDepth {
		m.work = maxWork
	}
	defer func() { m.depth-- }()
	var current *rule
	lines := logicalLines(text)
	for i := 0; i < len(lines) && m.spend(lines[i].Size()); i++ {
		line := lines[i]
		if m.state() == undecided {
			line = line.Maybe()
		}
		if strings.HasPrefix(line.String(), "\t") && current != nil {
			if m.state() != skipping {
				current.recipe = append(current.recipe, line.From(1))
			}
			m.noteSwitch(line)
			continue
		}
		line, _, _ = cutOutside(line, "#")
		line = line.Trim()
		statement := line.From(len(modifiers.FindString(line.String())))
		name := strings.TrimRight(directive.FindString(statement.String()), " \t(")
		switch rest := statement.From(len(name)).Trim(); {
		case name == "define":
			length := slices.IndexFunc(lines[i:], func(l plan.Text) bool { return strings.HasPrefix(strings.TrimSpace(l.String()), "endef") })
			if length < 0 {
				return
			}
			if m.state() != skipping {
				m.assign(m.variables, assignment{name: strings.TrimRight(rest.String(), " :=+?"), operator: "=", value: plan.Join(lines[i+1:i+length], "\n")})
			}
			i += length
		case strings.HasPrefix(name, "if"), name == "else", name == "endif":
			m.branch(name, rest)
		case m.state() == skipping || line.Len() == 0:
			m.noteSwitch(line)
		case name == "vpath":
			if fields := strings.FieldsFunc(m.expand(rest, nil).String(), isPathSeparator); len(fields) > 1 {
				m.searchPath = append(m.searchPath, fields[1:]...)
			}
		case name != "":
			m.include(rest, name == "include")
		default:
			current = m.statement(statement)
		}
	}
}

func isPathSeparator(r rune) bool { return r == ' ' || r == ':' || r == '\t' }

func (m *makefile) state() state {
	result := active
	for _, c := range m.conditionals {
		result = min(result, c.current)
	}
	return result
}

func (m *makefile) branch(name string, rest plan.Text) {
	if strings.HasPrefix(name, "if") {
		if len(m.conditionals) > maxDepth {
			m.work = maxWork
		}
		outcome := m.test(name, rest)
		m.conditionals = append(m.conditionals, conditional{outcome, outcome, "`" + name + " " + rest.String() + "` holds"})
		return
	}
	if len(m.conditionals) == 0 {
		return
	}
	top := &m.conditionals[len(m.conditionals)-1]
	if name == "endif" {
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

func (m *makefile) include(names plan.Text, required bool) {
	for _, name := range m.expand(names, nil).Fields() {
		if extension := filepath.Ext(name.String()); extension == ".d" || extension == ".dep" {
			continue
		}
		paths := m.wildcard(name.String())
		m.lost = m.lost || !known(name) || required && len(paths) == 0
		for _, path := range paths {
			m.readFile(source.Canonical(source.Resolve(m.dir, path)))
		}
	}
}

func (m *makefile) readFile(path string) {
	document := m.files.Read(path)
	if document == nil {
		m.lost = true
		return
	}
	m.assign(m.variables, assignment{name: "MAKEFILE_LIST", operator: "+=", value: plan.Plain(m.relative(path))})
	m.read(plan.Cut(document, 0, len(document.Text)))
}

// statement reads an assignment or a rule, and returns the rule if recipe lines may follow.
func (m *makefile) statement(line plan.Text) *rule {
	if a, ok := m.assignment(line); ok {
		m.assign(m.variables, a)
		return nil
	}
	head, tail, isRule := cutOutside(line, ":")
	if !isRule {
		// The line may be a call of $(eval ...).
		m.expand(line, nil)
		return nil
	}
	r := &rule{targets: m.names(head), line: line}
	tail = tail.From(tail.Len() - len(strings.TrimLeft(tail.String(), ": \t")))
	tail, inline, hasInline := cutOutside(tail, ";")
	if a, ok := m.assignment(tail.From(len(modifiers.FindString(tail.String())))); ok {
		for _, a.target = range r.targets {
			m.specific = append(m.specific, a)
		}
		return nil
	}
	if pattern, rest, static := cutOutside(tail, ":"); static {
		r.stemPattern, tail = filepath.Clean(m.expand(pattern, nil).Trim().String()), rest
	}
	if r.prerequisites = m.names(tail); hasInline {
		r.recipe = []plan.Text{inline}
	}
	m.addRule(r)
	return r
}

func (m *makefile) assignment(line plan.Text) (assignment, bool) {
	text := line.String()
	at := indexOutside(text, ":=")
	if at < 0 || !strings.HasPrefix(strings.TrimLeft(text[at:], ":"), "=") {
		return assignment{}, false
	}
	start, end := len(strings.TrimRight(text[:at], "+?!")), at+strings.IndexByte(text[at:], '=')+1
	return assignment{name: m.expand(line.Slice(0, start), nil).Trim().String(), operator: text[start:end], value: line.From(end).Trim(), line: line}, true
}

func (m *makefile) names(text plan.Text) (names []string) {
	for name := range strings.FieldsSeq(m.expand(text, nil).String()) {
		names = append(names, filepath.Clean(name))
	}
	return names
}
