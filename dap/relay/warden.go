package relay

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"cudalens/toolchain/proc"
)

// launcherGrace is how long a launcher gets to end its own children, on other nodes too.
const launcherGrace = 5 * time.Second

// WardenCommand is the hidden command that ends a family when its input closes. Only the adapter holds that pipe,
// so the family ends even if the adapter is killed outright.
func WardenCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "warden PID MARK",
		Hidden: true,
		Args:   cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			pid, err := strconv.Atoi(args[0])
			if err != nil || pid <= 1 {
				return errors.New("this command is for the debug adapter to start")
			}
			launcher, err := os.FindProcess(pid)
			if err == nil {
				_, _ = io.Copy(io.Discard, command.InOrStdin())
				endFamily(launcher, args[1])
			}
			return err
		},
	}
}

func startWarden(launcher int, mark string) (dismiss func(), err error) {
	warden := proc.Command(context.Background(), "/proc/self/exe", "warden", strconv.Itoa(launcher), mark)
	warden.Args[0], warden.SysProcAttr.Pdeathsig = "cudalens", 0
	_, noPipe := warden.StdinPipe()
	if err := errors.Join(noPipe, warden.Start()); err != nil {
		return func() {}, fmt.Errorf("cudalens cannot start a second process of its own: %w", err)
	}
	return sync.OnceFunc(func() { _, _ = warden.Process.Kill(), warden.Wait() }), nil
}

func endFamily(launcher *os.Process, mark string) {
	living := func() bool { return launcher.Signal(syscall.Signal(0)) == nil }
	if living() {
		_ = syscall.Kill(-launcher.Pid, syscall.SIGTERM)
		_ = syscall.Kill(-launcher.Pid, syscall.SIGCONT)
	}
	if outlastsGrace(living) {
		_ = syscall.Kill(-launcher.Pid, syscall.SIGKILL)
	}
	outlastsGrace(func() bool { return killMarked(mark) })
}

// outlastsGrace waits for a condition to cease, and reports whether it did not.
func outlastsGrace(holds func() bool) bool {
	for deadline := time.Now().Add(launcherGrace); holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return true
		}
	}
	return false
}

// markEntry is the environment entry that only a family's members have.
func markEntry(mark string) string { return "CUDALENS_FAMILY_" + mark + "=1" }

// killMarked kills a family's members, and reports whether there were any.
func killMarked(mark string) (found bool) {
	paths, _ := filepath.Glob("/proc/[0-9]*")
	for _, path := range paths {
		environment, _ := os.ReadFile(path + "/environ")
		if pid, err := strconv.Atoi(filepath.Base(path)); err == nil && bytes.Contains(environment, []byte(markEntry(mark)+"\x00")) {
			found = syscall.Kill(pid, syscall.SIGKILL) == nil || found
		}
	}
	return found
}
