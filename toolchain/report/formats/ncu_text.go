package formats

import (
	"regexp"
	"strings"
)

const (
	ncuName  = "ncu"
	duration = "duration"
)

// ncuMetrics names the figures that are kept, by their labels and by their names on the raw page.
var ncuMetrics = map[string]string{
	"Duration":                duration,
	"Achieved Occupancy":      AchievedOccupancy,
	"Theoretical Occupancy":   TheoreticalOccupancy,
	"Compute (SM) Throughput": ComputeThroughput,
	"Memory Throughput":       MemoryThroughput,
	"Registers Per Thread":    Registers,

	"gpu__time_duration.sum":                                           duration,
	"sm__warps_active.avg.pct_of_peak_sustained_active":                AchievedOccupancy,
	"sm__maximum_warps_per_active_cycle_pct":                           TheoreticalOccupancy,
	"sm__throughput.avg.pct_of_peak_sustained_elapsed":                 ComputeThroughput,
	"gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed": MemoryThroughput,
	"launch__registers_per_thread":                                     Registers,
}

// launch collects the metrics of one kernel launch.
type launch struct {
	*Kernel
	// count is above 1 for a summary, whose metrics are means.
	count, rank int
	timed       bool
}

func (r *Report) launched(name string, count, rank int) *launch {
	r.MadeBy(ncuName)
	l := &launch{Kernel: r.kernel(name), count: count, rank: rank}
	l.ran(count, 0, rank)
	return l
}

func (l *launch) measure(metric, unit, printed string) {
	figure := ncuMetrics[metric]
	if figure == "" {
		return
	}
	switch value, ok := ncuNumber(printed); {
	case !ok:
	case figure == duration:
		if !l.timed {
			l.timed = true
			l.ran(0, float64(l.count)*value*nanosecondsIn[unit], l.rank)
		}
	// Another section has a Memory Throughput in bytes per second.
	case unit == "%" || figure == Registers:
		if l.figures[figure] == nil {
			put(&l.figures, figure, &mean{})
		}
		l.figures[figure].sum += float64(l.count) * value
		l.figures[figure].count += float64(l.count)
	}
}

// ncuNumber reads a number in the locale of the machine that printed it. Fractions have two or six digits,
// so the last separator is the decimal one unless three digits follow it.
func ncuNumber(text string) (float64, bool) {
	fraction := ""
	if at := strings.LastIndexAny(text, ".,"); at >= 0 && len(text)-at != 4 {
		text, fraction = text[:at], "."+text[at+1:]
	}
	return decimal(strings.ReplaceAll(text, ".", "") + fraction)
}

// ncuText reads what Nsight Compute prints by default, and its raw page.
type ncuText struct {
	report *Report
	rank   int
	seen   bool
	// connected counts the processes that are still being profiled.
	connected int
	current   *launch
	rule      *Advice
	// nextIsDebug follows the warning about -G, which stands above the name of its kernel.
	nextIsDebug bool
	// values counts the columns after the unit: one, or in a summary the minimum, the maximum and the mean.
	values int
}

var (
	ncuKernel    = regexp.MustCompile(`^\s+(.+?)(?: \([\d, ]+\)x\([\d, ]+\)|, \d{4}-\w+-\d+ [\d:]+), (?:Context \d+|Device .*, Invocations (\d+))`)
	ncuRule      = regexp.MustCompile(`^\s+(OPT|INF|WRN|ERR)   (.*)`)
	ncuSpeedup   = regexp.MustCompile(`^Est\. (Local )?Speedup: ([\d.]+)%`)
	ncuConnected = regexp.MustCompile(`^==PROF== Connected to process \d+ \((.*)\)`)
)

func (n *ncuText) read(l line) {
	// A status can follow the program's unfinished line, or another rank's progress.
	switch status := max(strings.LastIndex(l.text, "==PROF== "), strings.LastIndex(l.text, "==ERROR== ")); {
	case status >= 0:
		n.readStatus(l.text[status:])
	case strings.Contains(l.text, "This kernel was compiled in debug mode"):
		n.nextIsDebug = true
	case strings.Contains(l.text, ", Context ") || strings.Contains(l.text, ", Invocations "):
		if match := ncuKernel.FindStringSubmatch(l.text); match != nil {
			n.endRule()
			n.seen, n.current = true, n.report.launched(match[1], max(1, integer(match[2])), n.rank)
			n.values = 1 + 2*min(1, len(match[2]))
			n.current.Debug, n.nextIsDebug = n.current.Debug || n.nextIsDebug, false
		}
	case n.current != nil && l.unfinished && l.text != "" && n.rule == nil && !strings.HasSuffix(l.text, "-"):
		n.report.CutShort = true
	case n.current != nil:
		n.readSection(l.text)
	}
}

func (n *ncuText) readStatus(text string) {
	if match := ncuConnected.FindStringSubmatch(text); match != nil {
		n.seen, n.report.Program = true, clip(match[1])
		n.connected++
	} else if strings.HasPrefix(text, "==PROF== Disconnected") {
		n.connected--
	} else if reason, failed := strings.CutPrefix(text, "==ERROR== "); failed && !strings.HasPrefix(reason, "The application returned") {
		n.seen = true
		n.report.fail(reason)
	}
}

func (n *ncuText) readSection(text string) {
	content := strings.TrimSpace(text)
	if match := ncuRule.FindStringSubmatch(text); match != nil {
		n.endRule()
		n.rule = &Advice{Urgent: match[1] != "INF", Text: match[2]}
		if speedup := ncuSpeedup.FindStringSubmatch(match[2]); speedup != nil {
			n.rule.Text, n.rule.Local = "", speedup[1] != ""
			n.rule.Speedup, _ = decimal(speedup[2])
		}
		return
	}
	switch {
	case content == "" || strings.HasPrefix(content, "---"):
		n.endRule()
	case n.rule != nil:
		n.rule.Text = clip(strings.TrimSpace(n.rule.Text + " " + content))
	default:
		words := strings.Fields(content)
		if unit := len(words) - n.values - 1; unit > 0 {
			n.current.measure(strings.Join(words[:unit], " "), words[unit], words[len(words)-1])
		}
	}
}

func (n *ncuText) endRule() {
	if n.rule != nil && n.rule.Text != "" {
		n.current.advise(*n.rule)
	}
	n.rule = nil
}

func (n *ncuText) finish() bool {
	n.endRule()
	if n.seen {
		n.report.MadeBy(ncuName)
		n.report.CutShort = n.report.CutShort || n.connected > 0
	}
	return n.seen
}
