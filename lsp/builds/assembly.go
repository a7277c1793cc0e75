package builds

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"cudalens/lsp/addon"
	"cudalens/lsp/ide"
	"cudalens/parser/summary"
	"cudalens/shared/source"
	"cudalens/toolchain/listing"
	"cudalens/toolchain/nvcc"
	"cudalens/toolchain/workspace"
)

// ShowAssembly is the command that returns the Assembly of a kernel.
const ShowAssembly = "cudalens.showAssembly"

type assemblyRequest struct {
	// Form is "sass" or "ptx".
	Form string
	// Line counts from 1. Kernel, from an earlier answer, takes its place.
	Line   int
	Kernel string
}

// Assembly is the generated code of one kernel definition, with every instance of it.
type Assembly struct {
	// Kernel names the definition, so that it can be asked for again after an edit.
	Kernel string   `json:"kernel"`
	Rows   []string `json:"rows"`
	// Lines holds for each row the lines of the file that it came from: its own, then the calls that it was inlined through.
	Lines [][]int `json:"lines"`
}

func (a *Assembly) add(text string, lines ...int) {
	a.Rows, a.Lines = append(a.Rows, text), append(a.Lines, append([]int{}, lines...))
}

func (which definition) String() string {
	if which.overload == 0 {
		return which.name
	}
	return fmt.Sprintf("%s (%d)", which.name, which.overload+1)
}

func (c *compiler) showAssembly(ctx context.Context, call addon.Call) (any, error) {
	request, d := assemblyRequest{Form: "sass"}, call.Document
	if err := json.Unmarshal(call.Argument, &request); err != nil || d.File == nil || request.Form != "sass" && request.Form != "ptx" {
		return nil, errors.New(`give the "uri" of a source file, a "line" in a kernel, and "sass" or "ptx" as the "form"`)
	}
	if !d.Settings.Trusted {
		return nil, errors.New("showing a kernel's code runs nvcc, so the folder must be trusted; " +
			"trust it in the editor, or run cudalens trust")
	}
	if !isSaved(d) {
		return nil, fmt.Errorf("%s has changes that nvcc cannot see; save it first", filepath.Base(d.Path))
	}
	kernels := ide.Kernels(ctx, d)
	defined := definitions(kernels)
	at := slices.IndexFunc(defined, func(which definition) bool { return which.String() == request.Kernel })
	if request.Kernel == "" {
		at = slices.IndexFunc(kernels, func(kernel ide.Kernel) bool { return covers(d, kernel.Extent, request.Line) })
	} else if at < 0 {
		return nil, fmt.Errorf("%s no longer defines the kernel %s; show another", filepath.Base(d.Path), request.Kernel)
	}
	helper, inHelper := helperAt(ctx, d, request.Line)
	if at < 0 && (!inHelper || len(kernels) == 0) {
		return nil, errNoKernel
	}
	result, err := c.codeOf(ctx, d)
	if err != nil {
		return nil, err
	}
	all := instancesIn(ctx, d, result)
	if at < 0 {
		at = slices.IndexFunc(defined, func(which definition) bool { return hasCodeFrom(d, helper, all[which], result.Code.PTX) })
	}
	if at < 0 {
		return nil, errNoKernel
	}
	which := defined[at]
	instances := withLaunches(ctx, d, kernels[at], all[which])
	if len(instances) == 0 {
		return nil, fmt.Errorf("nvcc generated no code for %s; launch or instantiate it", which.name)
	}
	functions := result.Code.PTX
	if request.Form == "sass" {
		functions, err = disassemble(ctx, d, result.Code)
	}
	return render(d, which, instances, functions), err
}

var errNoKernel = errors.New("there is no kernel here; put the cursor inside a __global__ function, or in one that it calls in its file")

// helperAt returns the extent of the device function that holds a line.
func helperAt(ctx context.Context, d workspace.Document, line int) (extent source.Span, found bool) {
	file, err := d.Analyse(ctx)
	if err != nil {
		return extent, false
	}
	for _, function := range file.Functions() {
		if function.Space().Has(summary.Device) && covers(d, function.Extent().Span, line) {
			return function.Extent().Span, true
		}
	}
	return extent, false
}

// hasCodeFrom reports whether a part of a file gave any instruction of some kernels.
func hasCodeFrom(d workspace.Document, part source.Span, instances []nvcc.Kernel, functions []*listing.Function) bool {
	own := linesIn(d.Path)
	isFromPart := func(row listing.Row) bool {
		return slices.ContainsFunc(own(row.From...), func(line int) bool { return covers(d, part, line) })
	}
	for _, instance := range instances {
		for _, function := range listing.Reached(functions, instance.Symbol) {
			if slices.ContainsFunc(function.Rows, isFromPart) {
				return true
			}
		}
	}
	return false
}

// codeOf compiles a file, in place of the compile that saving it started, unless nothing has changed since the last one.
// A header is compiled through a file that includes it.
func (c *compiler) codeOf(ctx context.Context, d workspace.Document) (nvcc.Result, error) {
	var header string
	if source.KindOf(d.Path).IsHeader() {
		var err error
		header = d.Path
		d, err = includerOf(ctx, d)
		if err != nil {
			return nvcc.Result{}, err
		}
	}
	c.mutex.Lock()
	last := c.results[d.Path]
	c.mutex.Unlock()
	if last.Code != nil && last.inputs.project != nil && last.inputs == inputsOf(ctx, d) {
		return last.Result, nil
	}
	c.cancel(d)
	result, err := c.compile(ctx, job{d, header})
	if err != nil || result.Code != nil {
		return result.Result, err
	}
	if f := result.Failure; f != nil {
		line := fmt.Sprint("line ", f.Line)
		if f.File != d.Path {
			line += " of " + filepath.Base(f.File)
		}
		return nvcc.Result{}, fmt.Errorf("%s does not compile; correct %s first: %s", filepath.Base(d.Path), line, f.Message)
	}
	return nvcc.Result{}, fmt.Errorf("nvcc generated no code for %s; "+
		"see its findings, and that its build compiles it with nvcc", filepath.Base(d.Path))
}

func includerOf(ctx context.Context, header workspace.Document) (workspace.Document, error) {
	if d, found := nearestReader(ctx, header); found && d.Build().Unit(d.Path).CUDA {
		return d, nil
	}
	return header, fmt.Errorf("no CUDA source includes %s, so there is nothing to compile; include it in one", filepath.Base(header.Path))
}

func render(d workspace.Document, which definition, instances []nvcc.Kernel, functions []*listing.Function) Assembly {
	assembly := Assembly{Kernel: which.String()}
	for _, instance := range instances {
		assembly.add("// " + instance.Summary())
		for _, function := range listing.Reached(functions, instance.Symbol) {
			assembly.addFunction(d, function)
		}
	}
	return assembly
}

// addFunction puts each source line, as a comment, above the first of a run of rows that came from it.
func (a *Assembly) addFunction(d workspace.Document, function *listing.Function) {
	own, quoted := linesIn(d.Path), 0
	a.add("// " + demangle.Filter(function.Symbol))
	for _, row := range function.Rows {
		lines := own(row.From...)
		if len(lines) > 0 && lines[0] != quoted && lines[0] <= d.Lines.Count() {
			quoted = lines[0]
			a.add(fmt.Sprintf("// %d: %s", quoted, strings.TrimSpace(d.Lines.Text(quoted-1))), lines...)
		}
		if load, store := row.LocalAccess(); load || store {
			row.Text += "  // local memory"
		}
		a.add(row.Text, lines...)
	}
	a.add("")
}
