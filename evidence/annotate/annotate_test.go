package annotate_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"autonom/evidence"
	"autonom/evidence/annotate"
)

var weakened = evidence.Finding{
	Kind: "expectation_changed", Severity: evidence.Review, File: "a b/ü,1:%_test.go", Line: 12, Symbol: "TestRounds",
	Message: "an old test's expectation changed", Old: "got != 667", New: "got != 666",
}

func record(reason evidence.StopReason, j evidence.Judgement) *evidence.Record {
	j.Impact.Files = []evidence.FileChange{{Path: "price.go", Line: 7}}
	r := &evidence.Record{StopReason: reason, Judgement: j}
	r.Conclude()
	return r
}

func finding(findings ...evidence.Finding) *evidence.Record {
	return record(evidence.StopDone, evidence.Judgement{Findings: findings})
}

func sarifSchema(t *testing.T) *jsonschema.Schema {
	file := filepath.Join(os.Getenv("AUTONOM_TEST_TOOLS"), "node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json")
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(file)
	if err != nil {
		t.Fatalf("%v; run the tests with `make test`, which sets AUTONOM_TEST_TOOLS", err)
	}
	return schema
}

func TestSARIFIsValidAndItsErrorsAreWhatFailsTheGate(t *testing.T) {
	type example struct {
		record *evidence.Record
		levels []string
	}
	blocked := evidence.Find("test_skipped", "is skipped").At("a_test.go", 3)
	examples := map[string]example{
		"nothing":       {finding(), nil},
		"no proof":      {finding(evidence.Find("no_proof", "nothing fails")), []string{"warning"}},
		"gravest first": {finding(evidence.Find("test_moved", "moved"), weakened, weakened), []string{"error", "error", "note"}},
		"allowed":       {finding(weakened.As(evidence.Info)), []string{"note"}},
		"a blocking finding counts once": {record(evidence.StopMaxCycles, evidence.Judgement{
			Findings: []evidence.Finding{blocked}, Failures: []evidence.Failure{{Check: evidence.GuardCheck, Message: blocked.Message}},
		}), []string{"error"}},
		"a failure outside the repository": {record(evidence.StopRegression, evidence.Judgement{
			Failures: []evidence.Failure{{Check: "test", File: "/usr/lib/x.py", Line: -1, Message: "boom"}},
		}), []string{"error"}},
		"out of time":     {record(evidence.StopTimeout, evidence.Judgement{}), []string{"error"}},
		"no file changed": {&evidence.Record{StopReason: evidence.StopEnvironment}, []string{"error"}},
	}
	for _, kind := range evidence.FindingKinds {
		r, level := finding(evidence.Find(kind.Name, "found")), "warning"
		if r.Gate == evidence.GateFail {
			level = "error"
		} else if kind.Severity == evidence.Info {
			level = "note"
		}
		examples[kind.Name] = example{r, []string{level}}
	}
	schema := sarifSchema(t)
	for name, e := range examples {
		text, err := annotate.SARIF(e.record, "1.0")
		if err != nil {
			t.Fatal(err)
		}
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		if err == nil {
			err = schema.Validate(document)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		var log struct {
			Runs []struct{ Results []struct{ Level string } }
		}
		if err := json.Unmarshal(text, &log); err != nil {
			t.Fatal(err)
		}
		var levels []string
		for _, result := range log.Runs[0].Results {
			levels = append(levels, result.Level)
		}
		if !slices.Equal(levels, e.levels) {
			t.Errorf("%s: the levels are %v, want %v", name, levels, e.levels)
		}
	}
}

func TestSARIFNamesAFileByItsURI(t *testing.T) {
	text, _ := annotate.SARIF(finding(weakened), "1.0")
	if want := `"a%20b/%C3%BC,1:%25_test.go"`; !strings.Contains(string(text), want) {
		t.Errorf("no %s in %s", want, text)
	}
}

func TestBriefSaysWhereWhatAndWhatToDo(t *testing.T) {
	got := annotate.Brief(annotate.List(finding(slices.Repeat([]evidence.Finding{weakened}, 8)...)))
	line := "a b/ü,1:%_test.go:12 - TestRounds: an old test's expectation changed - Before: got != 667 - After: got != 666 - " +
		"Restore the test as it was, and mend the code so that it passes.\n"
	if want := strings.Repeat(line, 6) + "And 2 more.\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestNoTextCommandsTheRunner(t *testing.T) {
	hostile := weakened
	hostile.Message = "100%0A\r\n::add-mask::x\x1b[31m"
	got := annotate.Commands(annotate.List(finding(hostile, evidence.Find("no_proof", "nothing fails"))))
	want := "::error file=a b/ü%2C1%3A%25_test.go,line=12,title=expectation changed::TestRounds: 100%250A ::add-mask::x%0A" +
		"Before: got != 667%0AAfter: got != 666%0ARestore the test as it was, and mend the code so that it passes.\n"
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
