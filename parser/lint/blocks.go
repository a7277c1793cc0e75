package lint

import (
	"cudalens/parser/lint/flow"
	"cudalens/parser/simulate"
	"cudalens/shared/finding"
)

const maxBlockDepth = 64

var blockTooLarge = &Rule{
	Code: "block-too-large", Severity: finding.Warning,
	Summary: "A launch asks for a larger block than any GPU runs.",
	Explanation: "A block holds at most 1024 threads, and at most 64 along `z`. The launch compiles, fails with " +
		"`cudaErrorInvalidConfiguration`, and the kernel never runs. Use smaller blocks and more of them.",
	check: func(p *pass) {
		for _, run := range p.facts.Runs {
			threads, known := blockThreads(run)
			if !known {
				continue
			}
			if threads > flow.MaxBlockThreads {
				p.reportSetting(run, 1, "This block has %d threads, but the limit is %d, so the kernel will not run. "+
					"Use smaller blocks and more of them.", threads, flow.MaxBlockThreads)
			} else if depth, _ := run.Config[1].Dims()[2].Constant(); depth > maxBlockDepth {
				p.reportSetting(run, 1, "This block is %d threads deep in z, but the limit is %d, so the kernel will not run. "+
					"Put the long side on x.", depth, maxBlockDepth)
			}
		}
	},
}

var gridTooLarge = &Rule{
	Code: "grid-too-large", Severity: finding.Warning,
	Summary: "A launch asks for a larger grid than any GPU runs.",
	Explanation: "A grid holds at most 2,147,483,647 blocks along `x`, and 65,535 along `y` and `z`. The launch compiles, fails, and the " +
		"kernel never runs. Put the long side on `x`, or let each block loop over several.",
	check: func(p *pass) {
		for _, run := range p.facts.Runs {
			for axis, side := range sidesOf(run, 0) {
				if blocks, known := side.Constant(); known && blocks > simulate.MaxGrid[axis] {
					p.reportSetting(run, 0, "This grid has %d blocks along %c, but the limit is %d, so the kernel will not run. "+
						"Put the long side on x, or loop in the kernel.", blocks, "xyz"[axis], simulate.MaxGrid[axis])
				}
			}
		}
	},
}

var emptyLaunch = &Rule{
	Code: "empty-launch", Severity: finding.Warning,
	Summary: "A launch has no blocks, or no threads in a block.",
	Explanation: "Each side of the grid and the block must be at least 1, or the launch fails and leaves an error for a later call to " +
		"report. The usual cause is `n / threads` for a small `n`: round up with `(n + threads - 1) / threads`.",
	check: func(p *pass) {
		for _, run := range p.facts.Runs {
			for setting, what := range []string{"grid has %d blocks", "block has %d threads"} {
				for axis, side := range sidesOf(run, setting) {
					if n, known := side.Constant(); known && n <= 0 {
						p.reportSetting(run, setting, "This "+what+" along %c, so the launch fails. "+
							"Make each side at least 1: round a division up, or skip the launch.", n, "xyz"[axis])
					}
				}
			}
		}
	},
}

// sidesOf returns the x, y and z of a launch's grid, which is setting 0, or of its block.
func sidesOf(run *flow.Run, setting int) (sides [3]flow.Value) {
	if len(run.Config) < 2 {
		return sides
	}
	return run.Config[setting].Dims()
}

var launchExceedsBounds = &Rule{
	Code: "launch-exceeds-bounds", Severity: finding.Warning,
	Summary: "A launch has more threads in a block than the kernel's `__launch_bounds__` allow.",
	Explanation: "The compiler budgeted registers for the stated number of threads, so a larger launch fails and the kernel never runs. " +
		"Launch fewer threads, or raise the bound.",
	check: func(p *pass) {
		for _, run := range p.facts.Runs {
			threads, known := blockThreads(run)
			if !known || run.Kernel == nil {
				continue
			}
			if bound, bounded := p.LaunchBound(run.Kernel, run.Bindings); bounded && bound > 0 && threads > bound {
				f := p.reportSetting(run, 1, "This block has %d threads, but the __launch_bounds__ of %s allow %d, "+
					"so the kernel will not run. Launch fewer threads or raise the bound.", threads, run.Kernel.Name, bound)
				p.relate(f, run.Kernel.Location(), "The bound is set here")
			}
		}
	},
}

func blockThreads(run *flow.Run) (int64, bool) {
	if len(run.Config) < 2 {
		return 0, false
	}
	dims := run.Config[1].Dims()
	y, yKnown := dims[1].Constant()
	z, zKnown := dims[2].Constant()
	threads, known := dims[0].Times(y).Times(z).Constant()
	return threads, known && yKnown && zKnown
}

// reportSetting reports one of the values between <<< and >>>.
func (p *pass) reportSetting(run *flow.Run, setting int, format string, args ...any) *finding.Finding {
	f := p.report(run.Config[setting].Node.Location(), format, args...)
	if caller := run.Caller(); caller != nil {
		p.relate(f, caller.Location(), "When called from here")
	}
	return f
}
