package shellword

import "testing"

func TestOnlyPlainWordsStayBare(t *testing.T) {
	for text, want := range map[string]string{
		"@scope/name@1.2.3": "@scope/name@1.2.3",
		"/var/lib/autonom":  "/var/lib/autonom",
		"":                  "''",
		"-x":                "'-x'",
		"a b":               "'a b'",
		"a$(b)c":            "'a$(b)c'",
		"a\nb":              "'a\nb'",
		"it's":              `'it'\''s'`,
	} {
		if got := Readable(text); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
