package check

import (
	"context"
	"fmt"
	"io/fs"
	"path"

	"autonom/evidence"
	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/evidence/spec"
	"autonom/loop/config"
	"autonom/loop/internal/sandbox"
)

// mayTest matches a command, or its output, that may involve a test runner.
var mayTest = lazy.Compile(`(?i)test|jest|mocha|passing`)

// try runs a check that is a criterion. Criteria about tests are read from the other checks' reports instead.
func (r *Runner) try(ctx context.Context, c config.Check, sel Selection) (report.Result, error) {
	want := *c.Criterion
	switch {
	case want.Command != "":
		c.Run, c.Criterion = want.Command, nil
		return r.tryCommand(ctx, c, want.Output, sel)
	case want.HTTP != nil:
		return r.tryHTTP(ctx, c, *want.HTTP, sel)
	case want.File != "":
		return report.Result{Ran: true, Unmet: fileUnmet(r.env.Tree, path.Join(c.Dir, want.File), want)}, nil
	case want.Symbol != "":
		res := trySymbol(r.env.Tree, want.Symbol, path.Join(".", c.Dir, want.In))
		return res, r.env.Tree.Err()
	}
	return report.Result{Cut: "this kind of criterion cannot be checked"}, nil
}

// tryCommand matches pattern, if there is one, against all that the command prints when nobody
// watches, since watching changes what a test runner prints. A second run then tells whether tests ran.
func (r *Runner) tryCommand(ctx context.Context, c config.Check, pattern string, sel Selection) (report.Result, error) {
	if pattern == "" {
		res, err := r.Run(ctx, c, sel)
		res.Unmet = testsUnmet(res)
		return res, err
	}
	cmd, err := r.unwatched(ctx, c, c.Run)
	if err != nil {
		return report.Result{}, err
	}
	out := newOutput(r.place(c))
	out.log.Limit = sandbox.DefaultOutput
	res, err := r.run(ctx, c, cmd, sel, nil, out)
	whole := res.Log
	res.Log = report.Clip(whole, maxLog)
	switch {
	case err != nil || !res.OK():
	case !spec.Matches(pattern, whole):
		res.Unmet = fmt.Sprintf("the output does not match %q", pattern)
	case mayTest.MatchString(c.Run + "\n" + res.Log):
		// Its exit code is left aside: a command need not work twice.
		var watched report.Result
		watched, err = r.Run(ctx, c, sel)
		if watched.Report != nil {
			res.Report, res.Challenge, res.Cut = watched.Report, watched.Challenge, watched.Cut
			res.Unmet = testsUnmet(res)
		}
	}
	return res, err
}

// testsUnmet keeps an exit code of 0 from standing for tests that failed or did not run.
func testsUnmet(res report.Result) string {
	switch {
	case !res.OK():
		return res.Unmet
	case len(res.Report.With(evidence.Failed)) > 0:
		return "a test failed"
	case res.Report != nil && len(res.Report.With(evidence.Passed)) == 0:
		return "no test ran"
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
	case want.Lacks != "" && !spec.Lacks(want.Lacks, string(data)):
		return fmt.Sprintf("%s still matches %q", file, want.Lacks)
	}
	return ""
}
