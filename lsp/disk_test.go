package lsp_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cudalens/lsp/lsptest"
	"cudalens/toolchain/tooltest"
)

const (
	tooLarge = "block-too-large"
	// launchOfN is wrong exactly when a header defines N as tooMany does.
	launchOfN = "__global__ void k() {}\nvoid f() { k<<<1, N>>>(); }\n"
	tooMany   = "#define N 2048\n"
)

// awaitDefinition relies on the refresh that the server sends once it has seen a change on disk.
func awaitDefinition(c *lsptest.Client, at lsptest.Cursor, want string) {
	if want != "" {
		want = c.Path(want)
	}
	c.Await("a definition in "+want, func() bool { return definedIn(c, at) == want })
}

func TestChangesOnDiskAreSeenWithoutTheEditor(t *testing.T) {
	root := tooltest.Project(t, map[string]string{"main.cu": callsHelper})
	c := startLight(t, root, lsptest.Options{})
	c.Open("main.cu")
	c.Idle()
	call := c.At("main.cu", "helper()")

	tooltest.Write(t, c.Path("new/include/helper.cuh"), "__device__ void helper();")
	awaitDefinition(c, call, "new/include/helper.cuh")
	tooltest.Must(t, os.Rename(c.Path("new"), c.Path("v1.2")))
	awaitDefinition(c, call, "v1.2/include/helper.cuh")
	tooltest.Write(t, c.Path("v1.2/include/helper.cuh"), "__device__ void other();")
	awaitDefinition(c, call, "")
	tooltest.Write(t, c.Path("v1.2/include/helper.cuh"), "__device__ void helper();")
	awaitDefinition(c, call, "v1.2/include/helper.cuh")
	tooltest.Must(t, os.Rename(c.Path("v1.2"), filepath.Join(t.TempDir(), "away")))
	awaitDefinition(c, call, "")
}

func TestSwitchingBranches(t *testing.T) {
	root := tooltest.Project(t, map[string]string{"main.cu": callsHelper, "helper.cuh": "__device__ void helper();", "old.cu": "__device__ void helper() {}"})
	git(t, root, "init -b old", "add .", "commit -m old", "switch -c new", "mv old.cu new.cu", "commit -m new")
	c := startLight(t, root, lsptest.Options{})
	c.Open("main.cu")
	c.Idle()
	for _, branch := range []string{"new", "old", "new"} {
		git(t, root, "switch "+branch)
		awaitDefinition(c, c.At("main.cu", "helper()"), branch+".cu")
	}
}

func TestEditorsReportOfAChangeAppliesToTheNextRequest(t *testing.T) {
	outside := tooltest.Project(t, map[string]string{"helper.cuh": ""})
	c := startLight(t, tooltest.Project(t, map[string]string{"main.cu": callsHelper}), lsptest.Options{Settings: object{"includeDirs": []string{outside}}})
	c.Open("main.cu")
	c.Idle()
	header := filepath.Join(outside, "helper.cuh")
	tooltest.Write(t, header, "__device__ void helper();")
	c.Notify("workspace/didChangeWatchedFiles", object{"changes": []object{{"uri": c.URI(header), "type": 2}}})
	if got := definedIn(c, c.At("main.cu", "helper()")); got != header {
		t.Errorf("defined in %q", got)
	}
}

func TestFindingsFollowHeadersWhereverTheyAre(t *testing.T) {
	for _, header := range []string{"linked/n.h", "link.h", ".generated/n.h", "n.table", "../n.h"} {
		t.Run(header, func(t *testing.T) {
			dir := tooltest.Project(t, map[string]string{"project/main.cu": `#include "` + header + "\"\n" + launchOfN, "away/n.h": ""})
			tooltest.Must(t, os.Symlink("../away", filepath.Join(dir, "project/linked")))
			tooltest.Must(t, os.Symlink("../away/n.h", filepath.Join(dir, "project/link.h")))
			tooltest.Write(t, filepath.Join(dir, "project", header), "")
			c := startLight(t, filepath.Join(dir, "project"), lsptest.Options{})
			c.Open("main.cu")
			c.Idle()
			tooltest.Write(t, c.Path(header), tooMany)
			c.AwaitCode("main.cu", tooLarge, true)
			tooltest.Write(t, c.Path(header), "")
			c.AwaitCode("main.cu", tooLarge, false)
		})
	}
}

func TestMovedAndRecreatedFoldersAreStillWatched(t *testing.T) {
	c := startLight(t, tooltest.Project(t, map[string]string{"main.cu": "#include \"n.h\"\n" + launchOfN, "old/inner/helper.cuh": "__device__ void helper();"}), lsptest.Options{})
	c.Open("main.cu")
	c.OpenText("other.cu", callsHelper)
	c.Idle()
	tooltest.Must(t, os.Rename(c.Path("old"), c.Path("new")))
	awaitDefinition(c, c.At("other.cu", "helper()"), "new/inner/helper.cuh")
	c.Idle()
	tooltest.Write(t, c.Path("new/inner/n.h"), tooMany)
	c.AwaitCode("main.cu", tooLarge, true)

	tooltest.Must(t, os.RemoveAll(c.Root))
	c.AwaitCode("main.cu", tooLarge, false)
	tooltest.Write(t, c.Path("n.h"), tooMany)
	c.AwaitCode("main.cu", tooLarge, true)
}

func TestSwitchingBranchesRefreshesFindings(t *testing.T) {
	root := tooltest.Project(t, map[string]string{"main.cu": "#include \"n.h\"\n" + launchOfN})
	git(t, root, "init -b good", "add .", "commit -m good", "switch -c bad")
	tooltest.Write(t, filepath.Join(root, "include/n.h"), tooMany)
	git(t, root, "add .", "commit -m bad")
	watching := object{"workspace": object{"didChangeWatchedFiles": object{"dynamicRegistration": true}}}
	for _, capabilities := range []object{{}, watching} {
		c := startLight(t, root, lsptest.Options{Capabilities: capabilities})
		c.Open("main.cu")
		c.Idle()
		for _, branch := range []string{"good", "bad"} {
			git(t, root, "switch "+branch)
			c.AwaitCode("main.cu", tooLarge, branch == "bad")
		}
		if asked := lsptest.Received[object](c, "client/registerCapability"); len(asked) != len(capabilities) {
			t.Errorf("an editor with %v was asked to watch: %v", capabilities, asked)
		}
	}
}

func git(t *testing.T, dir string, lines ...string) {
	for _, line := range lines {
		tooltest.Run(t, dir, "git", strings.Fields("-c user.name=test -c user.email=test@example.invalid "+line)...)
	}
}
