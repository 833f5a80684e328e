// Package lab runs experiments: one check on one commit, a number of times.
//
// Each attempt starts on a clean checkout of an environment that never changes. Experiments on different
// commits run side by side where cores are free. The lab draws no conclusion; that is the judge's job.
package lab

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

// An Experiment is a question that only running a check can answer.
type Experiment struct {
	Commit string
	Check  config.Check
	Select check.Selection
	// Purpose tells a reader of the log why it ran, unless it is just the check.
	Purpose string
	// Quiet keeps the attempts that pass out of the log.
	Quiet bool
	// Attempts is 1 if it is not set. They end early at one that is cut short, since a hang would cost its time again.
	Attempts int
	// Challenge plants a test that must fail in each attempt.
	Challenge bool
	// Files are written into the checkout. They never enter git.
	Files map[string]string
	// Prune takes out the tests that keep others from compiling.
	Prune bool
	// Follows runs the check on what the commit's previous experiment has left, in place of a clean checkout.
	Follows bool
	// Settle makes sure that a failure is not owed to another experiment that ran at the same time.
	Settle bool
}

// An Outcome is what an Experiment showed.
type Outcome struct {
	// Attempts is empty only with a Fault.
	Attempts []report.Result
	// Fault is a step before the check that failed, such as a download or the config's setup.
	Fault *check.Fault
	Setup check.Setup
	// Files are the experiment's, with those that were pruned.
	Files map[string]string
	// Left is set if a check of the config left files behind, which a later one may need.
	Left bool
}

// A Lab belongs to one run. Its methods are called one at a time.
type Lab struct {
	repo       *git.Mirror
	ecosystems check.Ecosystems
	cores      *Cores
	ran        func(Experiment, report.Result)

	// The first bench is the run's own worktree, where packages are installed and the builder works.
	benches  []*bench
	trees    map[string]*git.Tree
	envs     map[string]*check.Env
	builders sync.Map      // the names of the checks that leave files and report no test
	longest  time.Duration // of the attempts so far
}

// New returns a Lab. It tells ran of every attempt.
func New(ws *workspace.Workspace, ecosystems check.Ecosystems, rules config.Config, cores *Cores, ran func(Experiment, report.Result)) *Lab {
	return &Lab{
		repo: ws.Repo, ecosystems: ecosystems, cores: cores, ran: ran,
		benches: []*bench{{Runner: &check.Runner{Workspace: ws, Config: rules}}},
		trees:   map[string]*git.Tree{}, envs: map[string]*check.Env{},
	}
}

// Ecosystems gives the ecosystems that the lab installs with.
func (l *Lab) Ecosystems() check.Ecosystems { return l.ecosystems }

// Tree opens a commit's files. They stay readable until Release.
func (l *Lab) Tree(ctx context.Context, commit string) (*git.Tree, error) {
	if l.trees[commit] == nil {
		tree, err := l.repo.Tree(ctx, commit)
		if err != nil {
			return nil, err
		}
		l.trees[commit] = tree
	}
	return l.trees[commit], nil
}

// Env installs a commit's dependencies, once. If that does not work, the error is a *check.Fault.
func (l *Lab) Env(ctx context.Context, commit string) (*check.Env, error) {
	if l.envs[commit] == nil {
		tree, err := l.Tree(ctx, commit)
		if err != nil {
			return nil, err
		}
		env, err := l.benches[0].Install(ctx, l.ecosystems, commit, tree)
		if err != nil {
			return nil, err
		}
		l.envs[commit] = env
	}
	return l.envs[commit], nil
}

// StandIn installs other, and runs the experiments on commit there from now on.
func (l *Lab) StandIn(ctx context.Context, commit, other string) (err error) {
	l.envs[commit], err = l.Env(ctx, other)
	return err
}

// InstallNothing leaves the lab without ecosystems, set-up or services, for a run that has no check.
func (l *Lab) InstallNothing() {
	l.ecosystems, l.benches[0].Config = nil, config.Default()
}

// Release closes the trees of all commits but keep and its stand-in. It gives the first error that reading any tree has met.
func (l *Lab) Release(keep string) (err error) {
	for commit, tree := range l.trees {
		err = errors.Join(err, tree.Err())
		standsIn := l.envs[keep] != nil && l.envs[keep].Commit == commit
		if commit != keep && !standsIn {
			tree.Close()
			delete(l.trees, commit)
			delete(l.envs, commit)
		}
	}
	return err
}

// Load puts a commit in the run's own worktree, as a check would find it.
func (l *Lab) Load(ctx context.Context, commit string) (check.Setup, error) {
	env, err := l.Env(ctx, commit)
	if err != nil {
		return check.Setup{}, err
	}
	return l.benches[0].load(ctx, env)
}

// Lend puts a commit in the run's own worktree for a builder, in the environment that its checks get.
func (l *Lab) Lend(ctx context.Context, commit string) error {
	b := l.benches[0]
	b.commit = ""
	env, err := l.Env(ctx, commit)
	if _, ok := errors.AsType[*check.Fault](err); ok {
		return b.Workspace.Checkout(ctx, commit) // the builder has been told, and may mend it
	} else if err != nil {
		return err
	}
	return b.Lend(ctx, env)
}

// growTo makes further benches, each with a worktree of its own.
func (l *Lab) growTo(ctx context.Context, n int) error {
	first := l.benches[0]
	for len(l.benches) < n {
		ws, err := first.Workspace.Fork(ctx, fmt.Sprint("bench-", len(l.benches)))
		if err != nil {
			return err
		}
		l.benches = append(l.benches, &bench{Runner: &check.Runner{Workspace: ws, Config: first.Config}})
	}
	return nil
}
