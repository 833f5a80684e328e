package app

import (
	"context"
	"errors"
	"io/fs"

	"autonom/app/internal/history"
	"autonom/app/internal/store"
)

type (
	// A History reads a server's runs and the local ones.
	History = history.History
	// A Filter picks some of them.
	Filter = history.Filter
)

// OpenHistory opens the history. Where there is nothing yet it is empty, and creates nothing.
func OpenHistory(ctx context.Context, db Database) (*History, error) {
	s, err := db.visit(ctx)
	if err != nil && (!errors.Is(err, store.ErrNoDatabase) || !errors.Is(err, fs.ErrNotExist)) {
		return nil, err
	}
	return history.New(s, db.DataDir), nil
}
