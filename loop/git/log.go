package git

import (
	"context"
	"fmt"
	"strings"
)

// A Logged is one commit of a history.
type Logged struct {
	Author, Message string
	Files           []string
}

// Log lists at most n of the newest commits up to head. It leaves out merges, and commits that have no parent here.
func (m *Mirror) Log(ctx context.Context, head string, n int) (commits []Logged, err error) {
	out, err := m.repo.run(ctx, "log", fmt.Sprint("-", n), "--no-merges", "--min-parents=1", "--name-only", "--no-renames", "--no-mailmap",
		"-z", "--format=/%an%n%B", "--end-of-options", head, "--")
	if err != nil {
		return nil, fmt.Errorf("reading the history of %s: %w", head, err)
	}
	for _, field := range splitNUL(out) {
		field = strings.TrimPrefix(field, "\n")
		text, isCommit := strings.CutPrefix(field, "/") // No path begins with a slash.
		if isCommit {
			author, message, _ := strings.Cut(text, "\n")
			commits = append(commits, Logged{Author: author, Message: message})
		} else if len(commits) > 0 && field != "" {
			last := &commits[len(commits)-1]
			last.Files = append(last.Files, field)
		}
	}
	return commits, nil
}
