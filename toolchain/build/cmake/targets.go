package cmake

import (
	"cmp"
	"slices"
	"strings"

	"cudalens/shared/source"
	"cudalens/toolchain/build/plan"
)

const (
	sourceList     = "SOURCES"
	compileOptions = "COMPILE_OPTIONS"
	definitions    = "COMPILE_DEFINITIONS"
	includeDirs    = "INCLUDE_DIRECTORIES"
	features       = "COMPILE_FEATURES"
	linkLibraries  = "LINK_LIBRARIES"
	// looseFlags is a string of flags, where the others are lists.
	looseFlags = "COMPILE_FLAGS"
	exported   = "INTERFACE_"
	// directoryPrefix keeps a directory's properties among its variables, so that they are inherited and merged like them.
	directoryPrefix = "directory "
)

type properties map[string]plan.Text

// directory is one CMakeLists.txt.
type directory struct {
	path, binary string
	scope        *scope
	toggle       *plan.Switch
	callerLoops  int
	// final holds the variables that count as they stand at the end of the file.
	final properties
}

func (d *directory) finish() {
	d.final = properties{}
	for s := d.scope; s != nil; s = s.parent {
		for name, v := range s.variables {
			if _, shadowed := d.final[name]; !shadowed && (strings.HasPrefix(name, "CMAKE_C") || strings.HasPrefix(name, directoryPrefix) || name == buildType) {
				d.final[name] = v.Text
			}
		}
	}
}

type target struct {
	name      string
	directory *directory
	branch    *branch
	// creator is the command that makes the target, and call the one in its directory's own code that leads there.
	creator, call *command
	inLoop        bool
	// legacy says that the FindCUDA module compiles its CUDA files.
	legacy     bool
	properties properties
}

var propertyCommands = map[string]string{
	"target_sources": sourceList, "target_compile_options": compileOptions, "target_compile_definitions": definitions,
	"target_include_directories": includeDirs, "target_compile_features": features, "target_link_libraries": linkLibraries,
}

var directoryCommands = map[string]string{
	"add_compile_options": compileOptions, "add_compile_definitions": definitions, "add_definitions": looseFlags,
	"include_directories": includeDirs, "cuda_include_directories": includeDirs, "link_libraries": linkLibraries,
}

var creators = nameSet("add_executable add_library cuda_add_executable cuda_add_library pybind11_add_module nanobind_add_module python_add_library python3_add_library")

// targetCommand runs a command that makes or changes targets, and reports whether c is one.
func (e *evaluator) targetCommand(c *command, args arguments) bool {
	if property, ok := propertyCommands[c.name]; ok {
		if t := e.targets[args.at(0)]; t != nil {
			e.addUsage(t, property, args[1:])
		} else if !args[0].Certain() && property == compileOptions {
			e.touchNeighbours()
		}
		return true
	}
	if property, ok := directoryCommands[c.name]; ok {
		e.extendDirectory(property, e.absolute(property, args.without("SYSTEM", "BEFORE", "AFTER"))...)
		return true
	}
	switch {
	case creators[c.name]:
		e.addTarget(c, args)
	case c.name == "set_target_properties", c.name == "set_source_files_properties":
		subjects, pairs, _ := args.cut("PROPERTIES")
		for ; len(pairs) > 1; pairs = pairs[2:] {
			e.setProperty(c.name == "set_target_properties", subjects, pairs.at(0), pairs[1], "")
		}
	case c.name == "set_property":
		e.setPropertyCommand(args)
	default:
		return false
	}
	return true
}

// touchNeighbours covers options given to a target whose name is unknown, which may be any of this directory's.
func (e *evaluator) touchNeighbours() {
	for _, t := range slices.Backward(e.order) {
		if t.directory != e.directory {
			break
		}
		e.extend(t, compileOptions, plan.Unknown)
	}
}

