package config

import (
	"slices"
	"strings"

	"autonom/evidence/shellword"

	"mvdan.cc/sh/v3/syntax"
)

var (
	// displays only pass text on, so a pipe that ends in one says nothing by its own exit code.
	// head is not among them, because it makes a healthy writer die of SIGPIPE.
	displays = []string{"tee", "cat", "tail"}
	// conditions ask a question, as the first part of `[ -f .env ] && . ./.env` does.
	conditions = []string{"[", "test", "command", "which", "type"}
)

// Script returns the text that sh runs for a command that a person wrote. It fails as soon as
// one of its commands does, whether they are parted by lines or by semicolons, and a pipe into
// tee or the like hides no failure. A single command, or a single && list, is returned unchanged.
func Script(shell string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(shell), "")
	if err != nil {
		return "set -e; " + shell // The shell itself names the fault.
	}
	script := shell
	if len(file.Stmts) > 1 || has(file, isSequence) {
		script = "set -e; " + countEach(shell, file.Stmts)
	}
	// Debian's sh has no pipefail, and takes `if [[ … ]]` for false.
	quoted := shellword.Quote(script)
	switch {
	case has(file, endsInDisplay):
		return "bash -o pipefail -c " + quoted
	case has(file, needsBash):
		return "bash -c " + quoted
	}
	return script
}

// countEach mends the two cases in which set -e does not do what a script's author means.
// It adds no line, so the shell's own messages keep their line numbers.
func countEach(shell string, stmts []*syntax.Stmt) string {
	var script strings.Builder
	done := uint(0)
	for i := 1; i < len(stmts); i++ {
		stmt, next := stmts[i-1], stmts[i]
		text := shell[done:next.Pos().Offset()]
		done = next.Pos().Offset()
		switch {
		case readsStatus(next):
			// The author judges this exit code, as in `./tool --bad; test $? -eq 2`.
			text = "{ " + text + "} && :; "
		case escapesErrexit(stmt):
			text += "(exit $?); "
		}
		script.WriteString(text)
	}
	return script.String() + shell[done:]
}

// escapesErrexit reports whether set -e would overlook a failure of stmt, as of `! a` or of a in `a && b`.
func escapesErrexit(stmt *syntax.Stmt) bool {
	list, ok := stmt.Cmd.(*syntax.BinaryCmd)
	if !ok || list.Op != syntax.AndStmt {
		return stmt.Negated
	}
	first := list.X
	for {
		inner, ok := first.Cmd.(*syntax.BinaryCmd)
		if !ok {
			break
		}
		first = inner.X
	}
	conditional := calls(first, conditions) && !calls(list.Y, conditions)
	return !conditional && !calls(list.Y, []string{"exit"})
}

// readsStatus reports whether the first command of stmt uses $?.
func readsStatus(stmt *syntax.Stmt) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		return readsStatus(cmd.X)
	case *syntax.IfClause:
		return len(cmd.Cond) > 0 && readsStatus(cmd.Cond[0])
	case *syntax.CaseClause:
		return has(cmd.Word, isStatus)
	case *syntax.CallExpr:
		// Printing the code is not judging it.
		return has(cmd, isStatus) && !calls(stmt, []string{"echo", "printf"})
	}
	return false
}

func isStatus(n syntax.Node) bool {
	param, ok := n.(*syntax.ParamExp)
	return ok && param.Param != nil && param.Param.Value == "?"
}

func isSequence(n syntax.Node) bool {
	switch n := n.(type) {
	case *syntax.Block:
		return len(n.Stmts) > 1
	case *syntax.Subshell:
		return len(n.Stmts) > 1
	case *syntax.IfClause, *syntax.ForClause, *syntax.WhileClause, *syntax.CaseClause:
		return true
	}
	return false
}

func endsInDisplay(n syntax.Node) bool {
	pipe, ok := n.(*syntax.BinaryCmd)
	return ok && pipe.Op == syntax.Pipe && calls(pipe.Y, displays)
}

// needsBash reports whether n is [[ … ]] or sets pipefail, as scripts copied from GitHub Actions do.
func needsBash(n syntax.Node) bool {
	switch n := n.(type) {
	case *syntax.TestClause:
		return true
	case *syntax.CallExpr:
		isPipefail := func(arg *syntax.Word) bool { return arg.Lit() == "pipefail" }
		return len(n.Args) > 0 && n.Args[0].Lit() == "set" && slices.ContainsFunc(n.Args, isPipefail)
	}
	return false
}

// calls reports whether stmt is a plain call of one of the programs.
func calls(stmt *syntax.Stmt, programs []string) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) > 0 && slices.Contains(programs, call.Args[0].Lit())
}

// has reports whether root holds a node that is wanted. It does not look inside $(…).
func has(root syntax.Node, wanted func(syntax.Node) bool) bool {
	found := false
	syntax.Walk(root, func(n syntax.Node) bool {
		found = found || wanted(n)
		_, substitution := n.(*syntax.CmdSubst)
		return !substitution
	})
	return found
}
