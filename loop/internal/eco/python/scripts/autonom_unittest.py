"""Reports the tests that unittest's own runner runs, also Django's, in the events of the pytest plugin."""

from __future__ import annotations

import json
import os
import re
import sys
import traceback
import unittest
from collections.abc import Callable, Iterator
from typing import Any
from unittest.runner import TextTestRunner

VARIABLE = "AUTONOM_PYTEST"
MAX_TEXT = 7000  # characters
STATUSES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


class Reporter:
    def __init__(self, settings_file: str) -> None:
        with open(settings_file, encoding="utf-8") as file:
            self.settings = json.load(file)
        self.run = os.urandom(8).hex()

    def emit(self, event: str, **fields: object) -> None:
        fd = os.open(self.settings["Events"], os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
        os.write(fd, (json.dumps({"run": self.run, "event": event, **fields}) + "\n").encode())
        os.close(fd)

    def file_of(self, module: str) -> str:
        file = getattr(sys.modules.get(module), "__file__", None) or module.replace(".", "/") + ".py"
        return os.path.relpath(os.path.realpath(file), os.path.realpath(self.settings["Root"]))

    def identify(self, test: Any) -> tuple[str, str]:
        """Gives the names that pytest would. A module that did not load has no name."""
        test = getattr(test, "test_case", test)  # of a subtest
        kind = type(test)
        if kind.__module__ == "unittest.loader":
            return self.file_of(test._testMethodName), ""
        if kind.__module__ == "doctest":
            return self.file_of(test._dt_test.globs.get("__name__", test.id())), test.id()
        fixture = re.fullmatch(r"(setUp|tearDown)(Class|Module) \((.*)\)", test.id())
        if fixture:
            return self.file_of(fixture[3].rpartition(".")[0] if fixture[2] == "Class" else fixture[3]), ""
        return self.file_of(kind.__module__), f"{kind.__qualname__}::{test.id().rpartition(kind.__qualname__ + '.')[2]}"

    def selected(self, test: Any) -> bool:
        suite, name = self.identify(test)
        ids = [{"Suite": suite, "Name": name}, {"Suite": suite, "Name": ""}]
        only, skip = self.settings["Only"], self.settings["Skip"] or []
        return (not only or not name or any(i in only for i in ids)) and not any(i in skip for i in ids)

    def tell(self, method: str, test: Any, *details: Any) -> None:
        suite, name = self.identify(test)
        error = details[-1] if details and isinstance(details[-1], tuple) else None
        if method == "startTest":
            self.emit("open", suite=suite, name=name)
        elif method == "stopTest":
            self.emit("close")
        elif error and method != "addExpectedFailure":
            message = "".join(traceback.format_exception_only(error[0], error[1])).strip()
            frames = [f for f in traceback.extract_tb(error[2]) if f.filename.endswith(suite)]
            self.emit(
                "result",
                suite=suite,
                name=name,
                status="unloadable" if type(test).__module__ == "unittest.loader" else "failed",
                message=(message if name else message.rpartition("\n")[2])[:MAX_TEXT],
                output=message[:MAX_TEXT],
                file=suite,
                line=frames[-1].lineno if frames else 0,
            )
        elif method in STATUSES:
            self.emit("result", suite=suite, name=name, status=STATUSES[method])

    def listen(self, result: Any) -> Any:
        def heard(method: str, original: Callable[..., Any]) -> Callable[..., Any]:
            def call(*args: Any) -> Any:
                self.tell(method, *args)
                return original(*args)

            return call

        for method in [*STATUSES, "addSubTest", "startTest", "stopTest"]:
            setattr(result, method, heard(method, getattr(result, method)))
        return result

    def challenge(self) -> None:
        """Runs a test that must fail, which shows whether assertions still work."""
        name = self.settings["Canary"]
        if name:
            planted = type(name, (unittest.TestCase,), {"runTest": lambda case: case.assertEqual(name, "")})
            result = unittest.TestResult()
            planted().run(result)
            self.emit("result", name=name, status="passed" if result.wasSuccessful() else "failed")
        self.emit("challenged")


def flatten(test: Any) -> Iterator[Any]:
    if isinstance(test, unittest.TestSuite):
        for inner in test:
            yield from flatten(inner)
    else:
        yield test


def watch() -> None:
    run_unwatched = TextTestRunner.run

    def run(runner: Any, tests: Any) -> Any:
        settings = os.environ.pop(VARIABLE, None)
        if settings is None:  # this runner is the subject of a test
            return run_unwatched(runner, tests)
        reporter = Reporter(settings)
        reporter.emit("begin")
        narrowed = reporter.settings["Only"] or reporter.settings["Skip"]
        if narrowed:
            tests = unittest.TestSuite(filter(reporter.selected, flatten(tests)))
        make_result = runner._makeResult
        runner._makeResult, runner.failfast = lambda: reporter.listen(make_result()), False
        try:
            result = run_unwatched(runner, tests)
        finally:
            os.environ[VARIABLE] = settings
        reporter.challenge()
        return result

    TextTestRunner.run = run  # type: ignore[method-assign,assignment]
