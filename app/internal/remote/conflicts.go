package remote

import (
	"context"
	"errors"

	"autonom/evidence"
)

// Conflicts lists the files that keep a record's commit from being merged into base, which is a commit.
func (r *Repo) Conflicts(ctx context.Context, rec *evidence.Record, base string) ([]string, error) {
	if rec.Commit == "" || base == "" || base == rec.Base.Commit {
		return nil, nil
	}
	if err := errors.Join(r.Have(ctx, rec.Commit), r.Have(ctx, base)); err != nil {
		return nil, err
	}
	return r.Mirror.Conflicts(ctx, rec.Commit, base)
}
