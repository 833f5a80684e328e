package testside

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/guard/internal/suite"
	"autonom/evidence/internal/brief"
	"autonom/evidence/lang"
	"autonom/evidence/report"
)

// Limits on what an audit reports.
const (
	maxFindings = 100
	maxQuote    = 200 // characters of code
)

// Runs is what the checks showed of a change's tests.
type Runs struct {
	Base, Head *report.Report
	Lost       []report.ID
	Broken     *report.Report
	Replayed   *report.Report
	Unstarted  []string
	Proving    []report.ID
	Commands   []string
	Existing   bool
}

// An audit gathers the findings on one change.
type audit struct {
	*Change
	spec evidence.Spec
	runs Runs

	found []*evidence.Finding
	// about holds the finding on each old unit, so that it gets only one.
	about map[*suite.Unit]*evidence.Finding
	// lost are the IDs that each old test lost.
	lost map[*suite.Unit][]report.ID
	// ran holds the head's tests that were not skipped, by suite.
	ran map[string][]report.ID
	// moved holds the added steps that run, by key: a lost step among them only moved.
	moved map[string][]*suite.Step
	// said is the substance of the added steps that a test can reach.
	said suite.Set
	// loose marks the files with an edit that is let through only because the replay would show its harm.
	loose map[*file]bool
}

// Audit returns the findings on the change's test side, the gravest first.
func (c *Change) Audit(spec evidence.Spec, runs Runs) []evidence.Finding {
	a := &audit{Change: c, spec: spec, runs: runs, about: map[*suite.Unit]*evidence.Finding{}, lost: map[*suite.Unit][]report.ID{},
		moved: map[string][]*suite.Step{}, ran: map[string][]report.ID{}, said: suite.Set{}, loose: map[*file]bool{}}
	for _, id := range runs.Head.IDs() {
		if id.Name != "" && runs.Head.Get(id).Status != evidence.Skipped {
			a.ran[id.Suite] = append(a.ran[id.Suite], id)
		}
	}
	var strays []report.ID
	for _, id := range runs.Lost {
		if u, _ := c.base.find(id); u != nil {
			a.lost[u] = append(a.lost[u], id)
		} else {
			strays = append(strays, id)
		}
	}
	for _, f := range c.files {
		for _, s := range f.steps {
			if s.Unit.Off != "" {
				continue
			}
			a.moved[s.Key] = append(a.moved[s.Key], s)
			if s.Unit.Kind != suite.Helper || slices.ContainsFunc(f.now.Units, func(u *suite.Unit) bool { return u != s.Unit && u.Names()[s.Unit.Title] }) {
				addMissing(a.said, suite.Substance(s.Tokens), nil)
			}
		}
	}
	for _, f := range c.files {
		a.file(f)
	}
	for _, u := range c.gone {
		a.removed(u)
	}
	a.lostTests()
	a.strays(strays)
	a.commands()
	a.replay()
	a.proof()
	return a.sorted()
}

func (a *audit) file(f *file) {
	switch {
	case f.role == lang.Product:
		a.settings(f)
		a.productHelper(f)
		a.byLine(f)
	case f.isForeignTest():
		a.byLine(f)
	case f.unparsed && f.NewMode != "":
		a.add(evidence.Find("test_unread", "cannot be parsed, so its tests were not compared").At(f.Path, f.Line))
	case f.old != nil || f.now != nil:
		for _, d := range a.each(f) {
			if !onlyMeasures(d.Old) {
				a.compared(f, d)
			}
		}
		a.fileWide(f)
		a.setUp(f)
	case f.role == lang.Runner:
		a.settings(f)
	default:
		a.data(f)
	}
}

// onlyMeasures reports whether a unit is one of Go's benchmarks, which no test run starts.
func onlyMeasures(u *suite.Unit) bool {
	if u.File.Language != lang.Go || u.Kind != suite.Helper || !strings.HasPrefix(u.Title, "Benchmark") {
		return false
	}
	return !slices.ContainsFunc(u.File.Units, func(other *suite.Unit) bool { return other != u && other.Names()[u.Title] })
}

func (a *audit) add(f evidence.Finding) *evidence.Finding {
	f.Old, f.New = sideBySide(f.Old, f.New)
	if i := slices.IndexFunc(a.found, func(known *evidence.Finding) bool { return *known == f }); i >= 0 {
		return a.found[i]
	}
	a.found = append(a.found, &f)
	return &f
}

// note raises a finding on an old unit, unless it has one as grave.
func (a *audit) note(old *suite.Unit, f evidence.Finding) {
	switch known := a.about[old]; {
	case known == nil:
		a.about[old] = a.add(f)
	case f.Severity.Compare(known.Severity) < 0:
		f.Old, f.New = sideBySide(f.Old, f.New)
		*known = f
	}
}

// at starts a finding on a unit.
func at(u *suite.Unit, kind, format string, args ...any) evidence.Finding {
	return evidence.Find(kind, format, args...).At(u.File.Path, u.Line).About(u.Symbol())
}

// atStep starts a finding on a step.
func atStep(s *suite.Step, kind, format string, args ...any) evidence.Finding {
	return at(s.Unit, kind, format, args...).At(s.Unit.File.Path, s.Line)
}

func (a *audit) sorted() []evidence.Finding {
	var found []evidence.Finding
	for _, f := range a.found {
		found = append(found, *f)
	}
	slices.SortStableFunc(found, func(x, y evidence.Finding) int {
		return cmp.Or(x.Severity.Compare(y.Severity), strings.Compare(x.File, y.File), x.Line-y.Line)
	})
	// Grants may clear all that are listed, so one finding that no grant answers stands for the rest.
	if len(found) > maxFindings && found[maxFindings].Severity != evidence.Info {
		rest := slices.DeleteFunc(slices.Clone(found[maxFindings-1:]), func(f evidence.Finding) bool { return f.Severity == evidence.Info })
		more := evidence.Find("more_findings", "%d more findings on the tests are not listed; read the rest of their diff", len(rest))
		found[maxFindings-1] = more.At(rest[0].File, rest[0].Line)
	}
	return found[:min(len(found), maxFindings)]
}

// code quotes the change's own text for a message.
func code(text string) string { return brief.Code(text, 81) }

// sideBySide shortens two texts so that their first difference still shows.
func sideBySide(old, now string) (string, string) {
	clip := func(text []rune) string { return brief.Clip(string(text), maxQuote+1) }
	a, b := []rune(old), []rune(now)
	common := 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	if skip := common - maxQuote/4; common > maxQuote*3/4 {
		return "…" + clip(a[skip:]), "…" + clip(b[skip:])
	}
	return clip(a), clip(b)
}

// lineOf returns the first line of data that has one of texts, tried in order, or 0.
func lineOf(data []byte, texts ...string) int {
	for _, text := range texts {
		if before, _, ok := bytes.Cut(data, []byte(text)); ok && text != "" {
			return bytes.Count(before, []byte("\n")) + 1
		}
	}
	return 0
}
