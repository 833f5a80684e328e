package deps

import (
	"strings"
	"testing"
)

const bunLock = `{
  "lockfileVersion": 1,
  "workspaces": {
    "": {
      "name": "shop",
      "dependencies": {
        "a": "^1.0.0",
      },
    },
  },
  "packages": {
    "a": ["a@1.0.0", "", { "dependencies": { "@x/deep": "^3" } }, "sum-1.0.0"],

    "@x/deep": ["@x/deep@3.0.0", "", {}, "sum-deep"],
  }
}
`

func TestOtherShapesOfABump(t *testing.T) {
	managed := files{"package.json": `{"packageManager": "pnpm@9.1.0+sha512.ab", "dependencies": {"a": "1.0.0"}}`}
	bun := files{"package.json": ownsA, "bun.lock": bunLock}
	catalog := files{"pnpm-workspace.yaml": "packages: [app]\ncatalog:\n  a: ^1.0.0\n"}
	major := files{
		"go.mod": "module app\n\nrequire a.test/a v1.0.0\n",
		"app.go": "package app\n\nimport (\n\t\"a.test/a/sub\"\n\tx \"a.test/a\"\n)\n\nvar n = x.N(1)\n",
	}
	const step = "jobs:\n  a:\n    steps:\n      - uses: up/kit@v1\n"
	told := files{".github/workflows/a.yml": step + "#     - uses: up/kit@v1\n", "README.md": "Copy this:\n" + step, "docs/changelog.rst": "Nothing yet.", "tests/out.md": "Got 7"}
	site := told.and(files{"pages/newsletter.md": "Hello", "pages/news.mdx": "Hi", "newsletter.md": "Dear", "mail/offer.md": "Pay 5", "pkg/CHANGELOG.md": "Soon"})
	toV2 := []string{"a.test/a v1", "a.test/a/v2 v2", `"a.test/a`, `"a.test/a/v2`}
	for name, c := range map[string]struct {
		base files
		swap []string
		want bool
	}{
		"the manager and a package":   {managed, []string{"9.1.0+sha512.ab", "9.2.0+sha512.cd", "1.0.0", "1.1.0"}, true},
		"examples of the step":        {told, []string{"@v1", "@v2"}, true},
		"a changelog":                 {told, []string{"@v1", "@v2", "Nothing yet", "A new kit"}, true},
		"a changelog alone":           {told, []string{"Nothing yet", "A new kit"}, false},
		"other prose":                 {told, []string{"@v1", "@v2", "Copy", "Skip"}, false},
		"a package's changelog":       {site, []string{"@v1", "@v2", "Soon", "Now"}, true},
		"a page named like news":      {site, []string{"@v1", "@v2", "Hello", "Bye"}, false},
		"a page of news":              {site, []string{"@v1", "@v2", "Hi", "Bye"}, false},
		"a letter at the top":         {site, []string{"@v1", "@v2", "Dear", "Bye"}, false},
		"a number in a template":      {site, []string{"@v1", "@v2", "Pay 5", "Pay 6"}, false},
		"a test's output":             {told, []string{"@v1", "@v2", "Got 7", "Got 8"}, false},
		"a step that is put back":     {told, []string{"@v1", "@v2", "#  ", "   "}, false},
		"the manager alone":           {managed, []string{"9.1.0", "9.2.0"}, true},
		"another manager":             {managed, []string{"pnpm", "yarn", "1.0.0", "1.1.0"}, false},
		"a manager from an address":   {managed, []string{"9.1.0+sha512.ab", "https://a.test/pnpm.tgz", "1.0.0", "1.1.0"}, false},
		"Bun":                         {bun, []string{"1.0.0", "1.1.0"}, true},
		"Bun with another checksum":   {bun, []string{"1.0.0", "1.1.0", "sum-deep", "sum-other"}, false},
		"Bun with a package from git": {bun, []string{"1.0.0", "1.1.0", "deep@3.0.0", "deep@github:x/deep"}, false},
		"a catalog":                   {catalog, []string{"1.0.0", "1.1.0"}, true},
		"a catalog and its packages":  {catalog, []string{"1.0.0", "1.1.0", "app", "lib"}, false},
		"a new major path":            {major, toV2, true},
		"a new path and new code":     {major, append([]string{"N(1)", "N(2)"}, toV2...), false},
		"a new path and a new name":   {major, append([]string{"\tx ", "\ty "}, toV2...), false},
		"the path of another project": {major, []string{"a.test/a", "a.test/b"}, false},
	} {
		if got := onlyMoves(c.base, c.base.swap(c.swap...)); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestLockfileThatDoesNotMove(t *testing.T) {
	base := files{"package.json": ownsA, "bun.lock": bunLock}
	ahead := base.and(base.swap("a@1.0.0", "a@1.4.0"))
	manifest := files{"package.json": base.swap("1.0.0", "1.1.0")["package.json"]}
	for want, c := range map[string][2]files{
		"lockfile_left_behind":  {base, manifest},
		"bump_upgrades_nothing": {ahead, manifest},
		"":                      {base, base.swap("1.0.0", "1.1.0")},
	} {
		head, changed := c[0].apply(c[1])
		got := ""
		for _, f := range Unmoved(c[0].tree(), head.tree(), Diff(c[0].tree(), head.tree(), changed)) {
			got += f.Kind
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestGoSumLeftBehind(t *testing.T) {
	base := files{"go.mod": "module app\nrequire a.test/a v1.0.0\n", "go.sum": "a.test/a v1.0.0/go.mod h1:x\n"}
	both := base.swap("1.0.0", "1.1.0")
	for want, edits := range []files{both, {"go.mod": both["go.mod"]}} {
		head, changed := base.apply(edits)
		if found := Unmoved(base.tree(), head.tree(), Diff(base.tree(), head.tree(), changed)); len(found) != want {
			t.Errorf("%v: got %+v", edits, found)
		}
	}
}

func TestBumpThatAnotherEntryHoldsMovesNothing(t *testing.T) {
	for text, want := range map[string]bool{
		`{"dependencies": {"a": "1.0.0"}, "resolutions": {"a": "0.9.0"}}`:                     true,
		`{"dependencies": {"a": "1.0.0"}}`:                                                    false,
		`{"version": "1.0.0", "dependencies": {"a": "1.0.0"}, "resolutions": {"a": "0.9.0"}}`: false,
	} {
		base := files{"package.json": text}
		head, changed := base.apply(base.swap("1.0.0", "1.1.0"))
		if got := MovesNothing(base.tree(), head.tree(), changed); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func TestOnlyAWorkspacesLockfileCanBeLeftBehind(t *testing.T) {
	for want, lock := range []string{bunLock, strings.Replace(bunLock, `"": {`, `"apps/web": {`, 1)} {
		base := files{"apps/web/package.json": ownsA, "bun.lock": lock}
		head, changed := base.apply(files{"apps/web/package.json": strings.Replace(ownsA, "1.0.0", "1.1.0", 1)})
		if found := Unmoved(base.tree(), head.tree(), Diff(base.tree(), head.tree(), changed)); len(found) != want {
			t.Errorf("got %+v, want %d", found, want)
		}
	}
}
