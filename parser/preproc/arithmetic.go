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
