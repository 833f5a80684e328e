// Package forge says what a run may ask of the site that hosts its repository.
//
// Whoever starts a run supplies the answers and holds the token. Every question only reads, and every answer is untrusted.
package forge

import (
	"context"
	"time"

	"autonom/evidence"
)

// A Forge answers for one run. A repo is "owner/name" on the same site.
type Forge interface {
	// Releases finds the release notes of a repo, or of the project at a dependency's source address.
	Releases(ctx context.Context, source string) ([]Release, error)
	// Tags gives the commit of each tag. A repo that cannot be seen gives fs.ErrNotExist.
	Tags(ctx context.Context, repo string) (map[string]string, error)
	// Holds reports whether rev is in the history of tip. Each is a commit or a full ref, and an empty tip is the default branch.
	Holds(ctx context.Context, repo, tip, rev string) (bool, error)
	// File reads a file at a commit or a full ref. A missing one gives fs.ErrNotExist.
	File(ctx context.Context, repo, rev, file string) ([]byte, error)
	// CI sets the CI of a commit of the run's own repository against that of its base.
	CI(ctx context.Context, base, commit string) (*evidence.CI, error)
	// Advisories lists those that affect any of the packages, each of which is "name@version".
	Advisories(ctx context.Context, ecosystem string, packages []string) ([]evidence.Advisory, error)
}

// A Release is the notes of one version.
type Release struct {
	Tag, Body string
	Published time.Time
}
