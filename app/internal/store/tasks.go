package store

import "context"

// A TaskID names an issue or a bump. A repository's ID survives a rename and a transfer.
type TaskID struct {
	Repo  int64
	Issue int
}

// A Task is what the runs of one issue have left on GitHub.
type Task struct {
	ID     TaskID
	Branch string // empty before the first push
	Head   string // the last commit that we pushed
	// HasWork is set when Head changes any file, beyond what a bump does.
	HasWork  bool
	Title    string // the last one that we meant the draft to have
	Versions string // the Fingerprint of the bump that Head holds
	// Yielded is set when a card has said that a person's change to the branch or the draft stands.
	Yielded bool
}

// Task returns the task of an issue that has had a run.
func (s *Store) Task(ctx context.Context, id TaskID) (Task, error) {
	t := Task{ID: id}
	err := s.db.QueryRowContext(ctx, `
		SELECT branch, head, has_work, title, versions, yielded FROM tasks WHERE repo_id = $1 AND issue = $2`,
		id.Repo, id.Issue).Scan(&t.Branch, &t.Head, &t.HasWork, &t.Title, &t.Versions, &t.Yielded)
	return t, err
}
