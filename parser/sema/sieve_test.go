package sema_test

import (
	"fmt"
	"strings"
	"testing"

	"cudalens/parser/sema"
	"cudalens/shared/source"
)

// Each use of pick or Pick means the declaration on the line with the same comment. MANY stands for others that fit no call.
const candidates = `
struct Base {}; struct Derived : Base {}; struct Source {}; struct Target { Target(Source); }; struct Exact {};
struct Converts { operator Exact() const; }; enum Colour { red }; enum Other { other }; struct Pointee {}; struct Count { Count(int); };
template <class T> struct Box {}; template <int N> struct Tag {};
template <class T, class U = void> struct Pick {}; // primary
MANY
void pick(const Base &); // base
void pick(Target); // constructor
void pick(Exact); // operator
void pick(Colour); // enum
void pick(long, long); // number
void pick(Count, Exact); // counted
void pick(Exact, Pointee *, Exact); // null
template <class T> void pick(Box<T>); // deduced
template <class... T> void pick(Exact, Exact, Exact, T...); // pack
template <class T> struct Pick<Box<T>> {}; // partial
template <> struct Pick<Box<int>> {}; // full
template <class T> struct Pick<T *, int> {}; // pointer
namespace far { struct Thing {};
MANY
void pick(Thing); // associated
}
void uses(Derived derived, Source source, Converts converts, Exact exact, far::Thing thing) {
  pick(derived); // base
  pick(source); // constructor
  pick(converts); // operator
  pick(red); // enum
  pick(other, 'c'); // number
  pick(7, exact); // counted
  pick(exact, 0, exact); // null
  pick(Box<Exact>()); // deduced
  pick(exact, exact, exact, 1, 2); // pack
  pick(thing); // associated
  Pick<Exact> a; // primary
  Pick<Box<char>> b; // partial
  Pick<Box<int>> c; // full
  Pick<Exact *, int> d; // pointer
}
`

func TestManyCandidatesChangeNoAnswer(t *testing.T) {
	for _, count := range []int{0, 200} {
		text := strings.Replace(candidates, "MANY", repeated(count, "void pick(Tag<%[1]d>); template <> struct Pick<Tag<%[2]d>> {};"), 1)
		text = strings.Replace(text, "MANY", repeated(count, "void pick(Tag<%d>, Tag<%d>);"), 1)
		comment := func(offset int) string {
			line, _, _ := strings.Cut(text[offset:], "\n")
			return line[strings.LastIndex(line, " ")+1:]
		}
		var got, want []string
		file := open(t, snapshotOf("/nowhere").WithText("/nowhere/a.cpp", []byte(text)), "/nowhere/a.cpp")
		for use := range file.Uses(t.Context(), source.Span{Start: strings.Index(text, "void uses"), End: len(text)}) {
			if strings.EqualFold(use.Name, "pick") {
				got, want = append(got, fmt.Sprint(comment(use.Entity.Location().Start), use.Certainty)), append(want, fmt.Sprint(comment(use.Start), sema.Exact))
			}
		}
		if len(want) != 14 || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("among %d others:\ngot  %v\nwant %v", count, got, want)
		}
	}
}
