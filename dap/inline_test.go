package dap_test

import (
	"testing"

	"cudalens/dap/daptest"
	"cudalens/lsp/lsptest"
	"cudalens/toolchain/tooltest"
)

// The language server says what to show beside each line, and the debugger must have a value for all of it.
func TestGPUInlineValues(t *testing.T) {
	c := daptest.OnGPU(t)
	c.Launch(settings{"program": reduceCu.build(t)})
	c.Break(reduceCu.path(), reduceCu.when(t, "call", "blockIdx.x == 3 && threadIdx.x == 37"))
	c.Run()
	top := c.Stopped().Top()

	editor := lsptest.Start(t, tooltest.Project(t, map[string]string{"reduce.cu": tooltest.Read(t, reduceCu.path())}), lsptest.Options{})
	editor.Open("reduce.cu")
	params, stopped := editor.WholeFile("reduce.cu"), settings{"line": top.Line - 1, "character": 0}
	params["context"] = settings{"frameId": top.Id, "stoppedLocation": settings{"start": stopped, "end": stopped}}
	var wanted []struct{ VariableName, Expression string }
	editor.Request("textDocument/inlineValue", params, &wanted)

	shown := map[string]string{}
	for _, value := range wanted {
		name := value.VariableName + value.Expression
		shown[name] = c.Watch(top.Id, name).Result
	}
	for name, want := range map[string]string{"i": "421", "n": "1024", "threadIdx.x": "37", "sample": "{index = 421, value = 421}"} {
		if shown[name] != want {
			t.Errorf("%s is not shown as %s among %v", name, want, shown)
		}
	}
}
