package card

import (
	"slices"
	"strings"

	"autonom/evidence"
)

// A useRow is one change in a dependency, and the uses that lead to it. Use is the first of them.
type useRow struct {
	evidence.Use
	Symbols []string
	Site    string
	Others  int // further sites
	Place   evidence.Place
}

// behaviourFirst is the order of the table. A compiler or a test notices a new signature, but seldom a new behaviour.
var behaviourFirst = []evidence.UseChange{evidence.UseRemoved, evidence.UseDefault, evidence.UseCode, evidence.UseSignature}

// Uses are the changes that the repository's own code reaches and that a person must judge, each once.
func (v view) Uses() (rows []useRow) {
	for _, m := range v.members() {
		for _, u := range m.Uses {
			if u.Shipped() && !v.isNote(u) {
				rows = addUse(rows, u)
			}
		}
	}
	slices.SortStableFunc(rows, func(a, b useRow) int {
		return slices.Index(behaviourFirst, a.Change) - slices.Index(behaviourFirst, b.Change)
	})
	return rows
}

func addUse(rows []useRow, u evidence.Use) []useRow {
	row := useRow{Use: u, Symbols: []string{u.Symbol}, Site: place(u.Sites[0].File, u.Sites[0].Line), Others: len(u.Sites) - 1}
	if len(u.Places) > 0 {
		row.Place = u.Places[0]
	}
	i := slices.IndexFunc(rows, func(r useRow) bool {
		samePlace := r.Place.Symbol == row.Place.Symbol && r.Where() == row.Where()
		return samePlace && r.Change == u.Change && r.SiteRun == u.SiteRun && row.Place.File != ""
	})
	if i < 0 {
		return append(rows, row)
	}
	rows[i].Symbols = distinct(rows[i].Symbols, row.Symbols)
	rows[i].Others += len(u.Sites)
	return rows
}

// isNote reports whether the tests have made a note of a changed use.
func (v view) isNote(u evidence.Use) bool {
	return u.Tested && !slices.ContainsFunc(v.Serious(), func(f evidence.Finding) bool { return f.Symbol == u.Symbol })
}

// TestedUses are the changed uses whose changed lines the passing tests all run.
func (v view) TestedUses() (rows []useRow) {
	for _, m := range v.members() {
		for _, u := range m.Uses {
			if u.Shipped() && v.isNote(u) {
				rows = append(rows, addUse(nil, u)...)
			}
		}
	}
	return rows
}

func (u useRow) Where() string { return place(u.Place.File, u.Place.Line) }

// inUseTable reports whether the table of uses says what f does.
func (v view) inUseTable(f evidence.Finding) bool {
	kinds := []string{"dependency_symbol_removed", "dependency_signature", "dependency_default", "dependency_code"}
	return slices.Contains(kinds, f.Kind) && f.Severity == evidence.Review && slices.ContainsFunc(v.Uses(), func(u useRow) bool { return slices.Contains(u.Symbols, f.Symbol) })
}

// Decisive is the finding that the headline of a bump quotes, if it has one.
func (v view) Decisive() *evidence.Finding {
	for _, kind := range []string{"bump_ci_red", "dependency_advisory", "action_pin", "lockfile_left_behind", "dependency_runtime", "bump_upgrades_nothing", "dependency_stale_bundle"} {
		if found := filter(v.Serious(), func(f evidence.Finding) bool { return f.Kind == kind }); len(found) > 0 {
			f := found[0]
			if rest, ok := strings.CutPrefix(f.Message, "t"); ok {
				f.Message = "T" + rest
			}
			return &f
		}
	}
	return nil
}

// Harmless reports whether the card may be the short one of a verified bump, about which nothing else is to be said.
func (v view) Harmless() bool {
	if v.Verdict != evidence.Verified || v.Bump == nil || v.Repaired() {
		return false
	}
	worked := len(v.Cycles)+len(v.Spec.Done)+len(v.Bump.Probes)+len(v.Round.Answers) > 0
	troubled := v.Publication.Problem != nil || v.Publication.MovedTo != "" || len(v.Publication.Conflicts) > 0 || v.Source.Uncommitted
	hasNotesToShow := slices.ContainsFunc(v.members(), func(m evidence.Member) bool { return m.Major && len(m.Notes.Quotes) > 0 })
	return !worked && !troubled && !hasNotesToShow && len(v.PermissionFindings()) == 0
}

// A checkTotal sums up the checks of a harmless bump.
type checkTotal struct{ Checks, Passed, Failed, Skipped, Flaky int }

func (v view) CheckTotal() (t checkTotal) {
	for _, c := range v.Checks {
		t.Checks++
		t.Passed += c.Head.Passed
		t.Failed += c.AlreadyFailing.Count
		t.Skipped += c.Skipped.Count
		t.Flaky += len(c.Flakes)
	}
	return t
}

