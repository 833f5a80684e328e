package server_test

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"autonom/app/githubtest"
	"autonom/app/internal/modproxy"
	"autonom/evidence"
)

// registry is the only GOPROXY of these tests.
var registry *modproxy.Proxy

func serveModules() {
	registry = must(modproxy.Start(must(txtar.FS(must(txtar.ParseFile("testdata/modules.txtar"))))))
	for name, value := range registry.Env() {
		os.Setenv(name, value)
	}
}

func requiring(version string) files {
	return registry.Manifests("example.test/shop", "example.test/setting", version)
}

// goBump plays a bump of the repository's one Go dependency to its end.
func goBump(t *testing.T, version, builder string) (*world, *evidence.Record) {
	repo := files{
		".github/autonom.yml": "checks: [{run: go test ./...}]\n",
		"workers.go": `package shop

import "example.test/setting"

func Workers(value string) int {
	if n, err := setting.Int(value); err == nil {
		return n
	}
	return 4
}
`,
		"workers_test.go": "package shop\n\nimport \"testing\"\n\nfunc TestWorkers(t *testing.T) {\n\tif Workers(\"8\") != 8 {\n\t\tt.Fail()\n\t}\n}\n",
	}
	maps.Copy(repo, requiring("v1.0.0"))
	w := start(t, setup{anyPhase: builder, repo: githubtest.RepoSpec{Files: repo}})
	w.propose("setting", requiring(version))
	w.settle()
	return w, w.records(1)[0]
}

// builderCalls counts the calls of the builder, in any phase, by what each run says as it makes one.
func (w *world) builderCalls() (n int) {
	for line := range strings.Lines(w.log.String()) {
		if strings.Contains(line, "writing probes") || strings.Contains(line, ": building") || strings.Contains(line, "scoping") {
			n++
		}
	}
	return n
}

func TestHarmlessBumpIsVerifiedWithNoBuilderCall(t *testing.T) {
	w, rec := goBump(t, "v1.0.1", "exit 1")
	bump, draft := w.pull(1), w.pull(2)
	w.equal("verdict", rec.Verdict, evidence.Verified)
	w.equal("builder calls", w.builderCalls(), 0)
	w.equal("draft", fmt.Sprint(draft.Draft, draft.Head, draft.Base), fmt.Sprint(true, bumpBranch, "main"))
	w.equal("tree and parent", w.git("log", "-1", "--format=%T %P", bumpBranch), w.tree(bump.Head)+" "+bump.HeadSHA)
	w.contains(w.git("log", "-1", "--format=%B", bumpBranch), "[skip ci]")
	w.contains(draft.Body, "**Verified at `"+draft.HeadSHA[:7], "merge #1 itself", "CI is held", "squash")
	w.contains(w.reply(1), "#2")
	w.equal("comments on the draft", len(w.repo.Comments(2)), 0)
}

const probingBuilder = `
		mkdir autonom-probe
		echo 'package main; import ("fmt"; "example.test/shop"); func main() { fmt.Println(shop.Workers("")) }' >autonom-probe/main.go
		printf %s '{"probes":[{"name":"Workers(\"\")","command":"go run ./autonom-probe"}]}' >"$AUTONOM_REPORT"`

func TestProbeFindsASilentChange(t *testing.T) {
	w, rec := goBump(t, "v1.1.0", probingBuilder)
	w.equal("verdict", rec.Verdict, evidence.NeedsDecision)
	w.equal("builder calls", w.builderCalls(), 1)
	w.contains(w.pull(2).Body, "workers.go:6", "setting.Int", `Workers("")`, "`4`", "`0`", "Stay on the old version")
	w.equal("the probe is not pushed", w.tree(bumpBranch), w.tree(w.pull(1).Head))
	w.contains(w.reply(2), "needs your answer")
}

