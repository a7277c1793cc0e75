package lint

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cudalens/parser/body"
	"cudalens/parser/lint/flow"
	"cudalens/parser/sema"
	"cudalens/parser/summary"
	"cudalens/parser/syntax"
	"cudalens/shared/finding"
	"cudalens/shared/source"
)

// A block can have usualShared bytes of shared memory on any GPU, and mostShared on the largest.
const usualShared, mostShared = 48 << 10, 227 << 10

// staticSharedLimit is the least that ptxas allows for any of a build's targets.
func staticSharedLimit(architectures []string) int64 {
	isPortable := func(name string) bool { return !strings.HasSuffix(name, "a") }
	switch {
	case len(architectures) == 0 || slices.ContainsFunc(architectures, isPortable):
		return usualShared
	case slices.ContainsFunc(architectures, func(name string) bool { return strings.HasPrefix(name, "sm_12") }):
		return 99 << 10
	}
	return mostShared
}

var staticSharedTooLarge = &Rule{
	Code: "static-shared-too-large", Severity: finding.Error,
	Summary: "A kernel declares more than 48 KB of `__shared__` memory.",
	Explanation: "The limit covers the kernel and the functions that it calls. For more, declare one `extern __shared__` array, raise " +
		"`cudaFuncAttributeMaxDynamicSharedMemorySize`, and give the size in the launch.\n\n" +
		"A build that targets only specific architectures, such as `sm_90a`, gets their larger limit. A family such as `sm_100f` does not.",
	check: func(p *pass) {
		limit := staticSharedLimit(p.Unit.Architectures)
		for _, run := range p.facts.Runs {
			var total int64
			var crossing *sema.Entity
			inSourceOrder := func(a, b *sema.Entity) int { return cmp.Compare(a.Location().Start, b.Location().Start) }
			for _, variable := range slices.SortedFunc(maps.Keys(run.StaticShared), inSourceOrder) {
				total += run.StaticShared[variable]
				if total > limit && crossing == nil {
					crossing = variable
				}
			}
			if crossing == nil || !run.Kernel.Space().Has(summary.Global) {
				continue
			}
			at := crossing.Location()
			if at.Path != p.Path {
				at = run.Node.Location()
			}
			f := p.report(at, "%s needs %d bytes of static shared memory, but the limit is %d. "+
				"Shrink it, or use extern __shared__ memory sized at the launch.", run.Kernel.Name, total, limit)
			if run.Bindings != nil {
				p.relate(f, run.Node.Location(), "With the template arguments given here")
			} else if run.Kernel.IsTemplated() {
				f.Severity = finding.Warning
			}
		}
	},
}

var dynamicSharedTooLarge = &Rule{
	Code: "dynamic-shared-too-large", Severity: finding.Warning,
	Summary: "A launch asks for more shared memory than its kernel is allowed.",
	Explanation: "Static and dynamic shared memory together may pass 48 KB only after " +
		"`cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes)`, and no GPU gives a block more than 227 KB. " +
		"Otherwise the launch fails and the kernel never runs.\n\n" +
		"The call is taken to be missing only where nothing else can make it: the kernel is private to the file or its program, and " +
		"is named only in launches, or in calls that set something else or name another instance of it.",
	check: func(p *pass) {
		for _, run := range p.facts.Runs {
			if run.Kernel != nil && len(run.Config) > 2 {
				p.checkDynamicShared(run)
			}
		}
	},
}

