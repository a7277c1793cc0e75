package build

import (
	"path/filepath"
	"strings"

	"cudalens/shared/finding"
	"cudalens/shared/source"
	"cudalens/toolchain/build/plan"
	"cudalens/toolchain/build/script"
	"cudalens/toolchain/nvcc"
)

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
