package server_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"autonom/app/githubtest"
	"autonom/evidence"
)

func (w *world) git(args ...string) string {
	w.Helper()
	cmd := exec.Command("git", append([]string{"--git-dir", w.repo.GitDir}, args...)...)
	cmd.Env = append(cmd.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (w *world) personPushes(to string) string {
	return must(w.repo.Push("maintainer", to, githubtest.Commit{Message: "Mine", Files: map[string]string{"mine.txt": "mine\n"}}))
}

func TestSecondRunFastForwardsTheSameDraft(t *testing.T) {
	w := start(t, setup{})
	w.finish()
	first := w.draft()
	w.repo.EditBody("maintainer", first.Number, "Above.\n\n"+first.Body+"\n\nBelow.")
	base := w.personPushes("main")
	w.relabel()

	draft, rec := w.draft(), w.records(2)[1]
	w.equal("head", draft.HeadSHA, rec.Commit)
	w.equal("tree and parents", w.git("log", "-1", "--format=%T %P", branch), rec.Tree+" "+first.HeadSHA+" "+base)
	w.contains(draft.Body, "Above.", "Below.", "**Verified at `"+rec.Commit[:7])
	w.equal("cards", strings.Count(draft.Body, "## SPEC"), 1)
}

func TestWhatAPersonDidToTheBranchStands(t *testing.T) {
	for want, act := range map[string]func(*world){
		"pushed to": func(w *world) { w.personPushes(branch) },
		"rewound":   func(w *world) { w.equal("rewind", w.repo.Rewind("maintainer", branch, "main"), nil) },
		"deleted":   func(w *world) { w.equal("delete", w.repo.DeleteBranch("maintainer", branch), nil) },
		"marked ready": func(w *world) {
			w.repo.Close("maintainer", 2)
			must(w.repo.OpenPull(githubtest.Pull{Issue: githubtest.Issue{Author: "maintainer", Title: "Ready"}, Head: branch}))
		},
	} {
		t.Run(want, func(t *testing.T) {
			w := start(t, setup{})
			w.finish()
			theirs := make(chan string, 1)
			state := func() string {
				pulls := w.repo.Pulls()
				if last := &pulls[len(pulls)-1]; last.Draft {
					last.Body = "" // its card follows the branch
				}
				return fmt.Sprint(w.repo.Head(branch), pulls)
			}
			w.beforePublishing(func() {
				act(w)
				theirs <- state()
			})
			w.relabel()
			w.contains(w.reply(1), "**Verified", want, "**What to do:**", "+hello")
			w.equal("branch and pull requests", state(), <-theirs)
		})
	}
}

func TestPersonWhoPushesAtTheLastMomentWins(t *testing.T) {
	w := start(t, setup{})
	w.hub.Inject(githubtest.Fault{Method: "GET", Path: "/pulls", Before: func() { w.personPushes(branch) }})
	w.finish()
	w.equal("tip", w.git("log", "-1", "--format=%s", branch), "Mine")
	w.contains(w.reply(1), "did not push")
	w.equal("pull requests", len(w.repo.Pulls()), 0)

	// Doing what the card says gives a draft.
	w.equal("delete", w.repo.DeleteBranch("maintainer", branch), nil)
	w.relabel()
	w.contains(w.draft().Body, "**Verified")
}

func TestLabellingAfterTheDraftWasClosedOpensAnother(t *testing.T) {
	w := start(t, setup{})
	w.finish()
	w.repo.Close("maintainer", 2)
	w.relabel()
	pulls := w.repo.Pulls()
	w.equal("pull requests", len(pulls), 2)
	w.equal("the first stays closed", pulls[0].Closed, true)
}

func TestRunThatChangesNothingKeepsEarlierWork(t *testing.T) {
	w := start(t, setup{})
	w.finish()
	first := w.draft()
	must(w.repo.Push("maintainer", "main", githubtest.Commit{Files: map[string]string{".github/autonom.yml": "limts: {}\n"}}))
	w.relabel()
	w.equal("draft", w.draft(), first)
	w.contains(w.reply(1), "**Blocked.**", "keeps the earlier")
}

func TestRunWithNoChangeOpensADraftThatALaterRunFills(t *testing.T) {
	w := start(t, setup{builder: `echo '{"summary": "Done."}' > "$AUTONOM_REPORT"; grep -q Really "$AUTONOM_PROMPT" || exit 0; ` + plainBuilder})
	w.hub.Inject(githubtest.Fault{Path: "/git-receive-pack", Drop: true})
	w.finish()
	w.contains(w.draft().Body, "**Stopped.**", "No change was kept.")
	w.equal("tree and parent", w.git("log", "-1", "--format=%T %P", branch), w.git("log", "-1", "--format=%T %H", "main"))

	w.repo.EditBody("maintainer", 1, "Really.\n\n"+plainTask)
	w.relabel()
	w.contains(w.draft().Body, "**Verified")
	w.equal("commits", w.git("rev-list", "--count", "main.."+branch), 2)
}

func TestUnchangedResultCanBeAComment(t *testing.T) {
	w := start(t, setup{config: "publish: {unchanged: comment}\n", builder: "true"})
	w.finish()
	w.contains(w.reply(1), "**Stopped.**")
	w.equal("branches", len(must(w.repo.Branches())), 1)
}

func TestBranchCalledAutonomMovesThePrefix(t *testing.T) {
	w := start(t, setup{})
	theirs := w.personPushes("autonom")
	w.finish()
	w.equal("head", w.draft().Head, "autonom-issue-1")
	w.contains(w.draft().Body, "`autonom-issue-1`")
	w.equal("their branch", w.repo.Head("autonom"), theirs)
}

func TestUnusualNamesReachTheDraft(t *testing.T) {
	const base, file = "größe#1+a@b", "a b/ü#@+.txt"
	w := start(t, setup{
		repo:    githubtest.RepoSpec{DefaultBranch: base, Files: map[string]string{base: "named like the branch\n"}},
		builder: plainBuilder + "; mkdir 'a b'; echo odd > '" + file + "'",
	})
	w.finish()
	w.equal("base", w.draft().Base, base)
	w.equal("file", must(w.repo.File(branch, file)), "odd\n")
}

func TestSubmodulesAndLFSPointersAreKeptAndFetchedOrListed(t *testing.T) {
	pointer := "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("a", 64) + "\nsize 9\n"
	w := start(t, setup{repo: githubtest.RepoSpec{Files: map[string]string{
		".gitattributes": "*.bin filter=lfs\n", ".gitmodules": "[submodule \"ui\"]\npath = ui\nurl = ../ui\n[submodule \"self\"]\npath = self\nurl = ./\n",
	}}})
	work := t.TempDir()
	w.git("clone", "--quiet", w.repo.GitDir, work)
	clone := []string{"--git-dir", filepath.Join(work, ".git"), "--work-tree", work, "-c", "user.name=maintainer", "-c", "user.email=m@example.com"}
	w.git(append(clone, "update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("b", 40)+",ui")...)
	w.git(append(clone, "update-index", "--add", "--cacheinfo", "160000,"+w.repo.Head("main")+",self")...)
	if err := os.WriteFile(filepath.Join(work, "logo.bin"), []byte(pointer), 0o600); err != nil {
		t.Fatal(err)
	}
	w.git(append(clone, "add", ":/logo.bin")...)
	w.git(append(clone, "commit", "--quiet", "--message", "Add a submodule")...)
	w.git("fetch", "--quiet", work, "main:main")
	w.finish()
	w.contains(w.draft().Body, "**Verified", "Submodules were not fetched (1): `ui`", "`logo.bin`")
	w.equal("changed files", w.git("diff", "--name-only", "main", branch), "greeting.txt")
}

func TestWorkflowChangeIsHandedOverAsADiff(t *testing.T) {
	w := start(t, setup{
		config:  "permissions: {protected: []}\n",
		builder: plainBuilder + "; mkdir .github/workflows; echo 'on: push' > .github/workflows/ci.yml",
	})
	w.finish()
	w.contains(w.reply(1), "never pushes", "+on: push")
	w.equal("branches", len(must(w.repo.Branches())), 1)
}

func TestRefusalPutsTheCardOnTheIssue(t *testing.T) {
	for name, c := range map[string]struct {
		refuse   func(*world)
		want     string
		branches int
	}{
		"no drafts": {func(w *world) { w.repo.RefuseDrafts(true) }, "Draft pull requests are not supported", 2},
		"ruleset":   {func(w *world) { w.repo.RefusePushes(true) }, "GH013", 1},
		"no permission": {func(w *world) {
			w.hub.Grant(githubtest.Permissions{"metadata": "read", "contents": "read", "issues": "write"})
		}, "may not push", 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, setup{})
			c.refuse(w)
			w.finish()
			w.contains(w.reply(1), "**Verified", c.want, "**What to do:**")
			w.equal("pull requests", len(w.repo.Pulls()), 0)
			w.equal("branches", len(must(w.repo.Branches())), c.branches)
		})
	}
}

func TestPublishingIsRetriedAndTheRunIsNot(t *testing.T) {
	for name, fault := range map[string]githubtest.Fault{
		"lost answer to the push":  {Path: "/git-receive-pack", Drop: true},
		"lost answer to the draft": {Method: "POST", Path: "/pulls", Drop: true},
		"outage":                   {Method: "POST", Path: "/pulls", Status: 502},
		"rate limit":               {Method: "POST", Path: "/pulls", Status: 403, Header: http.Header{"Retry-After": {"1"}}},
		"expired token":            {Method: "GET", Path: "/pulls"},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, setup{})
			if name == "expired token" {
				fault.Before = w.hub.ExpireTokens
			}
			w.hub.Inject(fault)
			w.finish()
			rec := w.records(1)[0]
			w.equal("head", w.draft().HeadSHA, rec.Commit)
			w.equal("publication", rec.Publication, evidence.Publication{Kind: evidence.Draft, Pushed: 1})
			w.equal("commits", w.git("rev-list", "--count", "main.."+branch), 1)
			w.equal("runs", strings.Count(w.log.String(), "run finished"), 1)
			if fault.Status != 0 {
				w.contains(w.log.String(), `"a job failed" job=publish run=`+rec.ID)
			}
		})
	}
}

func TestLostCommentIsFoundPastTheFirstPage(t *testing.T) {
	w := start(t, setup{})
	w.repo.OpenIssue(githubtest.Issue{Author: "stranger", Title: "Busy"})
	for range 101 {
		w.repo.Comment("stranger", 1, "Me too.")
	}
	w.hub.Inject(githubtest.Fault{Method: "POST", Path: "/comments", Drop: true})
	w.repo.Label("stranger", 1, "autonom")
	w.settle()
	w.contains(w.reply(1), "write access")
}

func TestMarkerInAPersonsCommentIsNotOurs(t *testing.T) {
	w := start(t, setup{})
	w.repo.OpenIssue(githubtest.Issue{Author: "stranger", Title: "Busy"})
	marker := fmt.Sprintf("<!-- autonom:comment denied/%d/1 -->", w.repo.ID)
	w.repo.Comment("stranger", 1, marker)
	w.hub.Inject(githubtest.Fault{Method: "POST", Path: "/comments", Status: 502})
	w.repo.Label("stranger", 1, "autonom")
	w.settle()
	w.contains(w.reply(1), marker)
}
