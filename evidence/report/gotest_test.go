package report

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec" //nolint:depguard // the reader is tested on what the real go command prints
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"autonom/evidence"
)

// A module is testdata/module.txtar on disk.
type module struct {
	*testing.T
	root string
}

func newModule(t *testing.T) module {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	archive, err := txtar.ParseFile("testdata/module.txtar")
	check(err)
	files, err := txtar.FS(archive)
	check(err)
	root, err := filepath.EvalSymlinks(t.TempDir())
	check(err)
	check(os.CopyFS(root, files))
	return module{t, root}
}

// stream runs "go test -json", and gives all that it printed.
func (m module) stream(godebug string, args ...string) []byte {
	cmd := exec.CommandContext(m.Context(), "go", append([]string{"test", "-json", "-count=1", "-vet=off"}, args...)...)
	cmd.Dir, cmd.Env = m.root, append(os.Environ(), "GOFLAGS=", "GOWORK=off", "GOPROXY=off", "GODEBUG="+godebug, "PWD="+m.root)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		m.Fatal(err)
	}
	return out
}

func (m module) read(stream []byte, text io.Writer) *Report {
	g := NewGoTest(text, Place{Root: m.root}, func(pkg string) string { return strings.TrimPrefix(pkg, "shop/") })
	for len(stream) > 0 { // a pipe cuts lines anywhere
		n, _ := g.Write(stream[:min(len(stream), 61)])
		stream = stream[n:]
	}
	return g.Report()
}

// expect compares a report with want, which has a line for each result.
func (m module) expect(r *Report, want string) {
	m.Helper()
	var got strings.Builder
	for _, id := range r.IDs() {
		t := r.Get(id)
		words := []string{strings.TrimPrefix(id.Suite, "shop/"), id.Name, t.Status.String()}
		for flag, set := range map[string]bool{"group": t.Group, "crashed": t.Crashed && !t.Group, "unloadable": t.Unloadable, "flaky": t.Flaky && !t.Group} {
			if set {
				words = append(words, flag)
			}
		}
		if t.File != "" {
			words = append(words, fmt.Sprintf("%s:%d", t.File, t.Line))
		}
		message, _, _ := strings.Cut(t.Message, " (/") // the rest is a path of the machine
		fmt.Fprintln(&got, strings.Join(strings.Fields(strings.Join(append(words, message), " ")), " "))
	}
	if strings.TrimSpace(got.String()) != strings.TrimSpace(want) {
		m.Errorf("got:\n%s\nwant:%s", &got, want)
	}
}

func TestGoTestTakesOnlyAPassInALaterProcessForARetry(t *testing.T) {
	m := newModule(t)
	t.Setenv("COLD_MARK", filepath.Join(t.TempDir(), "first"))
	retried := append(m.stream("", "./cold"), m.stream("", "-run=TestCold/first", "./cold")...)
	m.expect(m.read(retried, io.Discard), `
cold TestCold passed group
cold TestCold/first passed flaky cold/a_test.go:11 got a cold start
cold TestCold/second passed`)

	t.Setenv("COLD_MARK", filepath.Join(t.TempDir(), "second"))
	m.expect(m.read(m.stream("", "-count=2", "./cold"), io.Discard), `
cold TestCold failed group cold/a_test.go:11 got a cold start
cold TestCold/first failed cold/a_test.go:11 got a cold start
cold TestCold/second passed`)
}

