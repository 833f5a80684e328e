package bump

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"autonom/evidence"
)

func TestAdvisoriesThatABumpFixesOrBrings(t *testing.T) {
	listed := []evidence.Advisory{
		{ID: "old", Package: "Tiny_Kit", Versions: "< 1.2.0", Functions: []string{"kit.io.load"}},
		{ID: "split", Package: "tiny-kit", Versions: ">= 1.0, <= 1.4.1"},
		{ID: "split", Package: "tiny-kit", Versions: ">= 2.0.0rc1, < 2.0.3"},
		{ID: "one", Package: "tiny-kit", Versions: "= 3.0.0"},
		{ID: "evil", Package: "tiny-kit", Versions: "> 8", Malware: true},
		{ID: "other", Package: "kit", Versions: "< 2"},
	}
	for move, want := range map[[2]string]string{
		{"1.1", "1.2"}:      "info fixes `old`; your code uses `kit.load`, which it names",
		{"1.4.1", "1.4.2"}:  "info fixes `split`; whether your code reaches it is not known",
		{"1.4.1", "2.0.0"}:  "",
		{"1.5", "2.0.0rc2"}: "review brings `split`; whether your code reaches it is not known",
		{"", "3.0"}:         "review brings `one`; whether your code reaches it is not known",
		{"3.0.0", ""}:       "info fixes `one`; whether your code reaches it is not known",
		{"9.0", "9.1"}:      "review brings `evil`; it is malware",
	} {
		m := evidence.Member{Dependency: evidence.Dependency{Ecosystem: "python", Name: "tiny-kit", From: move[0], To: move[1]}}
		m.Advisories = MatchAdvisories(m, []string{"kit.dump", "kit.load"}, listed)
		var got []string
		for _, f := range advisories(m) {
			before, rest, _ := strings.Cut(f.Message, " (")
			_, reach, _ := strings.Cut(rest, ")")
			words := strings.Fields(before)
			got = append(got, fmt.Sprint(f.Severity, " ", strings.Join(words[len(words)-2:], " "), reach))
		}
		if strings.Join(got, "\n") != want {
			t.Errorf("%v: got %q, want %q", move, got, want)
		}
	}
}

func TestOnlyExactVersionsAreAskedAbout(t *testing.T) {
	for move, want := range map[[2]string]string{
		{"v1.2.0+incompatible", "v1.3.0"}: "[kit@1.2.0 kit@1.3.0]",
		{"1.0.0, 2.0.0", ""}:              "[kit@1.0.0 kit@2.0.0]",
		{"^1.0.0", "^1.1.0"}:              "[]",
		{"v1.0.0", "11bd71901bbe"}:        "[]",
	} {
		if got := fmt.Sprint(AdvisoryKeys(evidence.Member{Dependency: evidence.Dependency{Name: "kit", From: move[0], To: move[1]}})); got != want {
			t.Errorf("%v: got %s", move, got)
		}
	}
}

func TestYoungVersionNeedsReviewUnlessItFixesAnAdvisory(t *testing.T) {
	now := time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC)
	direct, hoursOld := evidence.Dependency{Direct: true}, now.Add(-5*time.Hour)
	for want, m := range map[string]evidence.Member{
		"review": {Dependency: direct, Released: hoursOld},
		"info":   {Dependency: direct, Released: hoursOld, Advisories: []evidence.Advisory{{Fixed: true}}},
		"":       {Dependency: direct, Released: now.Add(-25 * time.Hour)},
	} {
		got := ""
		for _, f := range Young(m, now) {
			got += string(f.Severity)
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
