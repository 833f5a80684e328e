package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
)

const (
	// maxConnections is how many connections one process opens to PostgreSQL.
	maxConnections = 10
	// migrationLock is the advisory lock under which one process at a time migrates. It spells "autonom".
	migrationLock = 0x6175746f6e6f6d
)

func openPostgres(ctx context.Context, o Options) (*Store, error) {
	config, err := pgx.ParseConfig(o.URL)
	if err != nil { // its text may show the password
		return nil, errors.New("the database URL is not usable: set AUTONOM_DATABASE_URL to postgres://USER:PASSWORD@HOST/DATABASE")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, o.Lease)
	// A process that freezes inside a transaction must not hold rows past its leases.
	// This is no parameter of the connection's start, since PgBouncer refuses those that it does not know.
	limitIdling := stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, fmt.Sprintf(`SET idle_in_transaction_session_timeout = %d`, o.Lease.Milliseconds()))
		return err
	})
	s := &Store{
		db:       stdlib.OpenDB(*config, limitIdling),
		now:      `CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)`,
		worker:   `attempted_by[array_length(attempted_by, 1)]`,
		unlocked: ` FOR UPDATE SKIP LOCKED`,
	}
	s.db.SetMaxOpenConns(maxConnections)
	s.db.SetMaxIdleConns(maxConnections)
	s.driver = riverdatabasesql.New(s.db)
	conn, err := pgx.ConnectConfig(ctx, config)
	if err == nil {
		defer conn.Close(ctx) // which ends the transaction, and so the lock, behind a pooler too
		_, err = conn.Exec(ctx, fmt.Sprintf(`BEGIN; SET LOCAL idle_in_transaction_session_timeout = 0; SELECT pg_advisory_xact_lock(%d)`, migrationLock))
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("PostgreSQL does not answer: check AUTONOM_DATABASE_URL, and that the database exists (%w)", err), s.Close())
	}
	var inUse bool
	if o.Queue == nil { // a visitor leaves the database as the running servers know it
		_ = s.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM leases WHERE expires_at > `+s.now+`)`).Scan(&inUse) // a new one has no such table
	}
	if err := s.migrate(ctx, goose.DialectPostgres, !inUse); err != nil {
		return nil, errors.Join(fmt.Errorf("preparing the database: %w", err), s.Close())
	}
	return s, nil
}
