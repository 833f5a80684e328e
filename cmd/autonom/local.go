package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"autonom/app"
	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/loop"
	"autonom/loop/git"
	"autonom/loop/local"
)

const exitCodesHelp = `
The card goes to standard output, and progress to standard error. Exit codes:
0 verified, 1 blocked or an error, 2 usage or bad config, 3 needs review, 4 needs a decision, 5 stopped.`

// localSettings are those of the commands that work on a local repository.
type localSettings struct {
	loopSettings
	repo string
	json bool
	gate bool

	githubURL, githubToken string
}

func (s *localSettings) declare(flags *pflag.FlagSet) {
	s.loopSettings.declare(flags)
	s.declareSandbox(flags)
	flags.StringVar(&s.repo, "repo", ".", "the repository")
	flags.BoolVar(&s.json, "json", false, "print the whole record of the run as JSON, instead of the card")
	declareGitHubURL(flags, &s.githubURL)
	setting(flags, &s.githubToken, "github-token", "GITHUB_TOKEN", "a token with which to read a bump's notes, advisories, actions and CI; without one or a URL, GitHub is not asked")
}

// runner makes the runner, and has job tell its progress.
func (s *localSettings) runner(cmd *cobra.Command, job *loop.Job) (*local.Runner, error) {
	opts, err := s.options()
	if err != nil {
		return nil, err
	}
	opts.Local = true
	if s.githubToken != "" {
		opts.Secrets = append(opts.Secrets, s.githubToken)
	}
	if s.githubToken != "" || s.githubURL != "" {
		if job.Forge, err = app.Forge(s.githubURL, s.githubToken, originOf(cmd.Context(), s.repo)); err != nil {
			return nil, fmt.Errorf("%w: %w", loop.ErrSettings, err)
		}
	}
	start := time.Now()
	job.Progress = func(line string) { cmd.PrintErrf("[%3.0fs] %s\n", time.Since(start).Seconds(), line) }
	return local.New(cmd.Context(), opts)
}

// originOf gives the address of a repository's first remote, or "". The run itself says what is wrong with a directory.
func originOf(ctx context.Context, dir string) string {
	checkout, err := git.OpenCheckout(ctx, dir)
	if err != nil {
		return ""
	}
	remotes, _ := checkout.Remotes(ctx)
	return cmp.Or(remotes...)
}

// print shows a record, if there is one, and returns the command's error.
func (s *localSettings) print(cmd *cobra.Command, rec *evidence.Record, cause error) (err error) {
	switch {
	case rec == nil:
		return cause
	case s.json:
		out := json.NewEncoder(cmd.OutOrStdout())
		out.SetIndent("", "  ")
		err = out.Encode(rec)
	default:
		_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.TrimSpace(card.Render(rec)))
	}
	if err := errors.Join(cause, err); err != nil {
		return err
	}
	if s.gate {
		return tellGate(cmd, rec)
	}
	if rec.Inquiry != nil && rec.Inquiry.Reply != "" {
		return nil
	}
	code, known := verdictExits[rec.Verdict]
	if !known {
		code = exitError
	}
	return exitCode(code)
}
