// Package ci finds what is wrong with a change to GitHub's workflows: a check that is lost or weakened,
// or secrets and write access that are opened to strangers.
//
// It reads the workflows alone, and not the scripts and actions that they call. Any other change is ordinary work.
package ci

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"autonom/evidence/internal/brief"
)

// Files holds the texts of a tree's workflows and composite actions, by path.
type Files map[string][]byte

// Concern says what is wrong with the change to one of the files, or is empty. Its checks may move to any of the others.
func Concern(file string, base, head Files) string {
	now, err := read(head[file])
	if err != nil {
		return "it cannot be read as a workflow"
	}
	old, _ := read(base[file]) // what cannot be read ran nothing
	if old.runsAutonom {
		return "it runs autonom"
	}
	before, after := base.checks(), head.checks()
	for _, was := range old.checks {
		if why := was.weakenedIn(after, before); why != "" {
			return code(was.text) + " " + why
		}
	}
	return missing(now.dangers, old.dangers)
}

// Names reports whether one of the checks names a file, such as its script or its settings.
func (f Files) Names(file string) bool {
	return slices.ContainsFunc(f.checks(), func(c check) bool { return strings.Contains(c.text, file) })
}

func (f Files) checks() (all []check) {
	for _, file := range slices.Sorted(maps.Keys(f)) {
		w, _ := read(f[file])
		all = append(all, w.checks...)
	}
	return all
}

// weakenedIn says how a check fares worse among the checks after the change, unless they still do its work on each system.
func (c check) weakenedIn(after, before []check) string {
	why, kept := "", false
	var systems []string
	for _, next := range after {
		isNew := !slices.ContainsFunc(before, func(old check) bool { return old.text == next.text })
		doesItsWork := next.doesAllOf(c.command) || isNew && next.replaces(c.command)
		if !doesItsWork {
			continue
		}
		limit, lostEvent := missing(next.limits, c.limits), c.triggers.lostIn(next.triggers)
		switch {
		case limit != "":
			why = "may now be skipped, bent or allowed to fail, by " + code(limit)
		case lostEvent != "":
			why = "runs on fewer " + code(lostEvent) + " events"
		default:
			kept, systems = true, append(systems, next.systems...)
		}
	}
	if !kept {
		return cmp.Or(why, "is removed or narrowed")
	}
	if lost := missing(c.systems, systems); lost != "" && len(systems) > 0 && c.purpose != lints {
		return "no longer runs on " + code(lost)
	}
	return ""
}

func code(text string) string { return brief.Code(text, 61) }

// missing returns the first element of a that b lacks, or "".
func missing(a, b []string) string {
	for _, element := range a {
		if !slices.Contains(b, element) {
			return element
		}
	}
	return ""
}
