package view_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"cudalens/dap/daptest"
	"cudalens/toolchain/debugger"
	"cudalens/toolchain/tooltest"
)

// BenchmarkWarpValues times $lanes(i) and its children over DAP, beside a focus switch and an evaluation for each lane
// sent straight to a second cuda-gdb. It uses reduce.cu on a GPU, and otherwise a core dump. Times are medians.
func BenchmarkWarpValues(b *testing.B) {
	stopped := make(chan debugger.Stop, 1)
	raw, err := debugger.Start(b.Context(), debugger.Options{Path: tooltest.Need(b, "cuda-gdb"), OnEvent: func(event debugger.Event) {
		if stop, ok := event.(debugger.Stop); ok {
			stopped <- stop
		}
	}})
	tooltest.Must(b, err)
	defer raw.Close()
	if tooltest.Live() {
		program, line := daptest.Program(b, "reduce.cu"), tooltest.Line(b, tooltest.Path("programs", "reduce.cu"), "call")
		e := runTo(b, daptest.Start(b), object{"program": program}, "reduce.cu", "call")
		// The two sides take turns, so that neither waits for the other's stopped kernel.
		compare(b, median(b, func() { e.children("$lanes(i)") }), raw, func() {
			e.Close()
			tooltest.Must(b, raw.Do(b.Context(), func(job *debugger.Job) error {
				tooltest.Must(b, job.Load(program))
				return job.Require(fmt.Sprint("-break-insert -f reduce.cu:", line), "-exec-run")
			}))
			<-stopped
		})
		return
	}
	c, stop := daptest.OpenCore(b, "fault")
	e := &editor{c, b, stop, stop.Frames[1].Id}
	compare(b, median(b, func() { e.children("$lanes(i)") }), raw, func() {
		_, err := raw.OpenCore(b.Context(), tooltest.Core(b, "fault"))
		tooltest.Must(b, err)
	})
}

func median(b *testing.B, work func()) float64 {
	b.Helper()
	times := make([]float64, 21)
	for i := range times {
		start := time.Now()
		work()
		times[i] = time.Since(start).Seconds() * 1000
	}
	b.Logf("first %.1f ms", times[0])
	slices.Sort(times)
	return times[len(times)/2]
}

func compare(b *testing.B, ours float64, raw *debugger.Debugger, start func()) {
	start()
	tooltest.Must(b, raw.Do(b.Context(), func(job *debugger.Job) error {
		theirs := median(b, func() {
			for lane := range 32 {
				tooltest.Must(b, job.Require(fmt.Sprint("-cuda-focus-switch lane ", lane)))
				tooltest.Must(b, job.Require("-data-evaluate-expression i"))
			}
		})
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(ours, "cudalens-ms")
		b.ReportMetric(theirs, "raw-ms")
		b.ReportMetric(ours/theirs, "x-raw")
		return nil
	}))
}

// BenchmarkGPUBillionElements times a watch on a device_vector and one page of it: of 3 elements, and near the end of a billion.
func BenchmarkGPUBillionElements(b *testing.B) {
	tooltest.NeedGPU(b)
	e := runTo(b, daptest.Start(b), object{"program": daptest.Program(b, "holders.cu")}, "holders.cu", "inspect")
	for name, start := range map[string]int{"copied": 0, "billion": 999_990_000} {
		b.ReportMetric(median(b, func() {
			e.page(object{"variablesReference": e.watch(name).VariablesReference, "start": start, "count": 100})
		}), name+"-ms")
	}
}
