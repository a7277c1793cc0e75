package values

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
)

type numberClass int

const (
	signed numberClass = iota
	unsigned
	boolean
	character
	floating
	// narrow is a floating-point format of under 32 bits, which the debugger may know only as a struct of bits.
	narrow
)

// number is how a numeric type is stored.
type number struct {
	class numberClass
	size  int
	// exponent counts a narrow format's exponent bits; finite marks one without infinities.
	exponent int
	finite   bool
}

var (
	half     = number{class: narrow, size: 2, exponent: 5}
	bfloat16 = number{class: narrow, size: 2, exponent: 8}
	e4m3     = number{class: narrow, size: 1, exponent: 4, finite: true}
	e5m2     = number{class: narrow, size: 1, exponent: 5}
	e8m0     = number{class: narrow, size: 1, exponent: 8, finite: true}
	byteType = &cType{kind: numeric, name: "unsigned char", number: number{class: unsigned, size: 1}}
)

var numbers = map[string]number{
	"bool": {class: boolean, size: 1}, "_Bool": {class: boolean, size: 1}, "char": {class: character, size: 1},
	"signed char": {size: 1}, "short": {size: 2}, "int": {size: 4}, "long": {size: 8}, "long long": {size: 8},
	"unsigned char": byteType.number, "unsigned short": {class: unsigned, size: 2}, "unsigned int": {class: unsigned, size: 4},
	"unsigned long": {class: unsigned, size: 8}, "unsigned long long": {class: unsigned, size: 8}, "unsigned": {class: unsigned, size: 4},
	"float": {class: floating, size: 4}, "double": {class: floating, size: 8},
	"__half": half, "__nv_bfloat16": bfloat16, "__nv_fp8_e4m3": e4m3, "__nv_fp8_e5m2": e5m2, "__nv_fp8_e8m0": e8m0,
}

// cutlassNumbers count only as structs, since a program may use the same names for typedefs.
var cutlassNumbers = map[string]number{"half_t": half, "bfloat16_t": bfloat16, "float_e4m3_t": e4m3, "float_e5m2_t": e5m2}

// packs are the types that hold several narrow numbers in one integer.
var packs = map[string]struct {
	of    number
	count int
}{
	"__nv_fp8x2_e4m3": {e4m3, 2}, "__nv_fp8x4_e4m3": {e4m3, 4},
	"__nv_fp8x2_e5m2": {e5m2, 2}, "__nv_fp8x4_e5m2": {e5m2, 4},
	"__nv_fp8x2_e8m0": {e8m0, 2}, "__nv_fp8x4_e8m0": {e8m0, 4},
}

// unsignedTypes name an integer by its size.
var unsignedTypes = map[int]string{1: "unsigned char", 2: "unsigned short", 4: "unsigned int", 8: "unsigned long"}

func (n number) bits(data []byte) uint64 {
	var word [8]byte
	copy(word[:], data[:n.size])
	return binary.LittleEndian.Uint64(word[:])
}

func (n number) format(bits uint64) string {
	unused := 64 - 8*n.size
	integer := int64(bits<<unused) >> unused
	switch n.class {
	case unsigned:
		return strconv.FormatUint(bits, 10)
	case boolean:
		if bits <= 1 {
			return strconv.FormatBool(bits == 1)
		}
	case character:
		if bits < 0x80 {
			return fmt.Sprintf("%d %q", integer, rune(bits))
		}
	case floating:
		if n.size == 4 {
			return formatFloat(float64(math.Float32frombits(uint32(bits))), 32)
		}
		return formatFloat(math.Float64frombits(bits), 64)
	case narrow:
		return formatFloat(n.widen(bits), 32)
	}
	return strconv.FormatInt(integer, 10)
}

// reformat brings what the debugger printed for a number into the form that format gives.
func (n number) reformat(printed string) string {
	first, _, _ := strings.Cut(printed, " ")
	if n.class == floating || n.class == narrow {
		width := max(32, 8*n.size)
		if value, err := strconv.ParseFloat(first, width); err == nil {
			return formatFloat(value, width)
		}
		if strings.Contains(first, "nan") {
			return "nan"
		}
	} else if value, err := strconv.ParseInt(first, 10, 64); err == nil && n.size == 1 {
		return n.format(uint64(uint8(value)))
	}
	return printed
}

// formatFloat gives the shortest text that reads back as the same value.
func formatFloat(value float64, width int) string {
	switch size := math.Abs(value); {
	case math.IsNaN(value):
		return "nan"
	case math.IsInf(value, 0):
		return strings.TrimPrefix(strings.ToLower(fmt.Sprint(value)), "+")
	case size == 0 || size >= 1e-4 && size < 1e9:
		return strconv.FormatFloat(value, 'f', -1, width)
	}
	return strconv.FormatFloat(value, 'g', -1, width)
}

// widen decodes a narrow float.
func (n number) widen(bits uint64) float64 {
	if n == e8m0 {
		if bits == 0xff {
			return math.NaN()
		}
		return math.Ldexp(1, int(bits)-127)
	}
	fractionBits := 8*n.size - 1 - n.exponent
	fullExponent, fullFraction := uint64(1)<<n.exponent-1, uint64(1)<<fractionBits-1
	exponent, fraction := bits>>fractionBits&fullExponent, bits&fullFraction
	sign := 1 - 2*float64(bits>>(8*n.size-1)&1)
	switch {
	case exponent == fullExponent && !n.finite && fraction == 0:
		return math.Inf(int(sign))
	case exponent == fullExponent && (!n.finite || fraction == fullFraction):
		return math.NaN()
	case exponent == 0:
		exponent = 1
	default:
		fraction |= fullFraction + 1
	}
	return sign * math.Ldexp(float64(fraction), int(exponent)-int(fullExponent/2)-fractionBits)
}

// nearest encodes a value in a narrow format, rounding ties to even. It fails for a value outside the format's range.
func (n number) nearest(value float64) (uint64, error) {
	best, distance, largest := uint64(0), math.Inf(1), 0.0
	for bits := range uint64(1) << (8 * n.size) {
		candidate := n.widen(bits)
		if candidate == value || math.IsNaN(candidate) && math.IsNaN(value) {
			return bits, nil
		}
		if gap := math.Abs(candidate - value); gap < distance || gap == distance && bits%2 == 0 && best%2 == 1 {
			best, distance = bits, gap
		}
		if candidate > largest && !math.IsInf(candidate, 0) {
			largest = candidate
		}
	}
	if math.Abs(value) > largest {
		return 0, fmt.Errorf("%g is too large for this type; give a value up to %g", value, largest)
	}
	return best, nil
}

// dtype is NumPy's name for the type, or for what a narrow float is widened to.
func (n number) dtype() string {
	switch n.class {
	case boolean:
		return "bool"
	case narrow:
		return "float32"
	case floating:
		return fmt.Sprint("float", 8*n.size)
	case unsigned:
		return fmt.Sprint("uint", 8*n.size)
	}
	return fmt.Sprint("int", 8*n.size)
}
