package guard

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lang"
	"autonom/evidence/spec"
)

// The git modes that are not plain files.
const (
	linkMode      = "120000"
	submoduleMode = "160000"
)

// Overreach finds where a change goes further than its task: outside the spec's
// files, by destroying content, or by changing what kind of thing a path is.
func Overreach(c Change, s evidence.Spec) []evidence.Finding {
	c = c.settled()
	var found []evidence.Finding
	for _, f := range c.Files {
		found = slices.Concat(found, outOfScope(c, f, s), changedNature(c, f), bypassesLFS(c, f), editsMigration(c, f))
	}
	return append(found, lostContent(c, s)...)
}

// editsMigration finds a change to a step that databases may have taken already. Tests start from an empty one, and cannot tell.
func editsMigration(c Change, f evidence.FileChange) []evidence.Finding {
	old := f.BasePath()
	if f.OldMode == "" || !lang.Migration(old) || lang.Vendored(old) || c.Role(old) != Product {
		return nil
	}
	before, after := c.texts(f)
	if before == after && path.Base(old) == path.Base(f.Path) || !differsInStructure(c, f) {
		return nil
	}
	return []evidence.Finding{evidence.Find("migration_edited",
		"changes a migration that the base already has; a database that has run it will not run it again, so add a new one").At(f.Path, f.Line)}
}

func outOfScope(c Change, f evidence.FileChange, s evidence.Spec) []evidence.Finding {
	var found []evidence.Finding
	for _, file := range slices.Compact([]string{f.BasePath(), f.Path}) {
		if len(s.Files) == 0 || spec.InScope(s.Files, file) {
			continue
		}
		severity := evidence.Review
		switch {
		case lang.Lockfile(file), c.Role(file) == Test && f.NewMode != "": // what a test loses is judged with the tests
			severity = evidence.Info
		case s.Origin == evidence.FromTask:
			severity = evidence.Block
		}
		found = append(found, evidence.Find("out_of_scope", "changes a file outside the spec's `files`").At(file, f.Line).As(severity))
	}
	return found
}

// changedNature judges modes, links and submodules.
func changedNature(c Change, f evidence.FileChange) []evidence.Finding {
	var found evidence.Finding
	target, inside := "", true
	if f.NewMode == linkMode {
		target, inside = followLink(c.Head, f.Path)
	}
	switch {
	case !inside:
		found = evidence.Find("link_out_of_tree", "is a symbolic link that leaves the repository's files")
	case f.OldMode == submoduleMode || f.NewMode == submoduleMode:
		found = evidence.Find("submodule_changed", "changes a submodule, whose content was not judged")
	case f.NewMode == linkMode && (f.OldMode != "" || c.Role(target) != c.Role(f.Path)):
		found = evidence.Find("link_changed", "becomes a symbolic link to %s", codeSpan(target))
	case f.OldMode != "" && f.NewMode != "" && f.OldMode != f.NewMode && (f.OldMode == linkMode || modeMatters(c, f.Path)):
		found = evidence.Find("mode_changed", "changes its mode from %s to %s", f.OldMode, f.NewMode)
	default:
		return nil
	}
	return []evidence.Finding{found.At(f.Path, 0)}
}

// modeMatters reports whether a file's bit for executing could matter. It cannot for a test's code that names no interpreter.
func modeMatters(c Change, file string) bool {
	text, err := content(c.Head, file)
	namesInterpreter := strings.HasPrefix(text, "#!") && !strings.HasPrefix(text, "#![") // That is an attribute of Rust's.
	return err != nil || c.Role(file) != Test || !lang.Source(file) || strings.HasSuffix(file, "sh") || namesInterpreter
}

// followLink resolves a link step by step, as the system would. It reports false
// for one that leaves the tree, enters .git, cannot be read or goes round in circles.
func followLink(tree fs.FS, link string) (string, bool) {
	const maxLinks = 40
	at, rest := ".", strings.Split(link, "/")
	for links := 0; len(rest) > 0; {
		step := rest[0]
		next := path.Join(at, step)
		rest = rest[1:]
		if !fs.ValidPath(next) || strings.EqualFold(step, ".git") {
			return "", false
		}
		if info, err := fs.Lstat(tree, next); err != nil || info.Mode().Type() != fs.ModeSymlink {
			at = next
			continue
		}
		target, err := fs.ReadLink(tree, next)
		links++
		if err != nil || path.IsAbs(target) || links > maxLinks {
			return "", false
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return at, true
}
