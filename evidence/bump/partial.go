package bump

// This file judges the members of which only names, or only an action's declarations, were compared.

import (
	"fmt"
	"slices"
	"strconv"

	"autonom/evidence"
	"autonom/evidence/deps"
)

// firstYear is below every first number that is a year.
const firstYear = 1970

// Code makes untrusted text a short span of code in a finding's message.
func Code(text string) string { return code(text) }

// IsMajor reports whether the first number of a version changes, or may do so. A year is no major version.
func IsMajor(d evidence.Dependency) bool {
	if d.From == d.To || d.From == "" || d.To == "" {
		return false
	}
	from, _, knowsFrom := deps.Span(d.From)
	_, to, knowsTo := deps.Span(d.To)
	if !knowsFrom || !knowsTo {
		return true
	}
	first, _ := strconv.Atoi(from.Numbers[0]) // one that is too large gives the largest
	return first < firstYear && from.Numbers[0] != to.Numbers[0]
}

// behaviour asks for review where there is reason to doubt code that was not compared.
func behaviour(m evidence.Member) []evidence.Finding {
	warning := slices.IndexFunc(m.Notes.Quotes, func(q evidence.Quote) bool { return q.Warns && q.Symbol != "" })
	breaking := slices.IndexFunc(m.Notes.Quotes, announcesBreak)
	doubt := func(kind, format string, args ...any) []evidence.Finding {
		return []evidence.Finding{about(m, kind, evidence.Review, "%s %s", release(m), fmt.Sprintf(format, args...))}
	}
	switch {
	case !m.Analysed || m.Tool || m.IsAction() && !m.Major:
		return nil
	case warning >= 0:
		q := m.Notes.Quotes[warning]
		return doubt("dependency_note", "has notes that warn about %s, and its code was not compared: %s", code(q.Symbol), code(q.Text))
	case m.IsAction() && breaking >= 0: // CI passes if an action does less than it did, or only warns.
		return doubt("dependency_note", "is a new major version whose notes announce a break: %s", code(m.Notes.Quotes[breaking].Text))
	case !m.IsAction() && m.Major && m.Direct:
		return doubt("dependency_major", "is a new major version, and only the names that you use were compared")
	}
	return nil
}
