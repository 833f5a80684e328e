// Package bump judges a change of dependency versions from what was found out about each dependency.
//
// What is unknown never counts as unchanged. The packages below this one compare the code of two versions.
package bump

import (
	"slices"

	"autonom/evidence"
	"autonom/evidence/report"
)

// ToCover lists the files whose coverage Measure needs: call sites, and the changed files behind them.
func ToCover(members []evidence.Member) []string {
	var files []string
	for _, m := range members {
		for _, u := range m.Uses {
			for _, s := range u.Sites {
				if !s.Test {
					files = append(files, s.File)
				}
			}
			for _, p := range u.Places {
				if p.CoverKey != "" {
					files = append(files, p.CoverKey)
				}
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// Measure notes in each use whether the tests ran its sites and the changed lines behind it.
// green is set if none of those tests failed.
func Measure(members []evidence.Member, covered report.Coverage, green bool) {
	for _, m := range members {
		for i := range m.Uses {
			u := &m.Uses[i]
			u.SiteRun = siteRun(*u, covered)
			whole := countLines(u, covered)
			u.Tested, u.Doubt = false, ""
			if u.SiteRun == evidence.Passed && u.ChangedLines > 0 && u.ChangedLinesRun == u.ChangedLines {
				u.Doubt = doubt(*u, whole, green)
				u.Tested = u.Doubt == ""
			}
		}
	}
}

// doubt says why it shows too little that tests ran the changed lines behind a use, or gives "".
func doubt(u evidence.Use, whole, green bool) string {
	subtle := slices.ContainsFunc(u.Places, func(p evidence.Place) bool { return p.Subtle && !p.Inert })
	switch {
	case u.Change != evidence.UseCode || subtle:
		return "they need not depend on what changed"
	case !whole:
		return "more changed than was measured"
	case !green:
		return "some tests fail"
	}
	return ""
}

func siteRun(u evidence.Use, covered report.Coverage) evidence.Status {
	known := u.Shipped() && !u.MoreSites
	for _, site := range u.Sites {
		ran, measured := covered[site.File][site.Line]
		if ran {
			return evidence.Passed
		}
		known = known && (measured || site.Test)
	}
	if known {
		return evidence.Failed
	}
	return evidence.NotRun
}

// countLines counts the changed lines behind a use, and reports whether they stand for all that changed.
func countLines(u *evidence.Use, covered report.Coverage) (whole bool) {
	whole = !u.MorePlaces
	var behind report.Coverage // places may share a line
	for _, p := range u.Places {
		seen := false
		for _, line := range p.Lines {
			if ran, measured := covered[p.CoverKey][line]; measured {
				behind.Mark(p.CoverKey, line, ran)
				seen = true
			}
		}
		whole = whole && (p.Inert || seen)
	}
	u.ChangedLines, u.ChangedLinesRun = 0, 0
	for _, lines := range behind {
		for _, ran := range lines {
			u.ChangedLines++
			if ran {
				u.ChangedLinesRun++
			}
		}
	}
	return whole
}
