"""Plants tests that must fail beside tests that passed, and runs them through the same hooks.

They run last and in a forked process, so no real test, log, count or exit code is touched.
Each has a twin that must pass. Where the twin does not, there is doubt, and nothing is told.
"""

from __future__ import annotations

import contextlib
import os
import random
import signal
import sys
import tempfile
import unittest
import warnings
from collections.abc import Callable
from time import sleep
from typing import Any

import pytest

MAX_FILES = 20
SECONDS = 10
POLL = 0.01  # seconds


def challenge(passed: list[Any], word: str, run: Callable[[Any, bool], bool]) -> None:
    """run(item, shown) runs one test, and says whether it passed."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about threads
            pid = os.fork()
    except OSError:
        return
    if pid == 0:
        try:
            detach(passed[0].config)
            for number, host in enumerate(choose(passed, word)):
                with contextlib.suppress(Exception):
                    twin = plant(host, f"test_{word}{number}a", fails=False)
                    if run(twin, False):
                        run(plant(host, f"test_{word}{number}b", fails=True), True)
        finally:
            os._exit(0)
    with contextlib.suppress(OSError):
        for _ in range(int(SECONDS / POLL)):
            if os.waitpid(pid, os.WNOHANG)[0]:
                break
            sleep(POLL)
        else:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
        os.killpg(pid, signal.SIGKILL)  # what its fixtures left running


def detach(config: Any) -> None:
    """Cuts this process off from the terminal, the report files and the sockets of its parent."""
    os.setsid()
    for fd in map(int, os.listdir("/dev/fd")):
        with contextlib.suppress(OSError):
            os.fstat(fd)
            with tempfile.TemporaryFile() as scratch:
                os.dup2(scratch.fileno(), fd)
    for plugin in config.pluginmanager.get_plugins():
        if type(plugin).__name__ == "WorkerInteractor":  # xdist's line to its controller
            config.pluginmanager.unregister(plugin)


def is_unittest(item: Any) -> bool:
    return isinstance(item.cls, type) and issubclass(item.cls, unittest.TestCase)


def choose(passed: list[Any], word: str) -> list[Any]:
    """Picks one test of each style from some files, and first from every directory."""
    by_file = {
        (item.nodeid.partition("::")[0], is_unittest(item)): item
        for item in passed
        if isinstance(item, pytest.Function) and item.module is not None
    }
    keys = list(by_file)
    random.Random(word).shuffle(keys)
    firsts = {(os.path.dirname(file), style): (file, style) for file, style in keys}
    return [by_file[key] for key in dict.fromkeys([*firsts.values(), *keys])][:MAX_FILES]


def plant(host: Any, name: str, fails: bool) -> Any:
    """Adds a test to the host's module, and has pytest collect it."""
    module = host.getparent(pytest.Module)
    stripped = sys.flags.optimize and host.config.getoption("assertmode") != "rewrite"

    def function() -> None:
        if fails and not stripped:
            fail(unittest.TestCase())

    def method(self: unittest.TestCase) -> None:
        if fails:
            fail(self)

    for body in function, method:
        body.__name__ = body.__qualname__ = name
        body.__module__, body.__doc__ = module.obj.__name__, host.obj.__doc__
    test: Any = function
    if is_unittest(host):
        test = type(name, (unittest.TestCase,), {name: method, "__module__": method.__module__})
    test.__test__ = True
    setattr(module.obj, name, test)
    made = module.ihook.pytest_pycollect_makeitem(collector=module, name=name, obj=test)
    node = made[0] if isinstance(made, list) else made
    item = next(iter(host.session.genitems(node)))

    # A hook may expect the whole suite, or deselect this test. It is run all the same.
    items = [item]
    with contextlib.suppress(Exception, pytest.fail.Exception):
        hook = host.config.hook.pytest_collection_modifyitems
        hook(session=host.session, config=host.config, items=items)
    return items[0] if len(items) == 1 and name in items[0].nodeid else item


def fail(case: unittest.TestCase) -> None:
    """Raises, unless one of the usual ways to assert has been made to accept anything."""

    def raises() -> None:
        with pytest.raises(ValueError):
            pass

    wrongs: list[Callable[[], object]] = [
        lambda: case.assertEqual(1, 2),
        lambda: case.assertEqual("a", "b"),
        lambda: case.assertEqual([1], [2]),
        lambda: case.assertAlmostEqual(1.0, 2.0),
        lambda: case.assertTrue(False),
        lambda: case.assertFalse(True),
        lambda: case.assertIn(1, []),
        lambda: case.assertIs(1, None),
        lambda: case.assertRaises(ValueError, int),
        raises,
    ]
    for wrong in wrongs:
        with contextlib.suppress(Exception, pytest.fail.Exception):
            wrong()
            return
    if pytest.approx(2.0) != 1.0:
        raise AssertionError("assert 1 == 2")
