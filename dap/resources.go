package dap

import (
	"regexp"

	"cudalens/toolchain/debugger"
)

// outOfResources matches the ways in which cuda-gdb names error 701.
var outOfResources = regexp.MustCompile(`(?i)OutOfResources|OUT_OF_RESOURCES|too many resources|returned \(0x2bd\)`)

// explainResources explains the failed launch at which the program has stopped.
func (s *session) explainResources(stop debugger.Stop) string {
	var failed debugger.Launch
	// Without these the explanation is only less exact.
	_ = s.debugger.At(s.background, stop.Place(), func(job *debugger.Job) error {
		failed = job.FailedLaunch()
		return nil
	})
	return s.program.ExplainResources(failed)
}

// explainWarning adds to the debugger's warning of a launch that failed without stopping the program.
func (s *session) explainWarning(warning string) {
	if outOfResources.MatchString(warning) && !s.resourcesExplained && s.gpuStops.apiFailures != "stop" {
		s.resourcesExplained = true
		s.editor.Output("stderr", s.program.ExplainResources(debugger.Launch{})+"\n")
	}
}
