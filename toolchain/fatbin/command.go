package fatbin

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"cudalens/shared/finding"
)

// Command returns `cudalens inspect`.
func Command() *cobra.Command {
	command := &cobra.Command{
		Use:     "inspect FILE",
		Short:   "Show what device code and debug info a built file holds",
		Long:    "Show the kernels, architectures, sources and debug levels in an executable, .so, .o, .a, .fatbin, .cubin or .ptx file.",
		Example: "  cudalens inspect build/app",
		Args:    cobra.ExactArgs(1),
	}
	format := finding.FormatFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		file, err := Open(args[0])
		if err != nil {
			return err
		}
		if *format == finding.JSON {
			return finding.WriteJSON(command.OutOrStdout(), describe(file))
		}
		return describe(file).writeText(command.OutOrStdout())
	}
	return command
}

type fileReport struct {
	File      string        `json:"file"`
	HostDebug bool          `json:"hostDebug"`
	Images    []imageReport `json:"images"`
	// Stale lists the sources that are no longer as they were compiled.
	Stale []staleSource `json:"staleSources"`
}

type imageReport struct {
	Kind    Kind           `json:"kind"`
	Arch    string         `json:"arch"`
	Member  string         `json:"member,omitempty"`
	Debug   string         `json:"debug"`
	Kernels []string       `json:"kernels"`
	Sources []string       `json:"sources"`
	Details []kernelReport `json:"kernelDetails"`
}

type kernelReport struct {
	Name        string `json:"name"`
	Symbol      string `json:"symbol"`
	Debug       string `json:"debug"`
	Registers   int    `json:"registers,omitempty"`
	SharedBytes int    `json:"sharedBytes,omitempty"`
	StackBytes  int    `json:"stackBytes,omitempty"`
	MaxThreads  int    `json:"maxThreads,omitempty"`
}

type staleSource struct {
	Path  string    `json:"path"`
	State Freshness `json:"state"`
}

func describe(file *File) fileReport {
	report := fileReport{File: file.Path, HostDebug: file.HostDebug, Images: []imageReport{}, Stale: []staleSource{}}
	for _, image := range file.Images {
		described := imageReport{image.Kind, image.Arch, image.Member, image.Debug.String(), []string{}, []string{}, []kernelReport{}}
		for _, f := range image.Functions {
			if f.Kernel {
				described.Details = append(described.Details, kernelReport{f.Name(), f.Symbol, f.Debug.String(), f.Registers, f.SharedBytes, f.StackBytes, f.MaxThreads})
			}
		}
		slices.SortStableFunc(described.Details, func(a, b kernelReport) int { return cmp.Compare(a.Name, b.Name) })
		for _, kernel := range described.Details {
			described.Kernels = append(described.Kernels, kernel.Name)
		}
		for _, source := range image.Sources {
			described.Sources = append(described.Sources, source.Path)
		}
		report.Images = append(report.Images, described)
	}
	for _, source := range file.Sources() {
		if state := file.Freshness(source, source.Path); state != Current {
			report.Stale = append(report.Stale, staleSource{source.Path, state})
		}
	}
	return report
}

var staleAdvice = map[Freshness]string{
	Changed: "changed after the build, so its lines no longer match; rebuild",
	Newer:   "was saved after the build; rebuild if it changed",
	Missing: "is not on this machine; to debug it, say where it is with sourceFileMap",
}

var levelAdvice = map[string]string{
	None.String():  "Breakpoints in kernels with debug info \"none\" will not be hit; build them with -G.",
	Lines.String(): "Kernels with debug info \"lines\" stop at breakpoints but show no variables; build them with -G.",
}

func (r fileReport) writeText(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if len(r.Images) == 0 {
		fmt.Fprintf(table, "%s holds no device code. If it loads kernels from a library or a module, inspect that file.\n", r.File)
	}
	var advice []string
	for _, image := range r.Images {
		fmt.Fprintln(table, strings.TrimSpace(fmt.Sprintf("%s %s %s, debug info: %s", image.Member, image.Kind, image.Arch, image.Debug)))
		for _, kernel := range image.Details {
			fmt.Fprintf(table, "  kernel\t%s\t%s%s\n", kernel.Debug, kernel.Name, kernel.resources())
			if line := levelAdvice[kernel.Debug]; line != "" && !slices.Contains(advice, line) {
				advice = append(advice, line)
			}
		}
		for _, path := range image.Sources {
			fmt.Fprintf(table, "  source\t%s\n", path)
		}
	}
	for _, source := range r.Stale {
		advice = append(advice, fmt.Sprintf("%s %s.", source.Path, staleAdvice[source.State]))
	}
	if len(advice) > 0 {
		fmt.Fprintf(table, "\n%s\n", strings.Join(advice, "\n"))
	}
	return table.Flush()
}

func (k kernelReport) resources() string {
	if k.Registers == 0 {
		return ""
	}
	return fmt.Sprintf(" (%d registers, %d B shared, %d B stack)", k.Registers, k.SharedBytes, k.StackBytes)
}
