package python

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"autonom/evidence"
	"autonom/evidence/report"
	"autonom/loop/internal/check"
	"autonom/loop/internal/check/checktest"
)

// An index is a private one, whose files are on another server.
type index struct {
	url string

	mu       sync.Mutex
	versions map[string][]string // by package
	fetched  []string
}

// wheel makes a package whose module has its version, and whose program prints its name.
// One that is named like a plugin of pytest is one, with a hook that pytest 9 refuses.
func wheel(name, version string) []byte {
	entryPoints := fmt.Sprintf("[console_scripts]\n%s = %[1]s:main\n", name)
	if strings.HasPrefix(name, "pytest_") {
		entryPoints += fmt.Sprintf("[pytest11]\n%s = %[1]s\n", name)
	}
	var out bytes.Buffer
	archive, info := zip.NewWriter(&out), name+"-"+version+".dist-info/"
	for _, file := range [][2]string{
		{name + ".py", fmt.Sprintf("version = %q\ndef main(): print(%q)\ndef pytest_ignore_collect(path): pass", version, name)},
		{info + "METADATA", "Metadata-Version: 2.1\nName: " + name + "\nVersion: " + version + "\n"},
		{info + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"},
		{info + "entry_points.txt", entryPoints},
		{info + "RECORD", ""},
	} {
		fmt.Fprint(must(archive.Create(file[0])), file[1])
	}
	_ = archive.Close()
	return out.Bytes()
}

// serveIndex makes the host's pip use an index, beside the wheels that the tests have.
func serveIndex(t *testing.T, versions map[string][]string) *index {
	ix := &index{versions: versions}
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ix.mu.Lock()
		defer ix.mu.Unlock()
		if r.Header.Get("Authorization") != "" {
			t.Errorf("the storage got the index's credentials")
		}
		parts := strings.Split(path.Base(r.URL.Path), "-")
		ix.fetched = append(ix.fetched, parts[0]+" "+parts[1])
		_, _ = w.Write(wheel(parts[0], parts[1]))
	}))
	t.Cleanup(storage.Close)
	pages := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ix.mu.Lock()
		defer ix.mu.Unlock()
		if _, password, _ := r.BasicAuth(); password != "secret" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		name := strings.ReplaceAll(path.Base(r.URL.Path), "-", "_")
		if strings.Contains(r.Header.Get("Accept"), "json") { // A version's number is its year, less 2000.
			var files []string
			for _, version := range ix.versions[name] {
				files = append(files, fmt.Sprintf(`{"filename": "%s-%s.zip", "upload-time": "20%02[2]s-01-01T00:00:00Z"}`, name, version))
			}
			fmt.Fprintf(w, `{"files": [%s]}`, strings.Join(files, ","))
			return
		}
		for _, version := range ix.versions[name] {
			fmt.Fprintf(w, `<a href="%s/%s-%s-py3-none-any.whl#sha256=%x">file</a>`, storage.URL, name, version, sha256.Sum256(wheel(name, version)))
		}
	}))
	t.Cleanup(pages.Close)
	ix.url = strings.Replace(pages.URL, "//", "//user:secret@", 1) + "/simple"
	t.Setenv("PIP_NO_INDEX", "0")
	t.Setenv("PIP_EXTRA_INDEX_URL", "")
	t.Setenv("PIP_INDEX_URL", ix.url)
	return ix
}

func (ix *index) publish(name, version string) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	ix.versions[name] = append(ix.versions[name], version)
}

// next commits files on top of the repository, and loads that in the same run.
func (r *repo) next(archive string) error {
	checktest.Archive(archive).Write(r.T, r.source.Dir)
	r.commit = r.source.Commit("true")
	r.tree = r.source.Tree(r.commit)
	_, err := r.runner.Load(r.Context(), r.commit, r.tree)
	return err
}

func (r *repo) prints(shell, want string) {
	r.Helper()
	if got := strings.TrimSpace(r.run(shell, check.Selection{}).Log); got != want {
		r.Errorf("%s:\n got %s\nwant %s", shell, got, want)
	}
}

func (r *repo) expectGaps(want ...string) {
	r.Helper()
	if got := r.load().Gaps; !slices.Equal(got, want) {
		r.Errorf("got the gaps %q, want %q", got, want)
	}
}

func TestRequirementsAreInstalledOnceAndAlike(t *testing.T) {
	ix := serveIndex(t, map[string][]string{"alpha": {"1"}, "beta": {"1"}})
	r := newRepo(t, archiveOf("go.mod", "a.py", "requirements.txt=--extra-index-url https://elsewhere.test\nalpha\nold @ git+https://user:secret@elsewhere.test/old"))
	r.expectGaps("Python dependencies that come from no index were not downloaded (1), such as `old @ git+https://elsewhere.test/old`.")
	r.prints(`alpha; env | grep secret | wc -l; python -c 'import sys; print(all(p.startswith(sys.prefix) for p in sys.path if p.endswith("-packages")))'`, "alpha\n0\nTrue")

	ix.publish("alpha", "2")
	r.load()
	if err := r.next(archiveOf("requirements.txt=alpha\nbeta")); err != nil {
		t.Fatal(err)
	}
	r.prints(`python -c 'import alpha, beta; print(alpha.version)'`, "1")
	if got := fmt.Sprint(ix.fetched); got != "[alpha 1 beta 1]" {
		t.Errorf("the downloads were %s", got)
	}
}

