package python

import (
	"fmt"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"

	"autonom/loop/internal/eco/workflow"
)

// archiveOf makes a txtar archive from "name" and "name=content" entries.
func archiveOf(entries ...string) (archive string) {
	for _, entry := range entries {
		name, content, _ := strings.Cut(entry, "=")
		archive += "-- " + name + " --\n" + content + "\n"
	}
	return archive
}

func TestChecksAreDetectedWithNoConfig(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		want  string
		files []string
	}{
		{"", []string{"go.mod", "tools/gen.py", "testdata/test_a.py"}},
		{"test: pytest", []string{"calc.py"}},
		{"test: python -m unittest discover tests", []string{"tests/test_a.py", "tox.ini=[testenv]\ncommands = coverage run -m unittest discover {toxinidir}/tests"}},
		{"test: pytest", []string{"tests/test_a.py", "tox.ini=[testenv]\ncommands = python -m unittest discover\n[pytest]"}},
		{"test: pytest; doctest: pytest --doctest-modules --doctest-ignore-import-errors -o python_files= shop", []string{
			"shop/__init__.py", "docs/__init__.py", "tests/test_a.py", "tox.ini=[testenv]\ncommands = pytest -v --doctest-modules {posargs}"}},
		{"test: pytest; doctest: pytest --doctest-modules --doctest-ignore-import-errors -o python_files= ./shop.py", []string{
			"setup.py=setup(name='shop')", "shop.py", "test_a.py", ".github/workflows/ci.yml=jobs: {a: {steps: [{run: pytest --doctest-modules}]}}"}},
		{"test: pytest --ignore=benchmarks", []string{"setup.py", "test_a.py", "benchmarks/conftest.py", "bench/conftest.py", "bench/test_b.py"}},
		{"test: pytest", []string{"a/test_a.py", "b/b_test.py", "pkg/__init__.py", "pkg/tests/test_c.py", "tests/requirements.txt", "tests/test_d.py"}},
		{"test: pytest -o 'python_files=test*.py *_test.py'", []string{"setup.py", "tests.py=class T:\n  def test_a(self): pass"}},
		{"test: pytest", []string{"setup.py", "tests/test_a.py", "src/shop/tests.py=def test_odd(n): return n % 2"}},
		{"test in a: pytest; test in b: pytest; test in c: pytest", []string{"a/test_a.py", "b/test_a.py", "c/src/c.py", "c/tests/test_c.py"}},
		{"test: pytest '--ignore=my api'; lint: ruff check --no-fix .; test in my api: pytest; types in my api: mypy src", []string{
			"ruff.toml", "test_a.py", "examples/x/setup.py", "examples/x/test_x.py",
			"my api/pyproject.toml=[tool.ruff]\n[tool.mypy]", "my api/src/a.py", "my api/tests/test_a.py"}},
		{"test: pytest; types: mypy shop", []string{"setup.cfg=[mypy]\n[other]\nfiles = x", "shop/__init__.py", "tests/__init__.py", "tests/test_a.py"}},
		{"test: pytest; types: mypy", []string{"mypy.ini=[mypy]\nfiles = a.py", "a.py", "test_a.py"}},
	} {
		r := newRepo(t, archiveOf(c.files...))
		checks, gaps := New(nil, nil).Detect(r.tree)
		var got []string
		for _, check := range checks {
			got = append(got, check.Name+": "+check.Run)
		}
		if strings.Join(got, "; ") != c.want || gaps != nil {
			t.Errorf("%q:\ngot  %s %q\nwant %s", c.files, strings.Join(got, "; "), gaps, c.want)
		}
	}
}

