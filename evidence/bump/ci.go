package bump

// This file takes the repository's CI as the test of an action's new version, and of a tool that no check uses.

import (
	"fmt"
	"slices"
	"strings"

	"autonom/evidence"
)

// notRunGap starts the gap about actions that CI did not run.
const notRunGap = "No workflow that passed on this commit runs "

func isPackage(m evidence.Member) bool { return evidence.HasPackages(m.Ecosystem) }

// WeighCI makes a judgement say what ci shows of the members that rest on it, in place of any earlier reading. nil means that it was not read.
func WeighCI(j *evidence.Judgement, members []evidence.Member, ci *evidence.CI) {
	resting := slices.DeleteFunc(slices.Clone(members), func(m evidence.Member) bool { return !m.RestsOnCI() })
	j.BumpCI = ci
	j.Gaps = slices.DeleteFunc(slices.Clone(j.Gaps), func(gap string) bool { return strings.HasPrefix(gap, notRunGap) })
	j.Findings = slices.DeleteFunc(slices.Clone(j.Findings), func(f evidence.Finding) bool {
		return strings.HasPrefix(f.Kind, "bump_ci_") || f.Kind == "no_tests" && len(resting) == len(members)
	})
	find := func(some []evidence.Member, kind, format string, args ...any) {
		f := about(some[0], kind, evidence.KindOf(kind).Severity, format, args...)
		j.Findings = append(j.Findings, f)
		slices.SortStableFunc(j.Findings, func(a, b evidence.Finding) int { return a.Severity.Compare(b.Severity) })
	}
	if ci.Red() {
		find(resting, "bump_ci_red", "the repository's CI newly fails with %s: %s", listed(resting, release), code(strings.Join(ci.NewlyRed, ", ")))
		return
	}
	if why := whyNoTest(ci); why != "" {
		find(resting, "bump_ci_unproven", "the repository's CI is the only test of %s, and %s", listed(resting, release), why)
		return
	}
	var doubtful, quiet []evidence.Member
	for _, m := range resting {
		switch {
		case ci.Ran(m, evidence.Passed):
		case m.Major && !notesAreCalm(m.Notes) || !m.IsAction() || ci.Ran(m, evidence.Failed):
			doubtful = append(doubtful, m)
		default:
			quiet = append(quiet, m)
		}
	}
	if len(doubtful) > 0 {
		find(doubtful, "bump_ci_unproven", "no workflow that passed on this commit runs %s", listed(doubtful, release))
	}
	if len(quiet) > 0 {
		j.Gaps = append(j.Gaps, fmt.Sprintf("%s%s.", notRunGap, listed(quiet, release)))
	}
}

// notesAreCalm reports whether the notes of each new major version were read, and all notes warn of nothing but the runtime.
func notesAreCalm(notes evidence.Notes) bool {
	startsMajor := func(version string) bool { return strings.HasSuffix(version, ".0.0") }
	warns := func(q evidence.Quote) bool { return q.Warns && !judgedElsewhere.MatchString(q.Text) }
	read := slices.ContainsFunc(notes.Versions, startsMajor) && !slices.ContainsFunc(notes.Missing, startsMajor)
	return read && len(notes.Quotes) < maxQuotes && !slices.ContainsFunc(notes.Quotes, warns)
}

func whyNoTest(ci *evidence.CI) string {
	switch {
	case ci == nil:
		return "it was not read for this commit"
	case ci.State == evidence.CIUnread:
		return "GitHub did not show it: the commit must be pushed, and the token must read checks, statuses and actions"
	case ci.State == evidence.CIPending:
		return "it has not finished"
	case !ci.Tested():
		return "it has not passed on this commit"
	}
	return ""
}
