package nvcc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"cudalens/shared/finding"
	"cudalens/shared/unit"
	"cudalens/toolchain/proc"
)

const compileTimeout = 10 * time.Minute

// Job is one check of a file by real nvcc. Its command is built afresh: nvcc hands its arguments to a shell, and many of
// its options run programs or write files, so nothing of the project's own command is passed on unless it is listed here.
type Job struct {
	Program string
	Dialect *Dialect
	// Unit holds only the project's own folders, since nvcc adds the toolkit's.
	Unit unit.Unit
	// Command is the build's own, or nil.
	Command *Command
}

// Result is what a compile found.
type Result struct {
	// Findings are all in the compiled file. One about a header stands on the line that led there.
	Findings []finding.Finding
	// InHeaders are the messages about headers once more, each in its own place.
	InHeaders []finding.Finding
	Kernels   []Kernel
	// Failure is the first message that nvcc called an error, in its own place, or nil.
	Failure *finding.Finding
	// Code is nil unless the file compiled.
	Code *DeviceCode
}

// allowedOptions change what is accepted or generated, and neither name a file nor start a program.
var allowedOptions = strings.Fields(`device-debug dopt optimize maxrregcount use_fast_math ftz prec-div prec-sqrt fmad restrict no-exceptions
	extra-device-vectorization default-stream ftemplate-depth ftemplate-backtrace-limit no-host-device-initializer-list no-host-device-move-forward
	allow-unsupported-compiler disable-warnings Werror Wreorder Wdefault-stream-launch Wmissing-launch-bounds Wext-lambda-captures-this
	Wno-deprecated-declarations diag-error diag-suppress diag-warn static-global-template-stub`)

var (
	// inert matches text that neither nvcc nor the shell behind it treats specially inside double quotes.
	inert = regexp.MustCompile("^[^\"\\\\$`,[:cntrl:]]*$")
	// allowedHostOptions change the host compiler's predefined macros.
	allowedHostOptions = regexp.MustCompile(`^-(fopenmp|pthread|m(arch=[\w-]+|avx\w*|sse[\d.]*|f16c|fma))$`)
	allowedFrontEnd    = regexp.MustCompile(`^--diag_(suppress|warning|error)=\w+$`)
	plainValue         = regexp.MustCompile(`^[\w,-]*$`)
	macroName          = regexp.MustCompile(`^[A-Za-z_]\w*(\([\w,. ]*\))?$`)
)

// Run compiles the file's device code, or checks a file that is not CUDA, in a temporary folder which it then removes.
func (j Job) Run(ctx context.Context) (Result, error) {
	if !inert.MatchString(strings.ReplaceAll(j.Unit.Path, ",", "")) {
		return Result{}, fmt.Errorf("%q is not compiled, because nvcc would hand the quote, $ or backslash in its path to a shell; rename it", j.Unit.Path)
	}
	scratch, err := os.MkdirTemp("", "cudalens-nvcc-")
	if err != nil {
		return Result{}, fmt.Errorf("nvcc needs a temporary folder (%w); make room, or set TMPDIR", err)
	}
	defer os.RemoveAll(scratch)
	args, err := j.arguments(scratch)
	if err != nil {
		return Result{}, err
	}
	limited, cancel := context.WithTimeout(ctx, compileTimeout)
	defer cancel()
	cmd := proc.Command(limited, j.Program, args...)
	cmd.Dir, cmd.Env = scratch, append(j.environment(), "TMPDIR="+scratch, "LC_ALL=C")
	output, err := proc.CombinedOutput(cmd, scratch)
	_, failed := proc.ExitCode(err)
	switch {
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	case limited.Err() != nil:
		return Result{}, fmt.Errorf("nvcc was stopped after %v on %s; set compileOnSave to false if that is usual", compileTimeout, j.Unit.Path)
	case err != nil && !failed:
		return Result{}, fmt.Errorf("nvcc could not be started (%w); run cudalens doctor", err)
	}
	result := j.read(string(output), scratch)
	if failed && len(result.Findings) == 0 {
		return result, fmt.Errorf("nvcc failed on %s without naming a line: %s; run cudalens doctor", j.Unit.Path, strings.TrimSpace(string(output)))
	}
	if !failed && j.Unit.CUDA {
		result.keepCode(scratch, j.Unit.Relocatable)
	}
	return result, nil
}

// environment keeps, of nvcc's flag variables, only the user's choice of host compiler.
func (j Job) environment() []string {
	environment := withoutFlagVariables(os.Environ())
	if host, ok := Parse(j.Dialect, Invocation{Words: Words("nvcc")}).Last("compiler-bindir"); ok {
		environment = append(environment, prependVariable+`=-ccbin "`+host.Value+`"`)
	}
	return environment
}

