"""A pytest plugin that writes each test's result to a file, one JSON event to a line.

Only the run that takes AUTONOM_PYTEST out of the environment reports, with its xdist
workers. A pytest that a test starts finds no such variable, and is left alone.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import sys
import tempfile
import traceback
from collections.abc import Generator
from dataclasses import dataclass
from json import dumps  # by name, since tests replace the attributes of modules
from os import close, getpid, write
from os import open as open_descriptor
from typing import Any

import pytest

import autonom_canary

VARIABLE = "AUTONOM_PYTEST"
MAX_NAME = 900  # bytes
MAX_TEXT = 7000  # characters

# The options of plugins that tests can do without, and those that no value follows.
SPARE = re.compile(r"-n|--(cov|no-cov|numprocesses|dist|timeout)(-|=|$)")
WHOLE = re.compile(r"-n.|--no-cov|--cov-(branch|append|reset)|.*=")


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(
    early_config: Any, parser: Any, args: list[str]
) -> Generator[None, Any, None]:
    settings = os.environ.pop(VARIABLE, None)
    plugins = os.environ.get("PYTEST_PLUGINS", "").split(",")
    if __name__ in plugins:
        os.environ["PYTEST_PLUGINS"] = ",".join(p for p in plugins if p != __name__)
    if settings is None:
        yield
        return
    early_config.add_cleanup(lambda: os.environ.update({VARIABLE: settings}))
    reporter = Reporter(settings)
    early_config.pluginmanager.register(reporter, "autonom-reporter")
    # An empty cache, so that no earlier run decides what --last-failed leaves out.
    cache = tempfile.TemporaryDirectory()
    early_config.add_cleanup(cache.cleanup)
    getattr(early_config, "_inicache", {})["cache_dir"] = cache.name
    reporter.emit("open", suite=reporter.relative(os.getcwd()))
    outcome = yield
    if outcome.excinfo is None:
        drop_spare_options(parser, args)
    else:
        error = outcome.excinfo[1]
        conftest = str(getattr(error, "path", "conftest.py"))
        text = "".join(traceback.format_exception_only(type(error), error))
        reporter.unloadable(os.path.dirname(os.path.abspath(conftest)), error, text)
    reporter.emit("close")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: Any) -> None:
    settings = getattr(config, "workerinput", {}).get(VARIABLE)
    if settings and not config.pluginmanager.has_plugin("autonom-reporter"):
        config.pluginmanager.register(Reporter(settings), "autonom-reporter")


def drop_spare_options(parser: Any, args: list[str]) -> None:
    """Lets tests run where the config names a plugin, such as pytest-cov, that is missing."""
    if not any(SPARE.match(arg) for arg in args):
        return
    for option in parser.parse_known_and_unknown_args(args)[1]:
        if SPARE.match(option) and option in args:
            i = args.index(option)
            valued = not WHOLE.match(option) and not [*args, "-"][i + 1].startswith("-")
            del args[i : i + (2 if valued else 1)]
            print(f"autonom: left out {option}, whose plugin is not installed", file=sys.stderr)


def clip(text: str) -> str:
    half = MAX_TEXT // 2
    if len(text) <= MAX_TEXT:
        return text
    # Between words, so that no half of a secret is left where redaction would not know it.
    head = re.sub(r"^[\w./+=-]+", "", text[half::-1])[::-1]
    tail = re.sub(r"^[\w./+=-]+", "", text[-half:])
    return f"{head}\n[…]\n{tail}"


@dataclass
class Result:
    status: str = ""
    message: str = ""
    output: str = ""
    file: str = ""
    line: int = 0


class Reporter:
    """Reports one pytest process, and narrows it to the selection."""

    def __init__(self, settings_file: str) -> None:
        with open(settings_file, encoding="utf-8") as file:
            settings = json.load(file)
        self.settings_file = settings_file
        self.root: str = os.path.realpath(settings["Root"])
        self.events: str = settings["Events"]
        self.canary: str = settings["Canary"]
        self.only = {(t["Suite"], t["Name"]) for t in settings["Only"] or []}
        self.skip = {(t["Suite"], t["Name"]) for t in settings["Skip"] or []}
        self.pid = getpid()
        self.run = os.urandom(8).hex()
        self.ids: dict[str, tuple[str, str]] = {}
        self.running: dict[str, Result] = {}
        self.passed: set[str] = set()
        self.failed_once: set[str] = set()
        self.planting = False

    def emit(self, event: str, **fields: object) -> None:
        if getpid() != self.pid:  # a test has forked
            return
        line = dumps({"run": self.run, "event": event, **fields}) + "\n"
        fd = open_descriptor(self.events, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
        try:
            write(fd, line.encode())
        finally:
            close(fd)

    def relative(self, path: object) -> str:
        name = str(path)
        if not name.startswith(self.root + "/"):
            name = os.path.realpath(name)
        return os.path.relpath(name, self.root)

    def identify(self, item: Any) -> tuple[str, str]:
        name = item.nodeid.partition("::")[2] or item.name
        raw = name.encode("utf-8", "backslashreplace")
        if len(raw) > MAX_NAME:
            start = re.sub(rb"\[.*", b"", raw, flags=re.DOTALL)[: MAX_NAME // 2]
            raw = start + b"[" + hashlib.sha256(raw).hexdigest()[:16].encode() + b"]"
        return self.relative(path_of(item)), raw.decode("utf-8", "ignore")

    def locate(self, error: BaseException) -> tuple[str, int]:
        """Finds the innermost place in the repository that an exception passed."""
        places = [(f.f_code.co_filename, n) for f, n in traceback.walk_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno or 0))
        for name, line in reversed(places):
            if name.startswith(self.root + "/") and "-packages/" not in name:
                return name[len(self.root) + 1 :], line or 0
        return "", 0

    def unloadable(self, path: object, error: BaseException | None, output: str) -> None:
        result = Result("unloadable", output.strip().rpartition("\n")[2], clip(output))
        if error is not None:
            if type(error).__name__ in ("CollectError", "ConftestImportFailure"):
                error = error.__cause__ or error.__context__ or error
            result.message = clip(f"{type(error).__name__}: {error}")
            result.file, result.line = self.locate(error)
        self.emit("result", suite=self.relative(path), **vars(result))

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[VARIABLE] = self.settings_file

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: Any) -> None:
        config.option.maxfail = 0  # or one old failure would hide every test after it

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection(self, session: Any) -> Generator[None, Any, None]:
        option = session.config.option
        if not option.collectonly:
            self.emit("begin")
        # A long traceback quotes source, so an old failure would look new after any edit.
        if getattr(option, "tbstyle", "") == "auto":
            option.tbstyle = "short"
        option.continue_on_collection_errors = True
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        path = path_of(collector)
        if isinstance(collector, pytest.Session):
            path = os.getcwd()
        self.emit("open", suite=self.relative(path))
        outcome = yield
        if outcome.excinfo is None:
            report = outcome.get_result()
            raised = getattr(getattr(report, "call", None), "excinfo", None)
            if report.failed:
                self.unloadable(path, raised and raised.value, report.longreprtext)
            elif report.skipped and isinstance(collector, pytest.File):
                skip = Result("skipped", skip_reason(report))
                self.emit("result", suite=self.relative(path), **vars(skip))
        else:  # such as sys.exit in a module, which would end the whole run
            error = outcome.excinfo[1]
            text = "".join(traceback.format_exception_only(type(error), error))
            self.unloadable(path, error, text)
            if isinstance(error, SystemExit) and hasattr(pytest, "CollectReport"):
                outcome.force_result(pytest.CollectReport(collector.nodeid, "failed", text, []))
        self.emit("close")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> Generator[None, Any, None]:
        yield
        if self.only or self.skip:
            items[:] = [item for item in items if self.selected(*self.identify(item))]

    def selected(self, suite: str, name: str) -> bool:
        ids = {(suite, name), (suite, "")}
        return bool(not self.only or ids & self.only) and not ids & self.skip

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: Any) -> None:
        for item in session.items:
            suite, name = self.ids[item.nodeid] = self.identify(item)
            self.emit("plan", suite=suite, name=name)

    def pytest_runtest_logstart(self, nodeid: str, location: Any) -> None:
        if nodeid in self.ids:
            suite, name = self.ids[nodeid]
            line = (location[1] or 0) + 1 if location[0].endswith(os.path.basename(suite)) else 0
            self.running[nodeid] = Result(file=suite, line=line)
            self.emit("open", suite=suite, name=name, line=line)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Generator[None, Any, None]:
        raised = call.excinfo
        outcome = yield
        raised = call.excinfo or raised  # unittest's failures arrive in this hook
        if outcome.excinfo is not None:
            return
        report = outcome.get_result()
        if report.failed:  # a plugin that retries keeps this report from the later hooks
            self.failed_once.add(report.nodeid)
        if raised is not None:
            report.autonom_raised = self.locate(raised.value)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.nodeid not in self.ids:
            return
        result = self.running.setdefault(report.nodeid, Result())
        raised = getattr(report, "autonom_raised", None)
        if result.status == "failed":
            pass
        elif report.failed:
            text = report.longreprtext
            result.status, result.message = "failed", clip(failure_message(report))
            for title, content in report.sections:
                text += f"\n--- {title} ---\n{content}"
            result.output = clip(text)
            if raised and raised[0]:
                result.file, result.line = raised
        elif report.skipped or report.passed and hasattr(report, "wasxfail"):
            if report.when != "teardown":
                result.status, result.message = "skipped", skip_reason(report)
        elif report.passed and report.when == "call":
            result.status, result.message = "passed", ""
            if raised and not self.planting:
                result.status, result.message = "skipped", "it failed, and a hook excused that"
        if report.when == "teardown":
            self.pytest_runtest_logfinish(report.nodeid)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        result = self.running.pop(nodeid, None)
        if result is None:
            return
        if result.status == "passed":
            self.passed.add(nodeid)
        suite, name = self.ids[nodeid]
        flaky = nodeid in self.failed_once
        self.emit("result", suite=suite, name=name, flaky=flaky, **vars(result))
        self.emit("close")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> Generator[None, Any, None]:
        outcome = yield
        if session.shouldfail or session.shouldstop or session.testsfailed and outcome.excinfo:
            self.emit("stopped")
        elif self.canary and self.passed and outcome.excinfo is None:
            hosts = [item for item in session.items if item.nodeid in self.passed]
            autonom_canary.challenge(hosts, self.canary, self.run_planted)
            self.emit("challenged")

    def run_planted(self, item: Any, shown: bool) -> bool:
        """Runs a planted test in a forked process, and says whether it was reported as passed."""
        self.planting, self.pid = True, getpid() if shown else 0
        self.ids[item.nodeid] = self.identify(item)
        item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        self.pid = 0
        return item.nodeid in self.passed

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: Any) -> None:
        no_tests = 5
        if session.exitstatus == no_tests and (self.only or self.skip):
            session.exitstatus = 0


def path_of(node: Any) -> object:
    return getattr(node, "path", None) or node.fspath


def failure_message(report: Any) -> str:
    """Says why a test failed, in words that stay the same when its file's lines move."""
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash:
        return str(crash.message)
    examples = getattr(report.longrepr, "reprlocation_lines", None)
    if examples:  # a doctest, whose report starts with its numbered source
        said = " ".join(line for line in examples[0][1] if not re.match(r"(\d{3,}|\?\?\?) ", line))
        return " ".join(said.partition("Traceback (most recent")[0].split())
    error = re.search(r"^E +(.*)", report.longreprtext, re.MULTILINE)
    return str(error[1] if error else report.longreprtext)


def skip_reason(report: Any) -> str:
    if hasattr(report, "wasxfail"):
        return clip(f"expected to fail: {report.wasxfail}".rstrip(": "))
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longrepr
    return clip(re.sub("^Skipped: ", "", str(reason)))
