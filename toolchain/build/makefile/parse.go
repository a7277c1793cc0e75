package makefile

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cudalens/shared/source"
	"cudalens/toolchain/build/plan"
	"cudalens/toolchain/nvcc"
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
	m.Enter()
	defer m.Leave()
	if !m.spend(strings.Count(text.String(), "\n") * plan.StatementCost) {
		return
	}
	var current *rule
	for lines := logicalLines(text); len(lines) > 0 && m.spend(lines[0].Size()); lines = lines[1:] {
		line := lines[0]
		if at := line.Location(); at.Path != "" {
			m.At = at
		}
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
		statement := line.Trim()
		statement = statement.From(len(modifiers.FindString(statement.String())))
		name := strings.TrimRight(directive.FindString(statement.String()), " \t(")
		switch rest := statement.From(len(name)).Trim(); {
		case name == "define":
			lines = m.define(rest, lines)
		case strings.HasPrefix(name, "if"), name == "else", name == "endif":
			m.branch(name, rest)
		case m.state() == skipping || statement.Len() == 0:
			m.noteSwitch(line)
		case name == "vpath":
			if fields := strings.FieldsFunc(m.expand(rest, nil).String(), isPathSeparator); len(fields) > 1 {
				m.searchPath = append(m.searchPath, fields[1:]...)
			}
		case name != "":
			m.include(rest, name == "include")
		case current != nil && m.lacksTab(line):
			m.broken(m.At, "this recipe line must start with a tab")
		default:
			current = m.statement(statement)
		}
	}
}

// define reads the block that opens on the first line, and returns the lines from its last.
func (m *makefile) define(name plan.Text, lines []plan.Text) []plan.Text {
	end := slices.IndexFunc(lines, func(line plan.Text) bool { return strings.HasPrefix(strings.TrimSpace(line.String()), "endef") })
	if end < 0 {
		m.broken(m.At, "this define has no endef")
		return lines[len(lines)-1:]
	}
	if m.state() != skipping {
		m.assign(m.variables, assignment{name: strings.TrimRight(name.String(), " :=+?"), operator: "=", value: plan.Join(lines[1:end], "\n")})
	}
	return lines[end:]
}

// compilerCall matches a program, or a variable that may name one, and the start of its first argument.
var compilerCall = regexp.MustCompile(`^[ \x{a0}]*@?([\w/.+-]+|\$[({]\w+[)}])[ \t]+[^\s:=+?!]`)

// lacksTab recognises a compiler's command whose tab an editor has turned into spaces.
func (m *makefile) lacksTab(line plan.Text) bool {
	match := compilerCall.FindStringSubmatch(line.String())
	return match != nil && indexOutside(line.String(), ":") < 0 && slices.ContainsFunc(strings.Fields(m.expand(plan.Plain(match[1]), nil).String()), nvcc.IsCompiler)
}

// broken reports a mistake at which make itself would stop.
func (m *makefile) broken(at source.Location, cause string) {
	m.lost = true
	if document := m.files.Read(at.Path); document != nil && m.Spend(len(document.Text)) && plan.MentionsCUDA(document) {
		m.files.Broken(document, at.Start, cause)
	}
}

func isPathSeparator(r rune) bool { return r == ' ' || r == ':' || r == '\t' }

func (m *makefile) include(names plan.Text, required bool) {
	for _, name := range m.expand(names, nil).Fields() {
		if extension := filepath.Ext(name.String()); extension == ".d" || extension == ".dep" {
			continue
		}
		paths := m.wildcard(name.String())
		m.lost = m.lost || !name.Known() || required && len(paths) == 0
		for _, path := range paths {
			m.readFile(source.Resolve(m.dir, path))
		}
	}
}

func (m *makefile) readFile(path string) {
	document := m.files.Follow(path, m.At)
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
		m.spend(len(r.targets) * plan.ItemCost)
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
		if m.spend(0) {
			names = append(names, filepath.Clean(name))
		}
	}
	return names
}
