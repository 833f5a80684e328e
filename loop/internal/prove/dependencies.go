package prove

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"autonom/evidence"
	"autonom/evidence/bump"
	"autonom/evidence/deps"
	"autonom/evidence/judge"
	"autonom/evidence/report"
	"autonom/loop/forge"
	"autonom/loop/git"
	"autonom/loop/internal/check"
)

// Hints are what others say of a bump. They are untrusted text.
type Hints struct {
	Title, Body string
	// Forge is nil if none may be asked.
	Forge forge.Forge
}

// maxReleaseLookups is for how many members of a bump release notes are fetched.
const maxReleaseLookups = 10

// Moves lists the dependencies that commit changes, and reports whether it does nothing else.
func (p *Prover) Moves(ctx context.Context, commit string) (moved []evidence.Dependency, alone bool, err error) {
	change, err := p.change(ctx, p.base.commit, commit)
	if err != nil {
		return nil, false, err
	}
	moved = judge.Moves{Changes: deps.Diff(change.Base, change.Head, change.Files)}.Dependencies()
	if len(moved) == 0 {
		return nil, deps.MovesNothing(change.Base, change.Head, change.Files), nil
	}
	return moved, deps.OnlyMoves(change.Base, change.Head, change.Files), nil
}

// Apply gives the base's tree with one dependency moved to version.
func (p *Prover) Apply(ctx context.Context, name, version string) (tree string, err error) {
	return p.applyTo(ctx, p.base.commit, name, version)
}

func (p *Prover) applyTo(ctx context.Context, commit, name, version string) (tree string, err error) {
	start, err := p.Lab.Tree(ctx, commit)
	if err != nil {
		return "", err
	}
	for _, inspector := range p.inspectors() {
		if _, err := p.Lab.Load(ctx, commit); err != nil {
			return "", err
		}
		edits, err := inspector.Apply(ctx, start, name, version)
		if err != nil {
			return "", err
		}
		if tree, err = p.Repo.Compose(ctx, start.ID, edits); err != nil || tree != start.ID {
			return tree, err
		}
	}
	return "", &check.Fault{What: fmt.Sprintf("No manifest here that `--bump` can edit requires `%s` at another version than `%s`.", name, version),
		Next: "Check the name and the version. In another ecosystem, commit the bump yourself and run `autonom verify`."}
}

func (p *Prover) inspectors() (all []check.Inspector) {
	for _, e := range p.Lab.Ecosystems() {
		if inspector, ok := e.(check.Inspector); ok {
			all = append(all, inspector)
		}
	}
	return all
}

// inspect looks inside the dependencies that move, in any kind of change, once for each set of versions.
func (p *Prover) inspect(ctx context.Context, s *subject) error {
	if !slices.ContainsFunc(s.Moves.Changes, func(c deps.Change) bool { return c.From != "" && c.To != "" || s.Spec.Kind == evidence.Bump }) {
		return nil
	}
	if err := p.SetUp(ctx, !p.base.memory.Known); err != nil { // so that any later fault is the change's
		return err
	}
	if key := deps.Fingerprint(s.Moves.Changes); key != p.inspected {
		p.Progress("comparing the dependencies' code")
		members, err := p.describeMoves(ctx, s)
		if err != nil {
			return s.blame(err)
		}
		p.inspected, p.members = key, members
	}
	for _, m := range p.members {
		m.Uses = slices.Clone(m.Uses) // each trial measures its own
		// CI stands in only for a check that is missing, and is read only for a bump.
		if !m.IsAction() && (len(m.UsedBy) > 0 || s.Spec.Kind != evidence.Bump) {
			m.Workflows = nil
		}
		s.Moves.Members = append(s.Moves.Members, m)
	}
	return nil
}

