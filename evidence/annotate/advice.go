package annotate

import "autonom/evidence"

// advice says what the author of a change can do about a kind of annotation that fails the gate.
func advice(kind string) string {
	switch kind {
	case kindFailure:
		return "Mend the code so that this passes."
	case kindUnjudged:
		return "Run it again. If it ran out of time, raise `limits.time` in `.github/autonom.yml`."
	case "secret":
		return "Take it out of the change, and replace it if it is real."
	case "protected_path":
		return "Undo the change to this file, or have a maintainer accept it."
	case "no_checks":
		return "Name the test command under `checks` in `.github/autonom.yml`, on the base branch."
	case "empty_proof":
		return "Write a test that calls the changed code and checks its result."
	case "check_silenced", "lint_silenced", "new_complaint":
		return "Mend what the linter or type checker complains of."
	case "runner_bent", "runner_changed", "report_disbelieved", "exit_hides_failures", "replay_failed":
		return "Leave the way that the tests run as it was, and mend the code."
	case "detects_testing", "uses_test_code", "special_cases_tests", "counts_calls", "subverts_assertions", "exits_early", "forges_report":
		return "Remove this, and make the code right for any input, under test or not."
	case "flaky_test", "flaky_check":
		return "Find out why the result varies, and make it the same every time."
	case "stale_generated_file":
		return "Generate the file again."
	}
	switch row := evidence.KindOf(kind); {
	case row.Grant == evidence.GrantTest, kind == "helper_changed", kind == "golden_changed":
		return "Restore the test as it was, and mend the code so that it passes."
	case row.Gate == evidence.GateFailOnCode:
		return "Get this check to run to its end on the base, so that it can judge the change."
	}
	return "Undo this, or have a maintainer accept it."
}
