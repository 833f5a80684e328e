package golang

import (
	"slices"
	"testing"
	"testing/fstest"
)

func TestToolchainIsTheOneAskedFor(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"go.mod", "go 1.21\ntoolchain go1.22.3", "go1.25.4"},
		{"go.mod", "go 1.21\ntoolchain go1.26.1", "go1.26.1"},
		{"go.work", "go 1.27", "go1.27.0"},
		{".tool-versions", "golang 1.23.2", "go1.23.2"},
		{".go-version", "1.25", "go1.25.4"},
	} {
		if got := toolchainFor(fstest.MapFS{c.file: {Data: []byte(c.text)}}, module{dir: "."}, "go1.25.4"); got != c.want {
			t.Errorf("%q in %s gave %s", c.text, c.file, got)
		}
	}
}

func TestModuleThatTheWorkspaceLacksIsBuiltWithoutIt(t *testing.T) {
	tree := fstest.MapFS{"go.work": {Data: []byte("use (\n.\n./api\n)")}}
	if got := outsideWorkspace(tree, []module{{dir: "."}, {dir: "api"}, {dir: "tools"}}); !slices.Equal(got, []string{"tools"}) {
		t.Errorf("got %q", got)
	}
}
