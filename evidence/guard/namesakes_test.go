package guard_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"autonom/evidence"
	"autonom/evidence/guard"
)

func TestASetterIsComparedWithItselfAndNotWithItsGetter(t *testing.T) {
	const old = `import unittest
LIMIT = 1
class Cart:
    @property
    def size(self):
        return self._size
    @size.setter
    def size(self, value):
        assert value > 0
        self._size = value
`
	for now, want := range map[string]string{
		strings.Replace(old, "LIMIT = 1", "LIMIT = 2", 1):   "",
		strings.Replace(old, "assert value > 0", "pass", 1): "review assertion_dropped",
	} {
		change := guard.Change{
			Base: fstest.MapFS{"cart.py": {Data: []byte(old)}}, Head: fstest.MapFS{"cart.py": {Data: []byte(now)}},
			Files: []evidence.FileChange{{Path: "cart.py", OldMode: "100644", NewMode: "100644", Line: 2}},
		}.WithRoles(nil)
		if got := serious(guard.Tests(change, evidence.Spec{}, guard.Runs{})); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
