package nvcc

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// multiprocessor holds the limits of one streaming multiprocessor. barriers is 0 where they never run short.
type multiprocessor struct{ warps, blocks, sharedKiB, barriers int }

var multiprocessors = map[int]multiprocessor{
	50: {64, 32, 64, 0}, 52: {64, 32, 96, 0}, 60: {64, 32, 64, 0}, 61: {64, 32, 96, 0},
	70: {64, 32, 96, 0}, 72: {64, 32, 96, 0}, 75: {32, 16, 64, 0},
	80: {64, 32, 164, 0}, 86: {48, 16, 100, 0}, 87: {48, 16, 164, 0}, 88: {48, 16, 100, 0}, 89: {48, 24, 100, 0},
	90: {64, 32, 228, 64}, 100: {64, 32, 228, 64}, 101: {48, 24, 228, 24}, 103: {64, 32, 228, 64}, 110: {48, 24, 228, 24},
	120: {48, 24, 100, 24}, 121: {48, 24, 100, 24},
}

const (
	warpSize            = 32
	maxBlockSize        = 1024
	registersPerSM      = 64 << 10
	registerGranularity = 256
)

// Launch is what occupancy depends on in a launch.
type Launch struct {
	// Threads is 0 where it is not known.
	Threads int
	// DynamicShared is in bytes, or negative where it is not known. The kernel is taken to have opted in to that much.
	DynamicShared int
}

// Occupancy is how full a multiprocessor can get with the blocks of one launch.
type Occupancy struct {
	Launch
	// Blocks is 0 for a launch that fails.
	Blocks int
	// Percent is the share of the multiprocessor's warps that can be resident, rounded down.
	Percent int
	// Limit names what keeps it below 100.
	Limit string
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// OccupancyAt returns the theoretical occupancy of a launch. It fails for an unknown GPU.
func (k Kernel) OccupancyAt(launch Launch) (Occupancy, bool) {
	number := parseTarget(k.Architecture).number
	sm, known := multiprocessors[number]
	if !known || launch.Threads < 1 {
		return Occupancy{}, false
	}
	warps := roundUp(launch.Threads, warpSize) / warpSize
	result := Occupancy{Launch: launch, Blocks: min(sm.blocks, sm.warps/warps), Limit: "block size"}
	limit := func(blocks int, reason string) {
		if blocks < result.Blocks {
			result.Blocks, result.Limit = blocks, reason
		}
	}
	if launch.Threads > maxBlockSize {
		result.Blocks = 0
	}
	if k.MaxThreads > 0 && launch.Threads > k.MaxThreads {
		limit(0, "__launch_bounds__")
	}
	limit(k.blocksByRegisters(number, warps), "registers")
	limit(blocksByShared(number, k.Shared+max(0, launch.DynamicShared)), "shared memory")
	if sm.barriers > 0 && k.Barriers > 0 {
		limit(sm.barriers/k.Barriers, "barriers")
	}
	result.Percent = result.Blocks * warps * 100 / sm.warps
	if result.Percent == 100 {
		result.Limit = ""
	}
	return result, true
}

func (k Kernel) blocksByRegisters(number, warps int) int {
	// Each scheduler has its own part of the register file, and a warp cannot straddle two.
	fit := func(schedulers int) int {
		return registersPerSM / schedulers / roundUp(max(1, k.Registers)*warpSize, registerGranularity) * schedulers / warps
	}
	// sm_60 has two schedulers, but runs only what its relatives with four can run.
	if number == 60 && fit(4) > 0 {
		return fit(2)
	}
	return fit(4)
}

func blocksByShared(number, bytes int) int {
	const reservedByDriver, limitBeforeVolta = 1 << 10, 48 << 10
	available := multiprocessors[number].sharedKiB << 10
	switch {
	case number >= 80:
		return available / roundUp(bytes+reservedByDriver, 128)
	case number < 70 && bytes > limitBeforeVolta:
		return 0
	case bytes == 0:
		return math.MaxInt
	}
	return available / roundUp(bytes, 256)
}

// BestOccupancy returns the highest occupancy among the usual block sizes that can be launched.
func (k Kernel) BestOccupancy(dynamicShared int) (best Occupancy, known bool) {
	for _, threads := range []int{cmp.Or(k.MaxThreads, 256), 256, 128, 512, 64, 1024, 32} {
		o, ok := k.OccupancyAt(Launch{threads, dynamicShared})
		if ok && o.Blocks > 0 && (!known || o.Percent > best.Percent) {
			best, known = o, true
		}
	}
	return best, known
}

// usualLaunch stands in for a block that is not known: the one that __launch_bounds__ names or 256 threads, or else the best that runs.
func (k Kernel) usualLaunch(dynamicShared int) Launch {
	usual := Launch{cmp.Or(k.MaxThreads, 256), dynamicShared}
	if o, _ := k.OccupancyAt(usual); o.Blocks > 0 {
		return usual
	}
	if best, anyRuns := k.BestOccupancy(dynamicShared); anyRuns {
		return best.Launch
	}
	return usual
}

func (o Occupancy) String() string {
	launch := fmt.Sprint(o.Threads, " threads")
	if o.DynamicShared > 0 {
		launch += fmt.Sprintf(" and %d B dynamic shared", o.DynamicShared)
	}
	text := fmt.Sprintf("occupancy %d%% at %s", o.Percent, launch)
	if o.DynamicShared < 0 {
		text = fmt.Sprintf("occupancy at most %d%% at %s", o.Percent, launch)
	}
	if o.Blocks == 0 {
		text = "cannot launch with " + launch
	}
	if o.Limit != "" {
		text += ", limited by " + o.Limit
	}
	return text
}

func (k Kernel) describeOccupancy(launches []Launch) (parts []string) {
	if len(launches) == 0 {
		launches = []Launch{{}}
	}
	for _, launch := range launches {
		if launch.Threads == 0 {
			launch = k.usualLaunch(launch.DynamicShared)
		}
		actual, known := k.OccupancyAt(launch)
		if !known {
			continue
		}
		text := actual.String()
		// Dynamic shared memory tends to grow with the block, so another block size is suggested only without it.
		if best, _ := k.BestOccupancy(0); len(launches) == 1 && launch.DynamicShared == 0 && best.Percent > actual.Percent {
			text += fmt.Sprintf(" (best %d%% at %d)", best.Percent, best.Threads)
		}
		if !slices.Contains(parts, text) {
			parts = append(parts, text)
		}
	}
	return parts
}
