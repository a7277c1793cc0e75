package build

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"cudalens/shared/finding"
	"cudalens/shared/source"
	"cudalens/toolchain/nvcc"
)

// Explain says, as plain text, which flags a file gets and where each was written.
func (p *Project) Explain(path string) string {
	commands := p.Commands(path)
	if len(commands) == 0 && source.KindOf(path).IsHeader() {
		return p.shown(finding.Place{File: path}) + " is a header, so it takes the flags of a file that includes it.\n"
	}
	if len(commands) == 0 {
		return "No build that could be read compiles " + p.shown(finding.Place{File: path}) + ", so its include folders are inferred.\n" +
			"To give its flags, generate compile_commands.json (with CMake, -DCMAKE_EXPORT_COMPILE_COMMANDS=ON).\n"
	}
	var out strings.Builder
	for i, c := range commands {
		if i > 0 {
			out.WriteString("\n")
		}
		fmt.Fprintf(&out, "%s, from %s at %s\n", p.shown(finding.Place{File: path}), c.source(), p.shown(c.Origin))
		fmt.Fprintf(&out, "%s\n", c.Line())
		if c.CompilesCUDA(path) {
			level := "not known"
			if c.DebugKnown() {
				level = string(c.DeviceDebug())
			}
			fmt.Fprintf(&out, "Device debug info: %s. Architectures: %s.\n", level, cmp.Or(strings.Join(c.Architectures(), " "), "not known"))
		}
		table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
		for start, end := 0, 1; start < len(c.Words); start, end = end, end+1 {
			origin, shown := p.originOf(c.Words[start], c), c.Words[start].Shown()
			for ; end < len(c.Words) && p.originOf(c.Words[end], c) == origin; end++ {
				shown += " " + c.Words[end].Shown()
			}
			fmt.Fprintf(table, "  %s\t%s\n", origin, shown)
		}
		_ = table.Flush()
	}
	return out.String()
}

func (c Compilation) source() string {
	text := c.System
	if c.Target != "" {
		text += ", target " + c.Target
	}
	if c.Configuration != "" {
		text += " (" + c.Configuration + ")"
	}
	return text
}

func (p *Project) originOf(word nvcc.Word, c Compilation) string {
	origin := cmp.Or(word.Variable, c.System)
	if word.Variable == "" && p.document(word.At) != nil {
		origin = p.shown(p.place(word.At))
	}
	if word.Maybe {
		origin += " (under a condition)"
	}
	return origin
}

func (p *Project) shown(place finding.Place) string {
	name := source.Relative(p.settings.Root, place.File)
	if place.Line == 0 {
		return name
	}
	return fmt.Sprint(name, ":", place.Line)
}
