"""Puts a project's directories on the import path, and starts the watchers.

The order is: the standard library, the project, its virtual environment's packages.
Every Python that a check starts loads this file, so it imports nothing heavy.
"""

import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))


def is_mypy() -> bool:
    """mypy is silent about the files on sys.path, so the project must not be there."""
    program = os.path.basename(getattr(sys, "argv", [""])[0])
    module = getattr(sys, "orig_argv", [])[1:3]
    return program in ("mypy", "dmypy", "pyinfo.py") or module == ["-m", "mypy"]


def extend_path() -> None:
    # Each row: a directory, then source directories.
    # The first row whose directory holds the working directory applies.
    with open(os.path.join(HERE, "paths"), "rb") as file:
        rows = [os.fsdecode(row).split("\0") for row in file.read().split(b"\n")]
    try:
        cwd = os.getcwd() + "/"
    except OSError:
        cwd = "/"
    _, *sources = next(r for r in rows if cwd.startswith(r[0]))

    stdlib = os.path.dirname(os.__file__)
    start = sys.path.index(stdlib) if stdlib in sys.path else 0
    end = len(sys.path)
    cut = next((i for i in range(start, end) if sys.path[i].endswith("-packages")), end)
    sys.path[cut:cut] = [] if is_mypy() else sources
    if sys.version_info[:2] >= (3, 7):  # noqa: UP036 (an older Python runs without the plugin)
        sys.path.append(os.path.join(HERE, "installed"))
        if os.environ.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD") and "AUTONOM_PYTEST" in os.environ:
            plugins = [os.environ.get("PYTEST_PLUGINS"), "autonom_pytest"]
            os.environ["PYTEST_PLUGINS"] = ",".join(name for name in plugins if name)


class UnittestFinder:
    """Finds nothing. It waits until unittest is all but imported, and then has its runner watched."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "unittest.main" and self in sys.meta_path:
            sys.meta_path.remove(self)
            import autonom_unittest

            autonom_unittest.watch()


def start_watchers() -> None:
    sys.meta_path.insert(0, UnittestFinder())
    cover = os.path.join(HERE, "cover")
    if sys.version_info[:2] >= (3, 9) and os.path.exists(cover):
        import autonom_lines

        with open(cover, encoding="utf-8") as file:
            log, *files = file.read().split("\n")
        autonom_lines.watch(log, files)


def run_shadowed() -> None:
    """Runs the sitecustomize that this one stands in front of."""
    for directory in sys.path:
        name = os.path.join(directory, "sitecustomize.py")
        if directory != HERE and os.path.isfile(name):
            with open(name, "rb") as file:
                code = compile(file.read(), name, "exec")
            exec(code, {"__name__": __name__, "__file__": name})  # noqa: S102
            return


try:
    run_shadowed()
finally:
    extend_path()
    if sys.version_info[:2] >= (3, 7):  # noqa: UP036
        start_watchers()
