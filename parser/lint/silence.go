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

// Unsilenced drops the findings in one file that its cudalens-ignore comments cover.
func Unsilenced(text []byte, findings []finding.Finding) []finding.Finding {
	if !bytes.Contains(text, []byte("cudalens-ignore")) {
		return findings
	}
	findings, lines := slices.Clone(findings), source.NewLines(text)
	for _, match := range ignoreComment.FindAllSubmatchIndex(text, -1) {
		wholeFile, line := match[2] >= 0, lines.Line(match[0])
		if standsAlone := len(bytes.TrimSpace(text[lines.Span(line).Start:match[0]])) == 0; standsAlone {
			line++
		}
		var codes []string
		if match[4] >= 0 {
			codes = strings.Fields(strings.ReplaceAll(string(text[match[4]:match[5]]), ",", " "))
		}
		findings = slices.DeleteFunc(findings, func(f finding.Finding) bool {
			return (wholeFile || f.Line == line+1) && (codes == nil || slices.Contains(codes, f.Code))
		})
	}
	return findings
}
