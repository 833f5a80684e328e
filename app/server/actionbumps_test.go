package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"autonom/app"
	"autonom/app/githubtest"
	"autonom/evidence"
)

// publishKit publishes an action in a subfolder, and gives the commit of each of its versions and of a fork.
func (w *world) publishKit() (commits map[string]string) {
	definition := func(inputs, using string) githubtest.Commit {
		return githubtest.Commit{Files: files{"setup/action.yaml": "inputs: {" + inputs + "}\nruns: {using: " + using + "}"}}
	}
	kit := must(w.hub.CreateRepo(githubtest.RepoSpec{FullName: "up/kit", Public: true, Files: files{"README.md": "Kit"}}))
	commits = map[string]string{}
	release := func(tag string, c githubtest.Commit, notes githubtest.Release) {
		commits[tag] = must(kit.Tag(tag, must(kit.Push("author", "main", c))))
		must(kit.Tag(tag[:2], "main"))
		if notes.Tag = tag; notes.Body != "" {
			kit.AddRelease(notes)
		}
	}
	release("v1.0.0", definition("version: {}, cache: {default: false}", "node20"), githubtest.Release{})
	release("v1.1.0", definition("version: {}, cache: {default: false}, more: {}", "node20"), githubtest.Release{})
	release("v2.0.0", definition("version: {}, cache: {default: false}", "node24"), githubtest.Release{Body: "- Breaking: needs a runner of v2.327.1."})
	release("v3.0.0", definition("tool: {}, cache: {default: true}", "node24"), githubtest.Release{Body: "- Renamed an input.", Age: 3 * time.Hour})
	release("v4.0.0", definition("version: {}, cache: {default: false}", "node24"), githubtest.Release{})
	commits["untagged"] = must(kit.Push("author", "main", githubtest.Commit{Files: files{"README.md": "More"}}))
	commits["fork"] = must(kit.Push("stranger", "fork", githubtest.Commit{Onto: "v1.1.0", Files: files{"README.md": "Mine"}}))
	return commits
}

// usingKit has the action in two workflows.
func usingKit(ref string) files {
	text := "on: push\njobs:\n  test:\n    steps:\n      - uses: up/kit/setup@" + ref + "\n        with:\n          version: 3\n"
	return files{".github/workflows/ci.yml": text, ".github/workflows/release.yml": text}
}

// kitWorld's setup and check both fail, so that a card shows if either has run.
func kitWorld(t *testing.T) (*world, map[string]string) {
	repo := usingKit("v1.0.0")
	repo[".github/autonom.yml"] = "setup: exit 1\nchecks: [{run: exit 1}]\n"
	w := start(t, setup{repo: githubtest.RepoSpec{Files: repo}})
	return w, w.publishKit()
}

// reportCI ends a job, and waits until the bump's card has a verdict.
func (w *world) reportCI(check githubtest.Check, want evidence.Verdict) {
	w.Helper()
	w.repo.SetCheck(w.pull(1).HeadSHA, check)
	w.settle()
	w.equal("verdict", w.records(1)[0].Verdict, want)
}

func TestCardOfAnActionsBumpFollowsTheRepositorysCI(t *testing.T) {
	w, commits := kitWorld(t)
	w.hub.AddAdvisory(githubtest.Advisory{ID: "GHSA-old", Summary: "Leaks a token", Severity: "high", Ecosystem: "actions", Package: "up/kit", Versions: "< 1.1.0"})
	w.propose("kit", usingKit(commits["v1.1.0"]+" # v1.1.0"))
	w.settle()
	rec := w.records(1)[0]
	w.equal("verdict before CI", rec.Verdict, evidence.NeedsReview)
	w.equal("dependencies, members and checks", fmt.Sprint(len(rec.Dependencies), len(rec.Bump.Members), len(rec.Checks)), "1 1 0")

	w.repo.SetCheck(w.pull(1).HeadSHA, githubtest.Check{Name: "test", Workflow: "ci.yml"})
	w.reportCI(githubtest.Check{Name: "signed off", App: "dco", Conclusion: "success"}, evidence.NeedsReview)
	w.contains(w.reply(1), "has not finished")
	w.reportCI(githubtest.Check{Name: "test", Workflow: "ci.yml", Conclusion: "failure"}, evidence.Stopped)
	w.contains(w.reply(1), "**Stopped", "newly fails with `up/kit` v1.1.0")
	w.reportCI(githubtest.Check{Name: "test", Workflow: "ci.yml", Conclusion: "success"}, evidence.Verified)
	card := w.reply(1)
	w.contains(card, "**Verified", "`v1.0.0` → `v1.1.0`", "not the code", "fixes `GHSA-old`", "is not known")
	w.equal("builder calls", w.builderCalls(), 0)
}

