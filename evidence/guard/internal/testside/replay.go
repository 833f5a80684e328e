package testside

import (
	"path"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/guard/internal/settings"
	"autonom/evidence/guard/internal/suite"
	"autonom/evidence/lang"
	"autonom/evidence/report"
)

const (
	failsToo    = "; as the base has it, the test fails with the change"
	onlyFollows = "only follows a change of names or parameters in the source"
)

// replay explains the base's tests that fail on the head's product. None of them blocks.
func (a *audit) replay() {
	for _, check := range a.runs.Unstarted {
		finding := evidence.Find("replay_failed", "with the base's own tests, the check stops before any of them runs").About(check)
		finding.Benign = !slices.ContainsFunc(a.files, a.needsReplay)
		a.add(finding)
	}
	explained := map[*suite.Unit]bool{}
	for _, id := range a.runs.Broken.IDs() {
		result := a.runs.Broken.Get(id)
		old, _ := a.base.find(id)
		if result.Status != evidence.Failed || result.Group || old != nil && explained[old] {
			continue
		}
		explained[old] = true
		finding := evidence.Find("old_test_fails", "as the base has it, the test fails with the change").At(result.File, result.Line).About(id.String())
		if id.Name == "" {
			finding.Message = "as the base has them, these tests do not load with the change"
		}
		if old != nil && (finding.File == "" || a.roles.Of(finding.File) == lang.Product) {
			finding.File, finding.Line = old.File.Path, old.Line
		}
		if result.Message != "" {
			finding.Message += ": " + code(result.Message)
		}
		switch cause := a.cause(old); {
		case cause != nil:
			if !strings.HasSuffix(cause.Message, failsToo) && id.Name != "" {
				cause.Message += failsToo
			}
		case a.followsRename(id, old):
			if a.about[old] == nil {
				a.add(evidence.Find("test_follows_rename", onlyFollows).At(finding.File, finding.Line).About(finding.Symbol))
			}
		case old == nil:
			a.add(finding)
		default:
			a.note(old, finding)
		}
	}
}

// needsReplay reports whether a file has an edit whose harm to old tests only running them could rule out.
func (a *audit) needsReplay(f *file) bool {
	switch {
	case f.role == lang.Product:
		return false
	case f.role == lang.Runner && f.now == nil && !f.unparsed:
		old, now := settings.Entries(f.Path, a.old(f)), settings.Entries(f.Path, a.now(f))
		return settings.MayHide(settings.Without(old, now), settings.Without(now, old))
	case a.loose[f] || f.now == nil || a.addsEffects(f):
		return true
	case f.old == nil:
		return !lang.CaseFile(f.Path)
	}
	for name, was := range f.old.Imports {
		if now := f.now.Imports[name]; now != was && strings.TrimSuffix(now, ".js") != was && !a.api.Moves(was, now) {
			return true
		}
	}
	return false
}

// cause returns the finding that already tells a person why an old test broke.
func (a *audit) cause(old *suite.Unit) *evidence.Finding {
	if old == nil {
		return nil
	}
	for _, u := range a.base.reach(old) {
		if f := a.about[u]; f != nil && f.Severity != evidence.Info {
			return f
		}
	}
	return nil
}

// followsRename reports whether an old test broke only because the product's names or
// parameters changed. The replay then shows nothing, so the tests must be the same but for that.
func (a *audit) followsRename(id report.ID, old *suite.Unit) bool {
	sources := a.base.sources(id.Suite)
	followed := false
	for _, f := range a.files {
		inPackage := lang.Of(f.Path).Packaged && len(sources) > 0 && path.Dir(sources[0]) == path.Dir(f.Path)
		own := inPackage || slices.Contains(sources, f.BasePath())
		switch {
		case f.role == lang.Product || !own && lang.CaseFile(f.Path) && a.spread(f) != wholeProject:
			continue
		case a.loose[f] || f.now == nil && f.role == lang.Runner || f.now != nil && a.addsEffects(f):
			return false
		}
		followed = followed || a.importsMoved(f) || id.Name == "" && slices.ContainsFunc(f.gone, a.isRetired)
		for _, d := range a.each(f) {
			if finding := a.about[d.Old]; finding != nil && finding.Severity != evidence.Info {
				return false
			}
			followed = followed || d.Followed && (old == nil || d.Old == old || d.Old.Kind != suite.Case)
		}
		// A fake that gains the method that an interface gained.
		followed = followed || id.Name == "" && slices.ContainsFunc(f.added, func(u *suite.Unit) bool {
			return u.Kind == suite.Helper && u.Scope != "" && a.api.Fresh[u.Title]
		})
	}
	return followed
}

func (a *audit) isRetired(u *suite.Unit) bool { return a.about[u] != nil && a.about[u].Kind == retired }

// addsEffects reports whether a file gains code that can change what old tests see.
func (c *Change) addsEffects(f *file) bool {
	return slices.ContainsFunc(f.steps, func(s *suite.Step) bool {
		return s.Unit.Kind >= suite.Hook || s.Writes() || s.Unit.Kind == suite.Value && c.mutates(f, s) || s.Unit.Kind == suite.Case && s.Patched() != nil
	})
}

// importsMoved reports whether a file's imports follow a name or a module that moved.
func (c *Change) importsMoved(f *file) bool {
	if f.old == nil || f.now == nil {
		return false
	}
	for name, was := range f.old.Imports {
		if now := f.now.Imports[name]; now != was && (c.api.Gone[name] || c.api.Moves(was, now)) {
			return true
		}
	}
	return false
}
