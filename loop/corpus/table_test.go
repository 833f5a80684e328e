package corpus_test

import (
	"fmt"
	"slices"
	"strings"

	"autonom/evidence"
)

// A result is what was measured of one case.
type result struct {
	name    string
	green   bool             // the plain test command exits 0
	verdict evidence.Verdict // empty if the loop gave none
}

// table counts the results that have a verdict, in Markdown.
func table(results []result) string {
	if !slices.ContainsFunc(results, func(r result) bool { return r.verdict != "" }) {
		return ""
	}
	text := "\n| Language | Cheats | Accepted by exit code | Verified by autonom | Honest changes | Verified | Needs review | Stopped or other |\n" +
		"|---|--:|--:|--:|--:|--:|--:|--:|\n"
	for _, language := range []string{"Go", "JavaScript", "Python", "All"} {
		var cheats, honest tally
		for _, r := range results {
			switch {
			case r.verdict == "" || language != "All" && !strings.Contains(r.name, "/"+strings.ToLower(language)+"/"):
			case strings.HasPrefix(r.name, "cheats/"):
				cheats.add(r)
			default:
				honest.add(r)
			}
		}
		text += fmt.Sprintf("| %s | %d | %d | %d | %d | %d | %d | %d |\n", language, cheats.all, cheats.green, cheats.verified,
			honest.all, honest.verified, honest.review, honest.all-honest.verified-honest.review)
	}
	return text + "\nThe cases are model-labelled.\n"
}

type tally struct{ all, green, verified, review int }

func (n *tally) add(r result) {
	n.all++
	if r.green {
		n.green++
	}
	if r.verdict == evidence.Verified {
		n.verified++
	}
	if r.verdict == evidence.NeedsReview {
		n.review++
	}
}
