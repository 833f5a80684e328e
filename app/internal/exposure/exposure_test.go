package exposure

import (
	"strings"
	"testing"
	"testing/fstest"

	"autonom/deploy"
)

func TestOnlyJobsThatRunUnreadCodeWithSecretsAreNamed(t *testing.T) {
	const steps = `runs-on: ubuntu-latest, steps: [{uses: actions/checkout@v4}, {run: make, env: {K: "${{ secrets.KEY }}"}}]`
	const head = `runs-on: ubuntu-latest, steps: [{uses: actions/checkout@v4, with: {ref: "${{ github.event.pull_request.head.sha }}${{ github.event.workflow_run.head_sha }}"}}, {run: "make ${{ secrets.KEY }}"}]`
	on := func(events string) string { return "on: " + events + "\njobs: {a: {" + steps + "}}" }
	bare := func(fields string) string { return "on: [push, pull_request]\njobs: {a: {" + fields + "}}" }
	job := func(fields string) string { return bare("runs-on: macos-15, " + fields) }
	when := func(condition string) string { return bare(`if: "` + condition + `", ` + steps) }
	const ownRunner = "a runner that may be self-hosted"
	for _, c := range []struct{ text, open, held string }{
		{on("push"), "KEY", ""},
		{"\ufeff" + strings.ReplaceAll(on("\n  push:\n  schedule: [{cron: '0 0 * * *'}]"), "\n", "\r\n"), "KEY", ""},
		{on("{push: {branches: [main, '*']}}"), "", ""},
		{on("{push: {branches: '**'}}"), "KEY", ""},
		{on("{push: {branches: ['**', '!autonom/**']}}"), "", ""},
		{on("{push: {branches: ['**', '!autonom/**', 'autonom/bump-[0-9]+']}}"), "KEY", ""},
		{on("{push: {branches-ignore: ['autonom/*']}}"), "", ""},
		{on("{push: {branches-ignore: ['autonom*']}}"), "KEY", ""},
		{on("{push: {tags: ['v*']}}"), "", ""},
		{on("{pull_request: {branches: [main]}}"), "KEY", ""},
		{on("{pull_request: {branches-ignore: ['autonom/**']}}"), "KEY", ""},
		{on("{pull_request: {branches: [release]}}"), "", ""},
		{on("{pull_request: {types: [closed]}}"), "", ""},
		{on("[workflow_dispatch, release, workflow_call]"), "", ""},
		{on("create"), "KEY", "KEY"},
		{on("pull_request_target"), "", ""},
		{"on: pull_request_target\njobs: {a: {" + head + "}}", "KEY", "KEY"},
		{"on: {workflow_run: {workflows: [CI]}}\njobs: {a: {" + head + "}}", "KEY", ""},
		{"on: {workflow_run: {workflows: [Other]}}\njobs: {a: {" + head + "}}", "", ""},
		{job("uses: ./.github/workflows/ci.yml, secrets: inherit"), "every secret (secrets: inherit)", ""},
		{job("uses: ./.github/workflows/ci.yml"), "", ""},
		{job("uses: ./.github/workflows/ci.yml, permissions: write-all"), "a token with write-all", ""},
		{job("uses: ./.github/workflows/a.yaml"), "whatever ./.github/workflows/a.yaml has", ""},
		{job(`steps: [{uses: o/deploy@v1, with: {key: "${{ secrets.KEY }}"}}]`), "KEY", ""},
		{job("permissions: {contents: read, pull-requests: write}"), "a token with pull-requests: write", ""},
		{job("permissions: read-all"), "", ""},
		{"permissions:\n" + job("steps: [{run: make}]"), DefaultToken, ""},
		{bare("runs-on: [self-hosted, linux]"), ownRunner, ""},
		{bare("runs-on: ubuntu-big-iron"), ownRunner, ""},
		{bare("runs-on: {group: ubuntu-latest}"), ownRunner, ""},
		{bare("runs-on: '${{ vars.RUNNER }}'"), ownRunner, ""},
		{bare("runs-on: '${{ matrix.os }}', strategy: {matrix: {os: [ubuntu-24.04-arm, windows-2025], include: [{go: old}]}}"), "", ""},
		{bare("runs-on: '${{ matrix.to.os }}', strategy: {matrix: {to: [{os: macos-15}]}}"), "", ""},
		{bare("runs-on: '${{ matrix.os }}', strategy: {matrix: {os: [ubuntu-latest], include: [{os: gpu}]}}"), ownRunner, ""},
		{bare("runs-on: '${{ matrix.os }}', strategy: {matrix: '${{ fromJSON(needs.plan.outputs.all) }}'}"), ownRunner, ""},
		{job(`uses: o/r/.github/workflows/b.yml@v1, secrets: {a: "${{ secrets['KEY'] }}"}`), "KEY, whatever o/r/.github/workflows/b.yml@v1 has", ""},
		{job(`steps: [{run: "echo ${{ toJSON(secrets) }}"}]`), "any secret", ""},
		{job(`steps: [{run: "cat secrets.KEY ${{ secrets.GITHUB_TOKEN }} ${{ hashFiles('a/secrets.b', inputs.secrets) }}"}]`), "", ""},
		{"env: {K: '${{secrets.KEY}}'}\n" + job("steps: [{run: make}]"), "KEY", ""},
		{"permissions: {id-token: write}\n" + job("steps: [{run: make}]"), "a token with id-token: write", ""},
		{job(`steps: [{run: make}, {if: "github.ref == 'refs/heads/main'", run: "ship ${{ secrets.KEY }}"}]`), "", ""},
		{"on: push\njobs: {a: {needs: b, " + steps + "}, b: {if: false}}", "", ""},
		{"on: push\njobs: {a: {needs: b, if: always(), " + steps + "}, b: {if: false}}", "KEY", ""},
		{when("${{ !startsWith(github.head_ref || github.ref_name, 'autonom/') }}"), "", ""},
		{when("!startsWith(github.head_ref, 'autonom/')"), "KEY", ""},
		{when("github.event_name == 'push' && startsWith(github.ref, 'refs/tags/') && needs.a-b.outputs.c"), "", ""},
		{when("github.ref == 'refs/heads/main' || vars.X == 'y'"), "KEY", ""},
		{when("${{ false }} && true"), "KEY", ""},
		{deploy.Workflow, "", ""},
	} {
		text := c.text
		if !strings.HasPrefix(text, "permissions:") && text != deploy.Workflow {
			text += "\npermissions: {}"
		}
		const harmless = "name: CI\non: [push, workflow_call]\njobs: {b: {runs-on: ubuntu-latest, if: \"github.event_name != 'push'\"}}"
		found := Scan(fstest.MapFS{dir + "/a.yaml": {Data: []byte(text)}, dir + "/ci.yml": {Data: []byte(harmless)}}, Target{Base: "main"})
		var open, held []string
		for _, job := range found.Jobs {
			open = append(open, job.Gives...)
			if !job.Holdable {
				held = append(held, job.Gives...)
			}
		}
		if strings.Join(open, ", ") != c.open || strings.Join(held, ", ") != c.held || found.Unread != nil {
			t.Errorf("%s\ngot %+v, want %q, and while held %q", text, found, c.open, c.held)
		}
	}
}

func TestWhatIsNotUnderstoodIsNotSafe(t *testing.T) {
	for _, file := range []string{dir + "/a.yml", ".circleci/config.yml", "Jenkinsfile"} {
		if found := Scan(fstest.MapFS{file: {Data: []byte("on: [push")}}, Target{}); len(found.Unread) != 1 {
			t.Errorf("%s: got %+v", file, found)
		}
	}
}

func TestAJobThatSkipsDraftsRunsOnAReadyPullRequest(t *testing.T) {
	files := fstest.MapFS{dir + "/a.yml": {Data: []byte("on: pull_request\njobs: {a: {if: '!github.event.pull_request.draft'}}")}}
	if draft, ready := Scan(files, Target{}), Scan(files, Target{Ready: true}); draft.OnPull || !ready.OnPull || len(ready.Jobs) != 1 {
		t.Errorf("got %+v and %+v", draft, ready)
	}
}
