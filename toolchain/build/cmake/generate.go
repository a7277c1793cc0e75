package cmake

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"cudalens/shared/source"
	"cudalens/toolchain/build/plan"
	"cudalens/toolchain/nvcc"
)

// generator works out one target's commands for one language and configuration.
type generator struct {
	*evaluator
	target                  *target
	language, configuration string
	// libraries are the project's own targets whose requirements reach this one.
	libraries  []*target
	incomplete bool
}

// steps returns every compilation. requested is the build type asked for, which the project may have overridden.
func (e *evaluator) steps(requested string, fixes *fixPolicy) []plan.Step {
	var steps []plan.Step
	for _, t := range e.order {
		if e.At = t.call.heading(); e.Exhausted() {
			break
		}
		configuration := plan.Plain(requested)
		if e.buildTypeMatters {
			configuration = t.directory.final[buildType]
		}
		generators := map[string]*generator{}
		flags := map[string][]nvcc.Word{}
		lister := &generator{evaluator: e, target: t, configuration: configuration.String()}
		for _, item := range items(lister.evaluate(t.properties[sourceList])) {
			path := source.Resolve(t.directory.path, item.String())
			language := map[source.Kind]string{source.CUDASource: "CUDA", source.HostSource: "CXX"}[source.KindOf(path)]
			if e.Spend(plan.StatementCost); language == "" || !item.Known() || e.Exhausted() {
				continue
			}
			path = e.files.Canonical(path)
			if chosen := e.sources[path]["LANGUAGE"]; chosen.Len() > 0 {
				if language = "CXX"; strings.Contains(chosen.String(), "CUDA") {
					language = "CUDA"
				}
			}
			if generators[language] == nil {
				g := &generator{evaluator: e, target: t, language: language, configuration: configuration.String()}
				g.link(t.properties[linkLibraries])
				generators[language], flags[language] = g, g.flags(configuration.Certain())
			}
			step := generators[language].step(path, flags[language])
			step.Add = fixes.adder(t, path)
			steps = append(steps, step)
		}
	}
	return steps
}

func (g *generator) step(path string, flags []nvcc.Word) plan.Step {
	own := g.sources[path]
	words := slices.Concat(flags, g.words(func(name string) arguments { return items(g.evaluate(own[name])) }))
	if g.language == "CUDA" && nvcc.DriverOf(words[0].Text) == nvcc.NVCC {
		words = append(words, nvcc.Words("-x", "cu")...)
	}
	g.SpendOnStep(len(words))
	step := plan.Step{
		File: path, Words: append(words, nvcc.Words("-c", path)...), Dir: g.target.directory.binary,
		System: "CMake", Target: g.target.name, Configuration: g.configuration, Incomplete: g.incomplete, Switch: g.target.directory.toggle,
		Origin: g.target.call.heading(),
	}
	if options := g.target.properties[compileOptions]; strings.Contains(options.String(), "$<BOOL:") {
		if at := debugFlag.FindStringSubmatchIndex(options.String()); at != nil {
			step.Switch = &plan.Switch{At: options.Slice(at[2], at[3]).Location(), Condition: "its option is on"}
		}
	}
	return step
}

// selfContained reports whether a library that the project does not build needs no more than the toolkit's and the system's headers.
func selfContained(name string) bool {
	if namespace, _, ok := strings.Cut(name, "::"); ok {
		return slices.Contains([]string{"CUDA", "Threads", "OpenMP", "OpenGL", "GLUT"}, namespace)
	}
	return strings.HasPrefix(name, "-") || strings.HasPrefix(name, "/") || strings.HasPrefix(name, "cu") || slices.Contains([]string{"m", "dl", "rt", "pthread", "nvrtc"}, name)
}

func (g *generator) link(libraries plan.Text) {
	for _, name := range items(g.evaluate(libraries)) {
		if !g.Spend(plan.ItemCost + len(g.libraries)) {
			return
		}
		if library := g.targets[name.String()]; library == nil {
			g.incomplete = g.incomplete || !selfContained(name.String())
		} else if !slices.Contains(g.libraries, library) {
			g.libraries = append(g.libraries, library)
			g.link(library.properties[exported+linkLibraries])
		}
	}
}

// usage returns a property of the target together with what its directory and libraries add to it.
func (g *generator) usage(property string) arguments {
	values := arguments{g.target.properties[property]}
	if property != compileOptions {
		values = append(arguments{g.target.directory.final[directoryPrefix+property]}, values...)
	} else if !g.target.directory.final[directoryPrefix+property].Known() {
		values = append(values, plan.Unknown)
	}
	for _, library := range g.libraries {
		values = append(values, library.properties[exported+property])
	}
	return items(g.evaluate(values.list()))
}

