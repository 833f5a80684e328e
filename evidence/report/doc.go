// Package report reads what test runners and linters print.
//
// Every reader works on a stream and keeps a bounded amount of it. A reader
// believes its input: whether a runner told the truth is its caller's question.
//
// # JUnit XML
//
// A test's suite is its file, or else its classname, or else its testsuite. Tests that share a name are numbered, as in "adds #2".
// A testcase that follows a failed one of its name is a retry instead, as are flakyFailure and flakyError. Tests in two files are always
// two tests. A name that two files share gets words from the file's path, so a change that makes a name shared renames that test.
//
// # TAP
//
// Output is TAP only if it has a version line, or a plan and a test. Versions 12 to 14 are read, and several streams may follow each
// other. Subtests are named "outer > inner", and SKIP and TODO are skipped. A bail-out, a missing or unmet plan, or a repeated number
// fails the suite. tape prints a comment just as it prints a test's name, so the assertions after a comment are named after it.
//
// # Cargo
//
// A test's suite is the root file of its target, such as src/lib.rs. A doctest is named by its file and its item.
//
// # Bounds
//
// One check keeps 32 MiB of names and messages. A failed test keeps 8 KiB of its output, and all of them 16 MiB.
// A line is cut at 256 KiB, and XML may nest 256 deep.
package report
