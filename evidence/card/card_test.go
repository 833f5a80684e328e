package card_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	ev "autonom/evidence"
	"autonom/evidence/card"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got != string(want) {
		t.Errorf("%s differs; if this is right, run with -update:\n%s", path, got)
	}
}

func TestCardsMatchGoldenFiles(t *testing.T) {
	for name := range stories {
		golden(t, name+".md", card.Render(story(name)))
	}
}

func TestEveryStopReasonHasAHandoffAndANotice(t *testing.T) {
	var all strings.Builder
	for _, why := range stopReasons {
		r := usual()
		failing(r, why)
		r.Conclude()
		text := card.Render(r)
		_, handoff, _ := strings.Cut(text, "## HANDOFF\n")
		fmt.Fprintf(&all, "%s\n  %s\n  %s\n  notice: %s\n", why, strings.Split(text, "\n")[1], strings.Split(handoff, "\n")[0], card.Notice(r))
	}
	golden(t, "stop_reasons.txt", all.String())
}

func TestNoticeIsSilentWhenNobodyIsNeeded(t *testing.T) {
	for name, want := range map[string]bool{"verified": false, "review_findings": false, "verified_unpublished": true, "question": true, "blocked": true} {
		if got := card.Notice(story(name)); strings.HasPrefix(got, "@labeller: ") != want || !want && got != "" {
			t.Errorf("%s: notice is %q", name, got)
		}
	}
}

func TestUsualCardsShowAtMost400Words(t *testing.T) {
	folded := regexp.MustCompile(`(?s)</summary>.*?</details>`)
	word := regexp.MustCompile(`\S*[\pL\pN]\S*`)
	for name := range stories {
		if n := len(word.FindAllString(folded.ReplaceAllString(card.Render(story(name)), ""), -1)); n > 400 {
			t.Errorf("%s shows %d words", name, n)
		}
	}
}

func TestLogsAreCutBeforeGapsAndFindings(t *testing.T) {
	r := story("stopped_repeated")
	r.Failures[0].Output = "first line\n" + strings.Repeat("noise\n", 50_000) + "last line"
	r.Failures = slices.Repeat(r.Failures, 5)
	for i := range 150 {
		r.Gaps = append(r.Gaps, fmt.Sprintf("Package %d was not analysed.", i))
		r.Findings = append(r.Findings, ev.Finding{Severity: ev.Review, Message: fmt.Sprintf("Test %d was edited.", i)})
	}
	text := card.Render(r)
	if len(text) > 60_000 || !strings.Contains(text, "first line") || !strings.Contains(text, "last line") {
		t.Errorf("the card has %d bytes, or lost an end of the log", len(text))
	}
	unfolded, _, _ := strings.Cut(text, "<details>")
	for i, gap := range r.Gaps {
		if !strings.Contains(unfolded, gap) || !strings.Contains(unfolded, r.Findings[i].Message) {
			t.Fatalf("gap or finding %d is not in sight", i)
		}
	}
}

func TestSecretsAreRedactedBeforeTextIsCutOrJoined(t *testing.T) {
	prefix, rest := "gh"+"p_", strings.Repeat("Zq7x", 9)
	for _, secret := range []string{prefix + rest, prefix + "\x1b[0m" + rest, prefix + "\u200b" + rest} {
		for _, lead := range []int{0, 50, 100, 220, 580} {
			r := story("stopped_repeated")
			s := strings.Repeat("x", lead) + " " + secret
			r.Spec.Goal, r.Source.Title, r.Failures[0].Output, r.Problem = s, s, s, &ev.Problem{What: s}
			if out := card.Render(r) + card.Title(r) + card.CommitMessage(r) + card.Notice(r); strings.Contains(out, rest[:4]) {
				t.Fatalf("%q after %d bytes is shown", secret, lead)
			}
		}
	}
}

