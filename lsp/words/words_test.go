package words

import (
	"testing"

	"cudalens/parser/preproc"
)

func FuzzSplit(f *testing.F) {
	for _, seed := range []string{"k<<<1, 2>>>(a->b); // c", `R"x(a")x" '\`, "#define A \\\r\n 1'000 /* open", "\uFEFF\"é\xff", `R"`, "/*\r*/ // a\rb"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		end, read := 0, preproc.WithLineFeeds(text)
		for _, word := range Split(text) {
			if word.Start < end || word.End <= word.Start || word.Text != string(read[word.Start:word.End]) {
				t.Fatalf("after offset %d comes %+v", end, word)
			}
			end = word.End
		}
	})
}

func TestMatch(t *testing.T) {
	for typed, want := range map[string]int{
		"cudaMalloc": Whole, "cudaM": Prefix, "": Prefix, "cudam": LoosePrefix, "malloc": Inside, "cmal": Scattered, "ll": NoMatch, "free": NoMatch,
	} {
		if got := Match(typed, "cudaMalloc"); got != want {
			t.Errorf("%q: got %d, want %d", typed, got, want)
		}
	}
}
