package debugger_test

import (
	"errors"
	"testing"

	"cudalens/shared/source"
	"cudalens/toolchain/debugger"
	"cudalens/toolchain/tooltest"
)

func openCore(t *testing.T, name string) (*debugger.Debugger, debugger.Stop) {
	t.Helper()
	paths := source.PathMap{tooltest.CoreSourceDir: tooltest.Path("programs")}
	d, err := debugger.Start(t.Context(), debugger.Options{Path: tooltest.Need(t, "cuda-gdb"), Paths: paths})
	tooltest.Must(t, err)
	t.Cleanup(d.Close)
	stop, err := d.OpenCore(t.Context(), tooltest.Core(t, name))
	tooltest.Must(t, err)
	return d, stop
}

func TestStackStartsAtTheFault(t *testing.T) {
	for name, want := range map[string]debugger.Frame{
		"fault": {Level: debugger.FaultLevel, Function: "store", Line: 7},
		"blur":  {Level: 1, Function: "brighten", Line: 12},
	} {
		d, stop := openCore(t, name)
		tooltest.Must(t, d.At(t.Context(), stop.Place(), func(job *debugger.Job) error {
			frames, err := job.Stack()
			tooltest.Must(t, err)
			want.File, want.Address = tooltest.Path("programs", name+".cu"), frames[0].Address
			if len(frames) != 2 || frames[0] != want {
				t.Errorf("%s: got %+v, want two frames from %+v", name, frames, want)
			}
			return nil
		}))
	}
}

func TestEachJobReadsAtItsOwnPlace(t *testing.T) {
	d, stop := openCore(t, "fault")
	read := func(place debugger.Place) (value string, err error) {
		err = d.At(t.Context(), place, func(job *debugger.Job) error {
			value, err = job.Evaluate("i")
			return err
		})
		return value, err
	}
	guilty, absent, stale := stop.Place(), stop.Place(), stop.Place()
	guilty.Focus.Thread.X, absent.Focus.Block.X, stale.Stop = 37, 9, 0
	for place, want := range map[debugger.Place]string{guilty: "101", stop.Place(): "96"} {
		if got, err := read(place); got != want {
			t.Errorf("i at %s is %q (%v), want %s", place.Focus, got, err, want)
		}
	}
	if got, err := read(absent); err == nil {
		t.Errorf("a block that does not exist gave %s", got)
	}
	if _, err := read(stale); !errors.Is(err, debugger.ErrStale) {
		t.Errorf("an earlier stop gave %v", err)
	}
}
