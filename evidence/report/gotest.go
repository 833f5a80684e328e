package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lazy"
)

// maxOpenOutputs is how many unfinished tests and packages have their output kept at once.
const maxOpenOutputs = 1000

// GoTest reads the stream of "go test -json", which may be mixed with other text.
type GoTest struct {
	Lines
	// Stderr is for the command's standard error, which has the compiler's words before Go 1.24.
	Stderr Log

	text    io.Writer
	place   Place
	pkgDir  func(importPath string) string
	report  *Report
	names   GoNames
	outputs map[ID]*Log
	running map[string]map[string]*runningTest // by package and name
	events  int
	// held is the size of the names in running, with an allowance for each entry.
	held int
	// failed holds the failures in each package's current process, and says of each whether it was a crash.
	failed map[string]map[string]bool
}

// entrySize is about what a running test takes beside its name.
const entrySize = 64

// A runningTest has started and not ended.
type runningTest struct {
	resumed int // the number of the event that last set it going, or 0 while it is paused
	// exited is set when its package's closing line came in place of its own.
	exited bool
}

// NewGoTest returns a reader of a go command that ran at place. It passes the
// stream on to text as "go test -v" would have printed it. pkgDir gives a
// package's directory in the repository.
func NewGoTest(text io.Writer, place Place, pkgDir func(importPath string) string) *GoTest {
	g := &GoTest{text: text, place: place, pkgDir: pkgDir, Stderr: Log{Limit: maxTestOutput},
		outputs: map[ID]*Log{}, running: map[string]map[string]*runningTest{}, failed: map[string]map[string]bool{}}
	g.Each = g.line
	return g
}

type goEvent struct {
	Action, Package, Test, Output string
	ImportPath, FailedBuild       string
}

func (g *GoTest) line(line []byte) {
	var e goEvent
	if !bytes.HasPrefix(line, []byte(`{"`)) || json.Unmarshal(line, &e) != nil || e.Action == "" {
		_, _ = g.text.Write(append(line, '\n'))
		return
	}
	if g.report == nil {
		g.report = &Report{}
	}
	_, _ = io.WriteString(g.text, e.Output)
	if strings.HasPrefix(e.Test, "Benchmark") {
		// One that succeeds gets no result, so benchmarks count as part of their package.
		e.Test = ""
		if e.Action != "output" {
			return
		}
	}
	id := ID{Clip(e.Package, maxName), Clip(g.names.Of(e.Package, e.Action, e.Test), maxName)}
	test := cmp.Or(g.running[id.Suite][id.Name], &runningTest{})
	switch e.Action {
	case "build-output":
		g.keep(ID{Suite: "build " + Clip(e.ImportPath, maxName)}, e.Output)
	case "output":
		test.exited = strings.HasPrefix(e.Output, "ok  \t"+e.Package+"\t")
		g.keep(id, e.Output)
	case "run", "cont":
		g.start(id)
	case "pause":
		test.resumed = 0
	case "pass":
		// If the process exits 0 in mid-test, the go command books the package's pass to that test.
		if test.exited {
			id.Name = ""
		}
		g.end(id, evidence.Passed, "")
	case "skip":
		g.end(id, evidence.Skipped, "")
	case "fail":
		g.end(id, evidence.Failed, e.FailedBuild)
	}
}

var (
	goFraming     = lazy.Compile(`^(=== (RUN|PAUSE|CONT|NAME)|\s*--- (PASS|FAIL|SKIP):|(PASS|FAIL)\s|ok  \t|coverage: )`)
	goBuildFailed = lazy.Compile(`(?m)^FAIL\t\S+ \[(build|setup) failed\]`)
)

func (g *GoTest) keep(id ID, output string) {
	if goFraming.MatchString(output[:min(len(output), maxName)]) && !goBuildFailed.MatchString(output) {
		return
	}
	log := g.outputs[id]
	switch {
	case log == nil && len(g.outputs) >= maxOpenOutputs:
		return
	case log == nil:
		log = &Log{Limit: maxTestOutput}
	case strings.HasPrefix(output, "panic: ") || strings.HasPrefix(output, "fatal error: "):
		// A crash must not be lost between a long log and a long stack trace.
		log, output = &Log{Limit: maxTestOutput}, Clip(log.String(), maxTestOutput/4)+output
	}
	g.outputs[id] = log
	_, _ = io.WriteString(log, output)
}

func (g *GoTest) output(id ID) string {
	if log := g.outputs[id]; log != nil {
		return log.String()
	}
	return ""
}

