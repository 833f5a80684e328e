// Package retry says how often a job of the queue is tried, and when it is given up.
package retry

import (
	"context"
	"errors"
	"time"

	"autonom/app/internal/gh"
	"autonom/app/internal/store"
)

const (
	// MaxBackoff is the longest wait of a job that fails. It is tried again after 1, 2, 4… seconds.
	MaxBackoff = 10 * time.Minute
	// MaxAttempts outlasts an outage of a day.
	MaxAttempts = 160
	// MaxCrashes is how often a job may die with its process, or panic, before it is given up.
	MaxCrashes = 5
	// Timeout bounds one attempt to handle an event, fetch or publish,
	// with room for the first clone of a large repository. A run has its own time limit.
	Timeout = 15 * time.Minute
)

// ErrLater marks a job that is to be done later or elsewhere, and has not failed.
var ErrLater = errors.New("the job has to wait")

// An Attempt is one try at a job.
type Attempt struct {
	Number int
	// Crashing is set once the job has crashed too often to be tried again.
	Crashing bool
	// Overdue is set once it has waited too long for a suspended installation.
	Overdue bool
}

// Hopeless reports whether a job that failed with err is to be given up.
func (a Attempt) Hopeless(err error) bool {
	if err == nil || errors.Is(err, store.ErrLeaseLost) || errors.Is(err, context.Canceled) {
		return false
	}
	return gh.Refused(err) || a.Number >= MaxAttempts || a.Overdue && gh.Suspended(err)
}
