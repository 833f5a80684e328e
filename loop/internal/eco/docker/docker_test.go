package docker

import (
	"strings"
	"testing"
)

func TestWhatMoved(t *testing.T) {
	for move, want := range map[[2]string]string{
		{"3.20@sha256:aa", "3.20@sha256:bb"}: "only its digest",
		{"3.20@sha256:aa", "3.21"}:           "no longer pinned",
		{"20-slim", "22-slim"}:               "new major",
		{"1.22-bullseye", "1.22-bookworm"}:   "variant",
		{"1.9-alpine", "1.10-alpine"}:        "within its major",
		{"1.10", "1.9"}:                      "older",
	} {
		if got := whatMoved(move[0], move[1]); !strings.Contains(got, want) {
			t.Errorf("%v: got %q, want %q", move, got, want)
		}
	}
}