func (p *pass) checkDynamicShared(run *flow.Run) {
	dynamic, known := run.Config[2].Constant()
	total := dynamic
	for _, size := range run.StaticShared {
		total += size
	}
	if !known || total <= usualShared || total-dynamic > usualShared {
		return
	}
	p.volatile = true
	name, mentions := run.Kernel.Name, otherMentions(run.Kernel, run.Node.Source)
	mayOptIn := func(mention syntax.Range) bool {
		return !isOtherSetting(mention) && !isOtherInstance(mention, run.Node.Callee.Range)
	}
	switch allowed, optedIn := run.OptedIn.Constant(); {
	case total > mostShared:
		p.reportSetting(run, 2, "This launch needs %d bytes of shared memory, but no GPU gives a block more than %d. Use smaller tiles.",
			total, mostShared)
	case optedIn && dynamic > allowed && len(mentions) == 1:
		p.reportSetting(run, 2, "This launch asks for %d bytes of dynamic shared memory, but cudaFuncSetAttribute allowed %s only %d, "+
			"so it will not run. Allow as much as the launch needs.", dynamic, name, allowed)
	case !slices.ContainsFunc(mentions, mayOptIn) && p.isPrivate(run.Kernel):
		f := p.reportSetting(run, 2, "This launch needs %d bytes of shared memory, but the limit is %d until %s opts in, so it will not run. "+
			"Set cudaFuncAttributeMaxDynamicSharedMemorySize first.", total, usualShared, name)
		if s := run.Statement; s != nil && s.Parent.Is(body.Block) && run.Bindings == nil {
			p.offerStatement(f, "Opt in with cudaFuncSetAttribute", s, false, fmt.Sprintf(
				"cudaFuncSetAttribute(%s, cudaFuncAttributeMaxDynamicSharedMemorySize, %s);",
				p.written(run.Node.Callee.Range), p.written(run.Node.Config[2].Range)))
		}
	}
}

// isPrivate reports whether no other file names a kernel, as far as this one shows.
func (p *pass) isPrivate(kernel *sema.Entity) bool {
	isElsewhere := func(declaration *sema.Entity) bool { return declaration.Location().Path != p.Path }
	if source.KindOf(p.Path).IsHeader() || slices.ContainsFunc(kernel.Redeclarations(), isElsewhere) || !kernel.IsDefined() {
		return false
	}
	return kernel.Flags.Has(summary.Static) || kernel.Parent() != nil && kernel.Parent().Name == "" ||
		slices.ContainsFunc(p.functions, func(f *sema.Entity) bool { return f.Name == "main" })
}

var externSharedWithoutSize = &Rule{
	Code: "extern-shared-without-size", Severity: finding.Warning,
	Summary:     "A kernel that uses `extern __shared__` memory is launched with none.",
	Explanation: "The array's size in bytes is the third value between `<<<` and `>>>`. Left out or 0, every access is out of bounds.",
	check: func(p *pass) {
		for _, run := range p.facts.Runs {
			if run.DynamicShared == nil || len(run.Config) < 2 {
				continue
			}
			if len(run.Config) > 2 {
				if bytes, known := run.Config[2].Constant(); !known || bytes != 0 {
					continue
				}
			}
			f := p.report(configOf(run.Node).Location(), "%s uses the extern __shared__ array %s, but this launch gives it no memory. "+
				"Pass its size in bytes as the third value in <<< >>>.", run.Kernel.Name, run.DynamicShared.Name)
			p.relate(f, run.DynamicShared.Location(), run.DynamicShared.Name+" is declared here")
		}
	},
}

// configOf is the "<<<...>>>" of a launch that has something between them.
func configOf(launch *sema.Expr) syntax.Range {
	return syntax.Range{Source: launch.Source, Start: launch.Callee.End, End: launch.Config[len(launch.Config)-1].End + len(">>>")}
}

var divergentSyncthreads = &Rule{
	Code: "divergent-syncthreads", Severity: finding.Warning,
	Summary: "Only some threads of a block reach a barrier.",
	Explanation: "`__syncthreads()` and `thread_block::sync()` must be reached by the whole block. Below a condition on which its threads " +
		"differ, the kernel may hang or read memory that is not written yet. " +
		"Move the barrier out of the branch, and keep the work inside.\n\n" +
		"The rule evaluates the condition for each thread, with the block size and arguments of the launch where it knows them. " +
		"Threads that have returned are not waited for, so a barrier after an early `return` from the kernel gets only information.",
	check: func(p *pass) {
		for _, barrier := range p.facts.Barriers {
			message := "Threads of one block differ on (%s), so only some reach this barrier and the block can hang or race. " +
				"Move the barrier out of the branch."
			if barrier.AfterExit {
				message = "Threads of one block differ on (%s), and some return before this barrier. " +
					"Check that the rest read nothing that those would have written."
			}
			f := p.reportFrom(barrier.Site, barrier.Condition, "The threads of a block differ on this condition", message, p.written(barrier.Condition.Node.Range))
			if barrier.AfterExit {
				f.Severity = finding.Information
			}
		}
	},
}
