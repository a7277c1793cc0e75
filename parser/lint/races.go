package lint

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cudalens/parser/body"
	"cudalens/parser/sema"
	"cudalens/parser/simulate"
	"cudalens/shared/finding"
	"cudalens/shared/source"
)

const seeSimulation = "\n\n[How kernels are run](../rules.md#how-kernels-are-run) says where the rule keeps quiet."

var sharedMemoryRace = &Rule{
	Code: "shared-memory-race", Severity: finding.Warning,
	Summary: "Two threads touch the same `__shared__` element, one of them writing, with no barrier between.",
	Explanation: "Threads run in no fixed order, even within a warp, so the result changes from run to run. Put `__syncthreads()` between " +
		"the two accesses, or `__syncwarp()` where one warp is left. A buffer that a loop refills needs a second barrier, at the end of " +
		"each round. Threads that add to one element need `atomicAdd`.\n\n" +
		"The quick fix offers a barrier only after running the block with it, and seeing that all threads reach it and the race is gone. " +
		"Threads that store the same value are not reported." + seeSimulation,
	check: func(p *pass) { p.reportRaces(simulate.Shared) },
}

var globalMemoryRace = &Rule{
	Code: "global-memory-race", Severity: finding.Warning,
	Summary: "Several threads update one address in global memory with no atomic.",
	Explanation: "`x += v` is a load and then a store, so updates that overlap are lost. Use `atomicAdd`, as the quick fix does, or add up " +
		"within the block first. Other races in global memory are not sought." + seeSimulation,
	check: func(p *pass) { p.reportRaces(simulate.Global) },
}

var verbs = map[simulate.Mode]string{
	simulate.Read: "reads", simulate.Write: "writes", simulate.Atomic: "atomically updates", simulate.Update: "updates",
}

func (p *pass) reportRaces(space simulate.Space) {
	for _, race := range p.simulated.Races {
		if race.Space != space {
			continue
		}
		step, isHere := race.Site.In(p.Path)
		if !isHere {
			continue
		}
		message := p.describeRace(race)
		if race.InLaterBlock() && race.Earlier.InBlock == race.InBlock {
			message = "In block " + race.InBlock + ", " + continued(message)
		}
		if race.ForSomeData {
			message = "For some input, " + continued(message)
		}
		f := p.report(step.Expr.Location(), "%s", message)
		if earlier := race.Earlier; race.Mode != simulate.Update {
			p.relate(f, earlier.Site[0].Expr.Location(), fmt.Sprintf("Thread %s %s it here", earlier.Thread, verbs[earlier.Mode]))
		}
		p.relateWitness(f, race.Witness)
		if race.Mode == simulate.Update {
			p.offerAtomic(f, race.Site[0])
		} else if repair := race.Repair; repair != nil {
			p.offerStatement(f, "Insert "+barrierOf(repair), repair.Stmt, repair.After, barrierOf(repair)+";")
		}
	}
}

func continued(sentence string) string { return strings.ToLower(sentence[:1]) + sentence[1:] }

func (p *pass) describeRace(race *simulate.Race) string {
	earlier, conditions := race.Earlier, describeGuesses(race.Run)
	if race.Mode == simulate.Update {
		who := fmt.Sprintf("Threads %s and %s", earlier.Thread, race.Thread)
		if earlier.InBlock != race.InBlock {
			who = fmt.Sprintf("Thread %s of block %s and thread %s of block %s", earlier.Thread, earlier.InBlock, race.Thread, race.InBlock)
		}
		return fmt.Sprintf("%s both update %s%s, so an update can be lost. Use an atomic if each should count, or let one thread do it.",
			who, race.Element, conditions)
	}
	remedy := "Order them with a barrier that all threads reach, or use an atomic."
	if race.Repair != nil {
		remedy = "Put " + barrierOf(race.Repair) + " between them."
	}
	return fmt.Sprintf("Thread %s %s %s, which thread %s %s on %s, with no barrier between%s. %s",
		race.Thread, verbs[race.Mode], race.Element, earlier.Thread, verbs[earlier.Mode], p.lineName(earlier.Site[0].Expr.Location()),
		conditions, remedy)
}

