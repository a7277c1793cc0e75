package builds

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ianlancetaylor/demangle"

	"cudalens/lsp/addon"
	"cudalens/lsp/ide"
	"cudalens/parser/index"
	"cudalens/parser/simulate"
	"cudalens/shared/source"
	"cudalens/toolchain/fatbin"
	"cudalens/toolchain/listing"
	"cudalens/toolchain/nvcc"
	"cudalens/toolchain/workspace"
)

const maxInstances, maxLaunches = 3, 3

// definition names a kernel in a way that outlasts edits: overload counts the earlier kernels of that name in the file.
type definition struct {
	name     string
	overload int
}

func definitions(kernels []ide.Kernel) (all []definition) {
	seen := map[string]int{}
	for _, kernel := range kernels {
		name := plainName(kernel.QualifiedName)
		all = append(all, definition{name, seen[name]})
		seen[name]++
	}
	return all
}

// plainName drops anonymous namespaces, which the compiler and the parser spell differently.
func plainName(qualified string) string {
	parts := slices.DeleteFunc(strings.Split(qualified, "::"), func(part string) bool {
		return part == "" || strings.HasPrefix(part, "(") || strings.HasPrefix(part, "_GLOBAL__N")
	})
	return strings.Join(parts, "::")
}

// linesIn returns a function that keeps, of some places, the lines that are in one file.
func linesIn(path string) func(...listing.Place) []int {
	same := map[string]bool{}
	return func(places ...listing.Place) []int {
		lines := []int{}
		for _, place := range places {
			if _, known := same[place.Path]; !known {
				same[place.Path] = source.Canonical(fatbin.RealPath(place.Path)) == path
			}
			if same[place.Path] && place.Line > 0 {
				lines = append(lines, place.Line)
			}
		}
		return lines
	}
}

func covers(d workspace.Document, extent source.Span, line int) bool {
	return d.Lines.Line(extent.Start) < line && line <= d.Lines.Line(extent.End)+1
}

// measurement is what one compile says about the kernels of one file.
type measurement struct {
	// lines is the text that was compiled.
	lines *source.Lines
	// instances holds the kernels that each definition gave.
	instances map[definition][]nvcc.Kernel
	local     map[int]*localTraffic
}

func measure(ctx context.Context, files []workspace.Document, result nvcc.Result) map[string]measurement {
	sass := sync.OnceValue(func() []*listing.Function {
		functions, _ := disassemble(ctx, files[0], result.Code)
		return functions
	})
	measured := map[string]measurement{}
	for _, d := range files {
		measured[d.Path] = measurement{d.Lines, instancesIn(ctx, d, result), localTrafficIn(d, result, sass)}
	}
	return measured
}

// instancesIn sorts compiled kernels by the definition that they came from. Overloads, which may lie in other files, are told apart
// by their first line.
func instancesIn(ctx context.Context, d workspace.Document, result nvcc.Result) map[definition][]nvcc.Kernel {
	starts, own := map[string][]int{}, linesIn(d.Path)
	if result.Code != nil {
		for _, function := range result.Code.PTX {
			starts[function.Symbol] = own(function.Start)
		}
	}
	instances, kernels := map[definition][]nvcc.Kernel{}, ide.Kernels(ctx, d)
	defined := definitions(kernels)
	for i, which := range defined {
		named := slices.DeleteFunc(slices.Clone(result.Kernels), func(k nvcc.Kernel) bool { return plainName(k.Name) != which.name })
		here := slices.DeleteFunc(slices.Clone(named), func(k nvcc.Kernel) bool {
			return len(starts[k.Symbol]) == 0 || !covers(d, kernels[i].Extent, starts[k.Symbol][0])
		})
		// A #line, or a compile that ptxas refused, leaves only the name to go by.
		if len(here) == 0 && index.IsCompiled(d.Path) && !slices.Contains(defined, definition{which.name, 1}) {
			here = named
		}
		if len(here) > 0 {
			slices.SortStableFunc(here, func(a, b nvcc.Kernel) int { return b.Registers - a.Registers })
			instances[which] = here
		}
	}
	return instances
}

// withLaunches gives instances the launches that the source has now, which may have changed, or been found, since the compile.
func withLaunches(ctx context.Context, d workspace.Document, kernel ide.Kernel, instances []nvcc.Kernel) []nvcc.Kernel {
	if len(instances) == 0 {
		return nil
	}
	instances = slices.Clone(instances)
	all := launched(ctx, d, kernel)
	for i, instance := range instances {
		instances[i].Launches = launchesOf(all, instance, len(instances))
	}
	return instances
}

func (c *compiler) lenses(ctx context.Context, d workspace.Document) (lenses []addon.Lens) {
	result := c.measurementOf(d)
	if len(result.instances) == 0 {
		return nil
	}
	kernels := ide.Kernels(ctx, d)
	for i, which := range definitions(kernels) {
		instances := withLaunches(ctx, d, kernels[i], result.instances[which])
		for n, instance := range instances[:min(len(instances), maxInstances+1)] {
			title := instance.Summary()
			if n == maxInstances {
				title = fmt.Sprintf("and %d more, with no more registers", len(instances)-n)
			} else if len(instances) > 1 {
				title = strings.TrimPrefix(instance.Signature, "void ") + ": " + title
			}
			lenses = append(lenses, addon.Lens{Span: kernels[i].Span, Command: addon.Command{Title: title}})
		}
	}
	return lenses
}

func launched(ctx context.Context, d workspace.Document, kernel ide.Kernel) []*simulate.Launch {
	file, err := d.Analyse(ctx)
	if err != nil {
		return nil
	}
	for _, overload := range simulate.Of(file).Kernels(ctx, kernel.Name) {
		if overload.Location() == (source.Location{Path: d.Path, Span: kernel.Span}) {
			return overload.Launches
		}
	}
	return nil
}

// launchesOf returns the first few different sizes that an instance of a kernel is launched with.
// A launch that may be of another instance, or of which no size is known, is left out.
func launchesOf(all []*simulate.Launch, instance nvcc.Kernel, instances int) (launches []nvcc.Launch) {
	for _, launch := range all {
		sizes := nvcc.Launch{Threads: int(launch.Block.Count()), DynamicShared: int(launch.DynamicShared)}
		isKnown := sizes.Threads > 0 || sizes.DynamicShared > 0
		if isKnown && (instances == 1 || isLaunchOf(launch, instance)) && !slices.Contains(launches, sizes) {
			launches = append(launches, sizes)
		}
	}
	return launches[:min(len(launches), maxLaunches)]
}

// demangledNumber matches what the demangler adds to a template's number, as in "16u" and "(char)16", and spaces.
var demangledNumber = regexp.MustCompile(`\([\w :]+\)|(\d)[ul]+\b|\s`)

var truths = strings.NewReplacer("true", "1", "false", "0")

// isLaunchOf compares the template arguments of a launch with those in an instance's signature.
func isLaunchOf(launch *simulate.Launch, instance nvcc.Kernel) bool {
	plain := func(text string) string { return truths.Replace(demangledNumber.ReplaceAllString(text, "$1")) }
	arguments := launch.Bindings.Arguments()
	name := demangle.Filter(instance.Symbol, demangle.NoParams)
	return arguments != "" && strings.HasSuffix(plain(name), launch.Kernel.Name+"<"+plain(arguments)+">")
}
