package viewer

import "autonom/evidence"

// An examRow is one independent test, with how it went on the judged commit.
type examRow struct {
	evidence.ExamTest
	Result string
	Detail string
}

// examRows lists each test. The card only counts those that pass.
func examRows(rec *evidence.Record) (rows []examRow) {
	if rec.Exam == nil {
		return nil
	}
	for _, test := range rec.Exam.Tests {
		result, tried := rec.ExamResult(test)
		row := examRow{ExamTest: test, Detail: result.Detail}
		switch {
		case test.SetAsideBy != "":
			row.Result = "set aside"
		case !tried:
			row.Result = "not run"
		case result.Status == evidence.Passed:
			row.Result = "passes"
		case result.Status == evidence.Failed:
			row.Result = "fails"
		default:
			row.Result = "no result"
		}
		rows = append(rows, row)
	}
	return rows
}
