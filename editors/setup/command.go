package setup

import "github.com/spf13/cobra"

// Commands returns the commands that this package fronts.
func Commands() []*cobra.Command { return nil }
