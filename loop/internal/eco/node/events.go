package node

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"

	"autonom/evidence"
	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/loop/internal/workspace"
)

const (
	eventsFile = "node.jsonl"
	// maxEvents bounds the bytes of that file.
	maxEvents = 512 << 20
	// maxSuiteName bounds the bytes of a test file's path, and maxTestName those of a running test's name.
	maxSuiteName, maxTestName = 1 << 10, 4 << 10
	// maxOpen bounds the test files that are running at once.
	maxOpen = 10_000
	// maxSteps bounds the steps of a script that are noted as failed.
	maxSteps = 100
)

// An event is one line that the scripts wrote. events.cjs describes it.
type event struct {
	Type, Suite, Name, Status string
	Message, Output, File     string
	Line                      int
	Group, Unloadable, Flaky  bool
}

var (
	statuses = map[string]evidence.Status{"passed": evidence.Passed, "failed": evidence.Failed, "skipped": evidence.Skipped}
	// subject matches a test file that another test runs as its input.
	subject = lazy.Compile(`(^|/)(_*fixtures?_*|testdata)/`)
)

// readEventsFile adds what the runners told to res. It reports whether V8's coverage is the whole of the tests'.
func readEventsFile(ws *workspace.Workspace, res *report.Result) (measured bool) {
	err := ws.ReadOut(eventsFile, maxEvents, func(r io.Reader) (err error) {
		measured, err = readEvents(r, res)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return true
	} else if err != nil {
		res.Cut = "left results that cannot be read: " + err.Error()
	}
	return measured
}

func readEvents(r io.Reader, res *report.Result) (measured bool, err error) {
	var tests *report.Report
	open := map[string]event{} // for each file that has not ended, the test that is running, if any
	measured = true
	lines := report.Lines{Each: func(line []byte) {
		var e event
		if json.Unmarshal(line, &e) != nil || subject.MatchString(e.Suite) {
			return
		}
		switch e.Type {
		case "unmeasured":
			measured = false
		case "step":
			if len(res.FailedSteps) < maxSteps {
				res.FailedSteps = append(res.FailedSteps, report.Clip(e.Name, maxTestName))
			}
		case "canary":
			res.Challenged(e.Status == "failed")
		}
		if e.Suite == "." || len(e.Suite) > maxSuiteName || !fs.ValidPath(e.Suite) {
			return
		}
		if tests == nil {
			tests = &report.Report{}
		}
		running, isOpen := open[e.Suite]
		switch {
		case e.Type == "start" && !isOpen && len(open) < maxOpen:
			open[e.Suite] = event{}
		case e.Type == "run" && isOpen:
			open[e.Suite] = event{Name: report.Clip(e.Name, maxTestName), Line: e.Line}
		case e.Type == "end":
			delete(open, e.Suite)
		case e.Type == "result" && statuses[e.Status] != evidence.NotRun && (e.Name != "" || e.Status == "failed"):
			if isOpen && running.Name == e.Name {
				open[e.Suite] = event{}
			}
			if !fs.ValidPath(e.File) {
				e.File = e.Suite
			}
			tests.Add(report.ID{Suite: e.Suite, Name: e.Name}, report.Test{
				Status: statuses[e.Status], File: e.File, Line: e.Line, Message: e.Message, Output: e.Output, Group: e.Group, Unloadable: e.Unloadable,
				Flaky: e.Flaky && e.Status == "passed",
			})
		}
	}}
	_, err = io.Copy(&lines, r)
	for suite, running := range open {
		message := "the process ended during this test"
		if running.Name == "" {
			message = "the process ended before this file's tests had all run"
		}
		tests.Add(report.ID{Suite: suite, Name: running.Name}, report.Test{
			Status: evidence.Failed, File: suite, Line: running.Line, Message: message, Output: message, Crashed: true,
		})
	}
	if tests != nil {
		res.Add(tests)
	}
	return measured, err
}
