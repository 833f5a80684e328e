package prove

import (
	"context"
	"io/fs"
	"maps"
	"slices"
	"time"

	"autonom/evidence"
	"autonom/evidence/judge"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/internal/lab"
)

const (
	probeTimeout   = 2 * time.Minute
	maxProbeSource = 4 << 10
)

// Probe runs each probe twice on the base and twice on commit, and fills in what it showed.
// Both get the files that the tree written adds to commit. Its other edits are ignored.
func (p *Prover) Probe(ctx context.Context, commit, written string, probes []evidence.Probe) error {
	files, err := p.additions(ctx, commit, written)
	if err != nil {
		return err
	}
	source := ""
	for _, name := range slices.Sorted(maps.Keys(files)) {
		source += name + ":\n" + files[name] + "\n"
	}
	for i, probe := range probes {
		before := lab.Experiment{Commit: p.base.commit, Check: config.Check{Name: "probe", Run: probe.Command, Timeout: probeTimeout}, Files: files, Attempts: 2}
		after := before
		after.Commit = commit
		var old, now []report.Result
		var round round
		round.add(before, into(&old))
		round.add(after, into(&now))
		if err := round.run(ctx, p.Lab.Run); err != nil {
			return err
		}
		probes[i] = judge.Probe(probe, old, now)
		probes[i].Source = report.Clip(p.Secrets.String(source), maxProbeSource)
	}
	return nil
}

// additions gives the text files that a tree adds to a commit.
func (p *Prover) additions(ctx context.Context, commit, written string) (map[string]string, error) {
	change, err := p.change(ctx, commit, written)
	files := map[string]string{}
	for _, f := range change.Files {
		if f.OldMode != "" || f.Binary {
			continue
		}
		if content, err := fs.ReadFile(change.Head, f.Path); err == nil { // a link is left out
			files[f.Path] = string(content)
		}
	}
	return files, err
}
