package formats

import (
	"regexp"
	"slices"
	"strings"
)

// nsysTables reads the kernel and copy summaries that `nsys stats` prints, in columns or as CSV.
type nsysTables struct {
	report *Report
	rank   int
	seen   bool
	header table
	csv    bool
}

var (
	columnGap  = regexp.MustCompile(`\s{2,}|\t`)
	totalTitle = regexp.MustCompile(`^Total(?: Time)? \((.+)\)$`)
	bytesIn    = map[string]float64{"B": 1, "KB": 1e3, "MB": 1e6, "GB": 1e9, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}
)

func (n *nsysTables) read(l line) {
	text := strings.TrimSpace(l.text)
	switch unquoted := strings.TrimPrefix(text, `"`); {
	case strings.HasPrefix(unquoted, "Time (%)") || strings.HasPrefix(unquoted, "Total ("):
		n.csv = strings.Contains(text, ",")
		n.header = n.split(text, -1)
		// Other summaries have these columns and more, or a last column of another name.
		last := n.header[len(n.header)-1]
		kernels := last == "Name" && slices.Contains(n.header, "Instances") && len(n.header) == 9
		if !kernels && (last != "Operation" || !slices.Contains(n.header, "Count")) {
			n.header = nil
		} else if !n.seen {
			n.seen = true
			n.report.MadeBy("nsys")
		}
	case n.header == nil || strings.Trim(text, "-, ") == "":
	default:
		row := n.split(text, len(n.header))
		whole := len(row) == len(n.header)
		switch {
		case l.unfinished && (!whole || strings.Count(text, `"`)%2 == 1 || !strings.ContainsAny(text[len(text)-1:], `)]"`)):
			n.report.CutShort = true
		case whole:
			n.readRow(row)
		default:
			n.header = nil
		}
	}
}

func (n *nsysTables) split(text string, columns int) []string {
	if n.csv {
		return fields(text)
	}
	return columnGap.Split(text, columns)
}

func (n *nsysTables) readRow(row []string) {
	var nanoseconds, bytes float64
	for at, title := range n.header {
		if unit := totalTitle.FindStringSubmatch(title); unit != nil {
			total, ok := decimal(row[at])
			if !ok {
				return
			}
			nanoseconds, bytes = total*nanosecondsIn[unit[1]], total*bytesIn[unit[1]]
		}
	}
	name := row[len(row)-1]
	if launches := n.header.cell(row, "Instances"); launches != "" {
		n.report.kernel(name).ran(integer(launches), nanoseconds, n.rank)
		return
	}
	copies := n.report.copies(strings.TrimPrefix(strings.Trim(name, "[]"), "CUDA "))
	copies.Nanoseconds += nanoseconds
	copies.Bytes += bytes
	// The table of times and the table of sizes count the same copies.
	if nanoseconds > 0 {
		copies.Count += integer(n.header.cell(row, "Count"))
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
