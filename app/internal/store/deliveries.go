package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"autonom/app/internal/task"
)

// An inbox gathers the deliveries that arrive while others are being stored, so that they share one commit.
type inbox struct {
	mu      sync.Mutex
	waiting []*arrival
	storing bool
	// full, if it is set, is closed once the expected number of deliveries are waiting.
	full     chan struct{}
	expected int
}

// maxGather is how long a commit waits for the senders that were just answered.
const maxGather = time.Millisecond

// gather waits for as many more deliveries as the last commit had. In a burst their senders come
// straight back, and one commit for all costs less than two that take turns.
func (in *inbox) gather(answered int) {
	if answered < 2 {
		return
	}
	full := make(chan struct{})
	in.mu.Lock()
	in.full, in.expected = full, len(in.waiting)+answered
	in.mu.Unlock()
	select {
	case <-full:
	case <-time.After(maxGather):
	}
}

type arrival struct {
	guid   string
	event  *task.Event
	fresh  bool
	stored chan error
}

// storeTimeout bounds the commit of a group of deliveries. GitHub waits 10 seconds for an answer.
const storeTimeout = 8 * time.Second

// AddDelivery stores a delivery together with the job that will handle it, and
// reports whether its GUID is new. A nil event needs no handling.
func (s *Store) AddDelivery(guid string, event *task.Event) (fresh bool, err error) {
	in, mine := &s.inbox, &arrival{guid: guid, event: event, stored: make(chan error, 1)}
	in.mu.Lock()
	in.waiting = append(in.waiting, mine)
	if in.full != nil && len(in.waiting) >= in.expected {
		close(in.full)
		in.full = nil
	}
	if !in.storing {
		in.storing = true
		go s.emptyInbox() // it ends with the last caller's answer
	}
	in.mu.Unlock()
	err = <-mine.stored
	return mine.fresh, err
}

func (s *Store) emptyInbox() {
	for in := &s.inbox; ; {
		in.mu.Lock()
		group := in.waiting
		in.waiting, in.storing, in.full = nil, len(group) > 0, nil
		in.mu.Unlock()
		if len(group) == 0 {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
		err := s.write(ctx, func(c *change) { c.deliverAll(group) })
		cancel()
		for _, a := range group {
			a.stored <- err
		}
		in.gather(len(group))
	}
}

// Deliver stores an event of autonom's own, unless its GUID is known.
func (s *Store) Deliver(ctx context.Context, guid string, event *task.Event) error {
	return s.write(ctx, func(c *change) { c.deliver(guid, event) })
}

func (c *change) deliver(guid string, event *task.Event) {
	c.deliverAll([]*arrival{{guid: guid, event: event}})
}

// maxRows bounds the deliveries of one statement, which may have only so many parameters.
const maxRows = 100

// deliverAll stores the arrivals that are new, and queues their events. Those of a flood share one job, since a job costs more than a delivery.
func (c *change) deliverAll(group []*arrival) {
	for part := range slices.Chunk(group, maxRows) {
		c.insertDeliveries(part)
	}
	var flood []string
	for _, a := range group {
		switch {
		case !a.fresh || a.event == nil:
		case c.flooded(a.event.Repo.ID):
			flood = append(flood, a.event.Subject())
		default:
			c.queue(EventJob{Subject: a.event.Subject()})
		}
	}
	if len(flood) > 0 {
		c.queue(EventJob{Subject: flood[0], More: flood[1:], Flood: true})
	}
}

// insertDeliveries marks the arrivals whose GUIDs are new.
func (c *change) insertDeliveries(group []*arrival) {
	var rows []string
	var args []any
	now := time.Now().UnixNano()
	for i, a := range group {
		var subject string
		var action task.Action
		var text sql.NullString
		if a.event != nil {
			subject, action, text = a.event.Subject(), a.event.Action, sql.NullString{String: c.json(a.event), Valid: true}
		}
		n := len(args)
		rows = append(rows, fmt.Sprintf("($%d, $%d, $%d, $%d, $%d)", n+1, n+2, n+3, n+4, n+5))
		args = append(args, a.guid, subject, action, text, now+int64(i))
	}
	if c.err != nil {
		return
	}
	var fresh []string
	fresh, c.err = query(c.ctx, c.tx, one[string], `INSERT INTO deliveries (guid, subject, action, event, received_at) VALUES `+
		strings.Join(rows, ", ")+` ON CONFLICT DO NOTHING RETURNING guid`, args...)
	for _, guid := range fresh {
		group[slices.IndexFunc(group, func(a *arrival) bool { return a.guid == guid })].fresh = true
	}
}

// Spread gives each subject of a flood's job a job of its own.
func (s *Store) Spread(ctx context.Context, job EventJob) error {
	return s.write(ctx, func(c *change) {
		for _, subject := range append([]string{job.Subject}, job.More...) {
			c.queue(EventJob{Subject: subject, Flood: true})
		}
	})
}

// floodSize is how many of one repository's events may wait before its further ones give way.
const floodSize = 16

// countWaiting has no parameter as its whole pattern or its limit, for which SQLite would plan it anew each time.
var countWaiting = fmt.Sprintf(`SELECT COUNT(*) FROM (
	SELECT 1 FROM deliveries WHERE event IS NOT NULL AND subject LIKE $1 || '/%%' LIMIT %d) waiting`, floodSize)

// flooded counts one more event of a repository, and reports whether that is part of a flood.
func (c *change) flooded(repo int64) bool {
	pending, counted := c.pending[repo]
	if counted {
		pending++
	} else if c.err == nil {
		c.err = c.tx.QueryRowContext(c.ctx, countWaiting, fmt.Sprint(repo)).Scan(&pending)
	}
	c.pending[repo] = pending
	return pending >= floodSize
}

// NextEvent returns the oldest event of a subject that is not yet handled, or nil.
func (s *Store) NextEvent(ctx context.Context, subject string) (guid string, event *task.Event, err error) {
	err = s.db.QueryRowContext(ctx, `
		SELECT guid, event FROM deliveries WHERE subject = $1 AND event IS NOT NULL
		ORDER BY received_at LIMIT 1`, subject).Scan(&guid, decoded{&event})
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil, nil
	}
	return guid, event, err
}

// Overtaken reports whether a subject has a later pending event of the same action as this delivery's.
func (s *Store) Overtaken(ctx context.Context, guid string) (overtaken bool, err error) {
	err = s.db.QueryRowContext(ctx, `
		SELECT EXISTS (SELECT 1 FROM deliveries d JOIN deliveries later USING (subject, action)
		WHERE d.guid = $1 AND later.received_at > d.received_at AND later.event IS NOT NULL)`, guid).Scan(&overtaken)
	return overtaken, err
}

// Handled drops a delivery's event and keeps its GUID.
func (s *Store) Handled(ctx context.Context, guid string) error {
	return s.exec(ctx, `UPDATE deliveries SET event = NULL WHERE guid = $1`, guid)
}
