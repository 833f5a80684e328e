// Package docker is the ecosystem of container images. It pulls and builds none: it says what moved, and which workflows build on it.
package docker

import (
	"context"
	"strings"

	"autonom/evidence"
	"autonom/evidence/deps"
	"autonom/evidence/lazy"
	"autonom/loop/internal/check"
)

// Docker is the ecosystem.
type Docker struct{ check.Uninstalled }

// Inspect gives one member for each image, however many files name it.
func (Docker) Inspect(_ context.Context, in check.Inspection) (all []check.Inspected, err error) {
	for _, c := range deps.Merged(in.Changes, "docker") {
		m := evidence.Member{Dependency: c.Dependency, File: c.File, Line: c.Line, Why: whatMoved(c.From, c.To) + "the image was neither pulled nor built"}
		if onlyPatches(c.From, c.To) {
			m.Workflows = building(in.Head, c.Name, in.Changes)
		}
		m.From, m.To = shortDigest(m.From), shortDigest(m.To)
		all = append(all, check.Inspected{Member: m})
	}
	return all, nil
}

const (
	newDigest = "only its digest moves; "
	sameMajor = "it stays within its major version; "
)

// whatMoved gives the start of a sentence, or "" if the tags do not tell.
func whatMoved(from, to string) string {
	oldTag, oldDigest, _ := strings.Cut(from, "@")
	newTag, digest, _ := strings.Cut(to, "@")
	oldNumber, oldVariant, _ := strings.Cut(oldTag, "-")
	newNumber, newVariant, _ := strings.Cut(newTag, "-")
	old, knowsOld := deps.ParseVersion(oldNumber)
	now, knowsNew := deps.ParseVersion(newNumber)
	switch {
	case strings.Contains(from+to, ","):
		return ""
	case oldDigest != "" && digest == "":
		return "it is no longer pinned to a digest; "
	case oldTag == newTag:
		return newDigest
	case !knowsOld || !knowsNew:
		return ""
	case now.Compare(old) < 0:
		return "it goes back to an older version; "
	case old.Numbers[0] != now.Numbers[0]:
		return "it is a new major version; "
	case oldVariant != newVariant:
		return "its variant changes; "
	}
	return sameMajor
}

// patchNumber matches the third number of a tag, and has the two before it.
var patchNumber = lazy.Compile(`^(v?\d+\.\d+)\.\d+`)

// onlyPatches reports whether an image moves to a new digest of its tag, or to a later patch. A new minor version of a language is no small step.
func onlyPatches(from, to string) bool {
	series := func(version string) string {
		tag, _, _ := strings.Cut(version, "@")
		return patchNumber.ReplaceAllString(tag, "$1.")
	}
	moved := whatMoved(from, to)
	return series(from) == series(to) && (moved == newDigest || moved == sameMajor)
}

func shortDigest(version string) string {
	before, digest, pinned := strings.Cut(version, "sha256:")
	if !pinned || strings.Contains(version, ",") {
		return version
	}
	return before + "sha256:" + digest[:min(len(digest), 12)]
}