func TestGoTestReadsEachResultWithItsPlaceAndReason(t *testing.T) {
	m := newModule(t)
	const want = `
plain Example failed got: one want: two
plain TestAllSkip skipped group later
plain TestAllSkip/a skipped group later
plain TestAllSkip/a/b skipped plain/a_test.go:36 later
plain TestChatty failed plain/a_test.go:15 got 3, want 4
plain TestChattyInProse failed plain/a_test.go:19 the till is empty
plain TestFails failed plain/a_test.go:9 got 1, want 2
plain TestLies failed plain/a_test.go:24 still wrong
plain TestOwnFault failed plain/a_test.go:40 got 6
plain TestOwnFault/good passed
plain TestPasses passed
plain TestQuotesAPanic failed plain/a_test.go:44 got 7
plain TestSilent failed
plain TestSkips skipped plain/a_test.go:10 needs a database
plain TestTable failed group plain/a_test.go:33 got 5
plain TestTable/bad failed plain/a_test.go:33 got 5
plain TestTable/good_one passed
plain TestTestify failed plain/a_test.go:27 Not equal: expected: "a" actual : "b"`
	var text bytes.Buffer
	r := m.read(m.stream("", "./plain"), &text)
	m.expect(r, want)
	m.expect(m.read(m.stream("", "-fullpath", "./plain"), io.Discard), want)

	if got := r.Get(ID{"shop/plain", "TestTestify"}).Output; !strings.Contains(got, "\t--- Expected\n") || !strings.Contains(got, "\t+b\n") {
		t.Errorf("the diff is not kept word for word:\n%s", got)
	}
	if !strings.Contains(text.String(), "=== RUN   TestFails\n    a_test.go:9: got 1, want 2\n--- FAIL: TestFails") {
		t.Errorf("the text is not that of go test -v:\n%s", &text)
	}
	for name, want := range map[string]int{"TestTable/good one": 1, "plain.TestFails": 1, "shop/plain.TestFails": 1, "TestFail": 0, "Fails": 0, "other.TestFails": 0} {
		if got := r.Named(name); len(got) != want {
			t.Errorf("%q names %v, want %d tests", name, got, want)
		}
	}
}

func TestBuildFailureFailsEveryPackageThatNeedsIt(t *testing.T) {
	m := newModule(t)
	m.expect(m.read(m.stream("", "./broken", "./needsbroken", "./noimport"), io.Discard), `
broken failed unloadable broken/a.go:3 undefined: missing
needsbroken failed unloadable broken/a.go:3 undefined: missing
noimport failed unloadable noimport/a_test.go:3 package shop/absent is not in std`)

	// Before Go 1.24 the compiler's words were no part of the stream.
	m.expect(m.read(m.stream("gotestjsonbuildtext=1", "./broken"), io.Discard), `
broken failed unloadable does not compile`)
}

func TestCrashIsBookedToItsTestAndLaterTestsHaveNoResult(t *testing.T) {
	m := newModule(t)
	m.expect(m.read(m.stream("", "./panics", "./exits", "./exitszero", "./verbose"), io.Discard), `
exits TestExits failed crashed the test process ended during this test
exits TestExits/first passed
exits TestFails failed exits/a_test.go:8 got 1
exitszero TestExits failed crashed the test process ended during this test
panics TestBefore passed
panics TestPanics failed group panics/a.go:3 panic: runtime error: index out of range [0] with length 0
panics TestPanics/empty failed crashed panics/a.go:3 panic: runtime error: index out of range [0] with length 0
verbose TestPanics failed crashed verbose/a_test.go:7 panic: too deep`)

	stream := m.stream("", "-timeout=1s", "./hangs")
	m.expect(m.read(stream, io.Discard), `
hangs TestHangs failed crashed hangs/a_test.go:8 panic: test timed out after 1s`)

	killed, _, _ := bytes.Cut(stream, []byte("panic:"))
	m.expect(m.read(killed, io.Discard), `
hangs TestHangs failed crashed the test process ended during this test`)
}

func TestZeroTestsIsNotGreen(t *testing.T) {
	m := newModule(t)
	m.expect(m.read(m.stream("", "-bench=.", "-benchtime=1x", "./early", "./nosetup", "./swallows", "./skips", "./untested"), io.Discard), `
nosetup failed no database exit status 1
skips TestSkips skipped skips/a_test.go:5 later
swallows TestFails failed swallows/a_test.go:9 got 1`)

	if r := m.read(m.stream("", "-run=TestAbsent", "./skips"), io.Discard); r == nil || len(r.With(evidence.Passed)) > 0 {
		t.Errorf("-run matched nothing: got %+v, want a report with no pass", r)
	}
	if r := m.read([]byte("ok  \tshop\t0.1s\n--- PASS: TestA (0.00s)\n{\"level\":\"info\"}\n"), io.Discard); r != nil {
		t.Errorf("text without events: got %+v, want no report", r)
	}
}

func TestFailuresThatATestBringsAboutOnPurposeAreNone(t *testing.T) {
	m := newModule(t)
	m.expect(m.read(m.stream("", "./hosts"), io.Discard), `
hosts TestHost passed
hosts TestPointer passed group
hosts TestPointer/(*int)(0x…) passed
hosts TestReal failed group hosts/a_test.go:22 got 1
hosts TestReal/step failed hosts/a_test.go:22 got 1`)
}
