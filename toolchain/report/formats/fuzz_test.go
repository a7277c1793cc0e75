package formats_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"cudalens/toolchain/report/formats"
	"cudalens/toolchain/tooltest"
)

func FuzzSanitizerText(f *testing.F) {
	fuzzReports(f, "memcheck.txt", "racecheck.txt", "hazards.txt", "assert.txt", "sync.txt", "ranks.txt", "unset-copy.txt")
}
func FuzzSanitizerXML(f *testing.F) {
	fuzzReports(f, "memcheck.xml", "racecheck.xml", "hazards.xml", "sync.xml")
}
func FuzzNsightCompute(f *testing.F) {
	fuzzReports(f, "ncu.txt", "profiled-ncu.txt", "profiled-summary.txt", "profiled-source.csv.gz")
}
func FuzzNsightSystems(f *testing.F) { fuzzReports(f, "profiled-nsys.txt", "profiled-nsys.csv") }
func FuzzMUST(f *testing.F) {
	fuzzReports(f, "must-types.json", "must-deadlock.json", "must-types.html")
}
func FuzzHostCheckers(f *testing.F) {
	fuzzReports(f, "host-valgrind.txt", "host-valgrind.xml", "host-asan.txt")
}

// fuzzReports starts from the first part of some recorded reports.
func fuzzReports(f *testing.F, names ...string) {
	for _, name := range names {
		var seed io.Reader = strings.NewReader(recorded(f, name))
		if unpacked, err := gzip.NewReader(strings.NewReader(recorded(f, name))); err == nil {
			seed = unpacked
		}
		content, err := io.ReadAll(io.LimitReader(seed, 6000))
		tooltest.Must(f, err)
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		var r formats.Report
		_ = r.Read("report", bytes.NewReader(content), formats.NoRank)
		for _, p := range r.Problems {
			if p.Code == "" || p.Severity == "" || p.Count < 1 {
				t.Errorf("%+v", p)
			}
		}
	})
}
