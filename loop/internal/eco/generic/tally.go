package generic

import (
	"strings"

	"autonom/evidence/lazy"
	"autonom/evidence/report"
)

// tallyLines is how far from the end of its output a suite's own count is looked for.
const tallyLines = 8

// failureCount matches a count such as "Tests failed: 2" or "12 Tests 1 Failures 0 Ignored".
var failureCount = lazy.Compile(`(?im)^[#* ]*(tests? )?fail(ed|ures)? *[:=] *[1-9]\d*\s*$|^\d+ tests?,? [1-9]\d* fail(ed|ures?)\b.*`)

// admittedFailures says why a command that exits 0 has not passed: it ends by counting tests that failed.
// Many small suites in C never set their exit code.
func admittedFailures(log string) string {
	lines := strings.Split(strings.TrimSpace(log), "\n")
	count := failureCount.FindString(strings.Join(lines[max(len(lines)-tallyLines, 0):], "\n"))
	if count == "" {
		return ""
	}
	return "exits 0, but prints “" + report.LastLine(count) + "”"
}
