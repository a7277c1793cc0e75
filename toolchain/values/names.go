package values

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"cudalens/shared/source"
	"cudalens/toolchain/mi"
)

var (
	variableName = regexp.MustCompile(`^[\pL_][\w\pL]*(::[\w\pL]+)*$`)
	inRegisters  = regexp.MustCompile(`is in register (\$\w+)(?:/(\$\w+))?`)
	deviceOnly   = regexp.MustCompile(`^[^/=]*\b(__device__|__constant__)\b`)
	builtIns     = []string{"threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize"}

	errNotSaved = errors.New("lost: its register was not saved across the call")
)

// named resolves a name or a literal, correcting the two cases in which the debugger gives a variable a wrong value.
func (r *Reader) named(name, declared string) (object, error) {
	o := object{expr: name, declared: declared}
	switch {
	case !variableName.MatchString(name) || slices.Contains(builtIns, name):
	case r.inOuterDeviceFrame():
		return r.unwound(o)
	case !r.onGPU() && declared == "" && r.job.Debugger().CUDA():
		return r.deviceTwin(o)
	}
	return o, nil
}

func (r *Reader) inOuterDeviceFrame() bool { return r.onGPU() && r.job.Place().Frame > 0 }

// unwound reads a variable of an outer device frame. cuda-gdb 13 takes one that lives in registers from those of the
// innermost frame, although it does restore the registers themselves.
func (r *Reader) unwound(o object) (object, error) {
	var registers []string
	_, err := r.evaluate("&" + o.expr)
	if err == nil {
		if t, err := r.printType(o.expr); err != nil || t.kind != reference || t.space != "register" {
			return o, nil
		}
	} else if registers = inRegisters.FindStringSubmatch(err.Error()); registers == nil {
		return o, nil
	}
	if r.calleeClobbers() {
		return o, errNotSaved
	}
	if registers == nil {
		return r.unwoundReference(o)
	}
	bits, err := r.registerBits(registers[1], registers[2])
	if err != nil {
		return o, errNotSaved
	}
	if o, err = r.typed(o); err != nil {
		return o, err
	}
	literal := fmt.Sprintf("%#xUL", bits)
	switch n := o.resolved.number; {
	case o.resolved.kind == record || o.resolved.kind == array:
		return o, errNotSaved
	case n.class == narrow:
		return object{expr: "((float)" + floatLiteral(n.widen(bits&(1<<(8*n.size)-1))) + ")", declared: "float", fixed: true}, nil
	case n.class == floating && n.size == 4:
		literal = floatLiteral(float64(math.Float32frombits(uint32(bits))))
	case n.class == floating:
		literal = floatLiteral(math.Float64frombits(bits))
	case n.size == 1:
		literal = fmt.Sprint(bits & 0xff)
	}
	o.expr, o.fixed = fmt.Sprintf("((typeof(%s))%s)", o.expr, literal), true
	return o, nil
}

func (r *Reader) registerBits(low, high string) (uint64, error) {
	if high == "" {
		return r.integer("(unsigned int)" + low)
	}
	return r.integer(fmt.Sprintf("((unsigned long)(unsigned int)%s << 32 | (unsigned int)%s)", high, low))
}

// unwoundReference handles a reference, whose registers the debugger does not name: they are the pair that holds,
// in the innermost frame, the address that it reports.
func (r *Reader) unwoundReference(o object) (object, error) {
	reported, err := r.integer("&" + o.expr)
	if err != nil {
		return o, err
	}
	const list = "-data-list-register-values --skip-unavailable x"
	replies := r.job.RunAll("-stack-select-frame 0", list, fmt.Sprint("-stack-select-frame ", r.job.Place().Frame), list)
	inner, outer := registerPairs(replies[1].Fields), registerPairs(replies[3].Fields)
	candidates := map[uint64]bool{}
	var address uint64
	for number, bits := range inner {
		if restored, saved := outer[number]; saved && bits == reported {
			address, candidates[restored] = restored, true
		}
	}
	if len(candidates) != 1 {
		return o, errNotSaved
	}
	return object{expr: fmt.Sprintf("(*(typeof(&%s))%#xUL)", o.expr, address)}, nil
}

