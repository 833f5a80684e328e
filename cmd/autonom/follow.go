package main

// This file follows a run that has not ended.

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"autonom/app"
	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/loop"
)

const (
	followInterval = time.Second
	// glimpseLines is how many of a working builder's last lines go under its run's card.
	glimpseLines = 20
)

func atWork(rec *evidence.Record) bool { return rec.Verdict == "" && !rec.Killed }

// A follower prints what is new of a run's progress and of its builder's output.
type follower struct {
	to     io.Writer
	status string
	// printed counts the outputs that are final. live is the last one seen that was not.
	printed int
	live    loop.Output
}

// followRun returns when the run has ended.
func followRun(ctx context.Context, to io.Writer, history *app.History, id string) error {
	f := &follower{to: to}
	for {
		run, err := history.Run(ctx, id)
		if err != nil {
			return err
		}
		outputs, err := history.Outputs(ctx, id)
		if err != nil {
			return err
		}
		f.print(outputs)
		if !atWork(run.Record) {
			return nil
		}
		if status := card.Progress(run.Record); status != f.status {
			f.status = status
			fmt.Fprintln(to, "==>", status)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(followInterval):
		}
	}
}

func (f *follower) print(outputs []loop.Output) {
	final := 0
	for _, o := range outputs {
		switch o.Kind {
		case loop.LiveOutput:
			fmt.Fprint(f.to, card.Visible(f.unseen(o)))
			f.live = o
		case loop.ProgressOutput, loop.BuilderOutput:
			final++
			if final > f.printed {
				f.printed = final
				fmt.Fprint(f.to, card.Visible(f.unseen(o)))
			}
		}
	}
}

// unseen gives the whole lines of an output that have not been printed from its live form. A long one has lost its middle since.
func (f *follower) unseen(o loop.Output) string {
	const anchor = 200 // bytes
	text, seen := o.Text, f.live.Text
	if o.Name == f.live.Name && o.Cycle == f.live.Cycle {
		end := seen[max(len(seen)-anchor, 0):]
		if rest, grown := strings.CutPrefix(text, seen); grown {
			text = rest
		} else if at := strings.LastIndex(text, end); at >= 0 {
			text = text[at+len(end):]
		}
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text
}

// glimpse says how a run stands that has not ended, and what its builder has printed last.
func glimpse(rec *evidence.Record, outputs []loop.Output) string {
	text := "\n==> " + card.Progress(rec) + "\n"
	for _, o := range outputs {
		if o.Kind == loop.LiveOutput {
			lines := strings.SplitAfter(o.Text, "\n")
			text += strings.Join(lines[max(len(lines)-glimpseLines-1, 0):], "")
		}
	}
	return text + "To follow it: autonom show --follow " + rec.ID + "\n"
}
