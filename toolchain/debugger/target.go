package debugger

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"cudalens/toolchain/invocation"
	"cudalens/toolchain/mi"
)

// Invocation is how a program is started. Its working folder is the debugger's.
type Invocation struct {
	Args []string
	// Env holds changes to our own environment; nil removes a variable.
	Env map[string]*string
	// Terminal is the path of the program's terminal, and Streams the files that take its place.
	Terminal string
	Streams  invocation.Streams
}

// Command runs a command as a user wrote it: MI if it starts with a dash. It returns what was printed.
func (j *Job) Command(text string) (string, error) {
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, "-") {
		return j.Console(text)
	}
	reply := j.RunAll(text)[0]
	return reply.Console, reply.Err
}

// Converse is Command for a user who waits for the answer: an MI command's result follows what it printed, as JSON.
func (j *Job) Converse(text string) (string, error) {
	if !strings.HasPrefix(text, "-") {
		return j.Command(text)
	}
	reply := j.RunAll(text)[0]
	if reply.Err != nil || len(reply.Fields) == 0 {
		return reply.Console, reply.Err
	}
	var result strings.Builder
	encoder := json.NewEncoder(&result)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(reply.Fields)
	return reply.Console + result.String(), err
}

// Load reads a program's symbols.
func (j *Job) Load(program string) error {
	// The debugger splits this argument into words once more after unquoting it.
	_, err := j.Console("file " + `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(program) + `"`)
	if err != nil {
		return fmt.Errorf("the debugger cannot load %s: %w", program, err)
	}
	return nil
}

// Prepare says how Begin will run the loaded program.
func (j *Job) Prepare(how Invocation) error {
	// The descriptors are those that Spawn gave the debugger.
	line := invocation.Quote(how.Args...) + " 3<&- 4>&-" + how.Streams.Redirections()
	commands := []string{
		mi.ConsoleCommand("set args " + line),
		"-inferior-tty-set " + how.Terminal,
	}
	return j.Require(append(commands, environmentCommands(how.Env)...)...)
}

func environmentCommands(changes map[string]*string) []string {
	// The debugger's own values of these would reach the program.
	env := map[string]*string{"SHELL": nil, "LINES": nil, "COLUMNS": nil}
	for name := range env {
		if value, set := os.LookupEnv(name); set {
			env[name] = &value
		}
	}
	maps.Copy(env, changes)
	var commands, padded []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		switch value := env[name]; {
		case value == nil:
			commands = append(commands, mi.ConsoleCommand("unset environment "+name))
		case *value != strings.TrimSpace(*value) || *value == "":
			// "set environment" trims its value, and complains of an empty one.
			padded = append(padded, name+"="+*value)
		default:
			commands = append(commands, mi.ConsoleCommand("set environment "+name+"="+*value))
		}
	}
	if len(padded) > 0 {
		script := "export " + invocation.Quote(padded...) + `; exec "$0" "$@"`
		commands = append(commands, mi.ConsoleCommand("set exec-wrapper "+invocation.Quote("/bin/sh", "-c", script)))
	}
	return commands
}

// Motion is a way to let the program run.
type Motion struct{ command, console string }

// The motions. On the GPU a step moves the whole warp of the thread in focus.
var (
	Begin           = Motion{"-exec-run", "run"}
	Continue        = Motion{"-exec-continue", "continue"}
	StepOver        = Motion{"-exec-next", "next"}
	StepIn          = Motion{"-exec-step", "step"}
	StepOut         = Motion{"-exec-finish", "finish"}
	InstructionOver = Motion{"-exec-next-instruction", "nexti"}
	InstructionIn   = Motion{"-exec-step-instruction", "stepi"}
)

// Resume lets the program run. A step moves the thread of the job's place.
func (j *Job) Resume(motion Motion) error {
	if j.d.IsCore() {
		return ErrCore
	}
	if motion == Continue {
		// The debugger steps the thread in focus off its breakpoint, so that must be the one that hit it.
		j.d.mu.Lock()
		origin := j.d.origin
		if j.d.recorded != 0 && !origin.OnGPU() {
			// It also records the thread in focus, and would log another's instructions as this one's.
			origin.HostThread = j.d.recorded
		}
		j.d.mu.Unlock()
		if _, err := j.d.Stopped(); err != nil {
			return err
		}
		_ = j.Select(origin)
	}
	if j.d.background {
		// After attaching it is too late for mi-async, and only this form leaves the debugger listening.
		return j.Require(mi.ConsoleCommand(motion.console + "&"))
	}
	return j.Require(motion.command)
}

// Position returns the job's frame and the number of frames in its thread, or zeros where they cannot be read.
func (j *Job) Position() (Frame, int) {
	replies := j.RunAll("-stack-info-frame", fmt.Sprint("-stack-info-depth ", MaxFrames))
	return parseFrame(replies[0].Fields.Tuple("frame"), j.d.Paths()), replies[1].Fields.Int("depth")
}

// KeepProgram says whether Close leaves the program running, whether it was started or attached to.
func (d *Debugger) KeepProgram(keep bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.keep = keep
}
