package spec

import (
	"reflect"
	"strings"
	"testing"

	"autonom/evidence"
)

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
