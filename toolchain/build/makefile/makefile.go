// Package makefile works out compile commands from a GNU makefile without running make or any $(shell ...).
package makefile

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cudalens/shared/source"
	"cudalens/toolchain/build/plan"
)

type makefile struct {
	*plan.Budget
	files *plan.Files
	dir   string

	variables    variables
	specific     []assignment
	explicit     map[string][]*rule
	patterns     []*rule
	goals        []string
	searchPath   []string
	conditionals []conditional
	toggle       *plan.Switch
	// lost says that a file that could not be read may have set anything; inherits, that a parent makefile may have.
	lost, inherits bool

	steps []plan.Step
}

var handingDown = regexp.MustCompile(`(?m)^\s*export\b|\$[({]MAKE[)}].*=`)

// HandsDown reports whether a makefile passes variables to the ones that it starts.
func HandsDown(text string) bool { return handingDown.MatchString(text) }

// Read returns the compilations of the default goal, then those that only other goals make.
// inherits says that another makefile may set the variables that this one does not.
func Read(files *plan.Files, path string, inherits bool) []plan.Step {
	m := &makefile{Budget: files.NewBudget(path), files: files, dir: filepath.Dir(path), variables: variables{}, explicit: map[string][]*rule{}, inherits: inherits}
	m.variables = m.variables.with("CURDIR", plan.Plain(".")).with("PWD", plan.Plain(".")).with("MAKEFILE_LIST", plan.Text{})
	m.readFile(path)
	for len(m.conditionals) > 0 {
		m.broken(m.conditionals[len(m.conditionals)-1].at, "this conditional has no endif")
		m.branch("endif", plan.Text{})
	}
	m.searchPath = append(m.searchPath, strings.FieldsFunc(m.expand(plan.Plain("$(VPATH)"), nil).String(), isPathSeparator)...)
	made := map[string]bool{}
	for _, goal := range append(strings.Fields(m.variables[".DEFAULT_GOAL"].value.String()), m.goals...) {
		if !m.spend(len(m.specific) * plan.ItemCost / 10) {
			break
		}
		// A goal with variables of its own, such as debug, makes the same files in another way.
		if len(made) > 0 && !made[goal] && slices.ContainsFunc(m.specific, func(a assignment) bool { return a.target == goal }) {
			m.make(goal, "make "+goal, nil, map[string]bool{})
		} else {
			m.make(goal, "", nil, made)
		}
	}
	if m.Exhausted() {
		return nil
	}
	return m.steps
}

// spend adds the cost of one operation to that of the bytes it handles.
func (m *makefile) spend(bytes int) bool { return m.Spend(bytes + plan.ItemCost) }

func (m *makefile) exists(path string) bool {
	return m.Exists(source.Resolve(m.dir, path))
}

var suffixRule = regexp.MustCompile(`^(\.\w+)(\.\w+)$`)

func (m *makefile) addRule(r *rule) {
	for _, target := range r.targets {
		if suffixes := suffixRule.FindStringSubmatch(target); suffixes != nil && len(r.prerequisites) == 0 {
			r.targets, r.prerequisites, target = []string{"%" + suffixes[2]}, []string{"%" + suffixes[1]}, "%"
		}
		if strings.Contains(target, "%") {
			m.patterns = append(m.patterns, r)
			return
		}
		if m.explicit[target] = append(m.explicit[target], r); len(m.explicit[target]) == 1 && (target[0] != '.' || strings.Contains(target, "/")) {
			m.goals = append(m.goals, target)
		}
	}
}

// located returns where a prerequisite is, and whether it exists or a rule names it.
func (m *makefile) located(name string) (string, bool) {
	for _, dir := range append([]string{""}, m.searchPath...) {
		if path := filepath.Join(dir, name); m.exists(path) {
			return path, true
		}
	}
	return name, m.explicit[name] != nil
}

// filled returns a rule's prerequisites for a target that matches its pattern, and the stem.
func (m *makefile) filled(r *rule, pattern, target string) (prerequisites []string, part string, ok bool) {
	dir := ""
	if !strings.Contains(pattern, "/") && r.stemPattern == "" {
		dir, target = filepath.Split(target)
	}
	start, end, ok := stem(pattern, target)
	if !m.spend(0) || !ok {
		return nil, "", false
	}
	for _, name := range r.prerequisites {
		if strings.Contains(name, "%") {
			name = dir + strings.Replace(name, "%", target[start:end], 1)
		}
		prerequisites = append(prerequisites, name)
	}
	return prerequisites, dir + target[start:end], true
}

// recipeFor returns the rule that makes a target, and its prerequisites with that rule's first.
func (m *makefile) recipeFor(target string, chained bool) (chosen *rule, prerequisites []string, part string) {
	for _, r := range m.explicit[target] {
		own, ownPart := r.prerequisites, ""
		if r.stemPattern != "" {
			own, ownPart, _ = m.filled(r, r.stemPattern, target)
		}
		if !m.spend(len(own) * plan.ItemCost) {
			return nil, nil, ""
		}
		if len(r.recipe) > 0 {
			m.spend(len(prerequisites) * plan.ItemCost)
			chosen, prerequisites, part = r, slices.Concat(own, prerequisites), ownPart
		} else {
			prerequisites = append(prerequisites, own...)
		}
	}
	for _, r := range m.patterns {
		if chosen != nil || len(r.recipe) == 0 {
			continue
		}
		own, ownPart, ok := m.filled(r, r.targets[0], target)
		unavailable := func(name string) bool {
			if _, found := m.located(name); found || name == "|" || chained {
				return !found && name != "|"
			}
			maker, _, _ := m.recipeFor(name, true)
			return maker == nil
		}
		if ok && !slices.ContainsFunc(own, unavailable) {
			chosen, prerequisites, part = r, slices.Concat(own, prerequisites), ownPart
		}
	}
	return chosen, prerequisites, part
}

func (m *makefile) make(target, configuration string, inherited variables, made map[string]bool) {
	if made[target] || !m.spend((len(m.specific)+len(inherited)+len(m.patterns))*plan.ItemCost/10) {
		return
	}
	made[target] = true
	m.Enter()
	defer m.Leave()
	local := variables{}
	maps.Copy(local, inherited)
	for _, a := range m.specific {
		if _, _, ok := stem(a.target, target); ok {
			m.assign(local, a)
		}
	}
	r, prerequisites, part := m.recipeFor(target, false)
	var paths []string
	orderOnly := false
	for _, name := range prerequisites {
		m.make(name, configuration, local, made)
		if orderOnly = orderOnly || name == "|"; !orderOnly && r != nil {
			path, _ := m.located(name)
			paths = append(paths, path)
		}
	}
	if r == nil {
		return
	}
	all := strings.Join(paths, " ")
	for name, value := range map[string]string{"@": target, "<": append(paths, "")[0], "^": all, "+": all, "?": all, "*": part} {
		for suffix, text := range map[string]string{"": value, "D": filepath.Dir(value), "F": filepath.Base(value)} {
			local[name+suffix] = variable{value: plan.Plain(text), simple: true, defined: true}
		}
	}
	for _, line := range r.recipe {
		m.At = line.Location()
		recipe := m.expand(line, local)
		if !m.spend(recipe.Len() * plan.ShellCost) {
			return
		}
		for _, step := range Steps(recipe, m.dir) {
			m.record(step, target, configuration, line, local)
		}
	}
}
