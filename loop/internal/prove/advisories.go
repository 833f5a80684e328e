package prove

import (
	"context"
	"maps"
	"slices"

	"autonom/evidence"
	"autonom/evidence/bump"
	"autonom/loop/internal/check"
)

// addAdvisories asks the forge, once for each ecosystem. It is the only party besides their registry that learns of the dependencies.
func (p *Prover) addAdvisories(ctx context.Context, found []check.Inspected) {
	if p.Hints.Forge == nil {
		return
	}
	keys := map[string][]string{}
	for _, one := range found {
		if own := bump.AdvisoryKeys(one.Member); len(own) > 0 && evidence.HasAdvisories(one.Ecosystem) {
			keys[one.Ecosystem] = append(keys[one.Ecosystem], own...)
		}
	}
	for _, ecosystem := range slices.Sorted(maps.Keys(keys)) {
		listed, err := p.Hints.Forge.Advisories(ctx, ecosystem, keys[ecosystem])
		if err != nil { // the card says that they were not checked
			p.Progress("the advisories could not be read: %v", err)
			continue
		}
		for i := range found {
			if one := &found[i]; one.Ecosystem == ecosystem && len(bump.AdvisoryKeys(one.Member)) > 0 {
				one.AdvisoriesRead, one.Advisories = true, bump.MatchAdvisories(one.Member, one.Symbols, listed)
			}
		}
	}
}
