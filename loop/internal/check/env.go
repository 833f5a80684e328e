package check

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"autonom/evidence/lang"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/toolchain"
	"autonom/loop/internal/workspace"
)

// An Env is a commit with its dependencies. It is installed once and never changed, so any worktree can load it.
type Env struct {
	Commit string
	Tree   *git.Tree
	Key    string   // changes when the dependencies do
	Gaps   []string // sentences on what was not fetched
	Tools  []string // the toolchains and package managers
	// Lacking lists the folders that no check has: modules that are left out, and submodules that were not fetched.
	Lacking []string

	parts []Installed
}

// Ecosystems are those of one run, in the order in which they read a check.
type Ecosystems []Ecosystem

// Detect lists the checks that tree has by convention, and sentences on what was left out.
func (all Ecosystems) Detect(tree *git.Tree) (checks []config.Check, gaps []string) {
	for _, e := range all {
		c, g := e.Detect(tree)
		checks, gaps = append(checks, c...), append(gaps, g...)
		if last, ok := e.(Guesser); ok {
			checks = append(checks, last.Guess(tree, checks)...)
		}
	}
	return checks, gaps
}

// Install fetches what a commit depends on. The ecosystems must belong to the Runner's Workspace.
func (r *Runner) Install(ctx context.Context, all Ecosystems, commit string, tree *git.Tree) (*Env, error) {
	env := &Env{Commit: commit, Tree: tree, Lacking: tree.Unfetched(tree.Submodules())}
	want := Want{Commit: commit, Tree: tree, Checks: r.Config.Checks, Detected: len(r.Config.Checks) == 0}
	if want.Detected {
		want.Checks, _ = all.Detect(tree)
	}
	for _, e := range all {
		part, err := e.Install(ctx, want)
		if err != nil {
			return nil, err
		}
		env.Key, env.parts = workspace.Key(env.Key, part.Key, strings.Join(part.Tools, "\n")), append(env.parts, part)
		env.Gaps, env.Lacking = append(env.Gaps, part.Gaps...), append(env.Lacking, part.LeftOut...)
		for _, tool := range part.Tools {
			if !slices.Contains(env.Tools, tool) {
				env.Tools = append(env.Tools, tool)
			}
		}
	}
	return env, nil
}

// Fingerprint changes whenever the checks could give other results on the same tree. It makes their programs usable.
func (r *Runner) Fingerprint(ctx context.Context, commands ...string) (string, error) {
	for _, shell := range append(commands, r.Config.Setup...) {
		r.provide(ctx, shell)
	}
	_, err := r.command(ctx, config.Check{}, "")                                        // for the services' programs
	settings, _ := json.Marshal([]any{r.Config.Setup, r.Config.Services, r.Config.Env}) // plain values cannot fail
	return workspace.Key(r.Workspace.Fingerprint(), string(settings)), err
}

// provide makes the programs that a command names usable in the sandbox, and those that its scripts are likely to call.
func (r *Runner) provide(ctx context.Context, shell string) {
	r.Workspace.Use(ctx, toolchain.Likely(shell)...)
}

// unready reports whether a check's project could not be installed.
func (e *Env) unready(c config.Check) bool {
	same := func(other config.Check) bool { return other.Dir == c.Dir && other.Run == c.Run }
	return slices.ContainsFunc(e.parts, func(part Installed) bool { return slices.ContainsFunc(part.Unready, same) })
}

// Warmers lists the commands that compile what the checks depend on outside the repository.
func (e *Env) Warmers(checks []config.Check) (commands []workspace.Command) {
	for _, c := range checks {
		for _, part := range e.parts {
			if part.Warm != nil && part.Warm(c) != "" {
				commands = append(commands, workspace.Command{Shell: part.Warm(c), Dir: c.Dir, Timeout: DefaultTimeout})
			}
		}
	}
	return commands
}

// TestsIn gives a selection that runs the tests in new files, and as little else as the runners allow.
func (e *Env) TestsIn(files map[string]string) (ids []report.ID) {
	for _, file := range slices.Sorted(maps.Keys(files)) {
		var own []report.ID
		for _, part := range e.parts {
			if part.TestsIn != nil {
				own = append(own, part.TestsIn(file, files[file])...)
			}
		}
		if len(own) == 0 && lang.Source(file) && !lang.TestData(file) {
			own = []report.ID{{Suite: file}}
		}
		ids = append(ids, own...)
	}
	return ids
}

// Prune gives new content for test files, without the parts that kept the other tests in res from compiling.
func (e *Env) Prune(res report.Result, read func(file string) []byte) map[string]string {
	files := map[string]string{}
	for _, part := range e.parts {
		if part.Prune != nil {
			maps.Copy(files, part.Prune(res, read))
		}
	}
	return files
}
