package formats_test

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"cudalens/toolchain/report/formats"
	"cudalens/toolchain/tooltest"
)

func recorded(t testing.TB, name string) string {
	return tooltest.Read(t, tooltest.Path("reports", name))
}

func read(t testing.TB, input io.Reader) *formats.Report {
	var r formats.Report
	if err := r.Read("report", input, formats.NoRank); err != nil && !errors.Is(err, formats.ErrUnknown) {
		t.Fatal(err)
	}
	return &r
}

// Wherever a report is cut, it must not name a line or a thread that the whole one does not, nor pass for whole.
func TestEveryCutIsNoticedAndInventsNothing(t *testing.T) {
	for _, name := range []string{"memcheck.txt", "memcheck.xml", "racecheck.txt", "racecheck.xml", "must-types.json"} {
		whole := strings.TrimSpace(recorded(t, name))
		known := map[string]bool{}
		facts := func(r *formats.Report) (all []string) {
			for _, p := range r.Problems {
				if p.Thread != nil {
					all = append(all, p.Thread.String())
				}
				for _, frame := range append(p.Stack, p.Host...) {
					if frame.File != "" {
						all = append(all, fmt.Sprint(frame.File, frame.Line))
					}
				}
			}
			return all
		}
		for _, fact := range facts(read(t, strings.NewReader(whole))) {
			known[fact] = true
		}
		for end := 1; end < strings.LastIndexByte(whole, '\n')-8; end += 1 + len(whole)/1500 {
			r := read(t, strings.NewReader(whole[:end]))
			if len(r.Tools) > 0 && !r.CutShort {
				t.Fatalf("%s passes for whole when cut after %q", name, whole[max(0, end-40):end])
			}
			for _, fact := range facts(r) {
				if !known[fact] {
					t.Fatalf("%s names %s when cut after %q", name, fact, whole[max(0, end-40):end])
				}
			}
		}
	}
}

// repeated streams the records of a report many times over, passing each copy through change.
func repeated(t testing.TB, name string, size int, change func(text string, round int) string) io.Reader {
	whole := recorded(t, name)
	start, end := strings.Index(whole, "========= Invalid"), strings.Index(whole, "========= Target")
	if strings.HasSuffix(name, ".xml") {
		start, end = strings.Index(whole, "<record>"), strings.Index(whole, "</ComputeSanitizerOutput>")
	}
	from, to := io.Pipe()
	go func() {
		_, _ = io.WriteString(to, whole[:start])
		for round := range size / (end - start) {
			_, _ = io.WriteString(to, change(whole[start:end], round))
		}
		_, _ = io.WriteString(to, whole[end:])
		to.Close()
	}()
	return from
}

func TestMemoryDoesNotGrowWithTheReport(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before := heap()
	r := read(t, repeated(t, "memcheck.txt", 20<<20, func(text string, round int) string {
		return strings.ReplaceAll(text, "fault.cu:7", fmt.Sprint("fault.cu:", round+1))
	}))
	if grown := heap() - before; len(r.Problems) != formats.MaxProblems || r.Dropped == 0 || r.CutShort || grown > 4<<20 {
		t.Errorf("%d problems, %d dropped, %d bytes kept", len(r.Problems), r.Dropped, grown)
	}
	runtime.KeepAlive(r)

	noise := strings.Repeat("x", 8<<20)
	if r := read(t, strings.NewReader(noise+"\n"+recorded(t, "memcheck.txt"))); len(r.Problems) != 3 {
		t.Errorf("%d problems after a very long line", len(r.Problems))
	}
	if r := read(t, strings.NewReader(strings.Replace(recorded(t, "memcheck.xml"), "Leaked", noise, 1))); len(r.Problems) != 2 || r.Damage == nil {
		t.Errorf("%d problems before a very long element", len(r.Problems))
	}
}

func TestNumbersInAnotherLocale(t *testing.T) {
	german := strings.NewReplacer(`"3,232"`, `"3.232"`, `"11.49"`, `"11,49"`).Replace(recorded(t, "ncu.txt"))
	if k := read(t, strings.NewReader(german)).Kernels[0]; k.Nanoseconds != 3232 || k.Figures()[formats.AchievedOccupancy] != 11.49 {
		t.Errorf("%v ns, %v", k.Nanoseconds, k.Figures())
	}
}

func TestAStatusAfterAnUnfinishedLine(t *testing.T) {
	if r := read(t, strings.NewReader(strings.Replace(recorded(t, "ncu.txt"), "16256\n", "16256", 1))); r.CutShort {
		t.Error("a whole report is taken for one that is cut short")
	}
}

func BenchmarkRead(b *testing.B) {
	for _, name := range []string{"memcheck.txt", "memcheck.xml"} {
		b.Run(name, func(b *testing.B) {
			const size = 50e6
			b.SetBytes(size)
			for b.Loop() {
				read(b, repeated(b, name, size, func(text string, _ int) string { return text }))
			}
		})
	}
}
