package main

import (
	"testing"

	"autonom/evidence/lazy"
)

func TestEveryPatternCompiles(t *testing.T) {
	if len(lazy.Declared()) == 0 {
		t.Fatal("no pattern is declared")
	}
	for _, r := range lazy.Declared() {
		r.MatchString("") // panics with the pattern and its fault
	}
}
