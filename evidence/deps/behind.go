package deps

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"autonom/evidence"
)

// Unmoved reports each requirement that moves in a manifest while its lockfile keeps what it had.
func Unmoved(base, head fs.FS, changes []Change) (found []evidence.Finding) {
	for _, c := range changes {
		if c.From == "" || c.To == "" || formatOf(c.File).read == nil {
			continue
		}
		if sums := path.Join(path.Dir(c.File), "go.sum"); sumsBehind(base, head, sums, c) {
			f := evidence.Find("lockfile_left_behind", "the lockfile `%s` is left behind: it lacks `%s` %s. Run `go mod tidy`, and commit it", sums, c.Name, c.To)
			found = append(found, f.At(c.File, c.Line).About(c.Name))
		}
		_, required, _ := requirements(head, c.File) // Diff has read it
		wanted := required[c.Name].version
		for _, lockfile := range lockfilesOf(head, c) {
			_, before, _ := requirements(base, lockfile) // one that cannot be read locks nothing
			_, after, _ := requirements(head, lockfile)
			was, is := before[c.Name], after[c.Name]
			if is.version == "" || was.version != is.version || was.own != is.own {
				continue
			}
			if f, ok := unmoved(c, lockfile, wanted, is.version); ok {
				found = append(found, f.At(c.File, c.Line).About(c.Name))
			}
		}
	}
	return found
}

// sumsBehind reports whether a go.sum is as it was, with a module's old version and without the new one.
func sumsBehind(base, head fs.FS, file string, c Change) bool {
	before, after, ok := both(base, head, file, func(_ string, data []byte) (string, error) { return "\n" + string(data), nil })
	has := func(version string) bool { return strings.Contains(after, "\n"+c.Name+" "+version+"/go.mod ") }
	return ok && c.Ecosystem == "go" && before == after && has(c.From) && !has(c.To) && semver.IsValid(c.To)
}

func unmoved(c Change, lockfile, wanted, locked string) (f evidence.Finding, ok bool) {
	floor, _, hasFloor := Span(wanted)
	_, highest, known := Span(locked)
	hasFloor = hasFloor && !strings.HasPrefix(wanted, "<")
	switch {
	case hasFloor && known && highest.Compare(floor) < 0:
		return evidence.Find("lockfile_left_behind", "the lockfile `%s` is left behind: it holds `%s` %s, and the manifest asks for %s. Update it and commit it",
			lockfile, c.Name, locked, wanted), true
	case c.To == wanted && !strings.Contains(locked, several): // of several versions, a workspace may get another
		return evidence.Find("bump_upgrades_nothing", "this upgrades nothing: only the range of `%s` moves, and `%s` keeps %s", c.Name, lockfile, locked), true
	}
	return f, false
}

// lockfilesOf lists the lockfiles in the nearest directory that has one for a change's ecosystem.
func lockfilesOf(tree fs.FS, c Change) (found []string) {
	if c.Ecosystem == "python" && !slices.Contains([]string{"pyproject.toml", "Pipfile"}, path.Base(c.File)) {
		return nil // a list of requirements is installed as it stands
	}
	for dir := path.Dir(c.File); ; dir = path.Dir(dir) {
		entries, _ := fs.ReadDir(tree, dir) // then it has none
		for _, entry := range entries {
			file := path.Join(dir, entry.Name())
			if f := formatOf(file); f.pins != nil && f.ecosystem == c.Ecosystem && locks(tree, file, c.File) {
				found = append(found, file)
			}
		}
		if found != nil || dir == "." {
			return found
		}
	}
}

// locks tells a workspace's lockfile from one that merely lies above a manifest, such as an example's.
func locks(tree fs.FS, lockfile, manifest string) bool {
	dir := path.Dir(lockfile)
	if dir == path.Dir(manifest) {
		return true
	}
	member := strings.TrimPrefix(path.Dir(manifest), dir+"/")
	if name := path.Base(lockfile); name != "yarn.lock" && name != "Cargo.lock" {
		text, _ := fs.ReadFile(tree, lockfile) // then it names no member
		return strings.Contains(string(text), member+`"`) || strings.Contains(string(text), member+":")
	}
	// These two do not name the directories, so the manifest beside them has to.
	text, _ := fs.ReadFile(tree, path.Join(dir, path.Base(manifest)))
	top, _, _ := strings.Cut(member, "/")
	return strings.Contains(string(text), "workspace") && strings.Contains(string(text), `"`+top)
}
