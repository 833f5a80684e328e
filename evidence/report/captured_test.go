package report

import (
	"path"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

var captured = map[string]string{
	"surefire.xml": `
ShopTest: broken failed expected:<1> but was:<2>
ShopTest: flakyError flaky cold
ShopTest: flakyFailure flaky cold
ShopTest: good passed`,

	"nextest.xml": `
shop: tests::adds passed
shop: tests::flaky flaky thread 'tests::flaky' (7510) panicked at src/lib.rs:16:75
shop: tests::panics passed
shop: tests::rounds failed thread 'tests::rounds' (7514) panicked at src/lib.rs:13:54`,

	"gotestsum.xml": `
shop: TestBroken failed Failed
shop: TestCold flaky Failed
shop: TestCold/a passed
shop: TestCold/b flaky Failed
shop: TestGood passed`,

	"rerunfailures.xml": `
test_a: test_broken failed assert 0
test_a: test_cold flaky
test_a: test_good passed`,

	"tape.tap": `
TAP: a note passed
TAP: a note > named passed
TAP: doubles five failed
TAP: doubles five > should be strictly equal failed operator: equal expected: 10 actual: 7 at: Test.<anonymous> (/work/t.js:2:33) stack: |- Error: should be strictly equal at Test.<anonymous> (/work/t.js:2:33)
TAP: doubles five > should be strictly equal #2 passed
TAP: inner passed
TAP: inner > should be truthy passed
TAP: outer passed
TAP: outer #2 passed
TAP: outer > should be truthy passed
TAP: outer > should be truthy #2 passed
TAP: tests things skipped
TAP: tests things > not this skipped
TAP: throws failed
TAP: throws > Error: bang failed operator: error stack: |- Error: bang at Test.<anonymous> (/work/t.js:10:37)
TAP: todo skipped
TAP: todo > should be truthy skipped`,

	"test2.tap": `
TAP: db skipped
TAP: last passed
TAP: last > one passed
TAP: later skipped soon
TAP: later > test 1 skipped soon
TAP: money failed
TAP: money > cents passed
TAP: money > cents > test 1 passed
TAP: money > rounds failed`,

	"cargo.txt": `
api/tests/api.rs: failed the test program ended before its tests had all run
api/tests/api.rs: a passed
shop/src/lib.rs: tests::adds passed
shop/src/lib.rs: tests::flaky failed cold
shop/src/lib.rs: tests::later skipped slow
shop/src/lib.rs: tests::panics passed
shop/src/lib.rs: tests::rounds failed assertion 'left == right' failed left: 1 right: 2
shop_core/src/lib.rs: tests::adds passed
src/lib.rs: doctest half passed
src/lib.rs: doctest half #2 failed assertion 'left == right' failed left: 1 right: 2
src/lib.rs: doctest half #3 passed`,
}

func TestWhatRealRunnersWroteIsRead(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/captured.txtar")
	if err != nil {
		t.Fatal(err)
	}
	readers := map[string]func() reader{".xml": jUnit, ".tap": tap, ".txt": cargo}
	for _, file := range archive.Files {
		r := readIn(readers[path.Ext(file.Name)](), string(file.Data), 61)
		got := strings.NewReplacer("; ", "\n", "`", "'").Replace(summary(r))
		if want := strings.TrimSpace(captured[file.Name]); got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", file.Name, got, want)
		}
	}
}
