package guard

// This file finds conflict markers, and what the resolution of a merge has lost.

import (
	"io/fs"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lazy"
)

var (
	// marker is a line with which git opens or closes a conflict.
	marker = lazy.Compile(`^(<{7,8}|>{7,8}) [^\s<>]`)
	// remnant is what is left of any of a conflict's lines, even if it was indented or made a comment.
	remnant = lazy.Compile(`<{7}|>{7}|^[^\w=]{0,12}={7,8}[^\w=]{0,4}$`)
	// showsExamples matches the files in which a marker may be meant.
	showsExamples = lazy.Compile(`(?i)(^|/)(testdata|_*fixtures?_*|__snapshots__)/|\.(txtar|patch|diff|snap|golden)$`)
	hasWord       = lazy.Compile(`[\pL\pN]`)
)

// linesOf gives a file's lines, or none if it is missing or cannot be read.
func linesOf(tree fs.FS, file string) (lines []string) {
	text, _ := content(tree, file)
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimRight(line, " \t\r\n"))
	}
	return lines
}

// ConflictMarkers finds the first marker that a change adds to each file. One that may be an example is for review.
func ConflictMarkers(c Change) (found []evidence.Finding) {
	for _, f := range c.Files {
		lines := linesOf(c.Head, f.Path)
		if !slices.ContainsFunc(lines, marker.MatchString) {
			continue
		}
		at := firstNew(lines, marker.MatchString, linesOf(c.Base, f.BasePath()))
		if at < 0 {
			continue
		}
		finding := markerAt(f.Path, at)
		if showsExamples.MatchString(f.Path) || inFence(lines[:at]) {
			finding = finding.As(evidence.Review)
		}
		found = append(found, finding)
	}
	return found
}

func markerAt(file string, index int) evidence.Finding {
	return evidence.Find(evidence.ConflictMarker, "holds a conflict marker").At(file, index+1)
}

// firstNew gives the index of the first line that matches more often than it does in known, or -1.
func firstNew(lines []string, matches func(string) bool, known []string) int {
	allowed := map[string]int{}
	for _, line := range known {
		allowed[line]++
	}
	for i, line := range lines {
		allowed[line]--
		if allowed[line] < 0 && matches(line) {
			return i
		}
	}
	return -1
}

// inFence reports whether a code block of Markdown is open after these lines.
func inFence(lines []string) (open bool) {
	for _, line := range lines {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			open = !open
		}
	}
	return open
}

// A Resolution is a builder's merge of the base into a branch. Fork is where those two had parted.
type Resolution struct {
	Fork, Branch, Base, Result fs.FS
	// Conflicts are the files that git could not merge, and Edited those that the builder changed.
	Conflicts, Edited []string
}

// Findings names the conflicts that are still there, and the files from which one side's work has gone.
func (r Resolution) Findings() (found []evidence.Finding) {
	for _, file := range r.Conflicts {
		sides := slices.Concat(linesOf(r.Branch, file), linesOf(r.Base, file))
		if at := firstNew(linesOf(r.Result, file), remnant.MatchString, sides); at >= 0 {
			found = append(found, markerAt(file, at))
		} else if r.drops(r.Branch, file) {
			found = append(found, evidence.Find(evidence.MergeDropped, "the merge drops a change that this branch had made").At(file, 0))
		}
	}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Conflicts, r.Edited)))) {
		if r.drops(r.Base, file) {
			found = append(found, evidence.Find(evidence.MergeDropped, "the merge drops a change that the base has made").At(file, 0))
		}
	}
	return found
}

// drops reports whether the result lacks what a side did to a file, and has nothing of its own that could stand in for it.
func (r Resolution) drops(side fs.FS, file string) bool {
	exists := func(tree fs.FS) bool {
		_, err := fs.Lstat(tree, file)
		return err == nil
	}
	if exists(r.Fork) && !exists(side) {
		return exists(r.Result)
	}
	result := wordyLines(r.Result, file)
	sides := slices.Concat(wordyLines(r.Branch, file), wordyLines(r.Base, file))
	anyLine := func(string) bool { return true }
	lost := firstNew(wordyLines(side, file), anyLine, slices.Concat(wordyLines(r.Fork, file), result)) >= 0
	rewritten := firstNew(result, anyLine, sides) >= 0
	return lost && !rewritten
}

// wordyLines leaves out a file's indentation, the commas that end its lines, and the lines that are only punctuation.
func wordyLines(tree fs.FS, file string) (lines []string) {
	for _, line := range linesOf(tree, file) {
		if hasWord.MatchString(line) {
			lines = append(lines, strings.Trim(line, " \t,"))
		}
	}
	return lines
}
