package spec

import (
	"reflect"
	"strings"
	"testing"

	"autonom/evidence"
)

func TestAModelCannotExcuseItselfFromProof(t *testing.T) {
	for _, c := range []struct {
		task, kind string
		want       evidence.Kind
	}{
		{"Totals are off", "refactor", evidence.Fix}, {"Upgrade page crashes", "bump", evidence.Fix},
		{"Refactor the parser", "refactor", evidence.Refactor}, {"Update cast to v1.9", "bump", evidence.Bump},
		{"Discounts are rounded down", "feature", evidence.Fix}, {"Rounding", "feature", evidence.Fix},
		{"Add rounding\n\n`Half(5)` gives 2. It should be 3.", "feature", evidence.Fix},
		{"Rounding\n\nIt would be nice if this did not crash.", "feature", evidence.Fix},
		{"Add rounding\n\n`Round(2.5)` should give 3.", "feature", evidence.Feature},
		{"Provide a way to round", "feature", evidence.Feature}, {"Rounding\n\nIt would be nice to have it.", "feature", evidence.Feature},
	} {
		s, _, err := Proposal([]byte(`{"kind":"`+c.kind+`"}`), Read(c.task))
		if err != nil || s.Kind != c.want || (len(s.Done) == 1) != (c.want == evidence.Fix || c.want == evidence.Feature) {
			t.Errorf("%q: got %+v, %v", c.task, s, err)
		}
	}
}

func TestAProposalFollowsTheBlocksRules(t *testing.T) {
	const body = `{"goal":"g","done":[{"test":"T","output":""},{"http":{"start":"s","url":"http://localhost","status":204}}],"assumptions":"a"}`
	want := &evidence.Spec{Goal: "g", Kind: evidence.Fix, Origin: evidence.FromModel, Assumptions: []string{"a"},
		Done: []evidence.Criterion{{Test: "T"}, {HTTP: &evidence.HTTPProbe{Start: "s", URL: "http://localhost", Status: 204}}}}
	for report, want := range map[string]*evidence.Spec{body: want, `{"spec":` + body + `}`: want, "": nil, "null": nil, `{"spec":{"done":[]}}`: nil} {
		if s, _, err := Proposal([]byte(report), Task{}); err != nil || !reflect.DeepEqual(s, want) {
			t.Errorf("%s: got %+v, %v", report, s, err)
		}
	}
	for _, report := range []string{"[]", "{", `{"done":["it works"]}`, `{"files":["../x"]}`, strings.Repeat(" ", maxReport+1)} {
		if s, _, err := Proposal([]byte(report), Task{}); err == nil || s != nil {
			t.Errorf("%.40s: got %+v", report, s)
		}
	}
}

func TestAClaimIsLenientAndBounded(t *testing.T) {
	c, err := Claim([]byte(`{"summary":"` + strings.Repeat("x", 9000) + `","extra":1,"questions":["a",{"question":"b","options":["y",{"label":"n"}]},null,{"text":"c"},"d"]}`))
	want := []evidence.Question{{Text: "a", FromModel: true}, {Text: "b", Options: []string{"y", "n"}, FromModel: true}, {Text: "c", FromModel: true}}
	if err != nil || len([]rune(c.Summary)) != maxSummary || !reflect.DeepEqual(c.Questions, want) {
		t.Errorf("got %d bytes, %+v, %v", len(c.Summary), c.Questions, err)
	}
}
