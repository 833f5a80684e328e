"""Makes a project importable, as an editable install would.

The order is: the standard library, the project, its downloaded dependencies, the host's
packages. Every Python that a check starts loads this file, so it imports nothing heavy.
"""

import os
import site
import sys

HERE = os.path.dirname(os.path.abspath(__file__))


def is_mypy() -> bool:
    """mypy is silent about the files on sys.path, so the project must not be there."""
    program = os.path.basename(getattr(sys, "argv", [""])[0])
    module = getattr(sys, "orig_argv", [])[1:3]
    return program in ("mypy", "dmypy", "pyinfo.py") or module == ["-m", "mypy"]


def extend_path() -> None:
    # Each row: a directory, a Python's prefix, that Python's downloads, then source directories.
    # The first row whose directory holds the working directory applies.
    with open(os.path.join(HERE, "paths"), "rb") as file:
        rows = [os.fsdecode(row).split("\0") for row in file.read().split(b"\n")]
    try:
        cwd = os.getcwd() + "/"
    except OSError:
        cwd = "/"
    _, prefix, downloads, *sources = next(r for r in rows if cwd.startswith(r[0]))

    stdlib = os.path.dirname(os.__file__)
    start = sys.path.index(stdlib) if stdlib in sys.path else 0
    end = len(sys.path)
    cut = next((i for i in range(start, end) if sys.path[i].endswith("-packages")), end)
    installed = sys.path[cut:]
    sys.path[cut:] = [] if is_mypy() else sources
    if downloads and sys.prefix == prefix:
        site.addsitedir(downloads)
    sys.path += installed
    if sys.version_info[:2] >= (3, 7):  # noqa: UP036 (an older Python runs without the plugin)
        sys.path.append(os.path.join(HERE, "installed"))
        if os.environ.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD") and "AUTONOM_PYTEST" in os.environ:
            plugins = [os.environ.get("PYTEST_PLUGINS"), "autonom_pytest"]
            os.environ["PYTEST_PLUGINS"] = ",".join(name for name in plugins if name)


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
