package region

// This file tells when test code in Rust or Java gains whole tests that can affect no other.

import (
	"path"
	"slices"
	"strings"

	"autonom/evidence/lazy"
)

var (
	// testHead matches a test function up to its body.
	testHead = lazy.Compile(`^(?:#\[(?:\w+::)*test\]|@Test\b(?:\([^(){}]*\))?)\s*(?:#\[should_panic[^\]]*\]\s*|@DisplayName\(\s*\)\s*)*` +
		`(?:(?:pub|async|public|final)\s+)*(?:fn|void)\s+(\w+)\s*\(\s*\)[^{};]*\{`)
	// declaration matches a statement that makes a variable, and gives its name.
	declaration = lazy.Compile(`^(?:let (?:mut )?\W*(\w+)|(?:for|try) ?\(?[^=:]*?(\w+) *(?:[=:]|\bin\b)|\w[\w.]*(?:<[^=]*>)?(?:\[\])* +(?:[\w.<>\[\]]+ +)?(\w+) *=)`)
	// harmless matches a statement that only checks or catches, or the rest of one that braces have cut.
	harmless  = lazy.Compile(`^(?:(?:\w+[.:]+)*(?:assert|fail\b|panic!|Ok\(\(\)\))|(?:try|catch \(.*\))$|[),.]|$)`)
	firstWord = lazy.Compile(`^\w+`)
	// shared matches the usual ways to state that outlives a test.
	shared = lazy.Compile(`\b(?:unsafe|static|impl|env|fs|Files?\w*|Command|ProcessBuilder|System|setDefault|mockStatic|getInstance|` +
		`lock|write|store|swap|fetch_\w+|\w*init\w*|set\w*)\b`)
)

// OnlyAddsTests reports whether the statements of a file gain only test functions, each of which keeps to its own variables.
func OnlyAddsTests(name string, old, now []Statement) bool {
	if ext := path.Ext(name); ext != ".rs" && ext != ".java" {
		return false
	}
	before, after := texts(old), texts(now)
	oldText := strings.Join(before, "\n")
	betweenItems := true
	for len(after) > 0 {
		next := pastRemarks(after)
		if n := newTest(next, oldText); n > 0 && betweenItems {
			before, after = pastRemarks(before), pastRemarks(next[n:])
			continue
		}
		if len(before) == 0 || before[0] != after[0] {
			return false
		}
		if code := strings.TrimSpace(codeOf(before[0])[0]); code != "" {
			betweenItems = strings.ContainsAny(code[len(code)-1:], "{};")
		}
		before, after = before[1:], after[1:]
	}
	return len(before) == 0
}

func texts(statements []Statement) (lines []string) {
	for _, s := range statements {
		lines = append(lines, s.Text)
	}
	return lines
}

// pastRemarks drops the first lines, as long as they are blank or a comment.
func pastRemarks(lines []string) []string {
	for len(lines) > 0 && (lines[0] == "" || strings.HasPrefix(lines[0], "//")) {
		lines = lines[1:]
	}
	return lines
}

// maxTestLines bounds the search for the end of a test.
const maxTestLines = 200

// newTest counts the lines of the test that comes first, if it is contained and the old text lacks its name. Otherwise it gives 0.
func newTest(lines []string, oldText string) int {
	isMarked := len(lines) > 0 && (strings.HasPrefix(lines[0], "@Test") || testAttribute.MatchString(lines[0]))
	if !isMarked {
		return 0
	}
	code := codeOf(strings.Join(lines[:min(len(lines), maxTestLines)], "\n"))
	n := itemEnd(code, 0)
	test := strings.Join(code[:n], " ")
	head := testHead.FindStringSubmatch(test)
	if head == nil || mentions(oldText, head[1]) {
		return 0
	}
	body, closed := strings.CutSuffix(strings.TrimSpace(test[len(head[0]):]), "}")
	if !closed || !balanced(body) || !contained(body) {
		return 0
	}
	return n
}

func mentions(text, name string) bool {
	return strings.Contains(text, name+"(") || strings.Contains(text, name+" ")
}

// balanced reports whether code closes the braces that it opens, and no others.
func balanced(code string) bool {
	depth := 0
	for _, c := range code {
		switch {
		case c == '{':
			depth++
		case c == '}' && depth == 0:
			return false
		case c == '}':
			depth--
		}
	}
	return depth == 0
}

// contained reports whether each statement of a body declares a variable, works on one, or checks something.
func contained(body string) bool {
	var own []string
	for statement := range strings.FieldsFuncSeq(body, func(c rune) bool { return c == ';' || c == '{' || c == '}' }) {
		statement = strings.TrimSpace(statement)
		if declared := declaration.FindStringSubmatch(statement); declared != nil {
			own = append(own, strings.Join(declared[1:], ""))
		} else if !harmless.MatchString(statement) && !slices.Contains(own, firstWord.FindString(statement)) {
			return false
		}
	}
	return !shared.MatchString(body)
}
