package mpi_test

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cudalens/dap/daptest"
	"cudalens/toolchain/proc"
	"cudalens/toolchain/tooltest"
)

const editorNode, otherNode = "10.77.0.1", "10.77.0.2"

// node holds new namespaces open, and returns the id of the process in them.
func node(t *testing.T, line ...string) string {
	cmd := proc.Command(t.Context(), line[0], append(line[1:], "sh", "-c", "echo ready; exec sleep infinity")...)
	ready, err := cmd.StdoutPipe()
	tooltest.Must(t, err)
	tooltest.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	if _, err := bufio.NewReader(ready).ReadString('\n'); err != nil {
		tooltest.Missing(t, "support for network namespaces")
	}
	return fmt.Sprint(cmd.Process.Pid)
}

// twoNodes returns a job whose editor is in one network namespace, and a launcher that puts rank 1 in another.
func twoNodes(t *testing.T) (*job, []string) {
	for _, tool := range []string{"cuda-gdb", "unshare", "nsenter", "ip"} {
		tooltest.Need(t, tool)
	}
	first := node(t, "unshare", "--map-root-user", "--net")
	inFirst := []string{"nsenter", "--target", first, "--user", "--net", "--preserve-credentials"}
	second := node(t, append(slices.Clone(inFirst), "unshare", "--net", "--uts")...)
	inSecond := "nsenter --target " + second + " --net --uts"
	tooltest.Run(t, ".", inFirst[0], append(slices.Clone(inFirst[1:]), "sh", "-ec", fmt.Sprintf(`
		ip link add wire type veth peer name wire netns %[1]s
		ip address add %[3]s/24 dev wire; ip link set wire up; ip link set lo up
		%[2]s sh -ec 'hostname second; ip address add %[4]s/24 dev wire; ip link set wire up; ip link set lo up'`,
		second, inSecond, editorNode, otherNode))...)
	// Like ssh, this passes on none of the environment that matters.
	shell := filepath.Join(t.TempDir(), "rsh")
	tooltest.Must(t, os.WriteFile(shell, []byte(`#!/bin/sh
shift
exec env -i PATH="$PATH" HOME="$HOME" CUDALENS_TEST_LINEAGE="$CUDALENS_TEST_LINEAGE" `+inSecond+` sh -c "$*"
`), 0o755))
	j := newJob(t, func() *proc.Cmd { return daptest.Command(t, inFirst...) })
	return j, mpirun(t, 2, "--host", editorNode+","+otherNode, "--mca", "plm_rsh_agent", shell)
}

func TestRankOnAnotherNode(t *testing.T) {
	j, launcher := twoNodes(t)
	j.start(2, object{"launcher": launcher, "rankNetwork": editorNode})
	stops := j.runTo(jobSource, "sum")
	expectText(t, j.ranks[0].Watch(stops[0].Top().Id, "$ranks(mine)").Result, "rank 0: 0; rank 1: 10")
	if !slices.ContainsFunc(j.Messages(), func(m daptest.Message) bool { return strings.Contains(string(m.Arguments), "rank 1 on second") }) {
		t.Error("no session is named after its node")
	}
	j.Do("cudalens/continueAll", nil)
	j.ranks[1].AwaitOutput("[rank 1] rank 1: total 10")
	if status := j.expectEnd(); status != 0 {
		t.Errorf("status %d:\n%s", status, j.History())
	}
}

func TestOtherNodeNeedsRankNetwork(t *testing.T) {
	j, launcher := twoNodes(t)
	j.start(0, object{"launcher": launcher, "ranks": []int{1}})
	if j.expectEnd() == 0 {
		t.Error("the job succeeded")
	}
	expectText(t, j.Output("stderr"), "rank 1 on second cannot reach the debugger", "Set rankNetwork")
}

// listeningPorts counts the TCP ports on which a process listens.
func listeningPorts(t *testing.T, pid int) int {
	return strings.Count(tooltest.Run(t, ".", "ss", "--listening", "--tcp", "--processes"), fmt.Sprintf("pid=%d,", pid))
}

func TestNetworkAdmitsOnlyTheJob(t *testing.T) {
	launcher := []string{"sh", "-c", `echo "$@" done; exec sleep infinity`, "sh"}
	quiet := localJob(t).start(0, object{"launcher": launcher})
	quiet.AwaitOutput("done")
	j := localJob(t).start(0, object{"launcher": launcher, "rankNetwork": "127.0.0.1"})
	j.AwaitOutput("done")
	if without, with := listeningPorts(t, quiet.Process.Process.Pid), listeningPorts(t, j.Process.Process.Pid); without != 0 || with != 1 {
		t.Errorf("the adapter listens on %d ports without rankNetwork, and %d with it", without, with)
	}
	address := regexp.MustCompile(`--network=(\S+)`).FindStringSubmatch(j.Output("stdout"))[1]

	greeting := `{"type":"event","event":"greeting","body":{"rank":0,"commandLine":["true"]}}`
	plain, err := net.Dial("tcp", address)
	tooltest.Must(t, err)
	anonymous, err := tls.Dial("tcp", address, &tls.Config{InsecureSkipVerify: true})
	tooltest.Must(t, err)
	for _, conn := range []net.Conn{plain, anonymous} {
		_, _ = fmt.Fprintf(conn, "Content-Length: %d\r\n\r\n%s", len(greeting), greeting)
		_, _ = io.Copy(io.Discard, conn)
		_ = conn.Close()
	}
	otherJob := proc.Command(t.Context(), tooltest.Binary(t), "rank", "--socket=@none", "--network="+address, "--word=true")
	otherJob.Env = append(tooltest.Env(t), "RANK=0", "OMPI_CUDALENS_SECRET=that of another job")
	expectText(t, tooltest.Finish(t, otherJob).Stderr, "does not know this job's secret")
	expectText(t, daptest.Call[struct{ Text string }](j.Client, "cudalens/stacks", nil).Text, "No rank has started")
}
