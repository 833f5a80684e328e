package loop

// This file runs the repository's own formatters on what a builder has changed.

import (
	"context"
	"io/fs"
	"slices"
	"strings"
	"time"

	"autonom/evidence"
	"autonom/evidence/report"
	"autonom/loop/git"
	"autonom/loop/internal/convention"
	"autonom/loop/internal/workspace"
)

const (
	formatTimeout = 2 * time.Minute
	// maxFormatted keeps a formatter's command within what a shell takes.
	maxFormatted = 500
)

// A formatter works in the worktree that a builder has just left. Only what it does to the builder's own files is kept.
type formatter struct {
	run *run // of which it reads only what never changes
	ws  *workspace.Workspace
	// from is the commit that the builder was given, and origin the one that the change is to be read against.
	from, origin string
	evidence.Formatting
}

// format gives tree with its changed files formatted. A formatter that fails costs the builder nothing.
func (f *formatter) format(ctx context.Context, tree string) string {
	formatted, err := f.try(ctx, tree)
	if err != nil {
		f.run.progress("the changed files were not formatted: %v", err)
		return tree
	}
	return formatted
}

func (f *formatter) try(ctx context.Context, tree string) (string, error) {
	plan, err := f.plan(ctx, tree)
	if err != nil {
		return "", err
	}
	for _, step := range plan {
		edits, err := f.apply(ctx, step, tree)
		if err != nil {
			return "", err
		}
		if len(edits) == 0 {
			continue
		}
		if tree, err = f.ws.Repo.Compose(ctx, tree, edits); err != nil {
			return "", err
		}
		f.Applied = append(f.Applied, step.Name)
	}
	return tree, nil
}

func (f *formatter) plan(ctx context.Context, tree string) ([]convention.Formatting, error) {
	changed, err := f.ws.Repo.Diff(ctx, f.from, tree)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, c := range changed {
		isRegular, onlyMoved := strings.HasPrefix(c.NewMode, "100"), c.Added+c.Deleted == 0
		if isRegular && !onlyMoved && len(files) < maxFormatted {
			files = append(files, c.Path)
		}
	}
	base, err := f.ws.Repo.Tree(ctx, f.run.job.Base.Commit)
	if err != nil {
		return nil, err
	}
	defer base.Close()
	return convention.Plan(f.run.config, base, files), nil
}

// apply runs one formatter, and gives what it has changed. It leaves alone a file that was
// not formatted before either, since that would bury the change under others.
func (f *formatter) apply(ctx context.Context, step convention.Formatting, tree string) (edits []git.Edit, err error) {
	written, err := f.read(ctx, tree, step.Files)
	if err != nil {
		return nil, err
	}
	formatted, ok, err := f.rewrite(ctx, step, written)
	if err != nil {
		return nil, err
	}
	if !ok {
		f.Failed = append(f.Failed, step.Name)
	}
	step.Files = slices.DeleteFunc(slices.Clone(step.Files), func(file string) bool { return formatted[file] == "" })
	before, err := f.read(ctx, f.origin, step.Files)
	if err != nil {
		return nil, err
	}
	untidy, ok, err := f.rewrite(ctx, step, before)
	if !ok {
		untidy = before
	}
	for _, file := range step.Files {
		if untidy[file] == "" {
			edits = append(edits, git.Edit{Path: file, Content: []byte(formatted[file])})
		}
	}
	return edits, err
}

// rewrite puts files in the worktree, formats them in the sandbox, and gives those whose text has changed by that.
func (f *formatter) rewrite(ctx context.Context, step convention.Formatting, files map[string]string) (changed map[string]string, ok bool, err error) {
	step.Files = slices.DeleteFunc(slices.Clone(step.Files), func(file string) bool { return files[file] == "" })
	if len(step.Files) == 0 {
		return nil, true, nil
	}
	// Adding them also keeps this command away from the build cache that the commit's checks use.
	if err := f.ws.Add(files); err != nil {
		return nil, false, err
	}
	log := &report.Log{Limit: 1 << 10}
	res, err := f.ws.Exec(ctx, workspace.Command{
		Shell: step.Command(), Dir: step.Dir, Programs: step.Programs(), Timeout: formatTimeout, Stdout: log, Stderr: log,
	})
	if err != nil {
		return nil, false, err
	}
	if res.Exit != 0 { // It may have stopped in the middle of a file.
		f.run.progress("%s exited with %d: %s", step.Name, res.Exit, strings.TrimSpace(log.String()))
		return nil, false, nil
	}
	changed = map[string]string{}
	for _, file := range step.Files {
		text, err := f.ws.ReadFile(file, git.MaxReadSize)
		if err == nil && string(text) != files[file] {
			changed[file] = string(text)
		}
	}
	return changed, true, nil
}

// read gives those of the files that a tree has.
func (f *formatter) read(ctx context.Context, rev string, files []string) (map[string]string, error) {
	if len(files) == 0 {
		return nil, nil
	}
	tree, err := f.ws.Repo.Tree(ctx, rev)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	texts := map[string]string{}
	for _, file := range files {
		if text, err := fs.ReadFile(tree, file); err == nil {
			texts[file] = string(text)
		}
	}
	return texts, nil
}