func (g *GoTest) start(id ID) {
	if g.running[id.Suite] == nil && len(g.running) < maxOpenOutputs {
		g.running[id.Suite] = map[string]*runningTest{}
	}
	if tests := g.running[id.Suite]; tests != nil && (tests[id.Name] != nil || g.held < maxAllText/2) {
		g.events++
		if tests[id.Name] == nil {
			g.held += len(id.Name) + entrySize
		}
		tests[id.Name] = &runningTest{resumed: g.events}
	}
}

func (g *GoTest) forget(id ID) {
	if g.running[id.Suite][id.Name] != nil {
		g.held -= len(id.Name) + entrySize
		delete(g.running[id.Suite], id.Name)
	}
}

// add notes a result. A pass is a retry if the test failed in an earlier process.
// Within one process, as with -count, every run of a test has to pass.
func (g *GoTest) add(id ID, t Test) {
	earlier := g.report.Get(id)
	_, failedHere := g.failed[id.Suite][id.Name]
	if t.Status == evidence.Passed && earlier.Status == evidence.Failed && !failedHere {
		g.report.Tests[id] = earlier.passedOnRetry()
		return
	}
	g.report.Add(id, t)
	if t.Status != evidence.Failed || g.report.Overflow {
		return
	}
	if g.failed[id.Suite] == nil {
		g.failed[id.Suite] = map[string]bool{}
	}
	g.failed[id.Suite][id.Name] = t.Crashed
}

func (g *GoTest) end(id ID, status evidence.Status, failedBuild string) {
	output := g.output(id)
	delete(g.outputs, id)
	switch {
	case id.Name != "":
		g.forget(id)
		g.add(id, g.explain(id, status, output))
	case failedBuild != "":
		g.report.Add(id, g.unloadable(g.output(ID{Suite: "build " + Clip(failedBuild, maxName)})))
	case goBuildFailed.MatchString(output): // before Go 1.24
		g.report.Add(id, g.unloadable(output))
	default:
		g.endPackage(id.Suite, status, output)
	}
}

// endPackage accounts for a process that ended while tests were running, or that failed outside any test.
func (g *GoTest) endPackage(pkg string, status evidence.Status, output string) {
	running := g.running[pkg]
	failed := len(g.failed[pkg]) > 0
	crashed := status == evidence.Failed && slices.Contains(slices.Collect(maps.Values(g.failed[pkg])), true)
	last := ""
	for _, name := range slices.Sorted(maps.Keys(running)) {
		if last == "" || running[name].resumed > running[last].resumed {
			last = name
		}
	}
	for name := range running {
		id := ID{pkg, name}
		if name == last && !crashed {
			t := g.explain(id, evidence.Failed, g.output(id)+output)
			t.Crashed, t.Message = true, cmp.Or(t.Message, "the test process ended during this test")
			g.add(id, t)
			failed = true
		}
		g.forget(id)
		delete(g.outputs, id)
	}
	if status == evidence.Failed && !failed {
		t := g.explain(ID{Suite: pkg}, status, output)
		t.Message = cmp.Or(t.Message, "the package failed outside its tests")
		g.report.Add(ID{Suite: pkg}, t)
	}
	delete(g.running, pkg)
	delete(g.failed, pkg)
}

// Report ends the stream. It returns nil if the stream held no event.
func (g *GoTest) Report() *Report {
	g.Flush()
	for _, pkg := range slices.Sorted(maps.Keys(g.running)) {
		g.endPackage(pkg, evidence.Failed, "")
	}
	g.explainOldBuilds()
	dropIntendedFailures(g.report)
	sumUpSubtests(g.report)
	return g.report
}

// explainOldBuilds gives each package that did not build, for no stated reason, its own part of Stderr, or else all of it.
func (g *GoTest) explainOldBuilds() {
	said := g.Stderr.String()
	parts := strings.Split("\n"+said, "\n# ")
	for _, id := range g.report.With(evidence.Failed) {
		t := g.report.Get(id)
		if !t.Unloadable || t.File != "" {
			continue
		}
		own := slices.IndexFunc(parts, func(part string) bool {
			heading, _, _ := strings.Cut(part, "\n")
			pkg, _, _ := strings.Cut(heading, " ")
			return strings.TrimSuffix(pkg, "_test") == id.Suite
		})
		words := said
		if own >= 0 {
			words = "# " + parts[own] + "\n"
		}
		g.report.Tests[id] = g.report.budget.keepTest(g.unloadable(words + t.Output))
	}
}