func (p *pass) lineName(at source.Location) string {
	name := fmt.Sprint("line ", p.place(at).Line)
	if at.Path != p.Path {
		name += " of " + filepath.Base(at.Path)
	}
	return name
}

func describeGuesses(run *simulate.Run) string {
	if assumed := run.Assumptions(); assumed != "" {
		return " (taking " + assumed + ")"
	}
	return ""
}

// relateWitness points to the launch, and to the access itself where the finding stands at a call that leads to it.
func (p *pass) relateWitness(f *finding.Finding, w simulate.Witness) {
	if at := w.Site[0].Expr.Location(); at.Path != p.Path {
		p.relate(f, at, "It happens here")
	} else if len(w.Site) > 1 {
		p.relate(f, w.Site[1].Expr.Location(), "When called from here")
	}
	if w.Expr != nil {
		p.relate(f, w.Expr.Location(), "In this launch")
	}
}

func barrierOf(repair *simulate.Repair) string {
	if repair.Warp {
		return "__syncwarp()"
	}
	return "__syncthreads()"
}

// offerStatement inserts a statement before or after another: on a line of its own, if that one has its lines to itself.
func (p *pass) offerStatement(f *finding.Finding, title string, beside *body.Stmt, after bool, text string) {
	if !p.editable(beside.Range) {
		return
	}
	lines, span := p.lines[p.Path], beside.Span()
	firstLine, lastLine := lines.Line(span.Start), lines.Line(span.End)
	indent, rest := string(p.Text[lines.Span(firstLine).Start:span.Start]), string(p.Text[span.End:lines.Span(lastLine).End])
	code, _, _ := strings.Cut(rest, "//")
	newline := lines.Newline()
	var edit finding.Edit
	switch standsAlone := strings.TrimSpace(indent+code) == ""; {
	case standsAlone && after:
		edit = p.insertion(p.Path, lines.Span(lastLine).End, newline+indent+text)
	case standsAlone:
		// A #pragma unroll must stay next to its loop.
		for firstLine > 0 && strings.HasPrefix(strings.TrimSpace(lines.Text(firstLine-1)), "#pragma") {
			firstLine--
		}
		edit = p.insertion(p.Path, lines.Span(firstLine).Start, indent+text+newline)
	case after:
		edit = p.insertion(p.Path, span.End, " "+text)
	default:
		edit = p.insertion(p.Path, span.Start, text+" ")
	}
	f.Fixes = append(f.Fixes, finding.Fix{Title: title, Edits: []finding.Edit{edit}})
}

func (p *pass) offerAtomic(f *finding.Finding, step simulate.Step) {
	target, update := step.Expr, step.Expr.Parent
	t := target.Type()
	hasAtomic := slices.Contains([]string{"int", "unsigned int", "unsigned long long", "float", "double"}, t.Name) && !t.Volatile
	if !hasAtomic || update.Parent != nil || !p.editable(target.Range) {
		return
	}
	amount := "1"
	// With an integer target, atomicAdd would round a fraction before adding it, and not after.
	if update.Op == "+=" && (isFloating(t) || update.Operand(1).Type().Kind == sema.Builtin && !isFloating(update.Operand(1).Type())) {
		amount = p.written(update.Operand(1).Range)
	} else if update.Op != "++" {
		return
	}
	address := "&" + p.written(target.Range)
	if target.IsOp(sema.UnaryExpr, "*") {
		address = p.written(target.Operand(0).Range)
	}
	p.offerReplacement(f, "Use atomicAdd", update.Range, fmt.Sprintf("atomicAdd(%s, %s)", address, amount))
}

func isFloating(t *sema.Type) bool { return t.Name == "float" || t.Name == "double" }
