package generic

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"autonom/loop/config"
	"autonom/loop/internal/check"
	"autonom/loop/internal/check/checktest"
	"autonom/loop/internal/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// load checks out testdata/repository.txtar. The function that it returns runs a check, and compares its results.
func load(t *testing.T) (expect func(c config.Check, want string)) {
	ctx, source := t.Context(), checktest.NewRepo(t, checktest.Archive(string(must(os.ReadFile("testdata/repository.txtar")))))
	commit, ws := source.Commit("true"), source.Workspace(sandbox.Options{})
	runner := checktest.NewRunner(ws, Generic{})
	must(runner.Load(ctx, commit, source.Tree(commit)))

	return func(c config.Check, want string) {
		t.Helper()
		res := must(runner.Run(ctx, c, check.Selection{}))
		got := fmt.Sprintln("exit", res.Exit, res.Cut)
		if res.Report == nil {
			got += "no report"
		}
		for _, id := range res.Report.IDs() {
			test := res.Report.Get(id)
			if got += fmt.Sprintf("%s: %s %s", id.Suite, id.Name, test.Status); test.Group {
				got += " group\n"
				continue
			} else if test.Line != 0 {
				got += fmt.Sprintf(" %s:%d", test.File, test.Line)
			}
			got += " " + test.Message + "\n"
		}
		if strings.Join(strings.Fields(got), " ") != strings.Join(strings.Fields(want), " ") {
			t.Errorf("%s\ngot:\n%s\nwant:\n%s\n\nlog:\n%s", c.Run, got, want, res.Log)
		}
	}
}

func TestRealRunnersAreRead(t *testing.T) {
	t.Parallel()
	expect := load(t)
	const perl = `exit 1
SUITE: adds passed
SUITE: adds #2 passed
SUITE: later skipped some day
SUITE: money failed group
SUITE: money > keeps #1 passed
SUITE: money > rounds failed t/shop.t:6 got: '1' expected: '2'
SUITE: test 1 skipped no database
`
	expect(config.Check{Run: "perl t/shop.t"}, strings.ReplaceAll(perl, "SUITE", "TAP"))
	expect(config.Check{Run: "prove -v t/shop.t t/short.t"}, strings.ReplaceAll(perl, "SUITE", "t/shop.t")+
		"t/short.t: failed 2 tests were planned, and 1 ran\nt/short.t: first passed")
	expect(config.Check{Run: `perl -MTest::More -e 'pass "first"; BAIL_OUT "no database"'`}, "exit 255\nTAP: failed Bail out! no database\nTAP: first passed")

	expect(config.Check{Run: "node --test-reporter=tap shop.mjs"}, `exit 1
TAP: cart failed group
TAP: cart > adds passed
TAP: cart > later skipped
TAP: cart > rounds failed shop.mjs:4 off ok 9 - by one`)
	expect(config.Check{Run: `echo "it's <starting"; node --test-reporter=junit shop.mjs | sed 's/ file="[^"]*"//; s/ message="[^"]*"/ message="M"/'`}, `exit 0
cart: adds passed
cart: later skipped M
cart: rounds failed M`)

	expect(config.Check{Run: `pytest --continue-on-collection-errors --junitxml="$AUTONOM_JUNIT"`}, `exit 1
test_broken: failed collection failure
test_shop: test_adds passed
test_shop: test_later skipped some day
test_shop.TestCart: test_rounds failed ValueError: <1 & 2>`)
}

