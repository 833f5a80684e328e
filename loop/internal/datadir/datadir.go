// Package datadir knows what is kept where in the data directory, and for how long.
// Any number of processes may use one directory at once.
package datadir

import (
	"context"
	"path/filepath"

	"autonom/loop/git"
	"autonom/loop/internal/flock"
	"autonom/loop/internal/workspace"
)

// Agents is the directory, beside a repository's mirror, in which the hook remembers each conversation.
const Agents = "agents"

// A Dir is a data directory.
type Dir string

// Work holds the worktrees of live runs.
func (d Dir) Work() string { return filepath.Join(string(d), "work") }

// Alive is the directory that a local run holds for as long as its process works on it.
func (d Dir) Alive(id string) string { return filepath.Join(d.Work(), id+".alive") }

// Sandbox holds the files of live sandboxes.
func (d Dir) Sandbox() string { return filepath.Join(string(d), "sandbox") }

// Records holds the records of local runs.
func (d Dir) Records() string { return filepath.Join(string(d), "runs") }

// Record is the file of one local run's record.
func (d Dir) Record(id string) string { return filepath.Join(d.Records(), id+".json") }

// Outputs holds the logs and diffs of local runs.
func (d Dir) Outputs() string { return filepath.Join(string(d), "logs") }

func (d Dir) repos() string { return filepath.Join(string(d), "repos") }

func mirrorIn(repo string) string { return filepath.Join(repo, "mirror.git") }

// Mirror opens the copy of the repository that key names, and marks it as in use.
func (d Dir) Mirror(ctx context.Context, key string) (*git.Mirror, error) {
	repo := filepath.Join(d.repos(), key)
	lock, err := flock.Share(ctx, repo)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	if err := touch(filepath.Join(repo, workspace.UsedMark)); err != nil {
		return nil, err
	}
	return git.OpenMirror(ctx, mirrorIn(repo))
}
