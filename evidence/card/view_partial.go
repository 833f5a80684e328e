package card

import (
	"slices"

	"autonom/evidence"
)

// A partialSummary counts what was compared of the members whose code was not.
type partialSummary struct {
	Actions, Majors int
	// Packages counts those of which only names were compared, and Names those names.
	Packages, Names int
	// Tools are those of which nothing was compared, and whose test is the repository's CI.
	Tools []string
	// NotRun counts the actions that no workflow which passed has run.
	NotRun int
	// Warned is set if the notes of an action's new major version warn of anything.
	Warned bool
}

func (v view) Partial() (s partialSummary) {
	for _, m := range v.members() {
		if m.IsAction() && !v.BumpCI.Ran(m, evidence.Passed) {
			s.NotRun++
		}
		switch {
		case m.LeftToCI():
			s.Tools = append(s.Tools, m.Name)
		case !m.Analysed:
		case m.IsAction() && m.Major:
			s.Actions, s.Majors = s.Actions+1, s.Majors+1
			s.Warned = s.Warned || slices.ContainsFunc(m.Notes.Quotes, func(q evidence.Quote) bool { return q.Warns })
		case m.IsAction():
			s.Actions++
		case m.OnlyNames:
			s.Packages, s.Names = s.Packages+1, s.Names+m.Used
		}
	}
	return s
}

// AdvisoriesRead reports whether they are known of every member that could have any. An image or a pinned tool has none.
func (v view) AdvisoriesRead() bool {
	return !slices.ContainsFunc(v.members(), func(m evidence.Member) bool { return !m.AdvisoriesRead && evidence.HasAdvisories(m.Ecosystem) })
}

// FixedAdvisories are the notes on those that the bump fixes.
func (v view) FixedAdvisories() []evidence.Finding {
	return filter(v.Findings, func(f evidence.Finding) bool { return f.Kind == "dependency_advisory_fixed" })
}

// AwaitsBumpCI reports whether nothing speaks against a bump but that its CI has not ended.
func (v view) AwaitsBumpCI() bool {
	serious := v.Serious()
	return v.BumpCI != nil && v.BumpCI.Awaited && len(serious) == 1 && serious[0].Kind == "bump_ci_unproven"
}
