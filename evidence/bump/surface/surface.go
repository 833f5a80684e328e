// Package surface compares the names that a repository uses of a dependency, and their signatures, between two versions.
//
// It does not compare the code behind them. A language is a reader of references and a Library.
package surface

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"autonom/evidence"
)

// The most changed names that are listed, and the most sites of each.
const maxUses, maxSites = 20, 20

// A Reference is a place where the repository names something that it does not declare.
type Reference struct {
	// Path starts with a top-level module or a crate.
	Path []string
	Site evidence.Site

	call *call // set if it is called there
	// optional counts the first parts of Path without which the repository is ready to do.
	optional int
	// guessed is set where the type of a receiver is not known. It counts only if the whole Path existed.
	guessed bool
}

// A Library is one version of a dependency.
type Library interface {
	// find follows path as far as it can.
	find(path []string) item
	// differ says how two versions of one item differ for a reference, or "".
	differ(old, now item, ref Reference) evidence.UseChange
	// spell writes a path as its language does.
	spell(path []string) string
}

// An item is what a path leads to.
type item struct {
	depth int // how many parts of the path were found
	// open is set if the next part may exist even so: by a macro, in compiled code or at run time.
	open       bool
	file       string
	line       int
	signatures []signature
}

// A signature is that of one function.
type signature struct {
	text   string
	async  bool
	params []param
}

// A Result is what Compare found.
type Result struct {
	Symbols  []string // all that the repository uses
	Uses     []evidence.Use
	MoreUses int
	// Lost are the names that the new version does not declare, but may still provide.
	Lost []evidence.Use
}

// Compare looks up each reference in both versions. What the old one does not declare is passed over.
func Compare(refs []Reference, old, now Library) Result {
	type key struct {
		symbol string
		change evidence.UseChange // empty for a name that is lost
	}
	symbols, changed := map[string]bool{}, map[key]*evidence.Use{}
	for _, ref := range refs {
		was := old.find(ref.Path)
		if was.depth == 0 || ref.guessed && was.depth < len(ref.Path) {
			continue
		}
		path := ref.Path[:was.depth]
		symbols[old.spell(path)] = true
		is := now.find(path)
		var k key
		switch {
		case is.depth < was.depth && is.depth < ref.optional:
			continue
		case is.depth < was.depth:
			path = path[:is.depth+1]
			was = old.find(path)
			if !is.open {
				k.change = evidence.UseRemoved
			}
			is = item{}
		case was.depth == len(ref.Path):
			k.change = old.differ(was, is, ref)
			if k.change == "" {
				continue
			}
		default:
			continue
		}
		k.symbol = old.spell(path)
		if changed[k] == nil {
			changed[k] = &evidence.Use{Symbol: k.symbol, Change: k.change, Places: []evidence.Place{placeOf(k.symbol, was, is)}}
		}
		if !slices.Contains(changed[k].Sites, ref.Site) {
			changed[k].Sites = append(changed[k].Sites, ref.Site)
		}
	}
	return sumUp(slices.Sorted(maps.Keys(symbols)), slices.Collect(maps.Values(changed)))
}

func placeOf(symbol string, was, is item) evidence.Place {
	place := evidence.Place{Symbol: symbol, File: cmp.Or(is.file, was.file), Line: cmp.Or(is.line, was.line, 1)}
	if len(was.signatures) > 0 {
		place.Old = was.signatures[0].text
	}
	if len(is.signatures) > 0 {
		place.New = is.signatures[0].text
	}
	return place
}

func sumUp(symbols []string, changed []*evidence.Use) Result {
	rank := func(inTests bool) int {
		if inTests {
			return 1
		}
		return 0
	}
	slices.SortFunc(changed, func(a, b *evidence.Use) int {
		return cmp.Or(rank(!a.Shipped())-rank(!b.Shipped()), a.Change.Compare(b.Change), strings.Compare(a.Symbol, b.Symbol))
	})
	result := Result{Symbols: symbols}
	for _, u := range changed {
		slices.SortStableFunc(u.Sites, func(a, b evidence.Site) int { return rank(a.Test) - rank(b.Test) })
		u.Sites, u.MoreSites = u.Sites[:min(len(u.Sites), maxSites)], len(u.Sites) > maxSites
		switch {
		case u.Change == "":
			result.Lost = append(result.Lost, *u)
		case len(result.Uses) < maxUses:
			result.Uses = append(result.Uses, *u)
		default:
			result.MoreUses++
		}
	}
	return result
}
