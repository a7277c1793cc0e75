package debugger

import (
	"context"
	"errors"
	"fmt"
	"os"

	"cudalens/toolchain/proc"
)

// janitor removes the scratch folders that cuda-gdb and the driver name after the debugger, and leave if it is killed.
// It is a process of its own, so that it works even if cudalens is killed too.
type janitor struct {
	cmd *proc.Cmd
	// input takes the debugger's process id. The debugger holds it as well, so it ends only once both of us have.
	input *os.File
}

// The loop is for the empty folder that the toolkit's cuda-gdb script leaves each time that it probes for Python.
const janitorScript = `cd "$0" && read -r pid && [ "$pid" ] || exit
read -r _
command -p rm -rf "cuda-dbg/$pid"
for agent in "$pid"/session*/NvDebugAgent; do [ -e "$agent" ] && command -p rm -rf "$pid"; done
for folder in cuda-dbg/*; do [ -e "/proc/${folder#*/}" ] || command -p rmdir "$folder"; done
command -p rmdir cuda-dbg`

func startJanitor() (*janitor, error) {
	ids, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer ids.Close()
	cmd := proc.Command(context.Background(), "/bin/sh", "-c", janitorScript, os.TempDir())
	// With no environment it is not taken for one of a launcher's processes, which are killed.
	cmd.Stdin, cmd.Env, cmd.SysProcAttr.Pdeathsig = ids, []string{}, 0
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, input.Close())
	}
	return &janitor{cmd, input}, nil
}

func (j *janitor) watch(pid int) { fmt.Fprintln(j.input, pid) }

// sweep does the work now.
func (j *janitor) sweep() {
	fmt.Fprintln(j.input)
	_, _ = j.input.Close(), j.cmd.Wait()
}