// registerPairs gives the 64-bit values of a device frame's registers, by the number of the lower half.
func registerPairs(fields mi.Tuple) map[int]uint64 {
	words, pairs := map[int]uint64{}, map[int]uint64{}
	for _, register := range fields.Tuples("register-values") {
		if strings.HasPrefix(register.String("value"), "0x") {
			words[register.Int("number")] = register.Address("value")
		}
	}
	for number, low := range words {
		if high, known := words[number+1]; known && number%2 == 0 {
			pairs[number] = high<<32 | low
		}
	}
	return pairs
}

// calleeClobbers reports whether a call from this frame went into the driver, which records nothing of the registers that it uses.
func (r *Reader) calleeClobbers() bool {
	if r.clobbered == nil {
		fields, err := r.job.Run(fmt.Sprint("-stack-list-frames 0 ", r.job.Place().Frame-1))
		r.clobbered = new(err != nil || slices.ContainsFunc(fields.Tuples("stack"), func(frame mi.Tuple) bool {
			return !frame.Has("line") && frame.String("func") != "__trap" && frame.String("func") != "__brkpt"
		}))
	}
	return *r.clobbered
}

// deviceTwin finds a __device__ or __constant__ variable from a host frame, where its name means a placeholder full of zeros.
func (r *Reader) deviceTwin(o object) (object, error) {
	if where, _ := r.job.Console("info address " + o.expr); !strings.Contains(where, "static storage") {
		return o, nil
	}
	fields, _ := r.job.Run("-symbol-info-variables --name " + mi.Quote("(^|::)"+o.expr+"$"))
	hostLines, deviceLines, declaredForDevice := map[int]bool{}, []int{}, false
	for _, file := range fields.Tuple("symbols").Tuples("debug") {
		for _, symbol := range file.Tuples("symbols") {
			if line := symbol.Int("line"); strings.Contains(symbol.String("type"), "@") {
				deviceLines = append(deviceLines, line)
			} else {
				hostLines[line] = true
				declaredForDevice = declaredForDevice || declaresDeviceVariable(r.job.Debugger().Paths().Local(file.String("fullname")), line)
			}
		}
	}
	if !declaredForDevice && !slices.ContainsFunc(deviceLines, func(line int) bool { return hostLines[line] }) {
		return o, nil
	}
	if twin, err := r.printType("::" + o.expr); err == nil && twin.space != "" {
		return object{expr: "(::" + o.expr + ")", resolved: twin, space: global}, nil
	}
	return o, fmt.Errorf("%s lives on the GPU, and the host has only an empty placeholder for it; look at it from a kernel that was built with -G", o.expr)
}

func declaresDeviceVariable(path string, line int) bool {
	text, _ := source.Read(path)
	declaration := source.NewLines(text).Text(line - 1)
	return deviceOnly.MatchString(declaration) && !strings.Contains(declaration, "__managed__")
}

// Names lists what can follow an expression and a dot, or where that is empty, the variables in scope.
func (r *Reader) Names(record string) []string {
	var names []string
	if record == "" {
		fields, _ := r.job.Run("-stack-list-variables --no-values")
		for _, variable := range fields.Tuples("variables") {
			names = append(names, variable.String("name"))
		}
		if r.onGPU() {
			names = append(names, builtIns...)
		}
		return names
	}
	w := &rewriter{Reader: r, readOnly: true}
	o, l, err := w.resolve(record)
	if err != nil || l != nil {
		return nil
	}
	if o, err = r.typed(o); err == nil {
		if _, notPointer := r.rawPointer(o); notPointer == nil {
			o, err = w.subscript(o, "")
		}
	}
	if err == nil {
		for _, member := range r.fields(o) {
			names = append(names, member.name)
		}
	}
	return names
}

// Register is the row for a register whose text has been read.
func Register(name, text string) Value {
	return Value{Name: name, Text: text, Path: "$" + name, object: object{expr: "$" + name, path: "$" + name}}
}
