package guard

// This file tells ordinary work under .github from a change that is wrong.

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"autonom/evidence/guard/internal/ci"
	"autonom/evidence/lazy"
)

const workflowFiles = ".github/{workflows/*,actions/**/action}.{yml,yaml}"

var ownFile = lazy.Compile(`^\.github/(workflows/)?autonom\b`)

// Upkeep is a change, with the workflows of its two sides.
type Upkeep struct {
	change     Change
	base, head ci.Tree
	unread     bool
}

// Upkeep reads the workflows.
func (c Change) Upkeep() Upkeep {
	base, baseErr := readWorkflows(c.Base)
	head, headErr := readWorkflows(c.Head)
	return Upkeep{change: c, base: base, head: head, unread: baseErr != nil || headErr != nil}
}

// Harm says what is wrong with the change to a file under .github. It is empty for ordinary work.
func (u Upkeep) Harm(file string) string {
	switch {
	case ownFile.MatchString(file) || !strings.HasPrefix(file, ".github/"):
		return "it sets autonom's own rules"
	case u.unread:
		return "a workflow cannot be read"
	case u.base.Has(file) || u.head.Has(file):
		return ci.Concern(file, u.base, u.head)
	case u.base.Names(file):
		return "a check of CI runs it"
	case file == ".github/CODEOWNERS" && u.change.losesOwner(file):
		return "an owner is taken off some files"
	}
	return ""
}

func readWorkflows(tree fs.FS) (ci.Tree, error) {
	texts := map[string][]byte{}
	err := doublestar.GlobWalk(tree, workflowFiles, func(file string, _ fs.DirEntry) (err error) {
		texts[file], err = fs.ReadFile(tree, file)
		return err
	}, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	return ci.Read(texts), err
}

// losesOwner reports whether a pattern of a CODEOWNERS file no longer has one of its owners.
func (c Change) losesOwner(file string) bool {
	owned := func(tree fs.FS) (pairs [][2]string) {
		text, _ := fs.ReadFile(tree, file) // an absent file names nobody
		for line := range strings.Lines(string(text)) {
			rule, _, _ := strings.Cut(line, "#")
			fields := strings.Fields(rule)
			for i := 1; i < len(fields); i++ {
				pairs = append(pairs, [2]string{fields[0], fields[i]})
			}
		}
		return pairs
	}
	kept := owned(c.Head)
	return slices.ContainsFunc(owned(c.Base), func(pair [2]string) bool { return !slices.Contains(kept, pair) })
}
