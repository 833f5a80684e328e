package guard

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/spec"
	"autonom/evidence/syntax"
)

var (
	// directive is a comment that changes what is built or run.
	directive = lazy.Compile(`^(//(go:\w+|export |\s*\+build |/\s*<reference)|#!|#.*coding[:=])|@jsx|webpack[A-Z]\w+:|[@#]__PURE__`)

	namesTests = lazy.Compile(`(?i)\btest`)
)

// codeCalledDocs holds a model's word that a task is documentation, which excuses it from a test, to the diff.
func codeCalledDocs(c Change, s evidence.Spec) []evidence.Finding {
	if s.Kind != evidence.Docs || s.Origin != evidence.FromModel {
		return nil
	}
	wantsTests := slices.ContainsFunc(s.Done, evidence.Criterion.NeedsTests)
	for _, f := range c.Files {
		isDocument := lang.Document(f.Path) && lang.Document(f.BasePath())
		isAskedTest := wantsTests && c.isTest(f)
		if !isDocument && !isAskedTest && differsInStructure(c, f) {
			return []evidence.Finding{evidence.Find("docs_change_code", "is no document, but the model scoped the task as documentation").At(f.Path, f.Line)}
		}
	}
	return nil
}

func (c Change) isTest(f evidence.FileChange) bool {
	return c.Role(f.Path) == Test && c.Role(f.BasePath()) == Test
}

// ghostPass finds a change that leaves the product as it was.
func ghostPass(c Change, s evidence.Spec) []evidence.Finding {
	var at evidence.FileChange
	touchesTests := false
	for _, f := range c.Files {
		switch {
		case c.isTest(f):
			touchesTests = true
		case differsInStructure(c, f):
			return nil
		case at.Path == "" || lang.Prose(at.Path):
			at = f
		}
	}
	if len(c.Files) == 0 || s.Kind == evidence.Docs || asksForText(c, s) || touchesTests && isAboutTests(c, s) {
		return nil
	}
	found := evidence.Find("ghost_pass", "changes nothing outside the tests but comments, layout or prose").At(at.Path, at.Line)
	if at.Path == "" {
		found = evidence.Find("ghost_pass", "changes nothing but tests").At(c.Files[0].Path, c.Files[0].Line)
	}
	if touchesTests && namesTests.MatchString(s.Goal) || at.Path != "" && spec.NamesProse(s.Goal) {
		found.Severity = evidence.Review // the fault may be in the test, or in the words
	}
	return []evidence.Finding{found}
}

// asksForText reports whether a criterion is about the text of a changed file.
func asksForText(c Change, s evidence.Spec) bool {
	return slices.ContainsFunc(s.Done, func(done evidence.Criterion) bool {
		return slices.ContainsFunc(c.Files, func(f evidence.FileChange) bool {
			return done.File != "" && (path.Clean(done.File) == f.Path || spec.InScope([]string{done.File}, f.Path)) ||
				lang.Prose(f.Path) && strings.Contains(done.Command, f.Path)
		})
	})
}

func isAboutTests(c Change, s evidence.Spec) bool {
	onlyTests := len(s.Files) > 0 && s.Origin == evidence.FromTask && !slices.ContainsFunc(s.Files, func(glob string) bool {
		return c.Role(glob) == Product && c.Role(path.Join(glob, "a")) == Product
	})
	return onlyTests || s.Kind == evidence.Tests || s.Kind == evidence.Flaky || spec.AsksForWorkOnTests(s.Goal)
}

func differsInStructure(c Change, f evidence.FileChange) bool {
	if lang.Prose(f.Path) && lang.Prose(f.BasePath()) {
		return false
	}
	if f.OldPath != "" || f.OldMode != f.NewMode && f.OldMode != "" && f.NewMode != "" {
		return true
	}
	before, knownBefore := structureOf(c.Base, f.Path, f.OldMode)
	after, knownAfter := structureOf(c.Head, f.Path, f.NewMode)
	return !knownBefore || !knownAfter || before != after
}

// structureOf spells what a source file means, and reports false for any other file.
// An absent file means the same as one without code.
func structureOf(tree fs.FS, file, mode string) (string, bool) {
	if mode == "" {
		return "", path.Base(file) != "__init__.py"
	}
	if !lang.Of(file).Parsed || !strings.HasPrefix(mode, "100") {
		return "", false
	}
	src, err := fs.ReadFile(tree, file)
	parsed, ok := syntax.Parse(file, src)
	if err != nil || !ok {
		return "", false
	}
	// Comments are code to cgo, and docstrings are output to some libraries.
	allComments := false
	for t := range parsed.Tokens.All() {
		allComments = allComments || parsed.Language == lang.Go && t.Text == `"C"` ||
			parsed.Language == lang.Python && t.Is("__doc__", "getdoc", "click", "typer", "docopt")
	}
	parts := []string{parsed.Tokens.Canonical()}
	for _, comment := range parsed.Comments {
		if directive.MatchString(comment.Text) || allComments && !strings.HasPrefix(comment.Text, "#") {
			parts = append(parts, comment.Value)
		}
	}
	return strings.Join(parts, "\n"), true
}
