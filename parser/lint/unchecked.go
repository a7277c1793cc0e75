package lint

import (
	"regexp"
	"slices"
	"strings"

	"cudalens/parser/body"
	"cudalens/parser/lint/flow"
	"cudalens/parser/sema"
	"cudalens/parser/summary"
	"cudalens/shared/finding"
)

const launchCheck = `if (cudaError_t error = cudaGetLastError()) printf("The launch failed: %s\n", cudaGetErrorString(error));`

var includesStdio = regexp.MustCompile(`#\s*include\s*<(cstdio|stdio\.h)>`)

var uncheckedLaunch = &Rule{
	Code: "unchecked-launch", Severity: finding.Hint,
	Summary: "A program in which a launch fails never asks whether its launches ran.",
	Explanation: "A launch returns nothing, and a later `cudaDeviceSynchronize` or `cudaMemcpy` need not report that it was refused. Call " +
		"`cudaGetLastError` after it, as the quick fix does.\n\n" +
		"Many correct programs never check, so the rule speaks only in a function where one launch has a warning that it will not run, " +
		"and marks the others. The file must define `main`, and nothing that it uses may call `cudaGetLastError` or " +
		"`cudaPeekAtLastError`, as Thrust and CUB do, or be defined in another source.",
	check: func(p *pass) {
		if len(p.refusals) == 0 || p.mayAskForErrors() {
			return
		}
		for _, refusal := range p.refusals {
			if tree := p.body(p.FunctionAt(refusal), nil); tree != nil {
				p.reportLaunchesBeside(tree, refusal)
			}
		}
	},
}

// checkLaunches runs the rule that rests on what the others found.
func (c *checker) checkLaunches() {
	if !slices.ContainsFunc(c.functions, func(f *sema.Entity) bool { return f.Name == "main" }) {
		return
	}
	refusing := []string{blockTooLarge.Code, gridTooLarge.Code, emptyLaunch.Code, launchExceedsBounds.Code, dynamicSharedTooLarge.Code}
	c.job(jobKey{task: "launches"}, func(p *pass) {
		p.volatile = true
		for _, f := range c.findings {
			if at := f.Span(c.lines[c.Path]).Start; slices.Contains(refusing, f.Code) && c.FunctionAt(at) != nil {
				p.refusals = append(p.refusals, at)
			}
		}
	})
}

func (p *pass) reportLaunchesBeside(tree *body.Function, refusal int) {
	for launch := range tree.Exprs() {
		if !launch.Is(sema.LaunchExpr) || slices.ContainsFunc(p.refusals, launch.Location().Contains) {
			continue
		}
		f := p.report(launch.Callee.Location(), "Nothing checks this launch, so it could fail unnoticed, as the one on line %d does. "+
			"Call cudaGetLastError() after it.", p.lines[p.Path].Line(refusal)+1)
		if s := tree.StmtOf(launch); s != nil && s.Expr == launch && s.Parent.Is(body.Block) {
			p.offerStatement(f, "Check with cudaGetLastError", s, true, launchCheck)
			p.includePrintf(f)
		}
	}
}

func (p *pass) includePrintf(f *finding.Finding) {
	if len(f.Fixes) > 0 && !includesStdio.Match(p.Text) {
		include := p.insertion(p.Path, p.lines[p.Path].Span(0).Start, "#include <cstdio>"+p.lines[p.Path].Newline())
		f.Fixes[0].Edits = slices.Insert(f.Fixes[0].Edits, 0, include)
	}
}

// mayAskForErrors follows everything that the file's functions name. Code that cannot be seen may ask.
func (p *pass) mayAskForErrors() bool {
	pending, seen := slices.Clone(p.functions), map[*sema.Entity]bool{}
	for len(pending) > 0 {
		used := pending[0]
		pending = pending[1:]
		if used == nil || seen[used] {
			continue
		}
		seen[used] = true
		switch {
		case flow.IsSystem(p.File, used):
			if asksForErrors(used.QualifiedName()) {
				return true
			}
		case used.Kind == summary.Class:
			pending = slices.Concat(pending, used.Members(), used.Bases())
		case used.Kind.IsObject():
			pending = append(pending, used.Type().Unref().Entity)
		case used.Kind.IsFunction() && used.Space().Has(summary.Host):
			named, isComplete := namedIn(p.body(used, nil))
			if !isComplete {
				return true
			}
			pending = append(pending, named...)
		}
	}
	return false
}

func asksForErrors(name string) bool {
	library, _, _ := strings.Cut(name, "::")
	return slices.Contains([]string{"cudaGetLastError", "cudaPeekAtLastError", "thrust", "cub"}, library)
}

// namedIn returns what a function names, and the classes of its values.
func namedIn(tree *body.Function) (named []*sema.Entity, isComplete bool) {
	if tree == nil {
		return nil, false
	}
	for s := range tree.Root.All() {
		if s.Is(body.Opaque) {
			return nil, false
		}
	}
	for e := range tree.Exprs() {
		if e.Is(sema.OpaqueExpr) || e.Is(sema.CallExpr) && e.Name().Likely() == nil {
			return nil, false
		}
		named = append(named, e.Name().Likely(), e.Type().Unref().Entity)
	}
	return named, true
}
