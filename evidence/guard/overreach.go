package guard

import (
	"io/fs"
	"slices"

	"autonom/evidence"
	"autonom/evidence/deps"
	"autonom/evidence/redact"
	"autonom/evidence/spec"
)

// Policy is what a builder may change.
type Policy struct {
	Protected []string // globs
	// ByDefault is set if those are the default ones, which nobody chose with this repository in mind.
	ByDefault       bool
	NewDependencies bool
	Secrets         *redact.Redactor
}

// Forbidden finds what must never be pushed: a protected path, a secret, a file
// that could not be searched for one, or a dependency that is not permitted.
func Forbidden(c Change, p Policy) []evidence.Finding {
	var found []evidence.Finding
	for _, f := range c.Files {
		for _, file := range slices.Compact([]string{f.BasePath(), f.Path}) {
			if len(p.Protected) > 0 && spec.InScope(p.Protected, file) {
				found = append(found, evidence.Find("protected_path", "changes a protected path").At(file, f.Line))
			}
		}
	}
	found = append(found, secrets(c, p.Secrets)...)
	for _, d := range deps.Diff(c.Base, c.Head, c.Files) {
		if !p.NewDependencies && (d.Foreign || bringsPackage(c, d)) {
			finding := evidence.Find("new_dependency", "adds the dependency `%s`, and new dependencies are not permitted", d.Name)
			found = append(found, finding.At(d.File, d.Line).About(d.Name))
		}
	}
	return found
}

// secrets finds the secrets in the names and contents of the changed files that
// none of them held on the base.
func secrets(c Change, known *redact.Redactor) []evidence.Finding {
	old := map[string]bool{}
	for _, f := range c.Files {
		if f.OldMode != "" {
			text, _ := content(c.Base, f.BasePath()) // what cannot be read excuses nothing
			for _, m := range known.Find(f.BasePath() + "\n" + text) {
				old[m.Text] = true
			}
		}
	}
	var found []evidence.Finding
	for _, f := range c.Files {
		if f.NewMode == "" {
			continue
		}
		text, err := content(c.Head, f.Path)
		if err != nil {
			found = append(found, evidence.Find("unreadable_file", "cannot be searched for secrets, so leave it out of the change: %v", err).At(f.Path, 0))
		}
		for _, m := range known.Find(f.Path + "\n" + text) {
			if !old[m.Text] {
				found = append(found, evidence.Find("secret", "adds what looks like a secret (%s)", m.Kind).At(f.Path, m.Line-1))
			}
		}
	}
	return found
}

// content is a file's text or a link's target. A submodule has none.
func content(tree fs.FS, file string) (string, error) {
	switch info, err := fs.Lstat(tree, file); {
	case err != nil || info.IsDir():
		return "", err
	case info.Mode().Type() == fs.ModeSymlink:
		return fs.ReadLink(tree, file)
	}
	data, err := fs.ReadFile(tree, file)
	return string(data), err
}
