// Package msbuild reads the CUDA settings of a Visual Studio project, one configuration at a time.
package msbuild

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cudalens/shared/finding"
	"cudalens/shared/source"
	"cudalens/toolchain/build/plan"
	"cudalens/toolchain/nvcc"
)

const (
	maxNesting        = 50
	maxConfigurations = 16
	maxImports        = 64
)

type element struct {
	name       string
	attributes map[string]string
	children   []*element
	text       plan.Text
	document   *nvcc.Document
	// tag spans the start tag, and end is the offset after the whole element.
	tag source.Span
	end int
}

func parse(files *plan.Files, path string) *element {
	document := files.Read(path)
	if document == nil {
		return &element{}
	}
	decoder := xml.NewDecoder(strings.NewReader(document.Text))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	stack := []*element{{}}
	for {
		start, top := int(decoder.InputOffset()), stack[len(stack)-1]
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && len(top.children) > 0 {
			return top.children[0]
		}
		if len(stack) > maxNesting {
			err = errors.New("its elements nest too deeply")
		}
		if err != nil {
			if strings.Contains(document.Text, "CudaCompile") {
				files.Unreadable(document.Place(source.Span{Start: start, End: start}), fmt.Sprintf("This project is ignored until its XML is corrected: %v.", err))
			}
			return &element{}
		}
		switch token := token.(type) {
		case xml.StartElement:
			e := &element{name: token.Name.Local, attributes: map[string]string{}, document: document, tag: source.Span{Start: start, End: int(decoder.InputOffset())}}
			for _, attribute := range token.Attr {
				e.attributes[attribute.Name.Local] = attribute.Value
			}
			top.children, stack = append(top.children, e), append(stack, e)
		case xml.EndElement:
			top.end, stack = int(decoder.InputOffset()), stack[:len(stack)-1]
		case xml.CharData:
			top.text = plan.Written(string(token), path, start).Trim()
		}
	}
}

// settings are the metadata of CudaCompile or ClCompile, each with the element that last set it.
type settings map[string]setting

type setting struct {
	plan.Text
	from *element
}

// configuration is the project as it is for one name such as Debug|x64.
type configuration struct {
	files      *plan.Files
	name, dir  string
	properties map[string]plan.Text
	cuda, host settings
	// definition is the CudaCompile element that belongs to this configuration alone, if there is one.
	definition *element
	items      []*element
	imports    int
	lost       bool
}

// Read returns a step for each CUDA file in each configuration.
func Read(files *plan.Files, path string) (steps []plan.Step) {
	project := parse(files, path)
	var names []string
	for _, group := range project.children {
		for _, item := range group.children {
			if item.name == "ProjectConfiguration" {
				names = append(names, item.attributes["Include"])
			}
		}
	}
	isDebug := func(name string) bool { return strings.Contains(name, "Debug") }
	if len(names) == 0 {
		names = []string{"Debug|x64", "Release|x64"}
	}
	debuggable := slices.ContainsFunc(names, isDebug)
	for _, wantDebug := range []bool{true, false} {
		for _, name := range names[:min(len(names), maxConfigurations)] {
			if isDebug(name) != wantDebug {
				continue
			}
			kind, platform, _ := strings.Cut(name, "|")
			c := &configuration{files: files, name: name, dir: filepath.Dir(path), cuda: settings{}, host: settings{}}
			c.properties = map[string]plan.Text{"Configuration": plan.Plain(kind), "Platform": plan.Plain(platform), "ProjectDir": plan.Plain(c.dir + "/")}
			c.read(project)
			for _, item := range c.items {
				if step, ok := c.step(item); ok {
					step.Spare = debuggable && !wantDebug
					steps = append(steps, step)
				}
			}
		}
	}
	return steps
}

var (
	reference  = regexp.MustCompile(`[$%]\(([^)]*)\)`)
	comparison = regexp.MustCompile(`^\s*'([^']*)'\s*([=!])=\s*'([^']*)'\s*$`)
)

