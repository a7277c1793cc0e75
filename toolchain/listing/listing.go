// Package listing reads PTX and nvdisasm's SASS into functions whose rows know the source lines that they came from.
// It runs nothing.
package listing

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Place is a source line, by the path that the compiler recorded.
type Place struct {
	Path string
	Line int
}

// Row is one line of a listing.
type Row struct {
	Text string
	// From is where an instruction was written, followed by the calls that it was inlined through. Other rows have none.
	From []Place
}

// Function is a kernel or a device function that was not inlined.
type Function struct {
	Symbol string
	// Start is the line of its definition.
	Start Place
	Rows  []Row
}

var symbolLike = regexp.MustCompile(`[A-Za-z_]\w*`)

// Reached returns the function with a symbol, followed by those that it calls, directly or not.
func Reached(functions []*Function, symbol string) (reached []*Function) {
	unseen := map[string]*Function{}
	for _, function := range functions {
		unseen[function.Symbol] = function
	}
	add := func(symbol string) {
		if unseen[symbol] != nil {
			reached = append(reached, unseen[symbol])
			delete(unseen, symbol)
		}
	}
	add(symbol)
	for i := 0; i < len(reached); i++ {
		for _, row := range reached[i].Rows {
			for _, word := range symbolLike.FindAllString(row.Text, -1) {
				add(word)
			}
		}
	}
	return reached
}

var ptxShared = regexp.MustCompile(`\.shared\s+\.align (\d+) \.[a-z]+(\d+) ([\w$]+)(?:\[(\d+)\])?;`)

// StaticShared returns the size in bytes of each __shared__ variable in a module of PTX, padded to its alignment.
func StaticShared(ptx string) map[string]int {
	sizes := map[string]int{}
	for _, match := range ptxShared.FindAllStringSubmatch(ptx, -1) {
		alignment, bytes := max(1, number(match[1])), number(match[2])/8*max(1, number(match[4]))
		sizes[match[3]] = (bytes + alignment - 1) / alignment * alignment
	}
	return sizes
}

// Total adds up the sizes of the variables that some functions name.
func Total(functions []*Function, sizes map[string]int) (bytes int) {
	counted := map[string]bool{}
	for _, function := range functions {
		for _, row := range function.Rows {
			for _, word := range symbolLike.FindAllString(row.Text, -1) {
				if !counted[word] {
					counted[word] = true
					bytes += sizes[word]
				}
			}
		}
	}
	return bytes
}

var localAccess = regexp.MustCompile(`\b(?:(LDL|ld\.local)|STL|st\.local)\b`)

// LocalAccess reports whether the row is a load from local memory, or a store to it.
func (r Row) LocalAccess() (load, store bool) {
	match := localAccess.FindStringSubmatch(r.Text)
	return match != nil && match[1] != "", match != nil && match[1] == ""
}

var (
	sassSection = regexp.MustCompile(`^\s*\.section\s+\.text\.([^,]+)`)
	sassPlace   = regexp.MustCompile(`^\s*//## File "(.*?)", line (\d+)`)
	sassCode    = regexp.MustCompile(`^\s*/\*([0-9a-f]+)\*/\s+(@\S+ )?(.*)`)
	sassLabel   = regexp.MustCompile(`^(\.L|\$).*:$`)
)

// SASS reads the output of nvdisasm --print-code --print-line-info-inline.
func SASS(text string) (functions []*Function) {
	var current *Function
	var from []Place
	chainEnded := true
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		if match := sassSection.FindStringSubmatch(line); match != nil {
			current, from = &Function{Symbol: match[1]}, nil
			functions = append(functions, current)
		}
		if current == nil {
			continue
		}
		if match := sassPlace.FindStringSubmatch(line); match != nil {
			if chainEnded {
				from, chainEnded = nil, false
			}
			from = append(from, Place{match[1], number(match[2])})
		} else if match := sassCode.FindStringSubmatch(line); match != nil && match[3] != "NOP;" {
			const predicateWidth = 6
			padding := strings.Repeat(" ", max(0, predicateWidth-len(match[2])))
			current.Rows = append(current.Rows, Row{"  " + match[1] + " " + padding + match[2] + match[3], from})
			chainEnded = true
		} else if sassLabel.MatchString(line) {
			current.Rows = append(current.Rows, Row{Text: line})
		}
	}
	return functions
}

var (
	ptxFile     = regexp.MustCompile(`(?m)^\s*\.file\s+(\d+)\s+("(?:[^"\\]|\\.)*")`)
	ptxFunction = regexp.MustCompile(`^(?:\.(?:visible|weak)\s+)?\.(?:entry|func)\s*(?:\([^)]*\)\s*)?([\w$]+)`)
	// ptxPlace captures a position as "file line column", and that of the call that it was inlined at.
	ptxPlace = regexp.MustCompile(`^\s*\.loc\s+((\d+) (\d+) \d+)(?:.*inlined_at (\d+ \d+ \d+))?`)
)

// PTX reads a module that was compiled with line info.
func PTX(text string) (functions []*Function) {
	paths := map[string]string{}
	for _, match := range ptxFile.FindAllStringSubmatch(text, -1) {
		paths[match[1]], _ = strconv.Unquote(match[2])
	}
	var current *Function
	var from []Place
	chains := map[string][]Place{}
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		if match := ptxFunction.FindStringSubmatch(line); match != nil {
			current, from = &Function{Symbol: match[1]}, nil
		}
		if current == nil || line == "" {
			continue
		}
		if match := ptxPlace.FindStringSubmatch(line); match != nil {
			from = slices.Concat([]Place{{paths[match[2]], number(match[3])}}, chains[match[4]])
			chains[match[1]] = from
			if current.Start.Line == 0 {
				current.Start = from[0]
			}
			continue
		}
		row := Row{Text: strings.ReplaceAll(line, "\t", "  ")}
		if strings.HasPrefix(line, "\t") {
			row.From = from
		}
		current.Rows = append(current.Rows, row)
		// Inner braces are indented, except those of inline assembly, which a comment encloses.
		if line == "}" && !insideInlineAssembly(current.Rows) {
			functions, current = append(functions, current), nil
		}
	}
	return functions
}

func insideInlineAssembly(rows []Row) bool {
	for _, row := range slices.Backward(rows) {
		if strings.HasSuffix(row.Text, " inline asm") {
			return strings.HasSuffix(row.Text, "begin inline asm")
		}
	}
	return false
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
