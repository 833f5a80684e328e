package bump

import (
	"strings"
	"testing"

	"autonom/evidence"
	"autonom/evidence/report"
)

func TestRaisedRequirement(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{">=18", ">=20"}: true, {">=18", "^18.0.0 || >=20"}: false, {">=18", ">= 18.17"}: true, {"^20 || ^18", ">=20"}: true,
		{">=18", "*"}: false, {"", ">=4"}: true, {"20", ">=20.9"}: false, {"18.x", ">=20"}: true, {">=9", ">=10"}: true,
		{"1.23.0", "1.24.0"}: true, {"1.23", "1.23.0"}: false, {"1.23.0", "1.23.4"}: true, {"1.24", "1.23.0"}: false,
		{">=14", ">=16 || 14 >=14.17"}: true, {">=18", "16 - 22"}: false,
		{">=3.9", "<4,>=3.10"}: true, {"~=3.8", "!=3.9.*,>=2.7"}: false, {"^3.10", ">=3.9"}: false,
	} {
		if got := Raised(pair[0], pair[1]); got != want {
			t.Errorf("from %q to %q: got %v", pair[0], pair[1], got)
		}
	}
}

func TestRaisedGoLineThatNoMemberExplains(t *testing.T) {
	changed := []evidence.FileChange{{Path: "go.mod"}}
	for line, want := range map[string]int{"go 1.24.0": 1, "go 1.23.0\ntoolchain go1.25.1": 0} {
		found := OwnRequirement(files{"go.mod": "go 1.23"}.tree(), files{"go.mod": line}.tree(), changed, nil)
		if len(found) != want {
			t.Errorf("%s: got %+v", line, found)
		}
	}
}

func TestOnlyWholeEvidenceMakesAUseTested(t *testing.T) {
	for name, c := range map[string]struct {
		edit   func(*evidence.Use, report.Coverage)
		red    bool
		site   evidence.Status
		tested bool
	}{
		"the second site runs":     {func(*evidence.Use, report.Coverage) {}, false, evidence.Passed, true},
		"a helper is gone":         {func(u *evidence.Use, _ report.Coverage) { u.Places = append(u.Places, evidence.Place{Inert: true}) }, false, evidence.Passed, true},
		"a test fails":             {func(*evidence.Use, report.Coverage) {}, true, evidence.Passed, false},
		"a line does not run":      {func(_ *evidence.Use, c report.Coverage) { c["lib"][4] = false }, false, evidence.Passed, false},
		"a place is not measured":  {func(u *evidence.Use, _ report.Coverage) { u.Places = append(u.Places, evidence.Place{}) }, false, evidence.Passed, false},
		"a place is left out":      {func(u *evidence.Use, _ report.Coverage) { u.MorePlaces = true }, false, evidence.Passed, false},
		"a value changes":          {func(u *evidence.Use, _ report.Coverage) { u.Places[0].Subtle = true }, false, evidence.Passed, false},
		"no site runs":             {func(_ *evidence.Use, c report.Coverage) { c["b"][2] = false }, false, evidence.Failed, false},
		"one site is not measured": {func(_ *evidence.Use, c report.Coverage) { delete(c, "b") }, false, evidence.NotRun, false},
	} {
		uses := []evidence.Use{{Change: evidence.UseCode, Sites: []evidence.Site{{File: "a", Line: 1}, {File: "b", Line: 2}},
			Places: []evidence.Place{{CoverKey: "lib", Lines: []int{3, 4}}}}}
		covered := report.Coverage{"a": {1: false}, "b": {2: true}, "lib": {3: true, 4: true}}
		c.edit(&uses[0], covered)
		Measure([]evidence.Member{{Uses: uses}}, covered, !c.red)
		if uses[0].SiteRun != c.site || uses[0].Tested != c.tested {
			t.Errorf("%s: got %+v", name, uses[0])
		}
		allRun := uses[0].SiteRun == evidence.Passed && uses[0].ChangedLines > 0 && uses[0].ChangedLinesRun == uses[0].ChangedLines
		if said := strings.Contains(tested(uses[0]), "changed lines, but"); said != (allRun && !c.tested) {
			t.Errorf("%s: the finding says %q", name, tested(uses[0]))
		}
	}
}

func TestNotesAreMissingOnlyIfTheyWereSought(t *testing.T) {
	for want, releases := range map[string]map[string]string{"Release notes were not fetched": nil, "No release notes were found": {}} {
		m := harmless()
		m.Notes = ReadNotes(NoteSources{Dependency: kit, Releases: releases})
		if _, gaps := Findings([]evidence.Member{m}, ""); len(gaps) != 1 || !strings.HasPrefix(gaps[0], want) {
			t.Errorf("got %q, want %q", gaps, want)
		}
	}
}