func TestOnlyReportsThatThisRunWroteAreRead(t *testing.T) {
	t.Parallel()
	expect := load(t)
	const read, unread = "exit 0\nShop: adds passed", "exit 0\nno report"
	unmatched := func(glob string) string {
		return "exit 0 wrote no file that matches its `junit` pattern `" + glob + "`\nno report"
	}
	for _, c := range []struct{ run, junit, want string }{
		{"true # committed.xml", "*.xml", unmatched("*.xml")},
		{"touch committed.xml", "", unread},
		{"sh write.sh out/a.xml", "", read},
		{"touch -d tomorrow out/a.xml; sh write.sh out/a.xml", "other/*.xml", unmatched("other/*.xml")},
		{"touch -d tomorrow out/a.xml", "other/*.xml", unmatched("other/*.xml")},
		{"ls out/a.xml", "", unread},
		{"ln -s a.xml out/link.xml; mkfifo out/pipe.xml", "", unread},
		{"to=r; sh write.sh ${to}eports/a.junit", "reports/*.junit", read},
		{"cd t && sh ../write.sh ./.results/$$.xml", "", read},
		{"sh write.sh", "", "exit 0\napi/Shop: adds passed"},
		{"sh write.sh /tmp/reports/a.xml; exit 3", "", "exit 3\nShop: adds passed"},
		{"echo ok; echo 'ok  \tshop\t0.1s'; echo 'ok 1 file copied'; echo 'not ok to skip'", "", unread},
		{"truncate -s 257M big.xml", "", "exit 0 left a JUnit report that cannot be read: big.xml: with it there are more than 256 MiB of XML\nno report"},
	} {
		expect(config.Check{Run: c.run, JUnit: c.junit}, c.want)
	}
}

func TestAReportThatCannotBeReadIsNamed(t *testing.T) {
	t.Parallel()
	expect := load(t)
	const broken = "exit 0 left a JUnit report that cannot be read: "
	for _, c := range []struct{ run, junit, want string }{
		{`: >"$AUTONOM_JUNIT"`, "", broken + "$AUTONOM_JUNIT: it is empty, or holds no XML\nno report"},
		{"sh write.sh a/1.xml; head -c 20 a/1.xml >a/2.xml", "", broken + "a/2.xml: it is cut short, inside <testsuite>\nShop: adds passed"},
		{"head -c 20 committed.xml >/tmp/b.xml", "", broken + "/tmp/b.xml: it is cut short, inside <testsuite>\nno report"},
		{"head -c 52 committed.xml", "", broken + "its standard output: it is cut short, inside <testsuite>\nShop: adds passed"},
		{"echo '<html/>' >c.xml", "c.xml", broken + "c.xml: it is not JUnit XML: it starts with <html>, not <testsuites> or <testsuite>\nno report"},
		{"sh write.sh d/1.xml; echo '<summary/>' >d/2.xml", "d/*.xml", "exit 0\nShop: adds passed"},
		{"echo '<coverage/>' >coverage.xml; : >sitemap.xml", "", "exit 0\nno report"},
		{"exit 2", "e.xml", "exit 2\nno report"},
	} {
		expect(config.Check{Run: c.run, JUnit: c.junit}, c.want)
	}
}

func TestTheSameNameInTwoFilesIsTwoTestsWithSteadyNames(t *testing.T) {
	t.Parallel()
	expect := load(t)
	expect(config.Check{Run: "for m in cli web; do sh write.sh $m/target/surefire-reports/a.xml; done"},
		"exit 0\ncli/Shop: adds passed\nweb/Shop: adds passed")
	expect(config.Check{Run: `for m in cli web web; do sh write.sh "$(mktemp -u "out/$m-$(date +%s)-XXXXXX")"; done`, JUnit: "out/*"},
		"exit 0\nShop (out cli): adds passed\nShop (out web): adds passed\nShop (out web): adds #2 passed")
}

// The cargo here prints what it was called with, since the tests do not install Rust.
func TestCargoRunsEveryTargetAndItsTestsBelongToTheirPackage(t *testing.T) {
	t.Parallel()
	load(t)(config.Check{Run: `chmod +x rust/cargo; PATH=${PATH%%:*}:$PWD/rust:$PATH; cargo test --lib`}, "exit 0\nrust/core/src/lib.rs: --no-fail-fast passed")
}
