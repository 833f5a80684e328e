package store

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
)

func TestAKeptStatementGivesWhatAFreshOneWould(t *testing.T) {
	ctx := t.Context()
	db := must(openPrivate(filepath.Join(t.TempDir(), "test.db")))
	defer db.Close()
	tx := must(db.BeginTx(ctx, nil))
	defer func() { must(0, tx.Rollback()) }()
	must(tx.ExecContext(ctx, `CREATE TABLE numbers (n INTEGER PRIMARY KEY); INSERT INTO numbers VALUES (1), (2)`))

	const insert, from = `INSERT INTO numbers VALUES ($1)`, `SELECT n FROM numbers WHERE n >= $1 ORDER BY n`
	if _, err := tx.ExecContext(ctx, insert, 2); err == nil {
		t.Error("a second 2 was stored")
	}
	must(tx.ExecContext(ctx, insert, 3))

	var got []int
	rows := must(tx.QueryContext(ctx, from, 2))
	defer rows.Close()
	for rows.Next() {
		var n int
		must(0, rows.Scan(&n))
		got = append(got, must(query(ctx, tx, one[int], from, n))...)
		for i := range maxStatements + 1 {
			must(tx.ExecContext(ctx, fmt.Sprint("SELECT ", i)))
		}
	}
	must(0, rows.Err())
	if want := []int{2, 3, 3}; !slices.Equal(got, want) {
		t.Errorf("a query nested in itself gave %v, want %v", got, want)
	}
}
