package makefile

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cudalens/shared/source"
	"cudalens/toolchain/build/plan"
	"cudalens/toolchain/nvcc"
)

func eachWord(text plan.Text, change func(plan.Text) plan.Text) plan.Text {
	var words []plan.Text
	size := 0
	for _, word := range text.Fields() {
		if word = change(word); word.Len() > 0 {
			words = append(words, word)
		}
		if size += word.Size(); size > plan.MaxText {
			return plan.Oversized
		}
	}
	return plan.Join(words, " ")
}

func substitute(pattern string, replacement, text plan.Text) plan.Text {
	return eachWord(text, func(word plan.Text) plan.Text {
		start, end, matches := stem(pattern, word.String())
		at := strings.IndexByte(replacement.String(), '%')
		switch {
		case !matches:
			return word
		case at < 0:
			return replacement
		}
		return plan.Concat(replacement.Slice(0, at), word.Slice(start, end), replacement.From(at+1))
	})
}

func (m *makefile) function(name string, rest plan.Text, local variables) plan.Text {
	var raw []plan.Text
	for more := true; more; {
		var arg plan.Text
		arg, rest, more = cutOutside(rest, ",")
		raw = append(raw, arg)
	}
	arg := func(i int) plan.Text {
		if i >= len(raw) {
			return plan.Text{}
		}
		return m.expand(raw[i], local)
	}
	switch name {
	case "info", "warning", "error":
		return plan.Text{}
	case "eval":
		m.read(m.expand(plan.Join(raw, ","), local))
		return plan.Text{}
	case "shell":
		return shell(arg(0))
	case "if":
		if condition := arg(0).Trim(); !condition.Certain() {
			return plan.Join([]plan.Text{arg(1), arg(2)}, " ").Maybe()
		} else if condition.Len() > 0 {
			return arg(1)
		}
		m.noteOptional(raw)
		return arg(2)
	case "foreach":
		name := arg(0).Trim().String()
		return eachWord(arg(1), func(word plan.Text) plan.Text {
			if !m.spend((len(local) + 1) * plan.ItemCost) {
				return plan.Text{}
			}
			return m.expand(raw[len(raw)-1], local.with(name, word))
		})
	case "call":
		parameters := local
		for i := range raw[:min(len(raw), plan.MaxNesting)] {
			m.spend(len(parameters) * plan.ItemCost)
			parameters = parameters.with(strconv.Itoa(i), arg(i))
		}
		return m.expand(m.lookup(arg(0).Trim().String(), local).value, parameters)
	}
	return m.textFunction(name, arg(0), arg(1), arg(2))
}

// noteOptional remembers a -G in the branch of $(if) that was not taken.
func (m *makefile) noteOptional(args []plan.Text) {
	if len(args) > 1 && debugFlag.MatchString(" "+args[1].String()) {
		m.toggle = &plan.Switch{At: args[1].Location(), Condition: args[0].String() + " is set"}
	}
}

// wordCost is the work, for each byte, of taking a text apart into words.
const wordCost = 10

func (m *makefile) textFunction(name string, first, second, third plan.Text) plan.Text {
	if !m.spend((first.Len() + second.Len() + third.Len()) * wordCost) {
		return plan.Unknown
	}
	words := first.Fields()
	switch name {
	case "strip", "sort":
		return plan.Join(words, " ")
	case "subst":
		if first.Len() > 0 {
			return plan.Join(third.Split(first.String()), second.String())
		}
	case "patsubst":
		return substitute(first.Trim().String(), second.Trim(), third)
	case "addprefix":
		return eachWord(second, func(word plan.Text) plan.Text { return plan.Concat(first.Trim(), word) })
	case "addsuffix":
		return eachWord(second, func(word plan.Text) plan.Text { return plan.Concat(word, first.Trim()) })
	case "filter", "filter-out":
		return eachWord(second, func(word plan.Text) plan.Text {
			matches := m.spend(len(words)) && slices.ContainsFunc(words, func(pattern plan.Text) bool {
				_, _, ok := stem(pattern.String(), word.String())
				return ok
			})
			if !first.Certain() {
				return word.Maybe()
			} else if word.Known() && matches != (name == "filter") {
				return plan.Text{}
			}
			return word
		})
	case "findstring":
		if first.Certain() && second.Certain() {
			if strings.Contains(second.String(), first.String()) {
				return first
			}
			return plan.Text{}
		}
	case "firstword":
		return plan.Concat(words[:min(1, len(words))]...)
	case "lastword":
		return plan.Concat(words[max(0, len(words)-1):]...)
	case "or":
		if first.Certain() && len(words) > 0 {
			return first
		} else if first.Certain() && third.Len() == 0 {
			return second
		}
	case "wildcard", "notdir", "dir", "basename", "abspath", "realpath":
		return eachWord(first, func(word plan.Text) plan.Text { return m.pathFunction(name, word) })
	}
	return plan.Unknown
}

func (m *makefile) pathFunction(name string, word plan.Text) plan.Text {
	path := word.String()
	slash := strings.LastIndexByte(path, '/') + 1
	switch {
	case !word.Known():
		return plan.Unknown
	case name == "wildcard":
		return plan.Plain(strings.Join(m.wildcard(path), " "))
	case name == "notdir":
		return word.From(slash)
	case name == "dir":
		return plan.Plain(strings.TrimSuffix(filepath.Dir(path[:slash]+"x"), "/") + "/")
	case name == "basename":
		return word.Slice(0, len(path)-len(filepath.Ext(path)))
	}
	return plan.Plain(m.relative(source.Resolve(m.dir, path)))
}

// relative keeps paths below the makefile's folder relative, so that a space in that folder's name splits no word.
func (m *makefile) relative(path string) string {
	if relative, err := filepath.Rel(m.dir, path); err == nil && (source.Within(m.dir, path) || strings.Contains(path, " ")) {
		return relative
	}
	return path
}

func (m *makefile) wildcard(pattern string) (paths []string) {
	if m.spend(plan.FileCost); !strings.ContainsAny(pattern, "*?[") {
		if m.exists(pattern) {
			return []string{pattern}
		}
		return nil
	}
	for _, path := range m.Glob(m.dir, strings.ReplaceAll(pattern, "**", "*")) {
		paths = append(paths, m.relative(path))
	}
	return paths
}

var (
	findProgram  = regexp.MustCompile(`^(?:which|command -v) (\S+)( 2>\s*/dev/null)?$`)
	libraryFlags = regexp.MustCompile(`^(pkg-config|python3?-config|\S+ -m pybind11) [^;|&]*$`)
)

// shell gives what a few common commands would print, without running any.
func shell(command plan.Text) plan.Text {
	text := command.Trim().String()
	switch match := findProgram.FindStringSubmatch(text); {
	case match != nil && nvcc.IsCompiler(match[1]):
		return plan.Plain(match[1])
	case libraryFlags.MatchString(text):
		return plan.Plain("-I" + nvcc.Unknown)
	case text == "pwd":
		return plan.Plain(".")
	case text == "uname" || text == "uname -s":
		return plan.Plain("Linux")
	}
	return plan.Unknown
}
