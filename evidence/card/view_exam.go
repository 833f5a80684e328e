package card

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"

	"autonom/evidence"
	"autonom/evidence/lazy"
)

// An examRow counts the tests of one kind.
type examRow struct {
	Keep                              bool
	Tests, NeedNames, Shown           int
	Passed, Failed, NotLoaded, NotRun int
}

// An examFailure is a test of the exam, and how it failed.
type examFailure struct {
	evidence.ExamTest
	Result evidence.ExamResult
}

func (v view) countExam(kind evidence.ExamKind) examRow {
	row := examRow{Keep: kind == evidence.KeepTest}
	for _, test := range filter(v.Exam.Counted(), func(t evidence.ExamTest) bool { return t.Kind == kind }) {
		row.Tests++
		if test.NeedsNames {
			row.NeedNames++
		}
		if test.Shown {
			row.Shown++
		}
		switch result, tried := v.ExamResult(test); {
		case !tried:
			row.NotRun++
		case result.Status == evidence.Passed:
			row.Passed++
		case result.Status == evidence.Failed:
			row.Failed++
		default:
			row.NotLoaded++
		}
	}
	return row
}

// ChangeTests counts the tests that ask for the change.
func (v view) ChangeTests() examRow { return v.countExam(evidence.ChangeTest) }

// ExamRows has a row for each kind of test that the exam holds.
func (v view) ExamRows() []examRow {
	return filter([]examRow{v.ChangeTests(), v.countExam(evidence.KeepTest)}, func(r examRow) bool { return r.Tests > 0 })
}

// FailOnBase counts the tests that ran on the base and failed there.
func (r examRow) FailOnBase() int { return r.Tests - r.NeedNames }

func (v view) ExamFailures() (failures []examFailure) {
	for _, test := range v.Exam.Counted() {
		if result, _ := v.ExamResult(test); result.Status == evidence.Failed {
			failures = append(failures, examFailure{test, result})
		}
	}
	return failures
}

// ShownTests names the tests whose failure a builder has seen.
func (v view) ShownTests() (names []string) {
	for _, test := range v.Exam.Counted() {
		if test.Shown {
			names = append(names, test.Title())
		}
	}
	return names
}

func (v view) SetAside() (tests []examFailure) {
	for _, test := range v.Exam.Clone().Tests {
		if test.SetAsideBy != "" {
			tests = append(tests, examFailure{ExamTest: test})
		}
	}
	return tests
}

// Refused names the examiner's files that take no part.
func (v view) Refused() (files []string) {
	for _, paper := range v.Exam.Clone().Papers {
		files = append(files, paper.Refused...)
	}
	return files
}

// ExamSource is the exam's files, as logs.
func (v view) ExamSource() (files []log) {
	all := v.Exam.Files()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		files = append(files, log{Name: name, Text: all[name]})
	}
	return files
}

// CanAddExam reports whether the exam passes, and a reply can put it on the draft.
func (v view) CanAddExam() bool {
	return v.Draft() && v.Done() && v.PassesExam() && v.Exam.AddedPapers < len(v.Exam.Papers)
}

// The bounds on the exam that a card carries, packed and unpacked.
const (
	maxPackedExam = 20_000
	maxExamJSON   = 4 << 20
)

// A StoredExam is what it takes to run an exam again with no model.
type StoredExam struct {
	Spec evidence.Spec  `json:"spec"`
	Exam *evidence.Exam `json:"exam"`
}

// PackedExam is a comment in Markdown that holds the exam exactly, since the text on a card is cut and made inert.
// It is empty on a local card, whose reader has the record, and for an exam that is too large.
func (v view) PackedExam() string {
	if v.Local() || len(v.Exam.Counted()) == 0 {
		return ""
	}
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_ = json.NewEncoder(zip).Encode(StoredExam{v.Spec, v.Exam}) // plain values into memory cannot fail
	_ = zip.Close()
	if text := base64.StdEncoding.EncodeToString(packed.Bytes()); len(text) <= maxPackedExam {
		return "<!-- autonom:exam " + text + " -->"
	}
	return ""
}

var packedExam = lazy.Compile(`(?m)^<!-- autonom:exam ([A-Za-z0-9+/=]+) -->\r?$`)

// ReadExam takes the exam from a card or from a record in JSON.
func ReadExam(text []byte) (stored StoredExam, err error) {
	var source io.Reader = bytes.NewReader(text)
	if m := packedExam.FindSubmatch(text); m != nil {
		if source, err = gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(m[1]))); err != nil {
			return stored, err
		}
	}
	if json.NewDecoder(io.LimitReader(source, maxExamJSON)).Decode(&stored) != nil || len(stored.Exam.Files()) == 0 {
		return stored, errors.New("it holds no exam; give a run's ID, its record in JSON, or the card of a draft that has independent tests")
	}
	return stored, nil
}
