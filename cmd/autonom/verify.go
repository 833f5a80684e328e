package main

import (
	"github.com/spf13/cobra"

	"autonom/loop"
)

func verifyCommand() *cobra.Command {
	var s localSettings
	var base, head string
	cmd := &cobra.Command{
		Use:   "verify [flags] --base REV [TASK]",
		Short: "Judge an existing change, with no builder and no key",
		Long: `Run the proof on a change by anyone: the checks on both sides, the change's tests on the
base, the base's tests on the change, and the guards. Policy comes from --base.

TASK may say what done means. Without one, a test must fail on the base and pass on the head.
` + exitCodesHelp,
		Example: `  autonom verify --base main
  autonom verify --base HEAD~1 --json
  autonom verify --base origin/main --head fix-rounding task.md`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var job loop.Job
			if len(args) == 1 {
				if job.Task, err = readTask(cmd, args[0]); err != nil {
					return err
				}
			}
			s.NoBuilder = true
			runner, err := s.runner(cmd, &job)
			if err != nil {
				return err
			}
			rec, err := runner.Verify(cmd.Context(), s.repo, base, head, job)
			return s.print(cmd, rec, err)
		},
	}
	s.declare(cmd.Flags())
	cmd.Flags().StringVar(&base, "base", "", "the revision that the change is meant for")
	cmd.Flags().StringVar(&head, "head", "HEAD", "the revision that holds the change")
	_ = cmd.MarkFlagRequired("base") // it was just declared
	return cmd
}
