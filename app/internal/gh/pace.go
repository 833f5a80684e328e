package gh

// This file keeps one process within an installation's rate limits.

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"autonom/evidence/lazy"

	"github.com/google/go-github/v88/github"
)

const (
	// GitHub takes 80 writes of content in a minute, and asks for a second between them.
	writeBurst, writeInterval = 20, time.Second
	// maxLimitWait bounds the wait that doubles while GitHub names no time.
	maxLimitWait = 16 * time.Minute
)

// A limitError is a request that was not sent, because GitHub has asked for a wait.
type limitError struct{ until time.Time }

func (e limitError) Error() string {
	return fmt.Sprintf("GitHub's rate limit lasts until %s", e.until.UTC().Format(time.TimeOnly))
}

// A pace is the transport of one installation's tokens.
type pace struct {
	next http.RoundTripper

	mu      sync.Mutex
	until   time.Time // no request before this
	strikes int       // limits in a row that named no time
	written time.Time // when the writes so far would have ended, at one to a writeInterval
}

func (c *Client) paceOf(installation int64) *pace {
	p, _ := c.paces.LoadOrStore(installation, &pace{next: c.transport})
	return p.(*pace)
}

func (p *pace) limited() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Now().Before(p.until) {
		return limitError{p.until}
	}
	return nil
}

// explained matches the 403s that name a lasting cause.
var explained = lazy.Compile(`(?i)not accessible|not permitted|permission|archived|locked|suspended|disabled|violation|upgrade`)

// RoundTrip sends a request again, twice at most, after a 403 that names no cause. GitHub gives those for passing faults too.
func (p *pace) RoundTrip(req *http.Request) (*http.Response, error) {
	for _, pause := range []time.Duration{time.Second, 2 * time.Second} {
		resp, err := p.send(req)
		repeatable := req.Body == nil || req.GetBody != nil
		if err != nil || resp.StatusCode != http.StatusForbidden || !repeatable || explained.Match(peek(resp)) {
			return resp, err
		}
		resp.Body.Close()
		select {
		case <-req.Context().Done():
			return nil, req.Context().Err()
		case <-time.After(pause):
		}
		req = req.Clone(req.Context())
		if req.GetBody != nil {
			if req.Body, err = req.GetBody(); err != nil {
				return nil, err
			}
		}
	}
	return p.send(req)
}

// peek reads the body of an error, which is in memory, and leaves it there.
func peek(resp *http.Response) []byte {
	body, _ := io.ReadAll(resp.Body)
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return body
}

func (p *pace) send(req *http.Request) (*http.Response, error) {
	err := p.limited()
	if err == nil && req.Method != http.MethodGet && !strings.Contains(req.URL.Path, "/git/") {
		err = p.awaitTurn(req.Context())
	}
	if err != nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, err
	}
	resp, err := p.next.RoundTrip(req)
	if err == nil {
		err = p.note(resp)
	}
	if err != nil {
		return nil, err
	}
	return resp, nil
}

func (p *pace) awaitTurn(ctx context.Context) error {
	p.mu.Lock()
	if now := time.Now(); p.written.Before(now) {
		p.written = now
	}
	p.written = p.written.Add(writeInterval)
	wait := time.Until(p.written) - writeBurst*writeInterval
	p.mu.Unlock()
	if wait <= 0 {
		return nil
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		return p.limited()
	}
}

// note turns an answer that is a rate limit into an error, and holds back every request until it is over.
func (p *pace) note(resp *http.Response) error {
	var wait time.Duration
	if resp.StatusCode == http.StatusForbidden || resp.StatusCode == http.StatusTooManyRequests {
		body, err := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
		resp.Body.Close()
		if err != nil {
			return err
		}
		resp.Body = io.NopCloser(bytes.NewReader(body))
		wait = RetryAfter(github.CheckResponse(resp))
		resp.Body = io.NopCloser(bytes.NewReader(body))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if wait == 0 {
		p.strikes = 0
		return nil
	}
	if wait == unstated {
		wait, p.strikes = min(wait<<p.strikes, maxLimitWait), min(p.strikes+1, 10)
	}
	p.until = time.Now().Add(wait)
	return limitError{p.until}
}
