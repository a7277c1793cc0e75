package machine_test

import (
	"fmt"
	"strings"
	"testing"

	"cudalens/toolchain/machine"
	"cudalens/toolchain/tooltest"
)

func TestProblemsNameTheCause(t *testing.T) {
	const driver, debugger, version, release = "opt/nv/libcuda.so.1", "usr/lib64/libcudadebugger.so.1", "proc/driver/nvidia/version", "proc/sys/kernel/osrelease"
	for want, files := range map[string]map[string]string{
		"[]":                       {driver: "", debugger: "", version: "NVRM version: x86_64  580.178.04  Release"},
		"No NVIDIA driver":         {"opt/stubs/libcuda.so.1": ""},
		"libcudadebugger.so.1":     {"lib/gpu/libcuda.so.1": "", "etc/ld.so.cache": "libcuda.so.1\x00/lib/gpu/libcuda.so.1\x00"},
		"535.54.03 is too old":     {driver: "", debugger: "", version: "NVRM version: x86_64  535.54.03  Release"},
		"WSL 1":                    {release: "4.4.0-19041-Microsoft"},
		"on Windows, not inside":   {release: "5.15.90.1-microsoft-standard-WSL2"},
		"DWORD EnableInterface to": {release: "5.15.90.1-microsoft-standard-WSL2", "usr/lib/wsl/lib/libcuda.so.1": "", debugger: ""},
	} {
		problems := machine.Probe(tooltest.Project(t, files), "/opt/stubs:/opt/nv").Problems(13)
		if got := fmt.Sprint(problems); !strings.Contains(got, want) || len(problems) > 1 {
			t.Errorf("got %s, want only %q", got, want)
		}
	}
}
