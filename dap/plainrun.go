package dap

import (
	"context"
	"fmt"
	"os"
	"syscall"

	"cudalens/toolchain/debugger"
	"cudalens/toolchain/proc"
)

// runPlainly starts the program with no debugger.
func (s *session) runPlainly() error {
	ctx, stop := context.WithCancel(s.background)
	cmd := proc.Command(ctx, s.config.Program, s.config.Args.List...)
	cmd.Dir, cmd.Env = s.config.Cwd, s.config.Environ()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = s.terminal.Slave, s.terminal.Slave, s.terminal.Slave
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 1, Pdeathsig: syscall.SIGKILL}
	s.stopPlainRun = stop
	if path := s.input(); path != "" {
		input, err := os.Open(path)
		if err != nil {
			return fmt.Errorf("cannot read stdin: %w; correct the path", err)
		}
		defer input.Close()
		cmd.Stdin = input
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("%s did not start: %w; check that it is built for this machine", s.config.Program, err)
	}
	s.announceProcess(cmd.Process.Pid, "launch")
	done := make(chan struct{})
	s.stopPlainRun = func() {
		stop()
		<-done
	}
	go func() {
		defer close(done)
		code, _ := proc.ExitCode(cmd.Wait())
		s.post(func() {
			if ctx.Err() == nil {
				s.onExit(debugger.Exited{Code: code})
			}
		})
	}()
	return nil
}
