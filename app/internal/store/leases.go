package store

// This file lets one process at a time work on something.

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"time"
)

var (
	// ErrHeld means that someone else holds a lease.
	ErrHeld = errors.New("another job is at it")
	// ErrLeaseLost means that a lease has run out, so its work may be another's by now.
	ErrLeaseLost = errors.New("the lease has run out")
)

// leases are those that this process holds.
type leases struct {
	term time.Duration
	mu   sync.Mutex
	held []*lease
}

type lease struct {
	name, token string
	lose        context.CancelCauseFunc
	all         *leases
	until       time.Time // never later than the database has it
}

type leaseKey struct{}

// Hold takes a lease, or fails with ErrHeld. Every write under the returned context fails once the
// lease has run out, even if that context is made to outlive its cancellation.
func (s *Store) Hold(ctx context.Context, name string) (_ context.Context, release func(), err error) {
	l := &lease{name: name, token: rand.Text(), all: &s.leases, until: time.Now().Add(s.leases.term)}
	err = s.write(ctx, func(c *change) {
		if !c.exec(`INSERT INTO leases (name, holder, token, expires_at) VALUES ($1, $2, $3, `+s.now+` + $4)
			ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, token = excluded.token, expires_at = excluded.expires_at
			WHERE leases.expires_at <= `+s.now, name, s.id, l.token, s.leases.term.Milliseconds()) {
			c.fail(ErrHeld)
		}
	})
	if err != nil {
		return nil, nil, err
	}
	held, lose := context.WithCancelCause(context.WithValue(ctx, leaseKey{}, l))
	l.lose = lose
	s.leases.mu.Lock()
	defer s.leases.mu.Unlock()
	s.leases.held = append(s.leases.held, l)
	return held, func() {
		s.leases.mu.Lock()
		s.leases.held = slices.DeleteFunc(s.leases.held, func(other *lease) bool { return other == l })
		s.leases.mu.Unlock()
		lose(nil)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.leases.term)
		defer cancel()
		_, _ = s.db.ExecContext(ctx, `DELETE FROM leases WHERE name = $1 AND token = $2`, name, l.token) // or else it runs out
	}, nil
}

// Holding does work under a lease. Whatever fails once that has run out, fails for that reason.
func (s *Store) Holding(ctx context.Context, name string, work func(context.Context) error) error {
	ctx, release, err := s.Hold(ctx, name)
	if err != nil {
		return err
	}
	defer release()
	if err := work(ctx); err != nil {
		return cmp.Or(Held(ctx), err)
	}
	return nil
}

// Held fails with ErrLeaseLost if ctx's lease may have run out. It asks no database, so it suits the last moment before a request.
func Held(ctx context.Context) error {
	l, ok := ctx.Value(leaseKey{}).(*lease)
	if !ok {
		return nil
	}
	l.all.mu.Lock()
	defer l.all.mu.Unlock()
	// The wall clock counts too, because the other one stands still while a machine sleeps.
	if now := time.Now(); now.Before(l.until) && now.Round(0).Before(l.until) {
		return nil
	}
	l.lose(ErrLeaseLost)
	return ErrLeaseLost
}

// fence fails a change whose lease has run out. Otherwise it locks that lease, so that nobody can take it before the commit.
func (c *change) fence() {
	if l, ok := c.ctx.Value(leaseKey{}).(*lease); ok && !c.exec(`UPDATE leases SET token = token WHERE name = $1 AND token = $2 AND expires_at > `+c.store.now, l.name, l.token) {
		c.fail(ErrLeaseLost)
	}
}

// Beat says that this process is alive, renews its leases, and frees the jobs that no process is working on.
// It must be called several times in each lease's term.
func (s *Store) Beat(ctx context.Context) error {
	s.leases.mu.Lock()
	held := slices.Clone(s.leases.held)
	s.leases.mu.Unlock()
	term := s.leases.term
	until, lost := time.Now().Add(term), map[*lease]bool{}
	ctx, cancel := context.WithTimeout(ctx, term)
	defer cancel()
	err := s.write(ctx, func(c *change) {
		c.exec(`INSERT INTO leases (name, holder, token, slots, expires_at) VALUES ($1, $1, $1, $2, `+s.now+` + $3)
			ON CONFLICT (name) DO UPDATE SET expires_at = excluded.expires_at`, s.id, s.slots, term.Milliseconds())
		for _, l := range held {
			lost[l] = !c.exec(`UPDATE leases SET expires_at = `+s.now+` + $1 WHERE name = $2 AND token = $3 AND expires_at > `+s.now, term.Milliseconds(), l.name, l.token)
		}
	})
	s.leases.mu.Lock()
	for _, l := range held {
		if err == nil && !lost[l] {
			l.until = until
		} else if err == nil || time.Now().After(l.until) {
			l.until = time.Time{}
			l.lose(ErrLeaseLost)
		}
	}
	s.leases.mu.Unlock()
	if err != nil {
		return err
	}
	return s.freeLostJobs(ctx)
}