// architecture is the newest target of the build that this toolkit can generate.
func (j Job) architecture() string {
	for _, name := range slices.Backward(j.Unit.Architectures) {
		if t := parseTarget(name); slices.Contains(j.Dialect.Architectures, t.version()) {
			return t.as("sm").String()
		}
	}
	// With no GPU to ask, nvcc builds -arch=native for its default.
	if j.Command != nil && j.Command.Native() {
		return "sm_" + j.Dialect.defaultArchitecture()
	}
	if !j.Unit.Known || len(j.Unit.Architectures) == 0 && slices.Contains(j.Dialect.Architectures, "90") {
		return "sm_90"
	}
	return "sm_" + j.Dialect.defaultArchitecture()
}

func (j Job) deviceArguments() []string {
	args := []string{"-cubin", "-x", "cu", "-o", "out.cubin", "-arch=" + j.architecture(), "-Xptxas=-v", "-Wno-deprecated-gpu-targets"}
	args = append(args, "--generate-line-info", "--keep")
	return append(args, j.languageArguments()...)
}

// languageArguments say what the source means and what code is made of it, whatever the phase.
func (j Job) languageArguments() (args []string) {
	if standard := fmt.Sprint("c++", j.Unit.Standard); j.Dialect.bySpelling["-std"].allows(standard) {
		args = append(args, "-std="+standard)
	}
	features := map[string]bool{
		"--extended-lambda": j.Unit.ExtendedLambda, "--expt-relaxed-constexpr": j.Unit.RelaxedConstexpr, "-rdc=true": j.Unit.Relocatable,
	}
	for flag, on := range features {
		if on {
			args = append(args, flag)
		}
	}
	if j.Command != nil {
		args = append(args, j.Command.allowed()...)
	}
	return args
}

// hostArguments have nvcc hand the file to its host compiler, which only checks it.
func (j Job) hostArguments() []string {
	args := []string{"-c", "-o", "out.o", "-Wno-deprecated-gpu-targets", "-Xcompiler=-fsyntax-only"}
	switch {
	case filepath.Ext(j.Unit.Path) == ".c":
		args = append(args, "-x", "c")
	case j.Unit.Standard != 0:
		args = append(args, "-x", "c++", fmt.Sprint("-Xcompiler=-std=gnu++", j.Unit.Standard))
	default:
		args = append(args, "-x", "c++")
	}
	if j.Command != nil {
		args = append(args, j.Command.allowedForHost()...)
	}
	return args
}

func (j Job) arguments(scratch string) ([]string, error) {
	args := j.hostArguments()
	if j.Unit.CUDA {
		args = j.deviceArguments()
	}
	args, err := j.withPreprocessorArguments(args, scratch)
	return append(args, j.Unit.Path), err
}

// withPreprocessorArguments adds the macros and folders, for a compile that runs in scratch.
func (j Job) withPreprocessorArguments(args []string, scratch string) ([]string, error) {
	macros, header := j.macros()
	args = append(args, macros...)
	if header != "" {
		args = append(args, "-include", "macros.h")
	}
	err := os.WriteFile(filepath.Join(scratch, "macros.h"), []byte(header), 0o600)
	for option, paths := range map[string][]string{"-I": j.Unit.IncludeDirs, "-isystem": j.Unit.SystemDirs, "-include": j.Unit.PreIncludes} {
		for _, path := range paths {
			if _, missing := os.Stat(path); missing != nil && option == "-include" {
				// The compiler looks for it on the include path.
				path = filepath.Base(path)
			}
			if !inert.MatchString(path) {
				link := "path" + strconv.Itoa(len(args))
				err, path = errors.Join(err, os.Symlink(path, filepath.Join(scratch, link))), link
			}
			args = append(args, option, path)
		}
	}
	return args, err
}

// macros passes plain definitions as options, and puts the others in a header, where no shell sees them.
func (j Job) macros() (args []string, header string) {
	for _, define := range j.Unit.Defines {
		switch {
		case !macroName.MatchString(define.Name) || strings.ContainsAny(define.Value, "\r\n"):
		case define.Undefine:
			args = append(args, "-U", define.Name)
		case inert.MatchString(define.Name + define.Value):
			args = append(args, "-D", define.Name+"="+define.Value)
		default:
			header += "#define " + define.Name + " " + define.Value + "\n\n"
		}
	}
	return args, header
}

func (c *Command) allowed() []string {
	var args []string
	for _, use := range c.Uses {
		if slices.Contains(allowedOptions, use.Name) && use.certain() && plainValue.MatchString(use.Value) {
			args = append(args, strings.TrimSuffix("--"+use.Name+"="+use.Value, "="))
		}
	}
	args = append(args, c.allowedForHost()...)
	for _, option := range c.handedTo("cudafe-options") {
		if allowedFrontEnd.MatchString(option.text) {
			args = append(args, "-Xcudafe="+option.text)
		}
	}
	return args
}

func (c *Command) allowedForHost() (args []string) {
	for _, option := range c.hostOptions() {
		if allowedHostOptions.MatchString(option.text) {
			args = append(args, "-Xcompiler="+option.text)
		}
	}
	return args
}
