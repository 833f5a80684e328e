package deps

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"autonom/evidence"
)

type files map[string]string

// tree makes a link of each file whose text is "-> TARGET".
func (f files) tree() fs.FS {
	tree := fstest.MapFS{}
	for name, text := range f {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			tree[name] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		}
	}
	return noFollow{tree}
}

// noFollow reads no file through a link, like a git tree.
type noFollow struct{ fstest.MapFS }

func (t noFollow) ReadFile(name string) ([]byte, error) {
	if _, err := t.ReadLink(name); err == nil {
		return nil, fs.ErrInvalid
	}
	return t.MapFS.ReadFile(name)
}

func describe(changes []Change) string {
	var lines []string
	for _, c := range changes {
		line := fmt.Sprintf("%s:%d %s [%s] [%s]", c.File, c.Line, c.Name, c.From, c.To)
		if !c.Direct {
			line += " indirect"
		}
		if c.Foreign {
			line += " foreign"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

const goMod = "module shop\nrequire a.test/a v1.0.0\n"

func TestDiff(t *testing.T) {
	for _, c := range []struct {
		name  string
		edits files
		want  string
	}{
		{"another layout", files{"go.mod": "\r\nmodule shop // ours\r\ngo 1.24\r\nrequire (\r\n\t\"a.test/a\" v1.0.0 // indirect\r\n)\r\n"}, ""},
		{"a bump", files{"go.mod": "module shop\nrequire a.test/a v1.1.0\n"}, "go.mod:2 a.test/a [v1.0.0] [v1.1.0]"},
		{"a bump above the old line", files{"go.mod": "require a.test/a v1.1.0\n" + goMod}, "go.mod:1 a.test/a [v1.0.0] [v1.1.0]"},
		{"a removal", files{"go.mod": "module shop\n"}, "go.mod:0 a.test/a [v1.0.0] []"},
		{"an addition", files{"go.mod": goMod + "require b.test/b v0.1.0 // indirect\n"}, "go.mod:3 b.test/b [] [v0.1.0] indirect foreign"},
		{"a fork", files{"go.mod": goMod + "replace a.test/a => b.test/a v1.0.0\n"}, "go.mod:3 a.test/a [v1.0.0] [b.test/a v1.0.0] foreign"},
		{"a pin", files{"go.mod": goMod + "replace a.test/a => a.test/a v0.9.0\n"}, "go.mod:3 a.test/a [v1.0.0] [v0.9.0]"},
		{"a copy in the repository", files{"go.mod": goMod + "replace a.test/a => ./a\n"}, "go.mod:3 a.test/a [v1.0.0] [./a]"},
		{"a copy outside it", files{"go.mod": goMod + "replace a.test/a => ../a\n"}, "go.mod:3 a.test/a [v1.0.0] [../a] foreign"},
		{"a fork of one version beats a pin of all",
			files{"go.mod": goMod + "replace a.test/a => a.test/a v0.9.0\nreplace a.test/a v1.0.0 => b.test/a v1.0.0\n"},
			"go.mod:4 a.test/a [v1.0.0] [b.test/a v1.0.0] foreign"},
		{"in either order",
			files{"go.mod": goMod + "replace a.test/a v1.0.0 => b.test/a v1.0.0\nreplace a.test/a => a.test/a v1.0.0\n"},
			"go.mod:3 a.test/a [v1.0.0] [b.test/a v1.0.0] foreign"},
		{"a fork of a module that only a dependency requires", files{"go.mod": goMod + "replace c.test/c v1.0.0 => b.test/c v1.0.0\n"},
			"go.mod:3 c.test/c@v1.0.0 [] [b.test/c v1.0.0] indirect foreign"},
		{"a fork in the workspace", files{"go.work": "go 1.24\nuse .\nreplace a.test/a => b.test/a v1.0.0\n"},
			"go.work:3 a.test/a [] [b.test/a v1.0.0] indirect foreign"},
		{"a fork beside a directive of a later Go", files{"go.mod": goMod + "novelty (\n\ton\n)\nreplace a.test/a => b.test/a v1.0.0\n"},
			"go.mod:6 a.test/a [v1.0.0] [b.test/a v1.0.0] foreign"},
		{"an addition behind a link", files{"go.mod": "-> mod.txt", "mod.txt": goMod + "require b.test/b v0.1.0\n"},
			"go.mod:3 b.test/b [] [v0.1.0] foreign"},
		{"a new module with a known dependency", files{"tools/go.mod": goMod}, "tools/go.mod:2 a.test/a [] [v1.0.0]"},
		{"a new module that uses ours", files{"tools/go.mod": "module tools\nrequire shop v0.0.0\nreplace shop => ../\n"}, "tools/go.mod:3 shop [] [../]"},
		{"a fixture", files{"testdata/x/go.mod": "module x\nrequire b.test/b v0.1.0\n"}, ""},
		{"a malformed manifest removes nothing", files{"go.mod": "module shop\nrequire (\n"}, ""},
	} {
		base := files{"go.mod": goMod}
		head := maps.Clone(base)
		maps.Copy(head, c.edits)
		var changes []evidence.FileChange
		for _, name := range slices.Sorted(maps.Keys(c.edits)) {
			changes = append(changes, evidence.FileChange{Path: name})
		}
		if got := describe(Diff(base.tree(), head.tree(), changes)); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestDiffFollowsRenames(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"go.mod", "server/go.mod", ""},
		{"testdata/go.mod", "go.mod", "go.mod:2 a.test/a [] [v1.0.0] foreign"},
		{"go.mod", "go.mod.old", "go.mod:0 a.test/a [v1.0.0] []"},
	} {
		got := describe(Diff(files{c.from: goMod}.tree(), files{c.to: goMod}.tree(), []evidence.FileChange{{OldPath: c.from, Path: c.to}}))
		if got != c.want {
			t.Errorf("%s to %s: got %q, want %q", c.from, c.to, got, c.want)
		}
	}
}
