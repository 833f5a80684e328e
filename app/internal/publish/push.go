package publish

// This file puts one commit on a task's branch, signed by GitHub where a rule wants that.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"autonom/app/internal/gh"
	"autonom/app/internal/remote"
	"autonom/app/internal/store"
	"autonom/evidence"
	"autonom/loop/git"
)

// maxUploads is how many files a signed commit may bring. Each is a request of its own.
const maxUploads = 75

// errGit marks a failure to reach the repository with git, which may or may not pass.
var errGit = errors.New("talking to GitHub with git")

// A pusher makes one write, under a name that stays the same in every attempt.
type pusher struct {
	store        *store.Store
	persist      func(context.Context) error
	repo         *remote.Repo
	name         string
	branch, base string
}

// A newCommit is a commit that is to go on a branch.
type newCommit struct {
	tree    string
	parents []string
	message string
	// made is that commit, if it exists already.
	made string
}

// earlier returns the commit that an earlier attempt pushed, if the branch's tip shows that it arrived.
func (p *pusher) earlier(ctx context.Context, tips map[string]string) (branch, commit string, err error) {
	intent, err := p.store.Write(ctx, p.name)
	if err != nil || !intent.Tried {
		return "", "", err
	}
	branch, commit, _ = strings.Cut(intent.Detail, " ")
	tip := tips[remote.Heads+branch]
	if intent.Done || tip == commit {
		return branch, commit, nil
	}
	if tip == "" {
		return "", "", nil
	}
	// A person may have added to it since.
	tip, err = p.repo.FetchBranch(ctx, branch)
	if err != nil {
		return "", "", fmt.Errorf("%w: %w", errGit, err)
	}
	if arrived, err := p.repo.Mirror.Holds(ctx, tip, commit); !arrived {
		return "", "", err
	}
	return branch, commit, nil
}

// push fast-forwards the branch from expect. A branch whose base wants signatures gets them too, or it could never be merged.
func (p *pusher) push(ctx context.Context, c newCommit, expect string) (commit string, signed bool, err error) {
	if signed, err = p.repo.RequiresSignatures(ctx, p.base); err != nil {
		return "", false, err
	}
	if !signed {
		commit, err = p.pushAs(ctx, c, expect, p.plain)
		rejected, ok := errors.AsType[*git.RejectedError](err)
		signed = ok && strings.Contains(strings.ToLower(rejected.Output), "signature")
	}
	if signed {
		commit, err = p.pushAs(ctx, c, expect, p.signed)
	}
	return commit, signed, err
}

func (p *pusher) pushAs(ctx context.Context, c newCommit, expect string, build func(context.Context, newCommit) (string, error)) (string, error) {
	commit, err := build(ctx, c)
	if err != nil {
		return "", err
	}
	if _, err := p.store.Intend(ctx, p.name, p.branch+" "+commit); err != nil {
		return "", err
	}
	if err := p.persist(ctx); err != nil {
		return "", err
	}
	if err := store.Held(ctx); err != nil {
		return "", err
	}
	if err := p.repo.Mirror.Push(ctx, p.repo.Remote(), commit, p.branch, expect); err != nil {
		return "", fmt.Errorf("%w: %w", errGit, err)
	}
	return commit, p.store.Wrote(ctx, p.name)
}

func (p *pusher) plain(ctx context.Context, c newCommit) (string, error) {
	if c.made != "" {
		return c.made, nil
	}
	return p.repo.Mirror.Commit(ctx, c.tree, c.parents, c.message, remote.Author(p.repo.Self))
}

// signed has GitHub make the commit, and confirms that it holds the tree that was judged.
func (p *pusher) signed(ctx context.Context, c newCommit) (string, error) {
	entries, err := p.entries(ctx, c)
	if err != nil {
		return "", err
	}
	baseTree, err := p.repo.Mirror.TreeOf(ctx, c.parents[0])
	if err != nil {
		return "", err
	}
	commit, err := p.repo.SignCommit(ctx, baseTree, entries, c.parents, c.message)
	if err != nil {
		return "", err
	}
	if _, err := p.repo.Fetch(ctx, commit); err != nil {
		return "", fmt.Errorf("%w: %w", errGit, err)
	}
	tree, err := p.repo.Mirror.TreeOf(ctx, commit)
	if err == nil && tree != c.tree {
		err = &git.RejectedError{Output: fmt.Sprintf("the commit that GitHub signed has the tree %s, and not %s, which was checked", tree, c.tree)}
	}
	return commit, err
}

// entries lists what differs from the first parent. What a merge takes from the other is on GitHub already.
func (p *pusher) entries(ctx context.Context, c newCommit) (entries []gh.Entry, err error) {
	changed, err := p.repo.Mirror.Diff(ctx, c.parents[0], c.tree)
	if err != nil {
		return nil, err
	}
	own, err := p.repo.Mirror.Diff(ctx, c.parents[len(c.parents)-1], c.tree)
	if err != nil {
		return nil, err
	}
	uploads := 0
	for _, f := range changed {
		if f.OldPath != "" {
			entries = append(entries, gh.Entry{Path: f.OldPath})
		}
		isOwn := slices.ContainsFunc(own, func(o evidence.FileChange) bool { return o.Path == f.Path })
		entry := gh.Entry{Path: f.Path, Mode: f.NewMode, Known: !isOwn}
		if f.NewMode != "" {
			if entry.Hash, entry.Content, err = p.repo.Mirror.Entry(ctx, c.tree, f.Path); err != nil {
				return nil, err
			}
			if entry.Known {
				entry.Content = nil
			} else {
				uploads++
			}
		}
		if uploads > maxUploads {
			return nil, &git.RejectedError{Output: fmt.Sprintf("commits must be signed here, and autonom can have at most %d files signed in one", maxUploads)}
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// release adds an empty commit with no skip marker to tip, unless an earlier attempt has.
func (p *pusher) release(ctx context.Context, tip, message string) (string, error) {
	now, err := p.repo.FetchBranch(ctx, p.branch)
	if err != nil {
		return "", err
	}
	if _, commit, err := p.earlier(ctx, map[string]string{remote.Heads + p.branch: now}); err != nil || commit != "" {
		return commit, err
	}
	if now != tip {
		return "", git.ErrMoved
	}
	tree, err := p.repo.Mirror.TreeOf(ctx, tip)
	if err != nil {
		return "", err
	}
	commit, _, err := p.push(ctx, newCommit{tree: tree, parents: []string{tip}, message: message}, tip)
	return commit, err
}
