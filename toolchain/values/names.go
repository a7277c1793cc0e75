package values

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cudalens/shared/source"
	"cudalens/toolchain/mi"
)

var (
	variableName = regexp.MustCompile(`^[\pL_][\w\pL]*(::[\w\pL]+)*$`)
	deviceOnly   = regexp.MustCompile(`^[^/=]*\b(__device__|__constant__)\b`)
	builtIns     = []string{"threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize"}
)

// named resolves a name or a literal, correcting the cases in which the debugger gives a variable a wrong value.
func (r *Reader) named(name, declared string) (object, error) {
	o := object{expr: name, declared: declared}
	switch {
	case !variableName.MatchString(name) || slices.Contains(builtIns, name):
	case r.onGPU():
		if declared == "" && name != "this" {
			if member, err := r.memberOfThis(name); !errors.Is(err, errOtherLayout) {
				return member, err
			}
		}
		return r.fromRegisters(o)
	case declared == "" && r.job.Debugger().CUDA():
		return r.deviceTwin(o)
	}
	return o, nil
}

// memberOfThis reads a name that is no variable as a member, since the debugger misses inherited ones and trusts its own this.
func (r *Reader) memberOfThis(name string) (object, error) {
	if where, err := r.job.Console("info address " + name); err == nil && !strings.Contains(where, "is a field of") {
		return object{}, errOtherLayout
	}
	self, err := r.typed(object{expr: "this"})
	if err != nil || self.resolved.kind != pointer {
		return self, errOtherLayout
	}
	self, lost := r.fromRegisters(self)
	target, err := r.pointee(self)
	for _, member := range slices.Backward(r.fields(target.at("0"))) {
		if member.name == name {
			return member.object, cmp.Or(lost, err, member.err)
		}
	}
	return self, errOtherLayout
}

// deviceTwin finds a __device__ or __constant__ variable from a host frame, where its name means a placeholder full of zeros.
func (r *Reader) deviceTwin(o object) (object, error) {
	if where, _ := r.job.Console("info address " + o.expr); !strings.Contains(where, "static storage") {
		return o, nil
	}
	if !r.isPlaceholder(o.expr) {
		return o, nil
	}
	if twin, err := r.printType("::" + o.expr); err == nil && twin.space != "" {
		return object{expr: "(::" + o.expr + ")", resolved: twin, space: global}, nil
	}
	return o, fmt.Errorf("%s lives on the GPU, and the host has only an empty placeholder for it; look at it from a kernel that was built with -G", o.expr)
}

// isPlaceholder reports whether a static variable has a device variable's declaration, going by the loaded modules or else by its source line.
func (r *Reader) isPlaceholder(name string) bool {
	type symbol struct {
		file, name string
		line       int
	}
	var host []symbol
	deviceLines := map[int]bool{}
	fields, _ := r.job.Run("-symbol-info-variables --name " + mi.Quote(`\b`+name+"$"))
	for _, file := range fields.Tuple("symbols").Tuples("debug") {
		for _, found := range file.Tuples("symbols") {
			if strings.Contains(found.String("type"), "@") {
				deviceLines[found.Int("line")] = true
			} else {
				host = append(host, symbol{file.String("fullname"), found.String("name"), found.Int("line")})
			}
		}
	}
	return slices.ContainsFunc(host, func(s symbol) bool {
		return (deviceLines[s.line] || declaresDeviceVariable(r.job.Debugger().Paths().Local(s.file), s.line)) &&
			!r.isOtherVariable(name, fmt.Sprintf("'%s'::%s", s.file, s.name))
	})
}

// isOtherVariable reports whether two names are known to mean different host variables.
func (r *Reader) isOtherVariable(name, other string) bool {
	if t, err := r.printType(other); err != nil || t.space != "" {
		return false
	}
	same, err := r.integer(fmt.Sprintf("((void *)&%s == (void *)&%s)", name, other))
	return err == nil && same == 0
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
