package cmake

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cudalens/toolchain/build/plan"
)

const buildType = "CMAKE_BUILD_TYPE"

// flow says how a block ended.
type flow int

const (
	proceeding flow = iota
	continuing
	breaking
	returning
)

// evaluator follows one project's CMake code for one configuration.
type evaluator struct {
	*Reader
	*plan.Budget
	given        configuration
	cache, scope *scope
	directory    *directory
	definitions  map[string]*command
	targets      map[string]*target
	order        []*target
	// sources holds the properties of source files.
	sources map[string]properties
	// packages holds the upper-case first word of each package that was looked for.
	packages map[string]bool

	branch  *branch
	journal []change
	calls   []activeCall
	// caller is the outermost function or macro call that is running in this directory, and loops counts the loops around it.
	caller *command
	loops  int
	// buildTypeMatters says that another build type could take another path through the code.
	buildTypeMatters bool
}

func (e *evaluator) run(body []*command) flow {
	e.Enter()
	defer e.Leave()
	for _, c := range body {
		if e.At = c.heading(); !e.Spend(plan.StatementCost) {
			return returning
		}
		if result := e.execute(c); result != proceeding {
			return result
		}
	}
	return proceeding
}

func (e *evaluator) execute(c *command) flow {
	switch c.name {
	case "if":
		return e.runIf(c)
	case "foreach":
		return e.runForeach(c)
	case "while":
		e.perhaps(func() flow { return e.run(c.body) })
	case "block":
		return e.run(c.body)
	case "function", "macro":
		e.definitions[strings.ToLower(e.arguments(c).at(0))] = c
	case "include_guard":
		return e.guard(c)
	case "return":
		return returning
	case "break":
		return breaking
	case "continue":
		return continuing
	default:
		if definition := e.definitions[c.name]; definition != nil && !e.mayRecurseForever(definition) {
			return e.call(definition, c)
		}
		if !inertCommands[c.name] {
			e.builtin(c, e.arguments(c))
		}
	}
	return proceeding
}

func (e *evaluator) perhaps(body func() flow) {
	e.undecided(func() flow { return proceeding }, body)
}

func (e *evaluator) runIf(c *command) flow {
	if c == nil || e.Exhausted() {
		return proceeding
	}
	taken := func() flow { return e.run(c.body) }
	if c.name == "else" {
		return taken()
	}
	switch e.condition(c) {
	case yes:
		if c.next != nil {
			e.noteSwitch(c.next.body, c, "NOT ("+c.written()+")")
		}
		return taken()
	case no:
		e.noteSwitch(c.body, c, c.written())
		return e.runIf(c.next)
	}
	return e.undecided(taken, func() flow {
		e.Enter()
		defer e.Leave()
		return e.runIf(c.next)
	})
}

var (
	debugFlag = regexp.MustCompile(`(?:^|[\s";:])(-G|--device-debug)(?:$|[\s";>])`)
	// notASwitch matches conditions on the platform or the configuration, which a user does not set to get -G.
	notASwitch = regexp.MustCompile(`\b(CMAKE_\w+|WIN32|MSVC|APPLE|UNIX)\b`)
)

// noteSwitch remembers a -G in a branch that was not taken, since the user may well configure the build so that it is.
func (e *evaluator) noteSwitch(skipped []*command, test *command, condition string) {
	for _, c := range skipped {
		if !e.Spend(c.End - c.Start) {
			return
		}
		for _, arg := range c.args {
			text := c.document.Text[arg.Start:arg.End]
			if !strings.Contains(text, "-G") && !strings.Contains(text, "--device-debug") || inertCommands[c.name] || c.name == "execute_process" {
				continue
			}
			if at := debugFlag.FindStringSubmatchIndex(text); at != nil && !notASwitch.MatchString(test.written()) {
				e.directory.toggle = &plan.Switch{At: plan.At(c.document, arg.Start+at[2], arg.Start+at[3]), Condition: condition + " holds"}
			}
		}
		e.noteSwitch(c.body, test, condition)
	}
}

func (e *evaluator) runForeach(c *command) flow {
	args := e.arguments(c)
	name := args.at(0)
	saved := e.scope.find(name)
	e.loops++
	defer func() {
		e.loops--
		e.assign(e.scope, name, saved)
	}()
	for _, item := range e.loopItems(args.from(1)) {
		body := func() flow {
			e.set(name, item)
			return e.run(c.body)
		}
		if !e.Spend(plan.ItemCost) {
			return returning
		} else if !item.Certain() {
			e.perhaps(body)
		} else if result := body(); result == returning {
			return returning
		} else if result == breaking {
			break
		}
	}
	return proceeding
}

const maxRange = 10000

func (e *evaluator) loopItems(args arguments) (list arguments) {
	switch args.at(0) {
	case "RANGE":
		var numbers []int
		for _, arg := range args[1:] {
			number, err := strconv.Atoi(arg.String())
			if err != nil || number < 0 || number > maxRange || !arg.Certain() {
				return arguments{plan.Unknown}
			}
			numbers = append(numbers, number)
		}
		if len(numbers) == 1 {
			numbers = []int{0, numbers[0]}
		}
		numbers = append(numbers, 1, 1, 1)
		for i := numbers[0]; i <= numbers[1]; i += max(1, numbers[2]) {
			list = append(list, plan.Plain(strconv.Itoa(i)))
		}
		e.Spend(len(list) * plan.ItemCost)
		return list
	case "IN":
		lists, literal, _ := args[1:].cut("ITEMS")
		for _, name := range lists.without("LISTS") {
			list = append(list, e.items(e.get(name.String()))...)
		}
		return append(list, literal...)
	}
	return args
}

// mayRecurseForever reports whether a function calls itself under an undecided condition, which would never be decided further down.
func (e *evaluator) mayRecurseForever(definition *command) bool {
	return slices.ContainsFunc(e.calls, func(running activeCall) bool { return running.definition == definition && running.branch != e.branch })
}

type activeCall struct {
	definition *command
	branch     *branch
}

func (e *evaluator) call(definition, c *command) flow {
	e.calls = append(e.calls, activeCall{definition, e.branch})
	defer func() { e.calls = e.calls[:len(e.calls)-1] }()
	args, parameters := e.arguments(c), e.arguments(definition).from(1)
	bound := map[string]plan.Text{"ARGC": plan.Plain(strconv.Itoa(len(args))), "ARGV": args.list(), "ARGN": args.from(len(parameters)).list()}
	for i, arg := range args {
		if bound[fmt.Sprint("ARGV", i)] = arg; i < len(parameters) {
			bound[parameters.at(i)] = arg
		}
	}
	outer, caller, loops := e.scope, e.caller, e.loops
	if caller == nil {
		e.caller = c
		e.directory.callerLoops = loops
	}
	if definition.name == "function" {
		e.scope = e.newScope()
	}
	saved := map[string]value{}
	for name, text := range bound {
		saved[name] = e.scope.find(name)
		e.set(name, text)
	}
	result := e.run(definition.body)
	e.scope, e.caller = outer, caller
	if definition.name == "function" {
		return proceeding
	}
	for name, v := range saved {
		e.assign(outer, name, v)
	}
	return result
}
