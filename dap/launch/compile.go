package launch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"cudalens/shared/cache"
	"cudalens/shared/source"
	"cudalens/toolchain/proc"
	"cudalens/toolchain/toolkit"
)

// NeedsBuild reports whether the program is a source file.
func (c *Config) NeedsBuild() bool { return source.KindOf(c.Program) == source.CUDASource }

var compileError = regexp.MustCompile(`(?m)^.*\b(error|fatal|undefined reference)\b.*$`)

// Build compiles a lone source file into the cache and makes that the program. The compiler's words go to say.
func (c *Config) Build(ctx context.Context, say func(string)) error {
	nvcc, err := toolkit.Program(c.Project, "", "nvcc")
	if err != nil {
		return err
	}
	if cache.Dir() == "" {
		return errors.New("there is no cache folder to build in; set XDG_CACHE_HOME, or build the file yourself and set program to the result")
	}
	dir := filepath.Join(cache.Dir(), "programs", fmt.Sprintf("%.8x", sha256.Sum256([]byte(c.Program))))
	output := filepath.Join(dir, strings.TrimSuffix(filepath.Base(c.Program), filepath.Ext(c.Program)))
	// nvcc hands its file names to a shell inside double quotes.
	if strings.ContainsAny(c.Program+output, "\"`$\\\n") {
		return fmt.Errorf("nvcc would run part of the path %s as a command; move the file to a path without quotes, $ or backslashes", c.Program)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("cannot build in the cache: %w; build the file yourself and set program to the result", err)
	}
	args := []string{"-g", "-G", "-arch=native", "--extended-lambda", c.Program, "-o", output}
	say("nvcc " + strings.Join(args, " ") + "\n")
	cmd := proc.Command(ctx, nvcc, args...)
	cmd.Dir, cmd.Env = filepath.Dir(c.Program), append(os.Environ(), "TMPDIR="+dir)
	messages, err := cmd.CombinedOutput()
	say(string(messages))
	if err != nil {
		if first := compileError.Find(messages); first != nil {
			err = errors.New(string(first))
		}
		return fmt.Errorf("%s did not build: %w. Correct that, or build it your own way and set program to the result", filepath.Base(c.Program), err)
	}
	c.Program = output
	return nil
}
