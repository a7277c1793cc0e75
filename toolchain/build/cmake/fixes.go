package cmake

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"cudalens/shared/finding"
	"cudalens/toolchain/build/plan"
)

// fixPolicy says how a flag is kept to debug builds: a generator expression, or "" where the project is only ever built for release.
type fixPolicy struct{ condition, note string }

var (
	inDebug      = fixPolicy{"$<CONFIG:Debug>", " in the Debug configuration"}
	notInRelease = fixPolicy{"$<NOT:$<OR:$<CONFIG:Release>,$<CONFIG:RelWithDebInfo>,$<CONFIG:MinSizeRel>>>", ", except in release configurations"}
	plainName    = regexp.MustCompile(`^[\w./+${}-]+$`)
	escaper      = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`)
)

func quote(text string) string {
	if plainName.MatchString(text) && !strings.Contains(text, "$") {
		return text
	}
	return `"` + escaper.Replace(text) + `"`
}

func (policy *fixPolicy) adder(t *target, file string) func(plan.Addition) []finding.Fix {
	return func(addition plan.Addition) []finding.Fix {
		if !plan.Plain(t.name).Known() {
			return nil
		}
		name, subject := t.reference(), "target "+t.name
		if t.legacy {
			return t.addLegacy(addition)
		}
		if number, ok := strings.CutPrefix(addition.String(), "-arch=sm_"); ok {
			edit := t.insert("set_target_properties(%s PROPERTIES CUDA_ARCHITECTURES %s)", name, number)
			return []finding.Fix{{Title: "Build " + subject + " for sm_" + number, Edits: []finding.Edit{edit}}}
		}
		if addition.String() == "-rdc=true" {
			return []finding.Fix{addition.Fix(subject, t.insert("set_target_properties(%s PROPERTIES CUDA_SEPARABLE_COMPILATION ON)", name))}
		}
		flags := strings.Join(addition.Flags, ";")
		// A bare flag would reach the target's C++ files too.
		forTarget, forFile, note := "$<$<COMPILE_LANGUAGE:CUDA>:"+flags+">", flags, ""
		if addition.DebugOnly && policy.condition != "" {
			forTarget, forFile, note = "$<$<AND:"+policy.condition+",$<COMPILE_LANGUAGE:CUDA>>:"+flags+">", "$<"+policy.condition+":"+flags+">", policy.note
		}
		relative, _ := filepath.Rel(t.directory.path, file)
		return []finding.Fix{
			addition.Fix(subject+note, t.insert(`target_compile_options(%s PRIVATE "%s")`, name, forTarget)),
			addition.Fix(filepath.Base(file)+" only"+note, t.insert(`set_property(SOURCE %s APPEND PROPERTY COMPILE_OPTIONS "%s")`, quote(relative), forFile)),
		}
	}
}

// reference names the target as its own command does, which keeps a loop or ${PROJECT_NAME} working.
func (t *target) reference() string {
	first := t.creator.args[0]
	if written := t.creator.document.Text[first.Start:first.End]; t.call == t.creator && plainName.MatchString(written) && written != "${ARGN}" {
		return written
	}
	return quote(t.name)
}

// insert adds a command after the one that makes the target, in the same letter case.
func (t *target) insert(format string, args ...any) finding.Edit {
	line, document := fmt.Sprintf(format, args...), t.call.document
	if written := document.Text[t.call.Start:][:len(t.call.name)]; written == strings.ToUpper(written) {
		name, rest, _ := strings.Cut(line, "(")
		line = strings.ToUpper(name) + "(" + rest
	}
	if t.inLoop {
		return plan.InsertLines(document, t.call.Start, t.call.End, "if(TARGET "+quote(t.name)+")", "  "+line, "endif()")
	}
	return plan.InsertLines(document, t.call.Start, t.call.End, line)
}

func (t *target) addLegacy(addition plan.Addition) []finding.Fix {
	if t.call != t.creator || addition.String() == "-rdc=true" {
		return nil
	}
	document, text := t.call.document, " OPTIONS "+addition.String()
	end := t.call.args[len(t.call.args)-1].End
	if strings.Contains(t.call.written(), " OPTIONS ") {
		text = " " + addition.String()
	}
	if t.call.args[len(t.call.args)-1].quoting != unquoted {
		end = t.call.End - 1
	}
	return []finding.Fix{addition.Fix("target "+t.name, document.Edit(end, end, text))}
}
