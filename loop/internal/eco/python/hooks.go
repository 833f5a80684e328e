package python

// This file provides the ruff of a project that has it only as a hook of pre-commit.

import (
	"context"
	"errors"

	"autonom/evidence/lazy"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/workflow"
)

// ruffHook has the release of ruff that a hook names, by its tag or beside its commit.
var ruffHook = lazy.Compile(`/ruff-pre-commit(?:\.git)?["']?\s+(?:#.*\s+)*rev: *["']?(?:\w{40}["']? *# *(?:frozen: *)?)?v?(\d+\.\d+\.\d+)\b`)

// hookedRuff gives the requirement for the ruff that pre-commit would run, or "" if there is none or the project installs its own.
func hookedRuff(tree *git.Tree, pr project, ci workflow.Hints) string {
	if !pr.usesRuff() {
		return ""
	}
	m := ruffHook.FindStringSubmatch(readText(tree, ".pre-commit-config.yaml"))
	if m == nil || gets(tree, pr, ci, "ruff") {
		return ""
	}
	return "ruff==" + m[1]
}

// withRuff adds the directory of that ruff. If it cannot be had, the card says that its check cannot start.
func (p *Python) withRuff(ctx context.Context, requirement string, dirs []string) ([]string, error) {
	bin, err := p.tool(ctx, requirement)
	if _, lacking := errors.AsType[*check.Fault](err); lacking {
		return dirs, nil
	}
	return append(dirs, bin), err
}
