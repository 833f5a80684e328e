package card_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	mdtext "github.com/yuin/goldmark/text"
	"pgregory.net/rapid"

	ev "autonom/evidence"
	"autonom/evidence/card"
)

func TestMain(m *testing.M) {
	// Defaults, which the command line overrides.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "60", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var fragments = []string{
	"\n", "\n\n", "\r", "\r\n", " ", "    ", "\t", "\u2028", "\u0085", "\u200b", "\u202e", "\x00", "\xff", "\x1b[2J", "\x1b]0;x\x07", "\u009b",
	"`", "``", "```", "\n```\n", "` `", "~~~", "\\", "\\`", "|", "\\|", "\n|---|---|\n", "*", "**", "_", "__", "~~", "$", "!", ":", "(", ")", ".", "\"",
	"#", "# ", "\n## SPEC\n", "## HANDOFF", "---", "===", "- ", "1. ", "> ", "[ ] ", "**Verified at `abc1234`.**", "> **Model:**",
	"<!-- autonom:end -->", "<!-- autonom:begin -->", "<!--", "<img src=x>", "</details>", "<details>", "<", ">", "&#64;victim", "&commat;",
	"[a](b)", "![a](b)", "[a]: b", "[^1]", "https://example.test/o/r/issues/9", "www.example.test", "a@example.test",
	"@victim", "@", "@dependabot merge", "/autonom stop", "\n/autonom A", "#9", "GH-9", "o/r#9", "Fixes #9", "closes: o/r#9", "fixes ", "9",
	"[skip ci]", "***NO_CI***", "\n\nSigned-off-by: x", "skip-checks: true", "word", "é",
}

// hostile text begins or ends with a character that no login, hash or known value has.
var hostile = rapid.Custom(func(t *rapid.T) string {
	s := strings.Join(rapid.SliceOfN(rapid.SampledFrom(fragments), 1, 6).Draw(t, "fragments"), "")
	if rapid.Bool().Draw(t, "lead") {
		return "¶" + s
	}
	return s + "¶"
})

// fill sets every field of type string by next, or those that are set already
// if size is 0. Otherwise it also gives every list size items.
func fill(v reflect.Value, size int, next func(old string) string) {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() && (size > 0 || v.String() != "") {
			v.SetString(next(v.String()))
		}
	case reflect.Pointer:
		if v.IsNil() && size > 0 {
			v.Set(reflect.New(v.Type().Elem()))
		}
		fill(v.Elem(), size, next)
	case reflect.Slice:
		if missing := size - v.Len(); missing > 0 {
			v.Set(reflect.AppendSlice(v, reflect.MakeSlice(v.Type(), missing, missing)))
		}
		for i := range v.Len() {
			fill(v.Index(i), min(size, 2), next)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				fill(value, size, next)
			}
		}
	}
}

var (
	markdown  = goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote))
	reference = regexp.MustCompile(`(?i)@\S|#\d+|gh-\d|://|www\.|&#?\w+;|(^|\s)/autonom`)
	rawActive = regexp.MustCompile(`(?im)^[ \t]*(##.*|\*\*(Verified|Needs|Stopped|Blocked)|/autonom|@\w+|> \*\*Model|` + "```" + `|</?details)|<!--.*|` +
		`(close[sd]?|fix(e[sd])?|resolve[sd]?):?\s+([\w.-]+/[\w.-]+)?#\d+|[\x00-\x08\x0b-\x1f\x7f-\x9f\p{Cf}\x{2028}]`)
	cellBorder = regexp.MustCompile(`[^\\]\|`)
)

// shape lists all that is more than text in a card: for a Markdown reader, then for one of lines.
func shape(text string) []string {
	var out []string
	var prose strings.Builder
	source := []byte(text)
	_ = ast.Walk(markdown.Parser().Parse(mdtext.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.Text:
			prose.Write(n.Value(source))
		case *ast.CodeSpan:
			prose.WriteString("c")
			return ast.WalkSkipChildren, nil
		case *ast.HTMLBlock, *ast.Heading:
			out = append(out, n.Kind().String()+" "+string(n.Lines().Value(source)))
		default:
			prose.WriteString(" ")
			out = append(out, n.Kind().String())
		}
		return ast.WalkContinue, nil
	})
	out = slices.Concat(out, reference.FindAllString(prose.String(), -1), rawActive.FindAllString(text, -1))
	fenced := false
	for line := range strings.Lines(text) {
		if fenced = fenced != (line == "```\n"); !fenced && line[0] == '|' {
			out = append(out, fmt.Sprint(len(cellBorder.FindAllString(line, -1)), " cells"))
		}
	}
	return out
}

func sameShape(t *rapid.T, got, harmless string) {
	if a, b := shape(got), shape(harmless); !slices.Equal(a, b) || !utf8.ValidString(got) {
		for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
			a, b = a[1:], b[1:]
		}
		t.Fatalf("the shape goes on with %q, not %q, in\n%s", a[:min(3, len(a))], b[:min(3, len(b))], got)
	}
}

func counter() func(string) string {
	n := 0
	return func(string) string { n++; return fmt.Sprint("¶", n) }
}

