package app

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
)

// errShutdown is the cause of the runs that a shutdown cancels.
var errShutdown = errors.New("the server is stopping")

// activeRuns can cancel the runs that this process is working on.
type activeRuns struct {
	mu      sync.Mutex
	cancels map[string]context.CancelCauseFunc
	closed  bool
}

// enter returns the context of a run, and the function to call at its end.
// It fails with errShutdown after close.
func (r *activeRuns) enter(ctx context.Context, id string) (context.Context, func(), error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, nil, errShutdown
	}
	if r.cancels == nil {
		r.cancels = map[string]context.CancelCauseFunc{}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	r.cancels[id] = cancel
	return ctx, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.cancels, id)
		cancel(nil)
	}, nil
}

// cancel stops a run, if it is here.
func (r *activeRuns) cancel(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if cancel, ok := r.cancels[id]; ok {
		cancel(nil)
	}
}

// close stops every run, admits no more, and returns the IDs of those that it stopped.
func (r *activeRuns) close() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	for _, cancel := range r.cancels {
		cancel(errShutdown)
	}
	return slices.Collect(maps.Keys(r.cancels))
}
