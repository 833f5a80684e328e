// Package actions is the ecosystem of GitHub Actions. It runs nothing: it reads an action's tags and its definition through the run's forge.
package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing/fstest"

	"autonom/evidence"
	"autonom/evidence/bump"
	"autonom/evidence/bump/action"
	"autonom/evidence/deps"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/workflow"
)

// maxActions is how many actions of one bump are looked up.
const maxActions = 30

// Actions is the ecosystem.
type Actions struct{ check.Uninstalled }

// A move is a step that names another version than it did.
type move struct{ old, now action.Step }

// Inspect gives one member for each action or pinned tool, however many steps use it.
func (Actions) Inspect(ctx context.Context, in check.Inspection) ([]check.Inspected, error) {
	changes, tools := deps.Merged(in.Changes, "actions"), deps.Merged(in.Changes, evidence.Tools)
	if len(changes)+len(tools) == 0 {
		return nil, nil
	}
	before, after := workflow.Steps(in.Base), workflow.Steps(in.Head)
	all := inspectTools(in, tools, after)
	// A step may move to a version that its file had already, which the manifests' diff does not show.
	for _, step := range after {
		listed := step.Repo == "." || slices.ContainsFunc(changes, func(c deps.Change) bool { return c.Name == step.Repo })
		if listed {
			continue
		}
		if moves := movesOf(step.Repo, before, after); len(moves) > 0 {
			old, now := moves[0].old, moves[0].now
			moved := evidence.Dependency{Ecosystem: "actions", Name: step.Repo, From: old.Ref, To: now.Ref, Direct: true}
			changes = append(changes, deps.Change{Dependency: moved, File: now.File, Line: now.Line})
		}
	}
	for i, c := range changes {
		m := check.Inspected{Member: evidence.Member{Dependency: c.Dependency, File: c.File, Line: c.Line}}
		moves := movesOf(c.Name, before, after)
		for _, move := range moves {
			m.Symbols = append(m.Symbols, move.now.Names()...)
			if !move.now.MayBeSkipped {
				m.Workflows = append(m.Workflows, action.Workflows(move.now.File, after)...)
			}
		}
		m.Symbols, m.Workflows = distinct(m.Symbols), distinct(m.Workflows)
		switch {
		case len(moves) == 0:
			m.Why = "no step of valid YAML uses it on both sides"
		case in.Forge == nil:
			m.Why = "GitHub was not asked for want of a `GITHUB_TOKEN`"
		case i >= maxActions:
			m.Why = fmt.Sprintf("only %d actions of a change are looked up", maxActions)
		default:
			m.Why = compare(ctx, &repository{forge: in.Forge, name: c.Name}, moves, &m)
		}
		m.Analysed = m.Why == ""
		m.Major = bump.IsMajor(m.Dependency)
		all = append(all, m)
	}
	return all, ctx.Err()
}

func distinct(words []string) []string { return slices.Compact(slices.Sorted(slices.Values(words))) }

// movesOf pairs the steps that use an action, in their order in each file.
func movesOf(name string, before, after []action.Step) (moves []move) {
	unpaired := slices.Clone(before)
	for _, now := range after {
		i := slices.IndexFunc(unpaired, func(old action.Step) bool { return old.Repo == name && old.File == now.File && old.Path == now.Path })
		if now.Repo != name || i < 0 {
			continue
		}
		if old := unpaired[i]; old.Ref != now.Ref || old.Label != now.Label {
			moves = append(moves, move{old, now})
		}
		unpaired = slices.Delete(unpaired, i, i+1)
	}
	return moves
}

// compare fills in what the forge knows. It returns why the action could not be compared, or "".
func compare(ctx context.Context, repo *repository, moves []move, m *check.Inspected) (why string) {
	err := repo.readTags(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return "its repository does not exist, or the token cannot see it"
	} else if err != nil {
		return unread(err)
	}
	var from, to []string
	for _, move := range moves {
		from, to = append(from, repo.versionOf(move.old)), append(to, repo.versionOf(move.now))
	}
	m.From, m.To = strings.Join(distinct(from), ", "), strings.Join(distinct(to), ", ")
	m.Source, m.Published, m.Used = repo.name, repo.releaseTags(), len(m.Symbols)
	if bump.IsMajor(m.Dependency) {
		// An action may keep its notes there, and not in its releases.
		for _, file := range []string{"CHANGELOG.md", "README.md"} {
			if text, err := repo.forge.File(ctx, repo.name, repo.revision(moves[0].now), file); err == nil {
				m.New = fstest.MapFS{file: {Data: text}}
				break
			}
		}
	}
	for _, move := range moves {
		found, err := compareStep(ctx, repo, move)
		m.Findings = append(m.Findings, found...)
		if err != nil {
			why = cmp.Or(why, unread(err))
		}
	}
	m.Findings = onceEach(m.Findings)
	return why
}

// onceEach keeps a finding at the first step of which it holds, and names the others in its message.
func onceEach(all []evidence.Finding) (kept []evidence.Finding) {
	const few = 3
	others := map[string][]string{}
	for _, f := range all {
		places, said := others[f.Message]
		if said {
			others[f.Message] = append(places, bump.Code(fmt.Sprintf("%s:%d", f.File, f.Line)))
			continue
		}
		others[f.Message], kept = nil, append(kept, f)
	}
	for i, f := range kept {
		places := others[f.Message]
		if len(places) > few {
			places = append(places[:few], fmt.Sprintf("%d more", len(places)-few))
		}
		if len(places) > 0 {
			kept[i].Message += " (also at " + strings.Join(places, ", ") + ")"
		}
	}
	return kept
}

func unread(err error) string { return "it could not be read (" + bump.Code(err.Error()) + ")" }

func compareStep(ctx context.Context, repo *repository, move move) (found []evidence.Finding, err error) {
	step := move.now
	fault, err := repo.faultOf(ctx, step)
	if err != nil {
		return nil, err
	}
	if fault != "" {
		f := evidence.Find("action_pin", "%s", fault).At(step.File, step.Line).About(step.Repo)
		// A bot leaves a comment alone once it is wrong. The card names the releases that the commits really are.
		wrongBefore := step.Label == move.old.Label && repo.isMislabelled(move.old) && repo.isMislabelled(step)
		if !wrongBefore {
			return append(found, f), nil
		}
		found = append(found, f.As(evidence.Info))
	}
	release := bump.Code(strings.TrimSuffix(step.Repo+"/"+step.Path, "/") + "@" + repo.versionOf(step))
	old, err := repo.definition(ctx, move.old)
	if err != nil {
		return nil, fmt.Errorf("the old version: %w", err)
	}
	now, err := repo.definition(ctx, step)
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // An empty definition cannot be called, which Compare says.
		return nil, fmt.Errorf("the new version: %w", err)
	}
	return append(found, action.Compare(step, old, now, release)...), nil
}
