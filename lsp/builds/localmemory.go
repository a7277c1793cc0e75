package builds

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cudalens/lsp/addon"
	"cudalens/toolchain/listing"
	"cudalens/toolchain/nvcc"
	"cudalens/toolchain/toolkit"
	"cudalens/toolchain/workspace"
)

// localTraffic counts the instructions of one source line that use local memory, in the kernel that has the most.
type localTraffic struct {
	loads, stores int
	spills        bool
}

func disassemble(ctx context.Context, d workspace.Document, code *nvcc.DeviceCode) ([]*listing.Function, error) {
	nvdisasm, err := toolkit.Program(d.Settings, "", "nvdisasm")
	if err != nil {
		return nil, err
	}
	return code.SASS(ctx, nvdisasm)
}

// trafficByLine attributes each local load and store to the innermost line of the file that led to it.
func trafficByLine(function *listing.Function, own func(...listing.Place) []int) map[int]*localTraffic {
	traffic := map[int]*localTraffic{}
	for _, row := range function.Rows {
		load, store := row.LocalAccess()
		lines := own(row.From...)
		if !load && !store || len(lines) == 0 {
			continue
		}
		if traffic[lines[0]] == nil {
			traffic[lines[0]] = &localTraffic{}
		}
		if load {
			traffic[lines[0]].loads++
		} else {
			traffic[lines[0]].stores++
		}
	}
	return traffic
}

// localTrafficIn finds the lines that use local memory. In a kernel that spills, what the PTX did not ask for is a spill.
// A -G build keeps most variables there, so it is left unmarked.
func localTrafficIn(d workspace.Document, result nvcc.Result, sass func() []*listing.Function) map[int]*localTraffic {
	usesStack := func(k nvcc.Kernel) bool { return k.Stack > 0 && !k.Unoptimized }
	if result.Code == nil || !slices.ContainsFunc(result.Kernels, usesStack) {
		return nil
	}
	own, spilling, asked := linesIn(d.Path), map[string]bool{}, map[string]map[int]*localTraffic{}
	for _, kernel := range result.Kernels {
		spilling[kernel.Symbol] = kernel.SpillStores > 0
	}
	for _, function := range result.Code.PTX {
		asked[function.Symbol] = trafficByLine(function, own)
	}
	all := map[int]*localTraffic{}
	for _, function := range sass() {
		for line, traffic := range trafficByLine(function, own) {
			traffic.spills = spilling[function.Symbol] && asked[function.Symbol][line] == nil
			if most := all[line]; most == nil || traffic.loads+traffic.stores > most.loads+most.stores {
				all[line] = traffic
			}
		}
	}
	return all
}

func (t localTraffic) hint() (label, tooltip string) {
	var counts []string
	for _, kind := range []struct {
		count int
		name  string
	}{{t.stores, "store"}, {t.loads, "load"}} {
		if kind.count == 1 {
			counts = append(counts, "1 "+kind.name)
		} else if kind.count > 1 {
			counts = append(counts, fmt.Sprintf("%d %ss", kind.count, kind.name))
		}
	}
	if t.spills {
		return "spills: " + strings.Join(counts, ", "),
			"More values are live here than fit in registers. Keep fewer at once, unroll less, or relax the launch bounds or -maxrregcount."
	}
	return "local memory: " + strings.Join(counts, ", "),
		"This line uses memory that is as slow as global memory. An array stays in registers only if its indices are known when compiling. " +
			"The arguments of printf go there too."
}

func (c *compiler) localMemory(_ context.Context, d workspace.Document) (hints []addon.Hint) {
	result := c.measurementOf(d)
	if len(result.local) == 0 {
		return nil
	}
	moved := movedLines(result.lines, d.Lines)
	for _, line := range slices.Sorted(maps.Keys(result.local)) {
		if now, kept := moved(line); kept && now <= d.Lines.Count() {
			label, tooltip := result.local[line].hint()
			hints = append(hints, addon.Hint{Offset: d.Lines.Span(now - 1).End, Label: label, Tooltip: tooltip})
		}
	}
	return hints
}
