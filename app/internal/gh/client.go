// Package gh is the part of GitHub that autonom uses.
//
// It has no way to merge, approve or mark ready, and its transport refuses any
// request that is not on a short list. Tokens cover one repository and live in memory only.
package gh

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v88/github"
)

// requestTimeout bounds one request. GitHub itself gives up after 10 seconds of processing.
const requestTimeout = 30 * time.Second

// A Client acts as one GitHub App.
type Client struct {
	base      string
	site      string // the host in the addresses of its repositories
	transport http.RoundTripper
	app       *github.Client
	login     atomic.Pointer[string]
	job       *job // set in place of app
	// paces and surveys are by installation.
	paces, surveys sync.Map
	// defaults are by owner.
	defaults sync.Map
}

// New returns the client of an App. It sends no request. An empty baseURL means github.com.
// guard, if set, may refuse each write at the last moment.
func New(baseURL string, appID int64, privateKey []byte, guard func(context.Context) error) (*Client, error) {
	c, err := newClient(baseURL, guard)
	if err != nil {
		return nil, err
	}
	signed, err := ghinstallation.NewAppsTransport(c.transport, appID, privateKey)
	if err != nil {
		return nil, fmt.Errorf("the App's private key is not usable: set AUTONOM_PRIVATE_KEY_FILE to the .pem file from the App's settings page (%w)", err)
	}
	c.app, err = c.api(github.WithTransport(signed))
	return c, err
}

func newClient(baseURL string, guard func(context.Context) error) (*Client, error) {
	if baseURL == "" {
		baseURL = "https://api.github.com"
	}
	base, err := url.Parse(strings.TrimRight(baseURL, "/") + "/")
	if err != nil || base.Host == "" || base.User != nil || base.RawQuery != "" || (base.Scheme != "https" && base.Scheme != "http") {
		return nil, errors.New("the GitHub URL is not usable: set AUTONOM_GITHUB_URL to the REST API's base, such as https://HOST/api/v3")
	}
	c := &Client{base: base.String(), site: strings.TrimPrefix(base.Hostname(), "api.")}
	c.transport = &allowList{base: base, next: http.DefaultTransport, self: &c.login, guard: guard}
	return c, nil
}

func (c *Client) api(auth ...github.ClientOptionsFunc) (*github.Client, error) {
	return github.NewClient(append(auth,
		github.WithURLs(&c.base, &c.base), github.WithUserAgent("autonom"), github.WithTimeout(requestTimeout))...)
}

// Login returns the name of the App's own account, such as "autonom[bot]".
func (c *Client) Login(ctx context.Context) (string, error) {
	if login := c.login.Load(); login != nil {
		return *login, nil
	}
	app, _, err := c.app.Apps.Get(ctx, "")
	if err != nil {
		return "", fmt.Errorf("asking for the App's name: %w", err)
	}
	login := app.GetSlug() + "[bot]"
	c.login.Store(&login)
	return login, nil
}
