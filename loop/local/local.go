// Package local is the loop as the local commands use it: on a person's repository,
// with its records in the data directory. It adds at most one branch to the repository.
package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lazy"
	"autonom/evidence/redact"
	"autonom/evidence/spec"
	"autonom/loop"
	"autonom/loop/config"
	"autonom/loop/git"
)

// A Runner carries out runs on local repositories.
type Runner struct {
	loop    *loop.Runner
	archive Archive
	secrets *redact.Redactor
}

// New checks the options and probes the sandbox.
func New(ctx context.Context, o loop.Options) (*Runner, error) {
	runner, err := loop.New(ctx, o)
	if err != nil {
		return nil, err
	}
	return &Runner{loop: runner, archive: Archive(o.DataDir), secrets: o.Redactor()}, nil
}

// Run runs job from the HEAD of the repository at dir, and fills in the
// job's ID, Repo, Base, Save and SaveOutputs. It adds at most one branch there, and
// touches nothing else. A bad config gives a *config.Error.
func (r *Runner) Run(ctx context.Context, dir string, job loop.Job) (*evidence.Record, error) {
	checkout, err := git.OpenCheckout(ctx, dir)
	if err != nil {
		return nil, err
	}
	if err := r.open(ctx, checkout, "HEAD", &job); err != nil {
		return nil, err
	}
	return r.runIn(ctx, checkout, job, "")
}

// runIn carries out a job, and puts its work on a new branch. tip is the work that it goes on from, if any.
func (r *Runner) runIn(ctx context.Context, checkout *git.Checkout, job loop.Job, tip string) (*evidence.Record, error) {
	job.Source.Task = spec.Read(job.Task).Text
	noteUncommitted(ctx, checkout, job, "note: uncommitted work is left alone, and takes no part")
	// The work is stored and handed over even after Ctrl-C.
	uncancelled := context.WithoutCancel(ctx)
	job.Save = r.saveWithWork(uncancelled, job.Repo)
	rec, err := r.carryOut(ctx, job)
	if err != nil {
		return nil, err
	}
	noteConflicts(uncancelled, checkout, job.Repo, rec)
	alreadyThere := rec.Commit == tip && job.Source.From != "" && !job.Round.Previous.Stranded()
	if alreadyThere {
		rec.Branch = job.Source.From
	} else if rec.Commit != "" {
		rec.Branch, err = checkout.AddBranch(uncancelled, job.Repo, rec.Commit, r.branchName(job))
		if err != nil {
			return rec, fmt.Errorf("%w\nThe work is not lost. Get it with: git fetch %s %s", err, job.Repo.Dir(), rec.Commit)
		}
	}
	if err := r.archive.save(rec); err != nil {
		return rec, err
	}
	_ = job.Repo.Unpin(uncancelled, job.ID) // a pin that stays only costs space, until it expires
	return rec, nil
}

// saveWithWork gives a Job.Save after which the process may die: the commits that
// the record names are pinned in the mirror, and the record says where that is.
func (r *Runner) saveWithWork(ctx context.Context, mirror *git.Mirror) func(*evidence.Record) error {
	pinned := map[string]bool{}
	return func(rec *evidence.Record) (err error) {
		for _, commit := range []string{rec.Commit, rec.Unjudged()} {
			if commit == "" {
				continue
			}
			rec.Mirror = mirror.Dir()
			if !pinned[commit] {
				err = errors.Join(err, mirror.Pin(ctx, rec.ID, commit))
				pinned[commit] = err == nil
			}
		}
		return errors.Join(err, r.archive.save(rec))
	}
}

// carryOut runs a job, while the archive knows it to be alive.
func (r *Runner) carryOut(ctx context.Context, job loop.Job) (*evidence.Record, error) {
	end, err := r.archive.begin(ctx, job.ID)
	if err != nil {
		return nil, err
	}
	defer end()
	return r.loop.Run(ctx, job), nil
}

func (r *Runner) branchName(job loop.Job) string {
	if job.Source.From != "" {
		return runSuffix.ReplaceAllString(job.Source.From, "") + fmt.Sprint("-run", job.Round.Number)
	}
	if bump := job.Bump; bump != nil {
		return "autonom/" + slug("bump "+path.Base(majorSuffix.ReplaceAllString(bump.Name, ""))+" "+bump.Version)
	}
	return "autonom/" + slug(r.secrets.String(spec.Read(job.Task).Title))
}

// open points job at a revision of a local repository.
func (r *Runner) open(ctx context.Context, checkout *git.Checkout, base string, job *loop.Job) (err error) {
	if job.Base, err = checkout.Resolve(ctx, base); err != nil {
		return err
	}
	if job.Repo, err = r.loop.Mirror(ctx, checkout.Key()); err != nil {
		return err
	}
	if err := job.Repo.Import(ctx, checkout, job.Base.Commit); err != nil {
		return err
	}
	tree, err := job.Repo.Tree(ctx, job.Base.Commit)
	if err != nil {
		return err
	}
	defer tree.Close()
	if _, err := config.Load(tree); err != nil {
		return err
	}
	id := cmp.Or(job.ID, loop.NewID())
	job.ID, job.Source.Checkout = id, filepath.Base(checkout.Dir)
	job.Save, job.SaveOutputs = r.archive.save, func(outputs []loop.Output) error { return r.archive.addOutputs(id, outputs) }
	return nil
}

// noteUncommitted is only a courtesy, so it has no error.
func noteUncommitted(ctx context.Context, checkout *git.Checkout, job loop.Job, note string) {
	if dirty, _ := checkout.Dirty(ctx); dirty && job.Progress != nil {
		job.Progress(note)
	}
}

var (
	notSlug     = lazy.Compile(`[^a-z0-9]+`)
	runSuffix   = lazy.Compile(`-run\d+(-\d+)?$`)
	majorSuffix = lazy.Compile(`/v\d+$`)
)

// slug makes a branch's name from the first words of a title.
func slug(title string) string {
	const maxLength = 40
	s := strings.Trim(notSlug.ReplaceAllString(strings.ToLower(title), "-"), "-")
	if len(s) > maxLength {
		s = s[:max(strings.LastIndexByte(s[:maxLength+1], '-'), 0)]
	}
	if s == "" {
		return "task"
	}
	return s
}
