package generic

import (
	"testing"
	"testing/fstest"
)

func TestTargetsOfOneNameGoToTheirOwnPackages(t *testing.T) {
	tree := fstest.MapFS{}
	targets := &cargoTargets{tree: tree, seen: map[string]bool{}}
	for dir, name := range map[string]string{"z": "a-first", "y": "left-out", "x": "third", "w": "without-lib"} {
		tree[dir+"/Cargo.toml"] = &fstest.MapFile{Data: []byte("[package]\nname = '" + name + "'\n[[test]]\nname = 'unit'")}
		tree[dir+"/src/lib.rs"], tree[dir+"/tests/unit.rs"] = &fstest.MapFile{}, &fstest.MapFile{}
		targets.manifests = append(targets.manifests, dir+"/Cargo.toml")
	}
	for _, step := range []struct{ file, crate, want string }{
		{"src/lib.rs", "a_first", "z/src/lib.rs"},
		{"tests/unit.rs", "unit", "z/tests/unit.rs"},
		{"src/lib.rs", "third", "x/src/lib.rs"},
		{"tests/unit.rs", "unit", "x/tests/unit.rs"},
		{"tests/unit.rs", "unit", "w/tests/unit.rs"},
		{"tests/made.rs", "made", ""},
	} {
		if got := targets.next(step.file, step.crate); got != step.want {
			t.Errorf("%v: got %q", step, got)
		}
	}
}
