package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"autonom/app/server"
	"autonom/loop"
)

// appSettings are the settings of the GitHub App.
type appSettings struct {
	loopSettings
	app       server.Options
	appFile   string
	keyFile   string
	listen    string
	logFormat string
}

func serveCommand() *cobra.Command {
	s := &appSettings{listen: "127.0.0.1:8080"}
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Run the GitHub App",
		Long:    "Answer GitHub's webhooks on POST /webhook, and turn labelled issues into draft pull requests.\nAlso serves GET /healthz, /readyz and /metrics.",
		Example: "  autonom serve  # as the App that `autonom setup` saved\n  AUTONOM_APP_ID=12345 AUTONOM_PRIVATE_KEY_FILE=app.pem AUTONOM_WEBHOOK_SECRET=… autonom serve --listen :8080",
		Args:    cobra.NoArgs,
		RunE:    s.serve,
	}
	s.declareApp(cmd.Flags())
	setting(cmd.Flags(), &s.listen, "listen", "AUTONOM_LISTEN", "the address to listen on")
	setting(cmd.Flags(), &s.app.ViewerToken, "viewer-token", "AUTONOM_VIEWER_TOKEN", "opens the run viewer at /runs; at least 20 characters (default: closed)")
	return cmd
}

func workerCommand() *cobra.Command {
	s := &appSettings{app: server.Options{Worker: true}}
	cmd := &cobra.Command{
		Use:     "worker",
		Short:   "Do the App's work on one more machine",
		Long:    "Take work from the PostgreSQL database that `autonom serve` uses. A worker gets no webhooks, and shares no disk.",
		Example: "  AUTONOM_DATABASE_URL=postgres://autonom@db/autonom AUTONOM_APP_ID=12345 AUTONOM_PRIVATE_KEY_FILE=app.pem autonom worker",
		Args:    cobra.NoArgs,
		RunE:    s.serve,
	}
	s.declareApp(cmd.Flags())
	setting(cmd.Flags(), &s.listen, "listen", "AUTONOM_WORKER_LISTEN", "an address for /healthz, /readyz and /metrics (default: none)")
	return cmd
}

func (s *appSettings) declareApp(flags *pflag.FlagSet) {
	s.declare(flags)
	s.declareBuilder(flags)
	declareDatabase(flags, &s.app.DatabaseURL)
	s.logFormat = "text"
	setting(flags, &s.logFormat, "log-format", "AUTONOM_LOG_FORMAT", "text or json")
	s.declareCredentials(flags)
	setting(flags, &s.app.ViewerURL, "viewer-url", "AUTONOM_VIEWER_URL", "the server's public address; each card then links to its run, for anyone who can read the card")
	flags.IntVar(&s.app.Workers, "workers", server.DefaultWorkers, "how many runs go on at once")
	flags.Float64Var(&s.app.DailyCostUSD, "daily-cost-usd", 0, "model spend of all repositories in a UTC day (default: only their own limits)")
	flags.DurationVar(&s.app.Sweep, "sweep", server.DefaultSweep, "time between two looks for missed events")
	flags.DurationVar(&s.app.Lease, "lease", server.DefaultLease, "how long a process may be unresponsive before another takes over its runs")
	flags.DurationVar(&s.app.Drain, "drain", server.DefaultDrain, "how long runs may go on after SIGTERM, before they are suspended")
	for name, variable := range map[string]string{
		"workers": "AUTONOM_WORKERS", "daily-cost-usd": "AUTONOM_DAILY_COST_USD",
		"sweep": "AUTONOM_SWEEP", "lease": "AUTONOM_LEASE", "drain": "AUTONOM_DRAIN",
	} {
		fromEnv(flags, name, variable)
	}
}

func declareDatabase(flags *pflag.FlagSet, url *string) {
	setting(flags, url, "database-url", "AUTONOM_DATABASE_URL", "PostgreSQL's URL (default: SQLite in the data directory)")
}

func (s *appSettings) serve(cmd *cobra.Command, _ []string) error {
	opts, err := s.appOptions(cmd)
	if err != nil {
		return err
	}
	var listener net.Listener
	if s.listen != "" || !opts.Worker {
		if listener, err = net.Listen("tcp", s.listen); err != nil {
			return fmt.Errorf("%w; choose another address with --listen", err)
		}
		defer listener.Close()
	}
	srv, err := server.New(cmd.Context(), opts)
	if err != nil {
		return err
	}
	return srv.Serve(cmd.Context(), listener)
}

func (s *appSettings) appOptions(cmd *cobra.Command) (server.Options, error) {
	opts := s.app
	loopOpts, err := s.options()
	if err != nil {
		return opts, err
	}
	opts.DataDir = loopOpts.DataDir
	switch s.logFormat {
	case "text":
		opts.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	case "json":
		opts.Log = slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
	default:
		return opts, usageError{fmt.Errorf("--log-format is text or json, not %q", s.logFormat)}
	}
	if opts.Workers == 0 {
		return opts, usageError{errors.New("every process does work, so --workers is at least 1; `autonom pause` stops all runs")}
	}
	if err := findApp(&opts, &loopOpts, s.appFile, s.keyFile); err != nil {
		return opts, err
	}
	if opts.AppID == 0 && len(opts.PrivateKey) == 0 {
		return opts, usageError{errors.New("there is no App in " + opts.DataDir + ": create one with `autonom setup`, " +
			"or set AUTONOM_APP_ID, AUTONOM_PRIVATE_KEY_FILE and AUTONOM_WEBHOOK_SECRET")}
	}
	if err := opts.Validate(); err != nil {
		return opts, usageError{err}
	}
	opts.Runner, err = loop.New(cmd.Context(), loopOpts)
	return opts, err
}
