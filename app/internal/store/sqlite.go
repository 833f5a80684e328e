package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"syscall"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"modernc.org/sqlite"
)

// ErrNoDatabase means that no server has ever used a data directory.
var ErrNoDatabase = errors.New("there is no database")

// openSQLite opens the database in dir. One server at a time may have it, and any number of visitors beside that.
func openSQLite(ctx context.Context, o Options) (*Store, error) {
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, "autonom.db")
	if _, err := os.Stat(path); err != nil && o.Queue == nil {
		return nil, fmt.Errorf("%w in %s: set AUTONOM_DATA_DIR or AUTONOM_DATABASE_URL as the server has it (%w)", ErrNoDatabase, dir, err)
	}
	lock, lockErr := lockDir(dir)
	if lockErr != nil && (o.Queue != nil || !errors.Is(lockErr, syscall.EWOULDBLOCK)) {
		return nil, lockErr
	}
	s := &Store{
		now:    `CAST(unixepoch('subsec') * 1000 AS INTEGER)`,
		worker: `attempted_by ->> '$[#-1]'`,
		lock:   lock,
	}
	if s.db, err = openPrivate(path); err != nil {
		lock.Close()
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	s.driver = riversqlite.New(s.db)
	if err = s.migrate(ctx, goose.DialectSQLite3, lockErr == nil); err == nil && lockErr == nil {
		// We hold the lock, so whoever holds a lease has died, and nobody need wait for it.
		_, err = s.db.ExecContext(ctx, `DELETE FROM leases; DELETE FROM river_leader`)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("preparing the database %s: %w", path, err), s.Close())
	}
	if o.Queue == nil {
		lock.Close() // a visitor must not keep a server from starting
		s.lock = nil
	}
	return s, nil
}

func lockDir(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("creating the data directory: %w", err)
	}
	lock, err := os.OpenFile(filepath.Join(dir, "serve.lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fmt.Errorf("locking the data directory: %w", err)
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		lock.Close()
		return nil, fmt.Errorf("another server is using %s: stop it, or give this one its own data directory (%w)", dir, err)
	}
	return lock, nil
}

// openPrivate opens a database that only its owner can read.
// SQLite gives its journal files the mode of the main file.
func openPrivate(path string) (*sql.DB, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(file.Chmod(0o600), file.Close()); err != nil {
		return nil, err
	}
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: "_txlock=immediate" +
		"&_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)" +
		"&_pragma=temp_store(MEMORY)"} // or each insert of several rows makes a file to undo them
	connector, err := sqlite.NewConnector(dsn.String())
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(preparedConnector{connector})
	db.SetMaxOpenConns(1)
	return db, nil
}
