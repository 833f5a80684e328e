// Package leftover tells a builder's work from what its tools left behind.
//
// It decides only about new files, since a change to a tracked one is always work.
// It never keeps a file that git ignores, and says so where that may be a loss.
package leftover

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
)

// The kinds of finding that Sort gives.
const (
	SourceIgnored = "source_ignored"
	LeftOut       = "file_left_out"
)

// maxNamed bounds the findings of each kind.
const maxNamed = 10

// A Worktree is what a builder left.
type Worktree struct {
	Before, After fs.FS // the commit that it was given, and the files now
	// Added and Ignored are the new files, sorted. Git ignores the latter.
	Added, Ignored []string
	Removed        []string // tracked files that are gone
}

// Sort picks the added files that belong in the commit. Its findings name
// the files that stay out, except caches and ignored build output.
func Sort(w Worktree, spec evidence.Spec) (keep []string, found []evidence.Finding) {
	s := sorter{Worktree: w, dirs: map[string]litter{}}
	wanted := s.wanted(spec)
	var sources, notes []evidence.Finding
	note := func(file, why string) {
		notes = append(notes, evidence.Find(LeftOut, "not committed: %s", why).At(file, 0))
	}

	for _, file := range w.Added {
		switch left := s.litter(file); {
		case s.wasPrivate(file):
			note(file, "`.gitignore` named it before this change")
		case left.what == "" || wanted[file] || left.what != cache && s.moved(file):
			keep = append(keep, file)
		case left.what != cache:
			note(left.path, "it is "+left.what)
		}
	}
	for _, file := range w.Ignored {
		switch {
		case s.generated(file) || s.litter(file).what != "":
		case s.source(file):
			sources = append(sources, evidence.Find(SourceIgnored, "this new source file is not committed, since git ignores it").At(file, 0))
		default:
			note(file, "git ignores it")
		}
	}
	return keep, slices.Concat(first(sources), first(slices.Compact(notes)))
}

// first cuts a list of findings of one kind, and counts the rest.
func first(found []evidence.Finding) []evidence.Finding {
	if len(found) <= maxNamed+1 {
		return found
	}
	return append(found[:maxNamed], evidence.Find(found[0].Kind, "%d more files are not committed", len(found)-maxNamed))
}

// A sorter answers questions about one Worktree.
type sorter struct {
	Worktree
	dirs map[string]litter // what is known of each directory
}

// wanted holds the files that the spec asks for by name, or the top .gitignore with a line such as "!/tools/gen".
func (s sorter) wanted(spec evidence.Spec) map[string]bool {
	names := slices.Clone(spec.Files)
	for _, criterion := range spec.Done {
		names = append(names, criterion.File, criterion.In)
	}
	for _, rule := range ignoreRules(s.After, ".") {
		if name, ok := strings.CutPrefix(rule, "!"); ok {
			names = append(names, name)
		}
	}
	wanted := map[string]bool{}
	for _, name := range names {
		wanted[path.Clean(strings.TrimPrefix(name, "/"))] = true
	}
	return wanted
}

// moved reports whether a new file has the size and the extension of one that is gone.
func (s sorter) moved(file string) bool {
	now, err := fs.Lstat(s.After, file)
	return err == nil && slices.ContainsFunc(s.Removed, func(old string) bool {
		was, err := fs.Lstat(s.Before, old)
		if err != nil || was.Size() != now.Size() {
			return false
		}
		return path.Ext(old) == path.Ext(file)
	})
}

// wasPrivate reports whether a file that usually holds secrets was ignored until the builder changed the rules.
func (s sorter) wasPrivate(file string) bool {
	name := path.Base(file)
	if !privateName.MatchString(name) {
		return false
	}
	for _, dir := range append(ancestors(file), ".") {
		now := ignoreRules(s.After, dir)
		for _, rule := range ignoreRules(s.Before, dir) {
			named, _ := path.Match(path.Base(rule), name) // git, too, takes a malformed rule to match nothing
			lifted := !slices.Contains(now, rule) || slices.Contains(now, "!"+rule)
			if named && lifted && !strings.HasPrefix(rule, "!") {
				return true
			}
		}
	}
	return false
}

// ignoreRules lists the lines of a directory's .gitignore.
func ignoreRules(files fs.FS, dir string) (rules []string) {
	const maxSize = 1 << 20
	for line := range strings.Lines(string(head(files, path.Join(dir, ".gitignore"), maxSize))) {
		rules = append(rules, strings.TrimSpace(line))
	}
	return rules
}
