package build

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cudalens/shared/finding"
	"cudalens/shared/source"
	"cudalens/shared/unit"
	"cudalens/toolchain/build/plan"
	"cudalens/toolchain/nvcc"
)

// MissingDeviceDebug reports that no command gives a file full device debug info. The caller chooses its place in the file.
func (p *Project) MissingDeviceDebug(path string) (finding.Finding, bool) {
	c, problem, ok := p.lackingDebug(path)
	if !ok {
		return finding.Finding{}, false
	}
	result := finding.Finding{Place: finding.Place{File: path}, Severity: problem.Severity, Code: problem.Code, Message: problem.Message}
	cause := c.Origin
	if at := problem.Words[0].At; problem.Remedy != nil && p.document(at) != nil {
		cause = p.place(at)
	}
	result.Related = []finding.Related{{Place: cause, Message: "the flags of " + filepath.Base(path) + " are set here"}}
	if c.author != nil && c.author.DeviceDebug() == unit.DebugFull && c.System == databaseName {
		result.Message += fmt.Sprintf(" %s has -G, but %s does not: configure the build again.", filepath.Base(c.Origin.File), databaseName)
		return result, true
	}
	if option := cmp.Or(c.author, &c).step.Switch; option != nil {
		at := p.place(option.At)
		result.Related = append(result.Related, finding.Related{Place: at, Message: "-G is added here when " + option.Condition})
		result.Message += fmt.Sprintf(" %s:%d does so when %s.", filepath.Base(at.File), at.Line, option.Condition)
		if c.author == nil && !c.step.Configured {
			result.Severity, result.Message = finding.Information, "By default, "+result.Message
		}
	}
	result.Fixes = p.debugFixes(c, problem)
	for _, step := range p.describedSteps(path) {
		if step.Spare && !strings.EqualFold(step.Configuration, "Release") && p.compilation(step).DeviceDebug() == unit.DebugFull {
			result.Message = strings.TrimSuffix(problem.Message, "Add -G to debug it.") + "To debug it, configure the build as " + step.Configuration + ", which has -G."
			result.Fixes = slices.DeleteFunc(result.Fixes, func(fix finding.Fix) bool { return strings.HasPrefix(fix.Title, "Add -G") })
			break
		}
	}
	return result, true
}

// lackingDebug picks, when all of a file's CUDA commands lack full debug info, the one that most deserves it.
func (p *Project) lackingDebug(path string) (chosen Compilation, problem nvcc.Problem, found bool) {
	for _, c := range p.Commands(path) {
		if !c.CompilesCUDA(path) || !c.Builds() {
			continue
		}
		lack, ok := c.MissingDeviceDebug(filepath.Base(path))
		if !ok {
			return Compilation{}, nvcc.Problem{}, false
		}
		if !found || chosen.Release() && !c.Release() {
			chosen, problem, found = c, lack, true
		}
	}
	return chosen, problem, found
}

func (p *Project) debugFixes(c Compilation, problem nvcc.Problem) []finding.Fix {
	if problem.Remedy != nil {
		if document := p.document(problem.Words[0].At); document != nil && !isGenerated(document.Path) {
			if fix, ok := problem.Fix(document); ok {
				return []finding.Fix{fix}
			}
		}
		return nil
	}
	fixes := c.add(plan.Addition{Flags: c.DebugFlags(unit.DebugFull), DebugOnly: true})
	if c.DeviceDebug() == unit.DebugNone {
		fixes = append(fixes, c.add(plan.Addition{Flags: c.DebugFlags(unit.DebugLines)})...)
	}
	return fixes
}

func (c Compilation) add(addition plan.Addition) []finding.Fix {
	if c.step.Add == nil {
		return nil
	}
	return c.step.Add(addition)
}

