package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"autonom/app"
	"autonom/evidence/lazy"
	"autonom/loop/doctor"
	"autonom/loop/git"
)

type doctorSettings struct {
	appSettings
	repo, githubRepo string
}

func doctorCommand() *cobra.Command {
	var s doctorSettings
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Try everything that a run needs, with no model spend",
		Long: `Try the sandbox, the config, the dependencies, the checks on HEAD and the builder. With an App, also try its
credentials, permissions and events, the default branch's protection, and the secrets in your workflows.
It writes nothing to the repository or to GitHub.

Exit codes: 0 runs can work, even with warnings; 1 a run could not work; 2 usage or bad config.`,
		Example: `  autonom doctor
  autonom doctor --repo ~/till --builder-cmd ./my-agent
  AUTONOM_APP_ID=12345 AUTONOM_PRIVATE_KEY_FILE=app.pem autonom doctor --github-repo OWNER/NAME`,
		Args: cobra.NoArgs,
		RunE: s.run,
	}
	flags := cmd.Flags()
	s.declare(flags)
	s.declareBuilder(flags)
	s.declareSandbox(flags)
	s.declareCredentials(flags)
	flags.StringVar(&s.repo, "repo", ".", "the repository")
	flags.StringVar(&s.githubRepo, "github-repo", "", "the repository on GitHub, as OWNER/NAME (default: from its remotes)")
	return cmd
}

var fullName = lazy.Compile(`^\w[\w-]*/[\w.-]+$`)

func (s *doctorSettings) run(cmd *cobra.Command, _ []string) error {
	ctx := cmd.Context()
	if s.githubRepo != "" && !fullName.MatchString(s.githubRepo) {
		return usageError{errors.New("--github-repo takes OWNER/NAME")}
	}
	opts, err := s.options()
	if err != nil {
		return err
	}
	appErr := findApp(&s.app, &opts, s.appFile, s.keyFile)
	opts.Local = true
	// A server has an App, and often no checkout.
	if _, err := git.OpenCheckout(ctx, s.repo); errors.Is(err, git.ErrNotRepository) && s.app.AppID != 0 && !cmd.Flags().Changed("repo") {
		s.repo = ""
	}

	counts := map[doctor.Health]int{}
	tell := func(d doctor.Diagnosis) {
		counts[d.Health]++
		if ctx.Err() == nil {
			printDiagnosis(cmd.OutOrStdout(), d)
		}
	}
	visit := doctor.Examine(ctx, opts, s.repo, tell)
	if appErr != nil {
		tell(doctor.Diagnosis{Subject: "app", Health: doctor.Failure, What: appErr.Error(), Fix: "Check AUTONOM_PRIVATE_KEY_FILE and AUTONOM_APP_FILE."})
	} else {
		app.Doctor(ctx, s.app, visit, s.githubRepo, tell)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}

	fmt.Fprintf(cmd.OutOrStdout(), "\nFailures: %d. Warnings: %d. No model was called.\n", counts[doctor.Failure], counts[doctor.Warning])
	switch {
	case visit.BadConfig:
		return exitCode(exitUsage)
	case counts[doctor.Failure] > 0:
		return exitCode(exitError)
	}
	return nil
}

var healthWords = map[doctor.Health]string{doctor.NotTried: "skip", doctor.Healthy: "ok", doctor.Warning: "warn", doctor.Failure: "FAIL"}

func printDiagnosis(out io.Writer, d doctor.Diagnosis) {
	const indent, head, tail = "                   ", 4, 8
	fmt.Fprintf(out, "%-4s  %-11s  %s\n", healthWords[d.Health], d.Subject, printable(strings.Join(strings.Fields(d.What), " ")))
	log := strings.FieldsFunc(d.Log, func(r rune) bool { return r == '\n' })
	if len(log) > head+tail+1 {
		log = append(append(log[:head:head], "…"), log[len(log)-tail:]...)
	}
	for _, line := range log {
		fmt.Fprintf(out, "%s| %.200s\n", indent, printable(line))
	}
	lead := "fix: "
	for line := range strings.Lines(d.Fix) {
		fmt.Fprintln(out, indent+lead+printable(strings.TrimRight(line, "\n")))
		lead = "     "
	}
}

// printable keeps a repository's text from steering the terminal.
func printable(line string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, line)
}
