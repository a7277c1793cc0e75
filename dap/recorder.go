package dap

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"cudalens/toolchain/debugger"
	"cudalens/toolchain/symbol"
)

// slowRecording is how long a recorded run goes before it is checked for a long library call.
// Recording runs some ten thousand instructions a second, and the driver's start-up has millions.
const slowRecording = time.Second

// longRecording is how many of those checks pass before the user is told why the program has not stopped yet.
const longRecording = 5

// recorder keeps the debugger's recording of host code going, around the calls that cannot be recorded.
type recorder struct {
	*debuggee
	// wanted is the user's wish, and active says that the debugger is recording now.
	wanted, active bool
	// thread is the host thread that is recorded, and guards the hidden breakpoints that catch it entering CUDA, with their functions.
	thread int
	guards map[int]string
	// resumeAt is a hidden breakpoint at which recording starts, or 0.
	resumeAt int
	// begins is where the recording starts, and gap the call that ended the one before. Both are told at the next stop.
	begins, gap string
	untold      bool
	// checks counts the interrupts since the last stop that the user saw.
	checks int
}

// install prepares a new debugger to record from main on, or from the first stop of a program that is already running.
func (c *recorder) install(job *debugger.Job) error {
	*c = recorder{debuggee: c.debuggee, wanted: c.config.Record && !c.debugger.IsCore()}
	if c.wanted && c.config.Starts() {
		set, err := job.Insert(debugger.Spot{Function: "main"}, "")
		c.resumeAt = set.Number
		return err
	}
	return nil
}

// start records from the job's thread on.
func (c *recorder) start(job *debugger.Job, at debugger.Frame) error {
	c.forgetResumption(job)
	c.thread, c.guards = job.Place().HostThread, map[int]string{}
	err := job.StartRecording()
	if err == nil {
		c.guard(job)
	}
	c.active, c.untold = err == nil, err == nil
	c.begins = at.Function
	if at.File != "" {
		c.begins = fmt.Sprintf("%s:%d", filepath.Base(at.File), at.Line)
	}
	if err != nil {
		c.wanted = false
		return fmt.Errorf("the debugger cannot record this program: %w", err)
	}
	return nil
}

// guarded are a call into CUDA's first lock or thread-local and, since other threads may cost us those, the launches themselves.
var guarded = []string{
	"pthread_once", "pthread_getspecific", "pthread_mutex_lock", "pthread_rwlock_rdlock", "cudaLaunchKernel", "__cudaLaunchKernel", "cuLaunchKernel",
}

// guard sets the guards that are missing. Under a recording cuda-gdb misses the loading of a module, and with it the breakpoints in its kernels.
func (c *recorder) guard(job *debugger.Job) {
	if c.program.HostOnly() {
		return
	}
	present := slices.Collect(maps.Values(c.guards))
	for _, function := range guarded {
		if slices.Contains(present, function) {
			continue
		}
		set, err := job.Insert(debugger.Spot{Function: function}, "")
		if err == nil {
			c.guards[set.Number] = function
		}
	}
}

// dropGuard gives up, until the next stop, one that another thread has hit. Stepping that thread over it would switch the recording to it.
func (c *recorder) dropGuard(job *debugger.Job, guard int) error {
	delete(c.guards, guard)
	return job.Delete(guard)
}

func (c *recorder) stop(job *debugger.Job) error {
	err := job.StopRecording()
	for guard := range c.guards {
		_ = job.Delete(guard)
	}
	c.active, c.guards = false, nil
	return err
}

func (c *recorder) forgetResumption(job *debugger.Job) {
	if c.resumeAt != 0 {
		_ = job.Delete(c.resumeAt)
		c.resumeAt = 0
	}
}

// claims deals with a stop that only the recording caused, and reports whether it was one.
func (c *recorder) claims(stop debugger.Stop) (claimed bool) {
	failed := stop.Reason == debugger.Unexplained || stop.Reason == debugger.Signalled && stop.Signal == "0"
	resumes := stop.Reason == debugger.BreakpointHit && stop.Breakpoint == c.resumeAt && c.resumeAt != 0
	var work func(*debugger.Job) error
	place := stop.Place()
	isGuard := stop.Reason == debugger.BreakpointHit && c.guards[stop.Breakpoint] != ""
	inOtherThread := place.HostThread != c.thread
	switch {
	case resumes:
		work = func(job *debugger.Job) error { return c.start(job, stop.Frame) }
	case !c.active:
		return false
	case stop.Focus != nil:
		// A warp cannot be stepped under a recording.
		c.gap = "a stop in a kernel"
		_ = c.debugger.Do(c.background, c.stop)
		return false
	case isGuard && inOtherThread:
		work = func(job *debugger.Job) error { return c.dropGuard(job, stop.Breakpoint) }
	case stop.Reason == debugger.BreakpointHit && inOtherThread:
		c.gap = "the way to a breakpoint or log point in another thread"
		_ = c.debugger.Do(c.background, c.stop)
		return false
	case failed:
		work = func(job *debugger.Job) error { return c.skipCall(job, nil) }
	case isGuard:
		work = func(job *debugger.Job) error { return c.skipCall(job, isCUDA) }
	case stop.Reason == debugger.Interrupted:
		c.checks++
		if c.checks == longRecording {
			c.editor.say(`The program is still running under the recording, which is very slow. For full speed, pause and type "record off".`)
		}
		// An interrupt may be reported in any thread.
		place.HostThread = c.thread
		work = func(job *debugger.Job) error { return c.skipCall(job, hasNoSource) }
	default:
		return false
	}
	if err := c.debugger.At(c.background, place, work); err != nil {
		c.editor.say(sentence(err).Error())
	}
	return true
}

