package values

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cudalens/shared/source"
	"cudalens/toolchain/mi"
)

var deviceOnly = regexp.MustCompile(`^[^/=]*\b(__device__|__constant__)\b`)

// deviceTwin finds a __device__ or __constant__ variable from a host frame, where its name means a placeholder full of zeros.
func (r *Reader) deviceTwin(o object) (object, error) {
	if where, _ := r.job.Console("info address " + o.expr); !strings.Contains(where, "static storage") {
		return o, nil
	}
	if !r.isPlaceholder(o.expr) {
		return o, nil
	}
	r.ReachedDevice = true
	if twin, err := r.printType("::" + o.expr); err == nil && twin.space != "" {
		return object{expr: "(::" + o.expr + ")", resolved: twin, space: global}, nil
	}
	return o, fmt.Errorf("%s lives on the GPU, and the host has only an empty placeholder for it; look at it from a kernel that was built with -G", o.expr)
}

// isPlaceholder reports whether a static variable has a device variable's declaration, going by the loaded modules,
// its source line, or the names in the built program.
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
	builtForDevice := slices.Contains(r.layout.DeviceVariables, name[strings.LastIndexByte(name, ':')+1:])
	return slices.ContainsFunc(host, func(s symbol) bool {
		return (deviceLines[s.line] || declaresDeviceVariable(r.job.Debugger().Paths().Local(s.file), s.line) || builtForDevice && r.holdsZeros(name)) &&
			!r.isOtherVariable(name, fmt.Sprintf("'%s'::%s", s.file, s.name))
	})
}

// holdsZeros tells a placeholder from a host variable that only shares a device variable's name, unless that is zero too.
func (r *Reader) holdsZeros(name string) bool {
	address, err := r.integer("&" + name)
	size, _ := r.sizeOf(object{expr: name})
	data, _ := r.ReadMemory(Address{Offset: address}, min(size, pageSize))
	return err == nil && allZero(data)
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
