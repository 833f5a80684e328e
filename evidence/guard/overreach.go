package guard

import (
	"fmt"
	"io/fs"
	"slices"

	"autonom/evidence"
	"autonom/evidence/deps"
	"autonom/evidence/redact"
	"autonom/evidence/spec"
)

// Policy is what a builder may change.
type Policy struct {
	Protected       []string // globs
	NewDependencies bool
	Secrets         *redact.Redactor
}

// Forbidden finds what must never be pushed: a protected path, a secret, or a
// dependency that is not permitted.
func Forbidden(c Change, p Policy) []evidence.Finding {
	var found []evidence.Finding
	for _, f := range c.Files {
		for _, file := range slices.Compact([]string{f.BasePath(), f.Path}) {
			if len(p.Protected) > 0 && spec.InScope(p.Protected, file) {
				found = append(found, evidence.Finding{Kind: "protected_path", Severity: evidence.Block, File: file, Line: f.Line,
					Message: "changes a protected path"})
			}
		}
		found = append(found, secrets(c, f, p.Secrets)...)
	}
	for _, d := range deps.Diff(c.Base, c.Head, c.Files) {
		if d.Foreign && !p.NewDependencies {
			found = append(found, evidence.Finding{Kind: "new_dependency", Severity: evidence.Block, File: d.File, Line: d.Line, Symbol: d.Name,
				Message: fmt.Sprintf("adds the dependency `%s`, and new dependencies are not permitted", d.Name)})
		}
	}
	return found
}

// secrets finds the secrets in a file's name or content that it did not hold on the base.
func secrets(c Change, f evidence.FileChange, known *redact.Redactor) []evidence.Finding {
	if f.NewMode == "" {
		return nil
	}
	before := known.Find(f.BasePath() + "\n" + content(c.Base, f.BasePath()))
	if f.OldMode == "" {
		before = nil
	}
	var found []evidence.Finding
	for _, m := range known.Find(f.Path + "\n" + content(c.Head, f.Path)) {
		if !slices.ContainsFunc(before, func(old redact.Match) bool { return old.Text == m.Text }) {
			found = append(found, evidence.Finding{Kind: "secret", Severity: evidence.Block, File: f.Path, Line: m.Line - 1,
				Message: "adds what looks like a secret (" + m.Kind + ")"})
		}
	}
	return found
}

// content is a file's text or a link's target, and empty if there is neither.
func content(tree fs.FS, file string) string {
	if target, err := fs.ReadLink(tree, file); err == nil {
		return target
	}
	data, _ := fs.ReadFile(tree, file)
	return string(data)
}
