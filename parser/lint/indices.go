package lint

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"cudalens/parser/body"
	"cudalens/parser/sema"
	"cudalens/parser/simulate"
	"cudalens/parser/summary"
	"cudalens/shared/finding"
	"cudalens/shared/source"
)

var indexOutOfBounds = &Rule{
	Code: "index-out-of-bounds", Severity: finding.Warning,
	Summary: "A thread reads or writes outside an array, dynamic shared memory, or an allocation of known size.",
	Explanation: "The access faults, or quietly spoils its neighbours. A grid that is rounded up to whole blocks has spare threads, " +
		"which need a guard such as `if (i >= n) return;`. The quick fix adds it where the index is a variable, a parameter holds the " +
		"length, and the kernel has no barrier that the spare threads must reach.\n\n" +
		"An index that passes the end of its row, but stays within the array, is not reported." + seeSimulation,
	check: func(p *pass) {
		for _, overrun := range p.simulated.Overruns {
			if step, isHere := overrun.Site.In(p.Path); isHere && !p.isSizeReported(overrun.Origin) {
				f := p.report(step.Expr.Location(), "%s %s %s", who(overrun.Witness), verbs[overrun.Mode], describeOverrun(overrun))
				p.relate(f, overrun.Origin, "The size is set here")
				p.relateWitness(f, overrun.Witness)
				p.offerGuard(f, overrun)
			}
		}
	},
}

// isSizeReported reports whether an allocation already has a finding for its size, of which an overrun is only the result.
func (p *pass) isSizeReported(allocation source.Location) bool {
	return allocation.Path == p.Path && slices.ContainsFunc(p.checker.findings, func(f finding.Finding) bool {
		return (f.Code == countWithoutSizeof.Code || f.Code == sizeofPointer.Code) && allocation.Contains(f.Span(p.lines[p.Path]).Start)
	})
}

func who(w simulate.Witness) string {
	if w.Grid.Count() > 1 {
		return fmt.Sprintf("Thread %s of block %s", w.Thread, w.InBlock)
	}
	return "Thread " + w.Thread
}

func describeOverrun(o *simulate.Overrun) string {
	guesses := describeGuesses(o.Run)
	switch {
	case o.InBytes:
		return fmt.Sprintf("byte %d of memory that holds %d bytes%s. Correct or guard the index, or allocate more.", o.Index, o.Bytes, guesses)
	case o.Dynamic:
		return fmt.Sprintf("element %d of dynamic shared memory, but the launch gives %d bytes, which hold %d%s. "+
			"Pass more bytes as the third value in <<< >>>, or correct the index.", o.Index, o.Bytes, o.Length, guesses)
	case o.Element != "":
		return fmt.Sprintf("%s, but the array has %s elements%s. Correct or guard the index, or enlarge the array.", o.Element, o.Declared, guesses)
	}
	return fmt.Sprintf("element %d of memory that holds %d (%d bytes)%s. "+
		"Correct or guard the index, or allocate more.", o.Index, o.Length, o.Bytes, guesses)
}

// offerGuard adds "if (i >= n) return;" after the declaration of i.
func (p *pass) offerGuard(f *finding.Finding, o *simulate.Overrun) {
	access, tree := o.Site[0].Expr, body.Of(o.Kernel, o.Bindings)
	index, lengths := access.Operand(1), o.ParametersHolding(o.Length)
	isPlain := access.Is(sema.SubscriptExpr) && index.Is(sema.NameExpr) && len(o.Site) == 1
	if !isPlain || o.Space != simulate.Global || o.Index < 0 || len(lengths) != 1 || o.Cooperates {
		return
	}
	for e := range tree.Root.Exprs() {
		if e.Parent.Operand(0) == e && e.Target() == index.Target() && !e.Parent.Is(sema.BinaryExpr, sema.DeclarationExpr, sema.CastExpr) {
			return // The index changes on the way.
		}
	}
	for _, s := range tree.Root.List {
		declares := func(e *sema.Expr) bool { return e.Target() == index.Target() }
		if s.Kind == body.Simple && s.Expr.Is(sema.DeclarationExpr) && slices.ContainsFunc(s.Expr.Operands, declares) {
			guard := fmt.Sprintf("if (%s >= %s) return;", index.Text(), lengths[0])
			p.offerStatement(f, "Insert "+guard, s, true, guard)
		}
	}
}

