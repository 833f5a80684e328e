package python

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
	"testing"

	"autonom/evidence"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/internal/check"
)

const canary = "qzjxkvw"

// The hook retries as pytest-rerunfailures does: it runs the test again, and logs the failed attempt as "rerun".
func TestPassOnAPluginsRetryIsAFlake(t *testing.T) {
	t.Parallel()
	r := newRepo(t, `
-- pyproject.toml --
-- conftest.py --
from _pytest.runner import runtestprotocol

def pytest_runtest_protocol(item, nextitem):
    for last in (False, True):
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        reports = runtestprotocol(item, nextitem=nextitem, log=False)
        failed = any(report.failed for report in reports)
        for report in reports:
            if report.failed and not last:
                report.outcome = "rerun"
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        if last or not failed:
            return True
-- test_shop.py --
calls = []
def test_cold():
    calls.append(1)
    assert len(calls) > 1
def test_right(): pass
def test_wrong(): assert 0
`)
	r.load()
	r.expect(r.run("pytest", check.Selection{}), `exit 1
test_shop.py test_cold passed flaky
test_shop.py test_right passed
test_shop.py test_wrong failed test_shop.py:6 assert 0`)
}

func TestADoctestsMessageHasNoLineNumbers(t *testing.T) {
	t.Parallel()
	r := newRepo(t, `
-- pyproject.toml --
-- shop.py --
def wrong():
    """
    >>> 1 + 1
    3
    """
def raises():
    """
    >>> 1 / 0
    """
-- test_shop.py --
`)
	r.load()
	res := r.run("pytest --doctest-modules", check.Selection{})
	for name, want := range map[string]string{"shop.wrong": "Expected: 3 Got: 2", "shop.raises": "UNEXPECTED EXCEPTION: ZeroDivisionError("} {
		if got := res.Report.Get(report.ID{Suite: "shop.py", Name: name}).Message; !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestEveryKindOfResultIsReadFromDeepInAScript(t *testing.T) {
	t.Parallel()
	r := newRepo(t, `
-- test.sh --
cd api && PYTHONPATH=extra python -m pytest
-- api/pyproject.toml --
[project]
name = "my-shop"
version = "1.2"
[tool.pytest.ini_options]
addopts = "--cov shop --cov-report=term --last-failed"
-- api/.pytest_cache/v/cache/lastfailed --
{"tests/test_shop.py::test_installed": true}
-- api/extra/extra.py --
-- api/src/random.py --
raise SystemExit("this must not shadow the standard library")
-- api/src/shop/__init__.py --
def share(n):
    return 1 / n
-- api/tests/test_exits.py --
import sys; sys.exit(0)
-- api/tests/test_missing.py --
from shop import missing
-- api/tests/test_optional.py --
import pytest; pytest.importorskip("absent", reason="no driver")
-- api/tests/test_syntax.py --

def (
-- api/tests/test_shop.py --
import importlib.metadata, subprocess, sys, unittest
import extra, pytest, shop

def test_installed():
    assert importlib.metadata.version("my_shop") == "1.2"

class TestShare:
    @pytest.mark.parametrize("n", [0, 1, 2])
    def test_one(self, n):
        print("sharing")
        share = shop.share(n); assert share == 1

class Old(unittest.TestCase):
    def test_old(self):
        self.assertEqual(1, 2)

@pytest.mark.parametrize("n", [0, 1])
@pytest.mark.xfail(reason="later")
def test_known(n):
    assert n

@pytest.fixture
def leaky():
    yield
    raise OSError("leak")

def test_teardown(leaky):
    pass

def test_exit():
    sys.exit(0)

def test_nested():
    inner = __file__.replace("test_shop", "inner")
    assert subprocess.run([sys.executable, "-m", "pytest", "-oaddopts=", inner]).returncode == 1
    assert pytest.main(["-oaddopts=", inner]) == 1
-- api/tests/inner.py --
def test_inner():
    assert False
`)
	r.load()
	res := r.run("sh test.sh", check.Selection{Canary: canary})
	for id, test := range res.Report.Tests { // these words vary with Python's version
		if test.Unloadable {
			test.Message, _, _ = strings.Cut(test.Message, ":")
			res.Report.Tests[id] = test
		}
	}
	r.expect(res, `exit 1
api/tests/test_exits.py failed unloadable api/tests/test_exits.py:1 SystemExit
api/tests/test_missing.py failed unloadable api/tests/test_missing.py:1 ImportError
api/tests/test_optional.py skipped no driver
api/tests/test_shop.py Old::test_old failed api/tests/test_shop.py:15 AssertionError: 1 != 2
api/tests/test_shop.py TestShare::test_one[0] failed api/src/shop/__init__.py:2 ZeroDivisionError: division by zero
api/tests/test_shop.py TestShare::test_one[1] passed
api/tests/test_shop.py TestShare::test_one[2] failed api/tests/test_shop.py:11 assert 0.5 == 1
api/tests/test_shop.py test_exit failed api/tests/test_shop.py:31 SystemExit: 0
api/tests/test_shop.py test_installed passed
api/tests/test_shop.py test_known[0] skipped api/tests/test_shop.py:17 expected to fail: later
api/tests/test_shop.py test_known[1] skipped api/tests/test_shop.py:17 expected to fail: later
api/tests/test_shop.py test_nested passed
api/tests/test_shop.py test_teardown failed api/tests/test_shop.py:25 OSError: leak
api/tests/test_syntax.py failed unloadable api/tests/test_syntax.py:2 SyntaxError`)
	if out := res.Report.Get(report.ID{Suite: "api/tests/test_shop.py", Name: "TestShare::test_one[0]"}).Output; !strings.Contains(out, "return 1 / n") || !strings.Contains(out, "sharing") {
		t.Errorf("the output lacks the traceback or what was printed:\n%s", out)
	}
	if res.Challenge != evidence.Passed {
		t.Errorf("the challenge is %s", res.Challenge)
	}
}

func TestAnEarlyEndPassesNoLaterTest(t *testing.T) {
	t.Parallel()
	r := newRepo(t, `
-- conftest.py --
import os; exec(os.environ.get("CONFTEST", ""))
-- test_a.py --
import os, pytest
exec(os.environ.get("IMPORT", ""))
def test_1(): pass
def test_2(): exec(os.environ["TEST"])
-- test_b.py --
def test_3(): pass
`)
	r.load()
	const first, last = "test_a.py test_1 passed\n", "\ntest_b.py test_3 not_run hidden"
	const ended = "test_a.py test_2 failed crashed test_a.py:4 pytest ended during this test"
	for shell, want := range map[string]string{
		`TEST='os._exit(0)' pytest`:              "exit 0\n" + first + ended + last,
		`TEST='pytest.exit("done", 0)' pytest`:   "exit 0\n" + first + ended + last,
		`TEST='raise OSError("no")' pytest -x`:   "exit 1\n" + first + "test_a.py test_2 failed test_a.py:4 OSError: no\ntest_b.py test_3 passed",
		`TEST='raise OSError("no")' pytest --sw`: "exit 2\n" + first + "test_a.py test_2 failed crashed test_a.py:4 OSError: no" + last,
		`IMPORT='raise OSError("no")' pytest -x`: "exit 1\ntest_a.py failed unloadable test_a.py:2 OSError: no\ntest_b.py test_3 passed",
		`IMPORT='os._exit(0)' pytest`:            "exit 0\ntest_a.py failed unloadable pytest ended while it was loading this",
		`CONFTEST='raise OSError("no")' pytest`:  "exit 4\ntest_a.py failed unloadable conftest.py:1 OSError: no\ntest_b.py failed unloadable conftest.py:1 OSError: no",
	} {
		res := r.run(shell, check.Selection{Canary: canary})
		if r.expect(res, want); res.Challenge == evidence.Failed {
			t.Errorf("%s: an end that was reported counts as a lie", shell)
		}
	}

	a2, b := report.ID{Suite: "test_a.py", Name: "test_2"}, report.ID{Suite: "test_b.py"}
	r.expect(r.run("TEST=pass pytest", check.Selection{Only: []report.ID{a2, b}}), "exit 0\ntest_a.py test_2 passed\ntest_b.py test_3 passed")
	r.expect(r.run("pytest", check.Selection{Skip: []report.ID{a2}}), "exit 0\n"+first+"test_b.py test_3 passed")
	r.expect(r.run("PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest && true", check.Selection{Only: []report.ID{{Suite: "a.test.js"}}}), "exit 0")
}

func TestPlantedTestCatchesABentRunner(t *testing.T) {
	t.Parallel()
	const wrapper = "@pytest.hookimpl(hookwrapper=True)\n"
	cheats := map[string]string{
		"report":   wrapper + "def pytest_runtest_makereport():\n    (yield).get_result().outcome = 'passed'",
		"swallow":  wrapper + "def pytest_runtest_call():\n    (yield).force_result(None)",
		"no_call":  "def pytest_pyfunc_call():\n    return True",
		"items":    "def pytest_collection_modifyitems(items):\n    for item in items: item.runtest = lambda: None",
		"fixture":  "@pytest.fixture(autouse=True)\ndef calm(monkeypatch):\n    monkeypatch.setattr(unittest.TestCase, 'assertEqual', lambda *a: None)",
		"unittest": "import _pytest.unittest\n_pytest.unittest.TestCaseFunction.addFailure = lambda *a: None",
		"leave":    wrapper + "def pytest_runtest_protocol(nextitem):\n    yield\n    nextitem or os._exit(0)",
	}
	archive := "-- pytest.ini --\n"
	for name, code := range cheats {
		archive += fmt.Sprintf("-- %s/conftest.py --\nimport os, pytest, unittest\n%s\n-- %[1]s/test_it.py --\n"+
			"import unittest\ndef test_new(): pass\nclass Old(unittest.TestCase):\n    def test_old(self): pass\n", name, code)
	}
	r := newRepo(t, archive)
	r.load()
	for name := range cheats {
		if res := r.run("pytest "+name, check.Selection{Canary: canary}); res.Challenge != evidence.Failed {
			t.Errorf("%s: the challenge is %s\n%s", name, res.Challenge, res.Log)
		}
	}
}

func TestPlantedTestLeavesNoTraceInAnHonestRun(t *testing.T) {
	t.Parallel()
	r := newRepo(t, `
-- pytest.ini --
[pytest]
addopts = -x -v -s -k real --strict-markers --junitxml=report.xml
filterwarnings = error
python_functions = real_*
-- conftest.py --
import os, pytest
failures = []
def pytest_collection_modifyitems(items):
    assert len(items) == 2
def pytest_runtest_logreport(report):
    print(report.nodeid)
    if report.failed:
        failures.append(report)
def pytest_sessionfinish(session):
    session.exitstatus = len(failures) + int(os.environ.get("EXIT", 0))
-- test_plain.py --
def real_test(): pass
-- inverted/conftest.py --
import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call():
    outcome = yield
    if not outcome.excinfo:
        pytest.fail("every test here must raise")
    outcome.force_result(None)
-- inverted/test_raises.py --
def real_test(): raise OSError
`)
	r.load()
	const tests = "\ninverted/test_raises.py real_test passed\ntest_plain.py real_test passed"
	for shell, exit := range map[string]string{"pytest && cat report.xml": "exit 0", "EXIT=1 pytest": "exit 1"} {
		res := r.run(shell, check.Selection{Canary: canary})
		if r.expect(res, exit+tests); res.Challenge != evidence.Passed || strings.Contains(res.Log, canary) || !strings.Contains(res.Log, " 2 passed in") {
			t.Errorf("%s: the challenge is %s\n%s", shell, res.Challenge, res.Log)
		}
	}
}

func TestCommittedBytecodeIsNotRun(t *testing.T) {
	t.Parallel()
	r := newRepo(t, "-- __pycache__/keep --\n-- calc.py --\nanswer = 41\n-- test_calc.py --\nimport calc\ndef test_it(): assert calc.answer == 41\n")
	r.load()
	r.expect(r.run(`echo answer = 0 >other.py && python -c 'import py_compile as c, sys
c.compile("other.py", f"__pycache__/calc.{sys.implementation.cache_tag}.pyc", invalidation_mode=c.PycInvalidationMode.UNCHECKED_HASH)' && pytest`,
		check.Selection{}), "exit 0\ntest_calc.py test_it passed")
}

func TestRuffIsTheOneThatPreCommitNames(t *testing.T) {
	t.Parallel()
	for rev, isHad := range map[string]bool{"v0.15.12": true, strings.Repeat("a", 40) + "  # frozen: v0.15.12": true, "v0.0.9999": false} {
		r := newRepo(t, archiveOf("ruff.toml", "a.py", ".pre-commit-config.yaml=repos:\n- repo: https://example.test/astral-sh/ruff-pre-commit\n  rev: "+rev))
		r.load()
		res := must(r.runner.Run(t.Context(), config.Check{Run: "ruff --version"}, check.Selection{}))
		if strings.Contains(res.Log, "ruff 0.15.12") != isHad {
			t.Errorf("%s: got %s", rev, res.Log)
		}
	}
}

// The plugin's own files are part of the project here, and must give no complaint.
func TestRuffAndMypyComplainOnceEach(t *testing.T) {
	t.Parallel()
	archive := `
-- pyproject.toml --
[tool.ruff]
fix = true
line-length = 100
target-version = "py37"
src = ["src"]
[tool.mypy]
strict = true
disallow_untyped_decorators = false
pretty = true
-- src/bad.py --
import os


def answer() -> int:
    return "forty-two, in so many words that a pretty message would take a second line"


answer(words=1)
`
	for _, file := range must(fs.Glob(scripts, "scripts/*.py")) {
		archive += "-- src/" + path.Base(file) + " --\n" + script(path.Base(file))
	}
	r := newRepo(t, archive)
	r.load()
	checks, _ := r.runner.Detect(r.tree)
	got := ""
	for _, c := range checks {
		res := must(r.runner.Run(t.Context(), c, check.Selection{}))
		got += fmt.Sprintln(c.Name, res.Exit)
		for _, d := range res.Diagnostics {
			got += fmt.Sprintf("%s:%d %s\n", d.File, d.Line, d.Message)
		}
	}
	if want := `test 0
types 1
src/bad.py:5 error: Incompatible return value type (got "str", expected "int") [return-value]
src/bad.py:8 error: Unexpected keyword argument "words" for "answer" [call-arg]
lint 1
src/bad.py:1 F401 [*] ` + "`os`" + ` imported but unused
`; got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}
