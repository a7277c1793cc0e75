package build_test

import (
	"fmt"
	"testing"

	"cudalens/toolchain/tooltest"
)

// BenchmarkReadCMake loads a project and judges every configuration, at two sizes to show how the cost grows.
func BenchmarkReadCMake(b *testing.B) {
	for _, targets := range []int{100, 1000} {
		files := map[string]string{"CMakeLists.txt": "project(demo CUDA)\nset(CMAKE_CUDA_ARCHITECTURES 80 90)\n"}
		for i := range targets {
			files["CMakeLists.txt"] += fmt.Sprintf("add_subdirectory(t%d)\n", i)
			files[fmt.Sprintf("t%d/CMakeLists.txt", i)] = fmt.Sprintf("add_executable(t%d k.cu)\ntarget_include_directories(t%[1]d PRIVATE inc)\n", i)
			files[fmt.Sprintf("t%d/k.cu", i)] = kernel
		}
		dir := tooltest.Project(b, files)
		b.Run(fmt.Sprint(targets, " targets"), func(b *testing.B) {
			for b.Loop() {
				if found := load(b, dir).BuildFiles(); len(found) != targets {
					b.Fatalf("%d build files have findings", len(found))
				}
			}
		})
	}
}
