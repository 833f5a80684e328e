package store

import (
	"context"

	"autonom/app/internal/task"
)

const selectTasks = `SELECT repo_id, issue, branch, head, has_work, title, versions, yielded, talk FROM tasks `

func taskFields(t *task.Task) []any {
	return []any{&t.ID.Repo, &t.ID.Key, &t.Branch, &t.Head, &t.HasWork, &t.Title, &t.Versions, &t.Yielded, decoded{&t.Conversation}}
}

// Task returns the task of an issue that has had a run.
func (s *Store) Task(ctx context.Context, id task.ID) (t task.Task, err error) {
	err = s.db.QueryRowContext(ctx, selectTasks+`WHERE repo_id = $1 AND issue = $2`, id.Repo, id.Key).Scan(taskFields(&t)...)
	return t, err
}

// Series returns the tasks of one schedule, or of red CI, that have pushed something or are still at work, and the one with the given key.
func (s *Store) Series(ctx context.Context, repo int64, series string, key int) ([]task.Task, error) {
	return list(ctx, s, taskFields, selectTasks+`t WHERE repo_id = $1 AND series = $2 AND series <> '' AND (head <> '' OR issue = $3 OR
		EXISTS (SELECT 1 FROM runs WHERE repo_id = t.repo_id AND issue = t.issue AND state <> $4))`, repo, series, key, task.Closed)
}

// SaveTask stores a task that has had a run.
func (s *Store) SaveTask(ctx context.Context, t task.Task) error {
	return s.write(ctx, func(c *change) { c.saveTask(t) })
}

func (c *change) saveTask(t task.Task) {
	c.exec(`UPDATE tasks SET branch = $1, head = $2, has_work = $3, title = $4, versions = $5, yielded = $6, talk = $7
		WHERE repo_id = $8 AND issue = $9`,
		t.Branch, t.Head, t.HasWork, t.Title, t.Versions, t.Yielded, c.json(t.Conversation), t.ID.Repo, t.ID.Key)
}
