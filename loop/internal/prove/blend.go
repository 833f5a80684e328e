package prove

import (
	"context"
	"io/fs"
	"slices"

	"autonom/evidence/guard"
	"autonom/loop/git"
)

// Author signs commits for which no other author was given.
var Author = git.Author{Name: "autonom", Email: "autonom@localhost"}

// blend makes a side of one side's product and the other's files of the given roles.
func (t *trial) blend(ctx context.Context, product, tests *side, roles ...guard.Role) (*side, error) {
	var edits []git.Edit
	for _, f := range t.change.Files {
		for _, file := range slices.Compact([]string{f.BasePath(), f.Path}) {
			if slices.Contains(roles, guard.RoleOf(file)) {
				edits = append(edits, git.Edit{Path: file, From: tests.tree})
			} else if content, ok := blendFile(file, product, tests); ok && slices.Contains(roles, guard.Runner) {
				edits = append(edits, git.Edit{Path: file, Content: content})
			}
		}
	}
	return t.edit(ctx, product, edits)
}

func blendFile(file string, product, tests *side) ([]byte, bool) {
	own, err := fs.ReadFile(product.tree, file)
	other, _ := fs.ReadFile(tests.tree, file) // absent means no settings
	content, ok := guard.Blend(file, own, other)
	return content, ok && err == nil && !slices.Equal(content, own)
}

// edit makes a side that differs from s by edits. The trial closes it.
func (t *trial) edit(ctx context.Context, s *side, edits []git.Edit) (*side, error) {
	if len(edits) == 0 {
		return s, nil
	}
	tree, err := t.Repo.Compose(ctx, s.tree.ID, edits)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(t.sides, func(known *side) bool { return known.tree.ID == tree }); i >= 0 {
		return t.sides[i], nil
	}
	// Its parent and message are the head's, so that a test learns nothing from asking git.
	message, err := t.Repo.Message(ctx, t.head.commit)
	if err != nil {
		return nil, err
	}
	commit, err := t.Repo.Commit(ctx, tree, []string{t.base.commit}, message, Author)
	if err != nil {
		return nil, err
	}
	if s, err = t.open(ctx, commit); err == nil {
		t.sides = append(t.sides, s)
	}
	return s, err
}
