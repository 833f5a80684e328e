package spec

import "testing"

// Each row is a task, the kind that a model proposes, and the kind that stands. A question mark means that it is in doubt.
func TestAKindIsHeldToTheTasksWords(t *testing.T) {
	for _, c := range [][3]string{
		{"Move money() into its own module", "refactor", "refactor"},
		{"We should split cart.js in two", "refactor", "refactor"},
		{"The price helpers belong in their own file", "refactor", "refactor"},
		{"Prices\n\nPut them elsewhere. No change in behaviour, and no test fails.", "refactor", "refactor"},
		{"Refactor the parser", "refactor", "refactor"},
		{"Move the Pay button to the left", "refactor", "refactor?"},
		{"Totals are off", "refactor", "refactor?"},
		{"Clean up money()\n\n`money(-5)` gives $-0.05, and should give -$0.05.", "refactor", "refactor?"},
		{"money() crashes on null", "refactor", "fix"},
		{"Extract drops the last file", "refactor", "fix"},
		{"Rename --addr to --listen", "fix", "fix"},

		{"Add a test for money(0)", "feature", "tests"},
		{"money() has no tests", "", "tests"},
		{"Please write a regression test for the empty cart", "fix", "tests"},
		{"Add a test runner option", "feature", "feature"},
		{"Add a test for money(-1), which crashes", "fix", "fix"},
		{"Add a test for money(-1), which crashes", "tests", "tests?"},
		{"Discounts are rounded down", "tests", "tests?"},

		{"The test 'price' is flaky: it fails in about 2% of CI runs", "fix", "flaky"},
		{"TestPoll sometimes fails", "", "flaky"},
		{"Login sometimes fails", "fix", "fix"},
		{"Login sometimes fails", "flaky", "fix"},

		{"unique() is quadratic", "fix", "speed"},
		{"Fix slow exports", "refactor", "speed"},
		{"Large carts\n\nThe page takes 40 seconds.", "speed", "speed"},
		{"Slow mode shows the wrong total", "fix", "fix"},

		{"Broken link in the README", "docs", "docs"},
		{"Document why exports are slow", "docs", "docs"},
		{"Discounts are rounded down", "docs", "docs?"},
		{"Totals are wrong\n\nThe docs say otherwise.", "docs", "fix"},

		{"Update cast to v1.9", "bump", "bump"},
		{"Upgrade page crashes", "bump", "fix"},
		{"Discounts are rounded down", "feature", "fix"},
		{"Add rounding\n\n`Half(5)` gives 2. It should be 3.", "feature", "fix"},
		{"Rounding\n\nIt would be nice if this did not crash.", "feature", "fix"},
		{"Add rounding\n\n`Round(2.5)` should give 3.", "feature", "feature"},
		{"Could we provide a way to round?", "feature", "feature"},
		{"Rounding\n\nIt would be nice to have it.", "feature", "feature"},
	} {
		s, _, err := Proposal([]byte(`{"goal": "g", "kind": "`+c[1]+`"}`), Read(c[0]))
		if err != nil {
			t.Fatal(err)
		}
		got := string(s.Kind)
		if s.KindInDoubt {
			got += "?"
		}
		if got != c[2] || (len(s.Done) == 1) != s.Kind.NeedsTurn() {
			t.Errorf("%q, proposed as %s: got %s with %d criteria, want %s", c[0], c[1], got, len(s.Done), c[2])
		}
	}
}
