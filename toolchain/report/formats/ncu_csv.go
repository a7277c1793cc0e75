package formats

import (
	"slices"
	"strings"
)

// maxSampledLines bounds the lines kept for one function.
const maxSampledLines = 500

// ncuCSV reads Nsight Compute's details, raw and source pages, as written with --csv.
type ncuCSV struct {
	report *Report
	rank   int
	header table
	// units is the raw page's second row.
	units []string

	id      string
	current *launch

	file    string
	samples *Samples
}

func (n *ncuCSV) read(l line) {
	// On the source page, the rows of single instructions are the bulk and add nothing to their line's row.
	if !strings.HasPrefix(l.text, `"`) || n.samples != nil && strings.HasPrefix(l.text, `"",`) {
		return
	}
	if whole := strings.TrimSuffix(l.text, ","); l.unfinished && (!strings.HasSuffix(whole, `"`) || strings.Count(whole, `"`)%2 == 1) {
		n.report.CutShort = n.report.CutShort || n.header != nil
		return
	}
	switch row := fields(l.text); {
	case len(row) < 2:
	case row[0] == "ID" && slices.Contains(row, "Kernel Name"):
		n.header, n.units, n.samples, n.current = row, nil, nil, nil
	case row[0] == "File Path":
		n.file = clip(row[1])
	case row[0] == "Function Name":
		n.samples = n.report.sampled(row[1])
	case row[0] == "Line No":
		n.header = row
	case n.header == nil:
	case n.samples != nil:
		n.readLine(row)
	case row[0] == "":
		n.units = row
	default:
		n.readLaunch(row)
	}
}

func (n *ncuCSV) readLaunch(row []string) {
	cell := func(name string) string { return n.header.cell(row, name) }
	if cell("Kernel Name") == "" {
		return
	}
	if n.current == nil || row[0] != n.id {
		n.id, n.current = row[0], n.report.launched(cell("Kernel Name"), 1, n.rank)
	}
	if n.units != nil {
		for metric := range ncuMetrics {
			n.current.measure(metric, n.header.cell(n.units, metric), cell(metric))
		}
	}
	n.current.measure(cell("Metric Name"), cell("Metric Unit"), cell("Metric Value"))
	if text := cell("Rule Description"); text != "" {
		speedup, _ := decimal(cell("Estimated Speedup"))
		n.current.advise(Advice{text, speedup, cell("Estimated Speedup Type") == "local", cell("Rule Type") != "INF"})
	}
}

func (r *Report) sampled(function string) *Samples {
	r.MadeBy(ncuName)
	name := kernelName(function)
	samples := r.samples[name]
	if samples == nil {
		samples = &Samples{Function: name, Lines: map[Frame]*LineSamples{}}
		if len(r.Samples) < MaxProblems {
			put(&r.samples, name, samples)
			r.Samples = append(r.Samples, samples)
		}
	}
	return samples
}

func (n *ncuCSV) readLine(row []string) {
	at := Frame{File: n.file, Line: integer(row[0])}
	if len(row) < len(n.header) || at.Line == 0 {
		return
	}
	// Quotes in the source text can split it into extra cells, so the figures are counted from the right.
	row = row[len(row)-len(n.header):]
	count := func(name string) int {
		value, _ := ncuNumber(n.header.cell(row, name))
		return int(value)
	}
	n.samples.Total += count("# Samples")
	line := n.samples.Lines[at]
	if line == nil {
		if len(n.samples.Lines) >= maxSampledLines {
			n.samples.dropColdest()
		}
		line = &LineSamples{}
		n.samples.Lines[at] = line
	}
	line.Count += count("# Samples")
	line.Sectors += count("L2 Theoretical Sectors Global")
	line.Wasted += count("L2 Theoretical Sectors Global Excessive")
	for _, name := range n.header {
		if reason, ok := strings.CutPrefix(name, "stall_"); ok && !strings.Contains(reason, " ") && len(line.Stalls) < maxFrames && count(name) > 0 {
			put(&line.Stalls, clip(reason), line.Stalls[reason]+count(name))
		}
	}
}

// dropColdest forgets the lines with no more than an even share of the samples.
func (s *Samples) dropColdest() {
	for at, line := range s.Lines {
		if line.Count <= 2*s.Total/maxSampledLines {
			delete(s.Lines, at)
		}
	}
}

func (n *ncuCSV) finish() bool { return n.header != nil }