func TestClassifiersHintAtThePythonWhereCIDoesNot(t *testing.T) {
	const classifier = "'Programming Language :: Python :: "
	r := newRepo(t, archiveOf("setup.py="+classifier+"3', "+classifier+"3.6', "+classifier+"3.7', "+classifier+"3.9'", "a.py"))
	for want, inCI := range map[string][]string{"[3.8 3.9]": nil, "[3.12]": {"3.12"}} {
		need := pythonNeed(r.tree, findProjects(r.tree)[0], workflow.Hints{Versions: map[string][]string{"python": inCI}})
		if got := fmt.Sprint(need.Hints); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAMissingLinterIsAGap(t *testing.T) {
	r := newRepo(t, archiveOf("pyproject.toml=[tool.ruff]\n[tool.mypy]", "go.mod", "a.py"))
	listed := newRepo(t, archiveOf("mypy.ini=[mypy]", "requirements_mypy.txt=mypy\r", "go.mod", "a.py"))
	python := New(nil, nil)
	findProjects(r.tree)
	python.Detect(listed.tree)
	t.Setenv("PATH", t.TempDir())
	if checks, gaps := python.Detect(r.tree); checks != nil || len(gaps) != 2 || !strings.Contains(gaps[0], "`mypy`") || !strings.Contains(gaps[1], "`ruff`") {
		t.Errorf("got %v and %q", checks, gaps)
	}
	if checks, gaps := python.Detect(listed.tree); len(checks) != 1 || gaps != nil {
		t.Errorf("with mypy in a list, got %v and %q", checks, gaps)
	}
}

func TestWhatTheTestsNeedIsChosen(t *testing.T) {
	t.Parallel()
	r := newRepo(t, `
-- requirements.txt --
-- requirements-dev.txt --
-- requirements/docs.txt --
-- requirements/ci.txt --
-- pyproject.toml --
[project]
name = "Shop"
optional-dependencies = {test = [], fast = [], yaml = [], gpu = [], cli = [], dev = []}
[dependency-groups]
typing = []
docs = []
dev = ["ruff"]
-- tox.ini --
[testenv]
extras = yaml
deps =
    freezegun>=1  # a comment
    py38: backports
    unit,doctest: numpy
    -r{toxinidir}/requirements/ci.txt
-- .github/workflows/ci.yml --
jobs: {test: {steps: [{run: "pip install -e .[fast] pytest-mock pytest tox pandas PyYAML 'attrs<20' shop"}, {run: pytest}]}}
-- noxfile.py --
@nox.session
def tests(session):
    """Runs them."""

    session.install(
        "-e", ".[cli]"
    )
def bench(session):
    session.install(".[gpu]")
-- test_a.py --
import attrs
import pkg_resources
import pytest
import shop
from yaml import load
pandas = pytest.importorskip("pandas")
-- a.py --
`)
	pr, ci := findProjects(r.tree)[0], workflow.Read(r.tree)
	full, least := selections(r.tree, pr, ci)
	full = full.with(undeclared(r.tree, pr, ci))
	if got, want := fmt.Sprint(full, least), "{[cli fast test yaml] [dev typing] [requirements.txt requirements/ci.txt] [PyYAML freezegun>=1 numpy pandas pytest-mock setuptools<81]} {[test] [] [requirements.txt] []}"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestPythonsRangesKeepTheirMeaning(t *testing.T) {
	for _, c := range []struct{ versions, in, out string }{
		{">=3.9,<3.12", "3.11.7", "3.12.1"}, {"~=3.9", "3.13.0", "3.8.1"}, {"~=3.9.2", "3.9.18", "3.10.0"}, {"==3.10.*", "3.10.13", "3.11.0"},
		{">3.11", "3.11.7", "3.11.0"}, {">=2.7, !=3.0.*, !=3.1.*", "3.11.7", "3.1.4"}, {"^3.12", "3.13.0", "3.11.7"}, {">=3.13.0rc1", "3.13.0", "3.12.9"},
	} {
		allowed := must(semver.NewConstraint(npmRange(c.versions)))
		if !allowed.Check(semver.MustParse(c.in)) || allowed.Check(semver.MustParse(c.out)) {
			t.Errorf("%s became %s", c.versions, allowed)
		}
	}
}
