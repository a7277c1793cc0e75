package report

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cudalens/shared/source"
)

var plainWord = regexp.MustCompile(`^[\pL\pN_./=:,+@-]+$`)

// mustJob has mustrun start the launcher, since MUST adds a rank of its own to the count.
func mustJob(command []string, launch *Launch, dir string) (job, error) {
	count := slices.IndexFunc(launch.Launcher, func(word string) bool { return word == "-n" || word == "-np" })
	if count < 0 || count+1 == len(launch.Launcher) {
		return job{}, errors.New(`must checks MPI jobs; give a launcher with -n or -np, such as --launcher "mpirun -np 2"`)
	}
	// Relative paths keep the project's own path, which may be anything, away from mustrun's shell.
	dir, _ = filepath.Rel(launch.Cwd, dir)
	program := launch.Program
	if relative := source.Relative(launch.Cwd, program); relative != program {
		program = "./" + relative
	}
	options := []string{"--must:output", "json", "--must:stacktrace", "backward", "--must:output-dir", dir, "--must:temp", dir + "/temp"}
	command = slices.Concat(command, options, launch.Launcher[count:count+2], []string{program}, launch.Args)
	starter := slices.Concat(launch.Launcher[:count], launch.Launcher[count+2:])
	for _, word := range slices.Concat(starter, command[1:]) {
		if !plainWord.MatchString(word) {
			return job{}, fmt.Errorf("mustrun passes its arguments through a shell, which would change %q; use only letters, digits and ./=:,+@-_", word)
		}
	}
	// Its own option for the launcher takes a single word.
	return job{command: command, env: []string{"MPIEXEC=" + strings.Join(starter, " ")}}, nil
}
