package mpi

import "github.com/spf13/cobra"

// Commands is empty: package dap adds RankCommand.
func Commands() []*cobra.Command { return nil }
