package store

import (
	"context"
	"encoding/json"
	"log/slog"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// The queues. Long runs have their own, so that they delay neither a reaction nor a draft.
const (
	EventQueue   = "events"
	RunQueue     = "runs"
	PublishQueue = "publish"
)

// An EventJob handles the pending events of one subject, oldest first.
type EventJob struct {
	Subject string `json:"subject"`
	// Flood is set when its repository had many events waiting.
	Flood bool `json:"flood,omitempty"`
	// More are further subjects of a flood. Such a job only queues one for each.
	More []string `json:"more,omitempty"`
}

// Kind names the job in the queue.
func (EventJob) Kind() string { return "event" }

// About names its subject in a log.
func (j EventJob) About() slog.Attr { return slog.String("task", j.Subject) }

// InsertOpts chooses its queue, in which a flood lets the events of other repositories go ahead.
func (j EventJob) InsertOpts() river.InsertOpts {
	opts := river.InsertOpts{Queue: EventQueue, Priority: river.PriorityDefault}
	if j.Flood {
		opts.Priority++
	}
	return opts
}

// A RunJob takes a run from Queued to Finished.
type RunJob struct {
	Run string `json:"run"`
	// Bump is set for any run that no person is waiting for.
	Bump bool `json:"bump,omitempty"`
}

// Kind names the job in the queue.
func (RunJob) Kind() string { return "run" }

// About names its run in a log.
func (j RunJob) About() slog.Attr { return slog.String("run", j.Run) }

// InsertOpts chooses its queue, in which issues go ahead of bumps.
func (j RunJob) InsertOpts() river.InsertOpts {
	opts := river.InsertOpts{Queue: RunQueue, Priority: river.PriorityDefault}
	if j.Bump {
		opts.Priority++
	}
	return opts
}

// A PublishJob takes a run from Finished to Closed.
type PublishJob struct {
	Run string `json:"run"`
}

// Kind names the job in the queue.
func (PublishJob) Kind() string { return "publish" }

// About names its run in a log.
func (j PublishJob) About() slog.Attr { return slog.String("run", j.Run) }

// InsertOpts chooses its queue.
func (PublishJob) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: PublishQueue} }

// PublishError returns why the last attempt to publish a run failed, if another is to come.
func (s *Store) PublishError(ctx context.Context, run string) (string, error) {
	const mostJobs = 1000
	waiting, err := s.Queue.JobList(ctx, river.NewJobListParams().Kinds(PublishJob{}.Kind()).First(mostJobs).
		States(rivertype.JobStateAvailable, rivertype.JobStateRetryable, rivertype.JobStateRunning, rivertype.JobStateScheduled))
	if err != nil {
		return "", err
	}
	for _, job := range waiting.Jobs {
		var args PublishJob
		if json.Unmarshal(job.EncodedArgs, &args) == nil && args.Run == run && len(job.Errors) > 0 {
			return job.Errors[len(job.Errors)-1].Error, nil
		}
	}
	return "", nil
}