func (c *configuration) expand(text plan.Text, inherited settings) plan.Text {
	var parts []plan.Text
	end := 0
	for _, at := range reference.FindAllStringSubmatchIndex(text.String(), -1) {
		name := text.String()[at[2]:at[3]]
		value, defined := c.properties[name]
		if text.String()[at[0]] == '%' {
			value = inherited[name].Text
		} else if !defined {
			value = plan.Unknown
		}
		parts, end = append(parts, text.Slice(end, at[0]), value), at[1]
	}
	return plan.Concat(append(parts, text.From(end))...)
}

// applies reports whether an element's condition may hold, and whether it certainly does.
func (c *configuration) applies(e *element) (may, certain bool) {
	condition := c.expand(plan.Plain(e.attributes["Condition"]), nil)
	match := comparison.FindStringSubmatch(condition.String())
	if match == nil || !condition.Certain() {
		return true, condition.Len() == 0
	}
	return strings.EqualFold(match[1], match[3]) == (match[2] == "="), true
}

func (c *configuration) read(parent *element) {
	for _, group := range parent.children {
		may, certain := c.applies(group)
		switch {
		case !may:
		case group.name == "ImportGroup":
			c.read(group)
		case group.name == "Import":
			c.readImport(group)
		default:
			for _, e := range group.children {
				c.readMember(group, e, certain)
			}
		}
	}
}

