package simulate

import (
	"fmt"
	"slices"
	"strings"

	"cudalens/parser/body"
	"cudalens/parser/sema"
	"cudalens/shared/source"
)

// Step is an expression and the statement that holds it.
type Step struct {
	Expr *sema.Expr
	Stmt *body.Stmt
}

// Site is an expression, followed by the calls that lead to it from the kernel, innermost first.
type Site []Step

// In returns the innermost step that is written in a file.
func (s Site) In(path string) (Step, bool) {
	at := slices.IndexFunc(s, func(step Step) bool { return step.Expr.Location().Path == path })
	if at < 0 {
		return Step{}, false
	}
	return s[at], true
}

// Witness is a thread that does something, in a run that the user can reproduce.
type Witness struct {
	Site Site
	*Run
	// Thread and InBlock spell threadIdx and blockIdx.
	Thread, InBlock string

	thread int
}

// Access is one side of a race.
type Access struct {
	Witness
	Mode Mode
}

// Race is an access that nothing orders after an Earlier one to the same element.
type Race struct {
	Access
	Earlier Access
	Space   Space
	Element string
	// ForSomeData says that it takes suitable input to make both threads touch the element.
	ForSomeData bool
	// Repair is a barrier that was seen to remove the race, or nil.
	Repair *Repair
}

// Repair is a barrier before or after a statement.
type Repair struct {
	Stmt *body.Stmt
	// Warp says that __syncwarp is enough.
	After, Warp bool
}

// Overrun is an access outside its memory.
type Overrun struct {
	Witness
	Mode  Mode
	Space Space
	// Index and Length count elements of the type that is accessed, or else InBytes.
	Index, Length, Bytes int64
	InBytes              bool
	// Element and Declared are like "tile[16][0]" and "16×16", for a declared array.
	Element, Declared string
	// Dynamic marks extern __shared__ memory. Origin is where the size is set.
	Dynamic bool
	Origin  source.Location
}

// Overflow is an index that does not fit in the 32 bits that it is computed in.
type Overflow struct {
	Witness
	Exact, Became int64
}

// MaskFault is a warp intrinsic whose mask disagrees with the lanes that call it.
type MaskFault struct {
	Witness
	Mask, Arriving uint32
	// Lane is named but Absent, or else calls without being named.
	Lane   int
	Absent bool
}

// bySite keeps the first finding of each expression, in order.
type bySite[T any] struct {
	list  []*T
	exprs []*sema.Expr
	found map[*sema.Expr]*T
}

func (s *bySite[T]) get(e *sema.Expr) *T { return s.found[e] }

func (s *bySite[T]) has(e *sema.Expr) bool { return s.found[e] != nil }

func (s *bySite[T]) add(e *sema.Expr, finding *T) {
	if s.has(e) {
		return
	}
	if s.found == nil {
		s.found = map[*sema.Expr]*T{}
	}
	s.list, s.exprs, s.found[e] = append(s.list, finding), append(s.exprs, e), finding
}

func (s *bySite[T]) addAll(other *bySite[T]) {
	for i, e := range other.exprs {
		s.add(e, other.list[i])
	}
}

// keepCommon drops what another run did not find too.
func (s *bySite[T]) keepCommon(other *bySite[T]) {
	var common bySite[T]
	for i, e := range s.exprs {
		if other.has(e) {
			common.add(e, s.list[i])
		}
	}
	*s = common
}

type findings struct {
	races     bySite[Race]
	overruns  bySite[Overrun]
	overflows bySite[Overflow]
	masks     bySite[MaskFault]
	costs     bySite[Cost]
}

// Assumptions says what stood in for the unknown parts of the launch, such as "a block of 256 threads, n = 4096". It may be empty.
func (r *Run) Assumptions() string {
	all := r.guesses
	if block := r.Block; block != r.Launch.Block && block[1] > 1 {
		all = slices.Concat([]string{fmt.Sprintf("a block of %d×%d threads", block[0], block[1])}, all)
	} else if block != r.Launch.Block && block.Count() > 0 {
		all = slices.Concat([]string{fmt.Sprintf("a block of %d threads", block.Count())}, all)
	}
	if r.CountsMultiprocessors {
		all = slices.Concat(all, []string{fmt.Sprintf("a GPU with %d multiprocessors", Multiprocessors)})
	}
	return strings.Join(all, ", ")
}

// ParametersHolding names the kernel's parameters to which the launch passes a number.
func (l *Launch) ParametersHolding(n int64) (names []string) {
	parameters, _ := l.Kernel.Params()
	for i, argument := range l.arguments[:min(len(l.arguments), len(parameters))] {
		if held, known := argument.constant(); known && held == n && parameters[i].Name != "" {
			names = append(names, parameters[i].Name)
		}
	}
	return names
}
