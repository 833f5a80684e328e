package viewer

import (
	"cmp"
	"html/template"
	"io"
	"slices"
	"strconv"
	"strings"

	"autonom/app/internal/history"
	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/evidence/report"
	"autonom/loop"
)

// maxInline is how many bytes of one output a run's page shows. The whole text has a page of its own.
const maxInline = 40_000

type runPage struct {
	history.Run
	Card    template.HTML
	CI      []output
	Exam    []examRow
	Change  *output
	Steps   []step
	Outside []output // of the cycles
	// Progress is empty for a run that has no outputs.
	Progress string
}

// A step is a cycle and its outputs.
type step struct {
	evidence.Cycle
	Kept    bool
	Outputs []output
}

// An output's Text is its start and its end, if it is long.
type output struct {
	loop.Output
	Bytes int    // of the whole text
	Whole string // its address
}

func (v *viewer) run(in visit) error {
	run, err := v.history.Run(in.Context(), in.PathValue("run"))
	if err != nil {
		return err
	}
	outputs, err := v.history.Outputs(in.Context(), run.ID)
	if err != nil {
		return err
	}
	p, rec := runPage{Run: run, Exam: examRows(run.Record)}, run.Record
	if in.Key != "" {
		p.PublishError = "" // it is the server's business
	}
	// A card says where it was published, which is not known until then.
	if !run.Unpublished {
		if p.Card, err = markdown(card.Render(rec)); err != nil {
			return err
		}
	}
	for _, c := range rec.Cycles {
		p.Steps = append(p.Steps, step{Cycle: c, Kept: c.Number == rec.Kept})
	}
	for n, stored := range outputs {
		o := output{stored, len(stored.Text), "./" + run.ID + "/" + strconv.Itoa(n+1)}
		o.Text = report.Clip(o.Text, maxInline)
		if in.Key != "" {
			o.Whole += "?key=" + in.Key
		}
		switch i := slices.IndexFunc(p.Steps, func(s step) bool { return s.Number == o.Cycle }); {
		case o.Kind == loop.LiveOutput: // Its cycle may yet turn out to hold a secret, and a page can be shared.
		case o.Kind == loop.ProgressOutput:
			p.Progress += o.Text
		case o.Kind == loop.CIOutput:
			p.CI = append(p.CI, o)
		case o.Kind == loop.DiffOutput && o.Cycle == 0:
			p.Change = &o
		case i < 0:
			p.Outside = append(p.Outside, o)
		case o.Kind == loop.DiffOutput:
			p.Steps[i].Outputs = slices.Insert(p.Steps[i].Outputs, 0, o)
		default:
			p.Steps[i].Outputs = append(p.Steps[i].Outputs, o)
		}
	}
	return in.show("run", cmp.Or(p.Title, "Run "+p.ID), p)
}

func (v *viewer) output(in visit) error {
	number, err := strconv.Atoi(in.PathValue("output"))
	if err != nil {
		return errNotFound
	}
	found, err := v.history.Output(in.Context(), in.PathValue("run"), number-1)
	if err != nil {
		return err
	}
	if found == nil || found.Kind == loop.LiveOutput {
		return errNotFound
	}
	in.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(in.w, found.Text) // the reader may have gone
	return nil
}

type diffLine struct{ Class, Text string }

// diffLines tells a diff's lines apart. Inside a hunk, "--- x" is a removed line and no header.
func diffLines(diff string) (lines []diffLine) {
	inHunk := false
	for text := range strings.Lines(diff) {
		line := diffLine{Text: text}
		switch {
		case strings.HasPrefix(text, "diff --git "):
			line.Class, inHunk = "file", false
		case strings.HasPrefix(text, "@@"):
			line.Class, inHunk = "hunk", true
		case !inHunk:
			line.Class = "hunk"
		case text[0] == '+':
			line.Class = "added"
		case text[0] == '-':
			line.Class = "removed"
		}
		lines = append(lines, line)
	}
	return lines
}