func TestNoTextChangesACardsVerdictOrStructure(t *testing.T) {
	headings := regexp.MustCompile(`(?m)^## .*`)
	active := regexp.MustCompile(`(?i)[@\[\r\x1b]|#\d|gh-\d|://|NO_CI\*|-by:|skip-checks:|<!--|^[#/]`)
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom(slices.Sorted(maps.Keys(stories))).Draw(t, "story")
		size := rapid.IntRange(0, 2).Draw(t, "size")
		r, harmless := story(name), story(name)
		// The numbers keep strings that were different apart, since a card does not repeat itself.
		pool, n := rapid.SliceOfN(hostile, 23, 23).Draw(t, "texts"), 0
		fill(reflect.ValueOf(r), size, func(string) string { n++; return pool[n%23] + fmt.Sprint(" ", n, " ") + pool[n*7%23] })
		fill(reflect.ValueOf(harmless), size, counter())

		if !rapid.Bool().Draw(t, "stale") {
			r.Publication.MovedTo, harmless.Publication.MovedTo = "", ""
		}
		if !rapid.Bool().Draw(t, "conflicts") {
			r.Publication.Conflicts, harmless.Publication.Conflicts = nil, nil
		}

		text := card.Render(r)
		sameShape(t, text, card.Render(harmless))
		sameShape(t, card.Reply(r, 0, true), card.Reply(harmless, 0, true))
		sameShape(t, card.Notice(r), card.Notice(harmless))
		if got := strings.Join(headings.FindAllString(text, -1), " "); got != "## SPEC ## STATE ## EVIDENCE ## IMPACT ## PERMISSION ## HANDOFF" {
			t.Fatalf("headings are %q", got)
		}
		verdict := map[ev.Verdict]string{ev.Verified: "Verified", ev.NeedsReview: "Needs review", ev.NeedsDecision: "Needs a decision", ev.Stopped: "Stopped", ev.Blocked: "Blocked"}[r.Verdict]
		if len(r.Publication.Conflicts) > 0 && (r.Verdict == ev.Verified || r.Verdict == ev.NeedsReview) {
			verdict = "Cannot merge"
		}
		if r.Publication.MovedTo != "" {
			verdict = "Stale"
		}
		if !strings.HasPrefix(text, "<!-- autonom:begin -->\n**"+verdict) || strings.Count(text, "autonom:begin") != 1 || strings.Count(text, "autonom:end") != 1 {
			t.Fatalf("wrong verdict or markers in\n%s", text)
		}
		subject, body, _ := strings.Cut(card.CommitMessage(r), "\n")
		if title := card.Title(r); active.MatchString(title) || active.MatchString(subject) || strings.Contains(title, "\n") || !strings.HasSuffix(card.CommitMessage(harmless), body) {
			t.Fatalf("title %q, subject %q, body %q", title, subject, body)
		}
	})
}

func TestInlineEscapesGiveOnlyText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, s := range rapid.SliceOfN(hostile, 20, 20).Draw(t, "texts") {
			sameShape(t, card.Text(s), "text")
			sameShape(t, card.Code(s), "text")
		}
	})
}

func TestAModelsReplyStaysTextInsideItsQuote(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		render := func(reply string) string {
			return card.Render(&ev.Record{Verdict: ev.Replied, StopReason: ev.StopDone, Inquiry: &ev.Inquiry{Reply: reply}})
		}
		text := render("¶\n" + strings.Join(rapid.SliceOfN(hostile, 5, 5).Draw(t, "texts"), "\n"))
		paragraphs := strings.Count(text, "\n>\n") + 1
		sameShape(t, text, render(strings.Repeat("text\n", paragraphs)))
	})
}

func TestNoRecordGivesMoreThan60000Bytes(t *testing.T) {
	for _, unit := range []string{"| ", "#` ", "\n##"} {
		r := story("review_findings")
		r.Findings = slices.Repeat(append(r.Findings, ev.Finding{Kind: "secret"}), 3)
		long := strings.Repeat(unit, 60)
		fill(reflect.ValueOf(r), 8, func(string) string { return long })
		r.Gaps, r.Problem.Log = slices.Repeat(r.Gaps, 150), strings.Repeat(unit, 30_000)
		if text := card.Render(r); len(text) > 60_000 || !strings.Contains(text, "Not shown: ") {
			t.Errorf("with %q the card has %d bytes, or hides that it was cut", unit, len(text))
		}
	}
}

func TestNoNameFromTheRepositoryIsMoreThanTextUnderImpact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Equal strings stay equal, so that files still group their declarations.
		render := func(disguise func(id string) string) string {
			r, ids := story("verified_wide"), map[string]string{}
			fill(reflect.ValueOf(&r.Impact), 0, func(s string) string {
				if ids[s] == "" {
					ids[s] = disguise(fmt.Sprint(" ", len(ids), " "))
				}
				return ids[s]
			})
			r.Impact.API[1].Old, r.Impact.API[1].New = fmt.Sprintf("%.20s¶", r.Impact.API[1].Old), fmt.Sprintf("%.20s¶", r.Impact.API[1].New)
			return card.Render(r)
		}
		sameShape(t, render(func(id string) string { return hostile.Draw(t, "before") + id + hostile.Draw(t, "after") }),
			render(func(id string) string { return "¶" + id }))
	})
}
