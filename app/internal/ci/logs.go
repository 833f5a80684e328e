package ci

// This file picks from the logs of red jobs what a builder is shown.

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"autonom/app/internal/gh"
	"autonom/app/internal/remote"
	"autonom/evidence"
	"autonom/evidence/report"
)

// maxRedJobs is how many failing jobs a builder is shown, and maxJobLog how many bytes of each one's log.
const maxRedJobs, maxJobLog = 4, 6 << 10

// Failures gives red jobs with the ends of their logs.
func (r Reader) Failures(ctx context.Context, repo *remote.Repo, red []gh.Job) (failures []evidence.Failure) {
	for _, job := range red[:min(len(red), maxRedJobs)] {
		log, err := repo.Log(ctx, job)
		if err != nil {
			r.Log.Warn("a repair goes on without a job's log", "job", job.Name, "error", err)
		}
		output := cmp.Or(excerpt(r.Redactor.String(log)), "It left no log.")
		failures = append(failures, evidence.Failure{Check: job.Name, Message: "failed", Output: output})
	}
	return failures
}

var logStamp = regexp.MustCompile(`(?m)^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z `)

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
