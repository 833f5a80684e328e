package card

import "autonom/evidence"

// foldFrom is how many folders have to agree for their checks to share a row.
const foldFrom = 4

// A checkRow is a check, or the sum of the same check in several folders.
type checkRow struct {
	evidence.Check
	Folders int // zero for a single check
}

// A likeness is what the checks of one row have in common.
type likeness struct {
	command    string
	base, head evidence.Outcome // without their counts
}

// likenessOf reports false for a check that needs a row of its own: that of the root, or one with anything to remark on.
func likenessOf(c evidence.Check) (likeness, bool) {
	remarks := c.NewlyFailing.Count + c.AlreadyFailing.Count + c.Skipped.Count + c.Unreached.Count + len(c.Flakes)
	failed := c.Base.Status == evidence.Failed || c.Head.Status == evidence.Failed
	c.Base.Passed, c.Head.Passed = 0, 0
	return likeness{c.Command, c.Base, c.Head}, c.Dir != "" && c.Criterion == nil && c.Replay == nil && remarks == 0 && !failed
}

// CheckRows keeps the table of a repository with many projects short.
func (v view) CheckRows() (rows []checkRow) {
	alike := map[likeness]int{}
	for _, c := range v.Checks {
		if key, isPlain := likenessOf(c); isPlain {
			alike[key]++
		}
	}
	places := map[likeness]int{}
	for _, c := range v.Checks {
		key, isPlain := likenessOf(c)
		place, hasRow := places[key]
		switch {
		case !isPlain || alike[key] < foldFrom:
			rows = append(rows, checkRow{Check: c})
		case hasRow:
			rows[place].Base.Passed += c.Base.Passed
			rows[place].Head.Passed += c.Head.Passed
		default:
			places[key] = len(rows)
			rows = append(rows, checkRow{c, alike[key]})
		}
	}
	return rows
}
