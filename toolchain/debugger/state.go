package debugger

import (
	"context"
	"errors"
	"syscall"
	"time"

	"cudalens/toolchain/mi"
)

// The reasons why a job cannot run at its place.
var (
	ErrRunning   = errors.New("the program is running; pause it first")
	ErrNoProgram = errors.New("the program is not running; start it first")
	ErrStale     = errors.New("the program has moved on since this was shown; ask again")
	ErrCore      = errors.New("a core dump is read-only and cannot run; launch the program to do this")
)

type phase int

const (
	idle phase = iota
	running
	stopped
	gone
)

// runState is guarded by Debugger.mu.
type runState struct {
	phase phase
	// changed is closed and replaced whenever phase is set.
	changed chan struct{}
	stop    Stop
	// origin is where the latest stop happened, wherever the user has moved the focus since.
	origin Place
	// recorded is the host thread whose instructions are being logged, or 0.
	recorded int
	// group is the process group of a program that was started on this machine.
	pid, group int
	core       bool
	// keep says that the program should outlive the debugger.
	keep bool
	// interrupted says that the next SIGINT is ours.
	interrupted bool
	// warnings are what the driver has said about API calls since the last stop.
	warnings []string
	// unfinished is the start of a line that the debugger sends as several records.
	unfinished string
}

func (s *runState) setPhase(next phase) {
	s.phase = next
	close(s.changed)
	s.changed = make(chan struct{})
}

// Stopped returns the current stop, or why there is none.
func (d *Debugger) Stopped() (Stop, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch d.phase {
	case stopped:
		return d.stop, nil
	case running:
		return Stop{}, ErrRunning
	case gone:
		return Stop{}, d.failure
	}
	return Stop{}, ErrNoProgram
}

// Running reports whether the program is executing.
func (d *Debugger) Running() bool {
	_, err := d.Stopped()
	return errors.Is(err, ErrRunning)
}

// IsCore reports whether the target is a core dump.
func (d *Debugger) IsCore() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.core
}

// PID is the program's process id on its own machine, or 0 before it starts.
func (d *Debugger) PID() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.pid
}

// SetFocus makes a GPU thread the one that the current stop reports, and that steps follow.
func (d *Debugger) SetFocus(focus Focus) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stop.Focus = &focus
}

// Interrupt asks a running program to stop, bypassing the queue. The stop has the reason Interrupted.
func (d *Debugger) Interrupt() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.phase == running {
		d.interrupted = true
		d.conn.Send("-exec-interrupt")
	}
}

// Abort breaks off the command that the debugger is busy with, such as a call into the program that never returns.
func (d *Debugger) Abort() {
	if d.conn.Silence() > 0 {
		_ = d.stream.cmd.Process.Signal(syscall.SIGINT)
	}
}

// abortIfStuck breaks off a command that was cancelled, unless its reply comes by itself within a second.
func (d *Debugger) abortIfStuck(pending <-chan mi.Reply) {
	select {
	case <-pending:
	case <-time.After(time.Second):
		d.Abort()
	}
}

// Halt interrupts the program and returns once it is not running.
func (d *Debugger) Halt(ctx context.Context) error {
	d.Interrupt()
	for {
		d.mu.Lock()
		phase, changed := d.phase, d.changed
		d.mu.Unlock()
		if phase != running {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
