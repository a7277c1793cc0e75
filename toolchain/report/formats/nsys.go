package formats

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// nsysTables reads the kernel and copy summaries that `nsys stats` prints, in columns or as CSV.
type nsysTables struct {
	report *Report
	rank   int
	seen   bool
	// header is nil outside the tables that are read. total is the title of the column that matters, and unit is its unit.
	header      *table
	total, unit string
}

var (
	totalTitle = regexp.MustCompile(`^total(?: time)? \((.+)\)$`)
	bytesIn    = map[string]float64{"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30}
)

func (n *nsysTables) read(l line) {
	text := strings.TrimSpace(l.text)
	if l.mentions("total") && n.readHeader(headerOf(text)) || n.header == nil || strings.Trim(text, "-,; \t") == "" {
		return
	}
	row := n.header.split(text)
	whole := len(row) == len(n.header.titles)
	switch {
	case l.unfinished && (!whole || strings.Count(text, `"`)%2 == 1 || !strings.ContainsAny(text[len(text)-1:], `)]",;`)):
		n.report.CutShort = true
	case whole:
		n.readRow(row, l.number)
	default:
		n.header = nil
	}
}

// readHeader reports whether a line starts any summary.
func (n *nsysTables) readHeader(header *table) bool {
	at := slices.IndexFunc(header.titles, totalTitle.MatchString)
	if at < 0 {
		return false
	}
	// Other summaries have the kernels' columns and more.
	const kernelColumns = 9
	kernels := header.has("name") && header.has("instances") && len(header.titles) == kernelColumns
	if n.header = nil; kernels || header.has("operation") && header.has("count") {
		n.seen, n.header, n.total = true, header, header.titles[at]
		n.unit = totalTitle.FindStringSubmatch(n.total)[1]
		n.report.MadeBy("nsys")
	}
	return true
}

func (n *nsysTables) readRow(row []string, line int) {
	cell := func(title string) string { return n.header.cell(row, title) }
	count := integer(cmp.Or(cell("instances"), cell("count")))
	total, ok := decimal(strings.Replace(cell(n.total), n.header.decimalMark(), ".", 1))
	nanoseconds := total * nanosecondsIn[n.unit]
	switch {
	case !ok && count == 0:
		n.header = nil
	case !ok || count == 0:
		n.report.damaged(line, "this row's total or its count is not a number")
	case n.header.has("instances"):
		n.report.kernel(cell("name")).ran(count, nanoseconds, n.rank)
	default:
		copies := n.report.copies(strings.TrimPrefix(strings.Trim(cell("operation"), "[]"), "CUDA "))
		copies.Nanoseconds += nanoseconds
		copies.Bytes += total * bytesIn[n.unit]
		// The table of times and the table of sizes count the same copies.
		if nanoseconds > 0 {
			copies.Count += count
		}
	}
}

func (r *Report) copies(kind string) *Copies {
	if at := slices.IndexFunc(r.Copies, func(c *Copies) bool { return c.Kind == kind }); at >= 0 {
		return r.Copies[at]
	}
	copies := &Copies{Kind: clip(kind)}
	if len(r.Copies) < maxFrames {
		r.Copies = append(r.Copies, copies)
	}
	return copies
}

func (n *nsysTables) finish() bool { return n.seen }
