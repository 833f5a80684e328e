package check

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lazy"

	"mvdan.cc/sh/v3/syntax"
)

// Chain splits a script at &&, semicolons and the ends of lines.
func Chain(script string) (commands []string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	var add func(*syntax.Stmt)
	add = func(stmt *syntax.Stmt) {
		if both, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && both.Op == syntax.AndStmt {
			add(both.X)
			add(both.Y)
		} else {
			commands = append(commands, strings.TrimRight(script[stmt.Pos().Offset():stmt.End().Offset()], "; "))
		}
	}
	for _, stmt := range file.Stmts {
		add(stmt)
	}
	return commands
}

var (
	callsScript = lazy.Compile(`^(?:(?:ba)?sh +)?(\S+\.(?:ba)?sh)$`)
	// dispatcher matches a command that starts others in turn, and gives up when one fails.
	dispatcher = lazy.Compile(`^(if|for|while|case|[({])|(^|[ /])(g?make|just|task|tox|nox|rake|(ba)?sh|npm|yarn|pnpm|npm-run-all|run-[sp]|turbo|lerna|nx|xargs)( |$)|\.(ba)?sh\b|fail-?fast|--bail`)
	// ownRunner matches the runners that autonom controls, none of which stops at a failure.
	ownRunner   = lazy.Compile(`(^|[ /])(go test|py\.?test|node .*--test|jest|vitest|_?mocha)( |$)`)
	mayRunTests = lazy.Compile(`(?i)test|spec|check|jest|mocha|prove|tape?\b`)
)

// stepsOf splits a command, and each shell script of the repository that it calls.
func stepsOf(tree fs.FS, dir, shell string) (steps []string) {
	for _, step := range Chain(shell) {
		if script, ok := ScriptOf(tree, dir, step); ok {
			steps = append(steps, Chain(script)...)
		} else {
			steps = append(steps, step)
		}
	}
	return steps
}

// ScriptOf gives the text of the repository's shell script that a command in dir calls, if it does nothing else.
func ScriptOf(tree fs.FS, dir, command string) (string, bool) {
	m := callsScript.FindStringSubmatch(command)
	if m == nil {
		return "", false
	}
	script, err := fs.ReadFile(tree, path.Join(dir, m[1]))
	return string(script), err == nil
}

// runsToItsEnd reports whether failing tests can keep no step from running: only the last step runs any, by itself.
// Where the runner is selective, a wrong "no" only costs another run, so it takes a runner that is known.
func runsToItsEnd(steps []string, selective bool) bool {
	steps = slices.DeleteFunc(slices.Clone(steps), func(step string) bool {
		return slices.Contains([]string{"cd", "export", "set", "mkdir", "rm"}, strings.Fields(step)[0])
	})
	if len(steps) == 0 {
		return false
	}
	earlier, last := steps[:len(steps)-1], steps[len(steps)-1]
	mayFailFirst := func(step string) bool { return dispatcher.MatchString(step) || mayRunTests.MatchString(step) }
	if slices.ContainsFunc(earlier, mayFailFirst) || dispatcher.MatchString(last) {
		return false
	}
	if selective {
		return ownRunner.MatchString(last)
	}
	return len(earlier) == 0 || mayRunTests.MatchString(last)
}
