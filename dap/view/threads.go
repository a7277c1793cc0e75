package view

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"cudalens/toolchain/debugger"
	"cudalens/toolchain/values"
)

// Thread is a host thread, or with ID 0 the GPU thread in focus.
type Thread struct {
	ID   int
	Name string
}

var systemThread = regexp.MustCompile(`(?:LWP|process) (\d+)`)

// Threads lists the GPU thread in focus and then the host's. While the program runs, it repeats the host's latest.
func (v *View) Threads(ctx context.Context) ([]Thread, error) {
	if _, err := v.current(); err != nil {
		if v.debugger.Running() && len(v.hostThreads) == 0 {
			return []Thread{{1, "main"}}, nil
		}
		return v.hostThreads, nil
	}
	var threads []Thread
	focus, err := v.Focus(ctx)
	if focus != nil {
		threads = append(threads, Thread{0, "GPU: " + focus.Describe()})
	}
	return append(threads, v.listHostThreads(ctx)...), err
}

func (v *View) listHostThreads(ctx context.Context) []Thread {
	_ = v.debugger.Do(ctx, func(job *debugger.Job) error {
		fields, err := job.Run("-thread-info")
		if err != nil {
			return err
		}
		v.hostThreads = nil
		for _, thread := range fields.Tuples("threads") {
			// A GPU core dump has one stand-in, which is no thread.
			if system := thread.String("target-id"); system != "<main task>" {
				if match := systemThread.FindStringSubmatch(system); match != nil {
					system = match[1]
				}
				v.hostThreads = append(v.hostThreads, Thread{thread.Int("id"), fmt.Sprintf("%s (%s)", cmp.Or(thread.String("name"), "thread"), system)})
			}
		}
		return nil
	})
	return v.hostThreads
}

// Frame is a function call with its handle.
type Frame struct {
	debugger.Frame
	ID    int
	Place debugger.Place
}

// Name is the function's, with its library where there is no source to tell by.
func (f Frame) Name() string {
	name := f.Function
	if name == "" || name == "??" {
		name = fmt.Sprintf("%#x", f.Address)
	}
	if f.File == "" && f.Library != "" {
		name += " in " + f.Library[strings.LastIndexByte(f.Library, '/')+1:]
	}
	return name
}

// Stack lists a thread's frames, innermost first.
func (v *View) Stack(ctx context.Context, thread debugger.Place) ([]Frame, error) {
	if _, err := v.current(); err != nil || v.stacks[thread] != nil {
		return v.stacks[thread], err
	}
	err := v.read(ctx, thread, func(r *values.Reader) error {
		frames, err := r.Job().Stack()
		for _, frame := range frames {
			shown := Frame{frame, v.newHandle(), thread}
			shown.Place.Frame = frame.Level
			v.frames[shown.ID], v.stacks[thread] = shown, append(v.stacks[thread], shown)
		}
		return err
	})
	return v.stacks[thread], err
}

// Frame finds a frame by its handle. 0 means the top frame of the thread in focus.
func (v *View) Frame(ctx context.Context, id int) (Frame, error) {
	stop, err := v.current()
	if err != nil {
		return Frame{}, err
	}
	if id == 0 {
		frames, err := v.Stack(ctx, stop.Place())
		if len(frames) == 0 {
			return Frame{Place: stop.Place()}, err
		}
		return frames[0], nil
	}
	frame, known := v.frames[id]
	if !known {
		return frame, debugger.ErrStale
	}
	return frame, nil
}