func TestADependencyFromGitIsLeftOutAndNamed(t *testing.T) {
	serveIndex(t, map[string][]string{"alpha": {"1"}})
	const (
		manifest = "pyproject.toml=[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.9'\n[dependency-groups]\ndev = [%s]"
		fork     = "fork @ git+https://git.invalid/fork"
		commit   = "0123456789abcdef0123456789abcdef01234567"
		lock     = `uv.lock=version = 1
requires-python = ">=3.9"
[[package]]
name = "fork"
version = "1"
source = { git = "https://git.invalid/fork#` + commit + `" }
[[package]]
name = "shop"
version = "1"
source = { virtual = "." }
dev-dependencies = { dev = [{ name = "fork" }] }
metadata = { requires-dev = { dev = [{ name = "fork", git = "https://git.invalid/fork" }] } }`
		gap = "Python dependencies that come from no index were not downloaded (1), such as `%s`."
	)
	r := newRepo(t, archiveOf(fmt.Sprintf(manifest, "'"+fork+"', 'alpha'"), "test_a.py"))
	r.expectGaps(fmt.Sprintf(gap, fork))
	r.prints("alpha", "alpha")

	r = newRepo(t, archiveOf(fmt.Sprintf(manifest, "'"+fork+"'"), lock, "test_a.py"))
	r.expectGaps(fmt.Sprintf(gap, fork+"@"+commit))
}

func TestTheProjectIsBuiltAndInstalled(t *testing.T) {
	serveIndex(t, map[string][]string{"alpha": {"1"}})
	r := newRepo(t, `
-- test_a.py --
-- setup.py --
import os, pathlib, setuptools
pathlib.Path("python/shop/_version.py").write_text("version = 7; secrets = %r" % [v for v in os.environ.values() if "secret" in v])
setuptools.setup(name="shop", version="7", package_dir={"": "python"}, packages=["shop"], install_requires=["alpha"],
    ext_modules=[setuptools.Extension("shop.fast", ["fast.c"])], entry_points={"console_scripts": ["shop = shop:main"]})
-- fast.c --
#include <Python.h>
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast", "compiled"};
PyMODINIT_FUNC PyInit_fast(void) { return PyModuleDef_Init(&module); }
-- python/shop/__init__.py --
import alpha
from . import fast
from ._version import secrets, version
def main(): print(version, secrets, fast.__doc__)
`)
	r.expectGaps()
	r.prints("cd / && shop", "7 [] compiled")

	if err := r.next(archiveOf("setup.py=from setuptools import Feature, setup\nsetup()")); err == nil {
		t.Error("a change that breaks the build was installed")
	}
	if gaps := r.load().Gaps; len(gaps) != 1 || !strings.Contains(gaps[0], "`.` was not installed") {
		t.Errorf("a base whose build is broken gave the gaps %q", gaps)
	}
}

func TestLockfileDecidesAndMustAgreeWithItsManifest(t *testing.T) {
	const manifest = "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.9'\ndependencies = [%s]\n[tool.poetry]\npackage-mode = false"
	hash := sha256.Sum256(wheel("alpha", "1"))
	for name, lock := range map[string]string{
		"uv.lock": fmt.Sprintf(`version = 1
requires-python = ">=3.9"
[[package]]
name = "alpha"
version = "1"
source = { registry = "https://elsewhere.test/simple" }
wheels = [{ url = "https://elsewhere.test/alpha-1-py3-none-any.whl", hash = "sha256:%x" }]
[[package]]
name = "shop"
version = "1"
source = { virtual = "." }
dependencies = [{ name = "alpha" }]
metadata = { requires-dist = [{ name = "alpha" }] }`, hash),
		"poetry.lock": fmt.Sprintf(`[[package]]
name = "alpha"
version = "1"
description = ""
optional = false
python-versions = "*"
groups = ["main"]
files = [{file = "alpha-1-py3-none-any.whl", hash = "sha256:%x"}]
[metadata]
lock-version = "2.1"
python-versions = ">=3.9"
content-hash = "%x"`, hash, sha256.Sum256([]byte(`{"project": {"dependencies": ["alpha"], "requires-python": ">=3.9"}, "tool": {"poetry": {}}}`))),
	} {
		serveIndex(t, map[string][]string{"alpha": {"1", "2"}, "beta": {"1"}})
		r := newRepo(t, archiveOf("pyproject.toml="+fmt.Sprintf(manifest, "'alpha'"), name+"="+lock, "test_a.py"))
		r.expectGaps()
		r.prints(`python -c 'import alpha; print(alpha.version)'`, "1")
		err := r.next(archiveOf("pyproject.toml=" + fmt.Sprintf(manifest, "'alpha', 'beta'")))
		if fault, is := errors.AsType[*check.Fault](err); !is || !strings.Contains(fault.What, name) {
			t.Errorf("%s: got %#v", name, err)
		}
	}
}

