package deps

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
)

// anyRegistry starts the source of a package that a lockfile takes from a registry. The registry follows.
const anyRegistry = "registry "

func isRegistry(source string) bool { return strings.HasPrefix(source, anyRegistry) }

// A pin is one package of a lockfile.
type pin struct {
	name, version string
	alias         string   // the package's real name, if it is installed under another
	source        string   // as in a requirement
	local         string   // its path, if it is in the repository
	content       string   // its checksums or its commit
	needs         []string // the names that it depends on; read for npm's packages only
	direct        bool     // the repository itself gets this version
}

func (p pin) fromRegistry() bool { return isRegistry(p.source) || p.source+p.local == "" }

// byName gives each package all the versions that are installed of it. An odd source is never lost.
func byName(pins []pin) map[string]requirement {
	found := map[string]requirement{}
	for _, p := range pins {
		r := found[p.name]
		r.version = with(r.version, p.version)
		if p.direct {
			r.direct, r.own = true, with(r.own, p.version)
		}
		if r.source == "" || isRegistry(r.source) && p.source != "" {
			r.source = p.source
		}
		found[p.name] = r
	}
	return found
}

func split(versions string) []string {
	return slices.DeleteFunc(strings.Split(versions, several), func(v string) bool { return v == "" })
}

func with(versions, one string) string {
	all := split(versions + several + one)
	slices.Sort(all)
	return strings.Join(slices.Compact(all), several)
}

func without(versions, some string) string {
	drop := split(some)
	return strings.Join(slices.DeleteFunc(split(versions), func(v string) bool { return slices.Contains(drop, v) }), several)
}

// moves tells the move of the repository's own copy of a package from that of the copies which others get.
func moves(from, to requirement, direct bool) []evidence.Dependency {
	between := func(from, to string, direct bool) evidence.Dependency {
		return evidence.Dependency{From: cmp.Or(without(from, to), from), To: cmp.Or(without(to, from), to), Direct: direct}
	}
	if from.own == "" || to.own == "" || from.own == to.own && from.version == to.version {
		return []evidence.Dependency{between(from.version, to.version, direct)}
	}
	var found []evidence.Dependency
	if from.own != to.own {
		found = append(found, between(from.own, to.own, true))
	}
	others := without(from.version, from.own)
	if added := without(without(to.version, from.version), to.own); added != "" {
		found = append(found, between(cmp.Or(without(others, to.version), from.version), added, false))
	} else if found == nil { // their copy is gone, and they get one that is left
		found = append(found, between(from.version, to.version, false))
	}
	return found
}

// governs reports whether a lockfile may lock what a manifest asks for.
func governs(lockfile, manifest string) bool {
	dir := path.Dir(lockfile)
	return dir == "." || strings.HasPrefix(manifest, dir+"/")
}

// joinLocked makes one change of a manifest's and its nearest lockfile's, with the lockfile's exact versions.
func joinLocked(changes []Change) []Change {
	locks := map[[2]string][]int{} // by ecosystem and name
	var manifests []*Change
	for i, c := range changes {
		if key := [2]string{c.Ecosystem, c.Name}; formatOf(c.File).pins != nil {
			locks[key] = append(locks[key], i)
		} else {
			manifests = append(manifests, &changes[i])
		}
	}
	joined := map[int]bool{}
	for _, c := range manifests {
		nearest := -1
		for _, j := range locks[[2]string{c.Ecosystem, c.Name}] {
			file := changes[j].File
			if governs(file, c.File) && (nearest < 0 || strings.Count(file, "/") > strings.Count(changes[nearest].File, "/")) {
				nearest = j
			}
		}
		if nearest < 0 {
			continue
		}
		lock := changes[nearest]
		if c.From != "" {
			c.From = cmp.Or(lock.From, c.From)
		}
		if c.To != "" {
			c.To = cmp.Or(lock.To, c.To)
		}
		c.Foreign, joined[nearest] = c.Foreign || lock.Foreign, true
	}
	var out []Change
	for i, c := range changes {
		if !joined[i] {
			out = append(out, c)
		}
	}
	return out
}

// Locked lists the versions of a package in a lockfile. One that cannot be read has none.
func Locked(file, text, name string) []string {
	f := formatOf(path.Base(file))
	if f.pins == nil {
		return nil
	}
	pins, _ := f.pins(file, []byte(text))
	return split(byName(pins)[name].version)
}
