package fatbin_test

import (
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"cudalens/toolchain/fatbin"
	"cudalens/toolchain/tooltest"
)

type report struct {
	Images []struct {
		Kind, Arch, Debug, Member string
		Kernels, Sources          []string
		KernelDetails             []struct{ Name, Debug string }
	}
	StaleSources []struct{ Path, State string }
}

func inspect(t *testing.T, path string) (r report) {
	t.Helper()
	result := tooltest.Cudalens(t, ".", "inspect", "--format", "json", path)
	if result.Status != 0 {
		t.Fatalf("status %d: %s", result.Status, result.Stderr)
	}
	tooltest.Must(t, json.Unmarshal([]byte(result.Stdout), &r))
	return r
}

// outline has one line for each image, with the level of each kernel.
func (r report) outline() (lines []string) {
	for _, image := range r.Images {
		words := []string{image.Member, image.Kind, image.Arch, image.Debug}
		for at, kernel := range image.KernelDetails {
			words = append(words, image.Kernels[at]+"="+kernel.Debug)
		}
		for _, source := range image.Sources {
			words = append(words, filepath.Base(source))
		}
		lines = append(lines, strings.TrimSpace(strings.Join(words, " ")))
	}
	return lines
}

func expect(t *testing.T, path string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, inspect(t, path).outline()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", filepath.Base(path), diff)
	}
}

const (
	full  = " full fill<float>=full plain=full kernels.cu kernels.cuh"
	lines = " lines fill<float>=lines plain=lines kernels.cu kernels.cuh"
	none  = " none fill<float>=none plain=none"
)

func build(t testing.TB, flags string) string {
	return tooltest.Compile(t, "built/kernels.cu", strings.Fields(flags)...)
}

func TestEachFormAndLevel(t *testing.T) {
	for flags, want := range map[string][]string{
		"-cubin -arch=sm_90 -G":                          {"cubin sm_90" + full},
		"-cubin -arch=sm_90 -G -dopt=on":                 {"cubin sm_90" + lines},
		"-cubin -arch=sm_90a -lineinfo":                  {"cubin sm_90a" + lines},
		"-cubin -arch=sm_100f -G -rdc=true":              {"cubin sm_100f" + full},
		"-dc -code=lto_80 -arch=compute_80 -lineinfo":    {"lto sm_80 lines"},
		"-ptx -arch=sm_80 -G":                            {"ptx sm_80" + full},
		"-fatbin -arch=sm_90":                            {"cubin sm_90" + none, "ptx sm_90" + none},
		"-fatbin -arch=sm_90 -G -compress-mode=speed":    {"cubin sm_90" + full, "ptx sm_90" + full},
		"-shared -Xcompiler=-fPIC -arch=sm_86 -lineinfo": {"cubin sm_86" + lines, "ptx sm_86" + lines},
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			expect(t, build(t, flags), want...)
		})
	}
}

func TestCUDA12(t *testing.T) {
	expect(t, tooltest.Path("built", "cuda12-G.fatbin"), "cubin sm_90"+full, "ptx sm_90"+full)
	expect(t, tooltest.Path("built", "cuda12-lineinfo.cubin"), "cubin sm_90a"+lines)
}

func TestMixedLinkIsJudgedKernelByKernel(t *testing.T) {
	dir := tooltest.Project(t, map[string]string{
		"main.cu": "__global__ void other(int *p) { *p = 3; }\nvoid start();\nint main() { start(); other<<<1, 1>>>(0); }\n",
	})
	const target = "-gencode=arch=compute_90,code=sm_90"
	tooltest.Write(t, filepath.Join(dir, "kernels with a long name.o"), tooltest.Read(t, build(t, "-dc -G "+target)))
	tooltest.Run(t, dir, "nvcc", "-dc", target, "main.cu")
	tooltest.Run(t, dir, "nvcc", target, "main.o", "kernels with a long name.o", "-o", "app")
	expect(t, filepath.Join(dir, "app"), "cubin sm_90 full fill<float>=full other=none plain=full kernels.cu kernels.cuh")
	for archive, mode := range map[string]string{"whole.a": "rc", "thin.a": "rcT"} {
		tooltest.Run(t, dir, "ar", mode, archive, "main.o", "kernels with a long name.o")
		expect(t, filepath.Join(dir, archive), "main.o cubin sm_90 none other=none", "kernels with a long name.o cubin sm_90"+full)
	}
}

