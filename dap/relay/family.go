package relay

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"cudalens/dap/wire"
	"cudalens/toolchain/proc"
)

// launcherGrace is how long a launcher gets to end its own children.
const launcherGrace = 5 * time.Second

// Family is a launcher and everything that it starts on this machine, in whatever process group.
type Family struct {
	*proc.Cmd
	// mark is an environment entry that only members have.
	mark   string
	output []io.Closer
	reaped chan struct{}
}

// NewFamily prepares a launcher whose output goes to the editor. The caller starts it, and then calls Wait.
func NewFamily(editor *wire.Conn, commandLine []string, dir string, env []string) *Family {
	f := &Family{mark: "CUDALENS_FAMILY_" + rand.Text() + "=1", reaped: make(chan struct{})}
	f.Cmd = proc.Command(context.Background(), commandLine[0], commandLine[1:]...)
	f.Dir, f.Env = dir, slices.Concat(env, []string{f.mark})
	// A launcher that is asked to end takes its children along, on other nodes too.
	f.SysProcAttr.Pdeathsig = syscall.SIGTERM
	// The decoder keeps a character that spans two reads whole.
	stdout := transform.NewWriter(outputEvents{editor, "stdout"}, unicode.UTF8.NewDecoder())
	stderr := transform.NewWriter(outputEvents{editor, "stderr"}, unicode.UTF8.NewDecoder())
	f.Stdout, f.Stderr, f.output = stdout, stderr, []io.Closer{stdout, stderr}
	return f
}

// StartReading starts the launcher, with the file stdin as its input if that is not "".
func (f *Family) StartReading(stdin string) error {
	if stdin != "" {
		file, err := os.Open(stdin)
		if err != nil {
			return err
		}
		defer file.Close()
		f.Stdin = file
	}
	return f.Start()
}

type outputEvents struct {
	editor   *wire.Conn
	category string
}

func (o outputEvents) Write(text []byte) (int, error) {
	o.editor.Output(o.category, string(text))
	return len(text), nil
}

// Wait returns the launcher's exit status, once its output has been passed on.
func (f *Family) Wait() int {
	status, _ := proc.ExitCode(f.Cmd.Wait())
	for _, stream := range f.output {
		_ = stream.Close()
	}
	close(f.reaped)
	return status
}

// End asks a started launcher to stop, and then kills whatever is left of the family.
func (f *Family) End() {
	select {
	case <-f.reaped:
	default:
		_ = proc.Signal(f.Cmd, syscall.SIGTERM)
		_ = proc.Signal(f.Cmd, syscall.SIGCONT)
		select {
		case <-f.reaped:
		case <-time.After(launcherGrace):
			_ = proc.Signal(f.Cmd, syscall.SIGKILL)
		}
	}
	for deadline := time.Now().Add(launcherGrace); f.killMembers() && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
}

// killMembers reports whether there were any.
func (f *Family) killMembers() (found bool) {
	paths, _ := filepath.Glob("/proc/[0-9]*")
	for _, path := range paths {
		environment, _ := os.ReadFile(path + "/environ")
		if pid, err := strconv.Atoi(filepath.Base(path)); err == nil && bytes.Contains(environment, fmt.Appendf(nil, "%s\x00", f.mark)) {
			found = syscall.Kill(pid, syscall.SIGKILL) == nil || found
		}
	}
	return found
}
