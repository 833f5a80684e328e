package node

// This file tells whether a project has to be built before its tests run.

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/workflow"
)

var runsBuild = lazy.Compile(`^(npm|pnpm|yarn|bun)( run)? build$`)

// needsBuild reports whether the tests count on a build that no script of theirs makes: the repository's CI builds
// before it tests, a test loads what is built, or a workspace's packages start from files that are not committed.
func (pl *plan) needsBuild() bool {
	root, called := pl.owner, map[string]bool{}
	root.expand([]string{"npm test", "npm run prepare", "npm run postinstall"}, called)
	if root.scripts["build"] == "" || called["build"] {
		return false
	}
	built := false
	for _, c := range workflow.Read(pl.tree).Commands {
		built = built || c.Dir == root.dir && runsBuild.MatchString(c.Text)
		if c.Tests && c.Dir == root.dir {
			return built || pl.testsLoadBuild()
		}
	}
	return pl.testsLoadBuild() || slices.ContainsFunc(root.members, func(m *project) bool {
		isUsed := slices.ContainsFunc(root.members, func(other *project) bool { return other.spec(m.text("name")) != "" })
		return isUsed && len(pl.builtEntries(m)) > 0
	})
}

var entryFile = lazy.Compile(`"([^"*]+\.[cm]?js)"`)

// builtEntries lists the files from which a package starts, and which are not committed.
func (pl *plan) builtEntries(p *project) (files []string) {
	entries := string(p.fields["main"]) + " " + string(p.fields["exports"])
	for _, m := range entryFile.FindAllStringSubmatch(entries, -1) {
		if !exists(pl.tree, p.dir, m[1]) {
			files = append(files, path.Clean(m[1]))
		}
	}
	return files
}

var (
	// upwardPath matches a path that starts in a folder above, in one string or in several that are to be joined.
	upwardPath = lazy.Compile(`['"](\.\.(?:(?:/|['"], *['"])[\w.-]+)*)/?['"]`)
	loadsAbove = lazy.Compile(`\b(from|require|import)[ (]*['"]\.\.`)
	nextString = lazy.Compile(`['"], *['"]`)
)

// maxSearched is how many test files are read to see whether one loads the build.
const maxSearched = 500

// testsLoadBuild reports whether a test loads the package by its folder, or names a folder that only the build makes.
func (pl *plan) testsLoadBuild() bool {
	root := pl.owner
	entries := pl.builtEntries(root)
	if len(entries) == 0 {
		return false
	}
	isBuilt := func(target string) bool {
		return slices.ContainsFunc(entries, func(entry string) bool {
			folder, _, _ := strings.Cut(entry, "/")
			return check.Within(target, path.Join(root.dir, folder)) && !exists(pl.tree, root.dir, folder)
		})
	}
	tests := slices.DeleteFunc(pl.tree.Paths(), func(file string) bool {
		return !check.Within(file, root.dir) || !isJavaScript(file) || lang.RoleOf(file) != lang.Test || foreignDir.MatchString(file)
	})
	for _, file := range tests[:min(len(tests), maxSearched)] {
		text, _ := fs.ReadFile(pl.tree, file) // One that cannot be read loads nothing.
		for line := range strings.Lines(string(text)) {
			if !strings.Contains(line, "..") { // The pattern is slow to say so.
				continue
			}
			m := upwardPath.FindStringSubmatch(line)
			if m == nil {
				continue
			}
			target := path.Join(path.Dir(file), nextString.ReplaceAllString(m[1], "/"))
			if isBuilt(target) || target == root.dir && loadsAbove.MatchString(line) {
				return true
			}
		}
	}
	return false
}