func TestLinesAndResources(t *testing.T) {
	source := tooltest.Path("programs", "built", "kernels.cu")
	for _, flags := range []string{"-ptx -arch=sm_80 -G", "-cubin -arch=sm_90 -G"} {
		file, err := fatbin.Open(build(t, flags))
		tooltest.Must(t, err)
		rows, level := file.LinesOf(source)
		if level != fatbin.Full || !slices.Contains(rows, tooltest.Line(t, source, "device")) || slices.Contains(rows, tooltest.Line(t, source, "host")) {
			t.Errorf("%s: lines %v at level %v", flags, rows, level)
		}
		functions := file.Functions()
		fill := functions[slices.IndexFunc(functions, func(f fatbin.Function) bool { return f.BareName() == "fill" })]
		if cubin := file.Images[0].Kind == fatbin.Cubin; fill.MaxThreads != 128 || cubin && (fill.Registers < 8 || fill.SharedBytes < 256) {
			t.Errorf("%s: %+v", flags, fill)
		}
	}
}

func TestWhichGPUsRunAnImage(t *testing.T) {
	for image, want := range map[string][]int{
		"cubin sm_80": {80, 86}, "ptx sm_86": {86, 90, 100, 103, 120}, "ptx sm_90a": {90}, "cubin sm_100f": {100, 103},
	} {
		kind, arch, _ := strings.Cut(image, " ")
		got := slices.DeleteFunc([]int{75, 80, 86, 90, 100, 103, 120}, func(gpu int) bool {
			return !fatbin.Image{Kind: fatbin.Kind(kind), Arch: arch}.RunsOn(gpu)
		})
		if !slices.Equal(got, want) {
			t.Errorf("%s runs on %v, want %v", image, got, want)
		}
	}
}

func TestChangedSourceIsNoticed(t *testing.T) {
	const name, text = "my folder/k.cu", "__global__ void k(int *p) { *p = 1; }\n"
	dir := tooltest.Project(t, map[string]string{name: text})
	source := filepath.Join(dir, name)
	tooltest.Run(t, dir, "nvcc", "-G", "-fatbin", "-arch=sm_90", name)
	check := func(want string) {
		t.Helper()
		got := ""
		for _, stale := range inspect(t, filepath.Join(dir, "k.fatbin")).StaleSources {
			got += stale.Path + " " + stale.State
		}
		if got != want {
			t.Errorf("stale sources are %q, want %q", got, want)
		}
	}
	check("")
	tooltest.Write(t, source, strings.Replace(text, "1", "2", 1))
	tooltest.Must(t, os.Chtimes(source, time.Time{}, time.Now().Add(time.Minute)))
	check(source + " newer")
	tooltest.Write(t, source, "\n"+text)
	check(source + " changed")
	tooltest.Must(t, os.Remove(source))
	check(source + " missing")
}

func TestPathsOutsideASCII(t *testing.T) {
	for _, name := range []string{"dossier é/k.cu", "é/274.cu", "é/ü.cu", "核/核 x.cu"} {
		dir := tooltest.Project(t, map[string]string{name: "__global__ void k(int *p) { *p = 1; }\n"})
		source, cubin := filepath.Join(dir, name), filepath.Join(dir, "k.cubin")
		tooltest.Run(t, dir, "nvcc", "-G", "-cubin", name, "-o", cubin)
		if got := inspect(t, cubin); !slices.Equal(got.Images[0].Sources, []string{source}) || len(got.StaleSources) > 0 {
			t.Errorf("%s gave %+v", name, got)
		}
		known := tooltest.Run(t, dir, "cuda-gdb", "-nx", "-batch", "-ex", "info line k", cubin)
		if !strings.Contains(known, `"`+fatbin.RecordedPath(source)+`"`) {
			t.Errorf("cuda-gdb does not call it %s: %s", fatbin.RecordedPath(source), known)
		}
	}
}

