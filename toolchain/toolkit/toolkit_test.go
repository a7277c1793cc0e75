package toolkit_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"cudalens/shared/config"
	"cudalens/toolchain/toolkit"
	"cudalens/toolchain/tooltest"
)

func TestFindsClassicAndCondaLayouts(t *testing.T) {
	classic := tooltest.Project(t, map[string]string{"include/cuda_runtime_api.h": "#define CUDART_VERSION  12090\n"})
	conda := tooltest.Project(t, map[string]string{
		"targets/x86_64-linux/include/cuda_runtime_api.h": "#define CUDART_VERSION 13020\n",
		"targets/x86_64-linux/include/cccl/version":       "",
	})
	t.Setenv("CUDA_HOME", classic)
	if found := toolkit.Find(config.Settings{}, ""); found.Root != classic || found.Version != [2]int{12, 9} {
		t.Errorf("CUDA_HOME gave %+v", found)
	}
	include := filepath.Join(conda, "targets/x86_64-linux/include")
	found := toolkit.Find(config.Settings{}, filepath.Join(conda, "bin/nvcc"))
	if found.Version != [2]int{13, 2} || !slices.Equal(found.IncludeDirs, []string{include, include + "/cccl"}) {
		t.Errorf("the build's compiler gave %+v", found)
	}
}

func TestAProjectsToolkitRunsOnlyWhenTrusted(t *testing.T) {
	root := tooltest.Project(t, map[string]string{"include/cuda_runtime_api.h": "", "bin/some-tool": ""})
	tooltest.Must(t, os.Chmod(filepath.Join(root, "bin/some-tool"), 0o755))
	for _, trusted := range []bool{false, true} {
		settings := config.Settings{Toolkit: root, ToolkitFromProject: true, Trusted: trusted}
		if _, err := toolkit.Program(settings, filepath.Join(root, "bin/nvcc"), "some-tool"); (err == nil) != trusted {
			t.Errorf("trusted=%v gave %v", trusted, err)
		}
	}
}
