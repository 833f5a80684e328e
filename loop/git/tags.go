package git

import (
	"context"
	"os"
	"slices"
	"strings"
)

const tagRefs = "refs/tags/"

// tags lists a repository's tags as lines of an object's hash and a ref.
func (r repo) tags(ctx context.Context, options ...string) ([]string, error) {
	out, err := r.run(ctx, slices.Concat([]string{"for-each-ref", "--format=%(objectname) %(refname)"}, options, []string{tagRefs})...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == '\n' }), err
}

// tags is repo.tags for a mirror, most of which have none.
func (m *Mirror) tags(ctx context.Context) ([]string, error) {
	if entries, _ := os.ReadDir(m.path(tagRefs)); len(entries) == 0 {
		return nil, nil
	}
	return m.repo.tags(ctx)
}

// importTags copies the checkout's tags that lie in the history of commit, and drops those that it no longer has.
func (m *Mirror) importTags(ctx context.Context, c *Checkout, commit string) error {
	theirs, err := c.repo.tags(ctx)
	if err != nil {
		return err
	}
	ours, err := m.tags(ctx)
	if err != nil || slices.Equal(ours, theirs) {
		return err
	}
	reached, err := c.repo.tags(ctx, "--merged="+commit)
	if err != nil {
		return err
	}
	var deletions, updates, objects []string
	for _, tag := range ours {
		if _, ref, _ := strings.Cut(tag, " "); !slices.Contains(theirs, tag) {
			deletions = append(deletions, "delete "+ref)
		}
	}
	for _, tag := range reached {
		if id, ref, _ := strings.Cut(tag, " "); !slices.Contains(ours, tag) {
			updates, objects = append(updates, "update "+ref+" "+id), append(objects, id)
		}
	}
	if len(objects) > 0 {
		if _, err := copyObjects(ctx, c.repo, m.repo, objects, []string{commit}); err != nil {
			return err
		}
	}
	for _, commands := range [][]string{deletions, updates} {
		if len(commands) > 0 && err == nil {
			_, err = m.repo.feed(ctx, terminated(commands, "\n"), "update-ref", "--stdin")
		}
	}
	return err
}

// Surroundings changes whenever a checkout of the same commit would show other tags, submodules, LFS files or origin.
func (m *Mirror) Surroundings(ctx context.Context) (string, error) {
	all, err := m.tags(ctx)
	parts, _ := os.ReadDir(m.path(partRefs)) // a missing one holds nothing
	for _, part := range parts {
		all = append(all, part.Name())
	}
	return strings.Join(all, "\n") + m.origin(), err
}
