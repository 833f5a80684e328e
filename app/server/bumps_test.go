package server_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"autonom/app"
	"autonom/app/githubtest"
	"autonom/evidence"
)

type files = map[string]string

const (
	dependabot = "dependabot[bot]"
	bumpBranch = "autonom/bump-1"
)

func image(tag string) files { return files{"Dockerfile": "FROM debian:" + tag + "\n"} }

// imageWorld's check holds on Debian 11 and 12. Any other needs a greeting, which the plain builder writes.
func imageWorld(t *testing.T, s setup) *world {
	repo := image("11")
	repo[".github/autonom.yml"] = "checks: [{run: 'grep -q \":1[12]\" Dockerfile || test -f greeting.txt'}]\n" + s.config
	maps.Copy(repo, s.repo.Files)
	s.repo.Files = repo
	return start(t, s)
}

// rebase has the bot write its branch anew, on the tip of main.
func (w *world) rebase(name string, change files) string {
	return must(w.repo.Push(dependabot, "dependabot/"+name, githubtest.Commit{Message: "Bump " + name, Files: change, Onto: "main"}))
}

func (w *world) propose(name string, change files) {
	w.proposeAs(githubtest.Pull{Issue: githubtest.Issue{Author: dependabot}}, name, change)
}

func (w *world) proposeAs(pull githubtest.Pull, name string, change files) int {
	w.hub.AddBot(dependabot)
	w.rebase(name, change)
	pull.Title, pull.Head = "Bump "+name, "dependabot/"+name
	return must(w.repo.OpenPull(pull))
}

// moveOn has the bot reuse bump 1 for another version.
func (w *world) moveOn(change files) string {
	w.repo.EditBody(dependabot, 1, fmt.Sprint(change))
	return w.rebase("debian", change)
}

func (w *world) pull(number int) githubtest.Pull {
	w.Helper()
	for _, pull := range w.repo.Pulls() {
		if pull.Number == number {
			return pull
		}
	}
	w.Fatalf("there is no pull request %d; comments on #1: %v", number, w.repo.Comments(1))
	return githubtest.Pull{}
}

func (w *world) tree(rev string) string { return w.git("rev-parse", rev+"^{tree}") }

func TestOnlyAListedAccountsOwnBranchIsABump(t *testing.T) {
	w := imageWorld(t, setup{})
	for i, pull := range []githubtest.Pull{
		{Issue: githubtest.Issue{Author: "dependabot"}},
		{Issue: githubtest.Issue{Author: "my-dependabot[bot]"}},
		{Issue: githubtest.Issue{Author: "maintainer"}},
		{Issue: githubtest.Issue{Author: dependabot}, Fork: true},
	} {
		w.proposeAs(pull, fmt.Sprint(i), image("12"))
	}
	w.proposeAs(githubtest.Pull{Issue: githubtest.Issue{Author: "renovate[bot]"}}, "configure", files{"renovate.json": "{}"})
	// A bump cannot list its own author.
	w.proposeAs(githubtest.Pull{Issue: githubtest.Issue{Author: "ours"}}, "rules", files{".github/autonom.yml": "bumps: {accounts: ours}"})
	w.settle()
	w.records(0)
	w.wroteNothing()

	must(w.repo.Push("maintainer", "main", githubtest.Commit{Files: files{".github/autonom.yml": plainConfig + "bumps: {accounts: Ours}"}}))
	w.propose("unlisted", image("12"))
	number := w.proposeAs(githubtest.Pull{Issue: githubtest.Issue{Author: "ours"}}, "listed", image("12"))
	w.settle()
	w.equal("source", w.records(1)[0].Source.Issue, number)

	must(w.repo.Push("maintainer", "main", githubtest.Commit{Files: files{".github/autonom.yml": plainConfig + "bumps: {accounts: []}"}}))
	w.propose("off", image("12"))
	w.settle()
	w.records(1)
}

func TestNewVersionIsANewRunOnTheSameDraft(t *testing.T) {
	w := imageWorld(t, setup{})
	w.propose("debian", image("13"))
	w.settle()
	first := w.pull(2)
	w.personPushes("main")
	head := w.moveOn(image("12"))
	w.settle()

	draft := w.pull(2)
	w.records(2)
	w.equal("pull requests", len(w.repo.Pulls()), 2)
	w.equal("tree and parents", w.git("log", "-1", "--format=%T %P", bumpBranch), w.tree(head)+" "+first.HeadSHA+" "+head)
	w.contains(w.git("log", "-1", "--format=%B", bumpBranch), "[skip ci]")
	w.contains(draft.Title, "to 12")
	w.contains(draft.Body, "merge #1 itself")
	w.contains(w.reply(1), "#2")

	w.repo.Edit("maintainer", 2, "Mine", draft.Body)
	w.moveOn(image("12.1"))
	w.settle()
	w.equal("a person's title", w.pull(2).Title, "Mine")
}

