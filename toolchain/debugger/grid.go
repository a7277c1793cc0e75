package debugger

import (
	"fmt"
	"strings"

	"cudalens/toolchain/mi"
)

// Table runs one of cuda-gdb's listings, such as "warps kernel 0", and returns its rows.
func (j *Job) Table(listing string) ([]mi.Tuple, error) {
	fields, err := j.Run("-cuda-info-" + listing)
	for name := range fields {
		if strings.HasSuffix(name, "Table") {
			return fields.Tuple(name).Tuples("body"), nil
		}
	}
	return nil, err
}

// Kernel is one launch.
type Kernel struct {
	ID, Device, Grid  int
	Name, Status      string
	GridDim, BlockDim Dim3
}

func (k Kernel) String() string { return fmt.Sprintf("%s<<<%s, %s>>>", k.Name, k.GridDim, k.BlockDim) }

// Kernels lists the launches that have not finished.
func (j *Job) Kernels() ([]Kernel, error) {
	rows, err := j.Table("kernels")
	var kernels []Kernel
	for _, fields := range rows {
		name, _, found := strings.Cut(fields.String("invocation"), "(,args=")
		if open := strings.LastIndexByte(name, '('); !found && open > 0 && strings.HasSuffix(name, ")") {
			name = name[:open]
		}
		kernels = append(kernels, Kernel{
			fields.Int("kernel"), fields.Int("device"), fields.Int("grid"), plainName(name), strings.ToLower(fields.String("status")),
			ParseDim3(fields.String("gridDim")), ParseDim3(fields.String("blockDim")),
		})
	}
	return kernels, err
}

// Triple is the index as it appears in JSON.
func (d Dim3) Triple() [3]int { return [3]int{d.X, d.Y, d.Z} }
