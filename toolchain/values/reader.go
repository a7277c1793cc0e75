// Package values reads a program's values through the debugger and words them for display, a page at a time.
// It picks the memory space of every read, so that device data never appears as zeros, and it expands
// containers from their members alone: it needs no Python, calls nothing in the program, and so serves core dumps too.
package values

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"cudalens/toolchain/debugger"
	"cudalens/toolchain/mi"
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

// object is something that the debugger can name.
type object struct {
	// expr is a postfix expression, to which a member or an index can be appended.
	expr string
	// space is where the object lives, set only where the debugger's own read of expr would go to the host instead.
	// Its members do not inherit a cast to @global, so expr then gives only types and addresses.
	space string
	// declared and resolved are the type as written and with typedefs resolved, where they are known already.
	declared string
	resolved *cType
	// path is how a user would write the object, or empty.
	path string
	// fixed marks a copy, which cannot be assigned to.
	fixed bool
	// hint is the space that a pointer pointed into before it was cast.
	hint string
	// indirect marks storage whose expr is a pointer to it, and not an array.
	indirect bool
}

func (r *Reader) evaluate(expr string) (string, error) {
	text, err := r.job.Evaluate(expr)
	return text, plainError(err)
}

var (
	missingFromCore = regexp.MustCompile(`(?i)(\w+) memory address (0x\w+) is not available in this corefile`)
	failedAccess    = regexp.MustCompile(`(?i)CUDBG_ERROR_(INVALID_MEMORY|INVALID_ADDRESS|MEMORY_|ADDRESS_)`)
	hexNumber       = regexp.MustCompile(`\b0x[0-9a-f]+`)
)

// driverRefusal allows for driver 580, which on a shared GPU refuses every read from a host frame at about one stop in 15.
func driverRefusal(address string) error {
	return fmt.Errorf("the driver cannot read device memory at %s; if that is allocated, step once and look again", address)
}

