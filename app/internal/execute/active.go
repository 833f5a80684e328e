package execute

import (
	"context"
	"errors"
	"sync"
)

// errSuspended is the cause of a run that is interrupted by a shutdown or a pause, and will be resumed.
var errSuspended = errors.New("the run is suspended")

// Active can cancel the runs that this process is working on.
type Active struct {
	mu      sync.Mutex
	cancels map[*context.CancelCauseFunc]string
}

// enter returns the context of a run, and the function to call at its end.
func (r *Active) enter(ctx context.Context, id string) (context.Context, func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cancels == nil {
		r.cancels = map[*context.CancelCauseFunc]string{}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	r.cancels[&cancel] = id
	return ctx, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.cancels, &cancel)
		cancel(nil)
	}
}

// errCancelled is the cause of a run that a person has ended.
var errCancelled = errors.New("the run is cancelled")

// Cancel ends a run, if it is here.
func (r *Active) Cancel(id string) {
	r.end(errCancelled, func(other string) bool { return other == id })
}

// Suspend interrupts every run.
func (r *Active) Suspend() { r.end(errSuspended, func(string) bool { return true }) }

func (r *Active) end(cause error, which func(id string) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for cancel, id := range r.cancels {
		if which(id) {
			(*cancel)(cause)
		}
	}
}

// Any reports whether this process is working on a run.
func (r *Active) Any() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.cancels) > 0
}

// interrupted reports whether a run's context has ended in a way after which it is to be resumed.
func interrupted(ctx context.Context) bool {
	return ctx.Err() != nil && !errors.Is(context.Cause(ctx), errCancelled)
}
