package lint

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cudalens/parser/lint/flow"
	"cudalens/parser/sema"
	"cudalens/parser/summary"
	"cudalens/shared/finding"
)

var copyExceedsAllocation = &Rule{
	Code: "copy-exceeds-allocation", Severity: finding.Warning,
	Summary: "A copy or fill is larger than the memory that it reads or writes.",
	Explanation: "On the device the call fails, or spoils what lies next; on the host it overruns the buffer. Correct the count, which is in " +
		"bytes, or allocate more. Sizes and offsets are compared where they are constants, or rest on one unknown, as `2 * n` and " +
		"`n + 1` do.",
	check: func(p *pass) {
		for _, transfer := range p.facts.Transfers {
			if excess, exceeds := transfer.Excess(); exceeds {
				p.reportFrom(transfer.Site, transfer.Pointer.Memory.Site, allocatedHere,
					"This %s is given %s. Correct the count, or allocate more.", transfer.Node.Name(), p.describeExcess(transfer, excess))
			}
		}
	},
}

func (p *pass) describeExcess(transfer flow.Transfer, excess flow.Amount) string {
	pointer := p.written(transfer.Pointer.Node.Range)
	bytes, bytesKnown := transfer.Bytes.Constant()
	over, overKnown := excess.Constant()
	switch {
	case bytesKnown && overKnown:
		return fmt.Sprintf("%d bytes, but %s has only %d", bytes, pointer, max(0, bytes-over))
	case overKnown:
		return fmt.Sprintf("%d bytes more than %s has", over, pointer)
	case transfer.Bytes.Factor > excess.Factor:
		ratio := float64(transfer.Bytes.Factor) / float64(transfer.Bytes.Factor-excess.Factor)
		return fmt.Sprintf("%.3g times as many bytes as %s has", ratio, pointer)
	}
	return "more bytes than " + pointer + " has"
}

const pointerSize = 8

var sizeofPointer = &Rule{
	Code: "sizeof-pointer", Severity: finding.Warning,
	Summary: "The size of a pointer is given where the size of its data is wanted.",
	Explanation: "`sizeof(p)` is 8 for any pointer, and for an array parameter too. Write `n * sizeof(*p)`. " +
		"The rule keeps quiet for arrays of " +
		"pointers, and where `sizeof(p)` or `n * sizeof(p)` happens to be right, or only allocates too much.",
	check: func(p *pass) {
		for _, transfer := range p.facts.Transfers {
			query, pointer := transfer.Bytes.PointerSize, transfer.Pointer.Node.Uncast()
			if transfer.Allocates {
				pointer = pointer.Operand(0)
			}
			if query == nil || pointer == nil || !measuresItself(query, pointer) {
				continue
			}
			element, known := pointer.Type().Elem.Size()
			total, constant := transfer.Bytes.Constant()
			isFactor := !constant || total != pointerSize
			if isFactor && (!known || element == pointerSize || element < pointerSize && transfer.Allocates) {
				continue
			}
			if !isFactor && element == pointerSize && p.isOfOneWord(transfer) {
				continue
			}
			name := p.written(pointer.Range)
			f := p.report(query.Location(), "%s is the size of a pointer, 8 bytes, and not of the data. "+
				"Multiply the number of elements by sizeof(*%s).",
				p.written(query.Range), name)
			if isFactor && pointer.Is(sema.NameExpr) && query.Operand(0) != nil {
				p.offerReplacement(f, "Use sizeof(*"+name+")", query.Range, "sizeof(*"+name+")")
			}
		}
	},
}

// isOfOneWord reports whether a call concerns memory that is only ever given as 8 bytes, such as one size_t.
func (p *pass) isOfOneWord(transfer flow.Transfer) bool {
	isWord := func(bytes flow.Amount) bool {
		n, known := bytes.Constant()
		return known && n == pointerSize
	}
	return slices.ContainsFunc(p.facts.Allocations, func(memory *flow.Allocation) bool {
		isOperand := func(t flow.Transfer) bool {
			return !t.Allocates && t.Node == transfer.Node && t.Pointer.Memory == memory
		}
		isLarger := func(size flow.Size) bool { return !isWord(size.Value.Amount) }
		return isWord(memory.Bytes) && !slices.ContainsFunc(memory.Sizes, isLarger) &&
			(memory.Node == transfer.Node || slices.ContainsFunc(p.facts.Transfers, isOperand))
	})
}