var indexOverflow = &Rule{
	Code: "index-overflow", Severity: finding.Warning,
	Summary: "An index is computed in 32 bits, and does not fit.",
	Explanation: "`blockIdx.x * blockDim.x` is a 32-bit product, whatever it is assigned to, and an `int` holds half as much again. " +
		"Widen one factor first, as in `(size_t)blockIdx.x * blockDim.x`, and keep the result in 64 bits.\n\n" +
		"It is a warning where a launch is that large and the index is used, or compared with a larger limit. It is a hint where no launch says, but the kernel compares the " +
		"product with a 64-bit parameter, and so is meant for such sizes.",
	check: func(p *pass) {
		for _, overflow := range p.simulated.Overflows {
			if step, isHere := overflow.Site.In(p.Path); isHere {
				f := p.report(step.Expr.Location(), "%s computes %d here in 32 bits, and goes on with %d instead. "+
					"Compute and keep the index in size_t.",
					who(overflow.Witness), overflow.Exact, overflow.Became)
				p.relateWitness(f, overflow.Witness)
				p.offerWidening(f, overflow.Site[0].Expr)
			}
		}
		var products []*sema.Expr
		for _, kernel := range p.kernels {
			if !kernel.IsSized() {
				products = append(products, narrowProducts(p.body(kernel.Entity, nil))...)
			}
		}
		for _, product := range products {
			f := p.report(product.Location(), "This product is made in 32 bits before it is widened, so it wraps in a grid of more than "+
				"4,294,967,296 threads. Cast a factor to size_t.")
			f.Severity = finding.Hint
			p.offerWidening(f, product)
		}
	},
}

func isWide(t *sema.Type) bool { return t.Kind == sema.Builtin && strings.HasSuffix(t.Name, "long") }

// offerWidening casts a product's first factor, if the result goes into 64 bits.
func (p *pass) offerWidening(f *finding.Finding, product *sema.Expr) {
	user := product
	for user.Is(sema.BinaryExpr) {
		user = user.Parent
	}
	if product.IsOp(sema.BinaryExpr, "*") && (isWide(user.Type()) || user.Is(sema.SubscriptExpr)) {
		factor := product.Operand(0)
		for factor.IsOp(sema.BinaryExpr, "*") && !factor.Parenthesized {
			factor = factor.Operand(0)
		}
		p.offerReplacement(f, "Multiply in 64 bits", factor.Range, "(size_t)"+p.written(factor.Range))
	}
}

// narrowProducts finds "size_t i = blockIdx.x * blockDim.x + ...; if (i < n)" for a 64-bit n.
func narrowProducts(kernel *body.Function) (products []*sema.Expr) {
	if kernel == nil {
		return nil
	}
	narrow := map[*sema.Entity]*sema.Expr{}
	for e := range kernel.Root.Exprs() {
		if e.Is(sema.VariableExpr) && isWide(e.Type()) && e.Operand(0).IsOp(sema.BinaryExpr, "+") {
			narrow[e.Target()] = gridProduct(e.Operand(0))
		}
		product, limit := narrow[e.Operand(0).Target()], e.Operand(1).Target()
		if e.IsOp(sema.BinaryExpr, "<", ">=") && product != nil && limit != nil && limit.Kind == summary.Parameter && isWide(limit.Type()) {
			products = append(products, product)
		}
	}
	return products
}

func gridProduct(sum *sema.Expr) *sema.Expr {
	for _, term := range sum.Operands {
		isNarrowProduct := term.IsOp(sema.BinaryExpr, "*") && term.Type().Name == "unsigned int"
		if isNarrowProduct && strings.Contains(term.Text(), "blockIdx.x") {
			return term
		}
	}
	return nil
}

var warpMaskMismatch = &Rule{
	Code: "warp-mask-mismatch", Severity: finding.Warning,
	Summary: "The mask of a shuffle, vote or `__syncwarp` disagrees with the lanes that call it.",
	Explanation: "Each lane that calls must be named in the mask, and each named lane that has not left the kernel must call. Otherwise " +
		"the result is undefined, and the warp may hang. Inside a branch, take the mask from `__ballot_sync(0xffffffff, condition)` before " +
		"the branch, or move the call out of it.\n\n" +
		"Lanes that are missing from a `__syncwarp`, or that may arrive at the same function in another arm, are not reported. Nor are " +
		"those that have skipped to the end of the kernel, unless what a shuffle read from them is stored." + seeSimulation,
	check: func(p *pass) {
		for _, fault := range p.simulated.Masks {
			step, isHere := fault.Site.In(p.Path)
			if !isHere {
				continue
			}
			call, guesses := fault.Site[0].Expr, describeGuesses(fault.Run)
			message := fmt.Sprintf("Thread %s calls %s as lane %d, but the mask %#x leaves that lane out%s. Name all the lanes that call: %#x.",
				fault.Thread, call.Name(), fault.Lane, fault.Mask, guesses, fault.Arriving)
			if fault.Absent {
				message = fmt.Sprintf("The mask %#x of thread %s names lane %d, which does not reach this %s: only %s, %#x, do%s. "+
					"Call it in every named lane, or take the mask from __ballot_sync before the branch.",
					fault.Mask, fault.Thread, fault.Lane, call.Name(),
					finding.Plural(bits.OnesCount32(fault.Arriving), "lane"), fault.Arriving, guesses)
			}
			f := p.report(step.Expr.Location(), "%s", message)
			p.relateWitness(f, fault.Witness)
			if mask := call.Operand(0); mask.Is(sema.LiteralExpr) && bits.OnesCount32(fault.Arriving) == simulate.WarpSize {
				p.offerReplacement(f, "Name the whole warp", mask.Range, "0xffffffff")
			}
		}
	},
}
