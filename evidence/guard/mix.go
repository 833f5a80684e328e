package guard

import (
	"bytes"
	"io/fs"
	"slices"

	"autonom/evidence/guard/internal/region"
	"autonom/evidence/guard/internal/settings"
	"autonom/evidence/lang"
	"autonom/evidence/syntax"
)

// An Edit replaces one file of a tree.
type Edit struct {
	Path string
	// Content is nil if the file is to be as the other side has it, or absent like there.
	Content []byte
}

// TestsOnBase lists the edits that give the base the head's tests and, if asked, its runner settings.
func (c Change) TestsOnBase(withRunner bool) []Edit {
	return c.settled().mix(c.Base, c.Head, withRunner)
}

// TestsAndNewNamesOnBase is TestsOnBase, with the product's new files and with what the old ones gain beside their old code.
func (c Change) TestsAndNewNamesOnBase() []Edit {
	edits := c.TestsOnBase(true)
	taken := map[string]bool{}
	for _, e := range edits {
		taken[e.Path] = true
	}
	for _, f := range c.Files {
		switch {
		case taken[f.Path] || f.NewMode == "" || f.OldPath != "":
		case f.OldMode == "":
			edits = append(edits, Edit{Path: f.Path})
		case lang.Source(f.Path):
			old, _ := fs.ReadFile(c.Base, f.Path) // one that cannot be read gives no graft
			now, _ := fs.ReadFile(c.Head, f.Path)
			if graft, ok := syntax.Graft(f.Path, old, now); ok {
				edits = append(edits, Edit{Path: f.Path, Content: graft})
			}
		}
	}
	return edits
}

// OldTestsOnHead lists the edits that give the head the base's tests and runner settings.
func (c Change) OldTestsOnHead() []Edit { return c.settled().mix(c.Head, c.Base, true) }

func (c Change) mix(product, tests fs.FS, withRunner bool) (edits []Edit) {
	for _, f := range c.Files {
		for _, file := range slices.Compact([]string{f.BasePath(), f.Path}) {
			role := c.Role(file)
			if role == Test || role == Runner && withRunner {
				edits = append(edits, Edit{Path: file})
			} else if role == Product {
				edits = append(edits, c.blend(file, product, tests, withRunner)...)
			}
		}
	}
	return edits
}

// blend gives a product's file the test regions, or the runner settings, that it has in the tree of tests.
func (c Change) blend(file string, product, tests fs.FS, withRunner bool) []Edit {
	isDocument := lang.MayHoldDoctests(file)
	if !settings.Shared(file) && !isDocument && lang.Of(file).Inline == lang.NoInline {
		return nil
	}
	own, _ := fs.ReadFile(product, file) // an absent file is nil
	other, _ := fs.ReadFile(tests, file)
	switch {
	case settings.Shared(file):
		content, ok := settings.Blend(file, own, other)
		if withRunner && own != nil && ok && !bytes.Equal(content, own) {
			return []Edit{{Path: file, Content: content}}
		}
	case region.Same(file, own, other) || !c.roles.RunsRegions(file):
	case isDocument:
		return []Edit{{Path: file}}
	case own != nil:
		return []Edit{{Path: file, Content: region.Blend(file, own, other)}}
	}
	return nil
}
