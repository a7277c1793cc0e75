package nvcc

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"cudalens/toolchain/symbol"
)

// Kernel is what ptxas reports about one kernel, or one instance of a kernel template.
type Kernel struct {
	// Name is qualified and has no template arguments; Signature is the whole demangled symbol.
	Name, Signature string
	Symbol          string
	Architecture    string
	Registers       int
	Barriers        int
	// MaxThreads is the block size that __launch_bounds__ allows, or 0.
	MaxThreads int
	// The sizes are in bytes. Shared counts static shared memory only.
	Shared, Stack, SpillStores, SpillLoads int
	// Unoptimized says that the figures are those of a -G build.
	Unoptimized bool
	// Launches are for the caller to fill in, from the source.
	Launches []Launch
}

var (
	entryFunction = regexp.MustCompile(`Compiling entry function '([^']+)'`)
	resourceCount = regexp.MustCompile(`(\d+) (registers|barriers|bytes smem|bytes stack frame|bytes spill stores|bytes spill loads)`)
)

func readKernels(output, architecture string, unoptimized bool) []Kernel {
	var kernels []Kernel
	var mangled string
	describing := false
	for line := range strings.Lines(output) {
		if match := entryFunction.FindStringSubmatch(line); match != nil {
			mangled, describing = match[1], true
			kernels = append(kernels, Kernel{
				Name: symbol.Bare(mangled), Signature: demangle.Filter(mangled), Symbol: mangled, Architecture: architecture, Unoptimized: unoptimized,
			})
		}
		// The functions that a kernel calls get the same kind of lines.
		if _, other, ok := strings.Cut(line, "Function properties for "); ok {
			describing = strings.TrimSpace(other) == mangled
		}
		for _, match := range resourceCount.FindAllStringSubmatch(line, -1) {
			if describing {
				k := &kernels[len(kernels)-1]
				fields := map[string]*int{
					"registers": &k.Registers, "barriers": &k.Barriers, "bytes smem": &k.Shared,
					"bytes stack frame": &k.Stack, "bytes spill stores": &k.SpillStores, "bytes spill loads": &k.SpillLoads,
				}
				*fields[match[2]], _ = strconv.Atoi(match[1])
			}
		}
	}
	return kernels
}

// Summary gives the kernel's resources in one line, with its occupancy in each of its Launches or, with none, in a usual one.
func (k Kernel) Summary() string {
	parts := []string{fmt.Sprint(k.Registers, " registers"), fmt.Sprint(k.Shared, " B shared"), "no spills"}
	if k.SpillStores+k.SpillLoads > 0 {
		parts[2] = fmt.Sprintf("spills %d B stored, %d B loaded", k.SpillStores, k.SpillLoads)
	}
	parts = append(parts, k.describeOccupancy(k.Launches)...)
	target := k.Architecture
	if k.Unoptimized {
		target += " with -G"
	}
	return strings.Join(append(parts, target), " · ")
}
