package check

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"autonom/evidence"
	"autonom/evidence/report"
	"autonom/evidence/spec"
	"autonom/loop/config"
	"autonom/loop/internal/sandbox"
)

const (
	// serverWait bounds a server's build and start, unless its check sets a timeout.
	serverWait = 2 * time.Minute
	// spareTime lets the sandbox tell why a server gave no answer before its own time is up.
	spareTime = 30 * time.Second
)

// tryHTTP starts a server, asks it once and stops it.
func (r *Runner) tryHTTP(ctx context.Context, c config.Check, want evidence.HTTPProbe, sel Selection) (report.Result, error) {
	cmd, err := r.unwatched(ctx, c, want.Start)
	if err != nil {
		return report.Result{}, err
	}
	wait := sel.within(cmp.Or(c.Timeout, serverWait))
	out := newOutput(r.place(c))
	cmd.Request = &sandbox.Request{URL: want.URL, Status: want.Status, Wait: wait}
	cmd.Timeout, cmd.Stdout, cmd.Stderr = wait+spareTime, out, out

	start := time.Now()
	exec, err := r.exec(ctx, c.Name, cmd)
	if err != nil {
		return report.Result{}, err
	}
	res := report.Result{Ran: true, Exit: exec.Exit, Cut: cut(exec, cmd.Timeout), Took: time.Since(start)}
	res.Log, res.Diagnostics = out.finish()
	switch answer := exec.Answer; {
	case answer == nil:
		res.Cut = cmp.Or(res.Cut, "the server could not be started")
	case answer.Taken:
		// Not a failure, or the port's coming free would pass for the change's doing.
		return report.Result{Cut: "the server " + answer.Why}, nil
	default:
		res.Unmet = httpUnmet(want, answer)
		if res.Unmet == "" {
			res.Exit = 0 // how the server ended after its answer does not count
			break
		}
		res.Log += outageNote(exec.Outage)
		if len(answer.Body) > 0 {
			res.Log += "\nThe answer's body:\n" + report.Clip(strings.ToValidUTF8(string(answer.Body), "\uFFFD"), 2<<10)
		}
	}
	return res, nil
}

func httpUnmet(want evidence.HTTPProbe, got *sandbox.Answer) string {
	switch {
	case got.Why != "":
		return "the server " + got.Why
	case got.Status != want.Status && got.Location != "":
		return fmt.Sprintf("the server answered %d, not %d, and pointed to %.100q", got.Status, want.Status, got.Location)
	case got.Status != want.Status:
		return fmt.Sprintf("the server answered %d, not %d", got.Status, want.Status)
	case want.Body == "" || spec.Matches(want.Body, string(got.Body)):
		return ""
	case got.Clipped:
		return fmt.Sprintf("the first %d MiB of the body does not match %q", sandbox.MaxBody>>20, want.Body)
	}
	return fmt.Sprintf("the body does not match %q", want.Body)
}
