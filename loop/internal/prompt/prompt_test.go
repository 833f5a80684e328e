package prompt

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"autonom/evidence"
	"autonom/evidence/redact"
	"autonom/loop/config"
)

// huge are facts in which every list is long, and every text is filler over and over.
func huge(filler string, size int) Facts {
	text := strings.Repeat(filler, size/len(filler))
	texts := slices.Repeat([]string{text}, 40)
	failures := slices.Repeat([]evidence.Failure{{Check: text, Test: text, File: text, Line: 1, Message: text, Output: strings.Repeat("LOG "+filler, size)}}, 30)
	cycle := evidence.Cycle{Failures: failures, Claim: evidence.Claim{Hypothesis: text}}
	long := strings.Repeat("LOG "+filler, 40_000/len(filler))
	f := Facts{
		Task: long, Guide: long, Discarded: long, Config: config.Default(), RedOnBase: failures, Failures: failures,
		Spec:   evidence.Spec{Goal: text, Files: texts, Assumptions: texts, Done: slices.Repeat([]evidence.Criterion{{Command: text}}, 20)},
		Checks: slices.Repeat([]evidence.Check{{Command: text, Dir: text}}, 50), Cycles: slices.Repeat([]evidence.Cycle{cycle}, 99),
	}
	f.Config.Protected, f.RedCI, f.Diff = texts, failures, long
	f.Round.Answers = slices.Repeat([]evidence.Answer{{Question: text, Option: text, Words: long, By: text}}, 30)
	f.Discussion.Remarks = slices.Repeat([]evidence.Remark{{By: text, Text: long}, {By: text, Text: long, Maintainer: true}}, 6)
	f.Discussion.Screenshots = slices.Repeat([]evidence.Screenshot{{File: "screenshot-1.png", Address: text}}, 8)
	f.Round.Requests = slices.Repeat([]evidence.Request{{File: text, Text: long, By: text, Remarks: f.Discussion.Remarks[:1]}}, 30)
	f.Grants = slices.Repeat([]evidence.Grant{{Kind: evidence.GrantPath, Name: text}}, 30)
	f.Hints = slices.Repeat([]evidence.Lesson{{Goal: text, Failure: text, Text: text, Files: texts}}, 3)
	return f
}

func render(t *testing.T, phase string, f Facts) string {
	t.Helper()
	text, err := Render(phase, f, redact.New())
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestPromptIsBoundedAndLogsStayFenced(t *testing.T) {
	for i, filler := range []string{"word ", "é世\x00\xff ", "\n````\n", "`````x"} {
		for _, size := range []int{150, 1000} {
			t.Run(fmt.Sprint(i, size), func(t *testing.T) {
				t.Parallel()
				for _, phase := range []string{"scope", "build", "review"} {
					text := render(t, phase, huge(filler, size))
					if len(text) > Max {
						t.Errorf("the %s prompt has %d bytes, and the limit is %d", phase, len(text), Max)
					}
					inside := false
					for line := range strings.Lines(text) {
						if strings.HasPrefix(strings.TrimSpace(line), "````") {
							inside = !inside
						} else if !inside && strings.Contains(line, "LOG") || inside && strings.Contains(line, "$AUTONOM_REPORT") {
							t.Fatalf("in the %s prompt, this line is on the wrong side of a fence: %.100s", phase, line)
						}
					}
				}
			})
		}
	}
}

func TestCommandsReachTheBuilderAsWritten(t *testing.T) {
	long := "grep -q 'two  spaces' " + strings.Repeat("some/file ", 60) + "last"
	text := render(t, "build", Facts{
		Config: config.Default(), Spec: evidence.Spec{Done: []evidence.Criterion{{Command: long}}},
		Checks: []evidence.Check{{Command: "cd web\nmake test"}},
	})
	for _, want := range []string{long, "cd web\nmake test"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func TestGuideHoldsEachPieceOfAdviceOnce(t *testing.T) {
	tree := fstest.MapFS{}
	for name, text := range map[string]string{
		"AGENTS.md":                       "AGENTS\n" + strings.Repeat("Long advice.\n", 5000),
		"CLAUDE.md":                       "CLAUDE @AGENTS.md, see @docs/style.md. Not `@unread.md`, me@unread.md or @../outside.md",
		"docs/style.md":                   "STYLE @deep.md @../CLAUDE.md",
		"docs/deep.md":                    "DEEP",
		".github/copilot-instructions.md": "COPILOT",
		"unread.md":                       "UNREAD",
	} {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	tree[".claude/CLAUDE.md"] = &fstest.MapFile{Data: []byte("../docs/linked.md"), Mode: fs.ModeSymlink}
	tree["docs/linked.md"] = &fstest.MapFile{Data: []byte("LINKED")}
	tree[".github/instructions/go.instructions.md"] = &fstest.MapFile{}
	got := Guide(tree, []string{"AGENTS.md", "CLAUDE.md", "vendor/x/AGENTS.md", "web/AGENTS.md"})
	for text, want := range map[string]int{"AGENTS\n": 1, "CLAUDE @": 1, "STYLE": 1, "DEEP": 1, "COPILOT": 1, "web/AGENTS.md": 1, "From docs/linked.md:\nLINKED": 1, "go.instructions.md": 1, "UNREAD": 0, "vendor/": 0} {
		if n := strings.Count(got, text); n != want {
			t.Errorf("%q is there %d times, want %d", text, n, want)
		}
	}
	if len(got) > 12<<10 {
		t.Errorf("the advice has %d bytes", len(got))
	}
}
