package view

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cudalens/toolchain/debugger"
	"cudalens/toolchain/values"
)

// The states of a GPU thread. A divergent one waits while other lanes of its warp take another path.
const (
	active    = "active"
	divergent = "divergent"
	exited    = "exited"
)

// BlockThread is one thread of a block.
type BlockThread struct {
	Thread [3]int `json:"thread"`
	// Warp counts within the block.
	Warp      int    `json:"warp"`
	Lane      int    `json:"lane"`
	State     string `json:"state"`
	Exception string `json:"exception,omitempty"`
	Line      int    `json:"line,omitempty"`
	Value     string `json:"value,omitempty"`
	Error     string `json:"error,omitempty"`

	place debugger.Place
	pc    uint64
	// stack is that of the first thread at the same instruction.
	stack []debugger.Frame
	// function is where the value was read.
	function string
	value    values.Value
}

// innermost is the first frame that has source, or else the very first.
func innermost(stack []debugger.Frame) debugger.Frame {
	if len(stack) == 0 {
		return debugger.Frame{}
	}
	return stack[max(0, slices.IndexFunc(stack, func(frame debugger.Frame) bool { return frame.File != "" }))]
}

func (t BlockThread) location() string {
	if frame := innermost(t.stack); frame.File != "" {
		return fmt.Sprintf("at %s:%d", filepath.Base(frame.File), frame.Line)
	}
	return fmt.Sprintf("at %#x", t.pc)
}

// threadsOf lists every thread of a block, and where each one is.
func (v *View) threadsOf(job *debugger.Job, k debugger.Kernel, block debugger.Dim3) ([]BlockThread, error) {
	return v.threadRange(job, k, block, fmt.Sprintf("lanes kernel %d block %s", k.ID, block), 0, volume(k.BlockDim))
}

func (v *View) threadRange(job *debugger.Job, k debugger.Kernel, block debugger.Dim3, listing string, first, count int) ([]BlockThread, error) {
	lanes, err := job.Table(listing)
	if err != nil {
		return nil, err
	}
	threads := make([]BlockThread, count)
	for i := range threads {
		index := indexAt(first+i, k.BlockDim)
		threads[i] = BlockThread{
			Thread: index.Triple(), Warp: (first + i) / warpSize, Lane: i % warpSize, State: exited,
			place: debugger.Place{Stop: v.stop, Focus: debugger.Focus{Kernel: k.ID, Block: block, Thread: index}},
		}
	}
	stacks := map[uint64][]debugger.Frame{}
	for _, lane := range lanes {
		at := linear(debugger.ParseDim3(lane.String("threadIdx")), k.BlockDim) - first
		if at < 0 || at >= count {
			continue
		}
		t := &threads[at]
		t.State, t.pc, t.Exception = lane.String("state"), lane.Address("physical_pc"), strings.TrimPrefix(lane.String("exception"), "None")
		if _, known := stacks[t.pc]; !known {
			stacks[t.pc] = stackAt(job, t.place)
		}
		t.stack = stacks[t.pc]
		t.Line, t.place.Frame = innermost(t.stack).Line, innermost(t.stack).Level
	}
	return threads, nil
}

// stackAt lists a thread's frames as they are now, without the faulting function that may have returned.
func stackAt(job *debugger.Job, place debugger.Place) []debugger.Frame {
	if place.Frame = 0; job.Select(place) != nil {
		return nil
	}
	frames, _ := job.Stack()
	return slices.DeleteFunc(frames, func(frame debugger.Frame) bool { return frame.Level == debugger.FaultLevel })
}
