// Package flow follows values through a file's functions, into simple helpers and through launches into kernels.
// It records what it is sure of as Facts. Where paths disagree or the work budget ends, a value is simply unknown.
package flow

import (
	"bytes"
	"context"
	"slices"

	"cudalens/parser/body"
	"cudalens/parser/sema"
	"cudalens/parser/summary"
	"cudalens/shared/source"
)

// Facts are what happens when one function runs.
type Facts struct {
	Runs        []*Run
	Accesses    []Access
	Frees       []Access
	Copies      []Copy
	Barriers    []Barrier
	Transfers   []Transfer
	Fills       []Fill
	LateUses    []LateUse
	Allocations []*Allocation
	// Finished has the definitions that were followed to their end, and so need not be run on their own.
	Finished []*sema.Entity
	// Steps is the work that it took.
	Steps int
}

// Site is a node together with the calls that led to it.
type Site struct {
	Node *sema.Expr
	// Repeated says that the node is reached in the second round of a loop.
	Repeated bool
	calls    []*sema.Expr
	// guarded is the number of calls above the innermost condition that may keep the node from running, or -1.
	guarded int
	// variable is set in place of Node for the memory that a variable itself occupies.
	variable *sema.Entity
}

// Location is where the site is written.
func (s Site) Location() source.Location {
	if s.variable != nil {
		return s.variable.Location()
	}
	return s.Node.Location()
}

// SeenFrom returns the node that leads to s in the innermost function that also holds cause,
// and whether s is sure to follow once that node runs.
func (s Site) SeenFrom(cause Site) (*sema.Expr, bool) {
	shared := 0
	for shared < min(len(s.calls), len(cause.calls)) && s.calls[shared] == cause.calls[shared] {
		shared++
	}
	if shared == len(s.calls) {
		return s.Node, true
	}
	return s.calls[shared], s.guarded <= shared
}

// Caller returns the call through which the site's function was reached, or nil.
func (s Site) Caller() *sema.Expr {
	if len(s.calls) == 0 {
		return nil
	}
	return s.calls[len(s.calls)-1]
}

// Space is where an allocation lives.
type Space int

// The spaces. Pageable is ordinary host memory.
const (
	UnknownSpace Space = iota
	Pageable
	Pinned
	Device
	Managed
)

// Allocation is one piece of memory.
type Allocation struct {
	Site
	Space Space
	// Bytes is the size that it was made with.
	Bytes Amount
	// Sizes are the byte counts that were given for it.
	Sizes []Size
	// extents are the sizes in bytes that it is known to have or need, and lengths the same in elements.
	extents, lengths []Amount
	// fixedLength counts the elements of a container that is never resized.
	fixedLength Amount
	// dynamicShared is the extern __shared__ array that this memory is, if it is one.
	dynamicShared *sema.Entity
}

// Holds reports whether the memory has, or is used as if it had, count elements of the given size.
func (a *Allocation) Holds(count Amount, size int64) bool {
	return slices.ContainsFunc(a.lengths, count.Equals) || slices.ContainsFunc(a.extents, count.Times(size).Equals)
}

func (a *Allocation) extendTo(bytes Amount) {
	if bytes.valid && !slices.Contains(a.extents, bytes) {
		a.extents = append(a.extents, bytes)
	}
}

func (a *Allocation) addSize(size Size) {
	a.Sizes = append(a.Sizes, size)
	a.extendTo(size.Value.Amount)
}

// Size is a byte count passed to the runtime, for memory with elements of type Element.
type Size struct {
	Site
	Value   Value
	Element *sema.Type
}

// Access is a read, write or release of memory by host code.
type Access struct {
	Site
	Memory *Allocation
}

// Copy is a call of cudaMemcpy or its kin. Either side may be nil.
type Copy struct {
	Site
	To, From *Allocation
	Kind     Argument
}

// Transfer is a byte count that the runtime is given for what a pointer leads to.
type Transfer struct {
	Site
	Pointer, Bytes Argument
	// Allocates says that the call makes the memory, and so was given the pointer's address.
	Allocates bool
}

// Fill is a call of cudaMemset or its kin.
type Fill struct {
	Site
	Pointer, Value Argument
	Bytes          Amount
}

// LateUse is a use of memory that has been freed on every path to it.
type LateUse struct {
	Site
	Freed Site
	// Frees says that the use is to free it again.
	Frees bool
}

// Barrier is a block-wide barrier below a condition on which the threads of a block differ.
type Barrier struct {
	Site
	Condition Site
	// AfterExit says that the threads which miss it have left the kernel.
	AfterExit bool
}

// Run is one run of a kernel. Its Node is the launch, or nil for device code that the file never launches.
type Run struct {
	Site
	Kernel   *sema.Entity
	Bindings *sema.Bindings
	// Statement is the one that holds the launch.
	Statement *body.Stmt
	// Config holds the values between <<< and >>>, or the grid and block of a cudaLaunchKernel.
	Config    []Argument
	Arguments []Argument
	// Touched is the memory that the kernel uses, or hands to code that could not be followed.
	Touched map[*Allocation]bool
	// Followed says that the kernel's body was available.
	Followed bool
	// StaticShared gives the size of each __shared__ variable that is sure to be read.
	StaticShared map[*sema.Entity]int64
	// OptedIn is the dynamic shared memory that cudaFuncSetAttribute last allowed the kernel on the way here, if that is known.
	OptedIn Amount
	// DynamicShared is an extern __shared__ array that is sure to be used, or nil.
	DynamicShared *sema.Entity
}

// Argument is a value and the expression that gave it.
type Argument struct {
	Node *sema.Expr
	Value
}

// signsOfInterest spare the work where a file has nothing that the rules could object to.
var signsOfInterest = map[summary.Flags][]string{
	summary.Host:   {"<<<", "__global__", "cudaM", "cudaFree", "cudaLaunch", "cudaHostAlloc", "device_vector"},
	summary.Global: {"__global__", "__shared__", "sync"},
	summary.Device: {"sync"},
}

// Roots returns a file's functions in the order in which to trace them: callers tend to follow what they call, and know more
// about its arguments.
func Roots(file *sema.File) (roots []*sema.Entity) {
	bySpace := map[summary.Flags][]*sema.Entity{}
	for _, function := range slices.Backward(file.Functions()) {
		space := function.Space()
		bySpace[space] = append(bySpace[space], function)
	}
	for _, space := range []summary.Flags{summary.Host, summary.Global, summary.Device} {
		if slices.ContainsFunc(signsOfInterest[space], func(sign string) bool { return bytes.Contains(file.Text, []byte(sign)) }) {
			roots = append(roots, bySpace[space]...)
		}
	}
	return roots
}

// Bodies is body.Of, or a stand-in that notes which functions are read.
type Bodies func(function *sema.Entity, bindings *sema.Bindings) *body.Function

// Trace runs a function whose arguments are unknown, for at most MaxFunctionSteps.
func Trace(ctx context.Context, function *sema.Entity, bodies Bodies) *Facts {
	m := &machine{
		ctx: ctx, file: function.File(), bodyOf: bodies, facts: &Facts{}, state: state{}, steps: MaxFunctionSteps,
		aliases: map[*sema.Entity]*place{}, escaped: map[*sema.Entity]bool{}, storage: map[*sema.Entity]*Allocation{},
		optedIn: map[*sema.Entity]Amount{},
	}
	m.runAlone(function)
	return m.facts
}
