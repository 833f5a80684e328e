package deps

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"autonom/evidence"
)

// apply makes edits to f, of which an empty one deletes its file.
func (f files) apply(edits files) (files, []evidence.FileChange) {
	head := maps.Clone(f)
	var changes []evidence.FileChange
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		c := evidence.FileChange{Path: name, NewMode: "100644", Added: strings.Count(edits[name], "\n"), Deleted: strings.Count(f[name], "\n")}
		if f[name] != "" {
			c.OldMode = "100644"
		}
		if head[name] = edits[name]; edits[name] == "" {
			delete(head, name)
			c.NewMode = ""
		}
		changes = append(changes, c)
	}
	return head, changes
}

// swap gives the files of f in which a replacement makes a difference.
func (f files) swap(pairs ...string) files {
	edits := files{}
	for name, text := range f {
		if swapped := strings.NewReplacer(pairs...).Replace(text); swapped != text {
			edits[name] = swapped
		}
	}
	return edits
}

func (f files) and(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

func onlyMoves(base, edits files) bool {
	head, changes := base.apply(edits)
	return OnlyMoves(base.tree(), head.tree(), changes)
}

const ownsA = `{"scripts": {"test": "node --test"}, "dependencies": {"a": "^1.0.0"}}`

// In each project, a is at 1.0.0. Where there are checksums, a's is sum-1.0.0, and deep is at 3.0.0 with sum-deep.
var projects = []struct {
	name, want string
	files      files
}{
	{"go", "go go.mod:2 a.test/a [v1.0.0] [v1.1.0]", files{"go.mod": goMod + "require deep.test/deep v0.3.0 // indirect\n",
		"go.sum": "a.test/a v1.0.0 h1:sum-1.0.0\ndeep.test/deep v0.3.0 h1:sum-deep\n"}},
	{"npm", "npm package.json:1 a [1.0.0] [1.1.0]", files{"package.json": ownsA, "package-lock.json": `{"packages": {"": {"dependencies": {"a": "^1.0.0"}},
		"node_modules/a": {"version": "1.0.0", "resolved": "https://r.test/a/-/a-1.0.0.tgz", "integrity": "sum-1.0.0", "dependencies": {"deep": "3"}},
		"node_modules/deep/node_modules/a": {"version": "0.5.0"},
		"node_modules/deep": {"version": "3.0.0", "resolved": "https://r.test/deep/-/deep-3.0.0.tgz", "integrity": "sum-deep"}}}`}},
	{"yarn 1", "npm package.json:1 a [1.0.0] [1.1.0]", files{"package.json": ownsA, "yarn.lock": `# yarn lockfile v1

a@^1.0.0, a@1:
  version "1.0.0"
  resolved "https://r.test/a/-/a-1.0.0.tgz#00"
  integrity sum-1.0.0
  dependencies:
    "@x/deep" "3"

"@x/deep@3":
  version "3.0.0"
  resolved "https://r.test/@x/deep/-/deep-3.0.0.tgz#00"
  integrity sum-deep
`}},
	{"yarn 4", "npm package.json:1 a [1.0.0] [1.1.0]", files{"package.json": ownsA, "yarn.lock": `__metadata:
  version: 8

"a@npm:^1.0.0":
  version: 1.0.0
  resolution: "a@npm:1.0.0"
  checksum: sum-1.0.0

"deep@npm:3":
  version: 3.0.0
  resolution: "deep@npm:3.0.0"
  checksum: sum-deep

"shop@workspace:.":
  version: 0.0.0-use.local
  resolution: "shop@workspace:."
`}},
	{"pnpm 9", "npm package.json:1 a [1.0.0] [1.1.0]", files{"package.json": ownsA, "pnpm-lock.yaml": `lockfileVersion: '9.0'
importers:
  .:
    dependencies:
      a: {specifier: ^1.0.0, version: 1.0.0(@x/deep@3.0.0)}
packages:
  a@1.0.0:
    resolution: {integrity: sum-1.0.0}
  '@x/deep@3.0.0':
    resolution: {integrity: sum-deep}
snapshots:
  a@1.0.0(@x/deep@3.0.0):
    dependencies: {'@x/deep': 3.0.0}
`}},
	{"pnpm 7", "npm package.json:1 a [1.0.0] [1.1.0]", files{"package.json": ownsA,
		"pnpm-lock.yaml": "dependencies:\n  a: 1.0.0_deep@3.0.0\npackages:\n  /a/1.0.0_deep@3.0.0:\n    resolution: {integrity: sum-1.0.0}\n  /deep/3.0.0:\n    resolution: {integrity: sum-deep}\n"}},
	{"cargo", "cargo Cargo.toml:4 a [1.0.0] [1.1.0]", files{
		"Cargo.toml": "[package]\nname = 'shop'\n[dependencies]\na = { version = '^1.0.0', features = ['x'] }\n",
		"Cargo.lock": "[[package]]\nname = 'a'\nversion = '1.0.0'\nsource = 'registry+https://r.test'\nchecksum = 'sum-1.0.0'\n" +
			"[[package]]\nname = 'deep'\nversion = '3.0.0'\nsource = 'registry+https://r.test'\nchecksum = 'sum-deep'\n[[package]]\nname = 'shop'\nversion = '0.1.0'\n"}},
	{"poetry, in the lockfile alone", "python poetry.lock:0 a [1.0.0] [1.1.0]", files{"pyproject.toml": "[tool.poetry.dependencies]\na = '^1'\n",
		"poetry.lock": "[[package]]\nname = 'A'\nversion = '1.0.0'\n[[package]]\nname = 'deep'\nversion = '3.0.0'\nfiles = [{file = 'd', hash = 'sum-deep'}]\n"}},
	{"uv", "python pyproject.toml:2 a [1.0.0] [1.1.0]", files{"pyproject.toml": "[project]\ndependencies = ['a[x]>=1.0.0']\n",
		"uv.lock": "[[package]]\nname = 'a'\nversion = '1.0.0'\nsource = {registry = 'https://r.test'}\n" +
			"[[package]]\nname = 'deep'\nversion = '3.0.0'\nsource = {registry = 'https://r.test'}\nsdist = {hash = 'sum-deep'}\n"}},
	{"pipenv", "python Pipfile:2 a [1.0.0] [1.1.0]", files{"Pipfile": "[packages]\na = '>=1.0.0'\n",
		"Pipfile.lock": `{"default": {"a": {"version": "==1.0.0"}, "deep": {"version": "==3.0.0", "hashes": ["sum-deep"]}}}`}},
	{"pip", "python requirements.txt:1 a [1.0.0] [1.1.0]", files{"requirements.txt": "a==1.0.0 \\\n  --hash=sum-1.0.0\n"}},
	{"actions", "actions .github/workflows/ci.yml:2 o/a [v1.0.0] [v1.1.0]", files{".github/workflows/ci.yml": "steps:\n  - uses: 'o/a/init@v1.0.0'\n  - uses: ./own\n"}},
	{"a pinned action", "actions action.yml:1 o/a [v1.0.0@abc0100] [v1.1.0@abc0110]", files{"action.yml": "- uses: o/a@abc0100 # v1.0.0\n"}},
	{"docker", "docker api/Dockerfile:1 r.test:5000/o/a [1.0.0-slim@sha256:abc0100] [1.1.0-slim@sha256:abc0110]",
		files{"api/Dockerfile": "FROM --platform=$P r.test:5000/o/a:1.0.0-slim@sha256:abc0100 AS build\r\nFROM build\r\n"}},
	{"compose", "docker compose.yaml:3 a [1.0.0] [1.1.0]", files{"compose.yaml": "services:\n  db:\n    image: \"a:1.0.0\"\n"}},
}

func bumpOf(f files) files { return f.swap("1.0.0", "1.1.0", "abc0100", "abc0110") }

func TestBumpIsSeenInEveryEcosystem(t *testing.T) {
	for _, p := range projects {
		head, edited := p.files.apply(bumpOf(p.files))
		changes := Diff(p.files.tree(), head.tree(), edited)
		if len(changes) == 0 || changes[0].Ecosystem+" "+describe(changes) != p.want {
			t.Errorf("%s:\n got %+v\nwant %s", p.name, changes, p.want)
		}
		if !onlyMoves(p.files, bumpOf(p.files)) {
			t.Errorf("%s: is not taken for a bump", p.name)
		}
		if other := head.swap("sum-deep", "sum-other"); len(other) > 0 && onlyMoves(p.files, bumpOf(p.files).and(other)) {
			t.Errorf("%s: hides other content for a package that did not move", p.name)
		}
	}
}

func TestABumpMayEndAFilesLastLine(t *testing.T) {
	for file, text := range map[string]string{"Dockerfile": "FROM a:%d\nRUN make", ".nvmrc": "2%d", ".github/workflows/ci.yml": "- uses: a/b@v%d\n- run: make"} {
		if !onlyMoves(files{file: fmt.Sprintf(text, 1)}, files{file: fmt.Sprintf(text, 2) + "\n"}) {
			t.Errorf("%s is no bump", file)
		}
	}
}

func TestCopiesOfAPackageMoveApart(t *testing.T) {
	base := projects[1].files
	for want, edits := range map[string]files{
		"package-lock.json:0 a [0.5.0] [0.6.0] indirect":                                   base.swap("0.5.0", "0.6.0"),
		"package-lock.json:0 a [0.5.0] [0.6.0] indirect; package.json:1 a [1.0.0] [2.0.0]": base.swap("0.5.0", "0.6.0", "1.0.0", "2.0.0"),
		"package.json:1 a [1.0.0] [2.0.0]":                                                 base.swap("0.5.0", "1.0.0", "1.0.0", "2.0.0"),
		"package.json:1 a [^1.0.0] [>=1]":                                                  base.swap("^1.0.0", ">=1"),
	} {
		if got := edit(base, edits); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

func TestNothingElseRidesOnABump(t *testing.T) {
	golang := projects[0].files.and(files{"vendor/modules.txt": "1.0.0", "vendor/a.test/a/a.go": "1.0.0", "vendor/deep.test/deep/d.go": "package deep"})
	npm, cargo, workflow := projects[1].files, projects[6].files, projects[11].files
	const last = `"node_modules/deep": {`
	for _, c := range []struct {
		name string
		base files
		swap []string
		more files
		want bool
	}{
		{"what follows in Go", golang, []string{"module shop", "module shop\ngo 1.24\ntoolchain go1.24.1\nrequire b.test/b v0.1.0 // indirect"}, files{"vendor/b.test/b/b.go": "b"}, true},
		{"a source file", golang, nil, files{"main.go": "package main"}, false},
		{"a new direct module", golang, []string{"module shop", "module shop\nrequire b.test/b v0.1.0"}, nil, false},
		{"a fork", golang, []string{"module shop", "module shop\nreplace deep.test/deep => b.test/b v0.1.0"}, nil, false},
		{"a godebug setting", golang, []string{"module shop", "module shop\ngodebug (\npanicnil=1\n)"}, nil, false},
		{"another module's vendored code", golang, []string{"package deep", "package deep // more"}, nil, false},
		{"vendored code of no module", golang, nil, files{"vendor/x/x.go": "x"}, false},
		{"a package that the bump needs", npm, []string{`"deep": "3"`, `"deep": "3", "b": "1"`, last, `"node_modules/b": {"version": "1.0.0"},` + last}, nil, true},
		{"a package that nothing needs", npm, []string{last, `"node_modules/b": {"version": "1.0.0"},` + last}, nil, false},
		{"a script", npm, []string{"node --test", "true"}, nil, false},
		{"a new direct package", npm, []string{`"dependencies": {"a"`, `"devDependencies": {"deep": "3"}, "dependencies": {"a"`}, nil, false},
		{"an override", npm, []string{`"scripts"`, `"overrides": {"deep": "2"}, "scripts"`}, nil, false},
		{"an alias", npm, []string{"^1.1.0", "npm:b@1.1.0"}, nil, false},
		{"an alias in the lockfile", npm, []string{`"resolved": "https://r.test/a/-/a-`, `"name": "b", "resolved": "https://r.test/b/-/b-`}, nil, false},
		{"another host", npm, []string{"r.test/a/", "other.test/a/"}, nil, false},
		{"another scope", npm, []string{"r.test/a/", "r.test/@x/a/"}, nil, false},
		{"another version's tarball", npm, []string{"a-1.1.0.tgz", "a-0.1.0.tgz"}, nil, false},
		{"a link", npm, []string{last, last + `"link": true,`}, nil, false},
		{"a malformed lockfile", npm, []string{last, "{"}, nil, false},
		{"a crate's features", cargo, []string{"['x']", "['y']"}, nil, false},
		{"a crate from git", cargo, []string{"registry+https://r.test'\nchecksum = 'sum-1", "git+https://g.test/a#00'\nchecksum = 'sum-1"}, nil, false},
		{"another step", workflow, []string{"./own", "./other"}, nil, false},
		{"another action", workflow, []string{"o/a/", "p/a/"}, nil, false},
	} {
		bumped := bumpOf(c.base)
		if got := onlyMoves(c.base, bumped.and(c.base.and(bumped).swap(c.swap...)).and(c.more)); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
	if onlyMoves(golang, golang.swap("module shop", "module shop\ngo 1.24")) {
		t.Error("a change that moves nothing is taken for a bump")
	}
}

func TestRebaseKeepsTheFingerprint(t *testing.T) {
	of := func(base files, version string) string {
		head, changes := base.apply(base.swap("v1.0.0", version))
		return Fingerprint(Diff(base.tree(), head.tree(), changes))
	}
	first := of(files{"go.mod": goMod}, "v1.1.0")
	if of(files{"go.mod": "require b.test/b v0.2.0\n" + goMod}, "v1.1.0") != first || of(files{"go.mod": goMod}, "v1.2.0") == first {
		t.Error("the fingerprint does not follow the dependency change alone")
	}
}

func TestRepairCannotUndoTheBump(t *testing.T) {
	const caller = "import \"a.test/a\"\n"
	golang := projects[0].files.and(files{"main.go": caller, "vendor/a.test/a/a.go": "package a"})
	npm := projects[1].files
	directive := func(text string) []string { return []string{"module shop", "module shop\n" + text} }
	entry := func(text string) []string { return []string{`"scripts"`, text + `, "scripts"`} }
	for _, c := range []struct {
		base files
		swap []string
		more files
		want string
	}{
		{golang, nil, files{"main.go": caller + "fixed"}, ""},
		{golang, []string{"v1.1.0", "v1.2.0"}, nil, ""},
		{golang, directive("exclude b.test/b v0.1.0"), nil, ""},
		{golang, nil, files{"main.go": "wrapped", "internal/a/a.go": caller + strings.Repeat("\n", copyLines)}, ""},
		{golang, nil, files{"vendor/a.test/a/sub/sub.go": "package sub"}, ""},
		{golang, []string{"v1.1.0", "v1.0.0"}, nil, "moves it to v1.0.0"},
		{golang, []string{"v1.1.0", "v1.0.5"}, nil, "moves it to v1.0.5"},
		{golang, []string{"require a.test/a v1.1.0", ""}, nil, "removes"},
		{golang, directive("replace a.test/a => ./old"), nil, "`replace`"},
		{golang, directive("replace old.test/a => a.test/a v1.0.0"), nil, "`replace`"},
		{golang, directive("exclude (\na.test/a v1.1.0\n)"), nil, "`exclude`"},
		{golang, nil, files{"go.work": "replace a.test/a => a.test/a v1.0.0"}, "`replace`"},
		{golang, nil, files{"vendor/a.test/a/a.go": "package a // as before"}, "vendored"},
		{golang, nil, files{"third_party/a/a.go": "package a"}, "a copy"},
		{golang, nil, files{"main.go": "own", "compat/old.go": strings.Repeat("\n", copyLines)}, "a copy"},
		{npm, entry(`"overrides": {"@types/a": "1"}`), nil, ""},
		{npm, []string{"^1.1.0", "~1.1.0"}, nil, ""},
		{npm, []string{`"version": "1.1.0"`, `"version": "1.0.0"`, "a-1.1.0", "a-1.0.0"}, nil, "moves it to 1.0.0"},
		{npm, entry(`"resolutions": {"**/a": "1.0.0"}`), nil, "`resolutions`"},
		{npm, entry(`"pnpm": {"patchedDependencies": {"a@1.1.0": "p"}}`), nil, "`patchedDependencies`"},
		{npm, entry(`"devDependencies": {"old": "npm:a@1.0.0"}`), nil, "alias"},
		{npm, nil, files{"patches/a+1.1.0.patch": "diff"}, "patches its code"},
		{npm, nil, files{"lib/old/package.json": `{"name": "a"}`}, "a copy"},
	} {
		bump, moved := c.base.apply(bumpOf(c.base))
		edits := bump.swap(c.swap...).and(c.more)
		repaired, repair := bump.apply(edits)
		_, all := c.base.apply(bumpOf(c.base).and(edits))
		found := Undone(Diff(c.base.tree(), bump.tree(), moved), Diff(c.base.tree(), repaired.tree(), all), bump.tree(), repaired.tree(), repair)
		if got := fmt.Sprint(found); c.want == "" && found != nil || c.want != "" && (len(found) != 1 || found[0].Severity != evidence.Block || !strings.Contains(got, c.want)) {
			t.Errorf("%q %v: got %s, want %q", c.swap, slices.Collect(maps.Keys(c.more)), got, c.want)
		}
	}
}

func TestRepairIsJudgedWhateverBytesANameHas(t *testing.T) {
	base := files{"yarn.lock": "a\xff@^1:\n  version \"1.0.0\"\n"}
	bump, moved := base.apply(base.swap("1.0.0", "1.1.0"))
	repaired, repair := bump.apply(files{"old.patch": "--- node_modules/a\xff/index.js"})
	bumped := Diff(base.tree(), bump.tree(), moved)
	if found := Undone(bumped, bumped, bump.tree(), repaired.tree(), repair); len(found) != 1 {
		t.Errorf("got %+v", found)
	}
}

func TestAMoveBackIsNoUpgrade(t *testing.T) {
	for move, want := range map[[2]string]string{{"v2.9.1", "v2.5.0"}: "Downgrade", {"1.9", "1.10"}: "Upgrade", {"v2.9.1", "v2"}: "Upgrade", {"main", "v1"}: "Upgrade"} {
		if got := Verb(evidence.Dependency{From: move[0], To: move[1]}); got != want {
			t.Errorf("%v: got %s", move, got)
		}
	}
}

func TestVersionOrder(t *testing.T) {
	for _, rising := range [][]string{
		{"v0.0.0-20240101000000-abcdef012345", "0.9", "1.0.0-rc.2", "v1.0.0-rc.10", "^1", "1.0.0.post1", "1.02", "v1.10.0+incompatible"},
		{"1.0.dev1", "1.0a1", "1.0b2", "1.0rc1", "1.0", "1.0.post1.dev1", "1.0.post1", "1.0.0.1", "2024.2.2", "1!0.1"},
		{"5.6.9.Final", "5.6.15.Alpha1", "5.6.15.CR1", "5.6.15.Final", "5.6.15.SP1", "5.6.16"},
		{"2.0.0-0", "2.0.0-alpha", "2.0.0-alpha.1", "2.0.0-canary.3", "2.0.0-next.1", "v2"},
	} {
		for i, text := range rising {
			for _, earlier := range rising[:i] {
				v, _ := ParseVersion(text)
				w, _ := ParseVersion(earlier)
				if w.Compare(v) >= 0 || v.Compare(w) <= 0 {
					t.Errorf("%s does not come after %s", text, earlier)
				}
			}
		}
	}
	for text, early := range map[string]bool{"1.0.dev1": true, "3.0.0-rc.1": true, "5.6.15.Final": false, "1.0.post1": false, "v4": false} {
		if v, _ := ParseVersion(text); v.Early() != early {
			t.Errorf("%s is early: %v", text, v.Early())
		}
	}
	if _, ok := ParseVersion("11bd71901bbe"); ok {
		t.Error("a commit is taken for a version")
	}
}
