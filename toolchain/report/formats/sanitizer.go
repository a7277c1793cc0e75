package formats

import (
	"regexp"
	"strings"

	"cudalens/shared/finding"
)

const sanitizerName = "compute-sanitizer"

// sanitizerKinds tells problems apart by their titles, which the XML and the text share. The first match wins.
var sanitizerKinds = []struct {
	mark, code string
	severity   finding.Severity
}{
	{"Program hit ", APIError, finding.Error},
	{"CUDA API ", APIError, finding.Error},
	{"Invalid __", DeviceAccess, finding.Error},
	{"Leaked ", DeviceLeak, finding.Warning},
	{"Unused memory", DeviceUnused, finding.Warning},
	{"ninitialized", DeviceUninitialized, finding.Error},
	{"Barrier error", DeviceBarrier, finding.Error},
	{"Race ", DeviceRace, finding.Error},
	{" hazard", DeviceRace, finding.Error},
	{"Warp assert", DeviceAssert, finding.Error},
	{"", DeviceFault, finding.Error},
}

// Titles that the XML and the text word differently.
const (
	raceTitle              = "Race on shared memory"
	uninitializedCopyTitle = "A copy reads uninitialized device memory"
)

var leakedBytes = regexp.MustCompile(`Leaked ([\d,]+) bytes`)

// addSanitized classifies and adds a compute-sanitizer record. level is "Error", "Warning" or "".
func (r *Report) addSanitized(p Problem, level string) {
	for _, kind := range sanitizerKinds {
		if strings.Contains(p.Title, kind.mark) {
			p.Code, p.Severity = kind.code, kind.severity
			break
		}
	}
	if strings.HasPrefix(level, "Warn") {
		p.Severity = finding.Warning
	}
	if !p.Device {
		p.Stack, p.Host = p.Host, nil
	}
	if p.Code == DeviceLeak {
		if size := leakedBytes.FindStringSubmatch(p.Title); size != nil {
			p.Bytes = int64(integer(size[1]))
		}
		p.Title = "Device memory is never freed"
	}
	if p.Code == DeviceAssert && r.completeAssert(p) {
		return
	}
	if strings.Contains(p.Title, "0x") {
		p.Title = general(p.Title)
	}
	p.Title = strings.TrimRight(p.Title, " .:")
	r.Add(p)
}

// completeAssert gives the launch site to the assert that the program printed, which alone has the line.
func (r *Report) completeAssert(trap Problem) bool {
	for _, printed := range r.Problems {
		if printed.Code == DeviceAssert && len(printed.Stack) == 1 && printed.Stack[0].File != "" {
			if printed.Host == nil {
				printed.Host = trimFrames(trap.Host)
			}
			return true
		}
	}
	return false
}

// race describes a report of racecheck's analysis, given the first access and those that conflict with it.
func race(kind string, first Frame, others []conflict) Problem {
	p := Problem{Title: raceTitle, Device: true, Stack: []Frame{first}}
	var kinds []string
	for _, other := range others {
		p.Count += other.hazards
		access := strings.ToLower(other.kind)
		p.Others = append(p.Others, Stack{"the other side of the race: a " + access, []Frame{other.frame}})
		if len(kinds) == 0 || len(kinds) == 1 && kinds[0] != access {
			kinds = append(kinds, access)
		}
	}
	if kinds != nil {
		p.Detail = "this " + strings.ToLower(kind) + " conflicts with another thread's " + strings.Join(kinds, " and ")
	}
	return p
}

type conflict struct {
	kind    string
	frame   Frame
	hazards int
}

func otherThread(access string, thread Thread, frame Frame) Stack {
	return Stack{"the other side of the race: a " + strings.ToLower(access) + " by " + thread.String(), []Frame{frame}}
}
