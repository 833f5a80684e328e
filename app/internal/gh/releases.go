package gh

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/google/go-github/v88/github"

	"autonom/app/internal/task"
	"autonom/loop"
)

// maxReleases is how many of a repository's newest releases are read.
const maxReleases = 300

// address matches a repository's host, owner and name in a URL, an scp-like address or a Go module path.
var address = regexp.MustCompile(`^(?:[a-z+]+://)?(?:[\w.-]+@)?(?:www\.)?([\w.-]+)(?::\d+/|[:/])(\w[\w.-]*)/([\w.-]+?)(?:\.git)?(?:$|[/#?])`)

// Releases lists the newest releases of the repository at a dependency's source address, with a person's token.
// It asks nothing about a source on another site.
func Releases(ctx context.Context, baseURL, token, source string) ([]loop.Release, error) {
	c, err := newClient(baseURL, nil)
	if err != nil {
		return nil, err
	}
	return c.releases(ctx, source, func() (*github.Client, error) {
		return c.api(github.WithTransport(c.transport), github.WithAuthToken(token))
	})
}

// Releases does the same with a token for repo alone, so no other private repository's notes can reach a card.
func (c *Client) Releases(ctx context.Context, repo task.Repository, source string) ([]loop.Release, error) {
	return c.releases(ctx, source, func() (*github.Client, error) {
		session, err := c.Open(ctx, repo, ToRead)
		if err != nil {
			return nil, err
		}
		return session.api, nil
	})
}

func (c *Client) releases(ctx context.Context, source string, open func() (*github.Client, error)) (found []loop.Release, err error) {
	m := address.FindStringSubmatch(source)
	if m == nil || !strings.EqualFold(m[1], c.site) || strings.Contains(m[3], "..") {
		return nil, nil
	}
	api, err := open()
	if err != nil {
		return nil, err
	}
	seen := 0
	for release, err := range api.Repositories.ListReleasesIter(ctx, m[2], m[3], &github.ListOptions{PerPage: 100}) {
		if gone(err) {
			break
		}
		if err != nil {
			return found, fmt.Errorf("reading the releases of %s/%s: %w", m[2], m[3], err)
		}
		if !release.GetDraft() {
			found = append(found, loop.Release{Tag: release.GetTagName(), Body: release.GetBody()})
		}
		if seen++; seen == maxReleases {
			break
		}
	}
	return found, nil
}
