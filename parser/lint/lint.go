// Package lint finds CUDA mistakes in one file from the index alone. It reports only what is certain:
// an error is something that nvcc rejects, and a warning something that compiles and then goes wrong.
package lint

import (
	"context"
	"fmt"
	"slices"

	"cudalens/parser/body"
	"cudalens/parser/lint/flow"
	"cudalens/parser/sema"
	"cudalens/parser/simulate"
	"cudalens/parser/syntax"
	"cudalens/shared/finding"
	"cudalens/shared/source"
)

// Rule is one kind of mistake. Its text is Markdown, from which its page in docs/rules is generated.
type Rule struct {
	Code     string
	Severity finding.Severity
	Summary  string
	// Explanation says why it is a mistake, what to do, and where the rule keeps quiet.
	Explanation string
	// OnRequest marks a cost, which Costs reports and File does not.
	OnRequest bool

	check func(*pass)
}

// Rules lists every rule.
var Rules = []*Rule{
	undeclaredName, unknownMember, argumentCount, impossibleConversion, assignmentToConst, redeclaredVariable, misplacedJump, unusedVariable,
	hostCallFromDevice, deviceCallFromHost, hostVariableInDevice, deviceVariableInHost,
	kernelCallWithoutLaunch, launchOfNonKernel, nonVoidKernel,
	blockTooLarge, gridTooLarge, emptyLaunch, launchExceedsBounds, uncheckedLaunch,
	staticSharedTooLarge, dynamicSharedTooLarge, externSharedWithoutSize, divergentSyncthreads,
	hostDerefOfDevicePointer, hostPointerToKernel, memcpyDirection, countWithoutSizeof, freeOfDevicePointer,
	copyExceedsAllocation, sizeofPointer, memsetValue, useAfterFree, doubleFree,
	sharedMemoryRace, globalMemoryRace, indexOutOfBounds, indexOverflow, warpMaskMismatch,
	bankConflict, uncoalescedAccess, doubleLiteral,
	needsExtendedLambda, needsRelaxedConstexpr, needsRelocatableCode, needsNewerArchitecture,
}

// pass is one job's run of the rules. Each rule looks at what concerns it, of which most jobs have nothing.
type pass struct {
	*checker
	*result

	// declarations are the file's outermost ones, for the job that checks what lies outside functions.
	declarations []*sema.Entity
	// function is the one being checked, with what it uses.
	function *body.Function
	uses     []use
	// names are the identifiers in the job's text that have no certain meaning, or have template arguments.
	names []*sema.Name
	facts *flow.Facts
	// kernels are the overloads that were run, and simulated what that showed.
	kernels   []*simulate.Kernel
	simulated simulate.Report
	// refusals are the offsets of the findings that a launch will not run.
	refusals []int

	rule     *Rule
	reported []*finding.Finding
}

func (p *pass) runRules() {
	for _, rule := range Rules {
		p.rule = rule
		if !rule.OnRequest {
			rule.check(p)
		}
	}
	for _, f := range p.reported {
		p.result.findings = append(p.result.findings, *f)
	}
}

// File checks a file. addFlag returns the fixes that add a compiler flag to its build.
func File(ctx context.Context, file *sema.File, addFlag func(flag string) []finding.Fix) []finding.Finding {
	c := newChecker(ctx, file, addFlag)
	c.job(jobKey{task: "declarations"}, func(p *pass) {
		p.declarations, p.names = file.Declarations(), c.namesOutsideFunctions()
	})
	c.checkFunctions()
	c.traceFunctions()
	c.runKernels()
	c.checkLaunches()
	return c.finish()
}

// checkFunctions runs the rules that look at one function at a time.
func (c *checker) checkFunctions() {
	compiled := c.compiledFunctions()
	for i, function := range c.functions {
		c.job(jobKey{"function", i, compiled[i]}, func(p *pass) {
			p.function = p.body(function, nil)
			if p.function != nil {
				p.names, p.uses = c.NamesIn(c.ctx, function.BodyRange()), p.collectUses(compiled[i])
			}
		})
	}
}

