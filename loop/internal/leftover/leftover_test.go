package leftover_test

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"autonom/evidence"
	"autonom/loop/internal/leftover"
)

// A fate is what becomes of a new file.
type fate string

const (
	kept   fate = "kept"
	quiet  fate = "left out quietly"
	noted  fate = "left out with a note"
	review fate = "left out, for review"
)

const (
	program = "\x7fELF\x02\x01\x01\x00 executable"
	object  = "\x7fELF\x02\x01\x01\x00"
	class   = "\xca\xfe\xba\xbe\x00\x00"
	image   = "\x89PNG\r\n\x1a\n\x00"
)

type files map[string]string

func (f files) fs() fstest.MapFS {
	m := fstest.MapFS{}
	for name, text := range f {
		mode := fs.FileMode(0o644)
		if text == program {
			mode = 0o755
		}
		m[name] = &fstest.MapFile{Data: []byte(text), Mode: mode}
	}
	return m
}

// A row is one new file, in a repository that has the tracked files, and beside other new ones.
type row struct {
	file, text      string
	want            fate
	tracked, beside files
	removed         string
	spec            evidence.Spec
}

func (r row) check(t *testing.T, ignored bool) {
	t.Helper()
	after := files{r.file: r.text}
	maps.Copy(after, r.tracked)
	maps.Copy(after, r.beside)
	delete(after, r.removed)
	w := leftover.Worktree{Before: r.tracked.fs(), After: after.fs(), Added: []string{r.file}, Removed: strings.Fields(r.removed)}
	if ignored {
		w.Added, w.Ignored = nil, w.Added
	}
	keep, found := leftover.Sort(w, r.spec)
	got := quiet
	switch {
	case slices.Contains(keep, r.file):
		got = kept
	case len(found) > 0 && found[0].Severity == evidence.Review:
		got = review
	case len(found) > 0:
		got = noted
	}
	if got != r.want {
		t.Errorf("%s is %s, but should be %s: %v", r.file, got, r.want, found)
	}
}

func TestWhatToolsLeaveStaysOut(t *testing.T) {
	for _, r := range []row{
		{file: "calc", text: program, want: noted},
		{file: "cmd/calc/calc.exe", text: "MZ\x90\x00\x03", want: noted},
		{file: "core.4711", text: object, want: noted},
		{file: "src/sum.o", text: object, want: noted},
		{file: "src/sum.d", beside: files{"src/sum.o": object}, want: noted},
		{file: "libsum.a", text: "!<arch>\n/ \x00", want: noted},
		{file: "out/Main.class", text: class, want: noted},
		{file: "test/MainTest$1.class", text: class, want: noted},
		{file: "tests/run", text: program, want: noted},
		{file: "tests/sum.o", text: object, beside: files{"tests/sum.c": ""}, want: noted},
		{file: "c.out", text: "mode: set\ncalc/main.go:3.1,4.2 1 1\n", want: noted},
		{file: "tests/.coverage", want: noted},
		{file: "coverage.xml", tracked: files{"pom.xml": ""}, want: noted},
		{file: "coverage/lcov-report/sorter.js", want: noted},
		{file: "main.go.orig", want: noted},
		{file: "main.go.rej", want: noted},
		{file: "main.go~", want: noted},
		{file: "target/classes/app.properties", tracked: files{"pom.xml": ""}, want: noted},
		{file: "build/Makefile", beside: files{"build/CMakeCache.txt": ""}, want: noted},
		{file: "build/lib/shop/cart.py", tracked: files{"setup.py": ""}, want: noted},
		{file: "dist/app-3f2a.js", tracked: files{"package.json": ""}, want: noted},
		{file: "src/sum.js", tracked: files{"src/sum.ts": ""}, want: noted},
		{file: "lib/esm/sum.d.ts", tracked: files{"src/sum.ts": ""}, want: noted},
		{file: ".env", tracked: files{".gitignore": ".env*\r\n"}, beside: files{".gitignore": "dist/\n"}, want: noted},
		{file: ".env", tracked: files{".gitignore": ".env\n"}, beside: files{".gitignore": ".env\n!.env\n"}, want: noted},
		{file: "target/debug/build/out.rs", beside: files{"target/CACHEDIR.TAG": ""}, want: quiet},
		{file: "testdata/__pycache__/a.cpython-311.pyc", want: quiet},
		{file: ".pytest_cache/v/cache/lastfailed", want: quiet},
		{file: "web/node_modules/left-pad/index.js", want: quiet},
		{file: "env/bin/activate", beside: files{"env/pyvenv.cfg": ""}, want: quiet},
		{file: "shop.egg-info/PKG-INFO", want: quiet},
		{file: ".main.go.swp", want: quiet},
	} {
		r.check(t, false)
	}
}

