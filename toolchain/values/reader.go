// Package values reads a program's values through the debugger and words them for display, a page at a time.
// It picks the memory space of every read, so that device data never appears as zeros, and it expands
// containers from their members alone: it needs no Python, calls nothing in the program, and so serves core dumps too.
package values

import (
	"errors"
	"strconv"
	"strings"

	"cudalens/toolchain/debugger"
)

// Reader reads values at one job's place.
type Reader struct {
	job    *debugger.Job
	layout *Layout
	// types remembers ptype's answers by expression.
	types map[string]*cType
	// pinned says that an expression was given addresses or values that are true only of this thread.
	pinned bool
	// ReachedDevice says that something named in a host frame was found to be in device memory.
	ReachedDevice bool
	// clobbered remembers the answer of calleeClobbers.
	clobbered *bool
}

// NewReader reads at the place that job has selected. One layout serves all readers of a stop.
func NewReader(job *debugger.Job, layout *Layout) *Reader {
	return &Reader{job: job, layout: layout, types: map[string]*cType{}}
}

// Job is the job that the reader reads through.
func (r *Reader) Job() *debugger.Job { return r.job }

func (r *Reader) onGPU() bool { return r.job.Place().OnGPU() }

func (r *Reader) evaluate(expr string) (string, error) {
	text, err := r.job.Evaluate(expr)
	return text, plainError(err)
}

// integer evaluates an expression that gives a whole number or an address.
func (r *Reader) integer(expr string) (uint64, error) {
	text, err := r.evaluate("(unsigned long)" + expr)
	if err != nil {
		return 0, err
	}
	value, err := strconv.ParseUint(text, 0, 64)
	if err != nil {
		return 0, errors.New(strings.Trim(text, "<>"))
	}
	return value, nil
}

// count reads an object that holds a whole number or an address.
func (r *Reader) count(o object) (uint64, error) {
	expr, err := r.contents(o)
	if err != nil {
		return 0, err
	}
	return r.integer(expr)
}

func (r *Reader) sizeOf(o object) (int, error) {
	if o.resolved != nil && o.resolved.kind == numeric {
		return o.resolved.number.size, nil
	}
	size, err := r.integer("sizeof(" + o.expr + ")")
	return int(size), err
}
