// Package check installs a commit's environment, runs one check at a time in it, and reads the result.
//
// A failing check is a Result. An error means that we could not find out.
package check

import (
	"cmp"
	"context"
	"fmt"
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
	// Install makes the toolchain usable and installs what a commit depends on. It may use the run's first worktree.
	Install(ctx context.Context, want Want) (Installed, error)
}

// A Guesser is an Ecosystem that adds checks where those before it have found too few.
type Guesser interface {
	Guess(tree *git.Tree, found []config.Check) []config.Check
}

// Installed is one ecosystem's part of an Env. Every field is optional.
type Installed struct {
	Key  string   // changes when the dependencies do
	Gaps []string // sentences on what was not fetched
	// Failed lists what could not be installed, and is a failure unless it could not on the base either.
	Failed []Fault
	// Unready lists the detected checks that cannot start for that reason.
	Unready []config.Check
	// LeftOut lists the folders of a project that its checks pass over, since they cannot be built.
	LeftOut []string
	// Tools names the toolchains and package managers, with their versions, for the card.
	Tools []string
	// Enter adapts every command to the environment: the checks, setup and the builder alike.
	Enter func(*workspace.Command)
	// Attach maps directories to the installations that show there. See workspace.Attach.
	Attach map[string]workspace.Installation
	// Links maps files of the worktree to the paths that they lead to, unless the commit has them.
	Links map[string]string
	// Scripts are the repository's own steps of an installation. They run on each fresh checkout.
	Scripts []Script

	// Watch prepares a command so that single tests can be read from it. Once the command has run, read
	// adds to the result what this ecosystem's runners told. Several commands may be watched at once.
	Watch func(inv *Invocation) (read func(*report.Result))
	// Warm gives a command that compiles what a check depends on outside the repository, or "".
	Warm func(c config.Check) string
	// TestsIn lists the tests of a file, where the ecosystem's suites are not files.
	TestsIn func(file, text string) []report.ID
	// Prune gives new content for test files, without the parts that kept the other tests in res from compiling.
	Prune func(res report.Result, read func(file string) []byte) map[string]string
}

// A Script is a step of an installation. If it fails, the checks still run.
type Script struct {
	workspace.Command
	// Name starts a sentence, such as "The `prepare` script". A script without one may fail unremarked.
	Name string
}

// An Invocation is a check that is about to run. Ecosystems may change its Command.
type Invocation struct {
	workspace.Command
	// Workspace is where it runs, and where it leaves its files.
	Workspace *workspace.Workspace
	// Steps are the simple commands that it stands for, in order.
	Steps  []string
	Check  config.Check
	Tree   *git.Tree
	Place  report.Place
	Select Selection
}

// A Selection narrows a check to some tests. A runner may run more than it is asked to.
type Selection struct {
	// Only lists tests, or whole suites by an ID without a name. Empty means all.
	Only []report.ID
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
	// Changed lists the files that the change touches. See Result.Apart.
	Changed []string
	// Races turns on the detector of data races, where the runner has one.
	Races bool
}

// A Fault is a step before the checks that did not work, such as a download.
type Fault struct {
	What, Next, Log string
}

func (f *Fault) Error() string { return f.What }

const seeToRegistry = "See to the host's access to that registry, or to its rules for that package, and run again."

// OfRegistry reports whether a registry denied a download or was down, which is no fault of a change.
func (f *Fault) OfRegistry() bool { return f.Next == seeToRegistry }

// installTimeout bounds a step before the checks.
const installTimeout = 15 * time.Minute

// Must runs a step before the checks. If it fails, the error is fault with the step's log.
func Must(ctx context.Context, ws *workspace.Workspace, c workspace.Command, fault Fault) error {
	out := newOutput(report.Place{})
	c.Stdout, c.Stderr, c.Timeout = out, out, cmp.Or(c.Timeout, installTimeout)
	earlier := ws.Proxy.LastRefusal()
	res, err := ws.Exec(ctx, c)
	if err != nil || res.Exit == 0 {
		return err
	}
	if refusal := ws.Proxy.LastRefusal(); refusal != earlier {
		fault.What += fmt.Sprintf(" The registry answered %d for `%s`.", refusal.Status, refusal.File)
		fault.Next = seeToRegistry
	} else if host := outsideHost(out.log.String(), ws.Proxy.BlockedHosts()); host != "" {
		fault.What += fmt.Sprintf(" It asked for `%s`, which is outside the registries.", host)
		fault.Next = useReleased
	}
	if why := cut(res, c.Timeout); why != "" {
		fault.Next = "The step " + why + "."
	}
	fault.Log = report.Clip(out.log.String(), 8<<10)
	return &fault
}