// traceFunctions runs the rules that follow values, from each function that no other has followed to its end.
func (c *checker) traceFunctions() {
	finished, steps := map[int]bool{}, 0
	for _, root := range flow.Roots(c.File) {
		if finished[c.ordinals[root]] || steps > flow.MaxFileSteps {
			continue
		}
		result := c.job(jobKey{task: "trace", function: c.ordinals[root]}, func(p *pass) {
			p.facts = flow.Trace(c.ctx, root, p.body)
			p.reached, p.steps = c.ordinalsOf(p.facts.Finished), p.facts.Steps
		})
		steps += result.steps
		for _, function := range result.reached {
			finished[function] = true
		}
	}
}

// runKernels runs the rules that need a kernel's threads. An edit spares the kernels that neither run it nor are launched by it.
func (c *checker) runKernels() {
	plan := simulate.Of(c.File)
	for _, name := range plan.Names {
		c.job(jobKey{task: fmt.Sprint("run ", name, c.ordinalsOf(plan.Users(name)), plan.AwaitsScan)}, func(p *pass) {
			p.kernels = plan.Kernels(c.ctx, name)
			for _, user := range plan.Users(name) {
				p.body(user, nil)
			}
			for _, kernel := range p.kernels {
				report := kernel.Run(c.ctx)
				p.simulated.Add(report)
				p.volatile = p.volatile || slices.ContainsFunc(kernel.Launches, func(l *simulate.Launch) bool { return l.FromOtherFile })
				for _, tree := range slices.Concat(kernel.Host, report.Read) {
					p.body(tree.Entity, tree.Bindings)
				}
			}
		})
	}
}

// report adds a finding of the current rule, and returns it so that it can be added to.
func (p *pass) report(at source.Location, format string, args ...any) *finding.Finding {
	f := &finding.Finding{Severity: p.rule.Severity, Code: p.rule.Code, Message: fmt.Sprintf(format, args...)}
	if at.Path != p.Path {
		return f
	}
	f.Place = p.place(at)
	p.reported = append(p.reported, f)
	return f
}

// reportFrom reports a site where it meets its cause: at the call, when it lies inside a helper that was handed the cause.
func (p *pass) reportFrom(site, cause flow.Site, causeNote, format string, args ...any) *finding.Finding {
	node, certain := site.SeenFrom(cause)
	if !certain {
		return &finding.Finding{}
	}
	f := p.report(node.Location(), format, args...)
	p.relate(f, cause.Location(), causeNote)
	if node != site.Node {
		p.relate(f, site.Node.Location(), "It happens here")
	}
	return f
}

func (p *pass) relate(f *finding.Finding, at source.Location, note string) {
	if place := p.place(at); place.File != "" {
		f.Related = append(f.Related, finding.Related{Place: place, Message: note})
	}
}

func (p *pass) place(at source.Location) finding.Place {
	if p.lines[at.Path] == nil {
		text, err := p.Snapshot.Text(at.Path)
		if err != nil {
			return finding.Place{}
		}
		p.lines[at.Path] = source.NewLines(text)
	}
	return finding.PlaceOf(at.Path, p.lines[at.Path], at.Span)
}

// editable reports whether a node is written out in this file, as opposed to produced by a macro.
func (p *pass) editable(node syntax.Range) bool {
	return node.Start < node.End && !node.FromMacro() && node.Location().Path == p.Path
}

// written returns a node as the user wrote it, for use in a message or a fix.
func (p *pass) written(node syntax.Range) string {
	if location := node.Location(); location.Path == p.Path && location.Start < location.End {
		return string(p.Text[location.Start:location.End])
	}
	return node.Text()
}

func (p *pass) offerReplacement(f *finding.Finding, title string, node syntax.Range, text string) {
	if p.editable(node) {
		f.Fixes = append(f.Fixes, finding.Fix{Title: title, Edits: []finding.Edit{{Place: p.place(node.Location()), Text: text}}})
	}
}

func (p *pass) insertion(path string, offset int, text string) finding.Edit {
	return finding.Edit{Place: p.place(source.Location{Path: path, Span: source.Span{Start: offset, End: offset}}), Text: text}
}
