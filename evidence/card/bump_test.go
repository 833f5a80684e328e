package card_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	ev "autonom/evidence"
	"autonom/evidence/card"
)

func renderBump(edit func(*ev.Record)) string {
	r := usual()
	edit(r)
	r.Conclude()
	return card.Render(r)
}

func TestHarmlessBumpHasAShortCard(t *testing.T) {
	text := renderBump(func(r *ev.Record) {
		risky(r)
		r.Findings[0].Severity, r.Bump.Members[0].Uses[0].Tested = ev.Info, true
		tool := r.Bump.Members[0]
		tool.Name, tool.Uses, tool.Tool, tool.HeldBy = "lint", nil, true, []string{"lint"}
		r.Bump.Members = append(r.Bump.Members, slices.Repeat([]ev.Member{tool}, 40)...)
		r.Gaps = []string{"Release notes were not fetched for `lint` v1.9.2."}
	})
	if words := len(strings.Fields(text)); words > 120 || !strings.Contains(text, "`config.go:9`") || !strings.Contains(text, "not fetched") {
		t.Errorf("got %d words:\n%s", words, text)
	}
}

func TestBumpCardSaysWhatDecides(t *testing.T) {
	broken := func(r *ev.Record) {
		bump(r)
		r.StopReason, r.Failures = ev.StopRegression, []ev.Failure{{Check: "test", Message: "got 0"}}
	}
	for name, c := range map[string]struct {
		edit            func(*ev.Record)
		headline, lacks string
	}{
		"failing tests": {broken, "Stopped", "none changed"},
		"nothing was installed": {func(r *ev.Record) {
			broken(r)
			r.Bump.Members = nil
		}, "Stopped", "0 changed"},
		"a bisected group": {func(r *ev.Record) {
			broken(r)
			r.Bump.Members[0].Bisected.Status = ev.Failed
		}, "The checks break with `github.com/spf13/cast`", "hold together"},
		"a raised requirement": {func(r *ev.Record) {
			risky(r)
			r.Findings = append(r.Findings, ev.Find("dependency_runtime", "the bump needs Go `1.24`"))
		}, "The bump needs Go `1.24`", "none changed"},
		"a change that only tests reach": {func(r *ev.Record) {
			risky(r)
			r.Findings[0].Severity = ev.Info
			for i := range r.Bump.Members[0].Uses[0].Sites {
				r.Bump.Members[0].Uses[0].Sites[i].Test = true
			}
		}, "Nothing that your shipped code reaches changed", "none changed."},
		"two ways to one change": {func(r *ev.Record) {
			risky(r)
			m := &r.Bump.Members[0]
			m.Uses = append(m.Uses, m.Uses[0])
			m.Uses[1].Symbol = "cast.ToInt"
		}, "1 change in code", "| `cast.ToInt` |"},
	} {
		text := renderBump(c.edit)
		if !strings.Contains(strings.Split(text, "\n")[1], c.headline) || strings.Contains(text, c.lacks) {
			t.Errorf("%s: got\n%s", name, text)
		}
	}
}

func TestBumpCardHasUnder500Lines(t *testing.T) {
	text := renderBump(func(r *ev.Record) {
		risky(r)
		for i := range 300 {
			f := ev.Find("dependency_licence", "changes its licence")
			f.Old, f.New = "MIT", fmt.Sprint(i)
			r.Findings = append(r.Findings, f)
		}
		r.Failures = slices.Repeat([]ev.Failure{{Check: "test", Output: strings.Repeat("x\n", 2000)}}, 5)
	})
	if lines := strings.Count(text, "\n"); lines >= 500 {
		t.Errorf("got %d lines", lines)
	}
}
