package deps

import (
	"fmt"
	"strings"
	"testing"
)

// movesIn gives what a change moves, and then whether it does nothing else.
func movesIn(base, edits files) string {
	head, changes := base.apply(edits)
	for i, c := range changes {
		if strings.HasPrefix(base[c.Path], "-> ") {
			changes[i].OldMode = "120000"
		}
		if strings.HasPrefix(head[c.Path], "-> ") {
			changes[i].NewMode = "120000"
		}
	}
	var said string
	for _, c := range Diff(base.tree(), head.tree(), changes) {
		said += fmt.Sprintf("%s %s:%d %s %s, ", c.Ecosystem, c.Name, c.Line, c.From, c.To)
	}
	return fmt.Sprint(said, OnlyMoves(base.tree(), head.tree(), changes))
}

func TestVersionsInTheTextOfAFile(t *testing.T) {
	const workflow, hooks = ".github/workflows/ci.yml", ".pre-commit-config.yaml"
	for _, c := range []struct{ file, text, want string }{
		{workflow, "with:\r\n  prek-version: '1.1' # ours\r\n", "tool prek-version:2 1.1 1.2, true"},
		{workflow, "env:\n  # renovate: datasource=pypi depName=ruff\n  LINTER: v1.1\n", "tool ruff:3 v1.1 v1.2, true"},
		{workflow, "runs-on: ubuntu-21.1\n", "tool ubuntu:1 21.1 21.2, true"},
		{workflow, "image: postgres:1.1-alpine\n", "tool postgres:1 1.1-alpine 1.2-alpine, true"},
		{workflow, "run: go install a.test/lint@v1.1.0\n", "tool a.test/lint:1 v1.1.0 v1.2.0, true"},
		{workflow, "- uses: up/kit@v1.1\n  with:\n    version: 1.1\n", "tool version:3 1.1 1.2, actions up/kit:1 v1.1 v1.2, true"},
		{workflow, "version: 1.1\nfail-under: 1.1\n", "tool version:1 1.1 1.2, false"},
		{workflow, "run: pip install a==1.1 && sleep 1.1\n", "tool a:1 1.1 1.2, false"},
		{hooks, "repos:\n- repo: https://a.test/up/lint.git\n  # why\n  rev: aa1.1 # frozen: v1.1\n", "tool up/lint:4 aa1.1 aa1.2, true"},
		{hooks, "additional_dependencies: [a==2, 'b==1.1']\n", "tool b:1 1.1 1.2, true"},
		{hooks, "- repo: https://a.test/up/lint1.1\n  rev: v3\n", "tool up/lint1.1:0 v3 , tool up/lint1.2:2  v3, false"},
		{".tool-versions", "\ufeffnodejs 1.1.0\ngolang 2\n", "tool nodejs:1 1.1.0 1.2.0, true"},
		{"mise.toml", "[tools]\n\"npm:a\" = \"1.1\"\n", "tool npm:a:2 1.1 1.2, true"},
		{"web/.nvmrc", "v1.1.0\n", "tool node:1 v1.1.0 v1.2.0, true"},
		{"rust-toolchain.toml", "[toolchain]\nchannel = \"1.1\"\n", "tool rust:2 1.1 1.2, true"},
		{"setup.py", "setup(extras_require={'docs': ['Sphinx_Tabs==1.1']})\n", "python sphinx-tabs:1 1.1 1.2, true"},
		{"setup.py", "setup(version='1.1', install_requires=['a==1.1'])\n", "python a:1 1.1 1.2, false"},
		{"setup.py", "if release == 1.1:\n    build()\n", "false"},
		{"pom.xml", "<dependency>\n<groupId>g</groupId>\n<artifactId>a</artifactId>\n<version>1.1.Final</version>", "maven a:4 1.1.Final 1.2.Final, true"},
		{"pom.xml", "<project><artifactId>own</artifactId><version>1.1</version><a.version>1.1</a.version>", "maven a:1 1.1 1.2, false"},
		{"build.gradle.kts", "id(\"a.b\") version \"1.1\"\napi(\"g:c:1.1\")", "maven a.b:1 1.1 1.2, maven g:c:2 1.1 1.2, true"},
		{"gradle/libs.versions.toml", "a = \"1.1\"\nb = { module = \"g:b\", version = \"1.1\" }", "maven a:1 1.1 1.2, maven g:b:2 1.1 1.2, true"},
		{"tox.ini", "[testenv]\ndeps =\n    mypy[all]==1.1\n", "python mypy:3 1.1 1.2, true"},
	} {
		base := files{c.file: c.text}
		if got := movesIn(base, base.swap("1.1", "1.2")); got != c.want {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
}

func TestHermitsLinks(t *testing.T) {
	base := files{"bin/hermit.hcl": "#", "bin/.go-1.1.pkg": "-> hermit", "bin/go": "-> .go-1.1.pkg", "bin/gofmt": "-> .go-1.1.pkg"}
	bump := files{"bin/.go-1.1.pkg": "", "bin/.go-1.2.pkg": "-> hermit", "bin/go": "-> .go-1.2.pkg", "bin/gofmt": "-> .go-1.2.pkg"}
	for name, c := range map[string]struct {
		more  files
		alone bool
	}{
		"a bump":                       {nil, true},
		"a package that leads outside": {files{"bin/.go-1.2.pkg": "-> ../script"}, false},
		"a package that is a script":   {files{"bin/.go-1.2.pkg": "#!/bin/sh"}, false},
		"a program of another tool":    {files{"bin/gofmt": "-> .other-1.2.pkg"}, false},
	} {
		if got, want := movesIn(base, bump.and(c.more)), fmt.Sprint("tool go:0 1.1 1.2, ", c.alone); got != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
