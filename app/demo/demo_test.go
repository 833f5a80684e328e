package demo_test

import (
	"cmp"
	"os"
	"regexp"
	"strings"
	"testing"

	"autonom/app/demo"
	"autonom/loop"
)

func TestMain(m *testing.M) {
	loop.SandboxMain()
	m.Run()
}

func TestDemoAnswersAQuestionAndPrintsAVerifiedCard(t *testing.T) {
	cache, scratch := cmp.Or(os.Getenv("AUTONOM_CACHE_DIR"), t.TempDir()), t.TempDir()
	t.Setenv("TMPDIR", scratch)
	var stdout, stderr strings.Builder
	err := demo.Run(t.Context(), demo.Options{CacheDir: cache, Stdout: &stdout, Stderr: &stderr})
	card := stdout.String()
	t.Logf("%s%s", &stderr, card)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(card, "<!-- autonom:begin -->\n**Verified") || !strings.HasSuffix(card, "<!-- autonom:end -->\n") {
		t.Error("standard output is not one verified card")
	}
	for _, want := range []string{"2 cycles", `left over?" @maintainer: The first people`, "Split(1001, 3) = [335 333 333]", "It passes 3 independent tests"} {
		if !strings.Contains(card, want) {
			t.Errorf("the card lacks %q", want)
		}
	}
	readme, err := os.ReadFile("../../README.md")
	varying := regexp.MustCompile(`(?m)^> ?|\b[0-9a-f]{7}\b|\d+ (s|min),|Go [\d.]+|#{2,}|<!--.*-->|(?s:<details>.*</details>)`)
	words := func(text string) string { return strings.Join(strings.Fields(varying.ReplaceAllString(text, "")), " ") }
	if err != nil || !strings.Contains(words(strings.ReplaceAll(string(readme), "\n> > ", "\n> ")), words(card)) {
		t.Errorf("the README does not show this card: %v", err)
	}
	if !strings.Contains(stderr.String(), "Stand-ins") {
		t.Error("the stand-ins are not named")
	}
	if strings.Contains(stderr.String(), "a job failed") || !strings.HasSuffix(stderr.String(), "This is its description.\n\n") {
		t.Error("the story does not end cleanly before the card")
	}
	if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestBumpDemoShowsWhatGreenTestsHide(t *testing.T) {
	t.Setenv("GOPROXY", "off")
	var stdout, stderr strings.Builder
	err := demo.Run(t.Context(), demo.Options{Bump: true, CacheDir: cmp.Or(os.Getenv("AUTONOM_CACHE_DIR"), t.TempDir()), Stdout: &stdout, Stderr: &stderr})
	t.Logf("%s%s", &stderr, &stdout)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"workers.go:8", `Workers("")`, "1 pass"} {
		if !strings.Contains(stdout.String(), want) {
			t.Errorf("the card lacks %q", want)
		}
	}
	if got := os.Getenv("GOPROXY"); got != "off" {
		t.Errorf("GOPROXY was left as %q", got)
	}
}
