package ci

// This file picks from the logs of red jobs the part that a builder is shown, and the viewer keeps.

import (
	"cmp"
	"context"
	"strings"

	"autonom/app/internal/gh"
	"autonom/app/internal/remote"
	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/loop"
)

// maxRedJobs is how many failing jobs a builder is shown, and maxJobLog how many bytes of each one's log.
const maxRedJobs, maxJobLog = 4, 6 << 10

// Failures gives red jobs with the ends of their logs.
func (r Reader) Failures(ctx context.Context, repo *remote.Repo, red []gh.Job) (failures []evidence.Failure) {
	for _, job := range red[:min(len(red), maxRedJobs)] {
		log, err := repo.Log(ctx, job)
		if err != nil {
			r.Log.Warn("a red job's log could not be read", "job", job.Name, "error", err)
		}
		output := cmp.Or(excerpt(r.Redactor.String(log)), "It left no log.")
		failures = append(failures, evidence.Failure{Check: job.Name, Message: "failed", Output: output})
	}
	return failures
}

// keepLogs stores the ends of the logs that stopped a run, with its other outputs.
func (r Reader) keepLogs(ctx context.Context, repo *remote.Repo, run string, red []gh.Job) error {
	// Dropping control characters can join the halves of a secret, so the text is redacted afterwards.
	clean := func(text string) string { return r.Redactor.String(card.Visible(text)) }
	var outputs []loop.Output
	for _, failure := range r.Failures(ctx, repo, red) {
		outputs = append(outputs, loop.Output{Kind: loop.CIOutput, Name: clean("The CI job " + failure.Check), Text: clean(failure.Output)})
	}
	return r.Store.AddOutputs(ctx, run, outputs)
}

var logStamp = lazy.Compile(`(?m)^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z `)

// excerpt is the part of a job's log that leads up to its last error. The clean-up after that says nothing.
func excerpt(log string) string {
	log = logStamp.ReplaceAllString(log, "")
	if at := strings.LastIndex(log, "##[error]"); at >= 0 {
		line, _, _ := strings.Cut(log[at:], "\n")
		log = log[:at] + line
	}
	if extra := len(log) - maxJobLog; extra > 0 {
		log = log[extra+strings.IndexByte(log[extra:], '\n')+1:]
	}
	return report.Clip(strings.TrimSpace(log), maxJobLog)
}
