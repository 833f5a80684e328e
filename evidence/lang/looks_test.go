package lang_test

import (
	"testing"

	"autonom/evidence/lang"
)

func TestMarksAloneMakeNoTests(t *testing.T) {
	const annotation = "@ParameterizedTest\npublic @interface EachLocale {}"
	for _, c := range []struct {
		file, src string
		want      bool
	}{
		{"src/shop/tests.py", "def test_odd(n): return n % 2", true},
		{"shop/tests.py", "def test_odd(): assert odd(1)", false},
		{"src/test/java/Locales.java", annotation, true},
		{"src/test/java/CartTest.java", annotation + "\n@EachLocale void adds() {}", false},
	} {
		if got := lang.OnlyLooksLikeTests(c.file, []byte(c.src)); got != c.want {
			t.Errorf("%s: got %v", c.file, got)
		}
	}
}
