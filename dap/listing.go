package dap

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	godap "github.com/google/go-dap"

	"cudalens/toolchain/debugger"
	"cudalens/toolchain/fatbin"
)

func init() { handle("source", (*session).showListing) }

// instructionSize holds for every GPU since Volta.
const instructionSize = 16

// listing stands in for device source that is not here: a module's PTX, or else the SASS of the function at start.
type listing struct {
	ptx   string
	start uint64
}

// A listing's source reference is its position from 1.
type listings []listing

var symbolPlace = regexp.MustCompile(`(?m)(?: \+ (\d+))? in section \.text\.(\S+)(?: of (.+))?$`)

// frameSource returns the source and the line, from 1, to show for a frame of the job's thread.
func (s *session) frameSource(job *debugger.Job, frame debugger.Frame) (*godap.Source, int) {
	_, missing := os.Stat(frame.File)
	if s.config.SourcesElsewhere && frame.File != "" && !madeUpName.MatchString(frame.File) {
		missing = nil
	}
	if missing == nil || !job.Place().OnGPU() {
		return s.sourceOf(frame.File), frame.Line
	}
	answer, _ := job.Console(fmt.Sprintf("info symbol %#x", frame.Address))
	place := symbolPlace.FindStringSubmatch(answer)
	if place == nil {
		return s.sourceOf(frame.File), frame.Line
	}
	offset, _ := strconv.ParseUint(place[1], 10, 64)
	// cuda-gdb keeps a copy of each loaded module.
	module, _ := os.ReadFile(place[3])
	ptx, line := fatbin.PTXAt(module, place[2], offset)
	shown, name := listing{ptx: ptx}, frame.Function+".ptx"
	if line == 0 {
		shown, name, line = listing{start: frame.Address - offset}, frame.Function+".sass", int(offset/instructionSize)+1
	}
	origin := "no debug info; build with -G to see the source"
	if frame.File != "" {
		origin = fmt.Sprintf("%s:%d is not on this machine; map it with sourceFileMap", frame.File, frame.Line)
		if ptx != "" {
			name = filepath.Base(frame.File) + ".ptx"
		}
	}
	all := stateOf[listings](s)
	if !slices.Contains(*all, shown) {
		*all = append(*all, shown)
	}
	return &godap.Source{Name: name, SourceReference: slices.Index(*all, shown) + 1, Origin: origin}, line
}

// madeUpName matches what NVRTC and CuPy call a source that came as a string.
var madeUpName = regexp.MustCompile(`(^|/)default_program$|\.cubin\.cu$`)

func (s *session) showListing(ctx context.Context, arguments godap.SourceArguments) (body godap.SourceResponseBody, err error) {
	all, reference := *stateOf[listings](s), arguments.SourceReference
	if arguments.Source != nil && arguments.Source.SourceReference != 0 {
		reference = arguments.Source.SourceReference
	}
	if reference < 1 || reference > len(all) {
		return body, errors.New("this source is not on this machine; say where it is with sourceFileMap")
	}
	shown := all[reference-1]
	if shown.ptx != "" {
		return godap.SourceResponseBody{Content: shown.ptx}, nil
	}
	place, err := s.placeOf(gpuThreadID)
	if err != nil {
		return body, err
	}
	err = s.debugger.At(ctx, place, func(job *debugger.Job) error {
		reply, err := job.Run(fmt.Sprintf("-data-disassemble -a %#x -- 0", shown.start))
		var text strings.Builder
		for _, instruction := range reply.Tuples("asm_insns") {
			fmt.Fprintf(&text, "/*%04x*/  %s\n", instruction.Int("offset"), strings.TrimSpace(instruction.String("inst")))
		}
		body.Content = text.String()
		return err
	})
	return body, err
}
