package check

import (
	"strings"

	"autonom/evidence/shellword"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Plain splits a command that is one program with literal arguments, after any
// NAME=value settings. Only in such a command can a planted failure end nothing else.
// Globs are left as they are.
func Plain(shell string) (env, argv []string, ok bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(shell), "")
	if err != nil || len(file.Stmts) != 1 {
		return nil, nil, false
	}
	stmt := file.Stmts[0]
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	ok = ok && len(call.Args) > 0 && !stmt.Negated && !stmt.Background && len(stmt.Redirs) == 0
	for node := range syntax.Preorder(stmt) {
		switch node.(type) {
		case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ArithmExp, *syntax.ProcSubst:
			ok = false
		}
	}
	if !ok {
		return nil, nil, false
	}
	for _, a := range call.Assigns {
		value, _ := expand.Literal(nil, a.Value) // there is nothing to expand
		env = append(env, a.Name.Value+"="+value)
	}
	argv, err = expand.Fields(nil, call.Args...)
	return env, argv, err == nil && len(argv) > 0
}

// Quote makes words safe to put in a shell command.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = shellword.Quote(word)
	}
	return strings.Join(quoted, " ")
}
