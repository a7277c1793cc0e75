package nvcc

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ianlancetaylor/demangle"

	"cudalens/shared/finding"
	"cudalens/shared/source"
	"cudalens/toolchain/symbol"
)

var (
	frontEndMessage = regexp.MustCompile(`^(.+?)\((\d+)\)(): (catastrophic error|error|warning)(?: (#\d+)(?:-D)?)?: (.*)`)
	hostMessage     = regexp.MustCompile(`^(.+?):(\d+)(?::(\d+))?: (fatal error|error|warning)(): (.*)`)
	ptxasMessage    = regexp.MustCompile(`^ptxas (?:.*; )?(error|fatal|warning) *: (.*)`)
	usedFrom        = regexp.MustCompile(`(?:at line (\d+)(?: of (.+?))?|from (.+?):(\d+)[,:])\s*$`)
	missingHeader   = regexp.MustCompile(`No such file or directory|cannot open source file`)
)

func (j Job) read(output, scratch string) Result {
	result := Result{Kernels: readKernels(output, j.architecture(), j.Command != nil && j.Command.unoptimized())}
	lines := strings.Split(output, "\n")
	for i, line := range lines {
		f := finding.Finding{Code: CompilerMessage, Severity: finding.Error, Place: finding.Place{File: j.Unit.Path, Line: 1, Column: 1}}
		var kind string
		if match := ptxasMessage.FindStringSubmatch(line); match != nil && !strings.Contains(line, "aborted due to errors") {
			kind, f.Message = match[1], "ptxas, for "+j.architecture()+": "+match[2]
			f.Place, f.Message = j.placeSymbol(f.Place, f.Message)
		} else if match := firstMatch(line, frontEndMessage, hostMessage); match != nil {
			kind, f.Message = match[4], match[6]
			if match[5] != "" {
				f.Message += " (" + match[5] + ")"
			}
			number, _ := strconv.Atoi(match[2])
			column, _ := strconv.Atoi(match[3])
			f.Place = finding.Place{File: source.Canonical(source.Resolve(scratch, match[1])), Line: number}
			f.Column = max(1, cmp.Or(column, caretColumn(f.Place, lines[i+1:])))
		} else {
			continue
		}
		if kind == "warning" {
			f.Severity = finding.Warning
		} else if result.Failure == nil {
			failure := j.weigh(f)
			result.Failure = &failure
		}
		if f.File != j.Unit.Path {
			result.InHeaders = appendNew(result.InHeaders, j.inHeader(f, lines, i))
		}
		if f, keep := j.settle(f, lines, i); keep {
			result.Findings = appendNew(result.Findings, f)
		}
	}
	return result
}

func appendNew(findings []finding.Finding, f finding.Finding) []finding.Finding {
	if slices.ContainsFunc(findings, func(g finding.Finding) bool { return g.Place == f.Place && g.Message == f.Message }) {
		return findings
	}
	return append(findings, f)
}

func firstMatch(line string, patterns ...*regexp.Regexp) []string {
	for _, pattern := range patterns {
		if match := pattern.FindStringSubmatch(line); match != nil {
			return match
		}
	}
	return nil
}

// caretColumn finds the column that the caret under an echoed source line points at.
func caretColumn(place finding.Place, following []string) int {
	text, _ := source.Read(place.File)
	written := source.NewLines(text).Text(place.Line - 1)
	indent := len(written) - len(strings.TrimLeft(written, " \t"))
	for i := 1; i < min(len(following), 8); i++ {
		// The echo is preprocessed, so it is of use only as far as it agrees with what was written.
		echo := following[i-1]
		if caret := strings.Index(following[i], "^"); strings.TrimSpace(following[i]) == "^" && caret <= len(echo) {
			if before := strings.TrimLeft(echo[:caret], " \t"); strings.HasPrefix(written[indent:], before) {
				return indent + utf8.RuneCountInString(before) + 1
			}
			break
		}
	}
	return indent + 1
}

