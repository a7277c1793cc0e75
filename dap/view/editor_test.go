package view_test

import (
	"encoding/binary"
	"strings"
	"testing"

	"cudalens/dap/daptest"
	"cudalens/toolchain/tooltest"
)

type object = daptest.Object

// variable is a row, or the result of an evaluation.
type variable struct {
	Name, Value, Result, Type     string
	EvaluateName, MemoryReference string
	VariablesReference            int
	IndexedVariables              int
}

// editor looks at one frame of a stopped program.
type editor struct {
	*daptest.Client
	t     testing.TB
	stop  daptest.Stop
	frame int
}

func openCore(t *testing.T, name string) *editor {
	t.Helper()
	t.Parallel()
	c, stop := daptest.OpenCore(t, name)
	t.Cleanup(func() {
		if noise := c.Output("console"); strings.Contains(noise, "No symbol") || strings.Contains(noise, "syntax error") {
			t.Errorf("failed reads reached the console:\n%s", noise)
		}
	})
	return &editor{c, t, stop, stop.Top().Id}
}

// runTo launches a program and waits for the first of the marked lines of a file in testdata/programs.
func runTo(t testing.TB, c *daptest.Client, configuration object, file string, marks ...string) *editor {
	t.Helper()
	c.Launch(configuration)
	e := &editor{Client: c, t: t}
	e.breakAt(file, marks...)
	c.Run()
	return e.await()
}

func (e *editor) breakAt(file string, marks ...string) {
	e.t.Helper()
	path, breakpoints := tooltest.Path("programs", file), []object{}
	for _, mark := range marks {
		mark, condition, _ := strings.Cut(mark, " if ")
		breakpoints = append(breakpoints, object{"line": tooltest.Line(e.t, path, mark), "condition": condition})
	}
	e.Do("setBreakpoints", object{"source": object{"path": path}, "breakpoints": breakpoints})
}

func (e *editor) await() *editor {
	e.t.Helper()
	e.stop = e.Stopped()
	e.frame = e.stop.Top().Id
	return e
}

// in selects the innermost frame of a function.
func (e *editor) in(function string) *editor {
	e.t.Helper()
	for _, frame := range e.stop.Frames {
		if strings.Contains(frame.Name, function) {
			e.frame = frame.Id
			return e
		}
	}
	e.t.Fatalf("no frame of %+v is in %s", e.stop.Frames, function)
	return e
}

func (e *editor) try(context, expression string) (variable, error) {
	e.t.Helper()
	return daptest.Try[variable](e.Client, "evaluate", object{"frameId": e.frame, "context": context, "expression": expression})
}

func (e *editor) watch(expression string) variable {
	e.t.Helper()
	result, err := e.try("watch", expression)
	if err != nil {
		e.t.Errorf("%s: %v", expression, err)
	}
	return result
}

func (e *editor) console(command string) string {
	e.t.Helper()
	result, err := e.try("repl", command)
	tooltest.Must(e.t, err)
	return result.Result
}

func (e *editor) focus(coordinates string) *editor {
	e.t.Helper()
	e.console("cuda " + coordinates)
	return e.await()
}

// expect checks lines of the form "EXPRESSION => VALUE", in order. "EXPRESSION !> WORDS" must fail with those words.
func (e *editor) expect(lines string) {
	e.t.Helper()
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		line = strings.TrimSpace(line)
		if expression, words, refused := strings.Cut(line, " !> "); refused {
			if got, err := e.try("watch", expression); err == nil || !strings.Contains(err.Error(), words) {
				e.t.Errorf("%s gave %q (%v), want an error with %q", expression, got.Result, err, words)
			}
			continue
		}
		expression, want, _ := strings.Cut(line, " => ")
		if got, err := e.try("watch", expression); got.Result != want {
			e.t.Errorf("%s gave %q (%v), want %q", expression, got.Result, err, want)
		}
	}
}

func (e *editor) page(arguments object) []variable {
	e.t.Helper()
	return daptest.Call[struct{ Variables []variable }](e.Client, "variables", arguments).Variables
}

// open follows names down from a reference and lists the children there.
func (e *editor) open(reference int, names ...string) []variable {
	e.t.Helper()
	children := e.page(object{"variablesReference": reference})
	for _, name := range names {
		children = e.open(e.named(children, name).VariablesReference)
	}
	return children
}

func (e *editor) named(rows []variable, name string) variable {
	e.t.Helper()
	for _, row := range rows {
		if row.Name == name {
			return row
		}
	}
	e.t.Fatalf("there is no %s among %s", name, listing(rows))
	return variable{}
}

func (e *editor) locals(names ...string) []variable {
	e.t.Helper()
	return e.open(e.Scope(e.frame, "Local"), names...)
}

func (e *editor) children(expression string, names ...string) []variable {
	e.t.Helper()
	return e.open(e.watch(expression).VariablesReference, names...)
}

func listing(rows []variable) string {
	var text []string
	for _, row := range rows {
		text = append(text, row.Name+" = "+row.Value)
	}
	return strings.Join(text, "; ")
}

// has checks that rows hold each "NAME = VALUE".
func (e *editor) has(rows []variable, wanted ...string) {
	e.t.Helper()
	for _, want := range wanted {
		if name, value, _ := strings.Cut(want, " = "); e.named(rows, name).Value != value {
			e.t.Errorf("%s is %q, want %q", name, e.named(rows, name).Value, value)
		}
	}
}

func (e *editor) set(reference int, name, value string) string {
	e.t.Helper()
	result, err := daptest.Try[variable](e.Client, "setVariable", object{"variablesReference": reference, "name": name, "value": value})
	if err != nil {
		e.t.Errorf("setting %s: %v", name, err)
	}
	return result.Value
}

type memory struct {
	Address         string
	Data            []byte
	UnreadableBytes int
}

func (e *editor) read(reference string, offset, count int) memory {
	e.t.Helper()
	return daptest.Call[memory](e.Client, "readMemory", object{"memoryReference": reference, "offset": offset, "count": count})
}

func (e *editor) write(reference string, offset int, numbers any) {
	e.t.Helper()
	data, err := binary.Append(nil, binary.LittleEndian, numbers)
	tooltest.Must(e.t, err)
	if _, err := daptest.Try[any](e.Client, "writeMemory", object{"memoryReference": reference, "offset": offset, "data": data}); err != nil {
		e.t.Errorf("writing to %s: %v", reference, err)
	}
}

type array struct {
	Dtype  string
	Length *int
	Shape  []int
	Data   []byte
}

func (e *editor) array(expression string, start, count int) array {
	e.t.Helper()
	return daptest.Call[array](e.Client, "cudalens/array", object{"expression": expression, "frameId": e.frame, "start": start, "count": count})
}

func decode[T any](data []byte) []T {
	var zero T
	numbers := make([]T, len(data)/binary.Size(zero))
	_, _ = binary.Decode(data, binary.LittleEndian, numbers)
	return numbers
}
