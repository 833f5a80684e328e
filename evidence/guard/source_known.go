package guard

import (
	"crypto/sha256"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/syntax"
)

// knownCode is what the changed source files held on the base.
type knownCode struct {
	sites     map[string]int
	silencers int
	lines     map[string]bool
	passages  map[string]bool
	literals  map[string]bool
	routines  map[string][]pastRoutine
	// subjects say how rare the constants were that each topic was compared with. keys are those of tables.
	subjects map[[2]string]rarity
	keys     map[string]bool
}

// A pastRoutine is what is remembered of a function on the base.
type pastRoutine struct {
	body        [sha256.Size]byte
	returns     int
	firstReturn string
	// worked is set if its result depended on something.
	worked bool
}

func summarise(r *routine) pastRoutine {
	results := returnsIn(r.body)
	past := pastRoutine{body: sha256.Sum256([]byte(r.body.Canonical())), returns: len(results)}
	if len(results) > 0 {
		past.firstReturn = results[0].Canonical()
		past.worked = len(results) > 1 || len(results[0]) > 0 && !isLiteral(results[0])
	}
	return past
}

// gainsShortcut reports whether a function of the base keeps its first return and has gained another.
func (k *knownCode) gainsShortcut(r *routine) bool {
	if r == nil || r.name == "" {
		return false
	}
	now := returnsIn(r.body)
	return slices.ContainsFunc(k.routines[r.name], func(old pastRoutine) bool {
		isFirst := func(ts syntax.Tokens) bool { return ts.Canonical() == old.firstReturn }
		return old.returns > 0 && len(now) > old.returns && slices.ContainsFunc(now, isFirst)
	})
}

func newKnownCode() *knownCode {
	return &knownCode{sites: map[string]int{}, lines: map[string]bool{}, literals: map[string]bool{}, routines: map[string][]pastRoutine{},
		subjects: map[[2]string]rarity{}, keys: map[string]bool{}, passages: map[string]bool{}}
}

func (k *knownCode) learn(p *program) {
	for _, s := range p.sites() {
		k.sites[s.key()]++
		k.passages[p.passage(s)] = true
		if s.kind == silenced {
			k.silencers++
		}
	}
	for _, line := range p.lines {
		k.lines[strings.TrimSpace(line)] = true
	}
	for _, l := range literalsIn(p.tokens) {
		k.literals[l.value] = true
	}
	for _, r := range p.routines {
		if len(k.routines[r.name]) < maxNamesakes {
			k.routines[r.name] = append(k.routines[r.name], summarise(r))
		}
	}
	k.learnCases(p)
}

// passage is a site's line and the next, which tells it from others that are written alike.
func (p *program) passage(s site) string {
	return strings.Join(strings.Fields(strings.Join(p.lines[s.line-1:min(s.line+1, len(p.lines))], " ")), " ")
}

// unseen drops as many of each site as the base had: first those in passages that it had too, and then those on such lines.
func (k *knownCode) unseen(sites []site, p *program) []site {
	var byAge [3][]site
	for _, s := range sites {
		switch {
		case k.passages[p.passage(s)]:
			byAge[0] = append(byAge[0], s)
		case k.lines[strings.TrimSpace(p.lines[s.line-1])]:
			byAge[1] = append(byAge[1], s)
		default:
			byAge[2] = append(byAge[2], s)
		}
	}
	var fresh []site
	for _, s := range slices.Concat(byAge[:]...) {
		left, had := k.sites[s.key()]
		if had && s.severity == evidence.Block {
			s.severity = evidence.Review // the maintainers do it too
		}
		// Where the product needs its callers already, only a word for tests beside the call gives a cheat away.
		if k.isHabit(s, p) || had && s.message == asksForCaller {
			s.severity = evidence.Info
		}
		if left > 0 {
			k.sites[s.key()]--
		} else {
			fresh = append(fresh, s)
		}
	}
	return fresh
}
