package launch

import (
	"context"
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

// Build compiles a lone source file and makes that the program, until Discard. The compiler's words go to say.
func (c *Config) Build(ctx context.Context, say func(string)) error {
	nvcc, err := toolkit.Program(c.Project, "", "nvcc")
	if err != nil {
		return err
	}
	dir, err := c.makeScratch()
	if err != nil {
		return fmt.Errorf("there is no folder to build in: %w; set TMPDIR, or build the file yourself and set program to the result", err)
	}
	output := filepath.Join(dir, strings.TrimSuffix(filepath.Base(c.Program), filepath.Ext(c.Program)))
	// nvcc hands its file names to a shell inside double quotes.
	if strings.ContainsAny(c.Program+output, "\"`$\\\n") {
		return fmt.Errorf("nvcc would run part of the path %s as a command; move the file to a path without quotes, $ or backslashes", c.Program)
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

// makeScratch prefers the cache, since clusters often forbid running programs from /tmp.
func (c *Config) makeScratch() (dir string, err error) {
	_ = os.MkdirAll(cache.Dir(), 0o700)
	if c.scratch, err = os.MkdirTemp(cache.Dir(), "program-"); err != nil {
		c.scratch, err = os.MkdirTemp("", "cudalens-")
	}
	return c.scratch, err
}

// Discard removes what Build made.
func (c *Config) Discard() { _ = os.RemoveAll(c.scratch) }
