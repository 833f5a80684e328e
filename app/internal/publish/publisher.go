// Package publish makes every write to GitHub: the push, the draft, comments, reactions and the check.
//
// Each write records its intent first, and can find out afterwards whether it happened, so any of it may be repeated.
// Shadow mode is a Publisher that writes nothing.
package publish

import (
	"context"
	"log/slog"

	"autonom/app/internal/ci"
	"autonom/app/internal/gh"
	"autonom/app/internal/metrics"
	"autonom/app/internal/remote"
	"autonom/app/internal/store"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/evidence/redact"
)

// A Service publishes for all repositories.
type Service struct {
	Store    *store.Store
	Repos    remote.Opener
	CI       ci.Reader
	Redactor *redact.Redactor
	Metrics  *metrics.Metrics
	Log      *slog.Logger

	// Render turns a record into its card.
	Render func(*evidence.Record) string
	// ReadReplies takes in what people have written about a task, before a new card replaces the one that they meant.
	ReadReplies func(context.Context, *remote.Repo, *task.View, Publisher) error
	// Persist makes sure that what has been stored outlasts this process.
	Persist func(context.Context) error
	// Closed is told of each run that has been published.
	Closed func(*evidence.Record)
	// ShortLived is set in a job of GitHub Actions, which may die with its last writes unsaved, and cannot wait out an outage.
	ShortLived bool
}

// A Publisher writes to one repository.
type Publisher interface {
	// AcknowledgeIssue and AcknowledgeComment show that something was read. They never fail, since work goes on without that.
	AcknowledgeIssue(ctx context.Context, number int)
	AcknowledgeComment(ctx context.Context, c gh.Comment)
	// Comment posts a comment, unless the one with this name is already there.
	Comment(ctx context.Context, number int, name, text string) error
	// UpdateCard writes the card in a task's draft again, if it no longer says what its record does.
	UpdateCard(ctx context.Context, v *task.View, rec *evidence.Record) error
	// UpdateCheck puts autonom's check on the commit that the card is about, unless it is there.
	UpdateCheck(ctx context.Context, v *task.View, rec *evidence.Record) error
	// ShowCheck makes the check of somebody else's change say how its run stands.
	ShowCheck(ctx context.Context, run *task.Run) error
	// ShowAgain brings the card of a closed run up to date, wherever it is.
	ShowAgain(ctx context.Context, v *task.View, run *task.Run) error
	// CloseDraft closes a task's draft, and says why in its description.
	CloseDraft(ctx context.Context, v *task.View, why string) error
	// ReleaseCI lets CI run on the commit that the card is about. It returns what to reply if it could not.
	ReleaseCI(ctx context.Context, v *task.View, by string) (reply string, err error)
}

// For returns a repository's publisher.
func (s *Service) For(repo *remote.Repo, shadowMode bool) Publisher {
	if shadowMode {
		return shadow{}
	}
	return &writer{s, repo}
}

// A writer is the Publisher that writes.
type writer struct {
	*Service
	repo *remote.Repo
}

// shadow is the Publisher that does not.
type shadow struct{}

func (shadow) AcknowledgeIssue(context.Context, int)                           {}
func (shadow) AcknowledgeComment(context.Context, gh.Comment)                  {}
func (shadow) Comment(context.Context, int, string, string) error              { return nil }
func (shadow) UpdateCard(context.Context, *task.View, *evidence.Record) error  { return nil }
func (shadow) UpdateCheck(context.Context, *task.View, *evidence.Record) error { return nil }
func (shadow) ShowCheck(context.Context, *task.Run) error                      { return nil }
func (shadow) ShowAgain(context.Context, *task.View, *task.Run) error          { return nil }
func (shadow) CloseDraft(context.Context, *task.View, string) error            { return nil }
func (shadow) ReleaseCI(context.Context, *task.View, string) (string, error)   { return "", nil }