func (c *configuration) readImport(e *element) {
	name := strings.ReplaceAll(e.attributes["Project"], `\`, "/")
	// These are the sheets of Visual Studio and the toolkit, whose defaults are built in here.
	if strings.Contains(name, "Microsoft.") || strings.Contains(name, "CUDA") {
		return
	}
	path := source.Canonical(source.Resolve(filepath.Dir(e.document.Path), c.expand(plan.Plain(name), nil).String()))
	if c.imports++; c.imports > maxImports || c.files.Read(path) == nil {
		c.lost = true
		return
	}
	c.read(parse(c.files, path))
}

func (c *configuration) readMember(group, e *element, certain bool) {
	switch may, sure := c.applies(e); {
	case !may:
	case group.name == "PropertyGroup":
		if c.properties[e.name] = c.expand(e.text, nil); !certain || !sure {
			c.properties[e.name] = plan.Unknown
		}
	case group.name == "ItemGroup" && e.name == "CudaCompile":
		c.items = append(c.items, e)
	case e.name == "CudaCompile":
		if c.apply(c.cuda, e, certain && sure); strings.Contains(group.attributes["Condition"], "Configuration") {
			c.definition = e
		}
	case group.name == "ItemDefinitionGroup" && e.name == "ClCompile":
		c.apply(c.host, e, certain && sure)
	}
}

func (c *configuration) apply(to settings, owner *element, certain bool) {
	for _, e := range owner.children {
		if may, sure := c.applies(e); may && sure && certain {
			to[e.name] = setting{c.expand(e.text, to), e}
		} else if may {
			to[e.name] = setting{plan.Unknown, e}
		}
	}
}

// switches maps the settings that are true or false to their options.
var switches = [][2]string{{"GPUDebugInfo", "-G"}, {"GenerateLineInfo", "-lineinfo"}, {"HostDebugInfo", "-g"}, {"GenerateRelocatableDeviceCode", "-rdc=true"}, {"FastMath", "--use_fast_math"}}

func (c *configuration) step(item *element) (plan.Step, bool) {
	own := maps.Clone(c.cuda)
	c.apply(own, item, true)
	path := source.Resolve(c.dir, strings.ReplaceAll(c.expand(plan.Plain(item.attributes["Include"]), nil).String(), `\`, "/"))
	if own["ExcludedFromBuild"].String() == "true" || strings.Contains(path, nvcc.Unknown) || source.KindOf(path) == source.Other {
		return plan.Step{}, false
	}
	step := plan.Step{
		File: source.Canonical(path), Words: slices.Concat(c.words(own), nvcc.Words("-x", "cu", "-c", path)), Dir: c.dir,
		System: "MSBuild", Configuration: c.name, Foreign: true, Incomplete: true,
		Add: func(addition plan.Addition) []finding.Fix { return c.add(item, own, addition) },
	}
	for _, e := range []*element{item, c.definition, own["GPUDebugInfo"].from} {
		if e != nil {
			step.Origin = plan.At(e.document, e.tag.Start, e.tag.End)
		}
	}
	return step, true
}

func (c *configuration) words(own settings) []nvcc.Word {
	words := nvcc.Words("nvcc")
	for _, pair := range switches {
		s, set := own[pair[0]]
		// The toolkit's own sheet, which is not read, may turn debug info on in a debug configuration.
		byDefault := !set && strings.HasSuffix(pair[0], "DebugInfo") && strings.Contains(c.name, "Debug")
		if strings.EqualFold(s.String(), "true") || !s.Certain() || byDefault {
			words = append(words, nvcc.Word{Text: pair[1], At: s.Location(), Maybe: !s.Certain() || byDefault})
		}
	}
	each := func(list plan.Text, argument func(string) string) {
		for _, item := range list.Split(";") {
			if word := item.Trim().Word(); word.Text != "" {
				word.Text = argument(word.Text)
				words = append(words, word)
			}
		}
	}
	for _, list := range []plan.Text{own["Include"].Text, c.host["AdditionalIncludeDirectories"].Text} {
		each(list, func(dir string) string { return "-I" + strings.ReplaceAll(dir, `\`, "/") })
	}
	for _, list := range []plan.Text{own["Defines"].Text, c.host["PreprocessorDefinitions"].Text} {
		each(list, func(define string) string { return "-D" + define })
	}
	each(own["CodeGeneration"].Text, func(pair string) string { return "-gencode=arch=" + strings.Replace(pair, ",", ",code=", 1) })
	if options := own["AdditionalOptions"].Text; strings.Contains(options.String(), `\`) {
		words = append(words, plan.Words(options.Maybe().Fields())...)
	} else {
		words = append(words, plan.Words(plan.ShellWords(options))...)
	}
	if c.lost {
		words = append(words, plan.Unknown.Word())
	}
	return words
}

func (c *configuration) add(item *element, own settings, addition plan.Addition) []finding.Fix {
	name, value := "AdditionalOptions", addition.String()+" %(AdditionalOptions)"
	if at := slices.IndexFunc(switches, func(pair [2]string) bool { return pair[1] == addition.String() }); at >= 0 {
		name, value = switches[at][0], "true"
	}
	subject, existing := "the "+c.name+" configuration", own[name].from
	if existing != nil && (slices.Contains(item.children, existing) || c.definition != nil && slices.Contains(c.definition.children, existing)) {
		span := existing.text.Location().Span
		if existing.text.Len() == 0 {
			return nil
		} else if value != "true" {
			span.End, value = span.Start, addition.String()+" "
		}
		return []finding.Fix{addition.Fix(subject, existing.document.Edit(span.Start, span.End, value))}
	}
	var fixes []finding.Fix
	if c.definition != nil {
		fixes = append(fixes, addition.Fix(subject, c.definition.withChild(fmt.Sprintf("<%s>%s</%[1]s>", name, value))))
	}
	conditional := fmt.Sprintf(`<%s Condition="'$(Configuration)|$(Platform)'=='%s'">%s</%[1]s>`, name, c.name, value)
	return append(fixes, addition.Fix(item.attributes["Include"]+" only, in "+subject, item.withChild(conditional)))
}

// withChild is the edit that gives an element a last child.
func (e *element) withChild(child string) finding.Edit {
	text, line := e.document.Text, e.document.Newline()+e.document.Indent(e.tag.Start)
	if len(e.children) > 0 {
		last := e.children[len(e.children)-1]
		return e.document.Edit(last.end, last.end, e.document.Newline()+e.document.Indent(last.tag.Start)+child)
	}
	opening := strings.TrimRight(text[:e.tag.End], "/> \t")
	return e.document.Edit(len(opening), e.end, ">"+line+"  "+child+line+"</"+e.name+">")
}
