package spec_test

import (
	"fmt"
	"strings"
	"testing"

	"autonom/evidence"
	"autonom/evidence/spec"
)

func TestAnOptionCarriesThePermissionThatItNeeds(t *testing.T) {
	rules := spec.Restrictions{
		Protected: []string{"deploy/**"}, NoDependencies: true,
		Refused: []evidence.Grant{{Kind: evidence.GrantTest, Name: "TestOld"}},
	}
	for _, c := range []struct{ question, options, want string }{
		{"How?", `"By hand", {"text": "The quick way", "needs": [{"dependency": "ms"}, {"path": "./deploy/a"}]}`, "2 dependency ms; 2 path deploy/a"},
		{"How?", `{"text": "All", "needs": [{"path": "**"}, {"path": "."}, {"path": "../x"}]}`, ""},
		{"How?", `"Raise the limit in deploy/app.conf.", "Leave deploy/app.conf alone", "Change src/app.go, not deploy/app.conf"`, "1 path deploy/app.conf"},
		{"May I edit `deploy/app.conf`?", `"Yes", "No"`, "1 path deploy/app.conf"},
		{"How?", `"Add the dependency left-pad", "Use the dayjs library", "Use the standard library", "Do not add the dependency ms"`, "1 dependency left-pad; 2 dependency dayjs"},
		{"How?", `"Add github.com/google/uuid as a dependency", "Write it without a new dependency"`, "1 dependency github.com/google/uuid"},
		{"How?", `"Keep TestOld", "Remove TestOld"`, "2 test TestOld"},
	} {
		claim, err := spec.Claim(fmt.Appendf(nil, `{"questions": [{"text": %q, "options": [%s]}]}`, c.question, c.options))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, p := range rules.WithPermits(claim.Questions)[0].Permits {
			got = append(got, fmt.Sprint(p.Option, " ", p.Kind, " ", p.Name))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", c.options, got, c.want)
		}
	}
}
