package store

// This file keeps SQLite's statements prepared, as pgx does for PostgreSQL. Parsing them again took a quarter of a commit.

import (
	"context"
	"database/sql/driver"
	"errors"
)

// maxStatements bounds the statements that a connection keeps. Past it, it starts afresh.
const maxStatements = 256

type preparedConnector struct{ driver.Connector }

func (c preparedConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &preparedConn{sqliteConn: conn.(sqliteConn), idle: map[string]statement{}}, nil
}

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// A preparedConn reuses its statements. One whose rows are being read is not idle, so a query may be nested in itself.
type preparedConn struct {
	sqliteConn
	idle map[string]statement
}

func (c *preparedConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	stmt, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	result, err := stmt.ExecContext(ctx, args)
	if err != nil {
		return nil, closeAfter(err, stmt)
	}
	return result, c.keep(query, stmt)
}

func (c *preparedConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	stmt, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := stmt.QueryContext(ctx, args)
	if err != nil {
		return nil, closeAfter(err, stmt)
	}
	return preparedRows{Rows: rows, done: func() error { return c.keep(query, stmt) }}, nil
}

func (c *preparedConn) Close() error { return errors.Join(c.forget(), c.sqliteConn.Close()) }

func (c *preparedConn) take(ctx context.Context, query string) (statement, error) {
	if stmt, kept := c.idle[query]; kept {
		delete(c.idle, query)
		return stmt, nil
	}
	stmt, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return stmt.(statement), nil
}

func (c *preparedConn) keep(query string, stmt statement) (err error) {
	if _, kept := c.idle[query]; kept {
		return stmt.Close()
	}
	if len(c.idle) >= maxStatements {
		err = c.forget()
	}
	c.idle[query] = stmt
	return err
}

func (c *preparedConn) forget() (err error) {
	for _, stmt := range c.idle {
		err = errors.Join(err, stmt.Close())
	}
	clear(c.idle)
	return err
}

// closeAfter closes a statement that failed. Closing it would only report that failure again.
func closeAfter(failure error, stmt statement) error {
	_ = stmt.Close()
	return failure
}

type preparedRows struct {
	driver.Rows
	done func() error
}

func (r preparedRows) Close() error { return errors.Join(r.Rows.Close(), r.done()) }
