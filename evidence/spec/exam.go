package spec

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"autonom/evidence"
	"autonom/evidence/lazy"
)

// maxExamClaims bounds the tests that an examiner's report may describe.
const maxExamClaims = 200

// ExamClaims reads an examiner's report. A quotation counts only if asked, the requester's text, has those words.
func ExamClaims(report []byte, asked string) ([]evidence.ExamClaim, error) {
	fields, err := decodeReport(report)
	asked = wordsOf(asked)
	var claims []evidence.ExamClaim
	for _, item := range listOf(fields["tests"]) {
		test, _ := item.(map[string]any)
		claim := evidence.ExamClaim{Name: textOf(test["name"], maxRemark)}
		if claim.Name == "" || len(claims) == maxExamClaims {
			continue
		}
		if kind := evidence.ExamKind(strings.ToLower(textOf(test["kind"], maxRemark))); kind == evidence.ChangeTest || kind == evidence.KeepTest {
			claim.Kind = kind
		}
		if because := textOf(test["because"], maxRemark); quotes(asked, because) {
			claim.Because = because
		}
		claims = append(claims, claim)
	}
	return claims, err
}

var ellipsis = lazy.Compile(`\.\.\.|…`)

// quotes reports whether each part of a quotation stands in the text, whose words are given.
func quotes(words, quotation string) bool {
	parts := ellipsis.Split(quotation, -1)
	return strings.TrimSpace(wordsOf(quotation)) != "" && !slices.ContainsFunc(parts, func(part string) bool {
		return strings.TrimSpace(wordsOf(part)) != "" && !strings.Contains(words, wordsOf(part))
	})
}

// wordsOf drops case and punctuation, which quoting and Markdown change. It has a space at each end.
func wordsOf(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return " " + strings.Join(words, " ") + " "
}

func disputesOf(value any) (disputes []evidence.Dispute) {
	for _, item := range listOf(value) {
		fields, _ := item.(map[string]any)
		number, err := strconv.Atoi(strings.TrimLeftFunc(textOf(fields["test"], maxRemark), func(r rune) bool { return !unicode.IsDigit(r) }))
		if err == nil && len(disputes) < maxQuestions {
			disputes = append(disputes, evidence.Dispute{Test: number, Reading: textOf(fields["reading"], maxRemark), Input: textOf(fields["input"], maxRemark)})
		}
	}
	return disputes
}
