// Package githubtest is a stateful stand-in for GitHub on loopback, with real
// git behind it. It hosts one App with one installation, which covers every
// repository.
//
// Methods of [Server] and [Repo] play the people. Each changes state and
// returns once its signed webhook deliveries were attempted. Naming an issue
// that does not exist is a mistake in the story, and panics.
//
// Whatever arrives over HTTP is the App. What autonom promises never to do is
// refused and listed by [Server.Violations], although GitHub would allow it.
// Package conform also checks each exchange against GitHub's API description.
//
// The contents of forks and GraphQL are not modelled.
package githubtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"
)

// Options configure a Server. The zero value works.
type Options struct {
	// Inspect sees each exchange that a REST endpoint answered.
	// An error is recorded as a violation.
	Inspect func(Exchange) error
}

// A Server is one GitHub. Its methods are safe for concurrent use.
type Server struct {
	URL            string // base of the REST API and of clone URLs, with no final slash
	AppID          int64
	InstallationID int64
	PrivateKey     []byte // the App's, as PEM
	WebhookSecret  string

	inspect func(Exchange) error
	dir     string
	started time.Time
	http    *http.Server
	logs    *http.Server
	logsURL string
	ctx     context.Context // ends at Close
	cancel  context.CancelFunc
	busy    sync.WaitGroup

	mu          sync.Mutex // guards all that follows, and every Repo
	changed     chan struct{}
	lastID      int64
	users       map[string]*user
	repos       map[string]*Repo
	formerNames map[string]*Repo
	account     string // the installation's: the first repository's owner
	suspended   time.Time
	limits      limits
	granted     Permissions
	advisories  []Advisory
	tokens      []*token
	faults      []*armedFault
	requests    []Request
	violations  []string
	hook        hook
	logLinks    map[string]string // path to a job's log
	attachments map[string][]byte

	registrations []Registration
}

// Start listens on a free loopback port. The caller must call Close.
func Start(opts Options) (*Server, error) {
	key, err := appKey()
	if err != nil {
		return nil, fmt.Errorf("generating the App's key: %w", err)
	}
	dir, err := os.MkdirTemp("", "githubtest-")
	if err != nil {
		return nil, fmt.Errorf("making a directory for repositories: %w", err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, errors.Join(fmt.Errorf("listening on loopback: %w", err), os.RemoveAll(dir))
	}
	logs, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, errors.Join(fmt.Errorf("listening on loopback: %w", err), listener.Close(), os.RemoveAll(dir))
	}
	s := &Server{
		URL:            "http://" + listener.Addr().String(),
		AppID:          4217,
		InstallationID: 90210,
		PrivateKey:     encodeKey(key),
		WebhookSecret:  rand.Text(),
		inspect:        opts.Inspect,
		dir:            dir,
		started:        time.Now(),
		changed:        make(chan struct{}),
		lastID:         1 << 32, // GitHub's ids do not fit 32 bits
		users:          map[string]*user{},
		repos:          map[string]*Repo{},
		formerNames:    map[string]*Repo{},
		granted:        defaultPermissions(),
		logsURL:        "http://" + logs.Addr().String(),
		logLinks:       map[string]string{},
		attachments:    map[string][]byte{},
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.AddBot(BotLogin)
	s.http = &http.Server{Handler: http.HandlerFunc(s.serve)}
	s.busy.Go(func() { _ = s.http.Serve(listener) }) // ends at Close
	s.logs = &http.Server{Handler: http.HandlerFunc(s.serveLog)}
	s.busy.Go(func() { _ = s.logs.Serve(logs) })
	return s, nil
}

// Close stops the server and removes its repositories.
func (s *Server) Close() error {
	s.locked(s.cancel)
	err := errors.Join(s.http.Close(), s.logs.Close())
	s.busy.Wait()
	return errors.Join(err, os.RemoveAll(s.dir))
}

// WaitFor returns once done holds. It asks again after each request, delivery
// and story verb, so done should depend on this server's state alone.
func (s *Server) WaitFor(ctx context.Context, done func() bool) error {
	for {
		changed := read(s, func() chan struct{} { return s.changed })
		if done() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			requests := s.Requests()
			return fmt.Errorf("waiting on the GitHub stand-in: %w; last requests: %v; violations: %q",
				ctx.Err(), requests[max(0, len(requests)-5):], s.Violations())
		case <-s.ctx.Done():
			return errors.New("waiting on the GitHub stand-in: it was closed")
		}
	}
}

// locked changes state and wakes those who wait.
func (s *Server) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

func read[T any](s *Server, get func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return get()
}

func snapshot[T any](s *Server, list *[]T) []T {
	return read(s, func() []T { return slices.Clone(*list) })
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}
