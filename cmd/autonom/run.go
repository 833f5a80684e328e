package main

import (
	"errors"

	"github.com/spf13/cobra"

	"autonom/loop"
)

func runCommand() *cobra.Command {
	var local localSettings
	var job loop.Job
	cmd := &cobra.Command{
		Use:   "run [flags] TASK",
		Short: "Work on a task in a local repository",
		Long: `Run the loop on a local repository, from its HEAD. The work goes to one new branch,
autonom/…; your files, index and HEAD are not touched.

TASK is Markdown, read like an issue's body: the text itself, a file, or - for standard input.
` + exitCodesHelp,
		Example: `  autonom run task.md
  autonom run "Split loses the remainder of a bill"
  autonom run --builder-cmd 'my-agent "$AUTONOM_PROMPT"' --json task.md`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("run takes one TASK: " + taskForms)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if cmd.Flags().Changed("max-cycles") && job.MaxCycles < 1 {
				return usageError{errors.New("--max-cycles must be at least 1")}
			}
			if job.Task, err = readTask(cmd, args[0]); err != nil {
				return err
			}
			runner, err := local.runner(cmd, &job)
			if err != nil {
				return err
			}
			rec, err := runner.RunLocal(cmd.Context(), local.repo, job)
			return local.print(cmd, rec, err)
		},
	}
	local.declare(cmd.Flags())
	local.declareBuilder(cmd.Flags())
	cmd.Flags().IntVar(&job.MaxCycles, "max-cycles", 0, "the most cycles to run (default: limits.cycles)")
	return cmd
}
