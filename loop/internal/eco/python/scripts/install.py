"""Installs wheels into a new directory: install.py TARGET PIP_HOME PAGE, then pip's arguments."""

from __future__ import annotations

import os
import runpy
import shutil
import sys
import tempfile
import urllib.error
import urllib.request
from typing import Any

INDEX_DOWN = 69
PATIENCE = 10  # seconds


def refuse_builds(event: str, args: tuple[Any, ...]) -> None:
    """A wheel can require a source archive by URL, which pip builds despite --only-binary."""
    if event == "subprocess.Popen" and args[0] == sys.executable:
        raise PermissionError("only wheels are installed")


def index_answers(page: str) -> bool:
    try:
        urllib.request.urlopen(page, timeout=PATIENCE).close()
    except OSError as error:
        return isinstance(error, urllib.error.HTTPError) and error.code == 404
    return True


def main(target: str, pip_home: str, page: str, *options: str) -> str | int:
    if os.path.isdir(target):
        return 0
    if not index_answers(os.environ["PIP_INDEX_URL"] + page):
        return INDEX_DOWN
    os.makedirs(os.path.dirname(target), exist_ok=True)
    partial = tempfile.mkdtemp(dir=os.path.dirname(target))
    os.chdir(partial)  # where no file can be taken for a package's name
    sys.path.append(pip_home)
    sys.addaudithook(refuse_builds)
    sys.argv = ["pip", "install", "--only-binary=:all:", "--target", partial, *options]
    try:
        runpy.run_module("pip", run_name="__main__")
    except SystemExit as end:
        if end.code:
            return end.code
        try:
            os.rename(partial, target)
        except OSError:
            if not os.path.isdir(target):  # or another run was first
                raise
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
