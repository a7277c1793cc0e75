package nvcc

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// Kernel is what ptxas reports about one kernel, or one instance of a kernel template.
type Kernel struct {
	// Name is qualified and has no template arguments; Signature is the whole demangled symbol.
	Name, Signature string
	Architecture    string
	Registers       int
	// The sizes are in bytes. Shared counts static shared memory only.
	Shared, Stack, SpillStores, SpillLoads int
	// Unoptimized says that the figures are those of a -G build.
	Unoptimized bool
}

var (
	entryFunction = regexp.MustCompile(`Compiling entry function '([^']+)'`)
	resourceCount = regexp.MustCompile(`(\d+) (registers|bytes smem|bytes stack frame|bytes spill stores|bytes spill loads)`)
)

func bareName(symbol string) string {
	return demangle.Filter(symbol, demangle.NoParams, demangle.NoTemplateParams)
}

func readKernels(output, architecture string, unoptimized bool) []Kernel {
	var kernels []Kernel
	var symbol string
	describing := false
	for line := range strings.Lines(output) {
		if match := entryFunction.FindStringSubmatch(line); match != nil {
			symbol, describing = match[1], true
			kernels = append(kernels, Kernel{Name: bareName(symbol), Signature: demangle.Filter(symbol), Architecture: architecture, Unoptimized: unoptimized})
		}
		// The functions that a kernel calls get the same kind of lines.
		if _, other, ok := strings.Cut(line, "Function properties for "); ok {
			describing = strings.TrimSpace(other) == symbol
		}
		for _, match := range resourceCount.FindAllStringSubmatch(line, -1) {
			if describing {
				k := &kernels[len(kernels)-1]
				fields := map[string]*int{"registers": &k.Registers, "bytes smem": &k.Shared, "bytes stack frame": &k.Stack, "bytes spill stores": &k.SpillStores, "bytes spill loads": &k.SpillLoads}
				*fields[match[2]], _ = strconv.Atoi(match[1])
			}
		}
	}
	return kernels
}

// multiprocessor holds the limits of one streaming multiprocessor.
type multiprocessor struct{ warps, blocks, sharedKiB int }

var multiprocessors = map[int]multiprocessor{
	50: {64, 32, 64}, 52: {64, 32, 96}, 60: {64, 32, 64}, 61: {64, 32, 96}, 70: {64, 32, 96}, 72: {64, 32, 96}, 75: {32, 16, 64},
	80: {64, 32, 164}, 86: {48, 16, 100}, 87: {48, 16, 164}, 89: {48, 24, 100}, 90: {64, 32, 228},
	100: {64, 32, 228}, 101: {48, 24, 228}, 103: {64, 32, 228}, 110: {48, 24, 228}, 120: {48, 24, 100}, 121: {48, 24, 100},
}

const (
	warpSize            = 32
	maxBlockSize        = 1024
	registersPerSM      = 64 << 10
	registerGranularity = 256
)

// Occupancy is how full a multiprocessor can get with blocks of one size.
type Occupancy struct {
	BlockSize, Blocks int
	// Percent is the share of the multiprocessor's warps that can be resident.
	Percent int
	// Limit names what keeps it below 100.
	Limit string
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// OccupancyAt returns the theoretical occupancy for a block size, with no dynamic shared memory. It fails for an unknown GPU.
func (k Kernel) OccupancyAt(blockSize int) (Occupancy, bool) {
	number := parseTarget(k.Architecture).number
	sm, known := multiprocessors[number]
	if !known || blockSize < 1 || blockSize > maxBlockSize {
		return Occupancy{}, false
	}
	warps := roundUp(blockSize, warpSize) / warpSize
	// Each scheduler has its own part of the register file, and a warp cannot straddle two.
	schedulers, shared := 4, roundUp(k.Shared, 256)
	if number == 60 {
		schedulers = 2
	} else if number >= 80 {
		// The driver reserves 1 KiB for each block.
		shared = roundUp(k.Shared+1024, 128)
	}
	warpsByRegisters := registersPerSM / schedulers / roundUp(max(1, k.Registers)*warpSize, registerGranularity) * schedulers
	result := Occupancy{BlockSize: blockSize, Blocks: min(sm.blocks, sm.warps/warps), Limit: "block size"}
	if blocks := warpsByRegisters / warps; blocks < result.Blocks {
		result.Blocks, result.Limit = blocks, "registers"
	}
	if blocks := sm.sharedKiB << 10 / max(1, shared); blocks < result.Blocks {
		result.Blocks, result.Limit = blocks, "shared memory"
	}
	if result.Percent = (result.Blocks*warps*100 + sm.warps/2) / sm.warps; result.Percent == 100 {
		result.Limit = ""
	}
	return result, true
}

// BestOccupancy returns the highest occupancy among the usual block sizes.
func (k Kernel) BestOccupancy() (best Occupancy, known bool) {
	for _, size := range []int{256, 128, 512, 64, 1024} {
		if o, ok := k.OccupancyAt(size); ok && (!known || o.Percent > best.Percent) {
			best, known = o, true
		}
	}
	return best, known
}

// Summary gives the kernel's resources in one line.
func (k Kernel) Summary() string {
	parts := []string{fmt.Sprint(k.Registers, " registers"), fmt.Sprint(k.Shared, " B shared"), "no spills"}
	if k.SpillStores+k.SpillLoads > 0 {
		parts[2] = fmt.Sprintf("spills %d B stored, %d B loaded", k.SpillStores, k.SpillLoads)
	}
	if best, ok := k.BestOccupancy(); ok {
		text := fmt.Sprintf("occupancy %d%% at %d threads", best.Percent, best.BlockSize)
		if best.Limit != "" {
			text += ", limited by " + best.Limit
		}
		parts = append(parts, text)
	}
	target := k.Architecture
	if k.Unoptimized {
		target += " with -G"
	}
	return strings.Join(append(parts, target), " · ")
}
