package app

import (
	"context"
	"errors"

	"autonom/app/internal/store"
)

// SetPaused pauses or resumes the work of every process on a database. Deliveries are stored all the same.
func SetPaused(ctx context.Context, db Database, paused bool) error {
	s, err := db.visit(ctx)
	if err != nil {
		return err
	}
	return errors.Join(s.SetPaused(ctx, paused), s.Close())
}

// A Database is PostgreSQL at URL or, if that is empty, SQLite in DataDir.
type Database struct{ URL, DataDir string }

func (db Database) visit(ctx context.Context) (*store.Store, error) {
	return store.Open(ctx, store.Options{URL: db.URL, Dir: db.DataDir})
}