// measuresItself reports whether a sizeof is of a pointer to plain data, or of that pointer's type.
func measuresItself(query, pointer *sema.Expr) bool {
	t := pointer.Type()
	if t.Kind != sema.Pointer || t.Elem.Kind != sema.Builtin && t.Elem.Kind != sema.ClassType {
		return false
	}
	if measured := query.Operand(0); measured != nil {
		return measured.Bare().Text() == pointer.Bare().Text()
	}
	return t.Elem.Name != "void" && query.Measured().Elem.Equal(t.Elem) && !pointer.IsOp(sema.UnaryExpr, "&")
}

var memsetValue = &Rule{
	Code: "memset-value", Severity: finding.Warning,
	Summary: "`cudaMemset` is given a value that it cannot store.",
	Explanation: "It sets each byte, so 1 makes an `int` 16,843,009, and 1.0f makes a `float` 2.4e-38. Use a kernel or `thrust::fill`. " +
		"Zero, -1, and bytes written in hexadecimal such as `0x7f` are taken to be meant as patterns.",
	check: func(p *pass) {
		for _, fill := range p.facts.Fills {
			if fill.Value.Node == nil {
				continue
			}
			if problem := fillProblem(fill); problem != "" {
				p.report(fill.Value.Node.Location(), "%s sets each byte, %s. "+
					"Fill with a kernel or thrust::fill instead.", fill.Node.Name(), problem)
			}
		}
	},
}

func fillProblem(fill flow.Fill) string {
	const everyByte, largestCount = 0x01010101, 100
	written, element := fill.Value.Node, fill.Pointer.Node.Uncast().Type().Elem
	if named := written.Target(); written.Is(sema.NameExpr) && isFloating(written.Type()) && written.Type().Const && isInitialized(named) {
		written = named.Initializer()
	}
	text := written.Bare().Text()
	if isFloating(written.Type()) {
		if x, err := strconv.ParseFloat(strings.TrimRight(text, "fF"), 64); err == nil && x != 0 || err != nil && written.FromMacro() {
			return "so it cannot store a floating-point value"
		}
		return ""
	}
	n, known := fill.Value.Constant()
	stored := uint32(uint8(n)) * everyByte
	if known && (n < -128 || n > 255) && uint32(n) != stored {
		return fmt.Sprintf("so only the lowest byte of %d is used", n)
	}
	if !known || n == 0 || n == -1 || max(n, -n) > largestCount || strings.ContainsAny(text, "xX'") || element == nil || element.Kind != sema.Builtin {
		return ""
	}
	if size, _ := element.Size(); size > 1 && !isWithinOneElement(fill.Bytes, size) {
		return fmt.Sprintf("so each %s becomes 0x%s and not %d", element.Unqualified(), strings.Repeat(fmt.Sprintf("%02x", uint8(n)), int(size)), n)
	}
	return ""
}

func isInitialized(variable *sema.Entity) bool {
	return variable != nil && variable.Kind != summary.Parameter && variable.Initializer() != nil
}

// isWithinOneElement recognises a fill that sets some bytes of a number on purpose.
func isWithinOneElement(bytes flow.Amount, size int64) bool {
	n, known := bytes.Constant()
	return known && n < size
}

const freedHere = "It is freed here"

func (p *pass) whenFreed(use flow.LateUse) string {
	if use.Repeated && !use.Freed.Repeated {
		return p.lineName(use.Freed.Location()) + ", in the loop's previous round"
	}
	return p.lineName(use.Freed.Location())
}

var useAfterFree = &Rule{
	Code: "use-after-free", Severity: finding.Warning,
	Summary: "Memory is launched with, copied, filled or read after `cudaFree`.",
	Explanation: "The address faults, or belongs to a later allocation by then. Free the memory after its last use. " +
		"The rule speaks only where " +
		"every path to the use has freed it. A loop is taken to have a second round, unless its bounds or its body may end it first.",
	check: func(p *pass) {
		for _, use := range p.facts.LateUses {
			if !use.Frees {
				p.reportFrom(use.Site, use.Freed, freedHere, "%s is used after it was freed on %s. Free it after its last use.",
					p.written(use.Node.Range), p.whenFreed(use))
			}
		}
	},
}

var doubleFree = &Rule{
	Code: "double-free", Severity: finding.Warning,
	Summary: "Memory is given to `cudaFree` twice.",
	Explanation: "The second call fails, or frees a later allocation that got the same address. Remove one, or set the pointer to `nullptr` " +
		"after the first.",
	check: func(p *pass) {
		for _, use := range p.facts.LateUses {
			if use.Frees {
				p.reportFrom(use.Site, use.Freed, freedHere, "This memory was already freed on %s. "+
					"Remove one of the calls, or free the pointer that was meant.",
					p.whenFreed(use))
			}
		}
	},
}