// dropIntendedFailures takes out what failed within a test that passed. A subtest
// would have failed it too, so these were run apart, in order to see them fail.
func dropIntendedFailures(r *Report) {
	for _, id := range r.With(evidence.Failed) {
		name, _, _ := strings.Cut(id.Name, "/")
		top := r.Tests[ID{id.Suite, name}]
		if top.Status == evidence.Passed && !top.Flaky && !r.Tests[id].Crashed {
			delete(r.Tests, id)
		}
	}
}

// sumUpSubtests marks the tests that say nothing beyond their subtests. A
// parent passes even if all of its subtests skip, so that is turned into a skip.
func sumUpSubtests(r *Report) {
	worst := map[ID]Test{}
	for _, id := range slices.Backward(r.sorted()) {
		t := r.Tests[id]
		// The go command books a subtest's panic to the test at the top.
		top, _, _ := strings.Cut(id.Name, "/")
		if crash := r.Tests[ID{id.Suite, top}]; crash.Crashed && t.Status == evidence.Failed && t.Output == "" {
			t = crash
			r.Tests[id] = t
		}
		if child, isParent := worst[id]; isParent {
			faultless := t.Status != evidence.Failed && !t.Flaky
			inherited := child.gravity() >= t.gravity() && (t.Output == "" || t.Crashed)
			t.Group = faultless || inherited
			if t.Status == evidence.Passed && child.Status == evidence.Skipped {
				t.Status, t.Message = child.Status, child.Message
			}
			if t.Group && t.Status == evidence.Failed {
				t.File, t.Line, t.Message = child.File, child.Line, child.Message
			}
			r.Tests[id] = t
		}
		for i := range len(id.Name) {
			if id.Name[i] != '/' {
				continue
			}
			parent := ID{id.Suite, id.Name[:i]}
			if _, listed := r.Tests[parent]; listed && t.gravity() >= worst[parent].gravity() {
				worst[parent] = t
			}
		}
	}
}

func (g *GoTest) unloadable(output string) Test {
	t := Test{Status: evidence.Failed, Unloadable: true, Output: output, Message: "does not compile"}
	for line := range strings.Lines(output) {
		if d, ok := g.place.Diagnostic(line); ok {
			t.File, t.Line, t.Message = d.File, d.Line, d.Message
			break
		}
	}
	return t
}

var (
	goLogEntry  = lazy.Compile(`(?m)^ {4,}([^\s:]+\.go):(\d+): ?(.*(?:\n {8}.*)*)`)
	goCrash     = lazy.Compile(`(?m)^(panic: |fatal error: ).*`)
	goStack     = lazy.Compile(`(?m)^(goroutine \d+ |runtime stack:)|\[recovered`)
	goComplaint = lazy.Compile(`(?i)\b(got|want|wanted|expected|unexpected|should|mismatch|Error Trace)\b`)
	goFrame     = lazy.Compile(`(?m)^\t(/.*\.go):(\d+)`)
	goTrace     = lazy.Compile(`(?s)Error Trace:.*?Error:|\s+(Diff|Test): .*|\s+Diff:\n.*`)
	goAdvice    = lazy.Compile(`\s+\[recovered.*`)
)

// explain finds the place and the reason in a test's output.
func (g *GoTest) explain(id ID, status evidence.Status, output string) Test {
	t := Test{Status: status, Output: output, Message: output}
	if status == evidence.Passed {
		return Test{Status: status}
	}
	if crash := goCrash.FindString(output); crash != "" && status == evidence.Failed && goStack.MatchString(output) {
		t.Crashed, t.Message = true, goAdvice.ReplaceAllString(crash, "")
		for _, m := range goFrame.FindAllStringSubmatch(output, -1) {
			if file := g.place.Rel(m[1]); !path.IsAbs(file) {
				t.File = file
				t.Line, _ = strconv.Atoi(m[2])
				break
			}
		}
	} else if entries := goLogEntry.FindAllStringSubmatch(output, -1); entries != nil {
		// t.Log and t.Error print alike. Take the first entry that reads like an assertion, or else the last.
		m := entries[len(entries)-1]
		if i := slices.IndexFunc(entries, func(m []string) bool { return goComplaint.MatchString(m[3]) }); i >= 0 && status == evidence.Failed {
			m = entries[i]
		}
		t.File, t.Message = path.Join(g.pkgDir(id.Suite), m[1]), goTrace.ReplaceAllString(m[3], "")
		t.Line, _ = strconv.Atoi(m[2])
		if path.IsAbs(m[1]) { // -fullpath
			t.File = g.place.Rel(m[1])
		}
	}
	return t
}
