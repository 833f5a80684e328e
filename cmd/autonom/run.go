package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"autonom/evidence/lazy"
	"autonom/loop"
)

func runCommand() *cobra.Command {
	var s localSettings
	var job loop.Job
	var bump string
	var follow followUp
	cmd := &cobra.Command{
		Use:   "run [flags] (TASK | --bump NAME@VERSION | --continue RUN)",
		Short: "Work on a task or a dependency bump in a local repository",
		Long: `Have a coding agent, the builder, work on a task until the checks say that it is done. It starts
from HEAD, and the work goes to one new branch, autonom/…. Your files, index and HEAD are not touched.

TASK is Markdown, read like an issue's body: the text itself, a file, or - for standard input.
--bump moves a Go, npm, Python or Cargo dependency instead, and compares it. A builder, if
there is one, probes what changed and repairs what broke.

--continue goes on from an earlier run's branch, with its task, answers and permissions.
That branch is not moved: further work goes on top of it, to a new one.
` + exitCodesHelp,
		Example: `  autonom run task.md
  autonom run "Split loses the remainder of a bill"
  autonom run --bump github.com/spf13/cast@v1.9.2
  autonom run --continue autonom/split-the-bill --answer B
  autonom run --builder-cmd 'my-agent "$AUTONOM_PROMPT"' --json task.md`,
		Args: func(_ *cobra.Command, args []string) error {
			if bump != "" && len(args) > 0 {
				return errors.New("run takes a TASK or --bump, not both")
			}
			if bump != "" && follow.from != "" {
				return errors.New("run takes --bump or --continue, not both")
			}
			if err := follow.check(len(args) > 0); err != nil {
				return err
			}
			if len(args) > 1 || len(args) == 0 && bump == "" && follow.from == "" {
				return errors.New("run takes one TASK: " + taskForms)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if cmd.Flags().Changed("max-cycles") && job.MaxCycles < 1 {
				return usageError{errors.New("--max-cycles must be at least 1")}
			}
			if bump != "" {
				job.Bump, err = parseBump(bump)
				s.NoBuilder = s.Builder+s.BuilderCmd+s.AnthropicKey == ""
			} else if len(args) > 0 {
				job.Task, err = readTask(cmd, args[0])
			}
			if err != nil {
				return err
			}
			runner, err := s.runner(cmd, &job)
			if err != nil {
				return err
			}
			rec, err := follow.run(cmd.Context(), runner, s.repo, job)
			return s.print(cmd, rec, err)
		},
	}
	s.declare(cmd.Flags())
	s.declareBuilder(cmd.Flags())
	follow.declare(cmd.Flags())
	cmd.Flags().IntVar(&job.MaxCycles, "max-cycles", 0, "the most cycles to run (default: limits.cycles)")
	cmd.Flags().StringVar(&bump, "bump", "", "apply and judge this dependency bump, as NAME@VERSION")
	return cmd
}

var bumpForm = lazy.Compile(`^(@?\w[\w./~-]*)@(\w[\w.+-]*)$`)

func parseBump(text string) (*loop.Bump, error) {
	m := bumpForm.FindStringSubmatch(text)
	if m == nil {
		return nil, usageError{fmt.Errorf("--bump takes NAME@VERSION, such as github.com/spf13/cast@v1.9.2 or @scope/name@2.1.3, not %q", text)}
	}
	return &loop.Bump{Name: m[1], Version: m[2]}, nil
}
