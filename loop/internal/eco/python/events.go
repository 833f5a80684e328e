package python

import (
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/report"
)

const (
	// maxRuns is how many pytest processes of one check are followed.
	maxRuns = 10_000
	// maxUnloadableDirs is how many directories that failed to load are traced to their test files.
	maxUnloadableDirs = 100
)

// An event is a line from the plugin.
type event struct {
	Run, Event, Suite, Name       string
	Status, Message, Output, File string
	Line                          int
	Flaky                         bool
}

// A run is one pytest process.
type run struct {
	open       *event // the test that it is running, or what it is loading
	passed     bool
	challenged bool
	stopped    bool
}

// events reads what the plugin wrote.
type events struct {
	report.Lines

	files  []string
	canary string
	res    *report.Result

	began      bool
	runs       map[string]*run
	tests      report.Report
	planned    report.Report
	lastFailed report.ID
	dirs       int
}

func newEvents(files []string, canary string, res *report.Result) *events {
	e := &events{files: files, canary: canary, res: res, runs: map[string]*run{}}
	e.Each = e.line
	return e
}

var statuses = map[string]evidence.Status{"passed": evidence.Passed, "failed": evidence.Failed, "skipped": evidence.Skipped}

func (e *events) line(line []byte) {
	var ev event
	if json.Unmarshal(line, &ev) != nil || len(ev.Run)+len(ev.Suite)+len(ev.Name) > 8<<10 {
		return
	}
	r := e.runs[ev.Run]
	if r == nil {
		r = (&run{})
		if len(e.runs) < maxRuns {
			e.runs[ev.Run] = r
		}
	}
	id, status := report.ID{Suite: ev.Suite, Name: ev.Name}, statuses[ev.Status]
	switch {
	case e.canary != "" && strings.Contains(ev.Name, e.canary):
		if status == evidence.Passed || status == evidence.Failed {
			e.res.Challenged(status == evidence.Failed)
		}
	case ev.Event == "close":
		r.open = nil
	case ev.Event == "begin":
		e.began = true
	case ev.Event == "stopped":
		r.stopped = true
	case ev.Event == "challenged":
		r.challenged = true
	case !fs.ValidPath(ev.Suite): // outside the repository
	case ev.Event == "open":
		r.open = &event{Suite: ev.Suite, Name: ev.Name, Line: ev.Line}
	case ev.Event == "plan":
		e.planned.Add(id, report.Test{Hidden: true})
	case ev.Status == "unloadable":
		e.unloadable(ev.Suite, report.Test{File: ev.File, Line: ev.Line, Message: ev.Message, Output: ev.Output})
	case status == evidence.Passed && ev.Name != "":
		r.passed = true
		e.tests.Add(id, report.Test{Status: status, Flaky: ev.Flaky})
	case status == evidence.Failed || status == evidence.Skipped:
		e.tests.Add(id, report.Test{Status: status, File: ev.File, Line: ev.Line, Message: ev.Message, Output: ev.Output})
		if status == evidence.Failed {
			e.lastFailed = id
		}
	}
}

// unloadable fails a test file, or all the test files of a directory whose conftest.py or package does not load.
func (e *events) unloadable(suite string, t report.Test) {
	e.began, t.Status, t.Unloadable = true, evidence.Failed, true
	if path.Base(suite) == "__init__.py" {
		suite = path.Dir(suite)
	}
	var suites []string
	if path.Ext(suite) != ".py" && e.dirs < maxUnloadableDirs {
		e.dirs++
		suites = slices.DeleteFunc(slices.Clone(e.files), func(file string) bool {
			return !within(file, suite) || !isTestName(file) || aside(path.Dir(strings.TrimPrefix(file, suite+"/")))
		})
	}
	if len(suites) == 0 {
		suites = []string{suite}
	}
	for _, name := range suites {
		e.tests.Add(report.ID{Suite: name}, t)
	}
}

// finish accounts for the runs that ended early. It returns nil if pytest did not run.
func (e *events) finish() *report.Report {
	e.Flush()
	crashed, stopped, unchallenged := false, false, false
	for _, name := range slices.Sorted(maps.Keys(e.runs)) {
		switch r := e.runs[name]; {
		case r.open != nil && r.open.Name == "":
			e.unloadable(r.open.Suite, report.Test{Message: "pytest ended while it was loading this"})
		case r.open != nil:
			crashed = true
			e.tests.Add(report.ID{Suite: r.open.Suite, Name: r.open.Name}, report.Test{Status: evidence.Failed, Crashed: true,
				File: r.open.Suite, Line: r.open.Line, Message: "pytest ended during this test"})
		case r.stopped && len(e.tests.With(evidence.Failed)) > 0:
			stopped = true
		case r.passed && !r.challenged:
			unchallenged = true
		}
	}
	if !e.began {
		return nil
	}
	// A run that reports passes, leaves before its planted tests and exits 0 has dodged them.
	if e.canary != "" && unchallenged && !crashed && !stopped && e.res.Exit == 0 {
		e.res.Challenged(false)
	}
	if crashed || stopped {
		reported := len(e.tests.Tests)
		e.tests.Merge(&e.planned)
		if last, ok := e.tests.Tests[e.lastFailed]; ok && !crashed && len(e.tests.Tests) > reported {
			last.Crashed = true // as under --stepwise
			e.tests.Tests[e.lastFailed] = last
		}
	}
	return &e.tests
}
