package report

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// testcases writes a suite from words such as "a+" for a pass and "a-" for a failure.
func testcases(words string) string {
	var xml strings.Builder
	for word := range strings.FieldsSeq(words) {
		inner := ""
		if strings.HasSuffix(word, "-") {
			inner = "<failure/>"
		}
		fmt.Fprintf(&xml, "<testcase name=%q>%s</testcase>", strings.Trim(word, "+-"), inner)
	}
	return "<testsuite name='s'>" + xml.String() + "</testsuite>"
}

func TestRetriesAreOneTestAndNamesakesAreNot(t *testing.T) {
	for _, c := range []struct {
		files string // separated by "|"
		exit  int
		want  string
	}{
		{"a- a- a-", 1, "s: a failed"},
		{"a- b+ a+", 0, "s: a flaky; s: b passed"},
		{"a- a+ a+", 0, "s: a flaky"},
		{"a- a+ b- b-", 1, "s: a flaky; s: b failed"},
		{"a+ a+", 0, "s: a passed; s: a #2 passed"},
		{"a+ a-", 1, "s: a passed; s: a #2 failed"},
		{"a+ a- a-", 1, "s: a passed; s: a #2 failed"},
		{"a- a+", 1, "s: a failed; s: a #2 passed"},
		{"a- a+ b-", 1, "s: a failed; s: a #2 passed; s: b failed"},
		{"a- b+ | a+", 1, "s: b passed; s (cli): a failed; s (web): a passed"},
		{"a- a- | a- a+", 1, "s (cli): a failed; s (web): a flaky"},
	} {
		j := NewJUnit(here)
		for i, file := range strings.Split(c.files, "|") {
			if err := j.ReadFile(strings.NewReader(testcases(file)), Source{Label: []string{"cli", "web"}[i]}); err != nil {
				t.Fatal(err)
			}
		}
		if got := summary(j.Report(c.exit)); got != c.want {
			t.Errorf("%s, exit %d:\ngot  %s\nwant %s", c.files, c.exit, got, c.want)
		}
	}
}

func TestAJUnitFileReadsTheSameInEveryEncoding(t *testing.T) {
	for _, c := range []struct {
		declared string
		actual   encoding.Encoding
	}{
		{"UTF-8", unicode.UTF8BOM},
		{"utf-16", unicode.UTF8},
		{"UTF-16", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)},
		{"UTF-8", unicode.UTF16(unicode.BigEndian, unicode.UseBOM)},
		{"UTF-16LE", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
		{"UTF-16BE", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
		{"ISO-8859-1", charmap.ISO8859_1},
	} {
		file, err := c.actual.NewEncoder().Bytes(fmt.Appendf(nil, "<?xml version='1.0' encoding=%q?>\r\n%s", c.declared, testcases("größe+")))
		if err != nil {
			t.Fatal(err)
		}
		j := NewJUnit(here)
		err = j.ReadFile(bytes.NewReader(file), Source{})
		if got := summary(j.Report(0)); err != nil || got != "s: größe passed" {
			t.Errorf("%s declared as %s: %s, %v", c.actual, c.declared, got, err)
		}
	}
}

func TestAJUnitFileThatCannotBeReadGivesTheCause(t *testing.T) {
	for file, want := range map[string]string{
		"":                                      "it is empty, or holds no XML",
		`{"tests": []}`:                         "it is empty, or holds no XML",
		"<?xml version='1.0'?>\n<coverage/>":    "it is not JUnit XML: it starts with <coverage>, not <testsuites> or <testsuite>",
		"<?xml version='1.0' encoding='x'?>":    "its encoding x is not known; write it as UTF-8",
		"<testsuite name='s":                    "it is cut short, inside a tag",
		"<testsuite><testcase name='a'/>":       "it is cut short, inside <testsuite>",
		"<testsuite><testcase></testsuite>":     "it is not well-formed XML: <testcase> is closed by </testsuite>",
		`<testsuite><testcase name="a "b" c"/>`: "it is not well-formed XML: the attributes of <testcase> cannot be read",
		strings.Repeat("<testsuite>", 300):      "it is not well-formed XML: more than 256 elements are open",
	} {
		if err := NewJUnit(here).ReadFile(strings.NewReader(file), Source{}); fmt.Sprint(err) != want {
			t.Errorf("%.60q:\ngot  %v\nwant %s", file, err, want)
		}
	}
}
