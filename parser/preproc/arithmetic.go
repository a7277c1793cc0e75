package preproc

import (
	"strconv"
	"strings"
)

// ParseInteger reads an integer or character literal.
func ParseInteger(text string) (int64, bool) {
	if strings.HasSuffix(text, "'") {
		_, quoted, _ := strings.Cut(text[:len(text)-1], "'")
		if quoted == `\0` {
			return 0, true
		}
		character, _, rest, err := strconv.UnquoteChar(quoted, '\'')
		return int64(character), err == nil && rest == ""
	}
	digits := strings.TrimRight(strings.ReplaceAll(text, "'", ""), "uUlLzZ")
	value, err := strconv.ParseUint(digits, 0, 64)
	return int64(value), err == nil
}

// Truth is 1 for true and 0 for false.
func Truth(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

// Unary applies a prefix operator.
func Unary(operator string, a int64) (int64, bool) {
	switch operator {
	case "!":
		return Truth(a == 0), true
	case "-":
		return -a, true
	case "~":
		return ^a, true
	}
	return a, operator == "+"
}

// Binary applies an infix operator. It fails where C++ leaves the result undefined.
func Binary(operator string, a, b int64) (int64, bool) {
	apply, known := binaryOperators[operator]
	if !known || b == 0 && (operator == "/" || operator == "%") || uint64(b) > 63 && (operator == "<<" || operator == ">>") {
		return 0, false
	}
	return apply.to(a, b), true
}

// Precedence ranks an infix operator, from 1 for "||" upwards. It is zero for anything else.
func Precedence(operator string) int { return binaryOperators[operator].precedence }

var binaryOperators = map[string]struct {
	precedence int
	to         func(a, b int64) int64
}{
	"||": {1, func(a, b int64) int64 { return Truth(a != 0 || b != 0) }},
	"&&": {2, func(a, b int64) int64 { return Truth(a != 0 && b != 0) }},
	"|":  {3, func(a, b int64) int64 { return a | b }},
	"^":  {4, func(a, b int64) int64 { return a ^ b }},
	"&":  {5, func(a, b int64) int64 { return a & b }},
	"==": {6, func(a, b int64) int64 { return Truth(a == b) }},
	"!=": {6, func(a, b int64) int64 { return Truth(a != b) }},
	"<":  {7, func(a, b int64) int64 { return Truth(a < b) }},
	">":  {7, func(a, b int64) int64 { return Truth(a > b) }},
	"<=": {7, func(a, b int64) int64 { return Truth(a <= b) }},
	">=": {7, func(a, b int64) int64 { return Truth(a >= b) }},
	"<<": {8, func(a, b int64) int64 { return a << b }},
	">>": {8, func(a, b int64) int64 { return a >> b }},
	"+":  {9, func(a, b int64) int64 { return a + b }},
	"-":  {9, func(a, b int64) int64 { return a - b }},
	"*":  {10, func(a, b int64) int64 { return a * b }},
	"/":  {10, func(a, b int64) int64 { return a / b }},
	"%":  {10, func(a, b int64) int64 { return a % b }},
}

// evaluator computes an expanded #if condition. Names and mistakes count as zero.
type evaluator struct {
	tokens []Token
	depth  int
}

func (e *evaluator) take(sym Sym) bool {
	if len(e.tokens) == 0 || e.tokens[0].Sym != sym {
		return false
	}
	e.tokens = e.tokens[1:]
	return true
}

func (e *evaluator) conditional() int64 {
	condition := e.binary(1)
	if e.depth > MaxNesting || !e.take('?') {
		return condition
	}
	e.depth++
	yes := e.conditional()
	e.take(':')
	no := e.conditional()
	if e.depth--; condition != 0 {
		return yes
	}
	return no
}

func (e *evaluator) binary(lowest int) int64 {
	left := e.operand()
	for len(e.tokens) > 1 {
		operator, width := e.tokens[0].Sym.String(), 1
		if operator == ">" && e.tokens[1].Sym == '>' {
			operator, width = ">>", 2
		}
		precedence := Precedence(operator)
		if precedence < lowest {
			break
		}
		e.tokens = e.tokens[width:]
		left, _ = Binary(operator, left, e.binary(precedence+1))
	}
	return left
}

func (e *evaluator) operand() (value int64) {
	if len(e.tokens) == 0 || e.depth > MaxNesting {
		e.tokens = nil
		return 0
	}
	first := e.tokens[0].Sym
	e.tokens = e.tokens[1:]
	e.depth++
	switch {
	case first == '(':
		value = e.conditional()
		e.take(')')
	case first.IsLiteral():
		value, _ = ParseInteger(first.String())
	case first.IsWord():
		value = Truth(first.String() == "true")
		if len(e.tokens) > 0 && e.tokens[0].Sym == '(' {
			e.tokens = e.tokens[min(closingParen(e.tokens, 0)+1, len(e.tokens)):]
		}
	default:
		value, _ = Unary(first.String(), e.operand())
	}
	e.depth--
	return value
}