// skipCall lets the library call that the job's thread is in run unrecorded, and has recording start again when it returns.
// With onlyIf, it does so only for a call that has such a frame in it.
func (c *recorder) skipCall(job *debugger.Job, onlyIf func(debugger.Frame) bool) error {
	frames, _ := job.Stack()
	caller := slices.IndexFunc(frames, c.isUsers)
	// Inlined library code has no return address to wait at.
	inCall := caller > 0 && frames[caller].Address != frames[caller-1].Address
	if onlyIf != nil && (!inCall || !slices.ContainsFunc(frames[:caller], onlyIf) || job.Replaying()) {
		return nil
	}
	c.gap = "an instruction"
	if inCall {
		c.gap = "a call to " + symbol.Abridged(frames[caller-1].Function)
		set, _ := job.Insert(debugger.Spot{Address: frames[caller].Address}, "")
		c.resumeAt = set.Number
	}
	return c.stop(job)
}

// cudaName matches the entry points of the runtime, the driver and their libraries: cudaMalloc, cuLaunchKernel, cublasSgemm.
var cudaName = regexp.MustCompile(`^(_*cu[a-z]*|nccl|nvrtc)[A-Z]|/lib(cuda|cudart)\.so`)

func isCUDA(frame debugger.Frame) bool {
	return cudaName.MatchString(frame.Function) || cudaName.MatchString(frame.Library)
}

func hasNoSource(frame debugger.Frame) bool { return !filepath.IsAbs(frame.File) }

// onShownStop starts a recording that is wanted but had nowhere to start, and says where the history now begins.
func (c *recorder) onShownStop(stop debugger.Stop) {
	c.checks = 0
	if !c.wanted || stop.Focus != nil {
		return
	}
	if c.active {
		_ = c.debugger.Do(c.background, func(job *debugger.Job) error {
			c.guard(job)
			return nil
		})
	}
	if !c.active && c.isUsers(stop.Frame) {
		err := c.debugger.At(c.background, stop.Place(), func(job *debugger.Job) error { return c.start(job, stop.Frame) })
		if err != nil {
			c.editor.say(sentence(err).Error())
		}
	}
	switch {
	case !c.untold || !c.active:
	case c.gap != "":
		c.editor.Say("The history now begins at %s, after %s, which could not be recorded.", c.begins, c.gap)
	default:
		c.editor.Say("Host code is being recorded, and runs slowly. The history begins at %s.", c.begins)
	}
	c.untold, c.gap = c.untold && !c.active, ""
}

// beforeStep ends the recording if the job's thread, which is about to step, is another.
func (c *recorder) beforeStep(job *debugger.Job) error {
	if !c.active || job.Place().HostThread == c.thread {
		return nil
	}
	if job.Replaying() {
		return errInThePast
	}
	c.gap = "a step in another thread"
	return c.stop(job)
}

var errInThePast = errors.New("the program is in its past; continue to the present first")

// turn serves the console's "record on" and "record off".
func (c *recorder) turn(on bool) (string, error) {
	stop, err := c.debugger.Stopped()
	switch {
	case err != nil:
		return "", err
	case c.debugger.IsCore():
		return "", debugger.ErrCore
	case on && stop.Focus != nil:
		c.wanted = true
		return "Recording starts at the next stop in host code. In a kernel, Step Back needs none.", nil
	}
	err = c.debugger.At(c.background, stop.Place(), func(job *debugger.Job) error {
		switch {
		case on && !c.active:
			return c.start(job, stop.Frame)
		case !on && c.active && job.Replaying():
			return errInThePast
		case !on && c.active:
			return c.stop(job)
		case !on:
			c.forgetResumption(job)
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	c.wanted, c.untold, c.gap = on, false, ""
	if on {
		return "Host code is being recorded, and runs slowly. The history begins at " + c.begins + ".", nil
	}
	return "Recording is off.", nil
}

// whyNotBack returns why host code cannot go back from here, or nil.
func (c *recorder) whyNotBack() error {
	switch {
	case c.debugger.IsCore():
		return debugger.ErrCore
	case c.active:
		return nil
	case c.wanted:
		return errors.New("this code was not recorded; the history begins again at the next stop in your own host code")
	}
	return errors.New(`host code can go back only over what was recorded. Type "record on" in the debug console, or set "record": true`)
}

// anyHit reports whether one of the user's breakpoints was hit at a stop that a hidden one was named for.
func (t *breakpointTable) anyHit() bool {
	return slices.ContainsFunc(t.all, func(b *breakpoint) bool { return b.inserted.Hits > b.counted })
}
