// Package server hosts the App as a long-lived process: it takes webhooks, serves its health and the viewer, and works the queue.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"

	"autonom/app/internal/gh"
	"autonom/app/internal/history"
	"autonom/app/internal/intake"
	"autonom/app/internal/store"
	"autonom/app/internal/viewer"
	"autonom/app/internal/worker"
	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/evidence/redact"
)

// A Server serves one GitHub App.
type Server struct {
	opts   Options
	log    *slog.Logger
	worker *worker.Worker
}

// New opens the App's database, which stays open until Serve returns. It does not contact GitHub.
func New(ctx context.Context, opts Options) (*Server, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	if opts.Runner == nil {
		return nil, errors.New("there is no runner: set Options.Runner")
	}
	client, err := gh.New(opts.GitHubURL, opts.AppID, opts.PrivateKey, store.Held)
	if err != nil {
		return nil, err
	}
	opts = opts.withDefaults()
	s := &Server{opts: opts, log: cmp.Or(opts.Log, slog.Default())}
	s.worker, err = worker.Open(ctx, worker.Config{
		Database:     store.Options{URL: opts.DatabaseURL, Dir: opts.DataDir, Slots: opts.Workers, Lease: opts.Lease},
		GitHub:       client,
		Runner:       opts.Runner,
		Redactor:     redact.New(opts.WebhookSecret, string(opts.PrivateKey)),
		Log:          s.log,
		Render:       s.render,
		Sweep:        opts.Sweep,
		Drain:        opts.Drain,
		DailyCostUSD: opts.DailyCostUSD,
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// render gives a record's card. Its link follows from the record alone, so every process writes the same text.
func (s *Server) render(rec *evidence.Record) string {
	if s.opts.ViewerURL == "" || rec.Ended.IsZero() {
		return card.Render(rec)
	}
	expires := rec.Ended.Add(viewer.LinkLifetime)
	return card.RenderLinked(rec, s.opts.viewerAccess().Link(rec.ID, expires), expires)
}

// Serve answers requests on l and works the queue until ctx ends. It then takes no more
// work, gives the runs in progress time to end, suspends the rest, and closes l and the
// database. What is left over goes on in another process. A Server serves once. A worker may have no l.
func (s *Server) Serve(ctx context.Context, l net.Listener) (err error) {
	defer func() { err = errors.Join(err, s.worker.Store.Close()) }()
	server := &http.Server{
		Handler:      s.routes(),
		ReadTimeout:  intake.ReadTimeout,
		WriteTimeout: 2 * intake.ReadTimeout,
		ErrorLog:     slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	served := make(chan error, 1)
	if l != nil {
		go func() { served <- server.Serve(l) }()
	}
	defer func() {
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), worker.LastGrace)
		defer cancel()
		if server.Shutdown(grace) != nil {
			server.Close()
		}
	}()
	if err := s.worker.Start(ctx); err != nil {
		return err
	}
	switch {
	case !s.opts.Worker:
		s.log.Info("waiting for webhooks", "address", l.Addr().String())
	case l != nil:
		s.log.Info("waiting for work", "address", l.Addr().String())
	default:
		s.log.Info("waiting for work")
	}
	select {
	case <-ctx.Done():
	case err = <-served:
	}
	return errors.Join(err, s.worker.Stop(ctx))
}

func (s *Server) routes() http.Handler {
	mux, w := http.NewServeMux(), s.worker
	if !s.opts.Worker {
		mux.Handle("POST /webhook", intake.Webhook(s.opts.WebhookSecret, w.Store, &w.Burst, w.Metrics, s.log))
		viewer.Mount(mux, s.opts.viewerAccess(), history.New(w.Store, s.opts.DataDir), s.log)
	}
	mux.HandleFunc("GET /healthz", s.health)
	mux.HandleFunc("GET /readyz", s.ready)
	mux.Handle("GET /metrics", w.Metrics.Handler(w.Store, w.Paused))
	return mux
}

// health says whether a delivery could be stored. GitHub's own state has no part in it.
func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	if err := s.worker.Store.Ping(r.Context()); err != nil {
		http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// ready says whether deliveries should be sent here. A paused server still stores them.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	if s.worker.Draining() {
		http.Error(w, "draining", http.StatusServiceUnavailable)
		return
	}
	s.health(w, r)
}
