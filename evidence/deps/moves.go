package deps

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"autonom/evidence"
)

// Fingerprint is the same for the same moves, whatever commit they are made on. It is empty for none.
func Fingerprint(changes []Change) string {
	if len(changes) == 0 {
		return ""
	}
	var lines []string
	for _, c := range changes {
		lines = append(lines, fmt.Sprintf("%q %q %q %q %q", c.Ecosystem, path.Dir(c.File), c.Name, c.From, c.To))
	}
	slices.Sort(lines)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(slices.Compact(lines), "\n"))))
}

// OnlyMoves reports whether a change moves the version of a dependency, and does
// nothing else but what follows from that. What cannot be read counts against it.
//
// It does not check that a moved module's files in vendor are those of its new version.
func OnlyMoves(base, head fs.FS, files []evidence.FileChange) bool {
	changes := Diff(base, head, files)
	moved := slices.ContainsFunc(changes, func(c Change) bool { return c.From != "" && c.To != "" && c.From != c.To })
	return (moved || len(successors(changes)) > 0) && onlyVersions(base, head, files, changes)
}

// MovesNothing reports whether a change edits only the versions in manifests and lockfiles of packages,
// while each package keeps the one that it had, as under a replace directive or an override.
func MovesNothing(base, head fs.FS, files []evidence.FileChange) bool {
	other := slices.ContainsFunc(files, func(c evidence.FileChange) bool {
		return !evidence.HasPackages(formatOf(c.Path).ecosystem) || c.OldMode == ""
	})
	return len(files) > 0 && !other && onlyVersions(base, head, files, nil) && len(Diff(base, head, files)) == 0
}

// onlyVersions reports whether files differ in nothing but versions, and what follows from the changes.
func onlyVersions(base, head fs.FS, files []evidence.FileChange, changes []Change) bool {
	known := sync.OnceValue(func() survey { return surveyOf(base) })
	next := successors(changes)
	var vendored []string
	for _, c := range files {
		f := formatOf(c.Path)
		_, _, inVendor := vendorOf(head, c.Path)
		_, _, wasInVendor := vendorOf(head, c.BasePath())
		switch {
		case !regular(c.OldMode) || !regular(c.NewMode):
			if !hermitFollows(base, head, c, changes) {
				return false
			}
		case inVendor && wasInVendor:
			vendored = append(vendored, c.Path, c.BasePath())
		case c.BasePath() != c.Path:
			return false
		case path.Base(c.Path) == "go.sum" || path.Base(c.Path) == "go.work.sum":
			if notGo.MatchString(c.Path) || !sumsAgree(base, head, c.Path) {
				return false
			}
		case c.OldMode == c.NewMode && importsFollow(base, head, c.Path, next):
		case proseFollows(base, head, c):
		case f.ecosystem == "" || c.OldMode != c.NewMode || !f.onlyMoves(base, head, c.Path, known, next):
			return false
		}
	}
	return vendorFollows(base, head, vendored, changes)
}

// regular reports whether a git mode is that of a plain file, or of none.
func regular(mode string) bool { return mode == "" || strings.HasPrefix(mode, "100") }

// both reads a file of two trees, and reports whether that worked.
func both[T any](base, head fs.FS, file string, read func(string, []byte) (T, error)) (before, after T, ok bool) {
	one := func(tree fs.FS) (value T, err error) {
		data, err := fs.ReadFile(tree, file)
		if err != nil {
			return value, err
		}
		return read(file, data)
	}
	before, errBefore := one(base)
	after, errAfter := one(head)
	return before, after, errBefore == nil && errAfter == nil
}

func (f format) onlyMoves(base, head fs.FS, file string, known func() survey, next map[string]string) bool {
	if f.pins != nil {
		before, after, ok := both(base, head, file, f.pins)
		return ok && pinsOnlyMove(f.ecosystem, before, after, known())
	}
	if was, is, ok := both(base, head, file, f.rest); !ok || !reflect.DeepEqual(was, is) {
		return false
	}
	before, after, ok := both(base, head, file, f.read)
	for old, now := range next {
		if after[now].source == now { // it is not replaced
			delete(before, old)
			delete(after, now)
		}
	}
	for name, r := range before {
		if _, kept := after[name]; !kept && r.direct {
			return false
		}
	}
	for name, r := range after {
		if old, had := before[name]; !had && r.direct || had && elsewhere(old, r) {
			return false
		}
	}
	return ok
}

