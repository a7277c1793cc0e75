package follow

import (
	"os"

	"golang.org/x/sys/unix"
)

// allowDebugger makes a process that is stopped at its exec name us as its tracer. Yama's default policy lets only
// ancestors attach, and the debugger will be a cousin. If this fails, the attach reports the refusal.
func allowDebugger(pid int) {
	var saved unix.PtraceRegs
	syscallInstruction, original := []byte{0x0f, 0x05}, make([]byte, 2)
	// The first step only finishes the exec.
	if !step(pid) || unix.PtraceGetRegs(pid, &saved) != nil {
		return
	}
	if _, err := unix.PtracePeekText(pid, uintptr(saved.Rip), original); err != nil {
		return
	}
	call := saved
	call.Rax, call.Rdi, call.Rsi = unix.SYS_PRCTL, unix.PR_SET_PTRACER, uint64(os.Getpid())
	if _, err := unix.PtracePokeText(pid, uintptr(saved.Rip), syscallInstruction); err == nil && unix.PtraceSetRegs(pid, &call) == nil {
		step(pid)
	}
	_, _ = unix.PtracePokeText(pid, uintptr(saved.Rip), original)
	_ = unix.PtraceSetRegs(pid, &saved)
}

func step(pid int) bool {
	var status unix.WaitStatus
	if unix.PtraceSingleStep(pid) != nil {
		return false
	}
	_, err := unix.Wait4(pid, &status, unix.WALL, nil)
	return err == nil && status.Stopped() && status.StopSignal() == unix.SIGTRAP
}
