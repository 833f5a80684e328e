package app

import (
	"context"

	"autonom/app/internal/gh"
	"autonom/loop"
)

// Releases returns a loop.Job's Releases for a local command. It reads the newest 300 releases
// of a source on the GitHub whose API is at githubURL, which is github.com if that is empty.
// A source elsewhere has none, and causes no request.
func Releases(githubURL, token string) func(ctx context.Context, source string) ([]loop.Release, error) {
	return func(ctx context.Context, source string) ([]loop.Release, error) {
		return gh.Releases(ctx, githubURL, token, source)
	}
}
