package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"autonom/app/server"
	"autonom/app/setup"
	"autonom/loop"
)

func (s *appSettings) declareCredentials(flags *pflag.FlagSet) {
	declareAppFile(flags, &s.appFile)
	flags.Int64Var(&s.app.AppID, "app-id", 0, "the App's ID")
	fromEnv(flags, "app-id", "AUTONOM_APP_ID")
	setting(flags, &s.keyFile, "private-key-file", "AUTONOM_PRIVATE_KEY_FILE", "the App's private key, as PEM")
	declareGitHubURL(flags, &s.app.GitHubURL)
	if !s.app.Worker {
		setting(flags, &s.app.WebhookSecret, "webhook-secret", "AUTONOM_WEBHOOK_SECRET", "the App's webhook secret")
	}
}

func declareGitHubURL(flags *pflag.FlagSet, url *string) {
	setting(flags, url, "github-url", "AUTONOM_GITHUB_URL", "the REST API's base URL (default: github.com's)")
}

func declareAppFile(flags *pflag.FlagSet, file *string) {
	setting(flags, file, "app-file", "AUTONOM_APP_FILE", "the App's credentials, as autonom setup saves them (default: in the data directory)")
}

// findApp completes opts from the key file and from what `autonom setup` saved, and keeps all of that from every sandbox.
// Either file's name may be empty. It leaves opts.AppID at 0 if no App is configured.
func findApp(opts *server.Options, loopOpts *loop.Options, appFile, keyFile string) (err error) {
	if keyFile != "" {
		if opts.PrivateKey, err = os.ReadFile(keyFile); err != nil {
			return usageError{fmt.Errorf("reading the App's private key: %w", err)}
		}
	}
	file := cmp.Or(appFile, setup.DefaultFile(loopOpts.DataDir))
	saved, err := setup.Load(file)
	otherGitHub := opts.GitHubURL != "" && !strings.EqualFold(strings.TrimRight(opts.GitHubURL, "/"), saved.GitHubURL)
	switch {
	case errors.Is(err, fs.ErrNotExist) && appFile == "":
	case errors.Is(err, fs.ErrNotExist):
		return usageError{fmt.Errorf("%w; `autonom setup` creates them", err)}
	case err != nil:
		return usageError{err}
	case opts.AppID == 0 && otherGitHub:
		return usageError{fmt.Errorf("the App in %s belongs to %s: unset AUTONOM_GITHUB_URL, or name another App", file, saved.GitHubURL)}
	case opts.AppID == 0, opts.AppID == saved.AppID && !otherGitHub: // two Apps' credentials are never mixed
		opts.AppID, opts.GitHubURL, opts.WebhookSecret = saved.AppID, saved.GitHubURL, cmp.Or(opts.WebhookSecret, saved.WebhookSecret)
		if keyFile == "" {
			opts.PrivateKey = []byte(saved.PrivateKey)
		}
	}
	loopOpts.Secrets = append(loopOpts.Secrets, opts.WebhookSecret, opts.ViewerToken, string(opts.PrivateKey), saved.WebhookSecret, saved.PrivateKey)
	loopOpts.Hide = append(loopOpts.Hide, keyFile, file)
	return nil
}
