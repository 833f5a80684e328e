package node

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"autonom/loop/internal/check"
)

// A linter is one command of a script that only complains.
type linter struct {
	Program string `json:"program"`
	Text    string `json:"text"` // as the script has it
}

var linterPrograms = []string{
	"eslint", "xo", "standard", "semistandard", "ts-standard", "prettier", "jshint", "tslint", "oxlint", "biome", "tsd",
}

// linters lists the linters that running a script is sure to call, in its own directory.
func (p *project) linters(script string, seen map[string]bool) (found []linter) {
	if seen[script] || p.scripts[script] == "" {
		return nil
	}
	seen[script] = true
	for _, name := range []string{"pre" + script, script, "post" + script} {
		for _, text := range chain(p.scripts[name]) {
			env, argv, plain := check.Plain(text)
			if !plain || argv[0] == "cd" {
				break
			}
			writes := slices.ContainsFunc(argv, func(arg string) bool { return arg == "--fix" || arg == "--write" || arg == "-w" })
			switch {
			case len(env) > 0:
			case slices.Contains(linterPrograms, argv[0]) && !writes:
				found = append(found, linter{argv[0], text})
			case slices.Contains([]string{"npm", "yarn", "pnpm"}, argv[0]):
				words := slices.DeleteFunc(argv[1:], func(arg string) bool {
					return slices.Contains([]string{"run", "run-script", "-s", "--silent"}, arg)
				})
				if len(words) == 1 {
					found = append(found, p.linters(words[0], seen)...)
				}
			}
		}
	}
	return found
}

// testRunners are the programs that need nothing of npm but to be found.
var testRunners = []string{"node", "jest", "vitest", "mocha"}

// shortCut gives a quicker way to the test files than shell, or "". npm takes longer to start than a few tests take to
// run, and is left out if it would only start the runner. One file needs no "node --test" to start it.
func (p *project) shortCut(shell, root string, files []string) string {
	call, wrapped := strings.CutPrefix(shell, "npx ")
	if shell == "npm test" && p.scripts["pretest"] == "" && p.scripts["posttest"] == "" {
		call, wrapped = p.scripts["test"], true
	}
	env, argv, plain := check.Plain(call)
	switch {
	case !plain || !slices.Contains(testRunners, argv[0]):
		return ""
	case len(files) == 1 && len(env) == 0 && len(argv) > 1 && argv[0] == "node" && argv[1] == "--test" &&
		!slices.ContainsFunc(argv[2:], func(arg string) bool { return strings.HasPrefix(arg, "-") }):
		call = "NODE_TEST_CONTEXT=child node " + check.Quote(path.Join(root, files[0]))
	case !wrapped:
		return ""
	}
	bins := "$PWD/node_modules/.bin:"
	for dir, up := p.dir, "$PWD/.."; dir != "."; dir, up = path.Dir(dir), up+"/.." {
		bins += up + "/node_modules/.bin:"
	}
	return `PATH="` + bins + `$PATH"; ` + call
}

// chain splits a script at && and at semicolons.
func chain(script string) (commands []string) {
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
