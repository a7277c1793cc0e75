// Package makefile works out compile commands from a GNU makefile without running make or any $(shell ...).
package makefile

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cudalens/shared/finding"
	"cudalens/shared/source"
	"cudalens/toolchain/build/plan"
	"cudalens/toolchain/nvcc"
)

const (
	maxDepth = 200
	// Work is counted in bytes handled, with a flat cost for each operation and each look at the disk.
	maxWork       = 200 << 20
	operationCost = 50
	fileCost      = 1000
)

type makefile struct {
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
	depth, work    int

	steps []plan.Step
}

var handingDown = regexp.MustCompile(`(?m)^\s*export\b|\$[({]MAKE[)}].*=`)

// HandsDown reports whether a makefile passes variables to the ones that it starts.
func HandsDown(text string) bool { return handingDown.MatchString(text) }

// Read returns the compilations of the default goal, then those that only other goals make.
// inherits says that another makefile may set the variables that this one does not.
func Read(files *plan.Files, path string, inherits bool) []plan.Step {
	m := &makefile{files: files, dir: filepath.Dir(path), variables: variables{}, explicit: map[string][]*rule{}, inherits: inherits}
	m.variables = m.variables.with("CURDIR", plan.Plain(".")).with("PWD", plan.Plain(".")).with("MAKEFILE_LIST", plan.Text{})
	m.readFile(path)
	m.conditionals = nil
	m.searchPath = append(m.searchPath, strings.FieldsFunc(m.expand(plan.Plain("$(VPATH)"), nil).String(), isPathSeparator)...)
	made := map[string]bool{}
	for _, goal := range append(strings.Fields(m.variables[".DEFAULT_GOAL"].value.String()), m.goals...) {
		// A goal with variables of its own, such as debug, makes the same files in another way.
		if len(made) > 0 && !made[goal] && slices.ContainsFunc(m.specific, func(a assignment) bool { return a.target == goal }) {
			m.make(goal, "make "+goal, nil, map[string]bool{})
		} else {
			m.make(goal, "", nil, made)
		}
	}
	if m.work >= maxWork {
		return nil
	}
	return m.steps
}

// spend reports whether there is work left to do more.
func (m *makefile) spend(work int) bool {
	m.work += work + operationCost
	return m.work < maxWork
}

func (m *makefile) exists(path string) bool {
	m.spend(fileCost)
	_, err := os.Stat(source.Resolve(m.dir, path))
	return err == nil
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
		if m.spend(len(prerequisites)); len(r.recipe) > 0 {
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
	if made[target] || m.depth > maxDepth || !m.spend(len(m.specific)) {
		return
	}
	made[target] = true
	m.depth++
	defer func() { m.depth-- }()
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
		for _, step := range Steps(m.expand(line, local), m.dir) {
			m.record(step, target, configuration, line, local)
		}
	}
}

// Steps returns the compilations in the lines of a recipe whose variables have been expanded.
func Steps(recipe plan.Text, start string) (steps []plan.Step) {
	for _, line := range logicalLines(recipe) {
		dir := start
		for _, command := range plan.Commands(line.From(line.Len() - len(strings.TrimLeft(line.String(), "@-+ \t")))) {
			words := plan.Words(command)
			if len(words) == 2 && words[0].Text == "cd" {
				dir = source.Resolve(dir, words[1].Text)
			}
			// An unknown word before the compiler is a launcher or a prefix that silences the line.
			for len(words) > 1 && (words[0].Text == nvcc.Unknown || words[0].Maybe && !nvcc.IsCompiler(words[0].Text)) {
				words = words[1:]
			}
			_, compiler := nvcc.SplitWrappers(words)
			if len(compiler) == 0 || !nvcc.IsCompiler(compiler[0].Text) {
				continue
			}
			for _, word := range compiler[1:] {
				if kind := source.KindOf(word.Text); (kind == source.CUDASource || kind == source.HostSource) && !strings.HasPrefix(word.Text, "-") && known(plan.Plain(word.Text)) {
					steps = append(steps, plan.Step{File: source.Canonical(source.Resolve(dir, word.Text)), Words: words, Dir: dir, System: "Make"})
				}
			}
		}
	}
	return steps
}

var (
	variableUse = regexp.MustCompile(`\$[({](\w+)[)}]`)
	deviceFlags = regexp.MustCompile(`(?i)^\w*(NV|CU|GPU)\w*(FLAGS|OPTS|OPTIONS|ARGS)$`)
	linkerFlags = regexp.MustCompile(`(?i)LD|LINK|LIB|INC|ARCH|GENCODE`)
)

func (m *makefile) record(step plan.Step, target, configuration string, line plan.Text, local variables) {
	m.spend(fileCost)
	step.Target, step.Configuration, step.Switch, step.Origin = target, configuration, m.toggle, line.Trim().Location()
	if m.lost {
		step.Words = append(slices.Clip(step.Words), plan.Unknown.Word())
	}
	var name string
	var assigned plan.Text
	for _, use := range variableUse.FindAllStringSubmatch(line.String(), -1) {
		if name == "" && deviceFlags.MatchString(use[1]) && !linkerFlags.MatchString(use[1]) {
			name, assigned = use[1], m.lookup(use[1], local).line
		}
	}
	if assigned.Location().Path != "" {
		step.Origin = assigned.Location()
	}
	step.Add = func(addition plan.Addition) (fixes []finding.Fix) {
		if edit, ok := m.after(assigned, " "+addition.String()); ok {
			fixes = append(fixes, addition.Fix(name, edit))
		} else if edit, ok := m.after(m.compilerWord(line, local), " "+addition.String()); ok {
			fixes = append(fixes, addition.Fix("the recipe of "+target, edit))
		}
		if document := m.files.Read(line.Location().Path); document != nil && name != "" && !strings.ContainsAny(target, nvcc.Unknown+"$#:") {
			end, newline := len(document.Text), document.Newline()
			text := newline + target + ": " + name + " += " + addition.String() + newline
			fixes = append(fixes, addition.Fix(name+" for "+target+" only", document.Edit(end, end, text)))
		}
		return fixes
	}
	m.steps = append(m.steps, step)
}

// after is the edit that puts text right behind something written in a makefile.
func (m *makefile) after(written plan.Text, text string) (finding.Edit, bool) {
	at := written.From(max(0, written.Len()-1)).Location()
	if at.Path == "" {
		return finding.Edit{}, false
	}
	return m.files.Read(at.Path).Edit(at.End, at.End, text), true
}

// compilerWord finds the word of a recipe line that brings in the compiler. It changes nothing, since fixes are asked for concurrently.
func (m *makefile) compilerWord(line plan.Text, local variables) plan.Text {
	for _, word := range line.Fields() {
		expanded := word.String()
		for range 4 {
			expanded = variableUse.ReplaceAllStringFunc(expanded, func(use string) string { return m.lookup(use[2:len(use)-1], local).value.String() })
			expanded = expanded[:min(len(expanded), fileCost)]
		}
		if slices.ContainsFunc(strings.Fields(strings.Trim(expanded, "@-+)")), nvcc.IsCompiler) {
			return word
		}
	}
	return plan.Text{}
}
