package build

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"cudalens/shared/bug"
	"cudalens/shared/finding"
	"cudalens/shared/source"
	"cudalens/toolchain/build/cmake"
	"cudalens/toolchain/build/makefile"
	"cudalens/toolchain/build/msbuild"
	"cudalens/toolchain/build/plan"
	"cudalens/toolchain/build/script"
	"cudalens/toolchain/nvcc"
)

// descriptions is what the build files written by people say, by source file.
type descriptions struct {
	// likeliest is enough to know what the code means; all adds the other configurations.
	likeliest map[string][]plan.Step
	all       func() map[string][]plan.Step
	// roots lists, for each build file that starts a build, the steps that it gave.
	roots map[string][]plan.Step
}

func (p *Project) describe() *descriptions {
	d := &descriptions{likeliest: map[string][]plan.Step{}, roots: map[string][]plan.Step{}}
	lists := cmake.NewReader(p.files, p.layout.caches, p.Toolkit)
	var deferred []func() []plan.Step
	for _, path := range p.layout.descriptions {
		d.roots[path] = guarded(func() []plan.Step {
			switch name := filepath.Base(path); {
			case name == "CMakeLists.txt":
				steps, others := lists.Read(path)
				deferred = append(deferred, others)
				return steps
			case name == "setup.py":
				return script.ReadSetup(p.files, path)
			case name == "meson.build":
				return script.ReadMeson(p.files, path)
			case filepath.Ext(name) == ".vcxproj":
				return msbuild.Read(p.files, path)
			}
			return makefile.Read(p.files, path, p.exportsInto(path))
		})
	}
	// A Visual Studio project beside another build is for another machine, so it comes last.
	for _, foreign := range []bool{false, true} {
		for _, path := range p.layout.descriptions {
			for _, step := range d.roots[path] {
				if earlier := d.likeliest[step.File]; step.Foreign == foreign {
					step.Spare = step.Spare || foreign && len(earlier) > 0 && !earlier[0].Foreign
					d.likeliest[step.File] = append(earlier, step)
				}
			}
		}
	}
	d.all = sync.OnceValue(func() map[string][]plan.Step {
		all := maps.Clone(d.likeliest)
		for _, others := range deferred {
			for _, step := range guarded(others) {
				all[step.File] = append(slices.Clip(all[step.File]), step)
			}
		}
		return all
	})
	return d
}

// guarded keeps a bug in one reader from costing the rest of the project.
func guarded(read func() []plan.Step) []plan.Step {
	defer bug.Recover(nil)
	return read()
}

// exportsInto reports whether a makefile in a folder above may hand variables down to this one.
func (p *Project) exportsInto(path string) bool {
	return slices.ContainsFunc(p.layout.descriptions, func(other string) bool {
		if other == path || !slices.Contains(makefileNames, filepath.Base(other)) || !source.Within(filepath.Dir(other), path) {
			return false
		}
		document := p.files.Read(other)
		return document != nil && makefile.HandsDown(document.Text)
	})
}

func (p *Project) describedSteps(path string) []plan.Step {
	if steps := p.descriptions().all()[path]; len(steps) > 0 || len(p.recorded[path]) > 0 {
		return steps
	}
	return p.runtimeSteps(path)
}

// maxNeighbours bounds the sources that are searched for the program that compiles a file with NVRTC.
const maxNeighbours = 200

// runtimeSteps looks, in a CUDA file's folder and the one above, for a program that compiles it at run time.
func (p *Project) runtimeSteps(path string) (steps []plan.Step) {
	if source.KindOf(path) != source.CUDASource {
		return nil
	}
	for _, dir := range []string{filepath.Dir(path), filepath.Dir(filepath.Dir(path))} {
		if !source.Within(p.settings.Root, dir) {
			break
		}
		for _, step := range p.runtime.get(dir, func() []plan.Step { return p.runtimeStepsIn(dir) }) {
			if step.File == path {
				steps = append(steps, step)
			}
		}
	}
	return steps
}

func (p *Project) runtimeStepsIn(dir string) (steps []plan.Step) {
	programs := p.files.Glob(dir, "*.{cpp,cc,cxx,c,py}")
	for _, program := range programs[:min(len(programs), maxNeighbours)] {
		if text, _ := source.Read(program); script.UsesNVRTC(text) && p.files.Read(program) != nil {
			steps = append(steps, script.ReadNVRTC(p.files.Read(program))...)
		}
	}
	return steps
}

// runtimeFindings judges the NVRTC option lists in a program's source.
func (p *Project) runtimeFindings(path string, text []byte) (findings []finding.Finding) {
	if text == nil {
		text, _ = source.Read(path)
	}
	if !script.UsesNVRTC(text) {
		return nil
	}
	document := nvcc.NewDocument(path, text)
	for _, step := range script.ReadNVRTC(document) {
		c := Compilation{Command: nvcc.Parse(hostDialect(), nvcc.Invocation{Words: step.Words, Dir: step.Dir}), step: step}
		for _, problem := range c.Problems {
			findings = append(findings, problem.Finding(document))
		}
		if problem, ok := c.MissingDeviceDebug("The code that NVRTC compiles here"); ok && problem.Remedy == nil && c.Accepted() {
			findings = append(findings, finding.Finding{
				Place: document.Place(step.Origin.Span), Severity: finding.Information, Code: problem.Code,
				Message: strings.Replace(problem.Message, "this kernel", "its kernels", 1), Fixes: p.debugFixes(c, problem),
			})
		}
	}
	return distinct(findings)
}
