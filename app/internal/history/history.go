// Package history reads the runs of a server's database and the local runs of a data directory, as one.
package history

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"autonom/app/internal/store"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/evidence/tally"
	"autonom/loop"
	"autonom/loop/local"
)

// A History only reads, so a server may be running.
type History struct {
	// Skipped, if set, is told of each local record that a list or a report had to leave out.
	Skipped func(error)

	store *store.Store // nil if no server has used the data directory
	local local.Archive
	// remembered, if set, gives the local runs as they were first read.
	remembered func() ([]tally.Run, error)
}

// New joins a database, which may be nil, and a data directory.
func New(s *store.Store, dataDir string) *History {
	return &History{store: s, local: local.Archive(dataDir)}
}

// Snapshot gives a History that reads the local records once, however many lists and reports it is asked for.
func (h *History) Snapshot() *History {
	snapshot := *h
	snapshot.remembered = sync.OnceValues(h.readLocalRuns)
	return &snapshot
}

// Close releases the database.
func (h *History) Close() error {
	if h.store == nil {
		return nil
	}
	return h.store.Close()
}

// A Filter picks runs. Its zero value picks all.
type Filter = store.Filter

// Runs lists at most limit runs, newest first.
func (h *History) Runs(ctx context.Context, f Filter, limit int) ([]tally.Run, error) {
	runs, err := h.localRuns("")
	if err != nil {
		return nil, err
	}
	var last tally.Run
	if f.Before != "" {
		if last, err = h.find(ctx, f.Before, runs); err != nil {
			return nil, err
		}
	}
	runs = slices.DeleteFunc(runs, func(r tally.Run) bool {
		onEarlierPage := f.Before != "" && newestFirst(last, r) >= 0
		otherVerdict := f.Verdict != "" && r.Verdict != f.Verdict
		return onEarlierPage || otherVerdict || !inRepo(r, f.Repo)
	})
	if last.Local { // The database does not know that run.
		f.Before, f.Until = "", last.Asked
	}
	if h.store != nil {
		served, err := h.store.List(ctx, f, limit)
		if err != nil {
			return nil, err
		}
		runs = append(runs, served...)
	}
	slices.SortFunc(runs, newestFirst)
	return runs[:min(len(runs), limit)], nil
}

// find gives a run's place in the list, from the local runs or else from the database.
func (h *History) find(ctx context.Context, id string, local []tally.Run) (tally.Run, error) {
	if i := slices.IndexFunc(local, func(r tally.Run) bool { return r.ID == id }); i >= 0 {
		return local[i], nil
	}
	stored, err := h.stored(ctx, id)
	if err != nil {
		return tally.Run{}, err
	}
	return stored.Summary(), nil
}

func (h *History) stored(ctx context.Context, id string) (*task.Run, error) {
	if h.store != nil {
		run, err := h.store.Run(ctx, id)
		if !errors.Is(err, sql.ErrNoRows) {
			return run, err
		}
	}
	return nil, fmt.Errorf("%w %q: `autonom runs` lists them. For a server's, set AUTONOM_DATA_DIR or AUTONOM_DATABASE_URL as it has them", ErrNoRun, id)
}

func newestFirst(a, b tally.Run) int {
	return cmp.Or(b.Asked.Compare(a.Asked), cmp.Compare(b.ID, a.ID))
}

// Repos names the repositories that have had runs.
func (h *History) Repos(ctx context.Context) (names []string, err error) {
	runs, err := h.localRuns("")
	for _, run := range runs {
		if run.Repo != "" {
			names = append(names, run.Repo)
		}
	}
	if err == nil && h.store != nil {
		var served []task.Repository
		served, err = h.store.Repos(ctx)
		for _, repo := range served {
			names = append(names, repo.String())
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func inRepo(run tally.Run, repo string) bool { return repo == "" || strings.EqualFold(repo, run.Repo) }

// localRuns gives a list that the caller may change.
func (h *History) localRuns(repo string) ([]tally.Run, error) {
	read := h.remembered
	if read == nil {
		read = h.readLocalRuns
	}
	runs, err := read()
	return slices.DeleteFunc(slices.Clone(runs), func(r tally.Run) bool { return !inRepo(r, repo) }), err
}

func (h *History) readLocalRuns() ([]tally.Run, error) {
	runs := []tally.Run{}
	ids, err := h.local.IDs()
	for _, id := range ids {
		rec, err := h.local.Record(id)
		if err != nil && h.Skipped != nil {
			h.Skipped(err)
		}
		if err == nil {
			runs = append(runs, summarise(rec))
		}
	}
	return runs, err
}

func summarise(rec *evidence.Record) tally.Run {
	run := tally.Summarise(rec.Source.Checkout, rec)
	run.Local = true
	return run
}

// ErrNoRun means that neither place has the run.
var ErrNoRun = errors.New("there is no run")

// A Run is all that is known of one, but its outputs.
type Run struct {
	tally.Run
	// Record is nearly empty before the run has started.
	Record *evidence.Record
	// Unpublished is set while a server has yet to show the run on GitHub, and PublishError if it has failed to.
	Unpublished  bool
	PublishError string
	// Pull is the address of the run's draft, if that is the task's latest.
	Pull string
}

// Run returns one run.
func (h *History) Run(ctx context.Context, id string) (Run, error) {
	switch rec, err := h.local.Record(id); {
	case err == nil:
		return Run{Run: summarise(rec), Record: rec}, nil
	case !errors.Is(err, fs.ErrNotExist):
		return Run{}, err
	}
	stored, err := h.stored(ctx, id)
	if err != nil {
		return Run{}, err
	}
	run := Run{Run: stored.Summary(), Record: stored.Shown(), Unpublished: !stored.Closed()}
	switch {
	case stored.State == task.Finished:
		run.PublishError, err = h.store.PublishError(ctx, id)
	case run.Drafted():
		var t task.Task
		if t, err = h.store.Task(ctx, stored.Task()); err == nil && t.Pull != 0 && t.Branch == run.Record.Branch {
			run.Pull = fmt.Sprintf("%s/pull/%d", strings.TrimSuffix(stored.Repo.CloneURL, ".git"), t.Pull)
		}
	}
	return run, err
}

// Outputs returns what is kept of a run's progress, logs and diffs, oldest first.
func (h *History) Outputs(ctx context.Context, id string) ([]loop.Output, error) {
	outputs, err := h.local.Outputs(id)
	if err != nil || h.store == nil {
		return outputs, err
	}
	stored, err := h.store.Outputs(ctx, id)
	return append(outputs, stored...), err
}

// Output returns the one that has this index in Outputs, without reading the others. It gives nil if there is none.
func (h *History) Output(ctx context.Context, id string, index int) (*loop.Output, error) {
	if index < 0 {
		return nil, nil
	}
	found, err := h.local.Output(id, index)
	if found != nil || err != nil || h.store == nil {
		return found, err
	}
	stored, err := h.store.Output(ctx, id, index)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return &stored, err
}

// Report sums up the tasks of a repository, or of all, that have had a run since a time, or ever.
func (h *History) Report(ctx context.Context, repo string, since time.Time) (tally.Report, error) {
	var tasks []tally.Task
	runs, err := h.localRuns(repo)
	if err == nil && h.store != nil {
		tasks, err = h.store.Tasks(ctx, repo, since)
	}
	for _, run := range runs {
		if !run.Started.Before(since) {
			tasks = append(tasks, tally.Task{Runs: []tally.Run{run}})
		}
	}
	return tally.Of(tasks), err
}
