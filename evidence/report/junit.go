package report

import (
	"bytes"
	"cmp"
	"html"
	"path"
	"strconv"
	"strings"

	"autonom/evidence"
)

// maxDepth is how many levels of nested suites or subtests count in a test's name.
const maxDepth = 32

// JUnit reads JUnit XML. The stream may hold several documents, and other text between them.
//
// A test's suite is its file, or else its class, or else the suite that it is in.
type JUnit struct {
	place   Place
	xml     xmlScanner
	outside []byte // the start of the current line, between documents
	midLine bool   // outside cannot start a document

	report  Report
	repeats repeats
	whole   bool // a document was read to its end
	depth   int  // of open suites
	suites  []junitSuite
	test    *junitCase
	capture bool // text belongs to the test's output
}

type junitSuite struct{ name, file string }

type junitCase struct {
	Test
	id       ID
	expected bool // to fail
	output   Log
}

// NewJUnit returns a reader of what a runner wrote at place.
func NewJUnit(place Place) *JUnit {
	j := &JUnit{place: place}
	j.xml.tag, j.xml.text = j.tag, j.text
	return j
}

func (j *JUnit) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if j.depth > 0 || j.xml.until != "" {
			rest = j.xml.step(rest)
		} else {
			rest = j.seek(rest)
		}
	}
	return len(p), nil
}

// seek passes over other text. A document starts a line, or follows its prolog or another document.
func (j *JUnit) seek(p []byte) (rest []byte) {
	if j.midLine {
		_, rest, found := bytes.Cut(p, []byte("\n"))
		j.midLine = !found
		return rest
	}
	j.outside = append(j.outside, p[0])
	start, opens := string(j.outside), false
	for _, opener := range []string{"<testsuite", "<?xml", "\ufeff"} {
		if opens = opens || strings.HasPrefix(opener, start); opener == start {
			j.outside = j.outside[:0]
			_, _ = j.xml.Write([]byte(start))
		}
	}
	if !opens {
		j.outside, j.midLine = j.outside[:0], p[0] != '\n' && strings.TrimSpace(start) != ""
	}
	return p[1:]
}

func (j *JUnit) tag(content string) {
	content, empty := strings.CutSuffix(content, "/")
	name, attributes := splitTag(content)
	if closed, ok := strings.CutPrefix(name, "/"); ok {
		j.close(closed)
	} else if j.open(name, attributes); empty {
		j.close(name)
	}
}

func (j *JUnit) open(name, attributes string) {
	switch name {
	case "testsuites", "testsuite":
		if j.depth++; j.depth <= maxDepth {
			var s junitSuite
			if name == "testsuite" {
				a := attributesOf(attributes)
				s = junitSuite{Clip(a["name"], maxName), a["file"]}
			}
			j.suites = append(j.suites, s)
		}
	case "testcase":
		j.start(attributesOf(attributes))
	case "failure", "error":
		a := attributesOf(attributes)
		if j.test == nil {
			j.report.Add(j.identify(nil), Test{Status: evidence.Failed, Message: cmp.Or(a["message"], "the suite failed outside its tests")})
			return
		}
		if j.capture = true; j.test.Status != evidence.Failed && !j.test.expected {
			j.test.Status, j.test.Message = evidence.Failed, a["message"]
		}
		if a["message"] == "collection failure" { // pytest's word for a module that does not load
			j.test.id, j.test.Unloadable = ID{Suite: j.test.id.Name}, true
		}
	case "skipped":
		if a := attributesOf(attributes); j.test != nil && (j.test.Status != evidence.Failed || a["type"] == "todo") {
			j.test.Status, j.test.Message, j.test.expected = evidence.Skipped, a["message"], a["type"] == "todo"
		}
	}
}

func (j *JUnit) start(a map[string]string) {
	j.test = &junitCase{id: j.identify(a), Test: Test{Status: evidence.Passed}, output: Log{Limit: maxTestOutput}}
	if a["file"] != "" {
		j.test.File = j.test.id.Suite
		j.test.Line, _ = strconv.Atoi(a["line"])
	}
	switch strings.ToLower(a["status"]) {
	case "notrun", "disabled", "skipped", "pending", "untested", "undefined":
		j.test.Status = evidence.Skipped
	case "fail", "failed", "error":
		j.test.Status = evidence.Failed
	}
}

// identify names a testcase with these attributes or, without any, the open suite.
func (j *JUnit) identify(a map[string]string) ID {
	var names []string
	file, class := "", a["classname"]
	for _, s := range j.suites {
		if file = cmp.Or(s.file, file); s.name != "" {
			names = append(names, s.name)
		}
	}
	if class != "" && (class != "test" || len(names) == 1 && names[0] == class) { // Node calls every class "test"
		names = []string{class}
	}
	id := ID{Suite: path.Join(j.place.Dir, "JUnit")}
	if file = cmp.Or(a["file"], file); file != "" {
		id.Suite = j.place.Rel(file)
	} else if len(names) > 0 {
		id.Suite, names = names[0], names[1:]
	}
	if a != nil {
		if len(names) == 1 && strings.HasPrefix(a["name"], names[0]) {
			names = nil
		}
		id.Name = strings.Join(append(names, cmp.Or(a["name"], "test")), " > ")
	}
	return id
}

func (j *JUnit) text(piece []byte, raw bool) {
	if !j.capture || j.test == nil {
		return
	}
	if raw { // all of it is unescaped in the end
		piece = bytes.ReplaceAll(piece, []byte("&"), []byte("&amp;"))
	}
	_, _ = j.test.output.Write(piece)
}

func (j *JUnit) close(name string) {
	switch name {
	case "testsuites", "testsuite":
		j.depth = max(j.depth-1, 0)
		if j.suites = j.suites[:min(j.depth, len(j.suites))]; j.depth == 0 {
			j.whole = true
		}
	case "failure", "error":
		j.capture = false
	case "testcase":
		if t := j.test; t != nil {
			t.Output = strings.TrimSpace(html.UnescapeString(t.output.String()))
			first, _, _ := strings.Cut(t.Output, "\n")
			t.Message = cmp.Or(t.Message, first)
			j.report.Add(j.repeats.apart(&j.report, t.id), t.Test)
		}
		j.test, j.capture = nil, false
	}
}

// Report ends the stream. It returns nil if the stream held no document.
func (j *JUnit) Report() *Report {
	if j.depth > 0 && (j.whole || j.test != nil || len(j.report.Tests) > 0) {
		j.report.Add(j.identify(nil), Test{Status: evidence.Failed, Message: "the JUnit report is cut short"})
	}
	if !j.whole && len(j.report.Tests) == 0 {
		return nil
	}
	return &j.report
}

// repeats counts the tests that share a name.
type repeats map[ID]int

// apart numbers the second and later tests of one name, so that the loss of one shows.
func (seen *repeats) apart(r *Report, id ID) ID {
	id = ID{Clip(id.Suite, maxName), Clip(id.Name, maxName)}
	if _, taken := r.Tests[id]; !taken || id.Name == "" || r.Overflow {
		return id
	}
	if *seen == nil {
		*seen = repeats{}
	}
	id = ID{strings.Clone(id.Suite), strings.Clone(id.Name)}
	(*seen)[id]++
	id.Name += " #" + strconv.Itoa((*seen)[id]+1)
	return id
}
