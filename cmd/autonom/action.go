package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"autonom/app/action"
	"autonom/evidence"
	"autonom/evidence/annotate"
	"autonom/evidence/card"
	"autonom/loop"
)

// maxSummary is how many cards fit in a job's summary, which GitHub bounds at 1 MiB.
const maxSummary = 15

type actionSettings struct {
	loopSettings
	job         action.Job
	eventFile   string
	verify      bool
	gate        bool
	annotations string
}

func actionCommand() *cobra.Command {
	var s actionSettings
	cmd := &cobra.Command{
		Use:   "action",
		Short: "Do the App's work in a job of GitHub Actions, with no server",
		Long: `Handle the job's event, and all else that the repository is waiting for. The cards go to the job's
summary too. It exits 1 if a run was blocked or not published, and 0 whatever else the verdicts are.

With --verify, judge the event's pull request instead, and exit as autonom verify does.`,
		Example: "  GITHUB_TOKEN=… ANTHROPIC_API_KEY=… autonom action\n  GITHUB_TOKEN=… autonom action --verify",
		Args:    cobra.NoArgs,
		RunE:    s.act,
	}
	flags := cmd.Flags()
	s.declare(flags)
	s.declareBuilder(flags)
	flags.BoolVar(&s.verify, "verify", false, "judge the event's pull request into the job's summary, and write nothing")
	flags.BoolVar(&s.gate, "gate", false, "with --verify, exit 0 unless something is wrong")
	flags.StringVar(&s.annotations, "annotations", "", "with --verify, add to this `file` the workflow commands that mark what fails the gate")
	setting(flags, &s.job.Token, "github-token", "GITHUB_TOKEN", "the job's token; prefer the variable, since others can list flags")
	setting(flags, &s.job.Login, "bot-login", "AUTONOM_BOT_LOGIN", "the token's account, if it is an App's (default: github-actions[bot])")
	setting(flags, &s.job.GitHubURL, "github-url", "AUTONOM_GITHUB_URL", "the REST API's base URL (default: the job's own)")
	setting(flags, &s.job.Repository, "repository", "GITHUB_REPOSITORY", "the repository, as owner/name")
	setting(flags, &s.job.Event, "event-name", "GITHUB_EVENT_NAME", "the event's name")
	setting(flags, &s.eventFile, "event-path", "GITHUB_EVENT_PATH", "the file that holds the event")
	return cmd
}

func (s *actionSettings) act(cmd *cobra.Command, _ []string) error {
	job, err := s.newJob(cmd)
	if err != nil {
		return err
	}
	if s.verify {
		rec, notes, err := action.VerifyPull(cmd.Context(), job)
		if err != nil {
			return err
		}
		err = errors.Join(
			summarise(cmd, rec),
			appendTo(os.Getenv("GITHUB_STEP_SUMMARY"), strings.Join(notes, "\n\n")),
			appendTo(s.annotations, annotate.Commands(annotate.List(rec))),
		)
		if err != nil {
			return err
		}
		if s.gate {
			return gateExit(rec)
		}
		return exitCode(verdictExits[rec.Verdict])
	}
	records, err := action.Act(cmd.Context(), job)
	err = errors.Join(err, summarise(cmd, records...))
	for _, rec := range records {
		problem := rec.Publication.Problem
		if problem == nil && rec.Verdict == evidence.Blocked {
			problem = rec.Problem
		}
		if problem != nil {
			err = errors.Join(err, fmt.Errorf("run %s: %s", rec.ID, card.Text(problem.What+" "+problem.Next)))
		}
	}
	return err
}

func (s *actionSettings) newJob(cmd *cobra.Command) (action.Job, error) {
	job := s.job
	switch {
	case job.Event == "" || s.eventFile == "" || !strings.Contains(job.Repository, "/"):
		return job, usageError{errors.New("this is no job of GitHub Actions: GITHUB_REPOSITORY, GITHUB_EVENT_NAME and GITHUB_EVENT_PATH must be set. For a workflow, run `autonom init --workflow`")}
	case job.Token == "":
		return job, usageError{errors.New("there is no token: give the step `GITHUB_TOKEN: ${{ github.token }}` under env")}
	}
	opts, err := s.options()
	if err != nil {
		return job, err
	}
	if job.Payload, err = os.ReadFile(s.eventFile); err != nil {
		return job, usageError{err}
	}
	if job.GitHubURL == "" {
		job.GitHubURL = os.Getenv("GITHUB_API_URL")
	}
	attempt := os.Getenv("GITHUB_RUN_ATTEMPT")
	job.Rerun = attempt != "" && attempt != "1"
	// Dependabot's jobs do not get the repository's secrets.
	job.NoModel = opts.BuilderCmd == "" && opts.AnthropicKey == "" && opts.OpenAIKey == ""
	opts.NoBuilder, opts.Secrets = job.NoModel, append(opts.Secrets, job.Token)
	job.DataDir, job.Log = opts.DataDir, slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	job.Redactor = opts.Redactor()
	job.Runner, err = loop.New(cmd.Context(), opts)
	return job, err
}

// summarise adds cards to the job's summary, and sets the step's output to the last one's verdict.
// They stay out of the job's log, where the runner would obey a line of theirs that starts with two colons.
func summarise(cmd *cobra.Command, records ...*evidence.Record) error {
	var cards, verdict string
	for i, rec := range records {
		if !rec.Idle && rec.Inquiry == nil && len(records)-i <= maxSummary {
			cards, verdict = cards+card.Render(rec)+"\n", "verdict="+string(rec.Verdict)+"\n"
			title, _ := card.Summary(rec)
			fmt.Fprintf(cmd.OutOrStdout(), "Run %s: %s\n", rec.ID, title)
		}
	}
	return errors.Join(appendTo(os.Getenv("GITHUB_STEP_SUMMARY"), cards), appendTo(os.Getenv("GITHUB_OUTPUT"), verdict))
}

func appendTo(name, text string) error {
	if name == "" || text == "" {
		return nil
	}
	file, err := os.OpenFile(name, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
