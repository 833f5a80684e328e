// Package check runs a repository's checks on one commit at a time and reads their results.
//
// A failing check is a Result. An error means that we could not find out.
package check

import (
	"context"
	"time"

	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/workspace"
)

// An Ecosystem is a language's toolchain, with its package manager and its test runners.
type Ecosystem interface {
	// Detect lists the checks that tree has by convention, and sentences on what it left out.
	Detect(tree *git.Tree) (checks []config.Check, gaps []string)
	// Fetch makes the toolchain usable and downloads what tree, which is checked
	// out, depends on. No code of the repository or its dependencies runs in the fetch stage.
	Fetch(ctx context.Context, tree *git.Tree) (Fetched, error)
	// Watch prepares a command so that single tests can be read from it. Once
	// the command has run, read adds to the result what this ecosystem's runners told.
	// It is nil if there is nothing to watch.
	Watch(inv *Invocation) (read func(*report.Result))
}

// Fetched says what a tree's dependencies are.
type Fetched struct {
	Key  string   // changes when they do
	Gaps []string // sentences on what was not fetched
}

// An Invocation is a check that is about to run. Ecosystems may change its Command.
type Invocation struct {
	workspace.Command
	Check  config.Check
	Tree   *git.Tree
	Place  report.Place
	Select Selection
}

// A Selection narrows a check to some tests. A runner may run more than it is asked to.
type Selection struct {
	// Only lists tests, or whole suites by an ID without a name. Empty means all.
	Only []report.ID
	// Alone asks a runner that would run the whole files of Only to skip their other tests. See Result.Alone.
	Alone bool
	// Direct asks to start the tests of Only without npm. Their results may differ for that reason alone. See Result.Direct.
	Direct bool
	// Linted says that the suites of Only have passed the runner's own lint before, which it may therefore skip.
	Linted bool
	// Skip lists tests to leave out.
	Skip []report.ID
	// Timeout, if set, shortens the check's own.
	Timeout time.Duration
	// Canary, if set, is a random word of lower-case letters. A runner under our
	// control gets a test named after it that must fail. See Result.Challenge.
	Canary string
	// Cover lists the source files, from the repository's root, whose coverage is wanted,
	// and the files of dependencies by their evidence.Place.CoverKey.
	Cover []string
}

// A Fault is a step before the checks that did not work, such as a download.
type Fault struct {
	What, Next, Log string
}

func (f *Fault) Error() string { return f.What }

// Must runs a step before the checks. If it fails, the error is fault with the step's log.
func Must(ctx context.Context, ws *workspace.Workspace, c workspace.Command, fault Fault) error {
	out := newOutput(report.Place{})
	c.Stdout, c.Stderr = out, out
	res, err := ws.Exec(ctx, c)
	if err != nil || res.Exit == 0 {
		return err
	}
	if res.Excess != "" {
		fault.Next = "The step " + string(res.Excess) + "."
	}
	fault.Log = report.Clip(out.log.String(), 8<<10)
	return &fault
}
