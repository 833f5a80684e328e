// Package remote reads a repository on GitHub: its API and its git objects together. It changes nothing there.
package remote

import (
	"context"
	"errors"
	"fmt"
	"time"

	"autonom/app/internal/gh"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/loop/config"
	"autonom/loop/git"
)

// Heads starts the full name of a branch.
const Heads = "refs/heads/"

// An Opener opens the repositories of one App or job.
type Opener struct {
	GitHub *gh.Client
	// Mirrors opens this machine's mirror of a name.
	Mirrors func(ctx context.Context, name string) (*git.Mirror, error)
}

// A Repo is access to one repository, for one piece of work.
type Repo struct {
	*gh.Session
	Mirror *git.Mirror
	// Self is autonom's own login.
	Self string
}

// Open mints a token for a purpose.
func (o Opener) Open(ctx context.Context, repo task.Repository, purpose gh.Purpose) (*Repo, error) {
	session, err := o.GitHub.Open(ctx, repo, purpose)
	if err != nil {
		return nil, err
	}
	self, err := o.GitHub.Login(ctx)
	if err != nil {
		return nil, err
	}
	mirror, err := o.Mirror(ctx, repo)
	return &Repo{Session: session, Mirror: mirror, Self: self}, err
}

// Mirror opens a repository's mirror. It asks GitHub nothing.
func (o Opener) Mirror(ctx context.Context, repo task.Repository) (*git.Mirror, error) {
	return o.Mirrors(ctx, fmt.Sprintf("github-%d", repo.ID))
}

// Author is how the account with a login signs its commits.
func Author(login string) git.Author {
	return git.Author{Name: login, Email: login + "@users.noreply.github.com"}
}

// Fetch brings a commit or a full ref into the mirror, and returns its commit.
func (r *Repo) Fetch(ctx context.Context, ref string) (string, error) {
	return r.Mirror.Fetch(ctx, r.Remote(), ref)
}

// FetchBranch is Fetch for a branch.
func (r *Repo) FetchBranch(ctx context.Context, branch string) (string, error) {
	return r.Fetch(ctx, Heads+branch)
}

// Have fetches a commit, unless the mirror has it.
func (r *Repo) Have(ctx context.Context, commit string) error {
	_, err := r.Mirror.TreeOf(ctx, commit)
	if err != nil {
		_, err = r.Fetch(ctx, commit)
	}
	return err
}

// A Policy is the default branch's tip, and the config there.
type Policy struct {
	config.Config
	Repo    task.Repository
	Base    evidence.Revision
	Fetched time.Time
	// Defaults are those of the repository's owner, which Config includes.
	Defaults task.Defaults
	// Sound is false for a bad config or a missing branch, which leave the defaults in Config.
	// The loop meets those too, and its card says what is wrong.
	Sound bool
}

// Policy reads the repository's rules as they are now.
func (r *Repo) Policy(ctx context.Context) (Policy, error) {
	repo, err := r.Repository(ctx)
	if err != nil {
		return Policy{}, err
	}
	p := Policy{Config: config.Default(), Repo: repo, Base: evidence.Revision{Name: repo.DefaultBranch}}
	defaults, err := r.Defaults(ctx)
	if err != nil {
		return p, err
	}
	p.Defaults = task.Defaults(defaults)
	p.Base.Commit, err = r.FetchBranch(ctx, repo.DefaultBranch)
	if err == nil {
		p.Config, err = r.ConfigAt(ctx, p.Base.Commit, p.Defaults)
	}
	p.Fetched, p.Sound = time.Now(), err == nil
	_, badConfig := errors.AsType[*config.Error](err)
	if err != nil && !badConfig && !errors.Is(err, git.ErrNoRef) {
		return p, fmt.Errorf("reading the default branch of %s: %w", repo, err)
	}
	return p, nil
}

// ConfigAt reads the config of a commit that the mirror has.
func (r *Repo) ConfigAt(ctx context.Context, commit string, defaults task.Defaults) (config.Config, error) {
	tree, err := r.Mirror.Tree(ctx, commit)
	if err != nil {
		return config.Default(), err
	}
	defer tree.Close()
	return config.LoadOver(config.Defaults(defaults), tree)
}

// Pin points a request at the default branch's tip, and puts it under the rules there.
func (p Policy) Pin(req *task.Request) {
	req.Repo, req.Base, req.Policy, req.Fetched = p.Repo, p.Base, p.Base.Commit, p.Fetched
	req.Label, req.Shadow, req.CommentUnchanged, req.Forget = p.Label, p.Shadow, p.CommentUnchanged, p.Forget
	req.Defaults, req.UsualBase = p.Defaults, p.BaseBranch
}

// PullOf returns the open pull request of a task's branch, or else its last one, or nil.
func (r *Repo) PullOf(ctx context.Context, t task.Task) (*task.Pull, error) {
	if t.Head == "" {
		return nil, nil
	}
	return r.LatestPull(ctx, t.Branch)
}
