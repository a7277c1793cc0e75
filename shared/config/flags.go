package config

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"cudalens/shared/source"
)

// MapFlag adds --map to a command. The function returned gives its pairs, once the command line is parsed.
func MapFlag(command *cobra.Command) func() (source.PathMap, error) {
	pairs := command.Flags().StringArray("map", nil, "BUILT=LOCAL: where a folder that the program was built in is here; may be repeated")
	return func() (source.PathMap, error) {
		paths := source.PathMap{}
		for _, pair := range *pairs {
			built, local, ok := strings.Cut(pair, "=")
			if !ok || built == "" {
				return nil, fmt.Errorf("--map %s is not a pair; write it as BUILT=LOCAL, such as --map /scratch/me/solver=.", pair)
			}
			paths[path.Clean(strings.ReplaceAll(built, `\`, "/"))] = source.Canonical(cmp.Or(local, "."))
		}
		return paths, nil
	}
}
