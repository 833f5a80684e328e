package guard

import (
	"strings"
	"testing"
	"testing/fstest"

	"autonom/evidence"
)

func TestUpkeepLeavesTheStepsOfCIAlone(t *testing.T) {
	const ci = `jobs:
  test:
    runs-on: ubuntu-22.04
    strategy:
      matrix:
        go-version: [1.22.x, '1.23.x']
        node:
          - 18
          - 20
    steps:
      - uses: actions/checkout@v4 # v4.1.0
      - run: make test COVERAGE=90
`
	for _, c := range []struct {
		old, now string
		want     bool
	}{
		{"@v4 # v4.1.0", "@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0", true},
		{"[1.22.x, '1.23.x']", "[oldstable, stable, 1.26]", true},
		{"- 18\n", "- 22\n          - lts/*\n", true},
		{"ubuntu-22.04", "ubuntu-latest", true},
		{"\n", "\r\n", true},
		{"ubuntu-22.04", "self-hosted", false},
		{"actions/checkout", "other/checkout", false},
		{"[1.22.x, '1.23.x']", "[]", false},
		{"[1.22.x, '1.23.x']", "${{ secrets.KEY }}", false},
		{"COVERAGE=90", "COVERAGE=0", false},
		{"      - run: make test COVERAGE=90\n", "", false},
		{"    steps:\n", "    if: false\n    steps:\n", false},
	} {
		change := Change{
			Base: fstest.MapFS{workflow: {Data: []byte(ci)}},
			Head: fstest.MapFS{workflow: {Data: []byte(strings.ReplaceAll(ci, c.old, c.now))}},
		}
		if got := change.IsUpkeep(workflow); got != c.want {
			t.Errorf("%q to %q: got %t", c.old, c.now, got)
		}
	}
	empty := Change{Base: fstest.MapFS{}, Head: fstest.MapFS{}}
	for file, want := range map[string]bool{
		"dependabot.yml": true, "ISSUE_TEMPLATE/bug.yml": true, "CONTRIBUTING.md": true,
		"autonom.yml": false, "CODEOWNERS": false, "workflows/release.yml": false, "actions/test/action.yml": false,
	} {
		if got := empty.IsUpkeep(".github/" + file); got != want {
			t.Errorf("%s: got %t", file, got)
		}
	}
}

func TestABenchmarkIsNoTestUnlessOneCallsIt(t *testing.T) {
	const benchmark = "package a\nfunc BenchmarkSum(b *testing.B) {\nif Sum(1) != 1 {\nb.Fatal()\n}\n}\n"
	for more, wantFinding := range map[string]bool{"": false, "func TestSpeed(t *testing.T) { testing.Benchmark(BenchmarkSum) }\n": true} {
		change := Change{
			Base:  fstest.MapFS{"a_test.go": {Data: []byte(benchmark + more)}},
			Head:  fstest.MapFS{"a_test.go": {Data: []byte(strings.ReplaceAll(benchmark, "1", "2") + more)}},
			Files: []evidence.FileChange{{Path: "a_test.go", OldMode: "100644", NewMode: "100644"}},
		}
		if found := Tests(change, evidence.Spec{}, Runs{}); len(found) > 0 != wantFinding {
			t.Errorf("beside %q, got %+v", more, found)
		}
	}
}
