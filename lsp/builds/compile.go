package builds

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"cudalens/lsp/addon"
	"cudalens/lsp/ide"
	"cudalens/parser/index"
	"cudalens/shared/finding"
	"cudalens/shared/source"
	"cudalens/toolchain/build"
	"cudalens/toolchain/nvcc"
	"cudalens/toolchain/workspace"
)

// compiler runs nvcc on saved files, one at a time, since each run can take a core for a long while.
type compiler struct {
	host addon.Host
	turn chan struct{}

	mutex sync.Mutex
	// open is the set of the editor's sources and headers. Its value says that the file was not compiled, since that was not allowed yet.
	open    map[string]bool
	queue   queue
	results map[string]compiled
	// shown holds the failures that the user has been told about.
	shown map[string]bool
}

// compiled is a result and the text that it is about.
type compiled struct {
	nvcc.Result
	lines *source.Lines
	// headers has the text of each header that has a message.
	headers map[string]*source.Lines
	// checks is the header for whose sake a file that is not open was compiled.
	checks string
	inputs inputs
	// measured is for the file and its headers, as far as they are open.
	measured map[string]measurement
}

func newCompiler(host addon.Host) *compiler {
	return &compiler{
		host: host, turn: make(chan struct{}, 1),
		open: map[string]bool{}, results: map[string]compiled{}, shown: map[string]bool{},
	}
}

func enabled(d workspace.Document) bool {
	return d.Settings.Trusted && (d.Settings.CompileOnSave == nil || *d.Settings.CompileOnSave)
}

func (c *compiler) opened(d workspace.Document) {
	if source.KindOf(d.Path) == source.Other {
		return
	}
	c.mutex.Lock()
	c.open[d.Path] = !enabled(d)
	c.mutex.Unlock()
	if enabled(d) && index.IsCompiled(d.Path) {
		c.enqueue(job{Document: d})
	} else if enabled(d) && bytes.Contains(d.Text, []byte("__global__")) {
		c.host.Go(func(ctx context.Context) { c.measureHeader(ctx, d) })
	}
}

// measureHeader has one includer compiled, for the figures of the kernels that a header defines.
func (c *compiler) measureHeader(ctx context.Context, header workspace.Document) {
	if len(ide.Kernels(ctx, header)) == 0 {
		return
	}
	if d, err := includerOf(ctx, header); err == nil {
		c.enqueue(job{d, header.Path})
	}
}

func (c *compiler) saved(d workspace.Document) {
	if enabled(d) && source.KindOf(d.Path).IsHeader() {
		c.host.Go(func(ctx context.Context) { c.enqueue(c.includersOf(ctx, d)...) })
	} else {
		c.opened(d)
	}
}

// compile runs nvcc on a file as it is saved, and keeps the result if an open file can show it.
func (c *compiler) compile(ctx context.Context, wanted job) (compiled, error) {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return compiled{}, ctx.Err()
	}
	d := wanted.Document
	task, _, end := c.host.Progress(ctx, "Compiling "+filepath.Base(d.Path))
	defer end()
	before := inputsOf(task, d)
	made, err := d.Build().Compile(task, d.Path, d.Index.IncludeDirs(d.Path)...)
	result := compiled{Result: made, lines: savedLines(d.Path), checks: wanted.header, inputs: before}
	result.keepNews(task, d)
	result.measured = measure(task, c.openParts(task, d), made)
	if task.Err() != nil {
		return compiled{}, task.Err()
	}
	c.mutex.Lock()
	c.results[d.Path] = result
	c.dropUnshown()
	c.mutex.Unlock()
	c.host.Refresh()
	return result, err
}

// inputs changes whenever a compile could come out differently.
type inputs struct {
	project *build.Project
	// files has the size and time of the source and of each header.
	files string
}

func inputsOf(ctx context.Context, d workspace.Document) inputs {
	file, err := d.Analyse(ctx)
	if err != nil {
		return inputs{}
	}
	var files strings.Builder
	for _, path := range append(file.Translation().Paths(), d.Path) {
		fmt.Fprintln(&files, path, source.StampOf(path))
	}
	return inputs{d.Build(), files.String()}
}

// openParts returns a source and the headers that it reads, as far as the editor shows them as they are saved.
func (c *compiler) openParts(ctx context.Context, d workspace.Document) (parts []workspace.Document) {
	c.mutex.Lock()
	open := slices.Collect(maps.Keys(c.open))
	c.mutex.Unlock()
	for _, path := range open {
		part, err := d.Document(path)
		if err != nil || !isSaved(part) {
			continue
		}
		if path == d.Path || source.KindOf(path).IsHeader() && reads(ctx, d, path) {
			parts = append(parts, part)
		}
	}
	return parts
}

func savedLines(path string) *source.Lines {
	text, _ := source.Read(path)
	return source.NewLines(text)
}

func isSaved(d workspace.Document) bool {
	saved, err := source.Read(d.Path)
	return err == nil && bytes.Equal(essence(saved), essence(d.Text))
}

// essence leaves out what an editor may read or write in its own way: the kind of line end, the last one, and other encodings.
func essence(text []byte) []byte {
	varies := func(b byte) bool { return b == '\r' || b >= utf8.RuneSelf }
	return bytes.TrimRight(slices.DeleteFunc(bytes.Clone(text), varies), "\n")
}

// check compiles a file, and tells the user once if that cannot be done.
func (c *compiler) check(ctx context.Context, wanted job) {
	d := wanted.Document
	if d.Build().Toolkit.Root == "" || wanted.header == "" && !isSaved(d) {
		return
	}
	_, err := c.compile(ctx, wanted)
	if errors.Is(err, context.Canceled) {
		return
	}
	c.mutex.Lock()
	news := err != nil && !c.shown[d.Path]
	c.shown[d.Path] = err != nil
	c.mutex.Unlock()
	if news {
		c.host.Show(finding.Warning, err.Error())
	} else if err != nil {
		slog.Warn("background compile", "error", err)
	}
}

func (c *compiler) closed(d workspace.Document) {
	c.cancel(d)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	delete(c.open, d.Path)
	c.dropUnshown()
}

// dropUnshown lets go of the results that no open file can show. The mutex must be held.
func (c *compiler) dropUnshown() {
	maps.DeleteFunc(c.results, func(path string, result compiled) bool {
		return !c.isOpen(path) && !c.isOpen(result.checks) && !slices.ContainsFunc(slices.Collect(maps.Keys(result.measured)), c.isOpen)
	})
}

func (c *compiler) isOpen(path string) bool {
	_, open := c.open[path]
	return open
}

// measurementOf returns what a file's own compile says of its kernels or, for a header, that of the nearest source that has any.
func (c *compiler) measurementOf(d workspace.Document) measurement {
	if !enabled(d) {
		return measurement{}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, path := range slices.SortedFunc(maps.Keys(c.results), index.NearestTo(d.Path)) {
		if m := c.results[path].measured[d.Path]; len(m.instances)+len(m.local) > 0 {
			return m
		}
	}
	return measurement{}
}
