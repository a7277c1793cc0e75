package report

import (
	"fmt"
	"os"
	"slices"

	"cudalens/shared/finding"
	"cudalens/toolchain/report/formats"
)

// Stop is where the debugger should stop to show a finding as it is about to happen.
type Stop struct {
	Title string
	Line  int
	// Condition picks the guilty GPU thread. It is made of numbers alone, whatever the stored run holds.
	Condition string
	// Configuration holds the debug settings that repeat the run, or is nil where the user must choose them.
	Configuration map[string]any
}

// StopFor takes a finding that Findings returned. There is no stop for one whose line is stale or only approximate.
func (runs Runs) StopFor(f finding.Finding) (Stop, bool) {
	details := DetailsOf(f)
	record := runs[details.Run]
	if record == nil || !details.Exact || details.Stale {
		return Stop{}, false
	}
	stop := Stop{Title: "Debug this line", Line: f.Line}
	if details.Block != nil && details.Thread != nil {
		block, index := *details.Block, *details.Thread
		stop.Title = "Debug this thread: " + formats.Thread{Block: block, Index: index}.String()
		stop.Condition = fmt.Sprintf("blockIdx.x == %d && blockIdx.y == %d && blockIdx.z == %d && threadIdx.x == %d && threadIdx.y == %d && threadIdx.z == %d",
			block[0], block[1], block[2], index[0], index[1], index[2])
	}
	launch := record.Launch
	if launch == nil {
		return stop, true
	}
	stop.Configuration = map[string]any{"program": launch.Program, "args": append([]string{}, launch.Args...), "cwd": launch.Cwd}
	if len(launch.Launcher) > 0 {
		stop.Configuration["launcher"] = launch.Launcher
		if details.Rank != nil {
			stop.Configuration["ranks"] = []int{*details.Rank}
		}
	}
	// Until it is rebuilt, the program knows the line by its old number.
	if info, err := os.Stat(launch.Program); err == nil && info.ModTime().Equal(launch.Built) && slices.Contains(launch.BuiltFrom, f.File) {
		stop.Line = details.RecordedLine
	}
	return stop, true
}
