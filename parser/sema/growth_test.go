package sema_test

import (
	"fmt"
	"testing"

	"cudalens/shared/source"
)

// BenchmarkManyOfOneKind resolves every name of a file in which one construct is repeated.
func BenchmarkManyOfOneKind(b *testing.B) {
	for _, kind := range []struct{ name, before, each, after string }{
		{"overloads", "struct T0 {};", "struct T%[2]d {}; void f(T%[2]d) { f(T%[1]d()); }\n", ""},
		{"specializations", "template <int> struct S { int v; };", "template <> struct S<%[2]d> { int v; }; int a%[2]d = S<%[1]d>().v;\n", ""},
		{"members", "struct S { int m0;", "int m%[2]d; int f%[2]d() { return m%[1]d; }\n", "};"},
		{"enumerators", "enum E { e0,", "e%[2]d = e%[1]d + 1,\n", "};"},
		{"macros", "int x0;\n", "#define M%[2]d x%[1]d\nint x%[2]d = M%[2]d;\n", ""},
		{"namespaces", "namespace n0 { int v; }", "namespace n%[2]d { int v = n%[1]d::v; } using namespace n%[2]d;\n", ""},
		{"locals", "void f(int a0) {", "int a%[2]d = a%[1]d;\n", "}"},
		{"terms", "int a; int f() { return a", " + a * %[1]d", "; }"},
	} {
		for _, count := range []int{1000, 10_000} {
			text := []byte(kind.before + repeated(count, kind.each) + kind.after)
			b.Run(fmt.Sprint(kind.name, "/", count), func(b *testing.B) {
				for b.Loop() {
					for use := range open(b, snapshotOf("/nowhere").WithText("/nowhere/a.cpp", text), "/nowhere/a.cpp").Uses(b.Context(), source.Span{End: len(text)}) {
						if use.Entity == nil {
							b.Fatalf("%s at %d is not resolved", use.Name, use.Start)
						}
					}
				}
			})
		}
	}
}
