package triage

import (
	"cmp"
	"io"

	"github.com/spf13/cobra"

	"cudalens/shared/config"
	"cudalens/shared/finding"
	"cudalens/shared/source"
)

// Command is cudalens triage.
func Command() *cobra.Command {
	command := &cobra.Command{
		Use:   "triage CORE",
		Short: "Say what went wrong in a GPU core dump",
		Long: "Prints the fault, its source line, the thread, its stack and its variables. It needs cuda-gdb and no GPU.\n" +
			"The exit status is 1 when the dump holds a fault.",
		Example: "  cudalens triage core.nvcudmp --map /cluster/build=.",
		Args:    cobra.ExactArgs(1),
	}
	format := finding.FormatFlag(command, finding.SARIF)
	mapped := config.MapFlag(command)
	command.RunE = func(command *cobra.Command, arguments []string) error {
		paths, err := mapped()
		if err != nil {
			return err
		}
		settings, err := config.Load(config.Root(source.Canonical(".")), nil)
		if err != nil {
			return err
		}
		report, err := Read(command.Context(), settings, arguments[0], paths)
		if err != nil {
			return err
		}
		return report.write(command.OutOrStdout(), *format)
	}
	return command
}

func (r *Report) write(out io.Writer, format finding.Format) (err error) {
	findings := r.Findings()
	switch format {
	case finding.SARIF:
		return finding.Write(out, format, findings)
	case finding.JSON:
		err = finding.WriteJSON(out, struct {
			*Report
			Findings []finding.Finding `json:"findings"`
		}{r, findings})
	case finding.Text:
		_, err = io.WriteString(out, r.Text())
	}
	return cmp.Or(err, finding.Outcome(findings))
}
