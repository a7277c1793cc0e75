package terminal

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/creack/pty"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"cudalens/toolchain/proc"
)

const relayCommand = "dap-terminal"

// OpenInEditor makes a terminal that is shown by a command, which run must start in a terminal of the editor's.
// The program cannot take over that terminal itself, which already belongs to a shell.
func OpenInEditor(ctx context.Context, run func(commandLine []string) error) (*Terminal, error) {
	relay, err := meetRelay(ctx, run)
	if err != nil {
		return nil, fmt.Errorf("the editor's terminal did not start: %w; remove console to use the debug console instead", err)
	}
	t, err := open()
	if err != nil {
		return nil, errors.Join(err, relay.Close())
	}
	t.editor, t.deliver = relay, func(output []byte) { _, _ = relay.Write(output) }
	go t.pump()
	go func() {
		var size pty.Winsize
		if binary.Read(relay, binary.LittleEndian, &size) == nil {
			_ = pty.Setsize(t.Slave, &size)
			_, _ = io.Copy(t.master, relay)
		}
	}()
	return t, nil
}

func meetRelay(ctx context.Context, run func(commandLine []string) error) (net.Conn, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	private, err := os.MkdirTemp("", "cudalens-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(private)
	listener, err := net.Listen("unix", filepath.Join(private, "t"))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	if err := run([]string{self, relayCommand, listener.Addr().String()}); err != nil {
		return nil, err
	}
	return listener.Accept()
}

// Command is the hidden command that the editor runs in its terminal.
func Command() *cobra.Command {
	return &cobra.Command{
		Use:    relayCommand + " SOCKET",
		Short:  "Show a debugged program's terminal; started by the debug adapter",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE:   func(command *cobra.Command, args []string) error { return relay(command.Context(), args[0]) },
	}
}

func relay(ctx context.Context, socket string) error {
	adapter, err := net.Dial("unix", socket)
	if err != nil {
		return fmt.Errorf("the debug session has ended (%w); start it again from the editor", err)
	}
	context.AfterFunc(ctx, func() { _ = adapter.Close() })
	size, err := pty.GetsizeFull(os.Stdin)
	if err != nil {
		size = &pty.Winsize{Rows: 24, Cols: 80}
	}
	if err := binary.Write(adapter, binary.LittleEndian, size); err != nil {
		return err
	}
	if before, err := term.MakeRaw(syscall.Stdin); err == nil {
		defer func() { _ = term.Restore(syscall.Stdin, before) }()
	}
	go func() { _, _ = io.Copy(adapter, os.Stdin) }()
	_, _ = io.Copy(os.Stdout, adapter)
	return nil
}

// Abandon keeps the terminal open, discarding its output, for a program that outlives the session and would
// otherwise die of a hang-up. The keeper ends when the program does.
func (t *Terminal) Abandon() {
	t.Flush()
	keeper := proc.Command(context.Background(), "cat")
	keeper.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if raw, err := t.master.SyscallConn(); err == nil {
		_ = raw.Control(func(descriptor uintptr) {
			if kept, err := syscall.Dup(int(descriptor)); err == nil {
				keeper.Stdin = os.NewFile(uintptr(kept), "terminal")
			}
		})
	}
	_, _ = t.master.Close(), t.Slave.Close()
	if kept, ok := keeper.Stdin.(*os.File); ok {
		_, _ = syscall.SetNonblock(int(kept.Fd()), false), keeper.Start()
		_ = kept.Close()
	}
	t.Close()
}
