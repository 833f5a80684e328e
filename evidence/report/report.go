package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"autonom/evidence"
	"autonom/evidence/lazy"
)

// Limits on what one Report keeps.
const (
	MaxTests      = 200_000  // further tests set Report.Overflow
	maxName       = 1 << 10  // bytes of a test's or a suite's name
	maxAllText    = 32 << 20 // bytes of all names, files and messages together; more sets Report.Overflow
	maxTestOutput = 8 << 10  // bytes of one test's output
	maxAllOutput  = 16 << 20 // bytes of all tests' output together
	maxMessage    = 240      // bytes of a one-line message
)

// An ID names a test in the same way on every tree.
type ID struct {
	// Suite is what a runner loads as a unit: a Go package or a test file.
	Suite string
	// Name is empty for a failure of the suite itself, outside any test.
	Name string
}

func (id ID) String() string { return cmp.Or(id.Name, id.Suite) }

// Unnumbered is the ID without the digits in its name. Runners number cases, so a new one renames those after it.
func (id ID) Unnumbered() ID { return ID{id.Suite, digits.ReplaceAllString(id.Name, "")} }

var digits = lazy.Compile(`\d+`)

// Compare orders IDs by suite, then by name.
func (id ID) Compare(other ID) int {
	return cmp.Or(strings.Compare(id.Suite, other.Suite), strings.Compare(id.Name, other.Name))
}

// Within reports whether id is a subtest of parent.
func (id ID) Within(parent ID) bool {
	return id.Suite == parent.Suite && strings.HasPrefix(id.Name, parent.Name+"/")
}

// A Test is the result of one test.
type Test struct {
	Status  evidence.Status
	File    string // where it failed, from the repository's root, if that is known
	Line    int
	Message string // why it failed or was skipped, on one line
	Output  string // word for word; kept for failures only

	// Group is set when the result only sums up subtests, which are listed too.
	Group bool
	// Flaky is set on a test that passed only on the runner's own retry.
	Flaky bool
	// Crashed is set when the test took its suite's process down, so that later tests did not run.
	Crashed bool
	// Hidden is set on a test that was to run, but that another's crash left NotRun.
	Hidden bool
	// Unloadable is set on a suite that could not be compiled or imported.
	Unloadable bool
}

// A Report is the result of every test that a run told of.
type Report struct {
	Tests map[ID]Test
	// Overflow is set when there were more than MaxTests tests, or their names and messages took more than 32 MiB.
	Overflow bool

	budget budget
	order  atomic.Pointer[[]ID] // the sorted IDs, once they have been asked for
}

// A budget counts what has been kept of a run's tests.
type budget struct {
	output int // bytes
	text   int // bytes of names, files and messages
}

// full reports whether there is no room for one more test after so many.
func (b *budget) full(tests int) bool { return tests >= MaxTests || b.text > maxAllText }

// keepID and keepTest return what is kept of their argument. They copy its
// strings, since a part of a long line would keep all of the line alive.
func (b *budget) keepID(id ID) ID {
	id = id.clipped()
	b.text += len(id.Suite) + len(id.Name)
	return ID{strings.Clone(id.Suite), strings.Clone(id.Name)}
}

func (b *budget) keepTest(t Test) Test {
	if t.Status != evidence.Failed || b.output > maxAllOutput {
		t.Output = ""
	}
	if b.text > maxAllText {
		t.Message, t.File = "", ""
	}
	t.Message = strings.Clone(oneLine(t.Message))
	t.Output = strings.Clone(Clip(t.Output, maxTestOutput))
	t.File = strings.Clone(Clip(t.File, maxName))
	b.output += len(t.Output)
	b.text += len(t.Message) + len(t.File)
	return t
}

func (id ID) clipped() ID { return ID{Clip(id.Suite, maxName), Clip(id.Name, maxName)} }

// Add notes a result. Of several results for one test the worst stands, and a flake is worse than a pass.
func (r *Report) Add(id ID, t Test) {
	id = id.clipped()
	old, seen := r.Tests[id]
	switch {
	case seen && old.gravity() >= t.gravity():
		return
	case !seen && r.budget.full(len(r.Tests)):
		r.Overflow = true
		return
	case r.Tests == nil:
		r.Tests = map[ID]Test{}
	}
	r.order.Store(nil)
	r.Tests[r.budget.keepID(id)] = r.budget.keepTest(t)
}

func (t Test) gravity() int {
	switch {
	case t.Status == evidence.Failed:
		return 4
	case t.Status == evidence.Passed && t.Flaky:
		return 3
	case t.Status == evidence.Passed:
		return 2
	case t.Status == evidence.Skipped:
		return 1
	}
	return 0
}

// passedOnRetry is the result of a failed test whose next attempt passed. It keeps the place and the reason of the failure.
func (t Test) passedOnRetry() Test {
	return Test{Status: evidence.Passed, Flaky: true, File: t.File, Line: t.Line, Message: t.Message}
}

// Merge adds every result of other, which may be nil.
func (r *Report) Merge(other *Report) {
	for _, id := range other.sorted() {
		r.Add(id, other.Tests[id])
	}
	r.Overflow = r.Overflow || other != nil && other.Overflow
}

// IDs lists the tests in order. A nil Report has none.
func (r *Report) IDs() []ID { return slices.Clone(r.sorted()) }

// sorted is IDs without the copy. Several goroutines may call it at once.
func (r *Report) sorted() []ID {
	if r == nil || len(r.Tests) == 0 {
		return nil
	}
	known := r.order.Load()
	if known != nil && len(*known) == len(r.Tests) {
		return *known
	}
	ids := slices.AppendSeq(make([]ID, 0, len(r.Tests)), maps.Keys(r.Tests))
	slices.SortFunc(ids, ID.Compare)
	r.order.Store(&ids)
	return ids
}

// where lists, in order, the tests that meet a condition.
func (r *Report) where(meets func(ID) bool) []ID {
	var ids []ID
	for _, id := range r.sorted() {
		if meets(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Get returns a test's result, which is NotRun if the report does not know it.
func (r *Report) Get(id ID) Test {
	if r == nil {
		return Test{}
	}
	return r.Tests[id]
}

// With lists, in order, the tests that have the given status, groups aside.
func (r *Report) With(s evidence.Status) []ID {
	return r.where(func(id ID) bool {
		t := r.Tests[id]
		return t.Status == s && !t.Group
	})
}

// Named lists the tests that a person could mean by name: the full name, or
// its end from a separator on, with the suite in front if they like.
func (r *Report) Named(name string) []ID {
	exact := func(id ID) bool { return id.Name == name || id.Name == strings.ReplaceAll(name, " ", "_") }
	qualified := func(id ID) bool {
		for _, sep := range []string{".", "::", " > ", " ", "/"} {
			full := id.Suite + sep + id.Name
			if full == name || strings.HasSuffix(full, "/"+name) || strings.HasSuffix(full, sep+name) && sep != " " {
				return true
			}
		}
		return false
	}
	for _, matches := range []func(ID) bool{exact, qualified} {
		ids := r.where(func(id ID) bool { return id.Name != "" && matches(id) })
		if len(ids) > 0 {
			return ids
		}
	}
	return nil
}

func oneLine(s string) string {
	s = strings.Join(strings.Fields(s), " ")
	if len(s) <= maxMessage {
		return s
	}
	return cutAtWord(s, maxMessage) + "…"
}
