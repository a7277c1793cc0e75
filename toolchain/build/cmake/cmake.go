// Package cmake works out compile commands from CMakeLists.txt, presets and a configured cache, without running CMake.
// A condition that it cannot decide is followed both ways, and what differs between them is marked as uncertain.
package cmake

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cudalens/shared/source"
	"cudalens/toolchain/build/plan"
	"cudalens/toolchain/nvcc"
	"cudalens/toolchain/toolkit"
)

const listsName = "CMakeLists.txt"

// Reader reads the CMake projects of one folder.
type Reader struct {
	files   *plan.Files
	caches  []string
	toolkit toolkit.Toolkit
	reached map[string]bool
	// These remember what is costly to work out again.
	codes    map[string]code
	names    map[string]nameKind
	patterns map[string]*regexp.Regexp
}

// NewReader takes the CMakeCache.txt files that were found, the likeliest first, and the toolkit that CMake would find.
func NewReader(files *plan.Files, caches []string, kit toolkit.Toolkit) *Reader {
	return &Reader{files, caches, kit, map[string]bool{}, map[string]code{}, map[string]nameKind{}, map[string]*regexp.Regexp{}}
}

func (r *Reader) parsed(path string) code {
	result, done := r.codes[path]
	if document := r.files.Read(path); !done && document != nil {
		result = parse(document)
		r.codes[path] = result
	}
	return result
}

// configuration is one way of configuring a project.
type configuration struct {
	// name is that of a preset.
	name, binary string
	variables    properties
	// configured says that the variables come from a real build folder.
	configured bool
	spare      bool
}

// Read returns the steps of the project that starts at a CMakeLists.txt, unless an earlier project included that file.
// The likeliest configuration comes at once. others works out the rest, and must run before any step's Add.
func (r *Reader) Read(path string) (likeliest []plan.Step, others func() []plan.Step) {
	if top := r.parsed(path); r.reached[path] || !startsProject(top.body) {
		if top.mistake != "" && plan.MentionsCUDA(top.document) {
			top.reportBroken(r.files)
		}
		return nil, func() []plan.Step { return nil }
	}
	root, policy := filepath.Dir(path), new(fixPolicy)
	configurations := r.configurations(root)
	first := r.evaluate(root, configurations[0])
	likeliest = configurations[0].steps(first, policy)
	return likeliest, func() (steps []plan.Step) {
		if first.Costly() && len(likeliest) == 0 {
			return nil
		}
		for _, c := range configurations[1:] {
			steps = append(steps, r.otherSteps(root, c, first, likeliest, policy)...)
		}
		isDebug := func(step plan.Step) bool { return strings.EqualFold(step.Configuration, "Debug") }
		if configurations[0].configured && slices.ContainsFunc(likeliest, isDebug) {
			*policy = inDebug
		} else if slices.ContainsFunc(steps, isDebug) {
			*policy = notInRelease
		}
		return steps
	}
}

// otherSteps returns the steps of a further configuration, following the code again only where it could take another path.
func (r *Reader) otherSteps(root string, c configuration, first *evaluator, likeliest []plan.Step, policy *fixPolicy) []plan.Step {
	e := first
	onlyTypeDiffers := c.binary == first.given.binary && c.name+first.given.name == ""
	if onlyTypeDiffers && c.spare && len(likeliest) > 0 && likeliest[0].Configuration == c.variables[buildType].String() {
		return nil
	}
	if first.buildTypeMatters || !onlyTypeDiffers {
		e = r.evaluate(root, c)
	}
	steps := c.steps(e, policy)
	if e.Exhausted() && !c.spare {
		return unknownIn(likeliest, c)
	}
	return steps
}

func (c configuration) steps(e *evaluator, policy *fixPolicy) []plan.Step {
	steps := e.steps(c.variables[buildType].String(), policy)
	if e.Exhausted() {
		return nil
	}
	for i := range steps {
		steps[i].Spare, steps[i].Configured = c.spare, c.configured
		if c.name != "" {
			steps[i].Configuration = "preset " + c.name
		}
	}
	return steps
}

// unknownIn says that a configuration which could not be followed to its end may give the same files any flags.
func unknownIn(steps []plan.Step, c configuration) []plan.Step {
	steps = slices.Clone(steps)
	for i := range steps {
		steps[i].Words, steps[i].Configuration = nvcc.Words(steps[i].Words[0].Text, nvcc.Unknown), cmp.Or(c.name, c.variables[buildType].String())
	}
	return steps
}

func startsProject(body []*command) bool {
	return slices.ContainsFunc(body, func(c *command) bool { return c.name == "project" || c.name == "if" && startsProject(c.body) })
}