func TestWhatAnActionsBumpIsToldOf(t *testing.T) {
	w, commits := kitWorld(t)
	w.hub.AddAdvisory(githubtest.Advisory{ID: "GHSA-new", Severity: "low", Ecosystem: "actions", Package: "up/kit", Versions: "= 4.0.0"})
	cases := []struct{ ref, ran, want, card string }{
		{"v1", "release.yml", "", "`v1.1.0`"},
		{"v1", "other.yml", "", "still fit, but CI did not run the action"},
		{commits["v1.1.0"] + " # v1", "ci.yml", "", ""},
		{"v2", "ci.yml", "", "needs a runner of v2.327.1"},
		{"v2.0.0", "ci.yml", "", "major version warn of changes"},
		{"v2", "other.yml", "", "CI did not run the action"},
		{"v4", "other.yml", "dependency_advisory:5 bump_ci_unproven:5", ""},
		{"v3", "ci.yml", "dependency_default:5 dependency_symbol_removed:7 dependency_young:5", "also at `.github/workflows/release.yml:7`"},
		{"v4", "ci.yml", "dependency_advisory:5", "No release notes were found"},
		{"v9", "ci.yml", "action_pin:5", "has no tag or branch `v9`"},
		{commits["v1.1.0"] + " # v1.0.1", "ci.yml", "action_pin:5", "but the commit is `v1.1.0`"},
		{commits["fork"] + " # v1.1.0", "ci.yml", "action_pin:5", "may be a fork's"},
		{commits["untagged"] + " # main", "ci.yml", "", "Advisories not checked"},
	}
	w.hub.AddBot(dependabot)
	for i, c := range cases {
		name := fmt.Sprint(i)
		w.repo.SetCheck(must(w.repo.Push(dependabot, "dependabot/"+name, githubtest.Commit{Message: name, Files: usingKit(c.ref), Onto: "main"})),
			githubtest.Check{Name: "test", Workflow: c.ran, Conclusion: "success"})
		must(w.repo.OpenPull(githubtest.Pull{Issue: githubtest.Issue{Author: dependabot, Title: "Bump"}, Head: "dependabot/" + name}))
	}
	w.settle()
	for i, rec := range w.records(len(cases)) {
		var serious []string
		for _, f := range rec.Findings {
			if f.Severity != evidence.Info {
				serious = append(serious, fmt.Sprint(f.Kind, ":", f.Line))
			}
		}
		w.equal(cases[i].ref, strings.Join(serious, " "), cases[i].want)
		w.equal(cases[i].ref+" is verified", rec.Verdict == evidence.Verified, cases[i].want == "")
		w.contains(w.reply(i+1), cases[i].card)
	}
}

func TestActionThatCannotBeReadIsNoPass(t *testing.T) {
	w, _ := kitWorld(t)
	w.hub.Inject(githubtest.Fault{Method: "GET", Path: "/action.yml", Status: http.StatusBadGateway})
	w.propose("kit", usingKit("v1.1.0"))
	w.reportCI(githubtest.Check{Name: "test", Workflow: "ci.yml", Conclusion: "success"}, evidence.NeedsReview)
	w.contains(w.reply(1), "was not analysed", "GitHub answered 502")

	// A person's token reads the same CI, if the repository's remote is on that GitHub.
	token, head := w.hub.JobToken(w.repo), w.pull(1).HeadSHA
	ci := must(must(app.Forge(w.hub.URL, token, w.repo.CloneURL)).CI(t.Context(), "", head))
	w.equal("workflows", ci.Workflows, "map[.github/workflows/ci.yml:passed]")
	_, err := must(app.Forge(w.hub.URL, token, "https://elsewhere.test/"+w.repo.FullName)).CI(t.Context(), "", head)
	w.equal("another site is refused", err != nil, true)
}

func TestPublicActionIsReadWithoutAToken(t *testing.T) {
	w, commits := kitWorld(t)
	forge := must(app.Forge(w.hub.URL, "", ""))
	w.equal("commit", must(forge.Tags(t.Context(), "up/kit"))["v2"], commits["v2.0.0"])
	_, err := forge.Tags(t.Context(), w.repo.FullName)
	w.equal("a private one is refused", err != nil, true)
}

