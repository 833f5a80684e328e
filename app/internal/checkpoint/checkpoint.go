// Package checkpoint keeps a run's work in the database, so that any worker can resume or publish it.
package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"autonom/app/internal/gh"
	"autonom/app/internal/remote"
	"autonom/app/internal/store"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/evidence/redact"
	"autonom/loop"
	"autonom/loop/git"
)

// A Keeper saves one run as it goes.
type Keeper struct {
	// Mirror holds all commits of the run.
	Mirror *git.Mirror
	// Calls are those that the run had paid for when it was restored.
	Calls []loop.Call
	// Secrets, if set, keeps a call out of the database if it has added a secret to a file.
	Secrets *redact.Redactor

	store  *store.Store
	run    *task.Run
	packed map[string]bool
}

// Restore brings all commits of a run into this machine's mirror.
func Restore(ctx context.Context, db *store.Store, repos remote.Opener, run *task.Run) (*Keeper, error) {
	repos = repos.For(&run.Request)
	mirror, err := repos.Mirror(ctx, run.Repo)
	if err != nil {
		return nil, err
	}
	k := &Keeper{Mirror: mirror, store: db, run: run, packed: map[string]bool{}}
	if err := k.fetch(ctx, repos); err != nil {
		return nil, err
	}
	checkpoints, err := db.Checkpoints(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	for _, cp := range checkpoints {
		k.packed[cp.Commit()] = true
		if cp.Call != nil {
			k.Calls = append(k.Calls, *cp.Call)
		}
		if err := k.unpack(ctx, cp); err != nil {
			return nil, err
		}
	}
	return k, nil
}

// Has reports whether the mirror has a commit.
func (k *Keeper) Has(ctx context.Context, commit string) bool {
	_, err := k.Mirror.TreeOf(ctx, commit)
	return err == nil
}

func (k *Keeper) fetch(ctx context.Context, repos remote.Opener) error {
	missing := slices.DeleteFunc(k.run.CommitsOnGitHub(), func(commit string) bool { return k.Has(ctx, commit) })
	if len(missing) == 0 {
		return nil
	}
	repo, err := repos.Open(ctx, k.run.Repo, gh.ToRead)
	if err != nil {
		return err
	}
	if _, err := repo.Repository(ctx); err != nil { // It may have been renamed.
		return err
	}
	for _, commit := range missing {
		if _, err := repo.Fetch(ctx, commit); err != nil {
			return err
		}
	}
	return nil
}

func (k *Keeper) unpack(ctx context.Context, cp store.Checkpoint) error {
	if cp.Commit() == "" || k.Has(ctx, cp.Commit()) {
		return nil
	}
	pack, err := k.store.Pack(ctx, k.run.ID, cp.Name)
	if err != nil || len(pack) == 0 {
		return err
	}
	return k.Mirror.Unpack(ctx, cp.Commit(), pack)
}

// KeepCall stores a call of the builder, with the commit that it made.
func (k *Keeper) KeepCall(ctx context.Context, call loop.Call) error {
	if k.Secrets != nil && k.needsPack(call.Commit) {
		leaks, err := k.addsSecret(ctx, call.Commit)
		if leaks || err != nil {
			return err
		}
	}
	return k.keep(ctx, store.Checkpoint{Name: fmt.Sprint(call.Commit, "/", call.Phase, call.Cycle), Call: &call})
}

// addsSecret reports whether a commit's files hold a secret that they did not at the run's origin.
func (k *Keeper) addsSecret(ctx context.Context, commit string) (bool, error) {
	files, err := k.Mirror.Diff(ctx, k.run.Origin(), commit)
	if err != nil {
		return false, err
	}
	for _, f := range files {
		var before, after []byte
		if f.NewMode != "" {
			if _, after, err = k.Mirror.Entry(ctx, commit, f.Path); err != nil {
				return true, ctx.Err() // What cannot be searched counts as a secret.
			}
		}
		found := k.Secrets.Find(f.Path + "\n" + string(after))
		if len(found) > 0 {
			_, before, _ = k.Mirror.Entry(ctx, k.run.Origin(), cmp.Or(f.OldPath, f.Path)) // A new file has no such entry.
		}
		if slices.ContainsFunc(found, func(m redact.Match) bool { return !bytes.Contains(before, []byte(m.Text)) }) {
			return true, nil
		}
	}
	return false, nil
}

// KeepCommit stores a commit, unless GitHub or the database has it.
func (k *Keeper) KeepCommit(ctx context.Context, commit string) error {
	if !k.needsPack(commit) {
		return nil
	}
	return k.keep(ctx, store.Checkpoint{Name: commit})
}

// KeepCommitsOf stores the commits that a record is about.
func (k *Keeper) KeepCommitsOf(ctx context.Context, rec *evidence.Record) error {
	return errors.Join(k.KeepCommit(ctx, rec.Round.Start), k.KeepCommit(ctx, rec.Commit))
}

func (k *Keeper) needsPack(commit string) bool {
	return commit != "" && !k.packed[commit] && !slices.Contains(k.run.CommitsOnGitHub(), commit)
}

func (k *Keeper) keep(ctx context.Context, cp store.Checkpoint) (err error) {
	if k.needsPack(cp.Commit()) {
		if cp.Pack, err = k.Mirror.Pack(ctx, cp.Commit(), k.run.CommitsOnGitHub()); err != nil {
			return err
		}
	}
	if err := k.store.AddCheckpoint(ctx, k.run.ID, cp); err != nil {
		return err
	}
	k.packed[cp.Commit()] = true
	return nil
}
