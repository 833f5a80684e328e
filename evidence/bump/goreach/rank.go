package goreach

import (
	"cmp"
	"maps"
	"slices"

	"autonom/evidence"
)

// judge fills in the result for one module.
func (c *comparison) judge(module string, result *Result) {
	within := func(v *vertex) bool { return v.node() != nil && v.node().unit.module == module }
	reaching := c.leadingTo(func(v *vertex) bool { return within(v) && v.node().kind != hub })
	tainted := c.leadingTo(func(v *vertex) bool { return within(v) && v.changed })
	told := search(c.shipped(func(s *symbol) bool { return !s.silent }), outward, nil)
	untold := c.leadingTo(func(v *vertex) bool { return within(v) && v.changed && !isKey(told, v) })
	type ranked struct {
		evidence.Use
		distance int
		tainted  map[*vertex]int
		starts   []*vertex
	}
	var uses []ranked
	for _, id := range slices.Sorted(maps.Keys(c.symbols)) {
		s := c.symbols[id]
		use := ranked{Use: evidence.Use{Symbol: s.name}, distance: len(c.order), starts: slices.Concat(s.starts, s.behind)}
		use.tainted = tainted
		if s.silent {
			use.tainted = untold
		}
		own, reaches := s.node.unit.module == module, false
		for _, v := range use.starts {
			reaches = reaches || isKey(reaching, v)
			if d, ok := use.tainted[v]; ok {
				if slices.Contains(s.behind, v) || !s.named {
					d++
				}
				use.Change, use.distance = evidence.UseCode, min(use.distance, d)
			}
		}
		if own && s.change != "" {
			use.Change, use.distance = s.change, 0
		}
		if use.Change != "" || !s.silent && (own || reaches) {
			result.Symbols = append(result.Symbols, s.name)
		}
		if use.Change == "" {
			continue
		}
		use.Sites = orderSites(s.broken, s.sites)
		if len(use.Sites) > maxSites {
			use.MoreSites = !use.Sites[maxSites].Test
			use.Sites = use.Sites[:maxSites]
		}
		if use.Change == evidence.UseCode {
			if nearest := c.nearest(use.starts, use.tainted, 1); len(nearest) > 0 && nearest[0].node().kind == value {
				use.Change = evidence.UseDefault
			}
		}
		uses = append(uses, use)
	}
	slices.Sort(result.Symbols)
	result.Symbols = slices.Compact(result.Symbols)
	breaks := func(u ranked) bool { return u.Change == evidence.UseRemoved || u.Change == evidence.UseSignature }
	slices.SortStableFunc(uses, func(a, b ranked) int {
		graver := a.Change.Compare(b.Change)
		if graver != 0 && (breaks(a) || breaks(b)) {
			return graver
		}
		return cmp.Or(testsLast(a.Sites[0], b.Sites[0]), graver, cmp.Compare(a.distance, b.distance), compareSites(a.Sites[0], b.Sites[0]))
	})
	result.MoreUses = max(len(uses)-maxUses, 0)
	for _, use := range uses[:len(uses)-result.MoreUses] {
		changed := c.nearest(use.starts, use.tainted, maxPlaces+1)
		use.MorePlaces = len(changed) > maxPlaces
		for _, v := range changed[:min(len(changed), maxPlaces)] {
			use.Places = append(use.Places, c.place(v))
		}
		result.Uses = append(result.Uses, use.Use)
	}
}

// nearest gives at most limit of the changes that tainted leads to.
func (c *comparison) nearest(start []*vertex, tainted map[*vertex]int, limit int) (found []*vertex) {
	search(start, func(v *vertex) []*vertex {
		return slices.DeleteFunc(slices.Clone(v.out), func(to *vertex) bool { return !isKey(tainted, to) })
	}, func(v *vertex) bool {
		if d, ok := tainted[v]; ok && d == 0 {
			found = append(found, v)
		}
		return len(found) < limit
	})
	return found
}

func orderSites(first, rest []evidence.Site) (sites []evidence.Site) {
	seen := map[evidence.Site]bool{}
	slices.SortFunc(first, compareSites)
	slices.SortFunc(rest, compareSites)
	for _, s := range slices.Concat(first, rest) {
		if !seen[s] {
			sites = append(sites, s)
		}
		seen[s] = true
	}
	slices.SortStableFunc(sites, testsLast)
	return sites
}

func compareSites(a, b evidence.Site) int {
	return cmp.Or(testsLast(a, b), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
}

func testsLast(a, b evidence.Site) int {
	switch {
	case a.Test == b.Test:
		return 0
	case a.Test:
		return 1
	}
	return -1
}
