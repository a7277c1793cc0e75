package dap

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	godap "github.com/google/go-dap"

	"cudalens/toolchain/debugger"
)

var hitConditionForm = regexp.MustCompile(`^\s*(==?|>=?|<=?|%|)\s*(\d{1,9})\s*$`)

// parseHitCondition returns the test for a breakpoint's count of hits, which starts at 1.
func parseHitCondition(text string) (func(hits int) bool, error) {
	if strings.TrimSpace(text) == "" {
		return func(int) bool { return true }, nil
	}
	parts := hitConditionForm.FindStringSubmatch(text)
	if parts == nil || parts[1] == "%" && strings.Trim(parts[2], "0") == "" {
		return nil, fmt.Errorf("The hit count %q is not understood. Write 5 for the fifth hit, >=5 for it and all later ones, or %%5 for every fifth.", text)
	}
	count, _ := strconv.Atoi(parts[2])
	return func(hits int) bool {
		return map[string]bool{
			"": hits == count, "=": hits == count, "==": hits == count,
			">": hits > count, ">=": hits >= count, "<": hits < count, "<=": hits <= count, "%": hits%max(1, count) == 0,
		}[parts[1]]
	}, nil
}

// launchTest words a hit count on a kernel as a condition on its launch's number. It is "" where there is none.
func launchTest(hitCondition string) string {
	parts := hitConditionForm.FindStringSubmatch(hitCondition)
	if parts == nil {
		return ""
	}
	number, _ := strconv.Atoi(parts[2])
	switch parts[1] {
	case "", "=":
		return fmt.Sprint("$launch == ", number)
	case "%":
		return fmt.Sprintf("$launch %% %d == 0", number)
	}
	return fmt.Sprint("$launch ", parts[1], " ", number)
}

// countHit counts a hit, and reports whether the hit count wants it.
func (b *breakpoint) countHit() bool {
	b.hits++
	wanted, _ := parseHitCondition(b.hitCondition)
	return wanted(b.hits)
}

// judgeHit weighs every breakpoint that was hit: the stop names only one, but the count of each has gone up.
func (t *breakpointTable) judgeHit(stop debugger.Stop) (body godap.StoppedEventBody, show bool) {
	body.Reason = "breakpoint"
	var spent []*breakpoint
	ours := false
	for _, b := range t.all {
		if b.inserted.Number == 0 || b.inserted.Number != stop.Breakpoint && b.inserted.Hits <= b.counted {
			continue
		}
		ours, b.counted = true, max(b.counted+1, b.inserted.Hits)
		if stop.Focus == nil && b.verdict.StrayFrom != 0 && stop.Frame.Line >= b.verdict.StrayFrom {
			continue
		}
		if b.verdict.Waiting {
			b.verdict.Bound, b.verdict.Waiting, b.verdict.Line, b.verdict.Message = true, false, stop.Frame.Line, ""
			t.reportBreakpoint(b)
		}
		t.explainMisread(b, stop)
		if b.screened && !t.holds(b) {
			continue
		}
		switch {
		case !b.countHit():
		case b.logMessage != "":
			t.editor.Output("console", t.interpolate(b.logMessage)+"\n")
		case b.once != "":
			show, body.Reason, spent = true, b.once, append(spent, b)
		default:
			show, body.Reason, body.HitBreakpointIds = true, b.stopReason(), append(body.HitBreakpointIds, b.id)
		}
	}
	if change := stop.Fields.Tuple("value"); change.Has("old") {
		body.Description = fmt.Sprintf("Changed from %s to %s", change.String("old"), change.String("new"))
	}
	// Only the debugger's death can fail this, and that is reported anyway.
	_ = t.changeBreakpoints(t.background, spent, nil)
	return body, show || !ours
}

// stoppingAt returns the ids of the breakpoints at a frame's instruction. It leaves out those with a hit count, which was spent on this pass.
func (t *breakpointTable) stoppingAt(frame debugger.Frame) (ids []int) {
	isHere := func(location debugger.Location) bool { return location.Enabled && location.Address == frame.Address }
	for _, b := range t.all {
		mayStop := b.id != 0 && b.hitCondition == "" && b.logMessage == "" && slices.ContainsFunc(b.inserted.Locations, isHere)
		if mayStop && (b.condition == "" || t.holds(b)) {
			ids = append(ids, b.id)
		}
	}
	return ids
}

func (b *breakpoint) stopReason() string {
	switch {
	case b.Watch != "":
		return "data breakpoint"
	case b.Function != "":
		return "function breakpoint"
	case b.Address != 0:
		return "instruction breakpoint"
	}
	return "breakpoint"
}

var placeholder = regexp.MustCompile(`\{[^{}]+\}`)

// interpolate fills in a log point's {expressions}.
func (t *breakpointTable) interpolate(message string) string {
	return placeholder.ReplaceAllStringFunc(message, func(match string) string {
		value, err := t.inspector.evaluate(t.background, godap.EvaluateArguments{Expression: match[1 : len(match)-1], Context: "watch"})
		if err != nil {
			return "<" + err.Error() + ">"
		}
		return value.Result
	})
}
