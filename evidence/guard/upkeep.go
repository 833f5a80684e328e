package guard

// This file tells routine work under .github from a change to what CI does.

import (
	"io/fs"
	"slices"
	"strings"

	"autonom/evidence/internal/lazy"
)

var (
	// communityFile is one that GitHub only shows, or reads for release notes and update schedules.
	communityFile = lazy.Compile(`(?i)^\.github/((issue|pull_request|discussion)_template(\.md$|/)|(funding|dependabot|release)\.ya?ml$|` +
		`(readme|contributing|security|support|governance|code_of_conduct)\.md$)`)
	workflowFile = lazy.Compile(`^\.github/workflows/[^/]+\.ya?ml$`)

	// Each of these matches a line of a workflow that names a version. Its group is what stays the same when that moves.
	actionLine  = lazy.Compile(`^([\s-]*"?uses"?:\s*["']?[\w./-]+@)[\w./-]+["']?,?\s*(#.*)?$`)
	versionLine = lazy.Compile(`^([\s-]*"?(?:[\w-]*versions?|go|node|python|os|runs-on)"?:)[\s,\[\]]*(?:` + versionWord + `[\s,\[\]]*)+(#.*)?$`)
	versionItem = lazy.Compile(`^[\s-]*` + versionWord + `,?\s*(#.*)?$`)
)

const versionWord = `["']?(?:(?:[v^~]|pypy-?)?\d[\w.*-]*|latest|stable|oldstable|lts/\*|\*|(?:ubuntu|macos|windows)-[\w.-]+)["']?`

// IsUpkeep reports whether the change to a file under .github leaves CI's steps as they were. That holds
// for a file that nothing runs, and for a workflow in which only versions move: of actions, toolchains and runners.
func (c Change) IsUpkeep(file string) bool {
	if !workflowFile.MatchString(file) {
		return communityFile.MatchString(file)
	}
	before, beforeErr := fs.ReadFile(c.Base, file)
	after, afterErr := fs.ReadFile(c.Head, file)
	return beforeErr == nil && afterErr == nil && slices.Equal(withoutVersions(before), withoutVersions(after))
}

// withoutVersions gives a workflow's lines, less their versions. A list of versions counts as one line, whatever its length.
func withoutVersions(workflow []byte) (lines []string) {
	const list = "\x00"
	for line := range strings.Lines(string(workflow)) {
		line = strings.TrimRight(line, " \r\n")
		if m := actionLine.FindStringSubmatch(line); m != nil {
			line = m[1]
		} else if m := versionLine.FindStringSubmatch(line); m != nil {
			line = m[1]
		} else if versionItem.MatchString(line) {
			line = list
		}
		if line != list || len(lines) == 0 || lines[len(lines)-1] != list {
			lines = append(lines, line)
		}
	}
	return lines
}
