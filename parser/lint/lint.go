// Package lint finds CUDA mistakes in one file from the index alone. It reports only what is certain:
// an error is something that nvcc rejects, and a warning something that compiles and then goes wrong.
package lint

import (
	"context"
	"fmt"

	"cudalens/parser/lint/flow"
	"cudalens/parser/sema"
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

	check func(*pass)
}

// Rules lists every rule.
var Rules = []*Rule{
	hostCallFromDevice, deviceCallFromHost, hostVariableInDevice, deviceVariableInHost,
	kernelCallWithoutLaunch, launchOfNonKernel, nonVoidKernel,
	blockTooLarge, launchExceedsBounds, staticSharedTooLarge, externSharedWithoutSize, divergentSyncthreads,
	hostDerefOfDevicePointer, hostPointerToKernel, memcpyDirection, countWithoutSizeof, freeOfDevicePointer,
	needsExtendedLambda, needsRelaxedConstexpr, needsRelocatableCode, needsNewerArchitecture,
}

// pass is the checking of one file.
type pass struct {
	*sema.File
	facts   *flow.Facts
	uses    []use
	addFlag func(flag string) []finding.Fix

	rule     *Rule
	lines    map[string]*source.Lines
	findings []*finding.Finding
	// reported is the set of lines on which the current rule has a finding.
	reported map[int]bool
}

// File checks a file. addFlag returns the fixes that add a compiler flag to its build.
func File(ctx context.Context, file *sema.File, addFlag func(flag string) []finding.Fix) []finding.Finding {
	p := &pass{File: file, addFlag: addFlag, lines: map[string]*source.Lines{file.Path: source.NewLines(file.Text)}}
	p.facts = flow.Trace(ctx, file)
	if file.Unit.CUDA {
		p.uses = collectUses(ctx, file)
	}
	for _, p.rule = range Rules {
		p.reported = map[int]bool{}
		p.rule.check(p)
	}
	var findings []finding.Finding
	for _, f := range p.findings {
		findings = append(findings, *f)
	}
	finding.Sort(findings)
	return findings
}

// report adds a finding of the current rule, at most one a line, and returns it so that it can be added to.
func (p *pass) report(at source.Location, format string, args ...any) *finding.Finding {
	f := &finding.Finding{Severity: p.rule.Severity, Code: p.rule.Code, Message: fmt.Sprintf(format, args...)}
	if at.Path != p.Path {
		return f
	}
	f.Place = p.place(at)
	if !p.reported[f.Line] {
		p.reported[f.Line] = true
		p.findings = append(p.findings, f)
	}
	return f
}

// reportFrom reports a site where it meets its cause: at the call, when it lies inside a helper that was handed the cause.
func (p *pass) reportFrom(site, cause flow.Site, causeNote, format string, args ...any) *finding.Finding {
	node, certain := site.SeenFrom(cause)
	if !certain {
		return &finding.Finding{}
	}
	f := p.report(node.Location(), format, args...)
	p.relate(f, cause.Node.Location(), causeNote)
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
func (p *pass) editable(node *syntax.Node) bool {
	return node != nil && !node.FromMacro() && node.Location().Path == p.Path
}

// written returns a node as the user wrote it, for use in a message or a fix.
func (p *pass) written(node *syntax.Node) string {
	if location := node.Location(); location.Path == p.Path && location.Start < location.End {
		return string(p.Text[location.Start:location.End])
	}
	return node.Text()
}

func (p *pass) offerReplacement(f *finding.Finding, title string, node *syntax.Node, text string) {
	if p.editable(node) {
		f.Fixes = append(f.Fixes, finding.Fix{Title: title, Edits: []finding.Edit{{Place: p.place(node.Location()), Text: text}}})
	}
}

func (p *pass) insertion(path string, offset int, text string) finding.Edit {
	return finding.Edit{Place: p.place(source.Location{Path: path, Span: source.Span{Start: offset, End: offset}}), Text: text}
}