func TestPTXAsWindowsSavesIt(t *testing.T) {
	text := "\uFEFF" + strings.ReplaceAll(tooltest.Read(t, build(t, "-ptx -arch=sm_80 -G")), "\n", "\r\n")
	expect(t, filepath.Join(tooltest.Project(t, map[string]string{"k.ptx": text}), "k.ptx"), "ptx sm_80"+full)
}

func TestBadFilesGetAClearError(t *testing.T) {
	half := func(flags string) string {
		content := tooltest.Read(t, build(t, flags))
		return content[:len(content)/2]
	}
	ptx, _, _ := strings.Cut(tooltest.Read(t, build(t, "-ptx -arch=sm_80 -G")), "ret;")
	bomb := []byte(tooltest.Read(t, tooltest.Path("built", "cuda12-G.fatbin")))
	binary.LittleEndian.PutUint64(bomb[16+56:], 1<<40)
	for name, test := range map[string]struct{ content, want string }{
		"cubin":   {half("-cubin -arch=sm_90 -G"), "truncated"},
		"fatbin":  {half("-fatbin -arch=sm_90"), "truncated"},
		"library": {half("-shared -Xcompiler=-fPIC -arch=sm_86 -lineinfo"), "truncated"},
		"ptx":     {ptx, "truncated"},
		"archive": {"!<arch>\nshort", "truncated"},
		"bomb":    {string(bomb), "MiB limit"},
		"script":  {"#!/bin/sh\n", "not an executable"},
		"empty":   {"", "not an executable"},
	} {
		result := tooltest.Cudalens(t, tooltest.Project(t, map[string]string{name: test.content}), "inspect", name)
		if result.Status != 2 || !strings.Contains(result.Stderr, name+": ") || !strings.Contains(result.Stderr, test.want) {
			t.Errorf("%s: %+v", name, result)
		}
	}
	if result := tooltest.Cudalens(t, ".", "inspect", "/dev/zero"); result.Status != 2 || !strings.Contains(result.Stderr, "not a regular file") {
		t.Errorf("a device: %+v", result)
	}
}

func TestTextSaysWhatToDo(t *testing.T) {
	for path, want := range map[string]string{
		build(t, "-fatbin -arch=sm_90"): "will not be hit; build them with -G",
		tooltest.Need(t, "true"):        "holds no device code",
	} {
		if result := tooltest.Cudalens(t, ".", "inspect", path); result.Status != 0 || !strings.Contains(result.Stdout, want) {
			t.Errorf("%s: %+v", path, result)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, name := range []string{"cuda12-G.fatbin", "cuda12-lineinfo.cubin"} {
		f.Add([]byte(tooltest.Read(f, tooltest.Path("built", name))))
	}
	f.Add([]byte(".version 8.0\n.target sm_90, debug\n.entry k()\n.maxntid 1, 2\n{\n.loc 1 2 3\n}\n.file 1 \"k.cu\", 4, 5\n"))
	f.Add([]byte("!<arch>\n//                                              4         `\na/\n\n/0                                              4         `\n\x7fELF"))
	f.Fuzz(func(t *testing.T, content []byte) {
		t.Setenv("CUDALENS_STRICT", "1")
		file, err := fatbin.Parse(content)
		if err != nil {
			return
		}
		for _, function := range file.Functions() {
			if (function.Debug == fatbin.None) != (len(function.Lines) == 0) {
				t.Errorf("%s has level %v and lines %v", function.Name(), function.Debug, function.Lines)
			}
		}
	})
}