// settle moves a message from a header to the line of the compiled file that led there.
func (j Job) settle(f finding.Finding, lines []string, at int) (finding.Finding, bool) {
	if f.File != j.Unit.Path {
		inHeader := finding.Related{Place: f.Place, Message: "nvcc reports it here"}
		line := j.lineThatLedTo(lines, at)
		if line == 0 && f.Severity == finding.Warning {
			return f, false
		}
		f.Message = fmt.Sprintf("In %s:%d: %s", filepath.Base(f.File), f.Line, f.Message)
		f.Place, f.Related = finding.Place{File: j.Unit.Path, Line: cmp.Or(line, includeLine(j.Unit.Path, f.File)), Column: 1}, []finding.Related{inHeader}
	}
	return j.weigh(f), true
}

// inHeader adds to a message about a header the line of the compiled file that led there.
func (j Job) inHeader(f finding.Finding, lines []string, at int) finding.Finding {
	f = j.weigh(f)
	from := finding.Place{File: j.Unit.Path, Line: cmp.Or(j.lineThatLedTo(lines, at), includeLine(j.Unit.Path, f.File)), Column: 1}
	f.Related = []finding.Related{{Place: from, Message: "It was compiled from here"}}
	return f
}

// weigh weakens a message that rests on guessed flags.
func (j Job) weigh(f finding.Finding) finding.Finding {
	switch {
	case missingHeader.MatchString(f.Message):
		f.Severity = finding.Information
		f.Message += ". nvcc stopped here; install the header, or add its folder to the build or to includeDirs."
	case !j.Unit.Known && f.Severity == finding.Error && (j.Command != nil || mayRestOnFlags(f)):
		f.Severity = finding.Warning
		f.Message += " (compiled with guessed flags, since the build does not give them all)"
	}
	return f
}

// lineThatLedTo searches the include chain before a message and the instantiation notes after it.
func (j Job) lineThatLedTo(lines []string, at int) int {
	start, end := at, at+1
	for start > 0 && strings.Contains(lines[start-1], " from ") {
		start--
	}
	for end < len(lines) && (lines[end] == "" || lines[end][0] == ' ') {
		end++
	}
	for _, line := range lines[start:end] {
		if match := usedFrom.FindStringSubmatch(line); match != nil && cmp.Or(match[2], match[3]) == j.Unit.Path {
			number, _ := strconv.Atoi(cmp.Or(match[1], match[4]))
			return number
		}
	}
	return 0
}

// includeLine returns the line of path that names header, or 1.
func includeLine(path, header string) int {
	return max(1, placeOf(path, regexp.MustCompile(`#\s*include\s*["<][^">]*?\b(`+regexp.QuoteMeta(filepath.Base(header))+`)`)).Line)
}

// placeOf returns the first group of a pattern's first match in a file.
func placeOf(path string, pattern *regexp.Regexp) finding.Place {
	text, _ := source.Read(path)
	match := pattern.FindSubmatchIndex(text)
	if match == nil {
		return finding.Place{}
	}
	return finding.PlaceOf(path, source.NewLines(text), source.Span{Start: match[2], End: match[3]})
}

var quotedSymbol = regexp.MustCompile(`(?i)(?:function|entry) '(\w+)'`)

// placeSymbol puts a message of ptxas, which names no source line, on the function that it names.
func (j Job) placeSymbol(fallback finding.Place, message string) (finding.Place, string) {
	match := quotedSymbol.FindStringSubmatch(message)
	if match == nil {
		return fallback, message
	}
	name := symbol.Last(match[1])
	place := placeOf(j.Unit.Path, regexp.MustCompile(`__(?:global|device)__[^;{}]*?\b(`+regexp.QuoteMeta(name)+`)\s*\(`))
	return cmp.Or(place, fallback), strings.Replace(message, match[1], demangle.Filter(match[1]), 1)
}

// mayRestOnFlags recognises the errors that other flags could remove: those in a header, of an #error, or of ptxas.
func mayRestOnFlags(f finding.Finding) bool {
	return f.Related != nil || strings.Contains(f.Message, "#error") || strings.HasPrefix(f.Message, "ptxas")
}
