package syntax

import (
	"strings"

	"cudalens/parser/preproc"
)

// class sorts keywords by how they are rendered and skipped.
type class uint8

const (
	// specifier is left out of the rendered text.
	specifier class = iota + 1
	// attribute is left out with its parenthesised operands.
	attribute
	// statement starts one.
	statement
	builtinType
	// stray is a character that C++ does not use.
	stray
)

var (
	final    = preproc.Intern("final")
	override = preproc.Intern("override")

	classes = func() (table [preproc.FirstName]class) {
		for c, words := range map[class]string{
			specifier: `static extern inline constexpr consteval constinit virtual friend mutable register thread_local typename template
				__host__ __device__ __global__ __shared__ __constant__ __managed__ __forceinline__ __noinline__ __inline_hint__
				__grid_constant__ __restrict__`,
			attribute:   "alignas __attribute__ __declspec __launch_bounds__ __align__ __cluster_dims__ __maxnreg__",
			statement:   "if else for while do switch try case return break continue goto",
			builtinType: "void bool char char8_t char16_t char32_t wchar_t short int long signed unsigned float double __int128 auto",
			stray:       "@ ` \\ # ## '",
		} {
			for word := range strings.FieldsSeq(words) {
				table[preproc.Intern(word)] = c
			}
		}
		return table
	}()

	// standIns are spellings that the grammar knows, for keywords that it does not.
	standIns = map[preproc.Sym]string{
		preproc.Intern("wchar_t"):  "char",
		preproc.Intern("__int128"): "long",
		preproc.Intern("typeid"):   "sizeof",
		preproc.Intern("alignof"):  "sizeof",
		preproc.Intern("->*"):      "*",
		preproc.Intern(".*"):       "*",
	}
)

// IsBuiltinType reports whether a symbol is a keyword such as int, unsigned or auto.
func IsBuiltinType(sym preproc.Sym) bool {
	return sym < preproc.FirstName && classes[sym] == builtinType
}

// isUpper reports whether a name is written as macros are.
func isUpper(name preproc.Sym) bool { return strings.ToUpper(name.String()) == name.String() }
