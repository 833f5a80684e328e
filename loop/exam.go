package loop

// This file is the exam's life in a run: when a paper is written, what the builder learns of it, and what later runs keep.

import (
	"context"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/loop/git"
)

// maxPapers is the exam, and the one fresh paper that is written when none of its tests of the change is blind any more.
const maxPapers = 2

// examined reports whether this run's change is held to an exam.
func (r *run) examined() bool {
	kind := r.rec.Spec.Kind
	switch {
	case kind == evidence.Docs || kind == evidence.Bump || kind == evidence.Tests || kind == evidence.Flaky:
		return false
	case r.job.given():
		return r.job.Exam || r.job.StoredExam != nil
	}
	return !r.config.NoExam
}

// openExam takes over the exam of an earlier run or attempt, if there is one. Otherwise it has one written.
func (r *run) openExam(ctx context.Context) error {
	if !r.examined() {
		r.rec.Exam = nil
		return nil
	}
	r.prover.Asked, r.prover.Exam = r.asked(), r.awaitExam
	r.rec.Exam = r.rec.Exam.Clone()
	exam := r.rec.Exam
	if len(exam.Papers) > 0 && exam.Base != r.job.Base.Commit {
		if err := r.admitAgain(ctx); err != nil {
			return err
		}
	}
	for i, test := range exam.Tests {
		for _, answer := range r.job.Round.Answers {
			if answer.Option == test.SetAsideOption() {
				exam.Tests[i].SetAsideBy = answer.By
			}
		}
	}
	if r.builder == nil || r.job.Round.ProofOnly || r.job.StoredExam != nil || len(exam.Papers) > 0 {
		return nil
	}
	exam.Required, exam.Unreadable = r.builder.IsAgent(), !r.prover.CanExamine()
	if exam.Unreadable {
		return nil
	}
	return r.startExaminer(ctx)
}

// earlierExam is the exam that a job inherits, or nil.
func (j Job) earlierExam() *evidence.Exam {
	switch {
	case j.Resume != nil && j.Resume.Record.Exam != nil:
		return j.Resume.Record.Exam
	case j.Round.Previous != nil && j.Round.Spec != nil: // it is frozen with the spec
		return j.Round.Previous.Exam
	}
	return j.StoredExam
}

// asked is all that people have said the task is, and the names that its spec fixes.
func (r *run) asked() string {
	parts := []string{r.task.Title, r.task.Text}
	for _, remark := range r.job.Discussion.Instructions() {
		parts = append(parts, remark.Text)
	}
	for _, a := range r.job.Round.Answers {
		parts = append(parts, a.Option, a.Words)
	}
	return strings.Join(append(parts, r.rec.Spec.Names...), "\n")
}

// admitAgain repeats the admission on a base that has moved. A test stays as shown or set aside as it was.
func (r *run) admitAgain(ctx context.Context) error {
	exam := r.rec.Exam
	before := exam.Tests
	exam.Tests, exam.Dropped = nil, nil
	if err := r.prover.Preflight(ctx); err != nil {
		return err
	}
	for paper := range exam.Papers {
		if err := r.prover.Admit(ctx, r.rec.Spec, exam, paper); err != nil {
			return err
		}
	}
	last := 0
	for _, test := range before {
		last = max(last, test.Number)
	}
	for i, test := range exam.Tests {
		same := slices.IndexFunc(before, func(old evidence.ExamTest) bool {
			return old.Paper == test.Paper && old.Suite == test.Suite && old.Name == test.Name
		})
		if same >= 0 {
			test.Number, test.Shown, test.SetAsideBy = before[same].Number, before[same].Shown, before[same].SetAsideBy
		} else {
			last++
			test.Number = last
		}
		exam.Tests[i] = test
	}
	return nil
}

// awaitExam gives the exam for a change whose files are head. It waits for the examiner, if that is at work.
func (r *run) awaitExam(ctx context.Context, head fs.FS) (*evidence.Exam, error) {
	if err := r.joinExaminer(ctx); err != nil {
		return nil, err
	}
	// A command that does the same in every phase has only written the change's own tests twice.
	exam := r.rec.Exam
	if files := exam.Files(); exam.AddedPapers == 0 && len(files) > 0 && holdsAll(head, files) {
		*exam = evidence.Exam{Papers: []evidence.Paper{{}}, Base: exam.Base, Required: exam.Required}
	}
	return exam, nil
}

func holdsAll(tree fs.FS, files map[string]string) bool {
	for name, text := range files {
		if content, err := fs.ReadFile(tree, name); err != nil || string(content) != text {
			return false
		}
	}
	return true
}

// joinExaminer takes in the examiner's work. Its failure is noted, and costs the builder nothing.
func (r *run) joinExaminer(ctx context.Context) error {
	e := r.examiner
	if e == nil {
		return nil
	}
	select {
	case <-e.done:
	default:
		r.progress("waiting for the independent tests")
		<-e.done // it ends with ctx
	}
	e.stop()
	r.examiner = nil
	r.transcript.built("exam", e.output)
	if e.err == nil {
		r.rec.Exam = e.exam
	} else if ctx.Err() == nil {
		r.rec.Exam.Trouble = ProblemOf(e.err).What
		r.progress("no independent tests were written: %v", e.err)
	}
	r.save()
	return ctx.Err()
}

// revealExam notes which tests the next prompt will tell of. If that leaves no test of the change blind, a fresh paper is begun.
func (r *run) revealExam(ctx context.Context) error {
	exam := r.rec.Exam
	if exam == nil || r.examiner != nil {
		return nil
	}
	for i, test := range exam.Tests {
		failed := slices.ContainsFunc(r.facts.Failures, func(f evidence.Failure) bool { return f.Check == evidence.ExamCheck && f.Test == test.Label() })
		exam.Tests[i].Shown = test.Shown || failed || test.Paper < exam.AddedPapers
	}
	if counted, blind := exam.HasChangeTest(); counted && !blind && len(exam.Papers) < maxPapers && exam.Trouble == "" {
		return r.startExaminer(ctx)
	}
	return nil
}

// proveWithExam is a whole run that only adds the exam to the task's branch.
func (r *run) proveWithExam(ctx context.Context) error {
	commit, err := r.addExam(ctx, r.origin.commit)
	if err != nil {
		return err
	}
	r.progress("proving the branch with the independent tests on it")
	trial, err := r.prover.Judge(ctx, r.rec.Spec, commit, nil)
	if err != nil {
		return err
	}
	r.rec.StopReason = reasonOf(trial)
	if trial.Held {
		r.held = trial
	} else {
		r.show(0, trial)
	}
	return nil
}

// addExam commits the exam's files on top of the task's branch, and returns that commit.
func (r *run) addExam(ctx context.Context, tip string) (string, error) {
	files := r.rec.Exam.Files()
	var edits []git.Edit
	for _, name := range slices.Sorted(maps.Keys(files)) {
		edits = append(edits, git.Edit{Path: name, Content: []byte(files[name])})
	}
	tree, err := r.job.Repo.Compose(ctx, tip, edits)
	if err != nil || tree == r.origin.tree {
		return tip, err
	}
	r.rec.Exam.AddedPapers = len(r.rec.Exam.Papers)
	return r.job.Repo.Commit(ctx, tree, []string{tip}, card.ExamCommitMessage(r.redacted()), r.job.Author)
}
