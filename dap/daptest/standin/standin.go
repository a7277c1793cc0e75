// Package standin takes cuda-gdb's place in tests. On a GPU it passes everything to the real one and records it;
// elsewhere it replays that recording. Any test binary that imports it becomes the stand-in when run by the name cuda-gdb.
//
// A recording's lines are "SECONDS MARK TEXT". The marks are > for a command, < for the debugger's output,
// t for the program's output (quoted) and f for a file that the last command wrote (base64).
package standin

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const (
	setupVariable = "CUDALENS_STANDIN"
	name          = "cuda-gdb"
	formatLine    = "# cudalens recording, format 1"
	rootPrefix    = "# root "
)

// Setup is one scenario's stand-in.
type Setup struct {
	// Transcript is the recording's path without its extension, and Root the checkout's folder.
	Transcript, Root string
	// Scratch is an empty folder.
	Scratch string
	// Debugger is the real one when recording, and Provenance names it and the GPU.
	Debugger, Provenance string
}

func init() {
	var setup Setup
	if filepath.Base(os.Args[0]) != name || json.Unmarshal([]byte(os.Getenv(setupVariable)), &setup) != nil {
		return
	}
	act := setup.replay
	if setup.Debugger != "" {
		act = setup.record
	}
	if err := act(setup.claim()); err != nil {
		fmt.Fprintln(os.Stderr, "stand-in:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Install returns the stand-in's path, and the entry that its environment needs.
func (s Setup) Install() (path, variable string, err error) {
	if s.Debugger != "" {
		for _, old := range s.Files() {
			err = errors.Join(err, os.Remove(old))
		}
	}
	self, selfErr := os.Executable()
	encoded, encodeErr := json.Marshal(s)
	path = filepath.Join(s.Scratch, name)
	return path, setupVariable + "=" + string(encoded), errors.Join(err, selfErr, encodeErr, os.Symlink(self, path))
}

// Files lists the scenario's recordings, one for each debugger that it starts.
func (s Setup) Files() []string {
	files, _ := filepath.Glob(s.Transcript + ".*mi")
	return files
}

// Missed lists the commands that a replay had no answer to.
func (s Setup) Missed() string {
	missed, _ := os.ReadFile(s.missedFile())
	return string(missed)
}

func (s Setup) missedFile() string { return filepath.Join(s.Scratch, "missed") }

// claim names this debugger's recording: by its MPI rank, and by how many were started before it.
func (s Setup) claim() string {
	base := s.Transcript
	if rank := os.Getenv("OMPI_COMM_WORLD_RANK"); rank != "" {
		base += ".rank" + rank
	}
	for count, path := 2, base; ; count, path = count+1, fmt.Sprint(base, ".", count) {
		if err := os.Mkdir(filepath.Join(s.Scratch, filepath.Base(path)), 0o700); !errors.Is(err, os.ErrExist) {
			return path + ".mi"
		}
	}
}