func TestWhatTheTaskNeedsIsKept(t *testing.T) {
	for _, r := range []row{
		{file: "docs/logo.png", text: image},
		{file: "testdata/hello", text: program},
		{file: "tests/sample.elf", text: object},
		{file: "tests/access.log"},
		{file: "src/test/resources/Old.class", text: class},
		{file: "test/fixtures/node_modules/a/index.js"},
		{file: "gradle/wrapper/gradle-wrapper.jar"},
		{file: "libs/new.jar", tracked: files{"libs/old.jar": ""}},
		{file: "tools/gen", text: program, tracked: files{"gen": program}, removed: "gen"},
		{file: "boot.o", text: object, spec: evidence.Spec{Done: []evidence.Criterion{{File: "./boot.o"}}}},
		{file: "tools/gen", text: program, beside: files{".gitignore": "!/tools/gen\n"}},
		{file: "core", text: "#!/bin/sh\n"},
		{file: "model.obj", text: "v 0 0 0\n"},
		{file: ".coveragerc"},
		{file: ".env.example", tracked: files{".gitignore": ".env*\n!.env.example\n"}},
		{file: "build/release.sh", tracked: files{"package.json": ""}},
		{file: "coverage/coverage.go"},
		{file: "target/target.go", tracked: files{"go.mod": ""}},
		{file: "dist/normal.py", tracked: files{"pyproject.toml": ""}},
		{file: "dist/new.js", tracked: files{"package.json": "", "dist/old.js": ""}},
		{file: "node_modules/a/new.js", tracked: files{"node_modules/a/old.js": ""}},
		{file: "lib/index.js", tracked: files{"index.js": "", "src/index.js": ""}},
		{file: "src/sum.d.ts", tracked: files{"src/sum.js": ""}},
	} {
		r.want = kept
		r.check(t, false)
	}
}

func TestIgnoredSourceIsNamedAndIgnoredOutputIsNot(t *testing.T) {
	for _, r := range []row{
		{file: "web/lib/util.js", tracked: files{"web/lib/old.js": ""}, want: review},
		{file: "shop/lib/ids.py", text: `"""IDs are generated by the server."""`, want: review},
		{file: "src/pattern.local.js", want: review},
		{file: "src/build/plan.js", want: review},
		{file: "build/release.py", want: review},
		{file: "bin/migrate", text: "#!/bin/sh\n", want: review},
		{file: ".github/local.sh", tracked: files{".github/CODEOWNERS": ""}, want: review},
		{file: ".env", text: "TOKEN=1", want: noted},
		{file: "data/rates.json", want: noted},
		{file: "testdata/access.log", want: noted},
		{file: "calc", text: program, want: quiet},
		{file: "debug.log", want: quiet},
		{file: "dist/bundle.js", tracked: files{"dist/.gitkeep": ""}, want: quiet},
		{file: "build/lib/shop/cart.py", want: quiet},
		{file: "coverage/prettify.js", want: quiet},
		{file: "node_modules/a/index.js", want: quiet},
		{file: "vendor/example.test/a/a.go", want: quiet},
		{file: "tmp/try.py", want: quiet},
		{file: "lib/index.js", tracked: files{"src/index.js": ""}, want: quiet},
		{file: "static/app.js", text: strings.Repeat("a();", 300), want: quiet},
		{file: "shop/_version.py", text: "# file generated by setuptools_scm\n", want: quiet},
		{file: "api/shop.pb.go", text: "// Code generated by protoc-gen-go. DO NOT EDIT.\n", want: quiet},
	} {
		r.check(t, true)
	}
}

func TestManyFilesMakeFewFindings(t *testing.T) {
	after := files{}
	w := leftover.Worktree{Before: files{"pom.xml": ""}.fs()}
	for i := range 30 {
		w.Added = append(w.Added, fmt.Sprintf("target/%02d.txt", i))
		w.Ignored = append(w.Ignored, fmt.Sprintf("lib/%02d.py", i))
	}
	for _, name := range slices.Concat(w.Added, w.Ignored, []string{"pom.xml"}) {
		after[name] = ""
	}
	w.After = after.fs()
	_, found := leftover.Sort(w, evidence.Spec{})
	if len(found) != 12 || found[10].Message != "20 more files are not committed" || found[11].File != "target/" {
		t.Errorf("got %v", found)
	}
}