func (p *Prover) describeMoves(ctx context.Context, s *subject) ([]evidence.Member, error) {
	commits := map[*git.Tree]string{p.base.tree: p.base.commit, s.tree: s.commit}
	in := check.Inspection{Base: p.base.tree, Head: s.tree, Changes: s.Moves.Changes, Load: func(ctx context.Context, tree *git.Tree) error {
		_, err := p.Lab.Load(ctx, commits[tree])
		return err
	}}
	in.Forge = p.Hints.Forge
	in.Envs = func(ctx context.Context) (base, head *check.Env, err error) {
		if base, err = p.Lab.Env(ctx, p.base.commit); err == nil {
			head, err = p.Lab.Env(ctx, s.commit)
		}
		return base, head, err
	}
	var found []check.Inspected
	var covered []string // the ecosystems that have had their say
	for _, inspector := range p.inspectors() {
		some, err := inspector.Inspect(ctx, in)
		if err != nil {
			return nil, err
		}
		for _, one := range some {
			found, covered = append(found, one), append(covered, one.Ecosystem+" "+one.Name)
		}
	}
	for _, c := range s.Moves.Changes {
		if !slices.Contains(covered, c.Ecosystem+" "+c.Name) {
			found = append(found, check.Inspected{Member: evidence.Member{Dependency: c.Dependency, File: c.File, Line: c.Line,
				Why: "autonom compares no packages of its kind"}})
		}
	}
	p.adoptChecks(found)
	p.addAdvisories(ctx, found)
	var direct, indirect []evidence.Member
	alone := len(slices.DeleteFunc(slices.Clone(found), func(i check.Inspected) bool { return !i.Direct })) <= 1
	for _, one := range found {
		m := p.annotate(ctx, one, alone, (one.Direct || alone && len(found) == 1) && len(direct) < maxReleaseLookups)
		m.Findings = append(m.Findings, bump.Young(m, time.Now())...)
		if m.Direct {
			direct = append(direct, m)
		} else {
			indirect = append(indirect, m)
		}
	}
	return append(direct, indirect...), nil
}

// annotate adds what a dependency's licence and release notes say.
func (p *Prover) annotate(ctx context.Context, one check.Inspected, alone, lookUp bool) evidence.Member {
	m := one.Member
	for _, c := range p.base.checks {
		if m.Tool && one.Serves != nil && one.Serves(c) {
			m.UsedBy = append(m.UsedBy, c.Name)
		}
	}
	if m.From == "" || m.To == "" {
		return m
	}
	if one.Old != nil && one.New != nil {
		m.Licence = bump.Licence(one.Old, one.New)
	}
	sources := bump.NoteSources{Dependency: m.Dependency, Package: one.New, Published: one.Published, Symbols: one.Symbols, PullBody: p.Hints.Body, Alone: alone && lookUp}
	if lookUp && m.Source != "" && p.Hints.Forge != nil {
		sources.Releases = p.readReleases(ctx, &m)
	}
	m.Notes = bump.ReadNotes(sources)
	return m
}

// readReleases gives the notes by tag, or nil if they could not be read. It dates the new version, if its registry has not.
func (p *Prover) readReleases(ctx context.Context, m *evidence.Member) map[string]string {
	releases, err := p.Hints.Forge.Releases(ctx, m.Source)
	if err != nil { // the card lists the notes as not fetched
		p.Progress("the releases of %s could not be read: %v", m.Source, err)
		return nil
	}
	notes := map[string]string{}
	for _, release := range releases {
		notes[release.Tag] = release.Body
		if release.Tag == m.To {
			m.Released = cmp.Or(m.Released, release.Published)
		}
	}
	return notes
}

// adoptChecks adds, to checks that were detected, the commands by which CI runs a tool that no check uses.
func (p *Prover) adoptChecks(found []check.Inspected) {
	if len(p.Config.Checks) > 0 {
		return
	}
	for _, one := range found {
		if len(one.Checks) > 0 && one.Serves != nil && !slices.ContainsFunc(p.base.checks, one.Serves) {
			p.base.checks = distinct(append(p.base.checks, one.Checks[0]))
		}
	}
}

// measureMoves notes in each member what the checks showed of it.
func (s *subject) measureMoves(coverage report.Coverage) {
	green := !s.Moves.Repair // a repair has moved the lines of the sites
	held := map[string]bool{}
	for _, c := range s.Checks {
		green = green && (c.Head.Green() || len(c.Head.Coverage) == 0)
		held[c.Name] = c.Held()
	}
	bump.Measure(s.Moves.Members, coverage, green)
	for i, m := range s.Moves.Members {
		s.Moves.Members[i].HeldBy = slices.DeleteFunc(slices.Clone(m.UsedBy), func(name string) bool { return !held[name] })
	}
}
