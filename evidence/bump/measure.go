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

// Measure notes in each use whether the tests ran its first site and the changed lines behind it.
func Measure(members []evidence.Member, covered report.Coverage) {
	for _, m := range members {
		for i := range m.Uses {
			u := &m.Uses[i]
			u.SiteRun, u.ChangedLines, u.ChangedLinesRun = evidence.NotRun, 0, 0
			if len(u.Sites) > 0 {
				if ran, measured := covered[u.Sites[0].File][u.Sites[0].Line]; ran {
					u.SiteRun = evidence.Passed
				} else if measured {
					u.SiteRun = evidence.Failed
				}
			}
			var behind report.Coverage // places may share a line
			for _, p := range u.Places {
				for _, line := range p.Lines {
					if ran, measured := covered[p.CoverKey][line]; measured {
						behind.Mark(p.CoverKey, line, ran)
					}
				}
			}
			for _, lines := range behind {
				for _, ran := range lines {
					if u.ChangedLines++; ran {
						u.ChangedLinesRun++
					}
				}
			}
		}
	}
}
