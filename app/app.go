// Package app is autonom as a GitHub App: event → task → run → draft pull request.
//
// The webhook only stores a delivery. Three kinds of job do the rest, and each
// may be repeated or interrupted at any point:
//
//   - handleEvents reads GitHub's current state, and queues or cancels a run;
//   - run hands the task to the loop, once, and stores the record;
//   - publish pushes the result and shows its card, recording each write before it is made.
//
// A bump's pull request takes the same path, with no label: see bump.go and retire.go.
// What may go where is decided in placement.go, without effects.
package app

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"

	"autonom/app/internal/gh"
	"autonom/app/internal/store"
	"autonom/evidence/redact"
	"autonom/loop"
)

// An App serves one GitHub App.
type App struct {
	secret  string
	github  *gh.Client
	store   *store.Store
	runner  *loop.Runner
	log     *slog.Logger
	metrics *metrics
	// redactor is for text that the App adds to a record. The loop redacts its own.
	redactor *redact.Redactor

	active activeRuns
	// subjects keep the events of one issue from being handled at the same time.
	subjects [256]sync.Mutex
}

// New opens the App's database, which stays open until Serve returns. It does not contact GitHub.
func New(ctx context.Context, opts Options) (*App, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	if opts.Runner == nil {
		return nil, errors.New("there is no runner: set Options.Runner")
	}
	client, err := gh.New(opts.GitHubURL, opts.AppID, opts.PrivateKey)
	if err != nil {
		return nil, err
	}
	a := &App{
		secret:   opts.WebhookSecret,
		github:   client,
		runner:   opts.Runner,
		log:      cmp.Or(opts.Log, slog.Default()),
		metrics:  newMetrics(),
		redactor: redact.New(opts.WebhookSecret, string(opts.PrivateKey)),
	}
	a.store, err = store.Open(ctx, opts.DataDir, a.queueConfig(cmp.Or(opts.Workers, defaultWorkers)))
	if err != nil {
		return nil, err
	}
	return a, nil
}
