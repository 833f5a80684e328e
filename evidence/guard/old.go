package guard

import (
	"autonom/evidence/guard/internal/settings"
	"autonom/evidence/lang"
)

// RoleOf tells a file's role from its path.
func RoleOf(file string) Role { return lang.RoleOf(file) }

// TestSide reports whether a file's path makes it the tests', and not what they test.
func TestSide(file string) bool { return RoleOf(file) != Product }

// Blend gives the content of source with the runner settings of runner.
func Blend(file string, source, runner []byte) (blend []byte, ok bool) {
	if TestSide(file) || source == nil {
		return nil, false
	}
	return settings.Blend(file, source, runner)
}