func TestRunOutlivesARebaseButNotANewVersion(t *testing.T) {
	w := imageWorld(t, setup{builder: slowBuilder})
	w.propose("debian", image("13"))
	w.running()
	w.personPushes("main")
	w.rebase("debian", image("13"))
	w.until(noEvents)
	w.until(`(SELECT COUNT(*) = 1 AND NOT MAX(cancelled) FROM runs)`)
	head := w.moveOn(image("12"))
	w.settle()

	w.equal("the first run", w.records(2)[0].StopReason, evidence.StopCancelled)
	w.equal("the draft's only parent", w.git("log", "-1", "--format=%P", bumpBranch), head)
}

func TestUnknownManifestIsFollowedByItsLines(t *testing.T) {
	w := imageWorld(t, setup{repo: githubtest.RepoSpec{Files: files{"tools.lock": "lib 1\n"}}})
	w.propose("debian", files{"tools.lock": "lib 2\n"})
	w.settle()
	must(w.repo.Push("maintainer", "main", githubtest.Commit{Files: files{"tools.lock": "other 1\nlib 1\n"}}))
	w.rebase("debian", files{"tools.lock": "other 1\nlib 2\n"})
	w.settle()
	if w.records(1)[0].Verdict == evidence.Verified {
		t.Error("an unknown change was verified")
	}
	w.moveOn(files{"tools.lock": "other 1\nlib 3\n"})
	w.settle()
	w.records(2)
}

func TestCardThatCannotBeADraftIsOneCommentEditedInPlace(t *testing.T) {
	workflow := func(tag string) files {
		return files{".github/workflows/ci.yml": "jobs:\n  test:\n    steps:\n      - uses: actions/checkout@v" + tag + "\n"}
	}
	for config, change := range map[string]func(string) files{"": workflow, "publish: {unchanged: comment}": image} {
		t.Run(config, func(t *testing.T) {
			w := imageWorld(t, setup{config: config, repo: githubtest.RepoSpec{Files: workflow("11")}})
			w.hub.Inject(githubtest.Fault{Method: "POST", Path: "/comments", Drop: true})
			w.propose("debian", change("12"))
			w.settle()
			w.contains(w.reply(1), "**Needs review", "merge #1 itself")
			w.moveOn(change("12.7"))
			w.settle()
			w.contains(w.reply(1), "12.7")
			w.equal("problem", w.records(2)[1].Publication.Problem, nil)
			w.equal("branch", w.repo.Head(bumpBranch), "")
		})
	}
}

func TestEndOfABumpRetiresItsDraft(t *testing.T) {
	merge := func(w *world) { w.equal("merge", w.repo.Merge("maintainer", 1), nil) }
	end := func(w *world) { w.repo.Close(dependabot, 1) }
	for name, c := range map[string]struct {
		tag    string // 13 needs a repair
		acts   []func(*world)
		closed bool
		says   string
	}{
		"merged":                    {"12", []func(*world){merge}, true, "#1 was merged"},
		"superseded":                {"13", []func(*world){end}, true, "#1 was closed"},
		"merged without its repair": {"13", []func(*world){merge}, false, "the repair in this draft was not"},
		"a person committed":        {"12", []func(*world){func(w *world) { w.personPushes(bumpBranch) }, end}, false, ""},
		"now in shadow mode": {"12", []func(*world){func(w *world) {
			must(w.repo.Push("maintainer", "main", githubtest.Commit{Files: files{".github/autonom.yml": "mode: shadow"}}))
		}, end}, false, ""},
		"outdated by a comment": {"13", []func(*world){func(w *world) {
			must(w.repo.Push("maintainer", "main", githubtest.Commit{Files: files{".github/autonom.yml": plainConfig + "publish: {unchanged: comment}"}}))
			w.moveOn(image("12"))
		}}, true, "another version"},
	} {
		t.Run(name, func(t *testing.T) {
			w := imageWorld(t, setup{})
			w.propose("debian", image(c.tag))
			w.settle()
			for _, act := range c.acts {
				act(w)
			}
			w.settle()
			w.equal("closed", w.pull(2).Closed, c.closed)
			w.contains(fmt.Sprint(w.pull(2).Body, w.repo.Comments(2)), c.says)
		})
	}
}