func TestAStaleLockfileIsUpdatedOnlyIfItWasStaleAndCIDoesNotMind(t *testing.T) {
	serveIndex(t, map[string][]string{"alpha": {"1"}})
	const (
		manifest = "pyproject.toml=[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.9'\n"
		grown    = manifest + "dependencies = ['alpha']"
		lock     = "uv.lock=version = 1\nrequires-python = '>=3.9'\n[[package]]\nname = 'shop'\nversion = '1'\nsource = { virtual = '.' }"
		ci       = ".github/workflows/ci.yml=jobs: {a: {steps: [{run: uv run %s pytest}]}}"
	)
	r := newRepo(t, archiveOf(grown, lock, ".github/workflows/ci.yml=jobs: {a: {steps: [{run: nox}]}}", "test_a.py"))
	r.expectGaps("`uv.lock` was out of date, so uv was allowed to update it for the installation. The repository's CI does not check it.")
	r.prints("alpha", "alpha")

	r = newRepo(t, archiveOf(manifest, lock, fmt.Sprintf(ci, ""), "test_a.py"))
	r.expectGaps()
	if err := r.next(archiveOf(grown)); err == nil {
		t.Error("a change that makes the lockfile stale was installed")
	}

	r = newRepo(t, archiveOf(grown, lock, fmt.Sprintf(ci, "--locked"), "test_a.py"))
	r.start()
	if err := r.next(archiveOf("a.py")); err == nil {
		t.Error("a stale lockfile was installed, though CI refuses it")
	}
}

func TestAnOlderPytestRunsThePluginsThatTheBaseHas(t *testing.T) {
	serveIndex(t, map[string][]string{"pytest": {"8"}, "pytest_old": {"1"}})
	r := newRepo(t, archiveOf("requirements.txt=pytest\npytest-old", "test_a.py"))
	r.expectGaps("The tests of `.` ran with `pytest<9`, since the latest pytest refuses one of their plugins.")
	r.prints(`grep ^pytest= "$VIRTUAL_ENV/installed.txt"`, "pytest==8")
	if err := r.next(archiveOf("requirements.txt=pytest>=9\npytest-old")); err == nil {
		t.Error("a change that asks for the newer pytest got the older one")
	}
}

func TestOldBaseGetsThePackagesOfItsDayIfOnlyThoseLoad(t *testing.T) {
	serveIndex(t, map[string][]string{"alpha": {"19", "21"}, "beta": {"22"}})
	const version = `python -c 'import alpha; print(alpha.version)'`
	needs := func(want string) *repo {
		return newRepo(t, archiveOf("requirements.txt=alpha", "test_a.py=import alpha; assert str(alpha.version) == '"+want+"'"))
	}
	young := needs("19")
	young.expectGaps()
	young.prints(version, "21")

	t.Setenv("GIT_COMMITTER_DATE", "2020-06-01T00:00:00Z")
	for _, want := range []string{"21", "neither"} {
		r := needs(want)
		r.expectGaps()
		r.prints(version, "21")
	}
	r := needs("19")
	r.expectGaps("The tests of `.` ran with the packages of 2020-06-01, the day of the base, since some do not load with the latest ones.")
	r.prints(version, "19")
	if err := r.next(archiveOf("requirements.txt=alpha\nbeta")); err != nil {
		t.Fatal(err)
	}
	r.prints(version+"; beta", "19\nbeta")
}

func TestUnittestIsReadAndItsLinesAreMeasured(t *testing.T) {
	t.Parallel()
	r := newRepo(t, `
-- sign.py --
"""A docstring."""
from __future__ import annotations
def sign(n):
    if (n
            < 0):
        return -1
    return (
        1)
-- test_sign.py --
import unittest, sign
class Sign(unittest.TestCase):
    def test_right(self): self.assertEqual(sign.__doc__, "A docstring.")
    def test_wrong(self):
        with self.subTest(n=1): self.assertEqual(sign.sign(1), 2)
    @unittest.skip("later")
    def test_waits(self): pass
-- test_broken.py --
import missing
`)
	r.load()
	res := r.run("python -m unittest --failfast", check.Selection{Canary: "qzvkwhjx", Cover: []string{"sign.py"}})
	r.expect(res, `exit 1
		test_broken.py failed unloadable ModuleNotFoundError: No module named 'missing'
		test_sign.py Sign::test_right passed
		test_sign.py Sign::test_waits skipped
		test_sign.py Sign::test_wrong failed test_sign.py:5 AssertionError: 1 != 2`)
	want := report.Coverage{"sign.py": {3: true, 4: true, 5: true, 6: false, 7: true, 8: true}}
	if !reflect.DeepEqual(res.Coverage, want) || res.Challenge != evidence.Passed {
		t.Errorf("the coverage is %v, and the challenge %v", res.Coverage, res.Challenge)
	}
}
