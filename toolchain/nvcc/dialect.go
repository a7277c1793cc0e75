package nvcc

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
)

// Argument is the kind of value that an option takes.
type Argument int

// The kinds of value.
const (
	NoArgument Argument = iota
	TextArgument
	NumberArgument
)

// Option is one of nvcc's options. Its names carry no dashes.
type Option struct {
	Long, Short string
	Argument    Argument
	// List says that commas separate several values, and that repeating the option adds to them.
	List bool
	// Values are the only ones allowed, if there are any.
	Values  []string
	Summary string
}

// Spellings returns the ways to write the option, the short one first.
func (o *Option) Spellings() []string {
	if o.Short == "" {
		return []string{"--" + o.Long}
	}
	return []string{"-" + o.Short, "--" + o.Long}
}

// Dialect is what one version of nvcc accepts.
type Dialect struct {
	// Name is how messages refer to it, such as "CUDA 13.2".
	Name    string
	Options []*Option
	// Architectures are numbers with their suffix, such as "90a", from oldest to newest.
	Architectures []string
	// Assumed says that the build's real compiler may be another version, so that what varies between versions is never an error.
	Assumed bool

	bySpelling map[string]*Option
}

// newestKnown is the toolkit from which the built-in table was made.
var newestKnown = [2]int{13, 2}

//go:embed options.txt
var optionTable string

// architectureSpans gives the first and last toolkit, as major*100+minor, that builds for each architecture.
var architectureSpans = []struct {
	names       string
	first, last int
}{
	{"35 37", 0, 1199},
	{"50 52 53 60 61 62 70 72", 0, 1299},
	{"75 80 86 87 89 90 90a", 0, 9999},
	{"100 100a 120 120a", 1208, 9999},
	{"101 101a", 1208, 1299},
	{"101f", 1209, 1299},
	{"100f 103 103a 103f 120f 121 121a 121f", 1209, 9999},
	{"88 110 110a 110f", 1300, 9999},
}

// Builtin returns the dialect of a toolkit version without running anything. Zeros stand for the newest one known.
func Builtin(version [2]int) *Dialect {
	d := &Dialect{Assumed: version[0] < 12 || slices.Compare(version[:], newestKnown[:]) > 0}
	if version[0] == 0 {
		version = newestKnown
	}
	d.Name = fmt.Sprintf("CUDA %d.%d", version[0], version[1])
	for line := range strings.Lines(optionTable) {
		if !strings.HasPrefix(line, "#") && (version[0] >= 13 || !strings.Contains(line, "(CUDA 13)")) {
			d.Options = append(d.Options, optionFromRow(strings.Split(strings.TrimSpace(line), "|")))
		}
	}
	for _, span := range architectureSpans {
		if number := version[0]*100 + version[1]; span.first <= number && number <= span.last {
			d.Architectures = append(d.Architectures, strings.Fields(span.names)...)
		}
	}
	return d.indexed()
}

func optionFromRow(row []string) *Option {
	option := &Option{Long: row[0], Short: row[1], Argument: TextArgument, Summary: row[3]}
	argument, list := strings.CutSuffix(row[2], ",...")
	option.List = list || argument == "list"
	switch argument {
	case "":
		option.Argument = NoArgument
	case "number":
		option.Argument = NumberArgument
	case "bool":
		option.Values = []string{"true", "false"}
	case "text", "list":
	default:
		option.Values = strings.Split(argument, ",")
	}
	return option
}

func (d *Dialect) indexed() *Dialect {
	d.bySpelling = map[string]*Option{}
	for _, option := range d.Options {
		for _, spelling := range option.Spellings() {
			d.bySpelling[spelling] = option
		}
	}
	slices.SortFunc(d.Architectures, func(a, b string) int { return parseTarget("sm_" + a).compare(parseTarget("sm_" + b)) })
	return d
}

// Assuming returns the same dialect as a guess about the build's real compiler.
func (d *Dialect) Assuming() *Dialect {
	guess := *d
	guess.Assumed = true
	return &guess
}

// Lookup reads one word as nvcc does, and returns its option (or nil) and any value attached to it.
func (d *Dialect) Lookup(word string) (option *Option, value string, attached bool) {
	name, value, attached := strings.Cut(word, "=")
	if option := d.bySpelling[name]; option != nil {
		return option, value, attached
	}
	// Only these one-letter options may touch their value.
	if len(word) > 2 && word[0] == '-' && strings.ContainsRune("DUILlOt", rune(word[1])) {
		return d.bySpelling[word[:2]], word[2:], true
	}
	return nil, "", false
}

// ValuesOf returns the values worth offering for an option.
func (d *Dialect) ValuesOf(option *Option) []string {
	var values []string
	for _, number := range d.Architectures {
		switch option.Long {
		case "gpu-architecture", "gpu-code":
			values = append(values, "sm_"+number, "compute_"+number)
		case "generate-code":
			values = append(values, "arch=compute_"+number+",code=sm_"+number)
		}
	}
	if option.Long == "gpu-architecture" {
		values = append(values, architectureSets...)
	}
	return append(values, option.Values...)
}