// AddFlag returns the ways to give a file one more nvcc option in its build file.
func (p *Project) AddFlag(path, flag string) []finding.Fix {
	commands := p.Commands(path)
	if len(commands) == 0 || commands[0].Driver == nvcc.Other {
		return nil
	}
	c := commands[0]
	if c.Driver == nvcc.Clang {
		flag = strings.NewReplacer("-rdc=true", "-fgpu-rdc", "-arch=", "--cuda-gpu-arch=").Replace(flag)
	} else if wanted, ok := strings.CutPrefix(flag, "-arch="); ok && c.System != "CMake" && (c.author == nil || c.author.System != "CMake") {
		// One more target would not help, since the old ones would still be compiled.
		if use, named := c.Last("gpu-architecture", "generate-code"); named {
			return p.retarget(c, use, wanted)
		}
	}
	return c.add(plan.Addition{Flags: []string{flag}})
}

var architectureNumber = regexp.MustCompile(`(sm|compute)_\d+[af]?`)

func (p *Project) retarget(c Compilation, use nvcc.Use, wanted string) []finding.Fix {
	value := use.Words[len(use.Words)-1]
	document := p.document(value.At)
	if document == nil || isGenerated(document.Path) || len(c.Architectures()) != 1 {
		return nil
	}
	text := architectureNumber.ReplaceAllString(value.Text, "${1}_"+strings.TrimPrefix(wanted, "sm_"))
	if fix, ok := (nvcc.Problem{Words: []nvcc.Word{value}, Remedy: &nvcc.Remedy{Title: "Build for " + wanted, Texts: []string{text}}}).Fix(document); ok {
		return []finding.Fix{fix}
	}
	return nil
}

// Findings returns what is wrong with the flags written in a file, given its unsaved text or nil.
// A source file also gets the problems of its own command that stand in no build file written by a person.
func (p *Project) Findings(path string, text []byte) []finding.Finding {
	if source.KindOf(path) != source.Other {
		return append(p.commandFindings(path), p.runtimeFindings(path, text)...)
	}
	if filepath.Ext(path) == ".py" && !IsBuildFile(path) {
		return p.runtimeFindings(path, text)
	}
	if text != nil {
		p = p.WithTexts(map[string][]byte{path: text})
	}
	findings := slices.Clone(p.findings()[path])
	if filepath.Base(path) == databaseName || slices.Contains(p.layout.databases, path) {
		for _, file := range slices.Sorted(maps.Keys(p.recorded)) {
			for _, c := range p.Commands(file) {
				findings = append(findings, p.problemsIn(c, path)...)
			}
		}
	}
	for _, problem := range p.files.Problems() {
		if problem.File == path {
			findings = append(findings, problem)
		}
	}
	return distinct(findings)
}

func (p *Project) problemsIn(c Compilation, path string) []finding.Finding {
	var findings []finding.Finding
	for _, problem := range c.Problems {
		if problem.Words[0].At.Path == path {
			findings = append(findings, problem.Finding(p.files.Read(path)))
		}
	}
	return findings
}

func (p *Project) commandFindings(path string) []finding.Finding {
	var findings []finding.Finding
	for _, c := range p.Commands(path) {
		if c.System != databaseName {
			continue
		}
		for _, problem := range c.Problems {
			at := problem.Words[0].At
			written := c.author != nil && at.Path != "" && !slices.Contains(p.layout.databases, at.Path) && !isGenerated(at.Path)
			if written || problem.Severity == finding.Information || problem.Code == nvcc.DeviceDebugDefeated && problem.Remedy != nil {
				continue
			}
			result := finding.Finding{Severity: problem.Severity, Code: problem.Code, Related: []finding.Related{{Place: c.Origin, Message: "the command is here"}}}
			if document := p.document(at); document != nil {
				result = problem.Finding(document)
				result.Related = []finding.Related{{Place: result.Place, Message: "the option is here"}}
				if c.author != nil || isGenerated(at.Path) {
					result.Fixes = nil
				}
			}
			result.Place, result.Message = finding.Place{File: path, Line: 1, Column: 1}, "In this file's compile command: "+problem.Message
			findings = append(findings, result)
		}
	}
	return distinct(findings)
}

