package debugger

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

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
	// group is the process group of a program that was started on this machine.
	pid, group int
	core       bool
	// keep says that the program should outlive the debugger.
	keep bool
	// interrupted says that the next SIGINT is ours.
	interrupted bool
	// warnings are what the driver has said about API calls since the last stop.
	warnings []string
	// opening is the first half of a warning that the debugger sends as two records.
	opening string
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

func (d *Debugger) observe(record mi.Record) {
	d.mu.Lock()
	event := d.apply(record)
	d.mu.Unlock()
	if event != nil {
		d.emit(event)
	}
}

func (d *Debugger) apply(record mi.Record) Event {
	switch record.Kind {
	case mi.Console, mi.Log, mi.Foreign, mi.Target:
		d.overhear(record)
		if record.Kind == mi.Log {
			if record.Text, d.opening = d.opening+record.Text, ""; strings.TrimLeft(record.Text, "\n") == "warning: " {
				d.opening = record.Text
				return nil
			}
		}
		return Message{record.Text, record.Kind == mi.Target}
	case mi.Notify:
		if record.Class == "thread-group-started" {
			if d.pid = record.Fields.Int("pid"); d.startedByDebugger(d.pid) {
				d.group = d.pid
			}
		}
		return Notice{record.Class, record.Fields}
	}
	switch {
	case d.phase == gone:
	case record.Class == "running" && d.phase != running && (record.Kind == mi.Result || record.Fields.String("thread-id") == "all"):
		d.setPhase(running)
		return Resumed{}
	case record.Class == "stopped" && strings.HasPrefix(record.Fields.String("reason"), "exited"):
		d.setPhase(idle)
		d.interrupted = false
		return exitOf(record.Fields)
	case record.Class == "stopped":
		return d.enterStop(record.Fields)
	}
	return nil
}

func (d *Debugger) overhear(record mi.Record) {
	const keep = 600
	if _, warning, found := strings.Cut(record.Text, "Cuda Driver error detected: "); found {
		d.warnings = append(d.warnings[max(0, len(d.warnings)-3):], strings.TrimSpace(warning))
	}
	if record.Kind == mi.Log || record.Kind == mi.Foreign {
		d.lastWords += record.Text
		d.lastWords = d.lastWords[max(0, len(d.lastWords)-keep):]
	}
}

func (d *Debugger) enterStop(fields mi.Tuple) Stop {
	stop := parseStop(fields, d.Paths())
	stop.Number = d.stop.Number + 1
	if d.interrupted && stop.Reason == Signalled && (stop.Signal == "SIGINT" || stop.Signal == "0") {
		stop.Reason, d.interrupted = Interrupted, false
	}
	if stop.Fault != nil {
		stop.Fault.Warnings = d.warnings
	}
	d.stop, d.origin, d.warnings, d.lastWords = stop, stop.Place(), nil, ""
	d.setPhase(stopped)
	return stop
}

func exitOf(fields mi.Tuple) Exited {
	if name := fields.String("signal-name"); fields.String("reason") == "exited-signalled" {
		return Exited{128 + int(unix.SignalNum(name)), name}
	}
	code, _ := strconv.ParseInt(fields.String("exit-code"), 8, 0)
	return Exited{Code: int(code)}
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