func (g *generator) flags(configurationKnown bool) []nvcc.Word {
	variables, prefix := g.target.directory.final, "CMAKE_"+g.language
	words := nvcc.Words("c++")
	if g.language == "CUDA" {
		words = nvcc.Words("nvcc")
		if compiler := variables[prefix+"_COMPILER"]; compiler.Certain() && nvcc.DriverOf(compiler.String()) != nvcc.Other {
			words[0].Text = compiler.String()
		} else if strings.Contains(compiler.String(), "clang") {
			configurationKnown = false
		}
	}
	if !configurationKnown {
		words = append(words, plan.Unknown.Word())
	}
	if g.target.legacy && g.language == "CUDA" {
		return append(words, g.legacyFlags()...)
	}
	if nvcc.DriverOf(words[0].Text) == nvcc.NVCC {
		words = append(words, nvcc.Word{Text: "-forward-unknown-to-host-compiler"})
	}
	for _, name := range []string{"_FLAGS", "_FLAGS_" + strings.ToUpper(g.configuration)} {
		words = append(words, plan.Words(plan.ShellWords(variables[prefix+name]))...)
	}
	if standard := g.standard(); standard != "" {
		words = append(words, nvcc.Word{Text: "-std=c++" + standard})
	}
	if g.language == "CUDA" {
		words = append(words, g.deviceFlags(nvcc.DriverOf(words[0].Text))...)
	}
	return append(words, g.words(g.usage)...)
}

// legacyFlags follows FindCUDA, which hands the host's flags over itself and ignores a target's options.
func (g *generator) legacyFlags() []nvcc.Word {
	var words []nvcc.Word
	for _, item := range items(g.target.properties[legacyFlags]) {
		words = append(words, plan.Words(plan.ShellWords(item))...)
	}
	host := g.target.directory.final["CMAKE_CXX_FLAGS"].String() + " " + g.target.directory.final["CMAKE_CXX_FLAGS_"+strings.ToUpper(g.configuration)].String()
	for flag, passed := range map[string]string{"-g": "-Xcompiler=-g", "-DNDEBUG": "-DNDEBUG"} {
		if slices.Contains(strings.Fields(host), flag) {
			words = append(words, nvcc.Word{Text: passed})
		}
	}
	g.incomplete = true
	return append(words, g.words(func(property string) arguments {
		if property == includeDirs || property == definitions {
			return g.usage(property)
		}
		return slices.DeleteFunc(g.usage(property), plan.Text.Known)
	})...)
}

func (g *generator) standard() string {
	prefix := strings.ToLower(g.language) + "_std_"
	asked := g.target.properties[g.language+"_STANDARD"]
	if asked.Len() == 0 {
		asked = g.target.properties["CXX_STANDARD"]
	}
	standards := map[string]bool{}
	if asked.Certain() {
		standards[asked.String()] = true
	}
	for _, feature := range g.usage(features) {
		// A feature is a minimum, which the compiler's default of 17 already meets.
		if standard, ok := strings.CutPrefix(feature.String(), prefix); ok && standard > "17" {
			standards[standard] = true
		}
	}
	// CMake falls back to a standard that the compiler has.
	maps.DeleteFunc(standards, func(standard string, _ bool) bool { return standard < "11" || standard > "26" })
	newest := slices.Max(append(slices.Collect(maps.Keys(standards)), ""))
	if g.language == "CUDA" {
		return min(newest, "20")
	}
	return newest
}

func (g *generator) deviceFlags(driver nvcc.Driver) []nvcc.Word {
	var words []nvcc.Word
	architectures := g.target.properties["CUDA_ARCHITECTURES"]
	if architectures.Len() == 0 {
		// Nothing fixes the architecture, so it is whatever the user configures.
		architectures = plan.Unknown
	}
	for _, item := range items(architectures) {
		word := item.Word()
		number, kind, _ := strings.Cut(word.Text, "-")
		switch {
		case isSet(plan.Plain(word.Text)) == no:
			continue
		case driver == nvcc.Clang:
			word.Text = "--cuda-gpu-arch=sm_" + number
		case number == "all" || number == "native":
			word.Text = "-arch=" + word.Text
		default:
			codes := map[string]string{"real": "sm_N", "virtual": "compute_N"}
			word.Text = strings.ReplaceAll("--generate-code=arch=compute_N,code=["+cmp.Or(codes[kind], "compute_N,sm_N")+"]", "N", number)
			// A name in capitals is a keyword that a package turns into numbers.
			word.Maybe = word.Maybe || number != strings.ToLower(number)
		}
		words = append(words, word)
	}
	if separable := isSet(g.target.properties["CUDA_SEPARABLE_COMPILATION"]); separable != no {
		words = append(words, nvcc.Word{Text: map[nvcc.Driver]string{nvcc.NVCC: "-rdc=true", nvcc.Clang: "-fgpu-rdc"}[driver], Maybe: separable == maybe})
	}
	return words
}

// words turns the properties that carry flags into arguments.
func (g *generator) words(property func(name string) arguments) []nvcc.Word {
	var texts arguments
	for _, define := range property(definitions) {
		if !strings.HasPrefix(define.String(), "-D") {
			define = plan.Concat(plan.Plain("-D"), define)
		}
		texts = append(texts, define)
	}
	for _, dir := range unique(property(includeDirs)) {
		texts = append(texts, plan.Concat(plan.Plain("-I"), dir))
	}
	for _, flags := range property(looseFlags) {
		texts = append(texts, plan.ShellWords(flags)...)
	}
	for _, option := range unique(property(compileOptions)) {
		if strings.HasPrefix(option.String(), "SHELL:") {
			texts = append(texts, plan.ShellWords(option.From(len("SHELL:")))...)
		} else {
			texts = append(texts, option)
		}
	}
	return plan.Words(texts)
}