// elsewhere reports whether a requirement names other code than it did. One that no person asked for names no source.
func elsewhere(old, r requirement) bool {
	return old.source != r.source && (old.direct == r.direct || old.source != "" && r.source != "")
}

func pinsOnlyMove(ecosystem string, before, after []pin, known survey) bool {
	old := map[string][]pin{}
	for _, p := range before {
		old[p.name] = append(old[p.name], p)
	}
	kept, needed := map[string]bool{}, map[string]bool{}
	var added []string
	for _, p := range after {
		kept[p.name] = true
		like := func(o pin) bool { return o.alias == p.alias && o.source == p.source && o.local == p.local }
		usual := p.fromRegistry() && (p.source == "" || known.trusts(ecosystem, p.source)) &&
			(old[p.name] == nil || slices.ContainsFunc(old[p.name], func(o pin) bool { return o.alias == p.alias && o.fromRegistry() }))
		if !usual && !slices.ContainsFunc(old[p.name], like) {
			return false
		}
		same := slices.DeleteFunc(slices.Clone(old[p.name]), func(o pin) bool { return o.version != p.version })
		if len(same) > 0 {
			// A package manager may fill in a checksum that was missing.
			if !slices.ContainsFunc(same, func(o pin) bool {
				return o.content == "" || o.content == p.content && (like(o) || o.source == "" || p.source == "")
			}) {
				return false
			}
			continue
		}
		for _, name := range p.needs {
			needed[name] = needed[name] || name != p.name
		}
		if old[p.name] == nil {
			added = append(added, p.name)
		}
	}
	return !slices.ContainsFunc(before, func(p pin) bool { return p.direct && !kept[p.name] }) &&
		(ecosystem != "npm" || !slices.ContainsFunc(added, func(name string) bool { return !needed[name] }))
}

// sumsAgree reports whether a go.sum keeps the checksum of every version that it had and still has.
func sumsAgree(base, head fs.FS, file string) bool {
	before, _ := fs.ReadFile(base, file) // it may be new
	after, err := fs.ReadFile(head, file)
	sums := map[[2]string]string{}
	for line := range strings.Lines(string(before) + "\n" + string(after)) {
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		if len(words) != 3 {
			return false
		}
		key := [2]string{words[0], words[1]}
		if sum, ok := sums[key]; ok && sum != words[2] {
			return false
		}
		sums[key] = words[2]
	}
	return err == nil
}

// vendorOf splits the path of a file in a Go module's vendor directory.
func vendorOf(tree fs.FS, file string) (goMod, inside string, ok bool) {
	dir, inside, ok := strings.Cut("/"+file, "/vendor/")
	if !ok {
		return "", "", false
	}
	goMod = path.Join(".", dir, "go.mod")
	_, err := fs.Stat(tree, goMod)
	return goMod, inside, err == nil
}

// moduleOf gives the module that holds a path in vendor.
func moduleOf(required map[string]requirement, inside string) string {
	for dir := path.Dir(inside); dir != "."; dir = path.Dir(dir) {
		if _, ok := required[dir]; ok {
			return dir
		}
	}
	return ""
}

// vendorFollows reports whether each of the vendored files belongs to a module that moved.
func vendorFollows(base, head fs.FS, files []string, changes []Change) bool {
	required := map[string]map[string]requirement{} // by go.mod
	for _, file := range files {
		goMod, inside, _ := vendorOf(head, file)
		if required[goMod] == nil {
			required[goMod] = map[string]requirement{}
			for _, tree := range []fs.FS{base, head} {
				_, found, _ := requirements(tree, goMod) // then no module is found
				maps.Copy(required[goMod], found)
			}
		}
		module := moduleOf(required[goMod], inside)
		if !slices.ContainsFunc(changes, func(c Change) bool { return c.File == goMod && (c.Name == module || inside == "modules.txt") }) {
			return false
		}
	}
	return true
}
