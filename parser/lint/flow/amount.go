package flow

import (
	"fmt"
	"slices"
	"strings"
)

// Amount is Factor times the unknown quantity named by Term, plus a number: (n + 1) * 4 is 4 times n, plus 4.
// A constant is a Factor with no Term. The zero Amount is unknown.
type Amount struct {
	Factor int64
	Term   string
	plus   int64
	valid  bool
}

const maxTermLength = 200

func exactly(n int64) Amount { return Amount{Factor: n, valid: true} }

// Constant returns the amount if it is a known number.
func (a Amount) Constant() (int64, bool) { return a.Factor, a.valid && a.Term == "" }

// Equals reports whether two amounts are sure to be the same.
func (a Amount) Equals(b Amount) bool { return a.valid && a == b }

// isPositive takes the unknown quantity to be at least 1.
func (a Amount) isPositive() bool { return a.valid && a.Factor > 0 && a.Factor+a.plus > 0 }

// Times scales the amount.
func (a Amount) Times(factor int64) Amount { return a.product(exactly(factor)) }

func (a Amount) product(b Amount) Amount {
	if a.Term != "" && b.Term != "" {
		a, b = a.asOneTerm(), b.asOneTerm()
	}
	factor := a.Factor * b.Factor
	if !a.valid || !b.valid || len(a.Term)+len(b.Term) > maxTermLength || a.Factor != 0 && factor/a.Factor != b.Factor {
		return Amount{}
	}
	terms := strings.Fields(a.Term + " " + b.Term)
	slices.Sort(terms)
	return Amount{factor, strings.Join(terms, " "), a.plus*b.Factor + b.plus*a.Factor, true}
}

// asOneTerm makes a sum such as n + 1 an unknown quantity of its own.
func (a Amount) asOneTerm() Amount {
	if a.plus == 0 {
		return a
	}
	return Amount{Factor: 1, Term: fmt.Sprintf("(%d*%s%+d)", a.Factor, strings.ReplaceAll(a.Term, " ", "*"), a.plus), valid: true}
}

// sum is unknown for two different unknown quantities.
func (a Amount) sum(b Amount) Amount {
	if a.Term == "" {
		a, b = b, a
	}
	switch {
	case !a.valid || !b.valid:
		return Amount{}
	case a.Term == b.Term && a.Factor+b.Factor == 0:
		return exactly(a.plus + b.plus)
	case a.Term == b.Term:
		return Amount{a.Factor + b.Factor, a.Term, a.plus + b.plus, true}
	case b.Term == "":
		return Amount{a.Factor, a.Term, a.plus + b.Factor, true}
	}
	return Amount{}
}

func (a Amount) minus(b Amount) Amount { return a.sum(b.Times(-1)) }
