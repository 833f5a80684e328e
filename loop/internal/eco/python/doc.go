// Package python is the Python ecosystem: uv, Poetry and pip's files, pytest, unittest, ruff and mypy.
//
// Each project gets a virtual environment that sees none of the host's packages, with the project installed in it.
//
// # Installing
//
// Versions come from uv export, poetry export, or else uv pip compile. uv installs exactly those, checks a lockfile's hashes, and adds
// pytest if it is missing. If the wider set of extras fails on the base, those for tests alone are tried, and then those without the
// package itself. The first of the host's indexes that knows a package serves it, and a requirements file's own indexes are ignored.
// Options of pytest-cov, pytest-xdist and pytest-timeout are dropped where that plugin is missing.
// No cached or committed .pyc is used, and PYTHONHASHSEED is 0.
//
// # Results
//
// A plugin reports each test. A file that does not import fails, and so does each file that a broken conftest.py holds up.
// A failure that a hook turns into a pass is skipped. A test that ends the process fails, and the rest did not run.
//
// To challenge the report, the plugin forks after the last test, and plants a failing test in up to 20 files that had a passing one.
// It goes through the same hooks and fixtures. Where its passing twin does not pass, or after 10 seconds, nothing is concluded.
//
// To measure lines, changed files get a mark before each statement as they are imported. A file that is run as a script, or
// that uses a compiler such as Numba, is not measured.
package python