func TestPinnedToolIsTestedByTheWorkflowThatRunsIt(t *testing.T) {
	pins := func(version string) files {
		return files{
			".pre-commit-config.yaml":       "repos:\n- repo: https://a.test/up/lint\n  rev: " + version + "\n",
			".github/workflows/release.yml": "on: push\nenv:\n  PACKER_VERSION: " + version + "\n",
		}
	}
	repo := pins("v1.1")
	repo[".github/autonom.yml"] = "checks: [{run: exit 1}]\n"
	repo[".github/workflows/lint.yml"] = "on: push\njobs:\n  lint:\n    steps: [{run: make lint}]\n"
	repo[".github/workflows/ci.yml"] = "on: push\njobs:\n  test:\n    steps: [{name: pre-commit, run: 'true # pre-commit'}]\n"
	repo["Makefile"] = "lint:\n\tpre-commit run -a\n"
	for _, hooks := range []githubtest.Check{{Name: "lint", Workflow: "lint.yml"}, {Name: "pre-commit.ci - pr", App: "pre-commit-ci"}} {
		t.Run(hooks.Name, func(t *testing.T) {
			w := start(t, setup{repo: githubtest.RepoSpec{Files: repo}})
			w.propose("tools", pins("v1.2"))
			w.repo.SetCheck(w.pull(1).HeadSHA, githubtest.Check{Name: "test", Workflow: "ci.yml", Conclusion: "success"})
			w.reportCI(githubtest.Check{Name: "release", Workflow: "release.yml", Conclusion: "success"}, evidence.NeedsReview)
			w.contains(w.reply(1), "workflow that passed on this commit runs `up/lint` v1.2")
			hooks.Conclusion = "success"
			w.reportCI(hooks, evidence.Verified)
			w.contains(w.reply(1), "CI passes with it", "whose code was **not compared**")
		})
	}
}

func TestPatchOfAnImageIsTestedByTheWorkflowThatBuildsIt(t *testing.T) {
	w := start(t, setup{repo: githubtest.RepoSpec{Files: files{
		"Dockerfile": "FROM alpine:3.20.1\n", ".github/autonom.yml": "limits: {cycles: 1}\n", "Makefile": "test:\n\texit 1\n",
		".github/workflows/ci.yml":    "on: push\njobs:\n  test:\n    steps: [{run: make test}]\n",
		".github/workflows/image.yml": "on: push\njobs:\n  image:\n    steps: [{run: docker build .}]\n",
	}}})
	w.propose("alpine", files{"Dockerfile": "FROM alpine:3.20.2\n", "CHANGELOG.md": "A newer Alpine.\n"})
	w.reportCI(githubtest.Check{Name: "test", Workflow: "ci.yml", Conclusion: "success"}, evidence.NeedsReview)
	w.reportCI(githubtest.Check{Name: "image", Workflow: "image.yml", Conclusion: "success"}, evidence.Verified)
	w.contains(w.pull(2).Body, "No check ran here", "CI is the test of `alpine`, whose code was **not compared**")
}

func TestCommentThatWasWrongBeforeIsNotTheBumpsFault(t *testing.T) {
	w, commits := kitWorld(t)
	must(w.repo.Push("author", "main", githubtest.Commit{Files: usingKit(commits["v1.1.0"] + " # v1.0.0")}))
	w.hub.AddBot(dependabot)
	cases := []struct {
		ref  string
		want evidence.Verdict
	}{
		{commits["v2.0.0"] + " # v1.0.0", evidence.Verified},
		{commits["v2.0.0"] + " # v1.1.0", evidence.NeedsReview},
		{commits["fork"] + " # v1.0.0", evidence.NeedsReview},
	}
	for i, c := range cases {
		branch := fmt.Sprint("dependabot/", i)
		head := must(w.repo.Push(dependabot, branch, githubtest.Commit{Message: branch, Files: usingKit(c.ref), Onto: "main"}))
		w.repo.SetCheck(head, githubtest.Check{Name: "test", Workflow: "ci.yml", Conclusion: "success"})
		must(w.repo.OpenPull(githubtest.Pull{Issue: githubtest.Issue{Author: dependabot, Title: "Bump"}, Head: branch}))
	}
	w.settle()
	for i, rec := range w.records(len(cases)) {
		w.equal(cases[i].ref, rec.Verdict, cases[i].want)
	}
	w.contains(w.reply(1), "Upgrade up/kit from v1.1.0 to v2.0.0")
}