func TestSpliceKeepsAPersonsText(t *testing.T) {
	const begin, end = "<!-- autonom:begin -->", "<!-- autonom:end -->"
	old, fresh := begin+"\nold\n"+end, begin+"\nnew\n"+end
	for _, c := range []struct{ name, body, want string }{
		{"empty", "", fresh + "\n"},
		{"around", "before\n" + old + "\nafter", "before\n" + fresh + "\nafter"},
		{"edited in a browser", "a\r\n" + begin + "\r\nold\r\n" + end + "\r\nb", "a\r\n" + fresh + "\r\nb"},
		{"text right after the end", old + "mine", fresh + "mine"},
		{"no markers", "mine", "mine\n\n" + fresh + "\n"},
		{"end is gone", begin + "\nmine", begin + "\nmine\n\n" + fresh + "\n"},
		{"begin is gone", "mine\n" + end, "mine\n" + end + "\n\n" + fresh + "\n"},
		{"swapped", end + "\nmine\n" + begin, end + "\nmine\n" + begin + "\n\n" + fresh + "\n"},
		{"quoted", old + "\n> " + begin + "\n> mine\n> " + end, fresh + "\n> " + begin + "\n> mine\n> " + end},
	} {
		got := card.Splice(c.body, fresh+"\n")
		if again := card.Splice(got, fresh+"\n"); got != c.want || again != got {
			t.Errorf("%s: got %q, then %q; want %q", c.name, got, again, c.want)
		}
	}
}

func TestTextLeavesPlainWordsAlone(t *testing.T) {
	for in, want := range map[string]string{
		"(see Field.__init__())": "(see `Field.__init__()`)",
		"Raise `limits.cost_usd` past $5, or run snake_case -> done.": "Raise `limits.cost_usd` past $5, or run snake_case -> done.",
		"Ask @someone (see #12).":                                     "Ask `@someone` (see `#12`).",
		"a\n## b":                                                     "a `##` b",
		"/autonom stop":                                               "`/autonom` stop",
		"`Fixes #1`":                                                  "`Fixes (ref) #1`",
		"@a`b`":                                                       "`@ab`",
	} {
		if got := card.Text(in); got != want {
			t.Errorf("Text(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestTitleAndCommitMessage(t *testing.T) {
	r := usual()
	if got := card.Title(r); got != r.Source.Title {
		t.Errorf("the title is %q, not the person's words", got)
	}
	r.Spec.Goal = "Fix #3 for @someone [skip ci]\n\nCo-authored-by: x"
	want := "Fix no. 3 for (at)someone (skip ci) Co-authored-by x\n\nMade by autonom for issue #482. The run's card says what was proven.\n"
	if got := card.CommitMessage(r); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPIIsUnchangedOnlyWhereItWasAnalysed(t *testing.T) {
	for want, impact := range map[string]ev.Impact{
		"Exported API unchanged.":                {Analysed: 1},
		"Exported API unchanged where analysed.": {Analysed: 1, NotAnalysed: names("a.rs")},
		"":                                       {NotAnalysed: names("a.rs")},
	} {
		r := story("verified")
		r.Impact = impact
		text := card.Render(r)
		if got := regexp.MustCompile(`Exported API.*`).FindString(text); got != want || strings.Contains(text, "**Not analysed**") != (impact.NotAnalysed.Count > 0) {
			t.Errorf("want %q in\n%s", want, text)
		}
	}
}

func TestABaseNamedByAnotherHashIsShownByItsOwn(t *testing.T) {
	r := usual()
	r.Base.Name = strings.Repeat("ab", 20) + "^"
	if text := card.Render(r); strings.Contains(text, "abab") || !strings.Contains(text, r.Base.Commit[:7]) {
		t.Errorf("got\n%s", text)
	}
}

func TestChecksThatAgreeInManyFoldersShareARow(t *testing.T) {
	r := usual()
	passes := ev.Outcome{Status: ev.Passed, PerTest: true, Passed: 2}
	for _, dir := range []string{"a", "b", "c", "d", "e", "red"} {
		r.Checks = append(r.Checks, ev.Check{Name: "test in " + dir, Command: "go test ./...", Dir: dir, Base: passes, Head: passes})
	}
	r.Checks[len(r.Checks)-1].Head = ev.Outcome{Status: ev.Failed, Exit: 1}
	text := card.Render(r)
	for _, want := range []string{"| `go test ./...` in 5 folders | exit 0: 10 pass | exit 0: 10 pass |", "| `go test ./...` in `red` | exit 0: 2 pass | exit 1"} {
		if strings.Count(text, want) != 1 || strings.Contains(text, "in `b`") {
			t.Errorf("want one %s in:\n%s", want, text)
		}
	}
}
