package simulate

// A block is often computed from an argument, as in "k<<<rows, min(width, 1024)>>>(width)". Guesses for the two must agree, so host code
// keeps how one unknown number was made from another.

// formula is an operator applied to an unknown number and a constant.
type formula struct {
	operator      string
	symbol        int32
	constant      int64
	constantFirst bool
	// depth counts the operators back to the root.
	depth int
}

// formulas has those of a run, by the symbol of their result.
type formulas map[int32]formula

// mostRoot is the largest number that is tried for what a block is computed from, through at most longestFormula operators.
const mostRoot, longestFormula = 1 << 14, 8

// derive gives the result of an operator a symbol, if a formula describes it.
func (h *host) derive(result value, operator string, a, b value) value {
	f := formula{operator: operator, constantFirst: a.isNumber()}
	if f.constantFirst {
		a, b = b, a
	}
	constant, isConstant := b.constant()
	f.symbol, f.constant, f.depth = a.symbol, constant, h.formulas[a.symbol].depth+1
	if a.kind != unknown || a.symbol <= 0 || !isConstant || operations[operator].compares || f.depth > longestFormula {
		return result
	}
	h.symbols++
	h.formulas[h.symbols] = f
	result.symbol, result.width = h.symbols, a.width.common(b.width)
	return result
}

// rootOf returns the symbol that another was computed from, or else that one.
func (all formulas) rootOf(symbol int32) int32 {
	for all[symbol].symbol != 0 {
		symbol = all[symbol].symbol
	}
	return symbol
}

// apply computes a symbol from the value of its root.
func (all formulas) apply(symbol int32, root int64) int64 {
	f, isDerived := all[symbol]
	if !isDerived {
		return root
	}
	if f.constantFirst {
		return operations[f.operator].apply(f.constant, all.apply(f.symbol, root))
	}
	return operations[f.operator].apply(all.apply(f.symbol, root), f.constant)
}

// solve finds a value of its root for which a symbol comes to a number, or else nearest below it. It prefers a power of two, as kernels do.
func (all formulas) solve(symbol int32, wanted int64) (best int64) {
	for root := int64(mostRoot); root > 0; root /= 2 {
		if all.apply(symbol, root) == wanted {
			return root
		}
	}
	var nearest int64
	for root := int64(mostRoot); root > 0 && nearest != wanted; root-- {
		n := all.apply(symbol, root)
		if n > nearest && n <= wanted {
			best, nearest = root, n
		}
	}
	return best
}

// fit returns the block nearest to a guess that a launch can have, and what its unknown numbers then are. The block is empty if there is none.
func (l *Launch) fit(guess Dims) (block Dims, equal map[int32]int64) {
	block, equal = guess, map[int32]int64{}
	for axis, symbol := range l.blockSymbols {
		if symbol <= 0 {
			continue
		}
		root := l.formulas.rootOf(symbol)
		if equal[root] == 0 {
			equal[root] = l.formulas.solve(symbol, guess[axis])
		}
		block[axis] = l.formulas.apply(symbol, equal[root])
		if equal[root] == 0 || block[axis] <= 0 || block[axis] > MaxThreads {
			return Dims{}, nil
		}
	}
	for symbol := range l.formulas {
		root := equal[l.formulas.rootOf(symbol)]
		if root != 0 {
			equal[symbol] = l.formulas.apply(symbol, root)
		}
	}
	return block, equal
}
