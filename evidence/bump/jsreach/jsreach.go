// Package jsreach tells which of the symbols that a repository uses have changed
// between two installations of its npm packages.
//
// It follows names, not types. It takes too much to be reached where it cannot
// tell: a minified bundle counts as one piece, and a method counts as called wherever its
// class is reached and its name is used. It does not see through eval, nor which
// package a computed specifier names.
package jsreach

import (
	"fmt"
	"io/fs"
	"reflect"
	"slices"

	"autonom/evidence"
)

const (
	// MaxFile is the size past which a file is compared byte by byte.
	MaxFile = 3 << 20
	// MaxCode is how much code is read of each installation. Past it, nothing counts as analysed.
	MaxCode = 40 << 20
	// MaxUses is how many changed symbols are listed for a package.
	MaxUses = 20
	// MaxPlaces is how many places are listed for a symbol.
	MaxPlaces = 5

	maxSteps = 30_000_000
	maxPath  = 6

	unreadable = "some of the code has a form that autonom cannot read"
)

// Input is a repository and two installations. All paths are from the repository's root.
type Input struct {
	Repository fs.FS
	Files      []string // of the repository, that use these installations
	Old, New   fs.FS    // hold the node_modules directories
	Moved      []string // the packages whose versions differ
}

// A Result is what the repository uses of one package.
type Result struct {
	// Why says why it was not analysed, or is empty.
	Why string
	// Symbols are all those through which it is reached.
	Symbols []string
	// Uses are those that changed, the gravest first. A Place's CoverKey is its file's path in New.
	Uses     []evidence.Use
	MoreUses int
}

// Compare gives a Result for each moved package.
func Compare(in Input) (results map[string]*Result) {
	// The code is a stranger's, and need not be valid.
	defer func() {
		if recover() != nil {
			results = map[string]*Result{}
			for _, name := range in.Moved {
				results[name] = &Result{Why: unreadable}
			}
		}
	}()
	c := &comparison{old: newTree(in.Old), now: newTree(in.New), results: map[string]*Result{}}
	for _, name := range in.Moved {
		c.results[name] = &Result{}
	}
	c.consumer = &consumer{
		repo: newTree(in.Repository, ".ts", ".tsx", ".jsx", ".mjs", ".cjs"), installed: newTree(either{in.New, in.Old}),
		index: map[string]*usage{}, stray: map[string][]evidence.Site{},
	}
	for _, file := range in.Files {
		c.read(file)
	}
	used := map[string]bool{}
	// A call tells more than a line that passes the symbol on.
	slices.SortStableFunc(c.usages, func(a, b *usage) int { return min(len(b.sites), 1) - min(len(a.sites), 1) })
	for _, u := range c.usages {
		u.sites = append(u.sites, u.passed...)
		used[u.ref.spec] = used[u.ref.spec] || firstOf(u.ref.path) != loaded
	}
	for _, u := range c.usages {
		// Whatever uses a module also loads it.
		if len(u.sites) > 0 && (firstOf(u.ref.path) != loaded || !used[u.ref.spec]) {
			c.compare(u)
		}
	}
	for _, r := range c.results {
		if c.old.exhausted() || c.now.exhausted() {
			*r = Result{Symbols: r.Symbols, Why: fmt.Sprintf("the repository reaches more code than can be compared (%d MB)", MaxCode>>20)}
		}
		r.finish()
	}
	return c.results
}

// either has the files of two file systems.
type either [2]fs.FS

func (e either) Open(name string) (fs.File, error) {
	if f, err := e[0].Open(name); err == nil {
		return f, nil
	}
	return e[1].Open(name)
}

// add takes in a use. Of two by one name, the graver tells what changed.
func (r *Result) add(use evidence.Use) {
	i := slices.IndexFunc(r.Uses, func(u evidence.Use) bool { return u.Symbol == use.Symbol })
	if i < 0 {
		r.Uses = append(r.Uses, use)
		return
	}
	if use.Change.Compare(r.Uses[i].Change) < 0 {
		use, r.Uses[i] = r.Uses[i], use
	}
	kept := &r.Uses[i]
	kept.Sites = slices.Concat(kept.Sites, use.Sites)
	kept.MoreSites = kept.MoreSites || use.MoreSites
	kept.MorePlaces = kept.MorePlaces || use.MorePlaces || !reflect.DeepEqual(kept.Places, use.Places)
}

func (r *Result) finish() {
	slices.Sort(r.Symbols)
	r.Symbols = slices.Compact(r.Symbols)
	for i, use := range r.Uses {
		var code, tests []evidence.Site
		seen := map[evidence.Site]bool{}
		for _, site := range use.Sites {
			if site.Test && !seen[site] {
				tests = append(tests, site)
			} else if !seen[site] {
				code = append(code, site)
			}
			seen[site] = true
		}
		r.Uses[i].Sites = append(code, tests...)
	}
	slices.SortStableFunc(r.Uses, func(a, b evidence.Use) int {
		if x, y := a.Sites[0].Test, b.Sites[0].Test; x != y && a.Change != evidence.UseRemoved && b.Change != evidence.UseRemoved {
			return map[bool]int{true: 1, false: -1}[x]
		}
		return a.Change.Compare(b.Change)
	})
	r.MoreUses = max(0, len(r.Uses)-MaxUses)
	r.Uses = r.Uses[:len(r.Uses)-r.MoreUses]
}

// IsTest reports whether a file of the repository is test code.
func IsTest(file string) bool { return testFile.MatchString(file) }
