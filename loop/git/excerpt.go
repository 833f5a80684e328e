package git

import (
	"context"
	"fmt"
	"io"
)

// Excerpt makes a mirror in dir that holds one commit of m, without its history, and no other object.
func (m *Mirror) Excerpt(ctx context.Context, dir, commit string) (*Mirror, error) {
	excerpt, err := OpenMirror(ctx, dir)
	if err != nil {
		return nil, err
	}
	err = m.repo.stream(ctx, "--shallow "+commit+"\n"+commit+"\n", func(pack io.Reader) error {
		return excerpt.repo.exec(ctx, pack, io.Discard, "index-pack", "--stdin")
	}, "pack-objects", "--quiet", "--revs", "--stdout", "--window=0")
	if err == nil {
		err = replaceFile(excerpt.path("shallow"), commit+"\n")
	}
	if err != nil {
		return nil, fmt.Errorf("copying %s: %w", commit, err)
	}
	return excerpt, nil
}
