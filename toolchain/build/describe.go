package build

import (
	"context"

	"cudalens/shared/finding"
	"cudalens/toolchain/build/plan"
)

func (p *Project) describe() map[string][]plan.Step { return nil }

func (p *Project) describedSteps(path string) []plan.Step { return p.described()[path] }

func (p *Project) runtimeFindings(string, []byte) []finding.Finding { return nil }

// Refine returns the project with what its build tools print, where reading was not enough.
func (p *Project) Refine(context.Context) *Project { return p }
