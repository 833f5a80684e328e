package guard

import (
	"fmt"
	"testing"
	"testing/fstest"
)

func TestPackageThatComesWithTheChangeIsANewDependency(t *testing.T) {
	base := fstest.MapFS{"own/package.json": {Data: []byte("{}")}, "own/go.mod": {Data: []byte("module own\n")}, "own/setup.py": {}}
	for _, c := range [][3]string{
		{"package.json", `{"dependencies": {"a": "file:./%s"}}`, "copy"},
		{"package.json", `{"dependencies": {"a": "file:%s"}}`, "own/a.tgz"},
		{"web/package.json", `{"dependencies": {"a": "link:../%s"}}`, "copy"},
		{"go.mod", "module shop\nrequire a.test/a v0.0.0\nreplace a.test/a => ./%s\n", "copy"},
		{"requirements/dev.txt", "-e ./%s\n", "copy"},
	} {
		for target, want := range map[string]string{c[2]: "block new_dependency", "own": ""} {
			change := changeOver(base, write(c[0], fmt.Sprintf(c[1], target)))
			if got := gravest(Forbidden(change, Policy{})); got != want {
				t.Errorf("%s from %s: got %q, want %q", c[0], target, got, want)
			}
			if got := Forbidden(change, Policy{NewDependencies: true}); got != nil {
				t.Errorf("%s from %s is permitted: got %+v", c[0], target, got)
			}
		}
	}
}
