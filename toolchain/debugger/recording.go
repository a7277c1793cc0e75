package debugger

import (
	"regexp"
	"strings"

	"cudalens/toolchain/mi"
)

// The motions that go back through a recording of host code.
var (
	BackOver        = Motion{"-exec-next --reverse", "reverse-next"}
	BackInstruction = Motion{"-exec-next-instruction --reverse", "reverse-nexti"}
	BackToStop      = Motion{"-exec-continue --reverse", "reverse-continue"}
)

// Backwards reports whether a motion goes back.
func (m Motion) Backwards() bool { return strings.HasPrefix(m.console, "reverse-") }

// StartRecording logs each host instruction from here on. The debugger keeps the latest 200,000.
func (j *Job) StartRecording() error {
	err := j.Require("-gdb-set record full stop-at-limit off", mi.ConsoleCommand("record full"))
	if err == nil {
		j.d.setRecorded(j.place.HostThread)
	}
	return err
}

// StopRecording drops the log. While Replaying, that would make the past the present.
func (j *Job) StopRecording() error {
	j.d.setRecorded(0)
	return j.Require(mi.ConsoleCommand("record stop"))
}

func (d *Debugger) setRecorded(thread int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.recorded = thread
}

// Replaying reports whether the program is somewhere in its recorded past.
func (j *Job) Replaying() bool {
	state, _ := j.Console("info record")
	return strings.Contains(state, "Replay mode")
}

// Scalar is a variable as the debugger prints it. Value is "" where that could be wrong or costs more to read.
type Scalar struct{ Name, Type, Value string }

var (
	addressSpace = regexp.MustCompile(`@\w+ ?`)
	// plainType matches the types that need no decoding: built-in numbers, and pointers other than strings.
	plainType = regexp.MustCompile(`^((const|volatile|unsigned|signed|short|long|int|float|double|bool|size_t|u?int(16|32|64)_t) ?)+$|\*( ?(const|__restrict__|restrict))*$`)
)

// Scalars lists the variables of the job's frame with one command.
func (j *Job) Scalars() (scalars []Scalar) {
	fields, _ := j.Run("-stack-list-variables --simple-values")
	for _, variable := range fields.Tuples("variables") {
		scalar := Scalar{Name: variable.String("name"), Type: strings.TrimSpace(addressSpace.ReplaceAllString(variable.String("type"), ""))}
		if plainType.MatchString(scalar.Type) {
			scalar.Value, _, _ = strings.Cut(variable.String("value"), ` "`)
		}
		scalars = append(scalars, scalar)
	}
	return scalars
}
