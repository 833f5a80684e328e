package bump_test

import (
	"slices"
	"testing"

	"autonom/evidence"
	"autonom/evidence/bump"
)

func TestOnlyANewDeprecationNeedsReview(t *testing.T) {
	for was, want := range map[bool]evidence.Severity{false: evidence.Review, true: evidence.Info} {
		found, _ := bump.Findings([]evidence.Member{{
			Dependency: evidence.Dependency{Ecosystem: "npm", Name: "pad", From: "1.0.0", To: "1.0.1", Direct: true}, Analysed: true,
			Deprecated: evidence.Observation{Status: evidence.Failed, Detail: "use padStart"}, WasDeprecated: was,
		}}, "")
		if !slices.ContainsFunc(found, func(f evidence.Finding) bool { return f.Kind == "dependency_deprecated" && f.Severity == want }) {
			t.Errorf("deprecated before: %v; got %+v, want severity %s", was, found, want)
		}
	}
}
