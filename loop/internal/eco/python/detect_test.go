package python

import (
	"slices"
	"strings"
	"testing"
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
		{"test: pytest", []string{"a/test_a.py", "b/b_test.py", "pkg/__init__.py", "pkg/tests/test_c.py", "tests/requirements.txt", "tests/test_d.py"}},
		{"test: pytest -o 'python_files=test*.py *_test.py'", []string{"setup.py", "tests.py=class T:\n  def test_a(self): pass"}},
		{"test in a: pytest; test in b: pytest; test in c: pytest", []string{"a/test_a.py", "b/test_a.py", "c/src/c.py", "c/tests/test_c.py"}},
		{"test: pytest '--ignore=my api'; lint: ruff check --no-fix .; test in my api: pytest; types in my api: mypy src", []string{
			"ruff.toml", "test_a.py", "examples/x/setup.py", "examples/x/test_x.py",
			"my api/pyproject.toml=[tool.ruff]\n[tool.mypy]", "my api/src/a.py", "my api/tests/test_a.py"}},
		{"test: pytest; types: mypy shop", []string{"setup.cfg=[mypy]\n[other]\nfiles = x", "shop/__init__.py", "tests/__init__.py", "tests/test_a.py"}},
		{"test: pytest; types: mypy", []string{"mypy.ini=[mypy]\nfiles = a.py", "a.py", "test_a.py"}},
	} {
		r := newRepo(t, archiveOf(c.files...))
		checks, gaps := New(nil).Detect(r.tree)
		var got []string
		for _, check := range checks {
			got = append(got, check.Name+": "+check.Run)
		}
		if strings.Join(got, "; ") != c.want || gaps != nil {
			t.Errorf("%q:\ngot  %s %q\nwant %s", c.files, strings.Join(got, "; "), gaps, c.want)
		}
	}
}

func TestAMissingLinterIsAGap(t *testing.T) {
	r := newRepo(t, archiveOf("pyproject.toml=[tool.ruff]\n[tool.mypy]", "go.mod", "a.py"))
	python := New(nil)
	findProjects(r.tree)
	t.Setenv("PATH", t.TempDir())
	if checks, gaps := python.Detect(r.tree); checks != nil || len(gaps) != 2 || !strings.Contains(gaps[0], "`mypy`") || !strings.Contains(gaps[1], "`ruff`") {
		t.Errorf("got %v and %q", checks, gaps)
	}
}

func TestPipIsGivenOnlyNamesAndVersions(t *testing.T) {
	t.Parallel()
	r := newRepo(t, `
-- requirements.txt --
--index-url https://elsewhere.test/simple
--no-binary :all:
-r more/base.txt
-c more/pins.txt
-e .[extra]
a==1 \
    --hash=sha256:12  # pinned
b --config-settings=x=y
evil.tar.gz
c @ https://elsewhere.test/c.zip
-- more/base.txt --
-r ../requirements.txt
d[x]>=1,<2 ; python_version > "3"
-- more/pins.txt --
e<3
-- requirements-dev.txt --
f
-- requirements-docs.txt --
sphinx
-- uv.lock --
package = [{name = "g", version = "1.0"}, {name = "h", version = "1"}, {name = "h", version = "2"}]
-- pyproject.toml --
[project]
name = "Shop"
dependencies = ["g", "shared"]
optional-dependencies = {test = ["shop[fast]"], fast = ["h"], extra = ["i"], gpu = ["torch"]}
[dependency-groups]
dev = ["j", {include-group = "inner"}]
inner = ["k"]
docs = ["mkdocs"]
-- shared/pyproject.toml --
[tool.poetry]
name = "shared"
dependencies = {python = "^3.9", l = "^0.2.1", m = {version = "~1.2", extras = ["x"]}, n = "*", o = {git = "x"}}
-- shared/a.py --
`)
	all := findProjects(r.tree)
	n := findNeeds(r.tree, all[0], all)
	for _, c := range [][2][]string{
		{n.packages, {"a==1", `d[x]>=1,<2 ; python_version > "3"`, "f", "g", "h", "i", "j", "k", "l>=0.2.1,<0.3", "m[x]>=1.2,<1.3", "n"}},
		{n.constraints, {"e<3", "g==1.0"}},
		{n.refused, {"b --config-settings=x=y", "c @ https://elsewhere.test/c.zip", "evil.tar.gz", "o"}},
	} {
		if !slices.Equal(c[0], c[1]) {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
