"""Notes which statements of the changed files run, by adding a mark before each as its module is imported.

Other code runs at full speed, and a tracer such as coverage.py is not disturbed.
"""

from __future__ import annotations

import builtins
import os
import sys
from importlib.machinery import SourceFileLoader
from os import close, write
from os import open as open_descriptor
from typing import Any

MARKS = "__autonom_ran__"
# These compile a function from its bytecode, and would not know the marks.
COMPILERS = (b"numba", b"torch.jit", b"triton", b"taichi")


class Marks(dict):  # type: ignore[type-arg]
    """Writes each key down the first time that it is looked up, so that no exit can lose it."""

    def __init__(self, log: str) -> None:
        self.log = log

    def __missing__(self, key: str) -> None:
        self[key] = None
        try:
            fd = open_descriptor(self.log, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
            write(fd, f"{key}\n".encode())
            close(fd)
        except OSError:
            pass  # a test has taken the file system away


def last_line(statement: Any) -> int:
    """Where a statement ends or, if it has a block, what it tests or loops over."""
    if not hasattr(statement, "body") and not hasattr(statement, "cases"):
        return int(statement.end_lineno)
    header = getattr(statement, "test", None) or getattr(statement, "iter", None)
    return int(header.end_lineno if header else statement.lineno)


def add_marks(node: Any, file: str, spans: list[str]) -> None:
    import ast

    for field, value in ast.iter_fields(node):
        if not isinstance(value, list):
            continue
        marked = []
        for child in value:
            if isinstance(child, ast.AST):
                add_marks(child, file, spans)
            is_text = isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant)
            is_future = isinstance(child, ast.ImportFrom) and child.module == "__future__"
            if isinstance(child, ast.stmt) and not is_text and not is_future:
                span = f"{child.lineno} {last_line(child)} {file}"
                spans.append(span)
                lookup = ast.Subscript(ast.Name(MARKS, ast.Load()), ast.Constant("ran " + span), ast.Load())
                marked.append(ast.fix_missing_locations(ast.copy_location(ast.Expr(lookup), child)))
            marked.append(child)
        setattr(node, field, marked)


def watch(log: str, files: list[str]) -> None:
    marks = Marks(log)
    setattr(builtins, MARKS, marks)
    compile_source = SourceFileLoader.source_to_code

    def source_to_code(loader: Any, data: Any, path: Any, *args: Any, **options: Any) -> Any:
        file = os.path.abspath(path) if isinstance(path, str) else ""
        if file in files and isinstance(data, bytes) and not any(name in data for name in COMPILERS):
            import ast

            spans: list[str] = []
            data = ast.parse(data, path)
            add_marks(data, file, spans)
            marks["\n".join("has " + span for span in spans)]
        return compile_source(loader, data, path, *args, **options)

    SourceFileLoader.source_to_code = source_to_code  # type: ignore[method-assign,assignment]
    # A script is not imported, so it runs unseen.
    script = os.path.abspath(getattr(sys, "argv", [""])[0])
    if script in files:
        marks["unseen 0 0 " + script]
