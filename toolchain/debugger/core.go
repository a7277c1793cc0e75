package debugger

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"regexp"

	"cudalens/toolchain/mi"
)

var fatalSignal = regexp.MustCompile(`terminated with signal (\w+), (.*)\.`)

// OpenCore loads a GPU or host core dump, which then counts as stopped. A host dump needs its program loaded first.
func (d *Debugger) OpenCore(ctx context.Context, path string) (Stop, error) {
	file, err := os.Open(path)
	if err != nil {
		return Stop{}, fmt.Errorf("cannot read the core dump: %w; check its path", err)
	}
	defer file.Close()
	target, err := coreTarget(file)
	if err != nil {
		return Stop{}, err
	}
	if target == "cudacore" && !d.cuda {
		return Stop{}, fmt.Errorf("%s is a GPU core dump, which plain gdb cannot open; install cuda-gdb", path)
	}
	// Versions of the debugger disagree on how this command's file name is quoted; this name needs no quoting.
	path = fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), file.Fd())
	var stop Stop
	err = d.Do(ctx, func(job *Job) error {
		reply := job.RunAll("-target-select " + target + " " + path)[0]
		fields, err := reply.Fields, reply.Err
		if err != nil {
			return fmt.Errorf("the debugger could not open %s: %w. The dump may be cut short, or from a newer CUDA than this cuda-gdb", file.Name(), err)
		}
		if signal := fatalSignal.FindStringSubmatch(reply.Console); signal != nil {
			fields["reason"], fields["signal-name"], fields["signal-meaning"] = "signal-received", signal[1], signal[2]
		}
		job.addException(fields)
		d.mu.Lock()
		defer d.mu.Unlock()
		d.core = true
		stop = d.enterStop(fields)
		return nil
	})
	if err == nil {
		d.emit(stop)
	}
	return stop, err
}

func coreTarget(file *os.File) (string, error) {
	header, err := elf.NewFile(file)
	switch {
	case err != nil:
		return "", fmt.Errorf("%s is not a whole core dump (%w); if it is compressed, unpack it first", file.Name(), err)
	case header.Type != elf.ET_CORE:
		return "", errors.New(file.Name() + " is a built file and not a core dump; name the file that the crash wrote")
	case header.Machine == elf.EM_CUDA:
		return "cudacore", nil
	}
	return "core", nil
}

// addException fills in what a dump's opening record leaves out: the host's thread, and an assert, which only its lane names.
func (j *Job) addException(fields mi.Tuple) {
	if !fields.Has("CudaFocus") {
		threads, _ := j.Run("-thread-list-ids")
		fields["thread-id"] = threads.String("current-thread-id")
		return
	}
	if fields.Has("exception_name") {
		return
	}
	lanes, _ := j.Run("-cuda-info-lanes")
	for _, lane := range lanes.Tuple("InfoCudaLanesTable").Tuples("body") {
		if name := lane.String("exception"); lane.String("current") == "*" && name != "None" {
			fields["exception_name"] = name
		}
	}
}
