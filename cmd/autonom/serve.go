package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"

	"github.com/spf13/cobra"

	"autonom/app"
	"autonom/loop"
)

// appSettings are the settings of the GitHub App.
type appSettings struct {
	loopSettings
	app     app.Options
	keyFile string
}

func serveCommand() *cobra.Command {
	var s appSettings
	listen := "127.0.0.1:8080"
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Run the GitHub App",
		Long:    "Answer GitHub's webhooks on POST /webhook, and turn labelled issues into draft pull requests.\nAlso serves GET /healthz and GET /metrics.",
		Example: "  AUTONOM_APP_ID=12345 AUTONOM_PRIVATE_KEY_FILE=app.pem AUTONOM_WEBHOOK_SECRET=… autonom serve --listen :8080",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts, err := s.appOptions(cmd)
			if err != nil {
				return err
			}
			listener, err := net.Listen("tcp", listen)
			if err != nil {
				return fmt.Errorf("%w; choose another address with --listen", err)
			}
			defer listener.Close()
			server, err := app.New(cmd.Context(), opts)
			if err != nil {
				return err
			}
			return server.Serve(cmd.Context(), listener)
		},
	}
	flags := cmd.Flags()
	s.declare(flags)
	s.declareBuilder(flags)
	setting(flags, &listen, "listen", "AUTONOM_LISTEN", "the address to listen on")
	setting(flags, &s.keyFile, "private-key-file", "AUTONOM_PRIVATE_KEY_FILE", "the App's private key, as PEM")
	setting(flags, &s.app.WebhookSecret, "webhook-secret", "AUTONOM_WEBHOOK_SECRET", "the App's webhook secret")
	setting(flags, &s.app.GitHubURL, "github-url", "AUTONOM_GITHUB_URL", "the REST API's base URL (default: github.com's)")
	flags.Int64Var(&s.app.AppID, "app-id", 0, "the App's ID")
	fromEnv(flags, "app-id", "AUTONOM_APP_ID")
	flags.IntVar(&s.app.Workers, "workers", 2, "how many runs go on at once")
	fromEnv(flags, "workers", "AUTONOM_WORKERS")
	return cmd
}

func (s *appSettings) appOptions(cmd *cobra.Command) (app.Options, error) {
	opts := s.app
	loopOpts, err := s.options()
	if err != nil {
		return opts, err
	}
	opts.DataDir, opts.Log = loopOpts.DataDir, slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	if s.keyFile != "" {
		opts.PrivateKey, err = os.ReadFile(s.keyFile)
	}
	if err := errors.Join(err, opts.Validate()); err != nil {
		return opts, usageError{err}
	}
	loopOpts.Secrets = append(loopOpts.Secrets, opts.WebhookSecret, string(opts.PrivateKey))
	loopOpts.Hide = []string{s.keyFile}
	opts.Runner, err = loop.New(cmd.Context(), loopOpts)
	return opts, err
}
