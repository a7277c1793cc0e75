package plan

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxShellNesting bounds the brackets in a script, since the shell parser recurses on each.
const maxShellNesting = 1000

// Commands returns the words of each simple command in a shell script. Expansions are unknown, and a broken script has no commands.
func Commands(script Text) [][]Text {
	if strings.Count(script.value, "(")+strings.Count(script.value, "{") > maxShellNesting {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script.value), "")
	if err != nil {
		return nil
	}
	var commands [][]Text
	syntax.Walk(file, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			return true
		}
		var words []Text
		for _, assign := range call.Assigns {
			if assign.Value != nil {
				words = append(words, Concat(Plain(assign.Name.Value+"="), unquote(script, assign.Value.Parts, false)))
			}
		}
		for _, word := range call.Args {
			words = append(words, unquote(script, word.Parts, false))
		}
		commands = append(commands, words)
		return false
	})
	return commands
}

// ShellWords splits a string of flags as a shell would.
func ShellWords(flags Text) []Text {
	if !strings.ContainsAny(flags.value, "\"'\\$`") {
		return flags.Fields()
	}
	if commands := Commands(Concat(Plain("flags "), flags)); len(commands) == 1 {
		return commands[0][1:]
	}
	return []Text{Unknown}
}

func unquote(script Text, parts []syntax.WordPart, quoted bool) Text {
	var pieces []Text
	for _, part := range parts {
		start, end := int(part.Pos().Offset()), min(script.Len(), int(part.End().Offset()))
		switch part := part.(type) {
		case *syntax.Lit:
			pieces = append(pieces, unescape(script.Slice(start, end), quoted))
		case *syntax.SglQuoted:
			pieces = append(pieces, script.Slice(start+1, end-1))
		case *syntax.DblQuoted:
			pieces = append(pieces, unquote(script, part.Parts, true))
		default:
			pieces = append(pieces, Unknown)
		}
	}
	return Concat(pieces...)
}

func unescape(text Text, quoted bool) Text {
	var pieces []Text
	start := 0
	for i := 0; i+1 < text.Len(); i++ {
		if next := text.value[i+1]; text.value[i] == '\\' && (!quoted || strings.IndexByte("\"\\$`\n", next) >= 0) {
			pieces = append(pieces, text.Slice(start, i))
			if i, start = i+1, i+1; next == '\n' {
				start++
			}
		}
	}
	return Concat(append(pieces, text.From(start))...)
}
