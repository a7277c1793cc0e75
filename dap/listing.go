package dap

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	godap "github.com/google/go-dap"

	"cudalens/dap/view"
	"cudalens/toolchain/debugger"
	"cudalens/toolchain/fatbin"
)

// instructionSize holds for every GPU since Volta.
const instructionSize = 16

// listing stands in for device source that is not here: a module's PTX, or else the SASS of the function at start.
// Its source reference is its position in the session's list, from 1.
type listing struct {
	ptx   string
	start uint64
}

var symbolPlace = regexp.MustCompile(`(?m)(?: \+ (\d+))? in section \.text\.(\S+)(?: of (.+))?$`)

// showListingIfNeeded points a GPU frame whose source cannot be opened at PTX or SASS.
func (s *session) showListingIfNeeded(ctx context.Context, frame view.Frame, shown *godap.StackFrame) {
	if s.sourceIsWithEditor(frame.Frame) {
		shown.Source.PresentationHint, shown.Source.Origin = "", ""
		return
	}
	if _, err := os.Stat(frame.File); err == nil || !frame.Place.OnGPU() {
		return
	}
	found, line := s.listingAt(ctx, frame.Address)
	if line == 0 {
		return
	}
	if !slices.Contains(s.listings, found) {
		s.listings = append(s.listings, found)
	}
	stand := &godap.Source{Name: frame.Function + ".sass", SourceReference: slices.Index(s.listings, found) + 1, Origin: "no debug info; build with -G to see the source"}
	if frame.File != "" {
		stand.Origin = fmt.Sprintf("%s:%d is not on this machine; map it with sourceFileMap", frame.File, frame.Line)
	}
	if found.ptx != "" {
		stand.Name = filepath.Base(cmp.Or(frame.File, frame.Function)) + ".ptx"
	}
	shown.Source, shown.Line, shown.Column = stand, s.lineOut(line), s.firstColumn()
}

// sourceIsWithEditor reports whether this session was started over ssh, and the editor's machine should have the file.
func (s *session) sourceIsWithEditor(frame debugger.Frame) bool {
	var settings struct{ SourcesElsewhere bool }
	return json.Unmarshal(s.arguments, &settings) == nil && settings.SourcesElsewhere && frame.IsUsers() && !madeUpName.MatchString(frame.File)
}

// listingAt returns the listing for an address in device code, and its line there from 1, or 0.
func (s *session) listingAt(ctx context.Context, address uint64) (listing, int) {
	var place []string
	_ = s.debugger.Do(ctx, func(job *debugger.Job) error {
		answer, err := job.Console(fmt.Sprintf("info symbol %#x", address))
		place = symbolPlace.FindStringSubmatch(answer)
		return err
	})
	if place == nil {
		return listing{}, 0
	}
	offset, _ := strconv.ParseUint(place[1], 10, 64)
	// cuda-gdb keeps a copy of each loaded module.
	module, _ := os.ReadFile(place[3])
	if ptx, line := fatbin.PTXAt(module, place[2], offset); line != 0 {
		return listing{ptx: ptx}, line
	}
	return listing{start: address - offset}, int(offset/instructionSize) + 1
}

// madeUpName matches what NVRTC and CuPy call a source that came as a string.
var madeUpName = regexp.MustCompile(`(^|/)default_program$|\.cubin\.cu$`)

func (s *session) showListing(ctx context.Context, arguments godap.SourceArguments) (body godap.SourceResponseBody, err error) {
	reference := arguments.SourceReference
	if arguments.Source != nil && arguments.Source.SourceReference != 0 {
		reference = arguments.Source.SourceReference
	}
	if reference < 1 || reference > len(s.listings) {
		return body, errors.New("this source is not on this machine; say where it is with sourceFileMap")
	}
	shown := s.listings[reference-1]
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
