package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"autonom/app"
	"autonom/evidence"
	"autonom/evidence/tally"
)

func runsCommand() *cobra.Command {
	var s historySettings
	var verdict string
	var limit int
	cmd := &cobra.Command{
		Use: "runs", Short: "List runs, newest first", Args: cobra.NoArgs,
		Long:    "List the runs in the server's database and the local runs in the data directory, newest first.",
		Example: "  autonom runs\n  autonom runs --repo OWNER/NAME --verdict stopped --json",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if verdict != "" && !slices.Contains(tally.Verdicts(), evidence.Verdict(verdict)) {
				return usageError{fmt.Errorf("--verdict is one of %v, not %q", tally.Verdicts(), verdict)}
			} else if limit < 1 {
				return usageError{errors.New("--limit is the number of runs to list: give at least 1")}
			}
			return s.read(cmd, func(history *app.History) error {
				runs, err := history.Runs(cmd.Context(), app.Filter{Repo: s.repo, Verdict: evidence.Verdict(verdict)}, limit)
				switch {
				case err != nil:
					return err
				case s.json:
					return printInertJSON(cmd.OutOrStdout(), runs)
				case len(runs) == 0:
					_, err = fmt.Fprintln(cmd.OutOrStdout(), nothing(s.repo+verdict != ""))
					return err
				case len(runs) == limit:
					defer cmd.PrintErrf("These are the newest %d. For more, raise --limit.\n", limit)
				}
				return printRuns(cmd.OutOrStdout(), runs)
			})
		},
	}
	s.declare(cmd.Flags(), "print a JSON array")
	s.declareRepo(cmd.Flags())
	cmd.Flags().StringVar(&verdict, "verdict", "", fmt.Sprintf("only this one of %v", tally.Verdicts()))
	cmd.Flags().IntVar(&limit, "limit", 50, "how many runs to list")
	_ = cmd.RegisterFlagCompletionFunc("verdict", func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
		for _, v := range tally.Verdicts() {
			names = append(names, string(v))
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}) // the flag exists
	return cmd
}

func printRuns(out io.Writer, runs []tally.Run) error {
	if err := printRows(out, "", runRows(runs)); err != nil {
		return err
	}
	for _, r := range runs {
		if r.Stranded {
			fmt.Fprintf(out, "A run left work on no branch. `autonom show %s` says how to fetch it.\n", r.ID)
		}
	}
	return nil
}

func runRows(runs []tally.Run) [][]string {
	rows := [][]string{{"ID", "REPOSITORY", "VERDICT", "REASON", "CYCLES", "COST", "TITLE"}}
	for _, r := range runs {
		where := r.Where()
		if r.Shadow {
			where += " (shadow)"
		}
		if r.Stale {
			r.Verdict += " (stale)"
		}
		if r.Killed {
			r.StopReason = "killed"
		}
		rows = append(rows, []string{r.ID, where, string(r.Verdict), cmp.Or(string(r.StopReason), "-"), fmt.Sprint(r.Cycles), r.Cost.String(), r.Title})
	}
	return rows
}
