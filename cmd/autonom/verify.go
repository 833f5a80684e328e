package main

import (
	"errors"

	"github.com/spf13/cobra"

	"autonom/loop"
	"autonom/loop/local"
)

func verifyCommand() *cobra.Command {
	var s localSettings
	var change local.Change
	var sarif string
	var exam examFlags
	cmd := &cobra.Command{
		Use:   "verify [flags] [TASK]",
		Short: "Check an existing change, with no builder and no key",
		Long: `Check a change by anyone. autonom runs the checks before and after it, tries its new tests on the
old code and the old tests on the new code, and looks for cheats. The config comes from --base.

TASK may say what done means. Without one, a test must fail without the change and pass with it.
With --exam, a model that never sees the change writes tests from TASK, and the change must pass those too.
` + exitCodesHelp + `
With --gate: 0 nothing is wrong, 3 something is; 1 and 2 as above.`,
		Example: `  autonom verify --worktree --gate
  autonom verify --base main
  autonom verify --base HEAD~1 --gate --sarif autonom.sarif
  autonom verify --base origin/main --head fix-rounding task.md`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			job := loop.Job{GateOnly: s.gate && change.Worktree, Hurried: change.Worktree}
			if len(args) == 1 {
				if job.Task, err = readTask(cmd, args[0]); err != nil {
					return err
				}
			}
			if err := exam.apply(&s, &job); err != nil {
				return err
			}
			runner, err := s.runner(cmd, &job)
			if err != nil {
				return err
			}
			change.Dir = s.repo
			rec, err := runner.Verify(cmd.Context(), change, job)
			return s.print(cmd, rec, errors.Join(err, writeSARIF(sarif, rec)))
		},
	}
	s.declare(cmd.Flags())
	s.declareBuilder(cmd.Flags())
	exam.declare(cmd)
	cmd.Flags().StringVar(&change.Base, "base", "", "the revision that the change is meant for (default: the default branch)")
	cmd.Flags().StringVar(&change.Head, "head", "HEAD", "the revision that holds the change")
	cmd.Flags().BoolVar(&change.Worktree, "worktree", false, "judge the files as they are, with uncommitted and untracked ones")
	cmd.Flags().BoolVar(&s.gate, "gate", false, "exit 0 unless something is wrong, even if nothing is proven")
	cmd.Flags().StringVar(&sarif, "sarif", "", "also write the failures and findings to this `file`, as SARIF 2.1.0")
	cmd.MarkFlagsMutuallyExclusive("head", "worktree")
	return cmd
}
