package gh

// This file answers what a run asks about its dependencies. Every request only reads.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/google/go-github/v88/github"

	"autonom/app/internal/task"
	"autonom/evidence/lazy"
	"autonom/loop/forge"
)

const (
	// maxReleases and maxTags are how many of a repository's releases and tags are read.
	maxReleases, maxTags = 300, 2000
	// sessionLifetime is how long a Forge keeps a token, which GitHub ends after an hour.
	sessionLifetime = 30 * time.Minute
)

var (
	// address matches a repository's host, owner and name in a URL, an scp-like address or a Go module path.
	address  = lazy.Compile(`^(?:[a-z+]+://)?(?:[^/@]+@)?(?:www\.)?([\w.-]+)(?::\d+/|[:/])(\w[\w.-]*)/([\w.-]+?)(?:\.git)?(?:$|[/#?])`)
	fullName = lazy.Compile(`^([\w-]+)/([\w.-]+)$`)
)

// A Forge reads other repositories for one run. It is a forge.Forge, but for CI.
type Forge struct {
	site string
	open func(context.Context) (*Session, error)

	mu      sync.Mutex
	session *Session
	opened  time.Time
}

// LocalForge reads with a person's token, or with none. origin is the address of the run's own repository, if that is known.
func LocalForge(baseURL, token, origin string) (*Forge, error) {
	c, err := newClient(baseURL, nil)
	if err != nil {
		return nil, err
	}
	c.login.Store(new(string)) // A person is no App.
	options := []github.ClientOptionsFunc{github.WithTransport(c.transport)}
	if token != "" {
		options = append(options, github.WithAuthToken(token))
	}
	f, session := &Forge{site: c.site}, &Session{client: c}
	session.repo.Owner, session.repo.Name, _ = f.locate(origin)
	f.open = func(context.Context) (*Session, error) { return session, nil }
	session.api, err = c.api(options...)
	return f, err
}

// Forge reads with a token for repo alone, so nothing of another private repository can reach a card.
func (c *Client) Forge(repo task.Repository) *Forge {
	return &Forge{site: c.site, open: func(ctx context.Context) (*Session, error) { return c.Open(ctx, repo, ToInspect) }}
}

// Session gives the session of the run's own repository.
func (f *Forge) Session(ctx context.Context) (_ *Session, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.session == nil || time.Since(f.opened) > sessionLifetime {
		f.session, err = f.open(ctx)
		f.opened = time.Now()
	}
	return f.session, err
}

// locate reads "owner/name", or an address on this site.
func (f *Forge) locate(source string) (owner, name string, ok bool) {
	if m := fullName.FindStringSubmatch(source); m != nil {
		owner, name = m[1], m[2]
	} else if m := address.FindStringSubmatch(source); m != nil && strings.EqualFold(m[1], f.site) {
		owner, name = m[2], m[3]
	}
	return owner, name, name != "" && !strings.Contains(name, "..")
}

// repositories gives the API, and the parts of a repository's name.
func (f *Forge) repositories(ctx context.Context, repo string) (api *github.RepositoriesService, owner, name string, err error) {
	owner, name, ok := f.locate(repo)
	if !ok {
		return nil, "", "", fs.ErrNotExist
	}
	session, err := f.Session(ctx)
	if err != nil {
		return nil, "", "", err
	}
	return session.api.Repositories, owner, name, nil
}

// forCard leaves out the request's address, which says nothing to a card's reader.
func forCard(err error) error {
	switch {
	case err == nil:
		return nil
	case gone(err):
		return fs.ErrNotExist
	case RetryAfter(err) > 0:
		return errors.New("GitHub's rate limit is used up")
	case status(err) != 0:
		return fmt.Errorf("GitHub answered %d: %s", status(err), Reason(err))
	}
	return err
}

// Releases lists the newest releases. It asks nothing about a source on another site.
func (f *Forge) Releases(ctx context.Context, source string) (found []forge.Release, err error) {
	api, owner, name, err := f.repositories(ctx, source)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	seen := 0
	for release, err := range api.ListReleasesIter(ctx, owner, name, new(fullPages)) {
		if gone(err) {
			break
		}
		if err != nil {
			return found, forCard(err)
		}
		if !release.GetDraft() {
			found = append(found, forge.Release{Tag: release.GetTagName(), Body: release.GetBody(), Published: release.GetPublishedAt().Time})
		}
		seen++
		if seen == maxReleases {
			break
		}
	}
	return found, nil
}

// Tags gives the commit of each tag.
func (f *Forge) Tags(ctx context.Context, repo string) (map[string]string, error) {
	api, owner, name, err := f.repositories(ctx, repo)
	if err != nil {
		return nil, err
	}
	tags := map[string]string{}
	for tag, err := range api.ListTagsIter(ctx, owner, name, new(fullPages)) {
		if err != nil {
			return nil, forCard(err)
		}
		if len(tags) == maxTags {
			return nil, fmt.Errorf("it has more than %d tags", maxTags)
		}
		tags[tag.GetName()] = tag.GetCommit().GetSHA()
	}
	return tags, nil
}

// Holds reports whether rev is in the history of tip.
func (f *Forge) Holds(ctx context.Context, repo, tip, rev string) (bool, error) {
	api, owner, name, err := f.repositories(ctx, repo)
	if err != nil {
		return false, err
	}
	if tip == "" {
		about, _, err := api.Get(ctx, owner, name)
		if err != nil {
			return false, forCard(err)
		}
		tip = "refs/heads/" + about.GetDefaultBranch()
	}
	// Only the first page lists the changed files, which are of no use here.
	comparison, _, err := api.CompareCommits(ctx, owner, name, tip, rev, &github.ListOptions{Page: 2, PerPage: 1})
	if gone(err) { // One of the two does not exist, or they share no history.
		return false, nil
	}
	return comparison.GetStatus() == "behind" || comparison.GetStatus() == "identical", forCard(err)
}

// File reads a file of at most 1 MB, which is GitHub's limit.
func (f *Forge) File(ctx context.Context, repo, rev, file string) ([]byte, error) {
	api, owner, name, err := f.repositories(ctx, repo)
	if err != nil {
		return nil, err
	}
	content, _, _, err := api.GetContents(ctx, owner, name, file, &github.RepositoryContentGetOptions{Ref: rev})
	if err != nil {
		return nil, forCard(err)
	}
	if content == nil { // It is a folder.
		return nil, fs.ErrNotExist
	}
	text, err := content.GetContent()
	return []byte(text), err
}
