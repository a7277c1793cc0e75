package view

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"cudalens/toolchain/debugger"
	"cudalens/toolchain/mi"
	"cudalens/toolchain/values"
)

var (
	commandPrefix = regexp.MustCompile("^\\s*(-exec(\\s+|$)|`)")
	// readsOn matches the commands that would take the requests after them for their body.
	readsOn = regexp.MustCompile(`^(comm(a|an|and|ands)?|define|document|if|while|actions|(python|py|guile|gu|compile|compile code|expression)\s*$|pi|python-interactive|guile-repl|gr)(\s|\(|$)`)
)

// Command returns the debugger's own command in console text such as "-exec info frame", if there is one.
func Command(text string) (string, bool) {
	if prefix := commandPrefix.FindString(text); prefix != "" {
		return strings.TrimSpace(text[len(prefix):]), true
	}
	return text, IsFocusCommand(text) || strings.HasPrefix(text, "info cuda ")
}

// Execute runs one of the debugger's own commands in a frame, or in none before the program has started.
func (v *View) Execute(ctx context.Context, frameID int, command string) (output string, err error) {
	switch {
	case command == "":
		return "", errors.New("-exec needs a command, as in: -exec info cuda warps")
	case v.debugger.Running():
		return "", debugger.ErrRunning
	case strings.ContainsAny(command, "\r\n") || readsOn.MatchString(command):
		return "", errors.New("the console takes commands of one line; put longer ones in a file and use: -exec source FILE")
	}
	run := func(job *debugger.Job) error {
		output, err = job.Command(command)
		return err
	}
	if _, notStopped := v.current(); notStopped != nil {
		err = v.debugger.Do(ctx, run)
		return output, err
	}
	frame, err := v.Frame(ctx, frameID)
	if err == nil {
		err = v.debugger.At(ctx, frame.Place, run)
	}
	// The command may have loaded or mapped something.
	v.layout = &values.Layout{}
	return strings.TrimRight(output, "\n"), err
}

var (
	lastWord     = regexp.MustCompile(`[\w$\pL]*$`)
	memberPrefix = regexp.MustCompile(`((?:[\w$\pL]+(?:\[[^\[\]]*\])*(?:\.|->|::))*[\w$\pL]+(?:\[[^\[\]]*\])*)(?:\.|->)$`)
)

// Complete lists the words that can finish console text, and returns the part that each one replaces.
func (v *View) Complete(ctx context.Context, frameID int, text string) (words []string, typed string, err error) {
	typed = lastWord.FindString(text)
	before := strings.TrimSuffix(text, typed)
	frame, err := v.Frame(ctx, frameID)
	if err != nil {
		return nil, typed, nil
	}
	err = v.read(ctx, frame.Place, func(r *values.Reader) error {
		prefix, member := commandPrefix.FindString(before), memberPrefix.FindStringSubmatch(before)
		switch {
		case prefix != "":
			words = debuggerWords(r.Job(), before[len(prefix):], typed)
		case before == "-":
			words = []string{"exec"}
		case strings.HasPrefix(before, "cuda "):
			words = []string{"kernel", "block", "thread", "device", "sm", "warp", "lane"}
		case member != nil:
			words = r.Names(member[1])
		default:
			if words = append(r.Names(""), "$lanes", "$block"); len(typed) > 1 {
				words = append(words, debuggerWords(r.Job(), "print ", typed)...)
			}
		}
		return nil
	})
	words = slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, typed) })
	slices.Sort(words)
	return slices.Compact(words), typed, err
}

func debuggerWords(job *debugger.Job, before, typed string) []string {
	fields, _ := job.Run("-complete " + mi.Quote(before+typed))
	var words []string
	for _, match := range fields.Strings("matches") {
		// Signatures and template arguments would bury the names.
		word := strings.TrimPrefix(match, before)
		if end := strings.IndexAny(word, "<(:"); end > 0 {
			word = word[:end]
		}
		words = append(words, word)
	}
	return words
}
