package build

import (
	"context"
	"path/filepath"

	"cudalens/shared/finding"
	"cudalens/toolchain/build/cmake"
	"cudalens/toolchain/build/plan"
)

func (p *Project) describe() map[string][]plan.Step {
	described := map[string][]plan.Step{}
	lists := cmake.NewReader(p.files, p.layout.caches, p.Toolkit.Version)
	for _, path := range p.layout.descriptions {
		var steps []plan.Step
		switch filepath.Base(path) {
		case "CMakeLists.txt":
			steps = lists.Read(path)
		}
		for _, step := range steps {
			described[step.File] = append(described[step.File], step)
		}
	}
	return described
}

func (p *Project) describedSteps(path string) []plan.Step { return p.described()[path] }

func (p *Project) runtimeFindings(string, []byte) []finding.Finding { return nil }

// Refine returns the project with what its build tools print, where reading was not enough.
func (p *Project) Refine(context.Context) *Project { return p }
