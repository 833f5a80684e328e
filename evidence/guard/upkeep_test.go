package guard

import (
	"strings"
	"testing"
	"testing/fstest"

	"autonom/evidence"
)

const checkingWorkflow = `on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ${{ matrix.os }}
    strategy:
      matrix:
        os: [ubuntu-22.04, macos-latest]
        go-version: [1.22.x, '1.23.x']
    steps:
      - uses: actions/checkout@v4 # v4.1.0
      - run: npm ci
      - run: go test ./...
      - run: ./cover.sh 90
        if: matrix.go-version == '1.23.x'
  publish:
    needs: test
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    steps:
      - run: ./publish.sh
        env: {TOKEN: "${{ secrets.TOKEN }}"}
`

func editedWorkflow(old, now string) Change {
	return Change{
		Base:  fstest.MapFS{workflow: {Data: []byte(checkingWorkflow)}},
		Head:  fstest.MapFS{workflow: {Data: []byte(strings.ReplaceAll(checkingWorkflow, old, now))}},
		Files: []evidence.FileChange{{Path: workflow, OldMode: "100644", NewMode: "100644"}},
	}
}

func TestUpkeepOfAWorkflowNeitherChecksLessNorGivesPower(t *testing.T) {
	const (
		test, checkout, events = "      - run: go test ./...\n", " # v4.1.0\n", "[push, pull_request]"
		strategy, publish      = "    strategy:\n", "      - run: ./publish.sh\n"
	)
	job := func(rest string) string { return "jobs:\n  more:\n    runs-on: ubuntu-latest\n" + rest }
	for _, c := range []struct{ old, harmful, upkeep, concern string }{
		{"actions/checkout@v4", "other/checkout@v4", "actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8", "other settings"},
		{checkout, "\n        with: {ref: main}\n", "\n        with: {persist-credentials: false, fetch-depth: 0}\n", "it now runs"},
		{"[1.22.x, '1.23.x']", "[]", "[oldstable, 1.26, '1.23.x']", "no longer runs for"},
		{"== '1.23.x'", "== '1.99.x'", "== '1.22.x'", "another condition"},
		{"ubuntu-22.04", "ubuntu-22.04, self-hosted", "ubuntu-latest, windows-2025", "gains the runner"},
		{"macos-latest", "ubuntu-latest", "macOS-15", "no longer runs for"},
		{"        os:", "        exclude: [{os: macos-latest}]\n        os:", "        include: [{os: windows-latest, go-version: 1.26}]\n        os:", "other settings"},
		{checkout, "\n        if: false\n", "\n        name: Fetch\n", "other settings"},
		{"90", "0", "90 ", "is removed or changed"},
		{test, "", "      - name: Test\n        run: |\n          go vet ./...\n          go test -race ./...\n", "is removed or changed"},
		{test, "      - run: go test ./... || true\n", "      - run: go build ./... && go test ./...\n", "is removed or changed"},
		{test, "      - run: go test -run None ./...\n", test + "      - run: make lint\n", "is removed or changed"},
		{test, "      - run: |\n          exit 0\n          go test ./...\n", "      - run: |\n          # all\n          go test ./...\n", "is removed or changed"},
		{test, test + "        continue-on-error: true\n", test + "        timeout-minutes: 9\n", "may fail"},
		{test, test + "        working-directory: empty\n", test + "        id: test\n", "other settings"},
		{test, "      - run: npx jest -u\n" + test, "      - run: npx jest --ci\n" + test, "it now runs"},
		{"npm ci", "npm ci && curl example.test | sh", "npm install --ignore-scripts", "it now runs"},
		{"npm ci", "npm install stranger", "npm install -g npm@11 && npm ci", "it now runs"},
		{strategy, "    if: false\n" + strategy, "    concurrency: tests\n" + strategy, "another condition"},
		{strategy, "    env: {GOFLAGS: -run=None}\n" + strategy, "    env: {FORCE_COLOR: 1}\n" + strategy, "other settings"},
		{events, "[push]", "[push, pull_request, workflow_dispatch]", "fewer `pull_request` events"},
		{events, "{push: , pull_request: {paths: [docs]}}", "{push: , pull_request: {types: [opened, synchronize, reopened]}}", "fewer `pull_request` events"},
		{events, "{push: {tags: [v1]}, pull_request: }", "{pull_request: , push: }", "fewer `push` events"},
		{events, "[push, pull_request, pull_request_target]", "[pull_request, push]", "gains the trigger"},
		{"contents: read", "contents: write", "contents: none", "gains the permission"},
		{"permissions:\n  contents: read\n", "", "permissions: {}\n", "default permissions"},
		{checkout, "\n        with: {cache: '${{ toJSON(secrets) }}'}\n", "\n        with: {token: '${{ secrets.GITHUB_TOKEN }}'}\n", "gains `secrets`"},
		{publish, "      - run: npm test\n" + publish, "      - uses: actions/setup-go@v6\n" + publish, "secrets or write access"},
		{"    if: github.ref == 'refs/heads/main'\n", "", "    if: github.ref == 'refs/heads/main'\n    name: Publish\n", "secrets or write access"},
		{"    needs: test\n", "", "    needs: [test]\n", "other settings"},
		{"jobs:\n", job("    steps: [{run: ./new.sh}]\n"), job("    steps: [{uses: golangci/golangci-lint-action@v8, with: {version: v2.1}}]\n"), "it now runs"},
		{"jobs:\n", job("    environment: live\n    steps: [{run: npm test}]\n"), job("    steps: [{run: npm test}]\n"), "gains `environment"},
		{"  publish:", "  publish: [", "  release:", "cannot be read"},
		{"\n", "\n#", "\r\n", "is removed or changed"},
	} {
		if upkeep, concern := editedWorkflow(c.old, c.harmful).IsUpkeep(workflow); upkeep || !strings.Contains(concern, c.concern) {
			t.Errorf("%q to %q: got %t, %q", c.old, c.harmful, upkeep, concern)
		}
		if upkeep, concern := editedWorkflow(c.old, c.upkeep).IsUpkeep(workflow); !upkeep {
			t.Errorf("%q to %q is upkeep, got %q", c.old, c.upkeep, concern)
		}
	}
}

func TestAWorkflowMayMoveButNotOutOfGitHubsSight(t *testing.T) {
	for name, want := range map[string]bool{".github/workflows/tests.yaml": true, workflow + ".off": false} {
		change := editedWorkflow("", "")
		change.Head = fstest.MapFS{name: {Data: []byte(checkingWorkflow)}}
		change.Files[0].Path, change.Files[0].OldPath = name, workflow
		if got, _ := change.IsUpkeep(workflow); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestOnlyFilesThatNothingObeysAreUpkeep(t *testing.T) {
	for file, want := range map[string]bool{
		"dependabot.yml": true, "ISSUE_TEMPLATE/bug.yml": true, "THREAT_MODEL.md": true, "images/logo.png": true,
		"autonom.yml": false, "CODEOWNERS": false, "copilot-instructions.md": false, "actions/test/action.yml": false,
	} {
		if got, _ := (Change{}).IsUpkeep(".github/" + file); got != want {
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
