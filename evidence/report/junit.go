package report

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"html"
	"io"
	"path"
	"strconv"
	"strings"

	"autonom/evidence"
)

const (
	// maxDepth is how many levels of nested suites or subtests count in a test's name.
	maxDepth = 32
	// maxElements is how many XML elements may be open at once.
	maxElements = 256
)

// ErrNotJUnit is the fault of a file that holds another kind of XML, and ErrNoXML of one that holds none.
var (
	ErrNotJUnit = errors.New("it is not JUnit XML")
	ErrNoXML    = errors.New("it is empty, or holds no XML")
)

// JUnit reads the JUnit XML of one run, from files or as a stream.
// Either may hold several documents, and other text between them.
//
// A test's suite is its file, or else its class, or else the suite that it is in.
type JUnit struct {
	place     Place
	results   junitResults
	documents int // that were read to their end
	stream    *junitParser
}

// A Source tells the tests of one file from those of another.
type Source struct {
	// Module is the directory of the project that wrote the file, if that is known. It is put before each class.
	Module string
	// Label is put after the suite of a test that another file has too.
	Label string
}

// NewJUnit returns a reader of what a runner wrote at place.
func NewJUnit(place Place) *JUnit {
	j := &JUnit{place: place}
	j.stream = j.parser(Source{})
	return j
}

func (j *JUnit) parser(source Source) *junitParser {
	p := &junitParser{JUnit: j, source: source}
	p.xml.tag, p.xml.text = p.tag, p.text
	return p
}

// Write reads a piece of a command's output.
func (j *JUnit) Write(p []byte) (int, error) { return j.stream.Write(p) }

// Err says why a report in the output could not be read. Text that only starts like one is no fault.
func (j *JUnit) Err() error {
	if !j.stream.hasTests {
		return nil
	}
	return j.stream.err()
}

// ReadFile reads one report. The error gives the cause, and leaves it to the caller to name the file.
func (j *JUnit) ReadFile(file io.Reader, source Source) error {
	text, err := decodeXML(file)
	if err != nil {
		return err
	}
	p, before := j.parser(source), j.documents
	p.wholeFile = true
	_, err = io.Copy(p, text)
	err = cmp.Or(err, p.err())
	switch {
	case err != nil || j.documents > before:
		return err
	case p.otherRoot != "":
		return fmt.Errorf("%w: it starts with <%s>, not <testsuites> or <testsuite>", ErrNotJUnit, p.otherRoot)
	}
	return ErrNoXML
}

// Report returns the tests of a command that ended with the given exit code, or nil if it left no document.
func (j *JUnit) Report(exit int) *Report {
	if j.documents == 0 && len(j.results.all) == 0 {
		return nil
	}
	return j.results.report(exit)
}

// A junitParser reads one file or stream.
type junitParser struct {
	*JUnit
	source    Source
	wholeFile bool
	xml       xmlScanner
	fault     error
	hasTests  bool // the current document has begun a testcase

	// Between documents:
	opening   []byte // the start of what may be a tag
	midLine   bool   // no document can start here
	otherRoot string

	document *junitDocument
	open     []junitElement
	test     *junitCase
	capture  bool // text belongs to the test's output
}

// A junitElement is an open element. Only a testsuite has a title and a file.
type junitElement struct{ name, title, file string }

type junitCase struct {
	Test
	id       ID
	expected bool // to fail
	output   Log
}

func (p *junitParser) err() error {
	if p.fault == nil && len(p.open) > 0 {
		return fmt.Errorf("it is cut short, inside <%s>", p.open[len(p.open)-1].name)
	}
	if p.fault == nil && p.xml.until != "" && p.wholeFile {
		return errors.New("it is cut short, inside a tag")
	}
	return p.fault
}

func (p *junitParser) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0 && p.fault == nil; {
		if len(p.open) > 0 || p.xml.until != "" {
			rest = p.xml.step(rest)
		} else {
			rest = p.seek(rest)
		}
	}
	return len(data), nil
}

// seek passes over other text. A document starts a line, or follows its prolog or another document.
func (p *junitParser) seek(data []byte) (rest []byte) {
	const longestName = 64
	c := data[0]
	switch {
	case p.midLine:
		_, rest, found := bytes.Cut(data, []byte("\n"))
		p.midLine = !found
		return rest
	case len(p.opening) == 0 && c != '<':
		p.midLine = strings.IndexByte(" \t\r\n]>\ufeff", c) < 0 // "]>" ends a DOCTYPE
		return data[1:]
	case strings.IndexByte(" \t\r\n/>!?", c) < 0 && len(p.opening) < longestName:
		p.opening = append(p.opening, c)
		return data[1:]
	}
	name, _ := splitTag(string(p.opening[1:]))
	prolog := name == "" && (c == '!' || c == '?')
	if prolog || name == "testsuites" || name == "testsuite" {
		p.xml.until, p.xml.content = ">", append(p.xml.content[:0], p.opening[1:]...)
	} else {
		p.otherRoot, p.midLine = cmp.Or(p.otherRoot, name), true
	}
	p.opening = p.opening[:0]
	return data
}

// malformed ends the reading, unless what looked like a document may be other text of a stream.
func (p *junitParser) malformed(format string, args ...any) {
	if p.wholeFile || p.hasTests {
		p.fault = fmt.Errorf("it is not well-formed XML: "+format, args...)
	}
	p.open = nil
}

