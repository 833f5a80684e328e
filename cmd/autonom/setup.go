package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"autonom/app/setup"
	"autonom/deploy"
	"autonom/evidence/shellword"
)

type setupSettings struct {
	loopSettings
	flow      setup.Options
	noBrowser bool
}

func setupCommand() *cobra.Command {
	s := setupSettings{flow: setup.Options{Manifest: deploy.AppManifest}}
	cmd := &cobra.Command{
		Use:   "setup --webhook-url URL",
		Short: "Create the GitHub App, and save its credentials",
		Long: "Create the GitHub App with the permissions and events that it needs; you confirm it in a browser.\n" +
			"Its credentials go to a private file, where serve, worker and doctor find them. Nothing is overwritten.",
		Example: "  autonom setup --webhook-url https://HOST/webhook\n" +
			"  autonom setup --webhook-url https://HOST/webhook --org ORG --no-browser\n" +
			"  autonom setup --webhook-url https://HOST/webhook --github-url https://GITHUB-HOST/api/v3",
		Args: cobra.NoArgs,
		RunE: s.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&s.flow.WebhookURL, "webhook-url", "", "the public address at which GitHub will reach autonom serve")
	flags.StringVar(&s.flow.Org, "org", "", "the organization that is to own the App (default: your own account)")
	flags.StringVar(&s.flow.Name, "name", "", "the App's name, which no other App may have (default: autonom and a suffix)")
	flags.BoolVar(&s.noBrowser, "no-browser", false, "use a browser on another machine, by pasting one address each way")
	flags.IntVar(&s.flow.Port, "port", 0, "the port on 127.0.0.1 that the browser comes back to (default: any free one)")
	flags.DurationVar(&s.flow.Wait, "wait", 30*time.Minute, "how long to wait for the browser, at most 1h")
	declareGitHubURL(flags, &s.flow.GitHubURL)
	setting(flags, &s.DataDir, "data-dir", "AUTONOM_DATA_DIR", "the server's data directory (default: the user's)")
	declareAppFile(flags, &s.flow.File)
	return cmd
}

func (s *setupSettings) run(cmd *cobra.Command, _ []string) error {
	if err := s.flow.Validate(); err != nil {
		return usageError{err}
	}
	opts, err := s.options()
	if err != nil {
		return err
	}
	if s.flow.File, err = filepath.Abs(cmp.Or(s.flow.File, setup.DefaultFile(opts.DataDir))); err != nil {
		return err
	}
	s.flow.Out = cmd.OutOrStdout()
	if s.noBrowser {
		s.flow.Pasted = cmd.InOrStdin()
	}
	created, err := setup.Run(cmd.Context(), s.flow)
	if err != nil {
		return err
	}
	serve := "autonom serve"
	for _, name := range []string{"data-dir", "app-file"} {
		if flag := cmd.Flag(name); flag.Changed {
			serve += " --" + name + " " + shellword.Quote(flag.Value.String())
		}
	}
	fmt.Fprintf(s.flow.Out, "\nThe App is created. Its credentials are in %s; back that file up.\n\n"+
		"1. Install it on your repositories: %s\n2. Set your model key, and start the server: %s\n", s.flow.File, created.InstallURL, serve)
	if created.NoSecret {
		fmt.Fprintf(s.flow.Out, "\nGitHub made no webhook secret. Set one at %s, and give it in AUTONOM_WEBHOOK_SECRET.\n", created.SettingsURL)
	}
	return nil
}