func (e *evaluator) addTarget(c *command, args arguments) {
	if args.at(1) == "ALIAS" {
		e.targets[args.at(0)] = e.targets[args.at(2)]
		return
	}
	e.Spend(plan.FileCost)
	t := &target{
		name: args.at(0), directory: e.directory, branch: e.branch, creator: c, call: cmp.Or(e.caller, c),
		inLoop: e.caller != nil && e.directory.callerLoops > 0, legacy: strings.HasPrefix(c.name, "cuda_"),
	}
	sources, options, _ := args[1:].cut("OPTIONS")
	t.properties = properties{
		sourceList:     e.absolute(sourceList, sources).list(),
		compileOptions: e.get(directoryPrefix + compileOptions),
		linkLibraries:  e.get(directoryPrefix + linkLibraries),
	}
	for _, name := range []string{"CUDA_ARCHITECTURES", "CUDA_STANDARD", "CXX_STANDARD", "CUDA_SEPARABLE_COMPILATION"} {
		t.properties[name] = e.get("CMAKE_" + name)
	}
	if t.legacy {
		t.properties["CUDA_SEPARABLE_COMPILATION"] = e.get("CUDA_SEPARABLE_COMPILATION")
		t.properties[legacyFlags] = appended(e.get(legacyFlags), slices.Concat(arguments{e.get(legacyFlags + "_" + strings.ToUpper(e.get(buildType).String()))}, options)...)
	} else if !strings.HasPrefix(c.name, "add_") {
		e.extend(t, linkLibraries, plan.Plain("Python::Module"))
	}
	e.targets[t.name], e.order = t, append(e.order, t)
	// Another branch may make a target of the same name, and later commands are then meant for both.
	for _, twin := range e.order[max(0, len(e.order)-4) : len(e.order)-1] {
		if twin.name == t.name {
			twin.properties[compileOptions] = appended(twin.properties[compileOptions], plan.Unknown)
		}
	}
}

const legacyFlags = "CUDA_NVCC_FLAGS"

// absolute resolves the plain paths of a property that holds paths.
func (e *evaluator) absolute(property string, args arguments) arguments {
	if property != sourceList && property != includeDirs {
		return args
	}
	paths := e.items(args.list())
	e.Spend(len(paths) * (plan.ItemCost + len(e.directory.path)))
	depth := 0
	for i, path := range paths {
		if text := path.String(); depth == 0 && path.Known() && !strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "$<") {
			paths[i] = plan.Concat(plan.Plain(e.directory.path+"/"), path)
		}
		depth += strings.Count(path.String(), "$<") - strings.Count(path.String(), ">")
	}
	return paths
}

func (e *evaluator) addUsage(t *target, property string, args arguments) {
	own, shared := true, property == linkLibraries
	for len(args) > 0 {
		end := slices.IndexFunc(args, func(arg plan.Text) bool { return visibilities[arg.String()] })
		if end < 0 {
			end = len(args)
		}
		values := e.absolute(property, args[:end].without("SYSTEM", "BEFORE", "AFTER"))
		if own {
			e.extend(t, property, values...)
		}
		if shared {
			e.extend(t, exported+property, values...)
		}
		own, shared, args = args.at(end) != "INTERFACE", args.at(end) != "PRIVATE", args.from(end+1)
	}
}

var visibilities = nameSet("PRIVATE PUBLIC INTERFACE")

func (e *evaluator) extend(t *target, property string, values ...plan.Text) {
	if len(values) == 0 {
		return
	}
	more := arguments(values).list()
	if !t.branch.within(e.branch) {
		more = more.Maybe()
	}
	t.properties[property] = appended(t.properties[property], more)
	e.Spend(t.properties[property].Size())
}

func (e *evaluator) extendDirectory(property string, values ...plan.Text) {
	name := directoryPrefix + property
	extended := appended(e.directory.scope.find(name).Text, values...)
	e.Spend(extended.Size())
	e.assign(e.directory.scope, name, value{extended, true})
}

func (e *evaluator) setPropertyCommand(args arguments) {
	head, tail, _ := args.cut("PROPERTY")
	separator := ""
	if head.index("APPEND") >= 0 {
		separator = ";"
	} else if head.index("APPEND_STRING") >= 0 {
		separator = " "
	}
	switch kind := head.at(0); kind {
	case "TARGET", "SOURCE":
		e.setProperty(kind == "TARGET", head[1:], tail.at(0), tail.from(1).list(), separator)
	case "DIRECTORY":
		e.extendDirectory(tail.at(0), tail.from(1)...)
	}
}

// setProperty replaces a property of targets or source files, or appends to it when there is a separator.
func (e *evaluator) setProperty(ofTargets bool, subjects arguments, name string, text plan.Text, separator string) {
	for _, subject := range items(subjects.list()) {
		var owner properties
		certain := e.branch == nil
		if t := e.targets[subject.String()]; ofTargets && t != nil {
			owner, certain = t.properties, t.branch.within(e.branch)
		} else if !ofTargets {
			path := e.files.Canonical(source.Resolve(e.directory.path, subject.String()))
			if owner = e.sources[path]; owner == nil {
				owner = properties{}
				e.sources[path] = owner
			}
		} else {
			continue
		}
		old, updated := owner[name], text
		if separator != "" && old.Len() > 0 {
			updated = plan.Join(arguments{old, text}, separator)
		}
		if !certain {
			updated = plan.Either(old, updated, ";")
		}
		owner[name] = updated
		if !e.Spend(updated.Size() + plan.FileCost) {
			return
		}
	}
}
