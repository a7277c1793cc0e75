package preproc_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cudalens/parser/preproc"
	"cudalens/shared/source"
	"cudalens/shared/unit"
	"cudalens/toolchain/tooltest"
)

// noFiles is an empty disk, and a store that passes each segment through its stored form.
type noFiles struct{ t testing.TB }

func (noFiles) Stat(string) (string, source.Stamp) { return "", source.Stamp{} }
func (noFiles) Read(string) ([]byte, error)        { return nil, nil }
func (noFiles) Guess(_, _ string) string           { return "" }

func (n noFiles) Segment(_ preproc.Digest, _ func(*preproc.Segment) bool, build func() *preproc.Segment) *preproc.Segment {
	data, err := build().MarshalBinary()
	tooltest.Must(n.t, err)
	segment := &preproc.Segment{}
	tooltest.Must(n.t, segment.UnmarshalBinary(data))
	return segment
}

func run(t testing.TB, text string, cuda bool) *preproc.Result {
	return preproc.Run(preproc.Config{Unit: unit.Unit{Path: "/a.cu", CUDA: cuda}, Files: noFiles{t}, Store: noFiles{t}}, []byte(text))
}

func words(tokens []preproc.Token) (list []string) {
	for _, t := range tokens {
		list = append(list, t.Sym.String())
	}
	return list
}

const expansions = `
#define SELF SELF + 1
#define PING(x) PONG(x) ping
#define PONG(x) PING(x) pong
#define CAT(a, b) a##b
#define XCAT(a, b) CAT(a, b)
#define STR(x) #x
#define XSTR(x) STR(x)
#define LOG(format, ...) log(format, ##__VA_ARGS__)
#define NAMED(format, rest...) log(format, rest)
#define OPT(a, ...) f(a __VA_OPT__(, __VA_ARGS__))
#define THREE(a, b, c) a##b##c
#define EMPTY
#define DEFER(m) m EMPTY
#define EXPAND(...) __VA_ARGS__
#define ONE() 1
#define N 4
#define CALLER STR
SELF PING(0) CAT(N, 2) XCAT(N, 2) STR(N  + "q") XSTR(N) CAT(<, <=) CAT(, x) CAT(x, )
LOG("a") LOG("a", 1, (2, 3)) NAMED(f, 1, 2) OPT(1) OPT(1, 2) THREE(, , z) THREE(x, , z) THREE(1, ., 5)
DEFER(ONE)() EXPAND(DEFER(ONE)()) ONE ; CALLER (y) CAT(ON, E)()
EXPAND(a
#ifdef N
, b
#endif
)
#define LONG 1 /* spans
lines */ + \
2 // not this
LONG R"x(N )" // )x" 1'000 'N' "a\"N" .5e+3f
#if N * 2 == 8 && (1 ? -1 < 0 : 0) && !defined MISSING && defined(N) && 0x10 >> 2 == 4 && 'a' == 97
yes
#elif 1
no
#endif
#if 0
don't "#endif"
/*
#else */
#  if 1
#  else
#  endif
#elif MISSING
no
#else
yes
#endif
#pragma push_macro("N")
#undef N
N
#pragma pop_macro("N")
N
`

func TestExpansionAgreesWithTheCompiler(t *testing.T) {
	dir := tooltest.Project(t, map[string]string{"a.cpp": expansions})
	want := words(run(t, tooltest.Run(t, dir, tooltest.Need(t, "gcc"), "-E", "-P", "-w", "-std=gnu++20", "a.cpp"), false).Tokens)
	for name, text := range map[string]string{"plain": expansions, "CRLF and mark": "\uFEFF" + strings.ReplaceAll(expansions[1:], "\n", "\r\n")} {
		if diff := cmp.Diff(want, words(run(t, text, false).Tokens)); diff != "" {
			t.Errorf("%s (-gcc +ours):\n%s", name, diff)
		}
	}
}

func TestBothSidesAreLive(t *testing.T) {
	const text = `
#ifdef __CUDA_ARCH__
#define FAST 1
#endif
#if FAST
device;
#else
host;
#endif
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600
older;
#endif
#ifdef __CUDA_ARCH__
open {
#else
unread {
#endif
#if 0
inactive
#endif
}`
	got := map[string]preproc.Side{}
	for _, token := range run(t, text, true).Tokens {
		if token.Sym.IsName() {
			got[token.Sym.String()] = token.Side()
		}
	}
	want := map[string]preproc.Side{"device": preproc.Device, "host": preproc.Host, "older": preproc.Device, "open": preproc.Device}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAUseKnowsWhenTheHostWouldExpandItOtherwise(t *testing.T) {
	const text = `
#ifdef __CUDA_ARCH__
#define PICK(host, device) device
#else
#define PICK(host, device) host
#endif
#define THROUGH PICK(a, b)
#define PLAIN c
THROUGH PLAIN`
	got := map[string]bool{}
	for _, use := range run(t, text, true).MacroUses {
		got[use.Macro.Name] = use.DiffersOnHost
	}
	if !got["THROUGH"] || got["PLAIN"] {
		t.Errorf("got %v", got)
	}
}

func FuzzRun(f *testing.F) {
	for line := range strings.SplitSeq(expansions, "#if") {
		f.Add("#if" + line)
	}
	f.Add(expansions)
	f.Fuzz(func(t *testing.T, text string) {
		result := run(t, text, true)
		for i, token := range result.Tokens {
			at := result.Location(i, i+1)
			if at.Start > at.End || at.End > len(text) || !token.Expanded() && text[at.Start:at.End] != token.Sym.String() {
				t.Fatalf("the token %q is placed at %v", token.Sym, at.Span)
			}
		}
	})
}