func (p *junitParser) tag(content string) {
	content, closes := strings.CutPrefix(content, "/")
	content, empty := strings.CutSuffix(content, "/")
	name, text := splitTag(content)
	name = strings.Clone(oneLine(name))
	attributes, wellFormed := attributesOf(text)
	switch {
	case !wellFormed && len(content) < maxTag-1:
		p.malformed("the attributes of <%s> cannot be read", name)
	case closes:
		p.close(name)
	case len(p.open) == maxElements:
		p.malformed("more than %d elements are open", maxElements)
	default:
		p.enter(name, attributes)
		if empty {
			p.close(name)
		}
	}
}

func (p *junitParser) enter(name string, a map[string]string) {
	if len(p.open) == 0 {
		p.document, p.hasTests = &junitDocument{label: p.source.Label}, false
	}
	element := junitElement{name: name}
	switch {
	case name == "testsuites" || name == "testsuite":
		p.document.pytest = p.document.pytest || a["name"] == "pytest" || a["name"] == "pytest tests"
		if name == "testsuite" && len(p.open) < maxDepth {
			element.title, element.file = Clip(a["name"], maxName), a["file"]
		}
	case name == "testcase":
		p.start(a)
	case p.test != nil:
		p.outcome(name, a)
	case name == "failure" || name == "error":
		message := cmp.Or(a["message"], "the suite failed outside its tests")
		p.results.add(p.document, p.identify(nil), Test{Status: evidence.Failed, Message: message})
	}
	p.open = append(p.open, element)
}

func (p *junitParser) start(a map[string]string) {
	p.hasTests = true
	p.test = &junitCase{id: p.identify(a), Test: Test{Status: evidence.Passed}, output: Log{Limit: maxTestOutput}}
	if a["file"] != "" {
		p.test.File = p.test.id.Suite
		p.test.Line, _ = strconv.Atoi(a["line"])
	}
	switch strings.ToLower(a["status"]) {
	case "notrun", "disabled", "skipped", "pending", "untested", "undefined":
		p.test.Status = evidence.Skipped
	case "fail", "failed", "error":
		p.test.Status = evidence.Failed
	}
}

// outcome reads an element inside a testcase.
func (p *junitParser) outcome(name string, a map[string]string) {
	t := p.test
	switch name {
	case "failure", "error", "rerunFailure", "rerunError":
		p.capture = !strings.HasPrefix(name, "rerun") // those repeat the failure
		if t.Status != evidence.Failed && !t.expected {
			t.Status, t.Message = evidence.Failed, a["message"]
		}
		if a["message"] == "collection failure" { // pytest's word for a module that does not load
			t.id, t.Unloadable = ID{Suite: t.id.Name}, true
		}
	case "flakyFailure", "flakyError":
		t.Flaky, t.Message = true, cmp.Or(t.Message, a["message"])
	case "skipped":
		todo := a["type"] == "todo"
		if t.Status != evidence.Failed || todo {
			t.Status, t.Message, t.expected = evidence.Skipped, a["message"], todo
		}
	}
}

// identify names a testcase with these attributes or, without any, the open suite.
func (p *junitParser) identify(a map[string]string) ID {
	var names []string
	file, class := "", a["classname"]
	for _, element := range p.open {
		file = cmp.Or(element.file, file)
		if element.title != "" && element.title != element.file {
			names = append(names, element.title)
		}
	}
	if class != "" && (class != "test" || len(names) == 1 && names[0] == class) { // Node calls every class "test"
		names = []string{class}
	}
	file = cmp.Or(a["file"], file)
	id := ID{Suite: path.Join(p.place.Dir, "JUnit")}
	if file != "" {
		id.Suite = p.place.Rel(file)
	} else if len(names) > 0 {
		id.Suite, names = names[0], names[1:]
	}
	if file == "" && p.source.Module != "" {
		id.Suite = p.source.Module + "/" + id.Suite
	}
	if a != nil {
		if len(names) == 1 && strings.HasPrefix(a["name"], names[0]) {
			names = nil
		}
		id.Name = strings.Join(append(names, cmp.Or(a["name"], "test")), " > ")
	}
	return id
}

func (p *junitParser) text(piece []byte, raw bool) {
	if !p.capture {
		return
	}
	if raw { // all of it is unescaped in the end
		piece = bytes.ReplaceAll(piece, []byte("&"), []byte("&amp;"))
	}
	_, _ = p.test.output.Write(piece)
}

func (p *junitParser) close(name string) {
	last := len(p.open) - 1
	if p.open[last].name != name {
		p.malformed("<%s> is closed by </%s>", p.open[last].name, name)
		return
	}
	p.open = p.open[:last]
	switch t := p.test; {
	case last == 0:
		p.documents++
		p.hasTests = false
	case name == "failure" || name == "error":
		p.capture = false
	case name == "testcase" && t != nil:
		t.Output = strings.TrimSpace(html.UnescapeString(t.output.String()))
		first, _, _ := strings.Cut(t.Output, "\n")
		t.Message = cmp.Or(t.Message, first)
		t.Flaky = t.Flaky && t.Status == evidence.Passed
		p.results.add(p.document, t.id, t.Test)
		p.test, p.capture = nil, false
	}
}
