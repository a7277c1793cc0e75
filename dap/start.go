package dap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	godap "github.com/google/go-dap"

	"cudalens/dap/launch"
	"cudalens/dap/terminal"
	"cudalens/dap/wire"
	"cudalens/shared/source"
	"cudalens/toolchain/debugger"
	"cudalens/toolchain/machine"
)

// prepare builds the program if it must, and brings up its terminal and its debugger.
func (s *session) prepare(ctx context.Context) (err error) {
	c := s.config
	if c.NeedsBuild() {
		if err := c.Build(ctx, func(text string) { s.editor.Output("console", text) }); err != nil {
			return err
		}
	}
	if !c.NoDebug {
		if s.program, err = launch.Inspect(s.background, c); err != nil {
			return err
		}
	}
	if c.Starts() && s.terminal == nil {
		if s.terminal, err = s.openTerminal(ctx); err != nil {
			return err
		}
	}
	if c.NoDebug {
		return nil
	}
	if err := s.startDebugger(ctx); err != nil {
		return err
	}
	if err := s.debugger.Do(ctx, s.loadTarget); err != nil {
		return err
	}
	if c.CoreFile != "" {
		if err := s.openCore(ctx); err != nil {
			return err
		}
	}
	for _, warning := range s.program.Warnings() {
		s.say(warning)
	}
	return s.installBreakpoints(ctx)
}

func (s *session) openTerminal(ctx context.Context) (*terminal.Terminal, error) {
	if s.config.InEditorTerminal() {
		if s.client.SupportsRunInTerminalRequest {
			return terminal.OpenInEditor(ctx, func(commandLine []string) error {
				_, err := wire.Call[none](ctx, s.editor, "runInTerminal", godap.RunInTerminalRequestArguments{
					Kind: strings.TrimSuffix(s.config.Console, "Terminal"), Title: filepath.Base(s.config.Program), Cwd: s.config.Cwd, Args: commandLine,
				})
				return err
			})
		}
		s.say("This editor offers no terminal, so the program's output comes here. Set stdin to a file to give it input.")
	}
	return terminal.Open(func(text string) { s.editor.Output("stdout", text) })
}

// input is the file that the program reads, or "" for its terminal.
func (s *session) input() string {
	if s.config.InEditorTerminal() && s.client.SupportsRunInTerminalRequest {
		return s.config.Stdin
	}
	return cmp.Or(s.config.Stdin, os.DevNull)
}

func (s *session) startDebugger(ctx context.Context) error {
	c := s.config
	path, err := c.FindDebugger(s.program.HostOnly())
	if err != nil {
		return err
	}
	var d *debugger.Debugger
	options := debugger.Options{
		Path: path, Args: c.MIDebuggerArgs.List, AttachTo: int(c.ProcessID), Paths: c.SourceFileMap,
		Timeout: time.Duration(c.DebuggerTimeout * float64(time.Second)), EarlierStops: s.lastStop,
		OnEvent: func(event debugger.Event) {
			s.post(func() {
				if d != nil && d == s.debugger {
					s.onEvent(event)
				}
			})
		},
	}
	if c.Starts() {
		options.Dir = c.Cwd
	}
	if c.LogFile != "" {
		file, err := os.Create(c.LogFile)
		if err != nil {
			return fmt.Errorf("cannot write logFile: %w; choose another path", err)
		}
		s.log, options.Log = file, file
	}
	if d, err = debugger.Start(ctx, options); err != nil {
		if refusal, ok := errors.AsType[*debugger.AttachError](err); ok {
			return fmt.Errorf("%w %s", err, machine.ExplainAttach(refusal.PID))
		}
		return err
	}
	s.debugger, s.foreign = d, foreignRun{}
	s.view.Use(d, s.program.DeviceVariables)
	s.foreign.Loaded(source.Canonical(c.Program))
	s.current.Store(d)
	d.KeepProgram(c.Attach)
	return nil
}

// startProgram lets the program run, or shows the stop that it is already in.
func (s *session) startProgram(ctx context.Context) error {
	c := s.config
	if c.NoDebug {
		return s.runPlainly()
	}
	if c.Starts() {
		err := s.debugger.Do(ctx, func(job *debugger.Job) error { return s.move(job, debugger.Begin) })
		if err != nil {
			return fmt.Errorf("%s did not start: %w %s", c.Program, sentence(err), machine.ExplainStart(s.terminal.Opening()+s.debugger.LastWords()))
		}
		s.announceProcess(s.debugger.PID(), "launch")
		return nil
	}
	if c.CoreFile == "" {
		s.announceProcess(s.debugger.PID(), "attach")
	}
	// The stop that came with the target may still be in the queue.
	s.post(func() {
		if s.debugger == nil {
			return
		}
		if stop, err := s.debugger.Stopped(); err == nil {
			s.onStop(stop)
		}
	})
	return nil
}

func (s *session) announceProcess(pid int, method string) {
	s.event("process", godap.ProcessEventBody{
		Name: cmp.Or(s.config.Program, fmt.Sprint("process ", pid)), SystemProcessId: pid, IsLocalProcess: s.config.Target == nil, StartMethod: method,
	})
}
