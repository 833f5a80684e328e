package lab

import (
	"context"
	"crypto/rand"
	"io/fs"
	"maps"
	"slices"
	"time"

	"autonom/evidence"
	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/internal/check"
)

const (
	// maxResumes is how often one attempt starts its check again, past tests that kept the rest from running.
	maxResumes = 5
	// maxPrunings bounds the tries to make tests compile.
	maxPrunings = 4
)

// A bench is a worktree in which one experiment runs at a time.
type bench struct {
	*check.Runner
	commit   string // that it has loaded
	setup    check.Setup
	lastUsed time.Time
}

func (b *bench) load(ctx context.Context, env *check.Env) (_ check.Setup, err error) {
	b.commit, b.lastUsed = env.Commit, time.Now()
	b.setup, err = b.Load(ctx, env)
	return b.setup, err
}

// conduct makes an experiment's attempts.
func (l *Lab) conduct(ctx context.Context, b *bench, e Experiment, out *Outcome) error {
	env := l.envs[e.Commit]
	out.Files = map[string]string{}
	maps.Copy(out.Files, e.Files)
	for range max(e.Attempts, 1) {
		res, err := l.attempt(ctx, b, e, out)
		for i, latest := 0, res; e.Prune && i < maxPrunings && err == nil; i++ {
			pruned := env.Prune(latest, func(file string) []byte {
				if content, ok := out.Files[file]; ok {
					return []byte(content)
				}
				content, _ := fs.ReadFile(env.Tree, file) // nothing is pruned from nothing
				return content
			})
			if len(pruned) == 0 {
				break
			}
			maps.Copy(out.Files, pruned)
			latest, err = l.attempt(ctx, b, e, out)
			res.Add(latest.Report)
		}
		if err != nil {
			return err
		}
		out.Attempts, out.Setup = append(out.Attempts, res), b.setup
		if res.Cut != "" {
			break
		}
	}
	return nil
}

// attempt runs a check, and again without the tests that kept the rest of it from running.
func (l *Lab) attempt(ctx context.Context, b *bench, e Experiment, out *Outcome) (report.Result, error) {
	if e.Challenge {
		e.Select.Canary = newCanary()
	}
	res, err := l.start(ctx, b, e, out)
	if res.Spoiled && err == nil {
		unmeasured := e.Select.Cover
		e.Follows, e.Select.Cover = false, nil
		res, err = l.start(ctx, b, e, out)
		res.Unmeasured = unmeasured
	}
	latest := res
	for range maxResumes {
		blocking := obstacles(latest, res.Report, e.Select)
		if err != nil || len(blocking) == 0 {
			break
		}
		e.Follows, e.Select.Skip = false, slices.Concat(e.Select.Skip, blocking)
		latest, err = l.start(ctx, b, e, out)
		res.Resume(latest)
	}
	crashed := slices.ContainsFunc(latest.Report.With(evidence.Failed), func(id report.ID) bool { return latest.Report.Get(id).Crashed })
	failedTests := len(res.Report.With(evidence.Failed)) > 0
	res.Stalled = crashed || failedTests && mayHaveEndedEarly(latest)
	return res, err
}

func mayHaveEndedEarly(res report.Result) bool { return !res.Whole && !res.OK() && !res.RestPassed }

// obstacles lists the failed tests that may have kept others from running: one that crashed,
// or any at all in a command that has further steps. known is what has been reported so far.
func obstacles(latest report.Result, known *report.Report, sel check.Selection) []report.ID {
	answered := func(id report.ID) bool { return id.Name != "" && known.Get(id).Status != evidence.NotRun }
	complete := len(sel.Only) > 0 && !slices.ContainsFunc(sel.Only, func(id report.ID) bool { return !answered(id) })
	if !latest.Selective || latest.Cut != "" || complete {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(latest.Report.With(evidence.Failed)), func(id report.ID) bool {
		blocks := latest.Report.Get(id).Crashed || mayHaveEndedEarly(latest)
		return !blocks || id.Name == "" || slices.Contains(sel.Skip, id)
	})
}

// start runs a check once. A clean checkout first gets what the config's earlier checks build.
func (l *Lab) start(ctx context.Context, b *bench, e Experiment, out *Outcome) (report.Result, error) {
	place := slices.IndexFunc(b.Config.Checks, func(c config.Check) bool { return c.Name == e.Check.Name && c.Criterion == nil })
	if !e.Follows {
		if _, err := b.load(ctx, l.envs[e.Commit]); err != nil {
			return report.Result{}, err
		}
		for _, earlier := range b.Config.Checks[:max(place, 0)] {
			if _, builds := l.builders.Load(earlier.Name); !builds {
				continue
			}
			if _, err := b.Run(ctx, earlier, check.Selection{}); err != nil {
				return report.Result{}, err
			}
		}
	}
	if err := b.Add(ctx, out.Files); err != nil {
		return report.Result{}, err
	}
	if place < 0 || place == len(b.Config.Checks)-1 || len(e.Select.Only) > 0 {
		return b.Run(ctx, e.Check, e.Select)
	}
	before := b.leftovers(ctx)
	res, err := b.Run(ctx, e.Check, e.Select)
	out.Left = b.leftovers(ctx) > before
	if out.Left && res.Report == nil {
		l.builders.Store(e.Check.Name, true)
	}
	return res, err
}

var toolCache = lazy.Compile(`(^|/)(\.git|\.[\w-]*cache|__pycache__)$`)

// leftovers counts what commands have added to the worktree, apart from their own caches.
func (b *bench) leftovers(ctx context.Context) int {
	paths, _ := b.Workspace.Worktree.Untracked(ctx) // the next command meets the same error
	return len(slices.DeleteFunc(paths, toolCache.MatchString))
}

// newCanary makes a word that code under test cannot know beforehand, nor tell by its shape.
func newCanary() string {
	word := make([]byte, 20)
	_, _ = rand.Read(word) // it never fails
	for i, b := range word {
		word[i] = 'a' + b%26
	}
	return string(word[:12+word[19]%8])
}
