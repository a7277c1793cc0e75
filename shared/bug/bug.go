// Package bug turns our own mistakes into a log entry and one failed request instead of a dead process.
package bug

import (
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"sync"
)

// StrictVariable names the environment variable that makes every bug fatal, so that tests cannot miss one.
const StrictVariable = "CUDALENS_STRICT"

var reported sync.Map

// Reportf records a broken invariant, once for each format.
func Reportf(format string, args ...any) {
	report(format, fmt.Sprintf(format, args...))
}

// Recover must be deferred. It turns a panic into a report and, if err is not nil, into an error for the user.
func Recover(err *error) {
	cause := recover()
	if cause == nil {
		return
	}
	message := fmt.Sprint(cause)
	report(message, message)
	if err != nil {
		*err = fmt.Errorf("cudalens hit a bug (%s); please report it with the stack trace from its log", message)
	}
}

func report(key, message string) {
	if os.Getenv(StrictVariable) != "" {
		panic("bug: " + message)
	}
	if _, repeated := reported.LoadOrStore(key, true); !repeated {
		slog.Error("bug: " + message + "\n" + string(debug.Stack()))
	}
}
