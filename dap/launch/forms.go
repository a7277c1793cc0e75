package launch

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// text returns the JSON value if it is a string: the short form of each setting in this file.
func text(value []byte) (string, bool) {
	var decoded string
	ok := bytes.HasPrefix(value, []byte(`"`)) && json.Unmarshal(value, &decoded) == nil
	return decoded, ok
}

// Words is a list of arguments, written as an array or as one shell-quoted string.
type Words struct {
	List []string
	// Input is the file after a < in the string form.
	Input string
}

// UnmarshalJSON reads either form. The string is never run.
func (w *Words) UnmarshalJSON(value []byte) error {
	if err := json.Unmarshal(value, &w.List); err == nil {
		return nil
	}
	var line string
	if json.Unmarshal(value, &line) != nil {
		return fmt.Errorf("the arguments (args) %s must be a string or an array of strings", value)
	}
	if err := w.split(line); err != nil {
		return fmt.Errorf("cannot split the arguments (args) %q: %w; write them as an array", line, err)
	}
	return nil
}

func (w *Words) split(line string) error {
	script, err := syntax.NewParser().Parse(strings.NewReader("program "+line), "")
	if err != nil {
		return err
	}
	call, plain := script.Stmts[0].Cmd.(*syntax.CallExpr)
	if !plain || len(script.Stmts) > 1 || script.Stmts[0].Background {
		return errors.New("they hold a second shell command")
	}
	expansion := &expand.Config{Env: expand.FuncEnviron(os.Getenv)}
	for _, redirect := range script.Stmts[0].Redirs {
		if redirect.Op != syntax.RdrIn {
			return errors.New("only input can be redirected")
		}
		if w.Input, err = expand.Literal(expansion, redirect.Word); err != nil {
			return err
		}
	}
	w.List, err = expand.Fields(expansion, call.Args[1:]...)
	return err
}

// ProcessID is a number, or the string that a process picker gives.
type ProcessID int

// UnmarshalJSON reads 12, "12" and "name:12".
func (p *ProcessID) UnmarshalJSON(value []byte) error {
	digits := strings.Trim(string(value), `"`)
	if digits == "" || digits == "null" {
		return nil
	}
	number, err := strconv.Atoi(strings.TrimSpace(digits[strings.LastIndex(digits, ":")+1:]))
	if err != nil || number <= 0 {
		return fmt.Errorf("processId is %s, which is not a process number", value)
	}
	*p = ProcessID(number)
	return nil
}

// Command is a debugger command: MI if it starts with a dash, and otherwise for the debugger's own command line.
type Command struct {
	Text           string `json:"text" doc:"The command."`
	Description    string `json:"description" doc:"A note for readers."`
	IgnoreFailures bool   `json:"ignoreFailures" doc:"Go on if it fails."`
}

// UnmarshalJSON reads a string or an object.
func (c *Command) UnmarshalJSON(value []byte) error {
	type object Command
	if line, ok := text(value); ok {
		c.Text = line
		return nil
	}
	return json.Unmarshal(value, (*object)(c))
}

// Port is a TCP port, as a number or a string.
type Port = json.Number

// Target is how to reach a cuda-gdbserver.
type Target struct {
	Host            string   `json:"host" doc:"The server's machine. By default localhost."`
	Port            Port     `json:"port" doc:"The server's port."`
	Type            string   `json:"type" doc:"The debugger's kind of target. By default remote."`
	Parameters      []string `json:"parameters" doc:"Arguments of that target, in place of host and port."`
	ConnectCommands []string `json:"connectCommands" doc:"Debugger commands that connect, in place of everything else."`
}

// UnmarshalJSON reads "HOST:PORT" or an object.
func (t *Target) UnmarshalJSON(value []byte) error {
	type object Target
	if address, ok := text(value); ok {
		t.Parameters = []string{address}
	} else if err := json.Unmarshal(value, (*object)(t)); err != nil {
		return fmt.Errorf("target must be HOST:PORT, or an object with a host and a numeric port (%s)", value)
	}
	if t.Port == "" && len(t.Parameters)+len(t.ConnectCommands) == 0 {
		return errors.New("target names no port")
	}
	return nil
}

// Commands returns the commands that connect.
func (t *Target) Commands() []string {
	if len(t.ConnectCommands) > 0 {
		return t.ConnectCommands
	}
	address := cmp.Or(strings.Join(t.Parameters, " "), net.JoinHostPort(cmp.Or(t.Host, "localhost"), t.Port.String()))
	return []string{"-target-select " + cmp.Or(t.Type, "remote") + " " + address}
}
