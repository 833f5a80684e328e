package goreach

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"autonom/evidence"
)

// OtherSystem gives the GOOS of a moved module's package that the old build has no files of, or "".
func (b Bump) OtherSystem() string {
	for _, system := range []string{"windows", "darwin", "freebsd", "plan9"} {
		for _, p := range b.Old.Packages {
			forSystem := slices.ContainsFunc(p.IgnoredGoFiles, func(file string) bool { return strings.HasSuffix(file, "_"+system+".go") })
			if forSystem && p.empty() && p.Module != nil && b.Moved[p.Module.Path] != "" {
				return system
			}
		}
	}
	return ""
}

func (p *Package) empty() bool { return len(p.GoFiles)+len(p.CgoFiles) == 0 }

// CompareOnBoth analyses a bump on two systems, each of which has packages that the other lacks.
func CompareOnBoth(ctx context.Context, here, there Bump) Report {
	here.elsewhere, there.elsewhere = there.Old.Packages, here.Old.Packages
	report, other := Compare(ctx, here), Compare(ctx, there)
	if report.Why != "" || other.Why != "" {
		report.Why = cmp.Or(report.Why, other.Why)
		return report
	}
	for module, found := range other.Modules {
		if known := report.Modules[module]; known != nil {
			known.merge(found)
		} else {
			report.Modules[module] = found
		}
	}
	return report
}

// readElsewhere reports whether the analysis for another system reads a package.
func (b Bump) readElsewhere(path string) bool {
	return slices.ContainsFunc(b.elsewhere, func(p Package) bool { return p.ImportPath == path && !p.empty() })
}

func (r *Result) merge(other *Result) {
	r.Why, r.MoreUses = cmp.Or(r.Why, other.Why), max(r.MoreUses, other.MoreUses)
	r.Symbols = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Symbols, other.Symbols))))
	r.Tool = r.Tool && len(r.Symbols) == 0
	for _, use := range other.Uses {
		i := slices.IndexFunc(r.Uses, func(u evidence.Use) bool { return u.Symbol == use.Symbol })
		switch {
		case i < 0:
			r.Uses = append(r.Uses, use)
		case use.Shipped() && !r.Uses[i].Shipped():
			r.Uses[i] = use
		case !reflect.DeepEqual(use.Places, r.Uses[i].Places):
			r.Uses[i].MorePlaces = true
		}
	}
	slices.SortStableFunc(r.Uses, func(a, b evidence.Use) int { return testsLast(a.Sites[0], b.Sites[0]) })
}
