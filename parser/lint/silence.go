package lint

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"cudalens/shared/finding"
	"cudalens/shared/source"
)

var ignoreComment = regexp.MustCompile(`(?://|/\*|#|<!--)[ \t]*cudalens-ignore(-file)?(?::[ \t]*([\w-]+(?:[ \t]*,[ \t]*[\w-]+)*))?`)

// silence is a code, or "" for all, on a line, or 0 for the whole file.
type silence struct {
	line int
	code string
}

// Unsilenced drops the findings in one file that its cudalens-ignore comments cover.
func Unsilenced(text []byte, findings []finding.Finding) []finding.Finding {
	if !bytes.Contains(text, []byte("cudalens-ignore")) {
		return findings
	}
	silent := silences(source.TrimBOM(text))
	return slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool {
		return silent[silence{f.Line, f.Code}] || silent[silence{f.Line, ""}] || silent[silence{0, f.Code}] || silent[silence{0, ""}]
	})
}

func silences(text []byte) map[silence]bool {
	silent, lines := map[silence]bool{}, source.NewLines(text)
	for _, match := range ignoreComment.FindAllSubmatchIndex(text, -1) {
		line := lines.Line(match[0]) + 1
		if wholeFile := match[2] >= 0; wholeFile {
			line = 0
		} else if standsAlone := len(bytes.TrimSpace(text[lines.Span(line-1).Start:match[0]])) == 0; standsAlone {
			line++
		}
		for code := range strings.SplitSeq(string(text[max(0, match[4]):max(0, match[5])]), ",") {
			silent[silence{line, strings.TrimSpace(code)}] = true
		}
	}
	return silent
}
