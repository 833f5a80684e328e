package check_test

import (
	"slices"
	"testing"

	"autonom/loop/internal/check"
)

func TestExcusedProjectIsNamed(t *testing.T) {
	for what, want := range map[string]string{
		"The packages could not be installed.":   "The packages could not be installed, for `fuzz`.",
		"`fuzz/uv.lock` could not be installed.": "`fuzz/uv.lock` could not be installed.",
	} {
		var env check.Installed
		if err := (check.Want{}).Excuse(&check.Fault{What: what}, &env, "fuzz", "pytest"); err != nil || !slices.Equal(env.Gaps, []string{want}) {
			t.Errorf("got %q, %v", env.Gaps, err)
		}
	}
}
