package remote

import (
	"context"
	"errors"
	"slices"

	"autonom/app/internal/task"
	"autonom/evidence"
)

// CodeOf identifies the code that a record's findings are about.
func (r *Repo) CodeOf(ctx context.Context, rec *evidence.Record) (code task.Code, err error) {
	if err := errors.Join(r.Have(ctx, rec.Commit), r.Have(ctx, rec.Base.Commit)); err != nil {
		return code, err
	}
	if code.Tree, err = r.Mirror.TreeOf(ctx, rec.Commit); err != nil {
		return code, err
	}
	files, err := r.Mirror.Diff(ctx, rec.Base.Commit, rec.Commit)
	if err != nil {
		return code, err
	}
	code.Changed = map[string]string{}
	for _, file := range files {
		hasFinding := slices.ContainsFunc(rec.Findings, func(f evidence.Finding) bool { return f.File == file.Path })
		if !hasFinding || file.NewMode == "" {
			continue
		}
		hash, _, err := r.Mirror.Entry(ctx, rec.Commit, file.Path)
		if err != nil {
			return code, err
		}
		code.Changed[file.Path] = file.NewMode + " " + hash
	}
	return code, nil
}
