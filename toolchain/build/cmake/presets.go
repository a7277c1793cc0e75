package cmake

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/tailscale/hujson"

	"cudalens/shared/config"
	"cudalens/shared/source"
	"cudalens/toolchain/build/plan"
	"cudalens/toolchain/nvcc"
)

const (
	maxConfigurations = 8
	maxPresetFiles    = 32
)

// node is a JSON value in a presets file.
type node struct {
	hujson.Value
	document *nvcc.Document
}

func (n node) members() map[string]node {
	members := map[string]node{}
	if object, ok := n.Value.Value.(*hujson.Object); ok {
		for _, member := range object.Members {
			members[node{member.Name, n.document}.text().String()] = node{member.Value, n.document}
		}
	}
	return members
}

// elements treats a single value as a list of one.
func (n node) elements() []node {
	array, ok := n.Value.Value.(*hujson.Array)
	if !ok {
		return []node{n}
	}
	var elements []node
	for _, element := range array.Elements {
		elements = append(elements, node{element, n.document})
	}
	return elements
}

func (n node) text() plan.Text {
	if literal, ok := n.Value.Value.(hujson.Literal); ok && literal.Kind() != 'n' {
		return plan.Written(literal.String(), n.document, n.StartOffset+1)
	}
	if _, ok := n.Value.Value.(*hujson.Object); ok {
		return n.members()["value"].text()
	}
	return plan.Text{}
}

// presets returns the visible configure presets, those for debugging first.
func (r *Reader) presets(root string) []configuration {
	var names []string
	byName := map[string]map[string]node{}
	paths := []string{filepath.Join(root, "CMakeUserPresets.json"), filepath.Join(root, "CMakePresets.json")}
	for i := 0; i < min(len(paths), maxPresetFiles); i++ {
		top := r.presetFile(paths[i]).members()
		for _, include := range top["include"].elements() {
			if path := source.Resolve(filepath.Dir(paths[i]), new(configuration).expand(root, include.text()).String()); include.text().Len() > 0 && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
		for _, preset := range top["configurePresets"].elements() {
			fields := preset.members()
			name := fields["name"].text().String()
			if byName[name] = fields; name != "" && fields["hidden"].text().String() != "true" {
				names = append(names, name)
			}
		}
	}
	var list []configuration
	for _, name := range names[:min(len(names), maxPresetFiles)] {
		c := configuration{name: name, variables: properties{}}
		if c.inherit(r.files, root, name, byName, map[string]bool{}) {
			c.binary = source.Resolve(root, cmp.Or(c.binary, "build"))
			list = append(list, c)
		}
	}
	rank := func(c configuration) truth { return truthOf(c.variables[buildType].String() != "Debug") }
	slices.SortStableFunc(list, func(a, b configuration) int { return cmp.Compare(rank(a), rank(b)) })
	return list[:min(len(list), maxConfigurations)]
}

func (r *Reader) presetFile(path string) node {
	document := r.files.Follow(path, source.Location{Path: path})
	if document == nil {
		return node{}
	}
	value, broken := config.ParseJSON([]byte(document.Text))
	if broken != nil {
		r.files.Broken(document, document.Lines.Offset(broken.Line-1, broken.Column-1, source.UTF8), broken.Cause)
		return node{}
	}
	return node{value, document}
}

// inherit fills in what a preset and its parents set, the earlier ones winning, and reports whether it applies on Linux.
func (c *configuration) inherit(files *plan.Files, root, name string, presets map[string]map[string]node, seen map[string]bool) bool {
	if seen[name] {
		return true
	}
	seen[name] = true
	fields := presets[name]
	variables := fields["cacheVariables"].members()
	if flags, ok := fields["environment"].members()["CUDAFLAGS"]; ok && variables["CMAKE_CUDA_FLAGS"].document == nil {
		variables["CMAKE_CUDA_FLAGS"] = flags
	}
	for variable, value := range variables {
		if _, set := c.variables[variable]; !set {
			c.variables[variable] = c.expand(root, value.text())
		}
	}
	c.binary = cmp.Or(c.binary, c.expand(root, fields["binaryDir"].text()).String())
	condition := fields["condition"].members()
	applies := condition["type"].text().String() != "equals" || !slices.Contains([]string{"Windows", "Darwin"}, condition["rhs"].text().String())
	for _, parent := range fields["inherits"].elements() {
		switch name := parent.text().String(); {
		case name == "":
		case presets[name] == nil:
			files.Broken(parent.document, parent.StartOffset, fmt.Sprintf("there is no preset %q to inherit", name))
			c.variables["CMAKE_CUDA_FLAGS"] = plan.Unknown
		default:
			applies = c.inherit(files, root, name, presets, seen) && applies
		}
	}
	return applies
}

var presetMacro = regexp.MustCompile(`\$\w*\{[^}]*\}`)

func (c *configuration) expand(root string, text plan.Text) plan.Text {
	macros := map[string]string{"${sourceDir}": root, "${sourceParentDir}": filepath.Dir(root), "${sourceDirName}": filepath.Base(root), "${presetName}": c.name}
	var parts []plan.Text
	end := 0
	for _, at := range presetMacro.FindAllStringIndex(text.String(), -1) {
		parts = append(parts, text.Slice(end, at[0]), plan.Plain(cmp.Or(macros[text.String()[at[0]:at[1]]], nvcc.Unknown)))
		end = at[1]
	}
	return plan.Concat(append(parts, text.From(end))...)
}
