package build

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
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
	databaseName = "compile_commands.json"
	// maxDatabaseSize is above the limit for other files, since a large project's database reaches tens of megabytes.
	maxDatabaseSize = 256 << 20
)

// entry is one object of a compile database. Its command is split only when the file is asked about.
type entry struct {
	Directory string   `json:"directory"`
	File      string   `json:"file"`
	Command   string   `json:"command"`
	Arguments []string `json:"arguments"`

	document *nvcc.Document
	span     source.Span
}

func readDatabase(files *plan.Files, path string) []*entry {
	document, err := databaseText(files, path)
	if err != nil {
		files.Unreadable(finding.Place{File: path, Line: 1, Column: 1}, fmt.Sprintf("The compile database is ignored: %v. Generate it again, or correct the compileCommands setting.", err))
		return nil
	}
	decoder := json.NewDecoder(strings.NewReader(document.Text))
	var entries []*entry
	broken := func(offset int, cause string) []*entry {
		files.Unreadable(document.Place(source.Span{Start: offset, End: offset}), "The compile database is read only this far, because "+cause+". Generate it again.")
		return entries
	}
	if open, err := decoder.Token(); err != nil || open != json.Delim('[') {
		return broken(0, "it does not start with [")
	}
	dirs := map[string]string{}
	for decoder.More() {
		e := &entry{document: document}
		e.span.Start = len(document.Text) - len(strings.TrimLeft(document.Text[decoder.InputOffset():], ", \t\r\n"))
		if err := decoder.Decode(e); err != nil {
			if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
				return broken(e.span.Start, fmt.Sprintf("%s cannot be a JSON %s", cmp.Or(mismatch.Field, "an entry"), mismatch.Value))
			}
			return broken(e.span.Start, fmt.Sprintf("this entry is not valid JSON (%v)", err))
		}
		if e.span.End = int(decoder.InputOffset()); e.File == "" || e.Command == "" && len(e.Arguments) == 0 {
			files.Unreadable(document.Place(e.span), `This entry is ignored, because it needs a "file" and a "command" or "arguments". Generate the database again.`)
			continue
		}
		e.Directory = source.Resolve(filepath.Dir(path), e.Directory)
		if dirs[e.Directory] == "" {
			dirs[e.Directory] = source.Canonical(e.Directory)
		}
		e.Directory = dirs[e.Directory]
		e.File = source.Canonical(source.Resolve(e.Directory, e.File))
		entries = append(entries, e)
	}
	if _, err := decoder.Token(); err != nil {
		return broken(len(document.Text), "it is cut short")
	}
	return entries
}

func databaseText(files *plan.Files, path string) (*nvcc.Document, error) {
	if document := files.Read(path); document != nil {
		return document, nil
	}
	if _, err := source.Read(path); !errors.Is(err, source.ErrTooLarge) {
		return nil, cmp.Or(err, errors.New("it changed while it was read"))
	}
	if info, err := os.Stat(path); err != nil || info.Size() > maxDatabaseSize {
		return nil, fmt.Errorf("it is larger than the %d MiB limit", maxDatabaseSize>>20)
	}
	text, err := os.ReadFile(path)
	document := nvcc.NewDocument(path, source.TrimBOM(text))
	files.Put(document)
	return document, err
}

var (
	commandKey   = regexp.MustCompile(`"(arguments|command)"\s*:\s*[\["]`)
	objectFolder = regexp.MustCompile(`CMakeFiles/([^/]+)\.dir/`)
)

func (e *entry) step() plan.Step {
	step := plan.Step{File: e.File, Dir: e.Directory, System: databaseName, Words: e.words()}
	step.Origin = source.Location{Path: e.document.Path, Span: e.span}
	if _, command := nvcc.SplitWrappers(step.Words); len(command) > 0 && command[0].At.Path != "" {
		step.Origin = command[0].At
		if !generated(filepath.Dir(e.document.Path)) {
			step.Add = func(addition plan.Addition) []finding.Fix { return e.add(addition, command[0].At.End) }
		}
	}
	for _, word := range step.Words {
		if match := objectFolder.FindStringSubmatch(word.Text); match != nil {
			step.Target = match[1]
		}
	}
	return step
}

// words splits the command and finds each word in the entry's JSON, where it stands unless it needed escaping.
func (e *entry) words() []nvcc.Word {
	words := nvcc.Words(e.Arguments...)
	if len(words) == 0 {
		words = nvcc.Words(nvcc.Unknown, nvcc.Unknown)
		for i, command := range plan.Commands(plan.Plain(e.Command)) {
			if _, rest := nvcc.SplitWrappers(plan.Words(command)); i == 0 || len(rest) > 0 && nvcc.IsCompiler(rest[0].Text) {
				if words = plan.Words(command); len(rest) > 0 && nvcc.IsCompiler(rest[0].Text) {
					break
				}
			}
		}
	}
	text, cursor := e.document.Text[:e.span.End], e.span.Start
	for _, key := range commandKey.FindAllStringSubmatchIndex(text[e.span.Start:], -1) {
		if (text[e.span.Start+key[2]] == 'a') == (len(e.Arguments) > 0) {
			cursor = e.span.Start + key[1]
		}
	}
	for i, word := range words {
		words[i].At = source.Location{}
		if at := strings.Index(text[cursor:min(len(text), cursor+2*len(word.Text)+maxGap)], word.Text); at >= 0 {
			cursor += at + len(word.Text)
			words[i].At = plan.At(e.document, cursor-len(word.Text), cursor)
		}
	}
	return words
}

// maxGap is how far past the previous word the next one is looked for.
const maxGap = 1024

// generated reports whether a build tool wrote the database in dir, so that editing it would change no build.
func generated(dir string) bool {
	return slices.ContainsFunc([]string{"CMakeCache.txt", "build.ninja"}, func(name string) bool { return source.Exists(filepath.Join(dir, name)) })
}

func (e *entry) add(addition plan.Addition, afterCompiler int) []finding.Fix {
	var text bytes.Buffer
	for _, flag := range addition.Flags {
		if len(e.Arguments) > 0 {
			text.WriteString(`", "` + flag)
		} else {
			text.WriteString(" " + flag)
		}
	}
	if len(e.Arguments) == 0 {
		afterCompiler += max(0, strings.IndexByte(e.document.Text[afterCompiler:e.span.End], ' '))
	}
	return []finding.Fix{addition.Fix("this file's entry in "+databaseName, e.document.Edit(afterCompiler, afterCompiler, text.String()))}
}
