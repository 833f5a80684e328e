package python

import (
	"path"
	"strings"
	"testing"

	"autonom/evidence"
	"autonom/evidence/deps"
)

func TestWorkflowsThatTestAPackage(t *testing.T) {
	tree := newRepo(t, `
-- .readthedocs.yaml --
python: {install: [{path: ., extra_requirements: [docs]}]}
-- pyproject.toml --
[project.optional-dependencies]
docs = ["Nice_Theme>=1"]
release = ["twine"]
-- .github/workflows/docs.yml --
jobs: {a: {strategy: {matrix: {env: [docs]}}, steps: [{run: "tox -e ${{ matrix.env }}"}]}}
-- .github/workflows/lint.yml --
jobs: {a: {steps: [{uses: ./.github/setup}, {run: mypy .}]}}
-- .github/workflows/cache.yml --
jobs: {a: {steps: [{uses: up/cache@v1, with: {key: requirements/docs.txt}}, {run: "tox # -e docs"}]}}
-- .github/setup/action.yml --
runs: {steps: [{run: pip install -r requirements/dev.txt}]}
-- .pre-commit-config.yaml --
repos: []
-- tox.ini --
[testenv:docs]
deps = -r{toxinidir}/requirements/docs.txt
[testenv:release]
deps = -r requirements/release.txt
-- requirements/dev.txt --
-r typing.txt
`).tree
	words := workflowWords(tree)
	for name, want := range map[string]string{"nice-theme": evidence.ReadTheDocs, "twine": ""} {
		if got := docsWorkflows(words, manifestIn(tree, "."), name); strings.Join(got, " ") != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
	for _, c := range []struct{ file, name, programs, want string }{
		{"requirements/docs.txt", "theme", "", "docs.yml"},
		{"requirements/release.txt", "twine", "", ""},
		{"requirements/typing.txt", "mypy", "mypy stubgen", "lint.yml"},
		{"requirements/typing.txt", "pyright", "pyright", ""},
		{"uv.lock", "mypy", "", "lint.yml"},
		{"uv.lock", "pre-commit", "pre-commit", ""},
		{"uv.lock", "theme", "", ""},
	} {
		moved := []deps.Change{{Dependency: evidence.Dependency{Ecosystem: "python", Name: c.name}, File: c.file}}
		var got []string
		for _, file := range workflowsOf(words, moved, c.name, strings.Fields(c.programs)) {
			got = append(got, path.Base(file))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s in %s: got %v", c.name, c.file, got)
		}
	}
}
