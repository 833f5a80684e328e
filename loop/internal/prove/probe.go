package prove

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"
	"time"

	"autonom/evidence"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
)

const (
	probeTimeout   = 2 * time.Minute
	maxProbeSource = 4 << 10
)

// Probe runs each probe twice on the base and twice on commit, and fills in what it showed.
// Both get the files that the tree written adds to commit. Its other edits are ignored.
func (p *Prover) Probe(ctx context.Context, commit, written string, probes []evidence.Probe) error {
	t, err := p.try(ctx, evidence.Spec{}, commit, nil, func(t *trial, ctx context.Context) error {
		edits, source, err := t.additions(ctx, written)
		if err != nil {
			return err
		}
		var runs [2][][2]report.Result // by version, probe and attempt
		for version, s := range []*side{t.base, t.head} {
			if s, err = t.edit(ctx, s, edits); err != nil {
				return err
			}
			runs[version] = make([][2]report.Result, len(probes))
			for i := range 2 * len(probes) {
				c := config.Check{Name: "probe", Run: probes[i/2].Command, Timeout: probeTimeout}
				if runs[version][i/2][i%2], err = t.run(ctx, s, c, check.Selection{}); err != nil {
					return err
				}
			}
		}
		for i := range probes {
			compareProbe(&probes[i], runs[0][i], runs[1][i])
			probes[i].Source = report.Clip(t.Secrets.String(source), maxProbeSource)
		}
		return nil
	})
	if err == nil && len(t.Failures) > 0 {
		return errors.New(t.Failures[0].Message)
	}
	return err
}

// additions lists the files that a tree adds to the head, and gives their text.
func (t *trial) additions(ctx context.Context, written string) (edits []git.Edit, text string, err error) {
	files, err := t.Repo.Diff(ctx, t.head.commit, written)
	if err != nil {
		return nil, "", err
	}
	commit, err := t.Repo.Commit(ctx, written, []string{t.base.commit}, "Add probes", Author)
	if err != nil {
		return nil, "", err
	}
	s, err := t.open(ctx, commit)
	if err != nil {
		return nil, "", err
	}
	t.sides = append(t.sides, s)
	for _, f := range files {
		if f.OldMode == "" {
			edits = append(edits, git.Edit{Path: f.Path, From: s.tree})
			if content, err := fs.ReadFile(s.tree, f.Path); err == nil && !f.Binary && len(text) < maxProbeSource {
				text += f.Path + ":\n" + string(content) + "\n"
			}
		}
	}
	return edits, text, nil
}

func compareProbe(p *evidence.Probe, before, after [2]report.Result) {
	// A crash prints addresses that differ from run to run.
	stable := func(runs [2]report.Result) bool {
		return runs[0].OK() == runs[1].OK() && (!runs[0].OK() || runs[0].Log == runs[1].Log)
	}
	switch {
	case !stable(before) || !stable(after):
		p.Unusable = "its output differs from run to run"
	case !before[0].OK():
		p.Unusable = "it fails on the old version"
	default:
		p.Old, p.New = firstDifference(before[0].Log, after[0].Log)
		if !after[0].OK() {
			p.New = strings.TrimSuffix("fails: "+cmp.Or(after[0].Cut, p.New), ": ")
		}
		p.Differs = p.Old != p.New
	}
}

// firstDifference gives the first line of each text that is not the other's, or nothing if they are equal.
func firstDifference(a, b string) (string, string) {
	for a != b {
		lineA, restA, moreA := strings.Cut(a, "\n")
		lineB, restB, moreB := strings.Cut(b, "\n")
		if lineA != lineB || !moreA && !moreB {
			return report.Clip(lineA, 1<<10), report.Clip(lineB, 1<<10)
		}
		a, b = restA, restB
	}
	return "", ""
}