func isGenerated(path string) bool {
	return strings.Contains(path, "/CMakeFiles/") || filepath.Base(path) == cacheName || filepath.Base(path) == databaseName && generated(filepath.Dir(path))
}

// judgeDescriptions collects the findings of every build file written by a person.
func (p *Project) judgeDescriptions() map[string][]finding.Finding {
	byFile := map[string][]finding.Finding{}
	add := func(f finding.Finding) {
		if f.File != "" && !isGenerated(f.File) && !slices.Contains(p.layout.databases, f.File) && source.KindOf(f.File) == source.Other {
			byFile[f.File] = append(byFile[f.File], f)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(p.descriptions().all())) {
		var described []Compilation
		for _, step := range p.descriptions().all()[path] {
			if compilerOf(step) != "" || source.KindOf(path) == source.CUDASource {
				described = append(described, p.compilation(step))
			}
		}
		if len(described) == 0 {
			continue
		}
		for _, c := range slices.Concat(described, p.Commands(path)) {
			for _, problem := range c.Problems {
				add(p.located(problem, c))
			}
		}
		add(p.missingInBuildFile(path, described))
		add(p.missingHostDebug(described))
	}
	for path, findings := range byFile {
		byFile[path] = distinct(findings)
	}
	return byFile
}

// located places a problem on its words, or on the command's origin when the build system supplied them.
func (p *Project) located(problem nvcc.Problem, c Compilation) finding.Finding {
	if document := p.document(problem.Words[0].At); document != nil {
		return problem.Finding(document)
	}
	if c.author != nil || problem.Severity == finding.Information {
		return finding.Finding{}
	}
	return finding.Finding{Place: c.Origin, Severity: problem.Severity, Code: problem.Code, Message: problem.Message}
}

var deviceCode = regexp.MustCompile(`\b__(global|device)__\b`)

// missingInBuildFile puts a source's missing-device-debug warning on the line that causes it.
func (p *Project) missingInBuildFile(path string, described []Compilation) finding.Finding {
	result, ok := p.MissingDeviceDebug(path)
	alreadyAsked := slices.ContainsFunc(described, func(c Compilation) bool {
		_, asked := c.Last("device-debug")
		return asked || c.step.Switch != nil
	})
	if !ok || alreadyAsked {
		return finding.Finding{}
	}
	if text, _ := source.Read(path); !deviceCode.Match(text) {
		return finding.Finding{}
	}
	result.Message = strings.Replace(result.Message, "this kernel", "its kernels", 1)
	result.Place, result.Related = result.Related[0].Place, nil
	return result
}

func (p *Project) missingHostDebug(described []Compilation) finding.Finding {
	var result finding.Finding
	for _, c := range described {
		if c.DeviceDebug() != unit.DebugFull || c.step.Spare {
			continue
		}
		problem, lacks := c.MissingHostDebug()
		if !lacks {
			return finding.Finding{}
		}
		result = p.located(problem, c)
		if _, asked := c.Last("debug"); !asked {
			result.Fixes = c.add(plan.Addition{Flags: []string{"-g"}, DebugOnly: true})
		}
	}
	return result
}

// distinct folds findings that several commands share, and those of one line about several files.
func distinct(findings []finding.Finding) []finding.Finding {
	type key struct {
		finding.Place
		code, message string
	}
	var kept []finding.Finding
	seen, others := map[key]int{}, map[int]int{}
	for _, f := range findings {
		k := key{f.Place, f.Code, f.Message}
		if f.Code == nvcc.MissingDeviceDebug {
			k.message = ""
		}
		if at, repeated := seen[k]; !repeated {
			seen[k], kept = len(kept), append(kept, f)
		} else if kept[at].Message != f.Message {
			others[at]++
		}
	}
	for at, count := range others {
		kept[at].Message += fmt.Sprintf(" The same goes for %d more of its files.", count)
	}
	finding.Sort(kept)
	return kept
}
