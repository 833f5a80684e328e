package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"

	"github.com/riverqueue/river"
)

// A change is one transaction. After its first error it does nothing more, and is rolled back.
type change struct {
	ctx   context.Context
	tx    *sql.Tx
	store *Store
	jobs  []river.InsertManyParams
	// pending counts, up to floodSize, the waiting events of the repositories that it has delivered to.
	pending map[int64]int
	err     error
}

// write commits all that do changes, and the jobs that it queues, or nothing.
func (s *Store) write(ctx context.Context, do func(*change)) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	c := &change{ctx: ctx, tx: tx, store: s, pending: map[int64]int{}}
	c.fence()
	do(c)
	if c.err != nil {
		return c.err
	}
	if len(c.jobs) > 0 {
		if _, err := s.Queue.InsertManyTx(ctx, tx, c.jobs); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// exec commits one statement.
func (s *Store) exec(ctx context.Context, query string, args ...any) error {
	return s.write(ctx, func(c *change) { c.exec(query, args...) })
}

// exec reports whether a statement touched a row.
func (c *change) exec(query string, args ...any) bool {
	var result sql.Result
	var n int64
	if c.err == nil {
		result, c.err = c.tx.ExecContext(c.ctx, query, args...)
	}
	if c.err == nil {
		n, c.err = result.RowsAffected()
	}
	return n > 0
}

func (c *change) fail(err error) { c.err = cmp.Or(c.err, err) }

func (c *change) queue(job river.JobArgs) {
	c.jobs = append(c.jobs, river.InsertManyParams{Args: job})
}

func (c *change) json(value any) string {
	var data []byte
	if c.err == nil {
		data, c.err = json.Marshal(value)
	}
	return string(data)
}

// decoded reads a column of JSON into what to points at. NULL leaves that as it is.
type decoded struct{ to any }

func (d decoded) Scan(column any) error {
	switch text := column.(type) {
	case nil:
		return nil
	case string:
		return json.Unmarshal([]byte(text), d.to)
	case []byte:
		return json.Unmarshal(text, d.to)
	}
	return fmt.Errorf("a column of type %T is no JSON", column)
}

// list runs a query, and reads each row into the fields of a new item.
func list[T any](ctx context.Context, s *Store, fields func(*T) []any, text string, args ...any) ([]T, error) {
	return query(ctx, s.db, fields, text, args...)
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func query[T any](ctx context.Context, db querier, fields func(*T) []any, text string, args ...any) (items []T, err error) {
	rows, err := db.QueryContext(ctx, text, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var item T
		if err := rows.Scan(fields(&item)...); err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, rows.Err()
}

// one gives the field of a row that has one.
func one[T any](item *T) []any { return []any{item} }

// whole gives the one field of a row that is an item as JSON.
func whole[T any](item *T) []any { return []any{decoded{item}} }
