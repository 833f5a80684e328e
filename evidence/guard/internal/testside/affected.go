package testside

import (
	"path"
	"slices"
	"strings"

	"autonom/evidence/guard/internal/suite"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/report"
)

// Affected lists the base's tests, or whole suites, that the change's test side could have affected.
func (c *Change) Affected(base *report.Report) []report.ID {
	whole := map[string]bool{}
	for _, id := range base.IDs() {
		whole[id.Suite] = false
	}
	editedFiles := map[string]bool{}
	for _, f := range c.files {
		editedFiles[f.BasePath()] = c.editsOld(f)
		if reaches := c.reaches(f, whole); reaches != nil {
			for name := range whole {
				whole[name] = whole[name] || reaches(c.base.sources(name))
			}
		}
	}
	var ids []report.ID
	for name, all := range whole {
		if all {
			ids = append(ids, report.ID{Suite: name})
		}
	}
	for _, id := range base.IDs() {
		sources := c.base.sources(id.Suite)
		if whole[id.Suite] || id.Name == "" || !slices.ContainsFunc(sources, func(s string) bool { return editedFiles[s] }) {
			continue
		}
		u, _ := c.base.find(id)
		switch d := c.diffs[u]; {
		case u != nil && (c.changed(u) == nil || d != nil && !edited(d)):
		case u != nil && u.File.Language.Packaged:
			top, _, _ := strings.Cut(id.Name, "/")
			ids = append(ids, report.ID{Suite: id.Suite, Name: top})
		case u != nil || !base.Get(id).Group:
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, report.ID.Compare)
	return slices.Compact(ids)
}

// Written lists the head's tests that are new or edited, by the names that runners usually give them.
func (c *Change) Written() (ids []report.ID) {
	for _, f := range c.files {
		for _, u := range f.now.Cases() {
			if d := c.origins[u]; d == nil || edited(d) {
				ids = append(ids, report.ID{Suite: c.head.suiteOf(f.Path), Name: u.Name()})
			}
		}
	}
	return ids
}

// isSuite reports whether a file is one of the suites, or may be a part of one.
func (t *tree) isSuite(file string, suites map[string]bool) bool {
	_, named := suites[file]
	return named || lang.Of(file).Packaged
}

func edited(d *suite.Diff) bool {
	old, now := d.Old, d.New
	samePlace := old.Name() == now.Name() && old.File.Path == now.File.Path
	sameConditions := old.Off == now.Off && slices.Equal(old.Unless, now.Unless)
	return !samePlace || !sameConditions || len(d.Lost) > 0 || old.Tokens.Canonical() != now.Tokens.Canonical()
}

// editsOld reports whether a file's change touches any of its old units.
func (c *Change) editsOld(f *file) bool {
	return len(f.gone) > 0 || slices.ContainsFunc(c.each(f), edited)
}

// reaches returns a test of whether a file's change reaches the suite with the given sources, or nil if it reaches none.
// A suite without known sources is reached by whatever reaches an old test.
func (c *Change) reaches(f *file, suites map[string]bool) func(sources []string) bool {
	spread := c.spread(f)
	if spread == nowhere && c.editsOld(f) && !c.base.isSuite(f.BasePath(), suites) {
		return func(sources []string) bool { return len(sources) == 0 }
	}
	if spread == nowhere {
		return nil
	}
	users, known := c.usersOf(f)
	if f.role == lang.Product && (!c.base.isSuite(f.BasePath(), suites) || lang.Of(f.Path).Inline == lang.TestItems) {
		known = false // the file's regions run as a part of another suite
	}
	if spread == wholeProject || !known {
		return c.inProjectOf(f)
	}
	if !slices.ContainsFunc(users, c.base.has) {
		return nil
	}
	return func(sources []string) bool {
		return len(sources) == 0 || slices.ContainsFunc(sources, func(s string) bool { return slices.Contains(users, s) })
	}
}

// inProjectOf returns a test of whether a suite is in the project that a file serves.
func (c *Change) inProjectOf(f *file) func(sources []string) bool {
	name, language := f.BasePath(), lang.Unknown
	switch {
	case c.isCode(name):
		language = lang.Of(name)
	case f.role != lang.Test:
		language = lang.Configures(name)
	}
	manifests := language.Manifests
	if manifests == nil {
		manifests = lang.Manifests()
	}
	project := c.base.project(name, manifests...)
	amongProduct := c.roles.Of(path.Join(path.Dir(name), "x")) == lang.Product
	if f.role == lang.Runner && !c.isCode(name) && project != path.Dir(name) && amongProduct {
		project = "." // a script or config outside any project's root may serve them all
	}
	return func(sources []string) bool {
		if len(sources) == 0 {
			return true
		}
		// A suite that is no source code, such as a README with doctests, may belong to any language.
		other := language != lang.Unknown && lang.Source(sources[0]) && lang.Of(sources[0]) != language
		return under(sources[0], project) && !other
	}
}

var snapshot = lazy.Compile(`^(.*/)?__snapshots__/([^/]*)\.snap$`)

// usersOf lists the test files that may use a file, and reports false if it cannot tell.
func (c *Change) usersOf(f *file) (users []string, known bool) {
	name := f.BasePath()
	if m := snapshot.FindStringSubmatch(name); m != nil {
		return []string{m[1] + m[2]}, true
	}
	owner, _, inTestdata := strings.Cut("/"+name, "/testdata/")
	switch {
	case inTestdata:
		users = c.base.beside(path.Join(strings.TrimPrefix(owner, "/"), "x_test.go"))
		return slices.Concat(users, c.base.users(path.Base(name))), c.base.has(users[0])
	case f.role == lang.Product, lang.CaseFile(name) && lang.Of(name) == lang.JavaScript, path.Ext(name) == ".t":
		return []string{name}, true
	case !c.isCode(name):
		return nil, false
	case isPackageTest(name):
		return c.base.beside(name), true
	}
	users = c.base.users(importName(name))
	loadedForAll := slices.ContainsFunc(users, func(user string) bool { return c.roles.Of(user) == lang.Runner })
	loadedSomehow := len(users) == 0 && f.OldMode != "" && len(f.old.Cases()) == 0
	return append(users, name), !loadedForAll && !loadedSomehow
}
