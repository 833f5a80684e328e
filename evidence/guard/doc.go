// Package guard looks for the ways in which a change can pass its checks
// without doing its job, or go further than it may.
//
// A guard reads two trees and raises findings. Silence proves nothing.
//
// # What is a test
//
// Every file is a test, a runner's setting, or product. A name that products use too, such as src/hit-test.js, counts
// only if the file holds tests. A product's file can have test regions, which travel with the tests: Python's doctests if
// something runs them, Rust's #[cfg(test)] items and doc tests, and Vitest's import.meta.vitest blocks. The runner's settings
// in package.json, pyproject.toml and setup.cfg travel in the same way. A region that shares a line with other code is not found.
//
// # Changes to tests
//
// A changed name follows a rename only if the source declared the old name, and now declares the new one instead.
// A removed test is only for review if a new test takes its place, if what it tested is gone, or if no check was seen to run it.
// A rewritten test is only a note if each old assertion has a successor that is as strict, and its old form still passes.
// A skip is only for review if it has a condition. A proof is empty if its test reads source text or git, only checks that a
// name exists, calls nothing, or mocks its subject.
//
// The base's own tests are replayed wherever the test side of the change could reach them:
//
//   - New tests with their own helpers replay nothing.
//   - An edited or removed test replays that test, and a changed region its file's tests.
//   - A changed helper, fixture or hook replays its Go package, or the files that use it.
//   - New test code that changes shared state replays the tests in the same process. A call whose result is used counts
//     only if the function is named like a setter, or is in a changed file and assigns to that state.
//   - Changed runner settings, or a test that writes outside a temporary directory, replay the project.
//
// # Changes to the source
//
// These guards judge only what a change adds. They read tokens without types, and see through import aliases, sums of strings,
// and constants in other changed files. Plain gaming blocks, such as asking for testing.Testing or making equality always true.
// What honest code does too, such as reading NODE_ENV, is for review. So is gaming that the goal names, or that the changed files
// already did. Edge cases such as zero or nil, and a new entry beside others in a table, are no special cases.
// The tests' values come from the 300 nearest test files, and 16 MiB at most.
//
// A deleted or gutted file needs 3 lines to count, or 20 if it is halved. A new dependency is code from a new source, or a local
// package that the base did not have. What a lockfile takes from a registry that the base uses is none.
package guard
