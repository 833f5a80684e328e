package viewer

import (
	"cmp"
	"html/template"
	"io"
	"slices"
	"strconv"
	"strings"

	"autonom/app/internal/store"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/evidence/tally"
	"autonom/loop"
)

// maxInline is how many characters of one output a run's page shows. The whole text has a page of its own.
const maxInline = 40_000

type runPage struct {
	tally.Run
	Card    template.HTML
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

type output struct {
	store.Output
	Whole string // the address of the whole text
}

func (v *viewer) run(in visit) error {
	run, err := v.store.Run(in.Context(), in.PathValue("run"))
	if err != nil {
		return err
	}
	outputs, err := v.store.Outputs(in.Context(), run.ID, maxInline)
	if err != nil {
		return err
	}
	p, rec := runPage{Run: run.Summary()}, run.Shown()
	// A card says where it was published, which is not known until the run is closed.
	if run.State == task.Closed {
		if p.Card, err = markdown(card.Render(rec)); err != nil {
			return err
		}
	}
	for _, c := range rec.Cycles {
		p.Steps = append(p.Steps, step{Cycle: c, Kept: c.Number == rec.Kept})
	}
	for _, stored := range outputs {
		o := output{stored, "./" + run.ID + "/" + strconv.Itoa(stored.Number)}
		if in.Key != "" {
			o.Whole += "?key=" + in.Key
		}
		switch i := slices.IndexFunc(p.Steps, func(s step) bool { return s.Number == o.Cycle }); {
		case o.Kind == loop.ProgressOutput:
			p.Progress += o.Text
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
	number, err := strconv.ParseInt(in.PathValue("output"), 10, 16)
	if err != nil {
		return errNotFound
	}
	text, err := v.store.OutputText(in.Context(), in.PathValue("run"), int16(number))
	if err == nil {
		in.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(in.w, text) // the reader may have gone
	}
	return err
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
