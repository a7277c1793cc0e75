package mpi

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// selection is the ranks to debug, as inclusive ranges. Nil means all.
type selection [][2]int

// parseSelection reads "all", or a list such as "0,2-3".
func parseSelection(text string) (selection, error) {
	if strings.TrimSpace(text) == "all" {
		return nil, nil
	}
	chosen := selection{}
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, badFirst := strconv.Atoi(strings.TrimSpace(from))
		last, badLast := strconv.Atoi(strings.TrimSpace(to))
		if badFirst != nil || badLast != nil || first > last {
			return nil, fmt.Errorf(`ranks has %q, which is no rank or range; write a list such as [0, 2] or "0,2-3"`, strings.TrimSpace(part))
		}
		chosen = append(chosen, [2]int{first, last})
	}
	return chosen, nil
}

// selectionText turns the ranks setting, which is a list, a number or a string, into what parseSelection reads.
func selectionText(setting json.RawMessage) string {
	text := "all"
	if len(setting) > 0 && json.Unmarshal(setting, &text) != nil {
		text = strings.ReplaceAll(strings.Trim(string(setting), "[]"), `"`, "")
	}
	return strings.Join(strings.Fields(text), " ")
}

func (s selection) has(rank int) bool {
	for _, span := range s {
		if span[0] <= rank && rank <= span[1] {
			return true
		}
	}
	return s == nil
}

func (s selection) highest() (rank int) {
	for _, span := range s {
		rank = max(rank, span[1])
	}
	return rank
}

// label writes sorted ranks the short way: "0-2,5".
func label(ranks []int) string {
	var parts []string
	for first := 0; first < len(ranks); {
		last := first
		for last+1 < len(ranks) && ranks[last+1] == ranks[last]+1 {
			last++
		}
		part := strconv.Itoa(ranks[first])
		if last > first {
			part += "-" + strconv.Itoa(ranks[last])
		}
		parts, first = append(parts, part), last+1
	}
	return strings.Join(parts, ",")
}

// named is a label with its noun: "rank 3" or "ranks 0-2".
func named(ranks []int) string {
	if len(ranks) == 1 {
		return "rank " + label(ranks)
	}
	return "ranks " + label(ranks)
}
