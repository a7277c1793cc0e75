package script

import (
	"path/filepath"
	"slices"
	"strings"

	"cudalens/shared/finding"
	"cudalens/shared/source"
	"cudalens/toolchain/build/plan"
	"cudalens/toolchain/nvcc"
)

// ReadSetup returns the compilations of the CUDA extensions in a setup.py.
func ReadSetup(files *plan.Files, path string) (steps []plan.Step) {
	document := files.Read(path)
	if document == nil || !strings.Contains(document.Text, "Extension") {
		return nil
	}
	in, extensions := runPython(files, document, path, "CUDAExtension", "Extension")
	for _, c := range extensions {
		if !in.Spend(c.size()) {
			return nil
		}
		// Without PyTorch's class, only a dictionary with an nvcc entry shows that nvcc is used.
		if extra := c.named["extra_compile_args"]; c.name == "CUDAExtension" || extra != nil && extra.fields["nvcc"] != nil {
			steps = append(steps, in.extensionSteps(c)...)
		}
	}
	return steps
}

// runPython follows a file and returns its calls of the named functions, whose lists then hold their final items.
func runPython(files *plan.Files, document *nvcc.Document, path string, names ...string) (*interpreter, []call) {
	var calls []call
	in := &interpreter{
		Budget: files.NewBudget(path), files: files, document: document, dir: filepath.Dir(path),
		variables: map[string]*value{"__file__": scalar(plan.Plain(path))},
	}
	in.function = func(c call) *value {
		if slices.Contains(names, c.name) {
			calls = append(calls, c)
		}
		return nil
	}
	tokens, whole := tokenize(files, document, "#")
	if !whole {
		return in, nil
	}
	type block struct{ indent, id int }
	blocks := []block{{-1, 0}}
	for number, line := range split(tokens, "\n") {
		indent := len(document.Indent(line[0].Start))
		for blocks[len(blocks)-1].indent >= indent {
			blocks = blocks[:len(blocks)-1]
		}
		in.block = blocks[len(blocks)-1].id
		if slices.Contains([]string{"if", "elif", "else", "for", "while", "try", "except", "def"}, line[0].text) {
			in.block = number + 1
			blocks = append(blocks, block{indent, in.block})
			line = line[slices.IndexFunc(line, func(t token) bool { return t.text == ":" })+1:]
		}
		in.statement(line)
	}
	if in.Exhausted() {
		return in, nil
	}
	return in, calls
}

func (in *interpreter) extensionSteps(c call) (steps []plan.Step) {
	extra := c.named["extra_compile_args"]
	flags := extra
	if extra != nil && extra.fields != nil {
		flags = extra.fields["nvcc"]
	}
	words := slices.Concat(nvcc.Words("nvcc"), prefixed("-I", c.named["include_dirs"].texts()), plan.Words(flags.texts()), plan.Words(c.named["kwargs"].texts()))
	if c.name == "CUDAExtension" {
		words = append(words, nvcc.Word{Text: "--expt-relaxed-constexpr"})
		if !strings.Contains(flags.String(), "arch") {
			words = append(words, nvcc.Word{Text: "-gencode=" + nvcc.Unknown})
		}
	}
	origin := plan.At(c.document, c.start, c.brackets.Start)
	if flags != nil && flags.literal != nil {
		origin = plan.At(c.document, flags.literal.Start, flags.literal.End)
	}
	name := strings.ReplaceAll(c.argument(0, "name").String(), nvcc.Unknown, "…")
	add := func(addition plan.Addition) []finding.Fix {
		subject, list := "extension "+name, quoted(c.document, "nvcc")+": ["+quoted(c.document, addition.Flags...)+"]"
		switch {
		case extra == nil:
			return []finding.Fix{addition.Fix(subject, insertion(c.document, c.brackets, "extra_compile_args={"+quoted(c.document, "cxx")+": [], "+list+"}"))}
		case flags == nil && extra.literal != nil:
			return []finding.Fix{addition.Fix(subject, insertion(c.document, extra.literal, list))}
		case extra.fields == nil:
			// A plain list reaches the C++ compiler too, which would refuse the flag.
			return nil
		}
		return flags.add(addition, subject)
	}
	for _, file := range c.argument(1, "sources").texts() {
		if path := source.Resolve(in.dir, file.String()); source.KindOf(path) == source.CUDASource && !strings.Contains(path, nvcc.Unknown) && in.SpendOnStep(len(words)) {
			steps = append(steps, plan.Step{
				File: source.Canonical(path), Words: slices.Concat(words, nvcc.Words("-c", path)), Dir: in.dir,
				System: "setup.py", Target: name, Origin: origin, Incomplete: true, Add: add,
			})
		}
	}
	return steps
}
