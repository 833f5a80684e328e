package store

import "context"

// A TaskID names an issue. A repository's ID survives a rename and a transfer.
type TaskID struct {
	Repo  int64
	Issue int
}

// A Task is what the runs of one issue have left on GitHub.
type Task struct {
	ID     TaskID
	Branch string // empty before the first push
	Head   string // the last commit that we pushed
	// HasWork is set when Head changes any file.
	HasWork bool
	// Yielded is set when a card has said that a person's change to the branch or the draft stands.
	Yielded bool
}

// Task returns the task of an issue that has had a run.
func (s *Store) Task(ctx context.Context, id TaskID) (Task, error) {
	t := Task{ID: id}
	err := s.db.QueryRowContext(ctx, `
		SELECT branch, head, has_work, yielded FROM tasks WHERE repo_id = $1 AND issue = $2`,
		id.Repo, id.Issue).Scan(&t.Branch, &t.Head, &t.HasWork, &t.Yielded)
	return t, err
}
