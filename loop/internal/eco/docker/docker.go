// Package docker is the ecosystem of container images. It pulls and builds none: it only says what moved.
package docker

import (
	"context"
	"strings"

	"autonom/evidence"
	"autonom/evidence/deps"
	"autonom/loop/internal/check"
)

// Docker is the ecosystem.
type Docker struct{ check.Uninstalled }

// Inspect gives one member for each image, however many files name it.
func (Docker) Inspect(_ context.Context, in check.Inspection) (all []check.Inspected, err error) {
	for _, c := range deps.Merged(in.Changes, "docker") {
		m := evidence.Member{Dependency: c.Dependency, File: c.File, Line: c.Line, Why: whatMoved(c.From, c.To) + "the image was neither pulled nor built"}
		m.From, m.To = shortDigest(m.From), shortDigest(m.To)
		all = append(all, check.Inspected{Member: m})
	}
	return all, nil
}

// whatMoved gives the start of a sentence, or "" if the tags do not tell.
func whatMoved(from, to string) string {
	oldTag, oldDigest, _ := strings.Cut(from, "@")
	newTag, newDigest, _ := strings.Cut(to, "@")
	oldNumber, oldVariant, _ := strings.Cut(oldTag, "-")
	newNumber, newVariant, _ := strings.Cut(newTag, "-")
	old, knowsOld := deps.ParseVersion(oldNumber)
	now, knowsNew := deps.ParseVersion(newNumber)
	switch {
	case strings.Contains(from+to, ","):
		return ""
	case oldDigest != "" && newDigest == "":
		return "it is no longer pinned to a digest; "
	case oldTag == newTag:
		return "only its digest moves; "
	case !knowsOld || !knowsNew:
		return ""
	case now.Compare(old) < 0:
		return "it goes back to an older version; "
	case old.Numbers[0] != now.Numbers[0]:
		return "it is a new major version; "
	case oldVariant != newVariant:
		return "its variant changes; "
	}
	return "it stays within its major version; "
}

func shortDigest(version string) string {
	before, digest, pinned := strings.Cut(version, "sha256:")
	if !pinned || strings.Contains(version, ",") {
		return version
	}
	return before + "sha256:" + digest[:min(len(digest), 12)]
}
