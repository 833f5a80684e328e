package main

// This file holds the flags by which run takes what a draft takes as commands.

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/pflag"

	"autonom/app"
	"autonom/evidence"
	"autonom/loop"
	"autonom/loop/local"
)

type followUp struct {
	app.Wishes
	from, ask string
}

func (f *followUp) declare(flags *pflag.FlagSet) {
	flags.StringVar(&f.from, "continue", "", "go on from this earlier `run`, given by its ID or its branch")
	flags.StringVar(&f.Answer, "answer", "", "with --continue: options such as B or 1A,2B, or your own words")
	flags.StringArrayVar(&f.Allow, "allow", nil, "permit this `name`: a path, a new dependency or a test; path:, dependency: or test: before it says which")
	flags.BoolVar(&f.Update, "update", false, "with --continue: merge the base in, resolve any conflicts, and prove again")
	flags.StringVar(&f.ask, "ask", "", "with --continue: have the model answer this `question`, and change nothing")
}

// check finds the flags that do not go together. hasTask says that a TASK was given.
func (f *followUp) check(hasTask bool) error {
	switch {
	case f.from == "" && (f.Answer != "" || f.ask != "" || f.Update):
		return errors.New("--answer, --ask and --update need --continue, with the ID or the branch of an earlier run")
	case f.ask != "" && (f.Answer != "" || f.Update || len(f.Allow) > 0 || hasTask):
		return errors.New("--ask changes nothing, so it takes no TASK, --answer, --allow or --update")
	}
	return nil
}

// run carries out a job as the flags say.
func (f *followUp) run(ctx context.Context, runner *local.Runner, dir string, job loop.Job) (rec *evidence.Record, err error) {
	var previous *evidence.Record
	if f.from != "" {
		if previous, err = runner.Earlier(ctx, dir, f.from); err != nil {
			return nil, err
		}
	}
	if f.ask != "" {
		job.Inquiry = &loop.Inquiry{Inquiry: evidence.Inquiry{Question: f.ask, By: app.LocalUser}, About: previous}
		return runner.Ask(ctx, dir, job)
	}
	f.Answer = strings.TrimSpace(f.Answer)
	if job.Round, err = app.LocalRound(previous, f.Wishes); err != nil {
		return nil, usageError{err}
	}
	if previous == nil {
		return runner.Run(ctx, dir, job)
	}
	if job.Task != "" { // A new text is scoped anew.
		job.Round.Spec, job.Round.Build, job.Round.ProofOnly = nil, true, false
	}
	return runner.Continue(ctx, dir, job, f.Update)
}
