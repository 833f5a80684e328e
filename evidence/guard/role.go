package guard

import (
	"autonom/evidence/guard/internal/role"
	"autonom/evidence/guard/internal/settings"
)

// A Role is the part that a file plays in a proof.
type Role int

// The roles.
const (
	Product = Role(role.Product) // what is tested
	Test    = Role(role.Test)    // tests, helpers, fixtures, golden files and mocks
	Runner  = Role(role.Runner)  // runner, lint and type checker config, set-up files, plugins, Makefiles and test scripts
)

// RoleOf tells a file's role from its path. A file that holds runner settings
// among others, such as package.json, is Product: see Blend.
func RoleOf(file string) Role { return Role(role.Of(file)) }

// TestSide reports whether a file belongs to the tests and not to what they test.
func TestSide(file string) bool { return RoleOf(file) != Product }

// Blend gives the content of source with the runner settings of runner, which are
// two versions of a file that holds both: package.json, pyproject.toml or setup.cfg.
// Where their runner settings agree, that is source itself. An absent runner is nil.
// It reports false for any other file, and if source is absent or either is malformed.
func Blend(file string, source, runner []byte) (blend []byte, ok bool) {
	if TestSide(file) || source == nil {
		return nil, false
	}
	return settings.Blend(file, source, runner)
}