// configurations lists the build folders of a project, or else its presets, or else its default and Debug builds.
// The other usual build types follow as spares.
func (r *Reader) configurations(root string) []configuration {
	var list []configuration
	for _, path := range r.caches {
		if variables := r.readCache(path); len(list) < maxConfigurations && source.Canonical(variables["CMAKE_HOME_DIRECTORY"].String()) == root {
			list = append(list, configuration{binary: filepath.Dir(path), variables: variables, configured: true})
		}
	}
	base := configuration{binary: filepath.Join(root, "build"), variables: properties{}}
	if len(list) > 0 {
		base = list[0]
	}
	for _, preset := range r.presets(root) {
		preset.spare = base.configured
		list = append(list, preset)
	}
	guessing := len(list) == 0
	if guessing {
		list = append(list, base)
	}
	for _, name := range []string{"Debug", "Release"} {
		other := base
		other.variables = maps.Clone(base.variables)
		other.variables[buildType] = plan.Plain(name)
		// A multi-configuration generator builds them all from one folder.
		other.spare = name == "Release" || !guessing && base.variables["CMAKE_CONFIGURATION_TYPES"].Len() == 0
		list = append(list, other)
	}
	return list
}

var cacheEntry = regexp.MustCompile(`(?m)^([\w.+-]+):\w+=([^\r\n]*)`)

func (r *Reader) readCache(path string) properties {
	variables := properties{"CMAKE_HOME_DIRECTORY": plan.Unknown}
	if document := r.files.Read(path); document != nil {
		for _, match := range cacheEntry.FindAllStringSubmatch(document.Text, -1) {
			variables[match[1]] = plan.Plain(match[2])
		}
	}
	return variables
}

func (r *Reader) evaluate(root string, c configuration) *evaluator {
	e := &evaluator{
		Reader: r, Budget: r.files.NewBudget(filepath.Join(root, listsName)), given: c,
		definitions: map[string]*command{}, targets: map[string]*target{},
		sources: map[string]properties{}, packages: map[string]bool{},
	}
	e.cache = e.newScope()
	for name, text := range r.defaults(root, c) {
		e.cache.variables[name] = value{plan.Plain(text), true}
	}
	for name, text := range c.variables {
		e.cache.variables[name] = value{text, true}
	}
	e.scope = e.cache
	e.enter(root, c.binary)
	return e
}

// defaults are the variables that CMake sets by itself on Linux.
func (r *Reader) defaults(root string, c configuration) map[string]string {
	variables := map[string]string{
		"CMAKE_SOURCE_DIR": root, "CMAKE_BINARY_DIR": c.binary, buildType: "",
		"UNIX": "1", "LINUX": "1", "CMAKE_HOST_UNIX": "1", "CMAKE_SYSTEM_NAME": "Linux", "CMAKE_HOST_SYSTEM_NAME": "Linux",
		"CMAKE_CUDA_COMPILER_ID": "NVIDIA", "CMAKE_CUDA_COMPILER": "nvcc", "CMAKE_CUDA_FLAGS": os.Getenv("CUDAFLAGS"),
		"CUDAToolkit_FOUND": "1", "CUDA_FOUND": "1",
	}
	for _, name := range []string{"CUDAToolkit_INCLUDE_DIRS", "CUDA_INCLUDE_DIRS", "CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES"} {
		variables[name] = strings.Join(r.toolkit.IncludeDirs, ";")
	}
	if nvcc.DriverOf(c.variables["CMAKE_CUDA_COMPILER"].String()) == nvcc.Clang {
		variables["CMAKE_CUDA_COMPILER_ID"] = "Clang"
	}
	for _, prefix := range []string{"CMAKE_CUDA_FLAGS_", "CMAKE_CXX_FLAGS_"} {
		for name, flags := range map[string]string{"DEBUG": "-g", "RELEASE": "-O3 -DNDEBUG", "RELWITHDEBINFO": "-O2 -g -DNDEBUG", "MINSIZEREL": "-O1 -DNDEBUG"} {
			variables[prefix+name] = flags
		}
	}
	if major, minor := r.toolkit.Version[0], r.toolkit.Version[1]; major > 0 {
		for _, name := range []string{"CMAKE_CUDA_COMPILER_VERSION", "CUDAToolkit_VERSION", "CUDA_VERSION"} {
			variables[name], variables[name+"_MAJOR"], variables[name+"_MINOR"] = fmt.Sprint(major, ".", minor), fmt.Sprint(major), fmt.Sprint(minor)
		}
	}
	return variables
}
