package check

import (
	"context"
	"fmt"
	"io/fs"
	"path"

	"autonom/evidence"
	"autonom/evidence/spec"
	"autonom/loop/config"
)

// try runs a check that is a criterion. Criteria about tests are read from the other checks' reports instead.
func (r *Runner) try(ctx context.Context, c config.Check) (Result, error) {
	want := *c.Criterion
	switch {
	case want.Command != "":
		c.Run, c.Criterion = want.Command, nil
		res, err := r.Run(ctx, c, Selection{})
		res.Unmet = commandUnmet(want, res)
		return res, err
	case want.File != "":
		return Result{Ran: true, Unmet: fileUnmet(r.tree, path.Join(c.Dir, want.File), want)}, nil
	}
	return Result{Cut: "this kind of criterion cannot be checked"}, nil
}

func commandUnmet(want evidence.Criterion, res Result) string {
	switch {
	case !res.OK():
		return ""
	case len(res.Report.With(evidence.Failed)) > 0:
		return "a test failed"
	case res.Report != nil && len(res.Report.With(evidence.Passed)) == 0:
		return "no test ran"
	case want.Output != "" && !spec.Matches(want.Output, res.Log):
		return fmt.Sprintf("the output does not match %q", want.Output)
	}
	return ""
}

func fileUnmet(tree fs.FS, file string, want evidence.Criterion) string {
	if _, err := fs.Stat(tree, file); err != nil {
		return file + " does not exist"
	}
	data, err := fs.ReadFile(tree, file)
	switch {
	case err != nil && want.Matches+want.Lacks != "":
		return err.Error()
	case want.Matches != "" && !spec.Matches(want.Matches, string(data)):
		return fmt.Sprintf("%s does not match %q", file, want.Matches)
	case want.Lacks != "" && spec.Matches(want.Lacks, string(data)):
		return fmt.Sprintf("%s still matches %q", file, want.Lacks)
	}
	return ""
}