func TestBrokenCallersAreRepairedInACommitOfTheirOwn(t *testing.T) {
	w, rec := goBump(t, "v1.2.0", `[ "$AUTONOM_PHASE" != build ] || sed -i s/setting.Int/setting.Whole/ workers.go`)
	w.equal("reason", rec.StopReason, evidence.StopDone)
	w.equal("builder calls", w.builderCalls(), 1)
	w.equal("tree and parent", w.git("log", "-1", "--format=%T %P", bumpBranch), rec.Tree+" "+w.pull(1).HeadSHA)
	w.equal("the repair", w.git("diff", "--name-only", bumpBranch+"~", bumpBranch), "workers.go")
	w.contains(w.git("log", "-1", "--format=%B", bumpBranch), "[skip ci]")
	w.contains(w.pull(2).Body, "mark this PR ready")
}

func TestMondayOfRebasesGivesOneRunAndOneDraftToEachBump(t *testing.T) {
	const bumps, rebases = 15, 14
	repo := files{}
	for i := range bumps {
		repo[fmt.Sprintf("s%d/Dockerfile", i)] = fmt.Sprintf("FROM image%d:1\n", i)
	}
	moved := func(i int) files { return files{fmt.Sprintf("s%d/Dockerfile", i): fmt.Sprintf("FROM image%d:2\n", i)} }
	// The first bump needs a repair, so that a builder call is there to be counted.
	repo[".github/autonom.yml"] = "checks: [{run: 'grep -q :1 s0/Dockerfile || test -f greeting.txt'}]\n"
	w := start(t, setup{repo: githubtest.RepoSpec{Files: repo}})
	for i := range bumps {
		w.propose(fmt.Sprint(i), moved(i))
	}
	var published int
	for round := range rebases {
		switch round {
		case 1: // the first round met runs that were queued, running and done
			w.settle()
			published = len(w.writes())
		case 2: // from here on the deliveries lag, and come out of order
			w.hub.Hold()
		}
		must(w.repo.Push("maintainer", "main", githubtest.Commit{Files: files{"news.txt": fmt.Sprint(round)}}))
		for i := range bumps {
			w.rebase(fmt.Sprint(i), moved(i))
		}
	}
	w.hub.ReleaseReversed()
	w.settle()

	w.records(bumps)
	w.equal("builder calls", w.builderCalls(), 1)
	w.equal("writes after the drafts", w.writes()[published:], "[]")
	drafts := 0
	for _, pull := range w.repo.Pulls() {
		if pull.Author == dependabot {
			w.contains(w.reply(pull.Number), "draft #")
		} else if pull.Draft && !pull.Closed {
			drafts++
		}
	}
	w.equal("drafts", drafts, bumps)
}

func TestAnswerToABumpsQuestionIsBuiltOnItsDraft(t *testing.T) {
	w, _ := goBump(t, "v1.1.0", `[ "$AUTONOM_PHASE" = probe ] || { grep -q 'said: Yes: adapt' "$AUTONOM_PROMPT" && sed -i 's/err == nil/err == nil \&\& value != ""/' workers.go; exit; }`+probingBuilder)
	w.repo.Comment("maintainer", 2, "A")
	w.settle()
	w.equal("builder calls", w.builderCalls(), 2)
	w.equal("the repair", w.git("diff", "--name-only", w.pull(1).Head, bumpBranch), "workers.go")
	w.contains(w.git("log", "-1", "--format=%B", bumpBranch), "[skip ci]")
	w.contains(w.pull(2).Body, "**Needs review", "@maintainer: Yes: adapt", "mark this PR ready")
}

func TestCodeAddedToAHarmlessBumpIsNotVerified(t *testing.T) {
	w, _ := goBump(t, "v1.0.1", `[ "$AUTONOM_PHASE" != build ] || sed -i 's/return 4/return 400/' workers.go`)
	w.repo.Comment("maintainer", 2, "/autonom Tidy up the default as well.")
	w.settle()
	w.contains(w.pull(2).Body, "**Needs review", "does more than move")
}

func TestStoppedBumpStaysStoppedWhenItIsRebased(t *testing.T) {
	w := start(t, setup{repo: githubtest.RepoSpec{Files: image("11")}, config: "setup: grep -q 11 Dockerfile || sleep 600\n"})
	w.propose("debian", image("12"))
	w.running()
	w.repo.Comment("maintainer", 1, "/autonom stop")
	w.settle()
	w.personPushes("main")
	w.rebase("debian", image("12"))
	w.settle()
	w.equal("reason", w.records(1)[0].StopReason, evidence.StopCancelled)
}
