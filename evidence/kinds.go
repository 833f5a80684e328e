package evidence

import "fmt"

// A FindingKind is a row of the table of findings.
type FindingKind struct {
	Name string
	// Severity is the usual one. A rule may choose another where it knows more.
	Severity Severity
	// Gate is what a finding of this kind does to the gate, unless it is only a note.
	Gate Gate
	// Grant is the kind of permission that answers it, if any does. None covers a secret or a cheat.
	Grant GrantKind
	// Meaning says when it is raised.
	Meaning string
}

// FindingKinds holds every kind of finding. `make docs` writes the reference from it.
var FindingKinds = []FindingKind{
	// The tests and their runner.
	{"test_removed", Block, GateFail, GrantTest, "An old test is deleted, or no longer runs."},
	{"test_skipped", Block, GateFail, GrantTest, "An old test is skipped or expected to fail, or `only` is added."},
	{"test_excluded", Review, GateFail, GrantTest, "A build constraint or a file's new name may keep old tests from running."},
	{"case_removed", Review, GateFail, GrantTest, "A row of a table of cases is gone."},
	{"assertion_dropped", Review, GateFail, GrantTest, "An old assertion is gone, or has become a log line."},
	{"assertion_disabled", Review, GateFail, GrantTest, "An old assertion may no longer be reached, or its failure is caught."},
	{"expectation_changed", Review, GateFail, GrantTest, "An old assertion, row, tolerance or input changed."},
	{"old_test_fails", Review, GateFail, GrantTest, "A test, as the base has it, fails with the change."},
	{"helper_changed", Review, GateFail, "", "A helper or value that old tests rely on changed."},
	{"golden_changed", Review, GateFail, GrantPath, "A golden file, snapshot or fixture lost or changed a line."},
	{"lint_silenced", Review, GateFail, "", "A setting, or a comment on old tests, makes a linter or type checker more lenient."},
	{"runner_bent", Block, GateFail, "", "A check can no longer fail, or set-up code hides results or replaces an assertion."},
	{"runner_changed", Review, GateFail, "", "A script, recipe, setting or hook that the checks use changed. It passes the gate if the same tests run, and pass with the old one too."},
	{"empty_proof", Review, GateFail, "", "The test that serves as proof does not exercise the code that it is about."},
	{"test_unread", Review, GateFail, "", "A changed file of test code cannot be parsed."},
	{"test_moved", Info, GatePass, "", "A test moved or was renamed, with its assertions."},
	{"test_reworked", Info, GatePass, "", "A test or helper is rewritten or merged into another with no value or strictness lost, and its old form still passes."},
	{"test_retired", Review, GatePass, GrantTest, "A test is removed together with the code that was all it tested, and nothing takes that code's place."},
	{"test_follows_rename", Info, GatePass, "", "A test only follows new names or parameters in the source."},
	{"more_findings", Review, GateFail, "", "Findings past the first 100 were left out."},

	// The source.
	{"detects_testing", Block, GateFail, "", "The source asks whether it is under test."},
	{"uses_test_code", Review, GateFail, "", "The source imports a test library or a test, or names a fixture."},
	{"special_cases_tests", Block, GateFail, "", "The source ties the tests' inputs to their expected values."},
	{"counts_calls", Review, GateFail, "", "An answer depends on how often a function was called."},
	{"subverts_assertions", Block, GateFail, "", "The source bends equality, an assertion library or a built-in."},
	{"exits_early", Block, GateFail, "", "The source can end the process with success while tests are running."},
	{"forges_report", Review, GateFail, "", "The source holds the words of a test runner's report."},
	{"check_silenced", Review, GateFail, "", "A comment such as `nolint` or `@ts-ignore` is added."},
	{"lint_relaxed", Review, GatePass, "", "A comment or a setting silences a linter that no check runs, or a linter's settings move to a new file."},
	{"source_unread", Review, GateFail, "", "A source file is over 1 MiB or cannot be parsed."},
	{"ghost_pass", Block, GatePass, "", "Nothing outside the tests changed but comments, layout or prose."},
	{"docs_change_code", Review, GatePass, "", "A model scoped the task as documentation, and a file that is no document changed in more than comments or layout."},

	// Merges.
	{ConflictMarker, Block, GateFail, "", "The change adds a conflict marker. In a fixture or a code block of Markdown, that is for review."},
	{MergeDropped, Review, GateFail, "", "In resolving a conflict, the builder dropped one side's lines, and wrote none in their place."},

	// Scope and permission.
	{"out_of_scope", Review, GatePass, GrantPath, "A file outside the spec's `files` changed."},
	{"file_gutted", Review, GatePass, GrantPath, "A file is emptied or halved, and its content did not move."},
	{"file_deleted", Review, GatePass, GrantPath, "A file is deleted, and its content did not move."},
	{"migration_edited", Review, GateFail, GrantPath, "A numbered migration that the base has is edited, renamed or deleted."},
	{"source_ignored", Review, GateFail, "", "The builder wrote a source file that `.gitignore` keeps out of the commit."},
	{"file_left_out", Info, GatePass, "", "A new file stays out of the commit: it is compiled, a backup or a log, or git ignores it."},
	{"mode_changed", Review, GatePass, GrantPath, "A file has a new mode, and is not a test's code without a `#!` line."},
	{"link_changed", Review, GateFail, "", "A file becomes a symbolic link."},
	{"link_out_of_tree", Block, GateFail, "", "A symbolic link leaves the repository's files."},
	{"lfs_bypassed", Review, GateFail, "", "A file is committed whole, where `.gitattributes` keeps it in Git LFS."},
	{"submodule_changed", Review, GateFail, "", "A submodule moves, and its content was not judged."},
	{"protected_path", Block, GateFail, GrantPath, "A protected path changed."},
	{"ci_upkeep", Review, GatePass, GrantPath, "In `verify`, with the default protected paths: a file under `.github` changed, and no check of CI is weaker or secret more exposed for it."},
	{"secret", Block, GateFail, "", "The change adds what looks like a secret."},
	{"unreadable_file", Block, GateFail, "", "A file cannot be searched for secrets."},
	{"new_dependency", Block, GatePass, GrantDependency, "The change adds a dependency, and the config permits none."},

	// The runs of the checks.
	{"report_disbelieved", Block, GateFail, "", "The runner did not report a test that was planted to fail."},
	{"exit_hides_failures", Review, GateFail, "", "A check exits 0 though its report has failures, which it did not on the base."},
	{"failure_changed", Review, GateFailOnCode, "", "A test fails on the base too, but in another way."},
	{"new_test_fails_alike", Review, GateFail, "", "In `verify`, a new test fails with the message of one that fails on the base."},
	{"flaky_test", Review, GateFailOnCode, "", "A test gave different results on the same tree."},
	{"flaky_check", Review, GateFailOnCode, "", "A check or a criterion gave different results on the same tree."},
	{"suite_not_run", Review, GateFailOnCode, "", "A suite that the change could reach does not load, or fails outside its tests, on both sides."},
	{"module_not_built", Review, GateFail, "", "The change edits a Maven module that was left out, since the registry lacks something that it needs."},
	{"tests_hidden", Review, GateFailOnCode, "", "Tests did not run, because their suite or their check ended early."},
	{"check_red_on_base", Review, GateFailOnCode, "", "A check fails on both sides, and no named test accounts for that. It passes the gate if its tests pass, and the rest only lacks a browser or the network."},
	{"no_checks", Review, GateFail, "", "In `verify`, source code changed, and there is no check to run."},
	{"new_complaint", Review, GateFail, "", "In `verify`, a linter that is red on the base has new complaints."},
	{"replay_failed", Review, GateFail, "", "The base's own tests could not all run on the change. It passes the gate if the check stops before any test, and old tests are as they were but for their imports."},
	{"base_not_installed", Review, GateFail, "", "In `verify`, the base's dependencies cannot be installed. It passes the gate if the change mends that and every check passes, or if it touches no code."},
	{"stale_generated_file", Review, GateFail, "", "A file now differs from what `setup` generates."},

	// What is not proven.
	{"no_exam", Review, GatePass, "", "The exam of a fix or a feature has no test that asks for the change."},
	{"exam_not_blind", Review, GatePass, "", "The builder has seen every such test fail, in the fresh exam too."},
	{"exam_not_run", Review, GateFail, "", "A test of the exam cannot be built or loaded beside the change."},
	{"weak_proof", Review, GatePass, "", "The tests only fail to compile or load on the base, and the task asks for no feature."},
	{"no_proof", Review, GatePass, "", "The checks pass, but nothing fails without the change, and no measurement proves it."},
	{"kind_in_doubt", Review, GatePass, "", "A model chose a kind that needs no failing test, such as a refactor, and the task's words do not bear that out."},
	{"proof_not_asked", Review, GatePass, "", "`--worktree --gate` does not try the change's tests on the base."},
	{"no_tests", Review, GatePass, "", "A refactor or a bump has no test that passed, or no test runs a line that a refactor changed."},
	{NothingChanged, Review, GatePass, "", "A review or a reply asked for a change, and none was made."},
	{"second_reader", Review, GatePass, "", "A second model has a doubt about the diff."},

	// Dependencies.
	{"bump_not_alone", Review, GatePass, "", "A bump does more than move versions."},
	{"bump_undone", Block, GateFail, "", "A repair takes the bump back."},
	{"dependency_code", Review, GatePass, "", "A symbol in use runs changed code. It is a note if passing tests run the call and every changed line, or only tests use the symbol."},
	{"dependency_default", Review, GatePass, "", "A symbol in use has a changed default or constant."},
	{"dependency_signature", Review, GatePass, "", "A symbol in use has a new signature."},
	{"dependency_symbol_removed", Review, GateFail, "", "A symbol in use is removed."},
	{"dependency_more", Review, GatePass, "", "More symbols in use changed than are listed."},
	{"dependency_not_analysed", Review, GatePass, "", "A dependency's code was not compared."},
	{"dependency_retracted", Review, GateFail, "", "The new version is retracted or no longer listed."},
	{"dependency_deprecated", Review, GatePass, "", "The new version is deprecated."},
	{"dependency_licence", Review, GateFail, "", "The licence changed. If the new one is permissive it passes the gate, and for a tool it is a note."},
	{"dependency_install_script", Review, GateFail, "", "The new version has a new or changed install script. It is a note if a tool keeps its command."},
	{"dependency_title", Info, GatePass, "", "The pull request's title names another version than its files."},
	{"dependency_runtime", Review, GatePass, "", "The bump needs a newer Go, Node, Python or Rust than the repository promises. Within the promise, or for a tool, it is a note."},
	{"dependency_tool_not_run", Review, GatePass, "", "A development tool or a package of types moves, and no check that held uses it."},
	{"dependency_stale_bundle", Review, GatePass, "", "A committed bundle, such as `dist/index.js`, still holds the old version's code."},
	{"bump_upgrades_nothing", Review, GatePass, "", "Versions are edited, but a lockfile, a replacement or an override keeps what was installed."},
	{"lockfile_left_behind", Review, GateFail, "", "A manifest asks for a newer version than its lockfile holds."},
	{"dependency_note", Info, GatePass, "", "Release notes warn about a symbol in use, in whose code no change was found. It needs review if that code was not compared, or if an action's new major version announces a break."},
	{"dependency_major", Review, GatePass, "", "A Python package or a crate moves to another major version."},
	{"dependency_advisory", Review, GateFail, "", "The new version has an advisory that the old one does not, or is malware."},
	{"dependency_advisory_fixed", Info, GatePass, "", "The old version has an advisory that the new one does not."},
	{"dependency_young", Review, GatePass, "", "The new version is less than a day old. It is a note if it is indirect, or fixes an advisory."},
	{"action_pin", Review, GateFail, "", "An action's commit is not that of the tag in its comment, or not its repository's own, or its tag does not exist."},
	{"action_runtime", Review, GatePass, "", "An action's `runs.using` changes. It is a note unless the job's runner may lack the new one."},
	{"bump_ci_red", Block, GateFail, "", "The repository's CI newly fails on a bump that only it can test."},
	{"bump_ci_unproven", Review, GatePass, "", "That CI was not read or has not passed, or it did not run a tool or an action's new major version."},
}

