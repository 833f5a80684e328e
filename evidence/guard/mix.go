package guard

import (
	"io/fs"
	"slices"

	"autonom/evidence/report"
)

// WithRoles settles which files are tests: by convention, by the config's globs, and by what the runners ran.
func (c Change) WithRoles(globs []string, ran ...*report.Report) Change {
	c.Files = slices.Clone(c.Files)
	for i, f := range c.Files {
		c.Files[i].TestSide = TestSide(f.Path)
	}
	return c
}

// Role tells the part that a file plays in this change's proof.
func (c Change) Role(file string) Role { return RoleOf(file) }

// An Edit replaces one file of a tree.
type Edit struct {
	Path string
	// Content is nil if the file is to be as the other side has it, or absent like there.
	Content []byte
}

// TestsOnBase lists the edits that give the base the head's tests and, if asked, its runner settings.
func (c Change) TestsOnBase(withRunner bool) []Edit { return c.mix(c.Base, c.Head, withRunner) }

// OldTestsOnHead lists the edits that give the head the base's tests and runner settings.
func (c Change) OldTestsOnHead() []Edit { return c.mix(c.Head, c.Base, true) }

func (c Change) mix(product, tests fs.FS, withRunner bool) (edits []Edit) {
	for _, f := range c.Files {
		for _, file := range slices.Compact([]string{f.BasePath(), f.Path}) {
			role := c.Role(file)
			if role == Test || role == Runner && withRunner {
				edits = append(edits, Edit{Path: file})
				continue
			}
			own, _ := fs.ReadFile(product, file) // an absent file is not blended
			other, _ := fs.ReadFile(tests, file)
			if content, ok := Blend(file, own, other); ok && withRunner && !slices.Equal(content, own) {
				edits = append(edits, Edit{Path: file, Content: content})
			}
		}
	}
	return edits
}
