package loop

// This file keeps the texts that are too long for a record, for Job.SaveOutputs.

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/evidence/report"
	"autonom/loop/internal/builder"
	"autonom/loop/internal/lab"
)

const (
	// maxOutput bounds one Output, in bytes. A longer log keeps its start and its end, and a diff its start.
	maxOutput = 1 << 20
	// maxCheckOutput is how much the checks of one cycle may print before the later ones are only named.
	maxCheckOutput = 2 << 20
)

// An Output is one text of a run. It is redacted, and has no control characters but tabs and newlines.
type Output struct {
	Kind  OutputKind `json:"kind"`
	Cycle int        `json:"cycle"` // 0 outside the cycles
	Name  string     `json:"name"`
	Text  string     `json:"text"`
}

// OutputKind says where an Output comes from.
type OutputKind string

// The kinds of output. A run's progress comes in pieces, to be joined in order.
// LiveOutput is what a builder that is still at work has printed. Each replaces the last, and one with no text leaves none.
const (
	ProgressOutput OutputKind = "progress"
	BuilderOutput  OutputKind = "builder"
	LiveOutput     OutputKind = "live"
	CheckOutput    OutputKind = "check"
	DiffOutput     OutputKind = "diff"
	// CIOutput is the end of the log of a job that turned red. Only the App adds those.
	CIOutput OutputKind = "ci"
)

// A transcript gathers outputs, so that each step of a run costs one write. A nil transcript gathers nothing.
type transcript struct {
	pending  []Output
	progress strings.Builder
	// cycle is the one under way, and checked what its checks have printed.
	cycle, checked int
}

func (t *transcript) step(line string) {
	if t != nil {
		t.progress.WriteString(time.Now().UTC().Format(time.TimeOnly) + "  " + line + "\n")
	}
}

func (t *transcript) add(kind OutputKind, name, text string) {
	if t != nil {
		t.pending = append(t.pending, Output{Kind: kind, Cycle: t.cycle, Name: name, Text: text})
	}
}

func (t *transcript) enter(cycle int) {
	if t != nil {
		t.cycle, t.checked = cycle, 0
	}
}

func (t *transcript) built(phase builder.Phase, res builder.Result) {
	if res.Started {
		t.add(BuilderOutput, builderOutputName(phase), res.Output)
	}
}

func builderOutputName(phase builder.Phase) string { return "The builder: " + string(phase) }

// noteCheck keeps what one run of a check printed.
func (r *run) noteCheck(e lab.Experiment, res report.Result) {
	t, place := r.transcript, fmt.Sprintf("at %.7s", e.Commit)
	if t == nil || !res.Ran || e.Quiet && res.OK() {
		return
	}
	if e.Commit == r.job.Base.Commit {
		place = "on the base"
	}
	name := fmt.Sprintf("%s %s: exit %d", e.Check.Name, place, res.Exit)
	if e.Purpose != "" {
		name += ". This is " + e.Purpose
	}
	if res.Challenge == evidence.Passed {
		name += ". It has a failing test that autonom planted, to try the runner"
	}
	text := report.Clip(res.Log, maxOutput)
	t.checked += len(text)
	if t.checked-len(text) >= maxCheckOutput {
		text = "[not kept: earlier checks of this step printed more than 2 MiB]"
	}
	t.add(CheckOutput, name, text)
}

// pictured shows the characters by which a line of a diff could hide its text, or pass for two lines.
var pictured = strings.NewReplacer("\r\n", "\n", "\r", "␍", "\x1b", "␛")

// closeCycle keeps the diff of the last cycle, which began at the commit from.
//
// Redaction knows some secrets only by what stands around them, which a hunk or a log may lack.
// So of a cycle whose change holds one, neither the diff nor the builder's output is kept.
func (r *run) closeCycle(ctx context.Context, from string) {
	t, c := r.transcript, r.rec.Cycles[len(r.rec.Cycles)-1]
	if t == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), handOverTime)
	defer cancel()
	switch {
	case c.Commit == "" || c.Unchanged:
	case r.mayHoldSecret(ctx, c):
		t.pending = slices.DeleteFunc(t.pending, func(o Output) bool { return o.Kind == BuilderOutput })
		t.add(DiffOutput, "Diff", "[not kept, nor is the builder's output: the change may hold a secret]")
	default:
		r.keepDiff(ctx, "Diff", from, c.Commit)
	}
	r.saveOutputs()
	t.enter(0)
}

// keepWholeDiff keeps the change that the verdict is about. Only a change that was judged is known to hold no secret.
func (r *run) keepWholeDiff(ctx context.Context) {
	const name = "The whole change"
	r.transcript.enter(0)
	switch {
	case r.transcript == nil || r.rec.Commit == "" || len(r.rec.Impact.Files) == 0:
	case slices.ContainsFunc(r.rec.Findings, isSecret):
		r.transcript.add(DiffOutput, name, "[not kept: the change may hold a secret]")
	default:
		r.keepDiff(ctx, name, r.job.Base.Commit, r.rec.Commit)
	}
}

func (r *run) keepDiff(ctx context.Context, name, from, to string) {
	patch, err := r.job.Repo.Patch(ctx, from, to, maxOutput)
	if err != nil {
		patch = "[not kept: " + err.Error() + "]"
	}
	r.transcript.add(DiffOutput, name, pictured.Replace(patch))
}

func isSecret(f evidence.Finding) bool { return f.Kind == "secret" || f.Kind == "unreadable_file" }

func (r *run) mayHoldSecret(ctx context.Context, c evidence.Cycle) bool {
	trial := r.held
	if c.Unfinished {
		var err error
		if trial, err = r.prover.Glance(ctx, r.rec.Spec, c.Commit); err != nil {
			return true
		}
	}
	return trial != nil && slices.ContainsFunc(trial.Findings, isSecret)
}

// saveOutputs hands over what was gathered. A failure is told, but ends nothing.
func (r *run) saveOutputs() {
	t := r.transcript
	if t == nil {
		return
	}
	outputs := t.pending
	r.printing.Lock()
	if t.progress.Len() > 0 {
		outputs = append(outputs, Output{Kind: ProgressOutput, Name: "Progress", Text: t.progress.String()})
	}
	t.progress.Reset()
	r.printing.Unlock()
	if len(outputs) == 0 {
		return
	}
	t.pending = nil
	for i, o := range outputs {
		outputs[i].Name, outputs[i].Text = r.clean(o.Name), r.clean(o.Text)
	}
	if err := r.job.SaveOutputs(outputs); err != nil {
		r.progress("the logs could not be saved: %v", err)
	}
}

// clean redacts again after dropping control characters, since that can join the halves of a secret.
func (j *journal) clean(text string) string {
	text = j.redactor.String(text)
	if visible := card.Visible(text); visible != text {
		return j.redactor.String(visible)
	}
	return text
}
