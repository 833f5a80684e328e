// Package demo shows a labelled issue or a dependency bump becoming a draft pull request, with no account or key.
//
// The server, queue, sandbox and loop are the real ones. GitHub is a stand-in
// on loopback, and a script takes the place of the coding agent.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"
	"time"

	"autonom/app/githubtest"
	"autonom/app/server"
	"autonom/loop"
)

// timeLimit bounds the demo, with room to compile the standard library on a slow machine.
const timeLimit = 10 * time.Minute

const intro = `This is autonom's real server, queue, sandbox and loop, on a small sample repository.
Stand-ins: GitHub is a local imitation, and the builder is a shell script. No model is called,
and the script wrote what the card quotes as "Model".
`

// Options configure the demo.
type Options struct {
	// Bump plays a dependency bump in place of the issue. While it does, this
	// process's GOPROXY, GONOPROXY and GOSUMDB name a registry on loopback.
	Bump     bool
	CacheDir string    // keeps build caches from one demo to the next
	Stdout   io.Writer // gets the draft's card, and nothing else
	Stderr   io.Writer // gets the explanation and the progress
}

// Run plays the demo in a temporary directory, which it removes.
// It fails unless the story ends in the draft that it should.
func Run(ctx context.Context, opts Options) (err error) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	log := slog.New(newNarrator(opts.Stderr))
	log.Info(intro)
	story, err := loadStory(opts.Bump)
	if err != nil {
		return err
	}
	if opts.Bump {
		stop, err := story.serveModules()
		if err != nil {
			return err
		}
		defer stop()
	}
	dir, err := os.MkdirTemp("", "autonom-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	runner, err := newRunner(ctx, log, loop.Options{DataDir: dir, CacheDir: opts.CacheDir, BuilderCmd: story.builder})
	if err != nil {
		return err
	}
	hub, err := githubtest.Start(githubtest.Options{})
	if err != nil {
		return err
	}
	defer hub.Close()
	stop, err := serve(ctx, hub, server.Options{DataDir: dir, Runner: runner, Log: log})
	if err != nil {
		return err
	}
	draft, err := story.play(ctx, hub, log)
	if err := errors.Join(err, stop()); err != nil {
		return err
	}
	log.Info(fmt.Sprintf("Draft pull request #%d is open, from %s. This is its description.\n", draft.Number, draft.Head))
	card := draft.Body
	if _, err := fmt.Fprintln(opts.Stdout, strings.TrimSpace(card)); err != nil {
		return err
	}
	if !strings.Contains(card, "\n**"+story.verdict) {
		return fmt.Errorf("the demo did not end in %q: the card's HANDOFF says why", story.verdict)
	}
	return nil
}

// newRunner falls back to no sandbox, which is safe only because the sample is our own code.
func newRunner(ctx context.Context, log *slog.Logger, opts loop.Options) (*loop.Runner, error) {
	runner, err := loop.New(ctx, opts)
	if !errors.Is(err, loop.ErrNoSandbox) {
		return runner, err
	}
	log.Info(fmt.Sprintf("There is no working sandbox here, so the demo runs its own sample without one. A real run would refuse.\n%v\n", err))
	opts.Unsandboxed = true
	return loop.New(ctx, opts)
}

// serve starts the App on loopback and points the stand-in's webhook at it.
func serve(ctx context.Context, hub *githubtest.Server, opts server.Options) (stop func() error, err error) {
	opts.AppID, opts.PrivateKey, opts.WebhookSecret, opts.GitHubURL = hub.AppID, hub.PrivateKey, hub.WebhookSecret, hub.URL
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	srv, err := server.New(ctx, opts)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	hub.SetWebhookURL("http://" + listener.Addr().String() + "/webhook")
	ctx, cancel := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() { served <- srv.Serve(ctx, listener) }()
	return func() error {
		cancel()
		return <-served
	}, nil
}
