package proc

import (
	"fmt"
	"os"
	"strings"
)

// Status returns the first word of a field of a process's status, or "" if it is gone.
func Status(pid int, field string) (word string) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, value, _ := strings.Cut(string(status), "\n"+field+":")
	_, _ = fmt.Sscan(value, &word)
	return word
}
