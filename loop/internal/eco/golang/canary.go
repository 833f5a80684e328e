package golang

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

const canarySource = `package %s_test

import "testing"

func %s(t *testing.T) { t.Error("got 1, want 2") }
`

// A canary is a failing test in each package. It comes in through an overlay,
// so no file shows it, and it is taken out of the stream again.
type canary struct {
	name    string
	lines   report.Lines
	names   report.GoNames
	out     io.Writer
	planted map[string]*verdict // by import path
	// unplanted is set when a package without a canary ran tests.
	unplanted bool
	// excused and failed count the packages that failed by their canary alone, and otherwise.
	excused, failed int
}

// A verdict is what one package has reported so far.
type verdict struct {
	caught, passed, failed bool
	closing                [][]byte // its FAIL lines, held until it is known whether they are its own
	// doubtful is the test in which a subtest has failed. If it passes all the same, that was meant.
	doubtful string
}

// note takes in an event of one of the package's own tests.
func (v *verdict) note(action, test string) {
	top, _, isSubtest := strings.Cut(test, "/")
	switch {
	case action == "fail" && isSubtest:
		v.doubtful = top
	case action == "fail":
		v.failed = true
	case action == "pass":
		v.passed = true
		if test == v.doubtful {
			v.doubtful = ""
		}
	}
}

func (v *verdict) ownsUp() bool { return v.failed || v.doubtful != "" }

// plant adds the canary to cmd, unless the command chooses its own tests or would stop at it.
func (g *Go) plant(inv *check.Invocation, cmd *testCommand, mods []module) *canary {
	word, only := inv.Select.Canary, inv.Select.Only
	if word == "" || cmd.has("run", "skip", "failfast", "overlay", "bench", "fuzz") {
		return nil
	}
	c := &canary{name: "Test" + strings.ToUpper(word[:1]) + word[1:], out: inv.Stdout, planted: map[string]*verdict{}}
	replace := map[string]string{}
	selected := func(dir string) bool {
		suite := importPath(mods, dir)
		return slices.ContainsFunc(only, func(id report.ID) bool { return id.Suite == suite })
	}
	for dir, pkg := range g.testPackages(inv.Tree, func(dir string) bool { return len(only) == 0 || selected(dir) }) {
		suite := importPath(mods, dir)
		// Such a TestMain may check more once all tests pass. That matters only where the exit code does.
		if pkg.judges && len(only) == 0 {
			continue
		}
		file := "go/" + pkg.name + ".go"
		inv.Files[file], c.planted[suite] = fmt.Sprintf(canarySource, pkg.name, c.name), &verdict{}
		replace[path.Join(inv.Place.Root, dir, "zz"+word+"_test.go")] = inv.Workspace.Seen(workspace.In + "/" + file)
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replace}) // strings cannot fail
	inv.Files["go/overlay.json"] = string(overlay)
	cmd.add("-overlay=" + inv.Workspace.Seen(workspace.In+"/go/overlay.json"))
	c.lines.Each, inv.Stdout = c.filter, &c.lines
	return c
}

var (
	closingLine = lazy.Compile(`^(FAIL\n|FAIL\t|exit status 1\n)`)
	ownFailure  = lazy.Compile(`^(panic: |fatal error: |WARNING: DATA RACE|testing: race detected|signal: |exit status ([2-9]|1\d))`)
)

// filter passes on the stream as it would have been without the canary.
func (c *canary) filter(line []byte) {
	var e struct{ Action, Package, Test, Output string }
	_ = json.Unmarshal(line, &e) // other text is passed on
	line = append(bytes.Clone(line), '\n')
	e.Test = c.names.Of(e.Package, e.Action, e.Test)
	v := c.planted[e.Package]
	switch {
	case v == nil:
		c.unplanted = c.unplanted || e.Test != ""
		if e.Action == "fail" {
			c.failed++
		}
	case e.Test == c.name:
		v.caught = v.caught || e.Action == "fail"
		v.failed = v.failed || ownFailure.MatchString(e.Output)
		if !v.failed || e.Action != "output" {
			return
		}
		line = event("output", e.Package, e.Output)
	case e.Test != "":
		v.note(e.Action, e.Test)
	case e.Action == "output" && v.caught && closingLine.MatchString(e.Output) && len(v.closing) < 5:
		v.closing = append(v.closing, line)
		return
	case e.Action == "fail" && v.caught && !v.ownsUp():
		c.excused++
		line = append(event("output", e.Package, "ok  \t"+e.Package+"\t\n"), event("pass", e.Package, "")...)
	case e.Action == "fail":
		c.failed++
		v.failed, line = true, append(bytes.Join(v.closing, nil), line...)
	default:
		v.failed = v.failed || ownFailure.MatchString(e.Output)
	}
	_, _ = c.out.Write(line)
}

func event(action, pkg, output string) []byte {
	line, _ := json.Marshal(map[string]string{"Action": action, "Package": pkg, "Output": output}) // strings cannot fail
	return append(line, '\n')
}

func (c *canary) finish(res *report.Result) {
	c.lines.Flush()
	for _, v := range c.planted {
		// A package that owns up to a failure may have died before the canary's turn.
		if v.caught || v.passed && !v.ownsUp() {
			res.Challenged(v.caught)
		}
	}
	if c.unplanted && res.Challenge == evidence.Passed {
		res.Challenge = evidence.NotRun
	}
	if res.Exit == 1 && c.excused > 0 && c.failed == 0 {
		res.Exit = 0
	}
}
