package action

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestWhatAPullRequestMaySkip(t *testing.T) {
	for condition, want := range map[string]bool{
		"always()": false, "matrix.os == 'linux'": false, "github.actor == 'dependabot[bot]'": false,
		"github.event_name == 'push' || github.event.pull_request.head.repo.fork":  false,
		"github.ref != 'refs/heads/main' && !startsWith(github.ref, 'refs/tags/')": false,
		"startsWith(github.ref, 'refs/tags/')":                                     true,
		"github.event_name == 'push' && (a || b)":                                  true,
		"needs.changes.outputs.docs == 'true'":                                     true,
		"github.event_name != 'pull_request'":                                      true,
		"!(github.ref != 'refs/heads/main')":                                       true,
		"${{ !(github.event_name == 'pull_request') }}":                            true,
		"!contains(github.actor, 'dependabot')":                                    true,
		"github.actor != 'dependabot[bot]'":                                        true,
		"${{ false }}":                                                             true,
		"cancelled()":                                                              true,
		"!cancelled() && !failure()":                                               false,
		"(github.event_name == 'push' || matrix.node-version != 20) && success()":  false,
		"!(github.event_name == 'push' && github.ref_name == 'main')":              false,
		"contains(github.event.pull_request.labels.*.name, 'full')":                true,
		"github.actor != 'dependabot[bot]' && contains(needs.*.result, 'success')": true,
		"github.triggering_actor != 'dependabot[bot]'":                             true,
		"matrix.factor != 'min'":                                                   false,
		"failure()":                                                                true,
	} {
		for _, jobs := range []string{
			`{a: {steps: [{if: "IF", uses: up/kit@v1}]}}`,
			`{a: {if: "IF", steps: [{uses: up/kit@v1}]}}`,
			`{c: {needs: b, uses: up/kit/a.yml@v1}, b: {needs: [a]}, a: {if: "IF"}}`,
		} {
			tree := fstest.MapFS{"a.yml": {Data: []byte("jobs: " + strings.Replace(jobs, "IF", condition, 1))}}
			steps, err := Steps(tree, "a.yml")
			if err != nil || steps[0].MayBeSkipped != want || strings.Contains(Commands(tree, "a.yml"), "up/kit") == want {
				t.Errorf("%s in %s: got %+v, %v", condition, jobs, steps, err)
			}
		}
	}
}

func TestWhatMayFailShowsNothing(t *testing.T) {
	for jobs, want := range map[string]bool{
		`{a: {steps: [{continue-on-error: true, uses: up/kit@v1}]}}`:                    true,
		`{a: {continue-on-error: true, steps: [{uses: up/kit@v1}]}}`:                    true,
		`{b: {needs: a, steps: [{uses: up/kit@v1}]}, a: {continue-on-error: true}}`:     false,
		`{a: {continue-on-error: "${{ matrix.nightly }}", steps: [{uses: up/kit@v1}]}}`: false,
	} {
		tree := fstest.MapFS{"a.yml": {Data: []byte("jobs: " + jobs)}}
		steps, err := Steps(tree, "a.yml")
		if err != nil || steps[0].MayBeSkipped != want || strings.Contains(Commands(tree, "a.yml"), "up/kit") == want {
			t.Errorf("%s: got %+v, %v", jobs, steps, err)
		}
	}
}
