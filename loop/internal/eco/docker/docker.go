// Package docker is the ecosystem of container images. It pulls and builds none: it says what moved, and which workflows build on it.
package docker

import (
	"context"
	"strings"
	"sync"

	"autonom/evidence"
	"autonom/evidence/bump/action"
	"autonom/evidence/deps"
	"autonom/evidence/lazy"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/workflow"
)

// Docker is the ecosystem.
type Docker struct{ check.Uninstalled }

// Inspect gives one member for each image, however many files name it.
func (Docker) Inspect(_ context.Context, in check.Inspection) (all []check.Inspected, err error) {
	runs := sync.OnceValue(func() map[string][]action.Run { return workflow.Runs(in.Head) })
	for _, c := range deps.Merged(in.Changes, "docker") {
		moved := whatMoved(c.From, c.To)
		m := evidence.Member{Dependency: c.Dependency, File: c.File, Line: c.Line, Why: sentences[moved] + "the image was neither pulled nor built"}
		// A new minor version of a language is no small step.
		if moved == newDigest || moved == newPatch {
			m.Workflows = building(in.Head, runs(), c.Name, in.Changes)
		}
		m.From, m.To = shortDigest(m.From), shortDigest(m.To)
		all = append(all, check.Inspected{Member: m})
	}
	return all, nil
}

// A move is the way in which an image's version changes.
type move int

const (
	untold move = iota // The tags do not tell.
	unpinned
	newDigest
	older
	newMajor
	newVariant
	newMinor
	newPatch
)

// sentences holds the start of one for each move.
var sentences = map[move]string{
	unpinned:   "it is no longer pinned to a digest; ",
	newDigest:  "only its digest moves; ",
	older:      "it goes back to an older version; ",
	newMajor:   "it is a new major version; ",
	newVariant: "its variant changes; ",
	newMinor:   "it stays within its major version; ",
	newPatch:   "it is a later patch; ",
}

// patchNumber matches the third number of a tag, and has the two before it.
var patchNumber = lazy.Compile(`^(v?\d+\.\d+)\.\d+`)

func whatMoved(from, to string) move {
	oldTag, oldDigest, _ := strings.Cut(from, "@")
	newTag, digest, _ := strings.Cut(to, "@")
	oldNumber, oldVariant, _ := strings.Cut(oldTag, "-")
	newNumber, variant, _ := strings.Cut(newTag, "-")
	old, knowsOld := deps.ParseVersion(oldNumber)
	now, knowsNew := deps.ParseVersion(newNumber)
	switch {
	case strings.Contains(from+to, ","):
		return untold
	case oldDigest != "" && digest == "":
		return unpinned
	case oldTag == newTag:
		return newDigest
	case !knowsOld || !knowsNew:
		return untold
	case now.Compare(old) < 0:
		return older
	case old.Numbers[0] != now.Numbers[0]:
		return newMajor
	case oldVariant != variant:
		return newVariant
	case patchNumber.ReplaceAllString(oldNumber, "$1.") == patchNumber.ReplaceAllString(newNumber, "$1."):
		return newPatch
	}
	return newMinor
}

func shortDigest(version string) string {
	before, digest, pinned := strings.Cut(version, "sha256:")
	if !pinned || strings.Contains(version, ",") {
		return version
	}
	return before + "sha256:" + digest[:min(len(digest), 12)]
}
