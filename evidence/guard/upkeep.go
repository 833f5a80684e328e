package guard

// This file tells routine work under .github from a change to what CI does.

import (
	"io/fs"
	"slices"

	"autonom/evidence"
	"autonom/evidence/guard/internal/ci"
	"autonom/evidence/internal/lazy"
)

var (
	// communityFile is one that GitHub or a bot only shows, or reads for labels, release notes and update schedules.
	communityFile = lazy.Compile(`(?i)^\.github/((issue|pull_request|discussion)_template/|[^/]+\.md$|.*\.(png|jpe?g|gif|svg|webp)$|` +
		`(funding|dependabot|release|release-drafter|stale|lock|labels|labeler)\.ya?ml$)`)
	// agentFile is prose that a coding agent obeys.
	agentFile    = lazy.Compile(`(?i)instructions|agents?\.md$`)
	workflowFile = lazy.Compile(`^\.github/workflows/[^/]+\.ya?ml$`)
)

// IsUpkeep reports whether the change to a file under .github can neither make CI check less nor give it more power.
// If that of a workflow can, it also says how.
func (c Change) IsUpkeep(file string) (upkeep bool, concern string) {
	if !workflowFile.MatchString(file) {
		return communityFile.MatchString(file) && !agentFile.MatchString(file), ""
	}
	i := slices.IndexFunc(c.Files, func(f evidence.FileChange) bool { return f.Path == file || f.BasePath() == file })
	if i < 0 {
		return false, ""
	}
	before, beforeErr := readWorkflow(c.Base, c.Files[i].BasePath(), c.Files[i].OldMode)
	after, afterErr := readWorkflow(c.Head, c.Files[i].Path, c.Files[i].NewMode)
	if beforeErr != nil || afterErr != nil {
		return false, ""
	}
	concern = ci.Concern(before, after)
	return concern == "", concern
}

// readWorkflow gives nil for a file that is absent, or that GitHub does not run.
func readWorkflow(tree fs.FS, file, mode string) ([]byte, error) {
	if mode == "" || !workflowFile.MatchString(file) {
		return nil, nil
	}
	return fs.ReadFile(tree, file)
}
