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

// A Tree is what the workflows and composite actions of one commit do.
type Tree struct {
	files map[string]workflow
	// checks and owners are those of all the files.
	checks []check
	owners []string
}

// Read takes the texts of the files, by path. One that cannot be read runs nothing.
func Read(texts map[string][]byte) Tree {
	t := Tree{files: map[string]workflow{}}
	for _, file := range slices.Sorted(maps.Keys(texts)) {
		w := read(texts[file])
		t.files[file], t.checks, t.owners = w, append(t.checks, w.checks...), append(t.owners, w.owners...)
	}
	return t
}

// Has reports whether a file is one of the tree's.
func (t Tree) Has(file string) bool {
	_, found := t.files[file]
	return found
}

// Names reports whether one of the checks names a file, such as its script or its settings.
func (t Tree) Names(file string) bool {
	return slices.ContainsFunc(t.checks, func(c check) bool { return strings.Contains(c.text, file) })
}

// Concern says what is wrong with the change to one of the files, or is empty. Its checks may move to any of the others.
func Concern(file string, base, head Tree) string {
	old, now := base.files[file], head.files[file]
	if now.unreadable {
		return "it cannot be read as a workflow"
	}
	if old.runsAutonom {
		return "it runs autonom"
	}
	for _, was := range old.checks {
		if why := was.weakenedIn(head.checks, base.checks); why != "" {
			return code(was.text) + " " + why
		}
	}
	if stranger := missing(now.trusted, slices.Concat(base.owners, gitHubsOwn)); stranger != "" {
		return "a secret is handed to an action of " + code(stranger) + ", which no workflow used before"
	}
	return missing(now.dangers, old.dangers)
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
