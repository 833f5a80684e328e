package git

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// pinnedRefs hold, under the name of each owner, the commits that Collect must not drop.
const pinnedRefs = "refs/autonom/pinned/"

// Dir is the mirror's git directory, from which a person may fetch.
func (m *Mirror) Dir() string { return m.repo.gitDir }

// Pin keeps a commit until Unpin, however old it gets. The owner must be safe as a file name.
func (m *Mirror) Pin(ctx context.Context, owner, commit string) error {
	return m.keep(ctx, pinnedRefs+owner+"/", commit)
}

// Unpin leaves an owner's commits to Collect.
func (m *Mirror) Unpin(ctx context.Context, owner string) error {
	deletions, err := m.repo.run(ctx, "for-each-ref", "--format=delete %(refname)", pinnedRefs+owner+"/")
	if err != nil || deletions == "" {
		return err
	}
	_, err = m.repo.feed(ctx, deletions+"\n", "update-ref", "--stdin")
	return err
}

// Pins gives each owner of pinned commits, and when the newest of them was made.
func (m *Mirror) Pins(ctx context.Context) (map[string]time.Time, error) {
	out, err := m.repo.run(ctx, "for-each-ref", "--sort=committerdate", "--format=%(committerdate:unix) %(refname)", pinnedRefs)
	if err != nil {
		return nil, err
	}
	pins := map[string]time.Time{}
	for line := range strings.Lines(out) {
		date, ref, _ := strings.Cut(line, " "+pinnedRefs)
		owner, _, _ := strings.Cut(ref, "/")
		seconds, err := strconv.ParseInt(date, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("reading the date of what %s has pinned: %w", owner, err)
		}
		pins[owner] = time.Unix(seconds, 0)
	}
	return pins, nil
}