// A bisection sorts the members of a broken group by what the checks showed of them.
type bisection struct {
	Hold, Break []string
	Untried     []evidence.Member
}

func (v view) Bisection() (b bisection) {
	for _, m := range v.members() {
		switch {
		case m.Bisected.Status == evidence.Passed:
			b.Hold = distinct(b.Hold, []string{m.Name})
		case m.Bisected.Status == evidence.Failed:
			b.Break = distinct(b.Break, []string{m.Name})
		case m.Bisected.Detail != "":
			b.Untried = append(b.Untried, m)
		}
	}
	return b
}

func (v view) members() []evidence.Member {
	if v.Bump == nil {
		return nil
	}
	return v.Bump.Members
}

// A bumpSummary counts what holds of a bump's members. The All fields need it known of each that moved.
type bumpSummary struct {
	Moved, Added, Removed, Used       int
	ChangedForTests                   int // of the used symbols that changed, those that only tests use
	AllAnalysed, AllLicences, AllLive bool
	NotesRead, NotesWanted            int
	Tools                             []string // those that a check has used
	Quotes                            []evidence.Quote
	OtherQuotes                       int
	Rollback                          string
}

func (v view) BumpSummary() bumpSummary {
	s := bumpSummary{AllAnalysed: true, AllLicences: true, AllLive: true}
	var rollbacks []string
	for _, m := range v.members() {
		if m.OtherPlatform {
			continue
		}
		s.Used += m.Used
		s.ChangedForTests += len(m.Uses) - len(filter(m.Uses, evidence.Use.Shipped))
		s.AllAnalysed = s.AllAnalysed && (m.Analysed || len(m.HeldBy) > 0)
		if len(m.HeldBy) > 0 {
			s.Tools = distinct(s.Tools, []string{m.Name})
		}
		switch {
		case m.From == "":
			s.Added++
			continue
		case m.To == "":
			s.Removed++
			continue
		}
		s.Moved++
		s.AllLicences = s.AllLicences && m.Licence.Known && !m.Licence.Changed
		s.AllLive = s.AllLive && m.Retracted.Status == evidence.Passed
		if m.Direct || len(v.members()) == 1 {
			s.NotesWanted, s.NotesRead = s.NotesWanted+len(m.Notes.Versions), s.NotesRead+len(m.Notes.Versions)-len(m.Notes.Missing)
			rollbacks = append(rollbacks, m.Rollback)
			// Where the symbols in use are known, a line that names none of them is about somebody else's code.
			concerning := filter(m.Notes.Quotes, func(q evidence.Quote) bool { return q.Symbol != "" || m.Used == 0 || m.Major })
			s.Quotes = append(s.Quotes, concerning...)
			s.OtherQuotes += len(m.Notes.Quotes) - len(concerning)
		}
	}
	if len(rollbacks) == 1 && !v.Repaired() {
		s.Rollback = rollbacks[0]
	}
	slices.SortStableFunc(s.Quotes, func(a, b evidence.Quote) int { return min(len(b.Symbol), 1) - min(len(a.Symbol), 1) })
	return s
}

// Repaired reports whether the commit holds more than the bump.
func (v view) Repaired() bool { return v.Bump != nil && v.Commit != "" && v.Commit != v.Bump.Commit }

// Probes sorts a bump's probes by what they showed.
func (v view) Probes() (p struct{ Differ, Agree, Unusable []evidence.Probe }) {
	if v.Bump != nil {
		p.Differ = filter(v.Bump.Probes, func(p evidence.Probe) bool { return p.Differs })
		p.Agree = filter(v.Bump.Probes, func(p evidence.Probe) bool { return !p.Differs && p.Unusable == "" })
		p.Unusable = filter(v.Bump.Probes, func(p evidence.Probe) bool { return !p.Differs && p.Unusable != "" })
	}
	return p
}

// Unbuilt reports whether the run judged a change, and had no cycle in which to mend it.
func (v view) Unbuilt() bool {
	return len(v.Cycles) == 0 && (v.Existing() || v.Bump != nil || v.Round.ProofOnly)
}

// Unaffected reports whether the card may say that nothing in use changed. Failing checks say otherwise.
func (v view) Unaffected() bool {
	changed := slices.ContainsFunc(v.members(), func(m evidence.Member) bool {
		return m.OnlyNames || m.RestsOnCI() || m.MoreUses > 0 || slices.ContainsFunc(m.Uses, evidence.Use.Shipped)
	})
	broken := len(v.Failures) > 0 || v.CI.Red() || v.Repaired()
	return len(v.members()) > 0 && v.BumpSummary().AllAnalysed && !changed && !broken
}

// Moves are the bump's direct members or, if it has none, all of them.
func (v view) Moves() []evidence.Member {
	moved := filter(v.members(), func(m evidence.Member) bool { return m.From != "" && m.To != "" })
	if direct := filter(moved, func(m evidence.Member) bool { return m.Direct }); len(direct) > 0 {
		return direct
	}
	return moved
}
