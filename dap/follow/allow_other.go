//go:build !amd64

package follow

// allowDebugger does nothing here, so following a child needs kernel.yama.ptrace_scope=0 or CAP_SYS_PTRACE.
func allowDebugger(int) {}
