package check

// This file holds what several Inspectors share.

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"autonom/evidence"
	"autonom/evidence/bump"
	"autonom/evidence/bump/surface"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/proxy"
	"autonom/loop/internal/workspace"
)

// maxLookups is how many packages of a bump a registry is asked about, and lookupsAtOnce how many side by side.
const maxLookups, lookupsAtOnce = 200, 8

// Uninstalled is the base of an Inspector whose dependencies take no part in any check.
type Uninstalled struct{}

// Detect finds no check.
func (Uninstalled) Detect(*git.Tree) ([]config.Check, []string) { return nil, nil }

// Install installs nothing.
func (Uninstalled) Install(context.Context, Want) (Installed, error) { return Installed{}, nil }

// Apply moves nothing.
func (Uninstalled) Apply(context.Context, *git.Tree, string, string) ([]git.Edit, error) {
	return nil, nil
}

// Attached gives the installation that shows at a directory, if there is one.
func (e *Env) Attached(dir string) (workspace.Installation, bool) {
	for _, part := range e.parts {
		if in, ok := part.Attach[dir]; ok {
			return in, true
		}
	}
	return workspace.Installation{}, false
}

// CompareNames fills in a member from the names that the repository uses of it.
func (m *Inspected) CompareNames(refs []surface.Reference, old, now surface.Library) {
	r := surface.Compare(refs, old, now)
	m.Symbols, m.Used, m.Uses, m.MoreUses = r.Symbols, len(r.Symbols), r.Uses, r.MoreUses
	m.Analysed, m.OnlyNames, m.Major = m.Why == "", true, bump.IsMajor(m.Dependency)
	for _, u := range r.Lost {
		message := fmt.Sprintf("%s is no longer declared in %s %s, which may or may not provide it in another way", bump.Code(u.Symbol), bump.Code(m.Name), bump.Code(m.To))
		f := evidence.Find("dependency_not_analysed", "%s", message).At(u.Sites[0].File, u.Sites[0].Line).About(u.Symbol)
		// Rust's compiler says whether a macro or another crate provides it.
		if !u.Shipped() || m.Ecosystem == "cargo" {
			f.Severity = evidence.Info
		}
		m.Findings = append(m.Findings, f)
	}
}

// Require notes the versions of its language that each side of a member needs, and those that the repository promises.
// A promise that the old version already broke is not one that the bump could keep.
func (m *Inspected) Require(old, now, promised string) {
	m.Runtime = evidence.Shift{Known: true, Old: old, New: now, Changed: m.From != "" && bump.Raised(old, now)}
	if !bump.Raised(promised, old) {
		m.Promised = promised
	}
}

// AskRegistry fills in which versions are published, whether the new one is yanked, and how old it is.
// What the registry does not tell stays unknown.
func AskRegistry(ctx context.Context, ws *workspace.Workspace, protocol proxy.Protocol, members []Inspected) {
	var lookups errgroup.Group
	lookups.SetLimit(lookupsAtOnce)
	for i := range members[:min(len(members), maxLookups)] {
		m := &members[i]
		if m.New == nil {
			continue
		}
		lookups.Go(func() error {
			versions, _ := ws.Versions(ctx, protocol, m.Name)
			version, listed := versions[m.To]
			m.Published, m.Released = slices.Sorted(maps.Keys(versions)), version.Time
			if version.Yanked {
				m.Retracted = evidence.Observation{Status: evidence.Failed, Detail: "yanked"}
				if version.Reason != "" {
					m.Retracted.Detail += ": " + version.Reason
				}
			} else if listed {
				m.Retracted.Status = evidence.Passed
			}
			return nil
		})
	}
	_ = lookups.Wait() // none fails
}
