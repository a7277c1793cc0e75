package dap_test

import (
	"fmt"
	"os"
	"testing"

	godap "github.com/google/go-dap"

	"cudalens/dap/daptest"
	"cudalens/toolchain/tooltest"
)

func TestCoreDumpsOpenAtTheFault(t *testing.T) {
	for name, want := range map[string][]string{
		"fault":  {"store fault.cu:7", "Warp Illegal Address", "out of bounds"},
		"blur":   {"brighten blur.cu:12", "assert in device code failed"},
		"survey": {"inner survey.cu:30", "__trap()"},
	} {
		c, stop := daptest.OpenCore(t, name)
		top := stop.Top()
		expectWords(t, fmt.Sprintf("%s %s:%d %s %s", top.Name, top.Source.Name, top.Line, stop.Reason, stop.Text), append(want, "exception")...)
		for _, command := range []string{"continue", "next"} {
			expectWords(t, c.Response(c.Send(command, settings{"threadId": c.Thread})).Message, "read-only")
		}
		expectWords(t, c.Break(top.Source.Path, godap.SourceBreakpoint{Line: 1})[0].Message, "core dump")
	}
}

func TestCoreDumpFindsItsSourceNearby(t *testing.T) {
	if _, err := os.Stat(tooltest.CoreSourceDir + "/fault.cu"); err == nil {
		t.Skip("the source is where the dump says")
	}
	dir := tooltest.Project(t, map[string]string{"src/fault.cu": tooltest.Read(t, faultCu.path()), awkward + "/a core": tooltest.Read(t, tooltest.Core(t, "fault"))})
	c := daptest.Start(t)
	c.Launch(settings{"coreFile": awkward + "/a core", "cwd": dir})
	c.Run()
	if path := c.Stopped().Top().Source.Path; path != dir+"/src/fault.cu" {
		t.Errorf("the source is %s", path)
	}
}

func TestFaultNamesItsFileWhenNoFrameDoes(t *testing.T) {
	// The stop gives a base name, which this map takes away from every frame.
	renamed := tooltest.Project(t, map[string]string{"other.cu": tooltest.Read(t, faultCu.path())}) + "/other.cu"
	c := daptest.Start(t)
	c.Launch(settings{"coreFile": tooltest.Core(t, "fault"), "sourceFileMap": settings{tooltest.CoreSourceDir + "/fault.cu": renamed}})
	c.Run()
	if top := c.Stopped().Top(); top.Source.Path != renamed || top.Line != faultCu.at(t, "fault").Line {
		t.Errorf("the fault is at %s:%d", top.Source.Path, top.Line)
	}
}

func TestHostCoreDump(t *testing.T) {
	dir := t.TempDir()
	tooltest.Run(t, dir, "gdb", "-batch", "-ex", "run crash", "-ex", "generate-core-file core", hostCpp.build(t))
	c := daptest.Start(t)
	c.Launch(settings{"coreFile": dir + "/core", "program": hostCpp.build(t)})
	c.Run()
	stop := c.Stopped()
	hostCpp.expectAt(t, stop, "exception", "crash")
	expectValue(t, c, stop, "argc", "2")
}