// plainError rewords the debugger's reports of unreadable device memory.
func plainError(err error) error {
	refusal, ok := errors.AsType[*mi.Error](err)
	if !ok {
		return err
	}
	if strings.Contains(refusal.Message, "optimized out") {
		return errOptimizedOut
	}
	if match := missingFromCore.FindStringSubmatch(refusal.Message); match != nil {
		return fmt.Errorf("the core dump holds no memory at %s", match[2])
	}
	if failedAccess.MatchString(refusal.Message) {
		return driverRefusal(cmp.Or(hexNumber.FindString(refusal.Message), "this address"))
	}
	return &mi.Error{Message: strings.TrimSpace(refusal.Message)}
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

func (r *Reader) printType(exprOrName string) (*cType, error) {
	if known := r.types[exprOrName]; known != nil {
		return known, nil
	}
	text, err := r.job.Console("ptype/rmt " + exprOrName)
	if err != nil {
		return nil, plainError(err)
	}
	r.types[exprOrName] = parseType(text)
	return r.types[exprOrName], nil
}

// namedType finds a record by its name. cuda-gdb before 13.2 knows a name only without its namespace.
func (r *Reader) namedType(name string) (spelling string, t *cType, err error) {
	for _, candidate := range []string{name, unqualified(name)} {
		// Quotes keep template arguments in one piece, but would make a character of 'A'.
		if spelling = "struct " + candidate; strings.ContainsAny(candidate, "<(:") {
			spelling = "'" + candidate + "'"
		}
		if t, err = r.printType(spelling); err == nil && t.kind == record && (candidate == name || t.name == name) {
			return spelling, t, nil
		}
	}
	return "", nil, fmt.Errorf("the debugger does not know the type %s", name)
}

// typeSpelling is how a cast can name a type that a template argument gives.
func (r *Reader) typeSpelling(name string) (string, error) {
	if _, err := r.printType("(" + name + " *)0"); err == nil {
		return name, nil
	}
	spelling, _, err := r.namedType(name)
	return spelling, err
}

// typed resolves an object's type, and follows a reference to what it refers to.
func (r *Reader) typed(o object) (object, error) {
	if o.resolved == nil && o.declared != "" {
		if declared := parseType(o.declared); declared.complete() {
			o.resolved = declared
		}
	}
	if o.resolved == nil {
		var err error
		if o.resolved, err = r.printType(o.expr); err != nil {
			return o, err
		}
	}
	if strings.Contains(o.resolved.String(), "[0]") && o.resolved.kind == array && !r.onGPU() {
		o.resolved = r.measured(o.expr, *o.resolved)
	}
	if o.resolved.kind != reference {
		return o, nil
	}
	address := "(&" + o.expr + ")"
	if space := cmp.Or(o.space, o.resolved.space); space != "" && space != "register" {
		// The debugger fetches a reference that is stored in device memory from the wrong space.
		stored, err := r.integer(fmt.Sprintf("*(%sunsigned long *)&%s", r.qualifier(space), address))
		if err != nil {
			return o, err
		}
		address, r.pinned = fmt.Sprintf("((typeof(&%s))%#xUL)", o.expr, stored), true
	}
	target, err := r.pointee(object{expr: address, resolved: &cType{kind: pointer, elem: o.resolved.elem}})
	target = target.at("0")
	target.declared, target.path = o.declared, o.path
	return target, err
}

// measured fills in the lengths of a variable-length array.
func (r *Reader) measured(expr string, t cType) *cType {
	if t.kind == array {
		length, _ := r.integer(fmt.Sprintf("(sizeof(%s) / sizeof(%s[0]))", expr, expr))
		t.length, t.elem = int(min(length, maxLength)), r.measured(expr+"[0]", *t.elem)
	}
	return &t
}

// contents gives an expression for an object's value that reads from the right memory.
func (r *Reader) contents(o object) (string, error) {
	if o.space == "" && !strings.Contains(o.declared, "&") {
		return o.expr, nil
	}
	o, err := r.typed(o)
	if err != nil || o.space == "" {
		return o.expr, err
	}
	r.pinned = r.pinned || o.resolved.kind != numeric || o.resolved.number.class == narrow
	through := func(name string) string { return fmt.Sprintf("(*(%s%s *)&%s)", r.qualifier(o.space), name, o.expr) }
	switch t := o.resolved; t.kind {
	case array:
		return o.expr, nil
	case record:
		return "", fmt.Errorf("this %s is in device memory and cannot be used whole in an expression; name one of its members", t.name)
	case pointer:
		// The address is written out, or the expression would double at each link of a list.
		stored := through("unsigned long")
		if address, err := r.integer(stored); err == nil {
			stored = fmt.Sprintf("%#xUL", address)
		}
		return fmt.Sprintf("((typeof(%s))%s)", o.expr, stored), nil
	case enumeration:
		size, err := r.sizeOf(o)
		return fmt.Sprintf("((typeof(%s))%s)", o.expr, through(unsignedTypes[size])), err
	}
	if n := o.resolved.number; n.class == narrow {
		bits, err := r.bitsOf(o, n.size)
		return fmt.Sprintf("((float)%s)", floatLiteral(n.widen(bits))), err
	}
	return through(o.resolved.name), nil
}

func floatLiteral(value float64) string {
	return strings.NewReplacer("NaN", "(0.0/0)", "+Inf", "(1.0/0)", "-Inf", "(-1.0/0)").Replace(fmt.Sprintf("%.17e", value))
}

// bitsOf reads the bits of a narrow float or a pack of them, whether the debugger takes it for a number or a struct.
func (r *Reader) bitsOf(o object, size int) (uint64, error) {
	if at, err := r.addressOf(o); err == nil {
		data, err := r.ReadMemory(at, size)
		if err != nil {
			return 0, err
		}
		return number{size: size}.bits(data), nil
	} else if o.space != "" {
		return 0, err
	}
	text, err := r.job.Console("output/x " + o.expr)
	if err != nil {
		return 0, plainError(err)
	}
	bits, err := strconv.ParseUint(hexNumber.FindString(text), 0, 64)
	if err != nil || strings.Contains(text, "<") {
		return 0, errors.New(strings.Trim(strings.TrimPrefix(text, "{__x = "), "<>{}\n"))
	}
	return bits, nil
}

// pointee returns the object that a typed pointer points at, except that its expr is still the pointer, ready for an index.
func (r *Reader) pointee(p object) (object, error) {
	expr, err := r.contents(p)
	target := object{expr: expr, resolved: p.resolved.elem, path: p.path, indirect: true}
	switch qualifier := target.resolved.space; {
	case err != nil:
	case r.onGPU() && qualifier == "":
		// cuda-gdb reads an unqualified pointer, such as the result of a cast, from the host.
		if target.space = p.hint; p.hint == "" {
			target.space = generic
		}
		if address, unreadable := r.integer(expr); unreadable == nil {
			target.space, r.pinned = r.spellable(Address{target.space, address}).Space, true
		}
	case !r.onGPU():
		// A pointer that cannot be read fails again, in the debugger's words, unless && or ?: guards it.
		if address, unreadable := r.integer(expr); unreadable == nil {
			var at Address
			at, err = r.Locate(address)
			target.space = at.Space
		}
	}
	return target, err
}