func TestBumpThatEndsDuringItsRun(t *testing.T) {
	t.Parallel()
	t.Run("cancels it in silence, until it is reopened", func(t *testing.T) {
		w := imageWorld(t, setup{builder: slowBuilder})
		w.propose("debian", image("13"))
		w.running()
		w.repo.Close("maintainer", 1)
		w.settle()
		w.equal("reason", w.records(1)[0].StopReason, evidence.StopCancelled)
		w.wroteNothing()
		w.repo.Reopen("maintainer", 1)
		w.running()
	})
	for tag, closed := range map[string]bool{"12": true, "13": false} {
		t.Run("keeps only a repair "+tag, func(t *testing.T) {
			w := imageWorld(t, setup{})
			w.hub.Inject(githubtest.Fault{Method: "POST", Path: "/pulls", Before: func() {
				w.equal("merge", w.repo.Merge("maintainer", 1), nil)
				w.until(noEvents)
			}})
			w.propose("debian", image(tag))
			w.settle()
			w.equal("closed", w.pull(2).Closed, closed)
			w.equal("warned", len(w.repo.Comments(2)) == 1, !closed)
		})
	}
}

func TestLabelledIssueGoesAheadOfQueuedBumps(t *testing.T) {
	w := imageWorld(t, setup{workers: 1, builder: `grep -q :13 Dockerfile && sleep 600; ` + plainBuilder})
	w.propose("slow", image("13"))
	w.running()
	w.propose("queued", image("12"))
	w.until(noEvents)
	w.ask(plainTask)
	w.until(noEvents)
	w.repo.Close("maintainer", 1)
	w.settle()
	if records := w.records(3); !records[2].Started.Before(records[1].Started) {
		t.Error("the bump went first")
	}
}

func TestBlockedBumpHoldsCIAndAWritersLabelRunsItAgain(t *testing.T) {
	w := imageWorld(t, setup{config: "limts: {}"})
	w.propose("debian", image("12"))
	w.settle()
	w.equal("tree", w.tree(bumpBranch), w.tree(w.pull(1).Head))
	w.contains(w.git("log", "-1", "--format=%B", bumpBranch), "[skip ci]")

	must(w.repo.Push("maintainer", "main", githubtest.Commit{Files: files{".github/autonom.yml": plainConfig + "publish: {ci: run}"}}))
	w.repo.SetRole("triager", githubtest.Triage)
	w.repo.Label("triager", 1, "autonom")
	w.repo.Label("maintainer", 1, "dependencies")
	w.settle()
	w.equal("verdict", w.records(1)[0].Verdict, evidence.Blocked)
	w.relabel()
	w.equal("verdict", w.records(2)[1].Verdict, evidence.NeedsReview)
	w.equal("CI is held", strings.Contains(w.git("log", "-1", "--format=%B", bumpBranch), "[skip ci]"), false)
}

func TestBumpInShadowModeWritesNothing(t *testing.T) {
	w := imageWorld(t, setup{config: "mode: shadow"})
	w.propose("debian", image("13"))
	w.settle()
	w.equal("merge", w.repo.Merge("maintainer", 1), nil)
	w.settle()
	w.equal("reason", w.records(1)[0].StopReason, evidence.StopDone)
	w.wroteNothing()
}

func TestReleasesAreBoundedAndComeFromOurGitHubOnly(t *testing.T) {
	w := start(t, setup{})
	library := must(w.hub.CreateRepo(githubtest.RepoSpec{FullName: "up/lib.js", Public: true}))
	for i := range 320 {
		library.AddRelease(githubtest.Release{Tag: fmt.Sprint("v", i), Body: "notes", Draft: i == 319})
	}
	w.repo.Label("maintainer", w.repo.OpenIssue(githubtest.Issue{Author: "reporter", Title: "Hello"}), "bug") // for a token
	w.settle()
	releases := must(app.Forge(w.hub.URL, w.hub.Tokens()[0], "")).Releases
	for source, want := range map[string]int{
		w.hub.URL + "/up/lib.js":                     299,
		"git+ssh://git@127.0.0.1/up/lib.js.git#main": 299,
		"127.0.0.1/up/lib.js/v2":                     299,
		w.hub.URL + "/up/missing":                    0,
		"https://elsewhere.test/up/lib.js":           0,
		"https://127.0.0.1.test/up/lib.js":           0,
		w.hub.URL + "/up/..":                         0,
	} {
		found := must(releases(t.Context(), source))
		w.equal(source, len(found), want)
		if want > 0 {
			w.equal("the newest", found[0].Tag+" "+found[0].Body, "v318 notes")
		}
	}
	asked := slices.DeleteFunc(w.hub.Requests(), func(r githubtest.Request) bool { return !strings.HasSuffix(r.Path, "/releases") })
	w.equal("requests", len(asked), 3*3+1)
}
