package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"autonom/app"
	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/loop"
)

func showCommand() *cobra.Command {
	var s historySettings
	var logs, exam, follow bool
	cmd := &cobra.Command{
		Use: "show ID", Short: "Print the card of a run, and on request its diffs and logs",
		Long:    "Print the card of a run that `autonom runs` lists. Diffs and logs are kept for 30 days.\nOf a run that has not ended, it adds the phase and the builder's last lines.",
		Example: "  autonom show 20260102-150405-abcdef\n  autonom show --logs 20260102-150405-abcdef | less",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("give one run's ID, not %d: `autonom runs` lists them", len(args))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return s.read(cmd, func(history *app.History) error {
				if follow {
					if err := followRun(cmd.Context(), s.progressStream(cmd, exam), history, args[0]); err != nil {
						return err
					}
				}
				var outputs []loop.Output
				run, err := history.Run(cmd.Context(), args[0])
				rec := run.Record
				if err == nil && (logs || atWork(rec) && !s.json) {
					outputs, err = history.Outputs(cmd.Context(), args[0])
					outputs = joinProgress(outputs)
				}
				switch {
				case err != nil:
					return err
				case exam:
					return printExam(cmd.OutOrStdout(), rec)
				case s.json:
					return printInertJSON(cmd.OutOrStdout(), struct {
						*evidence.Record
						Logs []loop.Output `json:"logs,omitzero"`
					}{rec, outputs})
				}
				text := card.Render(rec)
				if logs {
					text += outputsText(outputs)
				}
				if atWork(rec) {
					text += glimpse(rec, outputs)
				}
				_, err = fmt.Fprint(cmd.OutOrStdout(), card.Visible(text))
				return err
			})
		},
	}
	s.declare(cmd.Flags(), "print the whole record of the run as JSON, instead of the card")
	cmd.Flags().BoolVar(&logs, "logs", false, "add the run's progress, its diffs, and what the builder and the checks printed")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "first print the run's progress and its builder's output as they come, until it ends")
	cmd.Flags().BoolVar(&exam, "exam", false, "print only the independent tests, as a patch for git apply")
	return cmd
}

// progressStream keeps standard output for the record or the patch, if one of those is asked for.
func (s *historySettings) progressStream(cmd *cobra.Command, patch bool) io.Writer {
	if s.json || patch {
		return cmd.ErrOrStderr()
	}
	return cmd.OutOrStdout()
}

// joinProgress makes one output, the first, of the pieces of progress. The list is never nil.
func joinProgress(outputs []loop.Output) []loop.Output {
	joined := []loop.Output{{Kind: loop.ProgressOutput}}
	for _, o := range outputs {
		if o.Kind == loop.ProgressOutput {
			joined[0].Name, joined[0].Text = o.Name, joined[0].Text+o.Text
		} else {
			joined = append(joined, o)
		}
	}
	if joined[0].Text == "" {
		return joined[1:]
	}
	return joined
}

func outputsText(outputs []loop.Output) string {
	if len(outputs) == 0 {
		return "\nThis run has no logs or diffs. They are kept for 30 days.\n"
	}
	var text strings.Builder
	for _, o := range outputs {
		if o.Cycle > 0 {
			o.Name = fmt.Sprintf("Cycle %d. %s", o.Cycle, o.Name)
		}
		fmt.Fprintf(&text, "\n==> %s <==\n", o.Name)
		if o.Text != "" {
			text.WriteString(strings.TrimRight(o.Text, "\n") + "\n")
		}
	}
	return text.String()
}
