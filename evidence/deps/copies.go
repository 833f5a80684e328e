package deps

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"autonom/evidence"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
)

var (
	patchFile  = lazy.Compile(`\.(patch|diff)$`)
	borrowedIn = lazy.Compile(`(?i)(^|/)_?(vendor(ed)?|(third|3rd)[-_]?party|forks?|forked|node_modules)/`)
	testFile   = lazy.Compile(`[._](test|spec)\.\w+$|(^|/)(tests?|__tests__|testdata)/`)
)

// copyLines is how much new code counts as a copy of a dependency whose place it takes.
const copyLines = 100

// copied says how a repair patches b's code, or puts a copy of it in the repository.
// The old code is not at hand, so a copy is known by its name, its place or its size.
func copied(b Change, again []Change, bump, repaired fs.FS, repair []evidence.FileChange) (file, how string) {
	const aCopy = "puts a copy of its code in the repository"
	short := path.Base(majorSuffix.ReplaceAllString(b.Name, ""))
	inPath := regexp.MustCompile(`(^|[/+_.-])` + literal(short) + `($|[/+@_.-])`)
	imported := regexp.MustCompile(`["']` + literal(b.Name) + `["'/]`)
	movedAgain := slices.ContainsFunc(again, b.same)
	dropped, kept, added, largest := false, false, 0, evidence.FileChange{}
	for _, c := range repair {
		before, errBefore := fs.ReadFile(bump, c.BasePath())
		after, errAfter := fs.ReadFile(repaired, c.Path)
		isNew := errBefore != nil && errAfter == nil
		if goMod, inside, ok := vendorOf(repaired, c.Path); ok && b.Ecosystem == "go" {
			if movedAgain || !strings.HasPrefix(inside, b.Name+"/") {
				continue
			}
			// A repair may vendor one more of its packages, or one fewer.
			_, required, _ := requirements(repaired, goMod)
			if moduleOf(required, inside) == b.Name && hasCode(bump, path.Dir(c.Path)) && hasCode(repaired, path.Dir(c.Path)) {
				return c.Path, "edits its vendored code"
			}
			continue
		}
		name := path.Base(c.Path)
		switch {
		case errAfter != nil:
		case patchFile.MatchString(name) && (inPath.MatchString(c.Path) || strings.Contains(string(after), "/"+b.Name+"/")):
			return c.Path, "patches its code"
		case name == "go.mod" && modfile.ModulePath(after) == b.Name, name == "package.json" && packageName(repaired, c.Path) == b.Name:
			if isNew {
				return c.Path, aCopy
			}
		case !inPath.MatchString(c.Path) || testFile.MatchString(c.Path):
		case borrowedIn.MatchString(c.Path) && !movedAgain, isNew && (npmPacked.MatchString(name) || strings.HasPrefix(strings.ToUpper(name), "LICEN")):
			return c.Path, aCopy
		}
		if lang.Source(name) && !testFile.MatchString(c.Path) {
			dropped = dropped || imported.Match(before) && !imported.Match(after)
			kept = kept || isNew && imported.Match(after)
			added += max(c.Added-c.Deleted, 0)
			if c.Added > largest.Added {
				largest = c
			}
		}
	}
	if dropped && !kept && added >= copyLines {
		return largest.Path, fmt.Sprintf("takes out imports of it and adds %d lines, which look like a copy of its code", added)
	}
	return "", ""
}

// literal is a pattern for any text. A pattern must be UTF-8, and takes a stray byte for U+FFFD.
func literal(text string) string { return regexp.QuoteMeta(string([]rune(text))) }

var majorSuffix = lazy.Compile(`[/.]v\d+$`)

func hasCode(tree fs.FS, dir string) bool {
	entries, _ := fs.ReadDir(tree, dir) // then it has none
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.HasSuffix(e.Name(), ".go") })
}
