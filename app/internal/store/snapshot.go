package store

// This file lets a SQLite database travel between jobs that share no disk, by a way that others can read.

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"autonom/app/internal/task"
	"autonom/evidence/redact"
)

// maxTravellingWork bounds, in bytes, the git objects of one run in a snapshot. GitHub takes no file over 100 MB.
const maxTravellingWork = 32 << 20

// travelling are the tables that a snapshot keeps. Logs stay behind.
var travelling = []string{
	"tasks", "runs", "checkpoints", "writes", "lessons", "timers", "sweeps", "settings", "deliveries",
	"river_job", "river_migration", "goose_db_version",
}

// Snapshot gives the database, redacted, as a file that Plant takes.
// The digest stays the same while nothing has changed but the traces of looking for work.
func (s *Store) Snapshot(ctx context.Context, redactor *redact.Redactor) (content []byte, digest string, err error) {
	dir, err := os.MkdirTemp("", "autonom-state-")
	if err != nil {
		return nil, "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	file := filepath.Join(dir, "state.db")
	if _, err := s.db.ExecContext(ctx, `VACUUM INTO $1`, file); err != nil {
		return nil, "", err
	}
	db, err := sql.Open("sqlite", file+"?_pragma=synchronous(OFF)")
	if err != nil {
		return nil, "", err
	}
	if err = clean(ctx, db, redactor); err == nil {
		digest, err = digestOf(ctx, db)
	}
	if err := errors.Join(err, db.Close()); err != nil {
		return nil, "", err
	}
	content, err = os.ReadFile(file)
	return content, digest, err
}

// clean takes out of a copy all that must not or need not travel. Records and lessons were redacted when they were stored.
func clean(ctx context.Context, db *sql.DB, redactor *redact.Redactor) error {
	tables, err := query(ctx, db, one[string], `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'`)
	err = errors.Join(err,
		redactColumn[task.Request](ctx, db, redactor, "runs", "request"),
		redactColumn[task.Conversation](ctx, db, redactor, "tasks", "talk"),
		redactColumn[task.Event](ctx, db, redactor, "deliveries", "event"))
	if err != nil {
		return err
	}
	script := fmt.Sprintf(`DELETE FROM river_job WHERE finalized_at IS NOT NULL;
		DELETE FROM checkpoints WHERE run_id IN (SELECT run_id FROM checkpoints GROUP BY run_id HAVING SUM(length(pack)) > %d);`, maxTravellingWork)
	for _, table := range tables {
		if !slices.Contains(travelling, table) {
			script += fmt.Sprintf(`DELETE FROM %q;`, table)
		}
	}
	_, err = db.ExecContext(ctx, script+`VACUUM`) // Or else what was deleted would still be in the file.
	return err
}

func redactColumn[T any](ctx context.Context, db *sql.DB, redactor *redact.Redactor, table, column string) error {
	type row struct {
		id    int64
		value T
	}
	rows, err := query(ctx, db, func(r *row) []any { return []any{&r.id, decoded{&r.value}} },
		fmt.Sprintf(`SELECT rowid, %s FROM %s WHERE %[1]s IS NOT NULL`, column, table))
	if err != nil {
		return err
	}
	for _, r := range rows {
		text, err := json.Marshal(redact.Copy(redactor, r.value))
		if err != nil {
			return err
		}
		if _, err := db.ExecContext(ctx, fmt.Sprintf(`UPDATE %s SET %s = $1 WHERE rowid = $2`, table, column), string(text), r.id); err != nil {
			return err
		}
	}
	return nil
}

// substance selects, a line to a row, what the next job would miss.
const substance = `
	SELECT json_array(repo_id, issue, branch, head, has_work, title, versions, yielded, talk) FROM tasks UNION ALL
	SELECT json_array(id, state, cause, cancelled, request, record) FROM runs UNION ALL
	SELECT json_array(run_id, name) FROM checkpoints UNION ALL
	SELECT json_array(name, detail, done) FROM writes UNION ALL
	SELECT digest FROM lessons UNION ALL
	SELECT json_array(name, due_at) FROM timers WHERE name <> 'sweep' UNION ALL
	SELECT event FROM deliveries WHERE event IS NOT NULL
	ORDER BY 1`

// cursorStep is how far a sweep may get before that alone is worth saving. Until then, each job reads the same changes again.
const cursorStep = 7 * 24 * time.Hour

func digestOf(ctx context.Context, db *sql.DB) (string, error) {
	lines, err := query(ctx, db, one[string], substance)
	if err != nil {
		return "", err
	}
	sweeps, err := query(ctx, db, whole[Sweep], `SELECT sweep FROM sweeps ORDER BY repo_id`)
	for _, sweep := range sweeps {
		lines = append(lines, fmt.Sprint(sweep.Since.Unix(), int64(sweep.Cursor.Sub(sweep.Since)/cursorStep)))
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, lines))), err
}

// Plant makes a snapshot, or nothing if that is nil, the database in dir, in place of any that no server is using.
func Plant(dir string, snapshot []byte) error {
	lock, err := lockDir(dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	file := filepath.Join(dir, "autonom.db")
	for _, suffix := range []string{"-wal", "-shm"} {
		if err := os.Remove(file + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return os.WriteFile(file, snapshot, 0o600)
}

// Unclosed returns the runs that are not yet published.
func (s *Store) Unclosed(ctx context.Context) (task.Runs, error) {
	return list(ctx, s, runFields, selectRuns+`WHERE state <> 'closed' ORDER BY queued_at`)
}

// Rewrite replaces the record of a run that has begun and is not closed, and finishes that run.
func (s *Store) Rewrite(ctx context.Context, run *task.Run) error {
	if run.State == task.Running {
		return s.Finish(ctx, run.ID, run.Record)
	}
	return s.write(ctx, func(c *change) {
		c.exec(`UPDATE runs SET record = $1 WHERE id = $2 AND state = $3`, c.json(run.Record), run.ID, task.Finished)
	})
}

// Drafts returns a repository's tasks whose drafts were open when they were last seen.
func (s *Store) Drafts(ctx context.Context, repo int64) ([]task.Task, error) {
	tasks, err := list(ctx, s, taskFields, selectTasks+`WHERE repo_id = $1 AND head <> ''`, repo)
	return slices.DeleteFunc(tasks, func(t task.Task) bool { return !t.HasOpenDraft() }), err
}
