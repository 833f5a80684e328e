package loop_test

import (
	"testing"

	"autonom/evidence"
	"autonom/loop"
	"autonom/loop/local"
)

// imageRepo's check holds while its script fits the image that it builds on.
var imageRepo = files{
	"Dockerfile": "FROM debian:11\n", "start.sh": "echo 11\n",
	configFile: `checks: [{name: fits, run: 'grep -q "debian:$(sh start.sh)" Dockerfile'}]`,
}

// bump commits what a script changes, and has a scripted builder work on it as a bump.
func (w *world) bump(script, builder string) result {
	w.t.Helper()
	opts, job := w.opts, w.job
	opts.BuilderCmd, job.Bump = prelude+builder, &loop.Bump{}
	return w.judge("bump", script, opts, job)
}

func TestUndoingABumpIsNoRepair(t *testing.T) {
	t.Parallel()
	w := newWorld(t, imageRepo)
	res := w.bump(`echo FROM debian:12 >Dockerfile`, `tell <"$AUTONOM_PROMPT"; `+cycles(
		`echo FROM debian:11 >Dockerfile; put notes pinned`,
		`echo FROM debian:12 >Dockerfile; rm -f notes; echo echo 12 >start.sh`))
	res.ended(evidence.NeedsReview, evidence.StopDone, 2)
	equal(t, "what failed the first cycle", res.Cycles[0].Failures[0].Check, evidence.GuardCheck)
	equal(t, "the bump's own commit", res.Bump.Commit, w.git("rev-parse", "bump"))
	has(t, w.told()[0], "Taking the bump back", "What fails now", "- fits")
}

func TestUnanalysedBumpNeedsReviewAndNoBuilder(t *testing.T) {
	t.Parallel()
	w := newWorld(t, imageRepo)
	res := w.bump(`echo FROM debian:11.9 >Dockerfile`, `tell </dev/null`)
	res.ended(evidence.NeedsReview, evidence.StopDone, 0)
	equal(t, "dependency", res.Dependencies[0], evidence.Dependency{Ecosystem: "docker", Name: "debian", From: "11", To: "11.9", Direct: true})
	equal(t, "builder calls", len(w.told()), 0)
	has(t, res.card, "not analysed")
}

func TestBumpOfAnImageRunsNoDetectedSuite(t *testing.T) {
	t.Parallel()
	w := newWorld(t, files{"Dockerfile": "FROM debian:11\n", "Makefile": "test:\n\texit 1\n", configFile: "limits: {cycles: 1}"})
	res := w.verify("", `echo FROM debian:12 >Dockerfile`)
	res.ended(evidence.NeedsReview, evidence.StopDone, 0)
	equal(t, "checks", len(res.Checks), 0)
	equal(t, "findings", len(res.Findings), 1)
	has(t, res.card, "it is a new major version")
}

func TestCodeCannotRideAlongWithABump(t *testing.T) {
	t.Parallel()
	const both = `echo FROM debian:11.9 >Dockerfile; put start.sh true`
	w := newWorld(t, imageRepo)
	w.bump(both, "true").found("bump_not_alone", "")
	equal(t, "the kind that verify assumes", w.verify("", both).Spec.Kind, evidence.Fix)
}

func TestLaterRunOfABumpWithNoBuilderIsBlocked(t *testing.T) {
	t.Parallel()
	w := newWorld(t, imageRepo)
	w.git("checkout", "-qb", "bump")
	w.commit(`echo FROM debian:12 >Dockerfile`)
	w.opts.NoBuilder, w.job.Bump, w.job.Round.Start = true, &loop.Bump{}, w.git("rev-parse", "HEAD")
	runner, err := local.New(w.ctx, w.opts)
	must(t, err)
	rec, err := runner.Verify(w.ctx, local.Change{Dir: w.repo, Base: "main"}, w.job)
	must(t, err)
	result{Record: rec, t: t}.ended(evidence.Blocked, evidence.StopEnvironment, 0)
	has(t, rec.Problem.What, "No builder")
}

func TestActionsBumpRunsOnlyTheChecksThatReadWorkflows(t *testing.T) {
	t.Parallel()
	const steps = "jobs:\n  a:\n    steps:\n      - uses: up/kit@v1\n      - uses: up/other@v1\n      - uses: up/other@v2\n      - uses: up/other@v1\n"
	w := newWorld(t, files{
		".github/workflows/a.yml": steps, ".github/workflows/b.yml": steps,
		configFile: "checks: [{name: suite, run: exit 1}, {name: pins, run: grep -r uses .github}, {name: watching, run: 'true', paths: ['.github/**']}]",
	})
	res := w.verify("", `sed -i 's/kit@v1/kit@v2/; 5s/v1/v2/' .github/workflows/*`)
	res.ended(evidence.NeedsReview, evidence.StopDone, 0)
	equal(t, "checks", len(res.Checks), 2)
	equal(t, "dependencies", len(res.Dependencies), 1)
	res.found("dependency_not_analysed", "up/kit")
	res.found("dependency_not_analysed", "up/other")
	res.found("bump_ci_unproven", "up/kit")
	has(t, res.card, "GitHub was not asked")
}
