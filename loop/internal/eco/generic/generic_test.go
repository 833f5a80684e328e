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
	runner := &check.Runner{Workspace: ws, Ecosystems: []check.Ecosystem{New(ws)}}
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
	for _, c := range []struct{ run, junit, want string }{
		{"true # committed.xml", "*.xml", unread},
		{"touch committed.xml", "", unread},
		{"sh write.sh out/a.xml", "", read},
		{"touch -d tomorrow out/a.xml; sh write.sh out/a.xml", "other/*.xml", unread},
		{"touch -d tomorrow out/a.xml", "other/*.xml", unread},
		{"ls out/a.xml", "", unread},
		{"ln -s a.xml out/link.xml; mkfifo out/pipe.xml", "", unread},
		{"to=r; sh write.sh ${to}eports/a.junit", "reports/*.junit", read},
		{"cd t && sh ../write.sh ./.results/$$.xml", "", read},
		{"sh write.sh", "", read},
		{"sh write.sh /tmp/reports/a.xml; exit 3", "", "exit 3\nShop: adds passed"},
		{"echo ok; echo 'ok  \tshop\t0.1s'; echo 'ok 1 file copied'; echo 'not ok to skip'", "", unread},
		{"truncate -s 257M big.xml", "", "exit 0 left a JUnit report that cannot be read: there are more than 256 MiB of XML\nno report"},
	} {
		expect(config.Check{Run: c.run, JUnit: c.junit}, c.want)
	}
}
