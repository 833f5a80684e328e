package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/loop"
	"autonom/loop/local"
)

// examFlags are verify's ways to hold a change to independent tests.
type examFlags struct {
	write bool
	from  string
}

func (e *examFlags) declare(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&e.write, "exam", false, "have the builder write independent tests from TASK, and hold the change to them")
	cmd.Flags().StringVar(&e.from, "exam-from", "", "run an earlier exam again, with no model: a run's ID, or a file with its card or record")
	cmd.MarkFlagsMutuallyExclusive("exam", "exam-from")
}

// apply tells the job of its exam, and the settings whether that needs a builder.
func (e *examFlags) apply(s *localSettings, job *loop.Job) error {
	job.Exam, s.NoBuilder = e.write, !e.write
	if e.write && strings.TrimSpace(job.Task) == "" {
		return usageError{errors.New("--exam needs a TASK to write the tests from: " + taskForms)}
	}
	if e.from == "" {
		return nil
	}
	stored, err := e.read(s)
	if err != nil {
		return usageError{fmt.Errorf("--exam-from %s: %w", e.from, err)}
	}
	job.StoredExam, job.Round.Spec = stored.Exam, &stored.Spec
	return nil
}

func (e *examFlags) read(s *localSettings) (card.StoredExam, error) {
	text, err := os.ReadFile(e.from)
	if !errors.Is(err, fs.ErrNotExist) {
		if err != nil {
			return card.StoredExam{}, err
		}
		return card.ReadExam(text)
	}
	opts, err := s.options()
	if err != nil {
		return card.StoredExam{}, err
	}
	rec, err := local.Archive(opts.DataDir).Record(e.from)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return card.StoredExam{}, errors.New("there is no such file, and no such local run; `autonom show --json ID` prints a server's record")
	case err != nil:
		return card.StoredExam{}, err
	case len(rec.Exam.Files()) == 0:
		return card.StoredExam{}, errors.New("that run has no independent tests")
	}
	return card.StoredExam{Spec: rec.Spec, Exam: rec.Exam}, nil
}

// printExam writes the exam's files as a patch that adds them.
func printExam(out io.Writer, rec *evidence.Record) error {
	files := rec.Exam.Files()
	if len(files) == 0 {
		return fmt.Errorf("the run %s has no independent tests", rec.ID)
	}
	var patch strings.Builder
	for _, name := range slices.Sorted(maps.Keys(files)) {
		lines := slices.Collect(strings.Lines(files[name]))
		if len(lines) == 0 {
			continue
		}
		fmt.Fprintf(&patch, "--- /dev/null\n+++ b/%s\n@@ -0,0 +1,%d @@\n", name, len(lines))
		for _, line := range lines {
			patch.WriteString("+" + strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	_, err := io.WriteString(out, card.Visible(patch.String()))
	return err
}