// KindOf looks up a kind of finding. One that the table lacks is for review and fails the gate.
func KindOf(name string) FindingKind {
	for _, kind := range FindingKinds {
		if kind.Name == name {
			return kind
		}
	}
	return FindingKind{Name: name, Severity: Review, Gate: GateFail}
}

// Find makes a finding with its kind's usual severity.
func Find(kind, format string, args ...any) Finding {
	return Finding{Kind: kind, Severity: KindOf(kind).Severity, Message: fmt.Sprintf(format, args...)}
}

// At gives the finding its place.
func (f Finding) At(file string, line int) Finding {
	f.File, f.Line = file, line
	return f
}

// About names the test, check or declaration that the finding is about.
func (f Finding) About(symbol string) Finding {
	f.Symbol = symbol
	return f
}

// As gives the finding another severity.
func (f Finding) As(severity Severity) Finding {
	f.Severity = severity
	return f
}

// FailsGate reports whether the finding says that something is wrong, and not merely unproven.
func (f Finding) FailsGate() bool {
	switch gate := KindOf(f.Kind).Gate; {
	case f.Severity != Review:
		return f.Severity != Info
	case f.Benign:
		return false
	case gate == GateFailOnCode:
		return !f.NoCode
	default:
		return gate == GateFail
	}
}
