package guard

import (
	"slices"

	"autonom/evidence/guard/internal/role"
	"autonom/evidence/lang"
	"autonom/evidence/report"
)

// A Role is the part that a file plays in a proof.
type Role = lang.Role

// The roles. A file that holds tests or runner settings among other things, such as package.json, is Product.
const (
	Product = lang.Product
	Test    = lang.Test
	Runner  = lang.Runner
)

// WithRoles settles which files are tests: by convention, by the config's globs, and by what the runners ran.
// The base's report comes first.
func (c Change) WithRoles(globs []string, ran ...*report.Report) Change {
	c.roles = role.New(c.Base, c.Head, globs, ran...)
	c.Files = slices.Clone(c.Files)
	for i, f := range c.Files {
		c.Files[i].TestSide = c.Role(f.Path) != Product
	}
	return c
}

// Role tells the part that a file plays in this change's proof.
func (c Change) Role(file string) Role { return c.settled().roles.Of(file) }

// settled gives a change that has not been through WithRoles the roles that its trees alone tell.
func (c Change) settled() Change {
	if c.roles == nil {
		c.roles = role.New(c.Base, c.Head, nil)
	}
	return c
}
