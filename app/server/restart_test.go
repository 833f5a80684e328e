package server_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"autonom/app"
	"autonom/app/githubtest"
	"autonom/app/server"
	"autonom/evidence"
	"autonom/loop"
)

const serveArg = "serve-for-test"

type childSettings struct {
	App  server.Options
	Loop loop.Options
}

// serveIfAsked turns the test binary into a server that a test can kill.
func serveIfAsked() {
	if len(os.Args) != 2 || os.Args[1] != serveArg {
		return
	}
	var s childSettings
	if err := json.NewDecoder(os.Stdin).Decode(&s); err != nil {
		panic(err)
	}
	ctx := context.Background()
	inherited := os.NewFile(3, "listener")
	listener := must(net.FileListener(inherited))
	inherited.Close()
	s.App.Runner = must(loop.New(ctx, s.Loop))
	panic(must(server.New(ctx, s.App)).Serve(ctx, listener))
}

// serveInChild starts a server process, and returns the function that kills it.
func (w *world) serveInChild() (kill func()) {
	listener := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	defer listener.Close()
	file := must(listener.File())
	defer file.Close()
	child := exec.Command(must(os.Executable()), serveArg)
	child.ExtraFiles, child.Stderr = []*os.File{file}, &w.log
	child.Stdin = bytes.NewReader(must(json.Marshal(childSettings{w.options(), w.loop})))
	if err := child.Start(); err != nil {
		w.Fatal(err)
	}
	w.listenAt(listener)
	kill = sync.OnceFunc(func() {
		_ = child.Process.Kill()
		_ = child.Wait() // it reports the kill
	})
	w.Cleanup(kill)
	return kill
}

func TestKilledRunResumesWithItsWorkAndSpend(t *testing.T) {
	w := newWorld(t, setup{builder: `[ "$AUTONOM_CYCLE" = 1 ] || sleep 600; echo hell > greeting.txt`})
	kill := w.serveInChild()
	w.ask(plainTask)
	w.until(`EXISTS (SELECT 1 FROM runs WHERE record ->> 'kept_cycle' = 1)`)
	kill()
	// A command costs nothing, so give the saved record the spend of a model.
	w.exec(`UPDATE runs SET record = json_set(record, '$.spend.cost_usd', 1.25, '$.spend.calls', 3)`)
	w.equal("losing the mirror", os.RemoveAll(filepath.Join(w.loop.DataDir, "repos")), nil)

	w.loop.BuilderCmd = `[ "$AUTONOM_CYCLE" = 2 ] && grep -q 'not met' "$AUTONOM_PROMPT" && echo hello >> greeting.txt`
	w.serve()
	w.settle()
	w.contains(w.draft().Body, "**Verified", "Done in 2 cycles", "$1.25", "Resumed after 1 interruption")
	w.equal("work", must(w.repo.File(branch, "greeting.txt")), "hell\nhello\n")
	w.until(`(SELECT SUM(cost_usd) FROM runs) = 1.25 AND NOT EXISTS (SELECT 1 FROM checkpoints)`)
}

func TestResumeKeepsTheStopState(t *testing.T) {
	const failing = `[ "$AUTONOM_CYCLE" = 4 ] && sleep 600; echo $AUTONOM_CYCLE >> tried`
	w := start(t, setup{config: "limits: {repeats: 4}\n", builder: failing})
	w.ask(plainTask)
	w.until(`EXISTS (SELECT 1 FROM runs WHERE json_array_length(record, '$.cycles') = 4)`)
	w.stop()
	w.equal("drafts after a shutdown", len(w.repo.Pulls()), 0)

	w.loop.BuilderCmd = `echo again $AUTONOM_CYCLE >> tried`
	w.serve()
	w.settle()
	w.equal("reason", w.records(1)[0].StopReason, evidence.StopRepeated)
	w.equal("work", must(w.repo.File(branch, "tried")), "1\n2\n3\nagain 4\n")
}

func TestRunThatKeepsCrashingEndsAsBlocked(t *testing.T) {
	w := newWorld(t, setup{builder: `[ "$AUTONOM_CYCLE" = 1 ] || sleep 600; echo hell > greeting.txt`})
	for crash := range 5 {
		kill := w.serveInChild()
		if crash == 0 {
			w.ask(plainTask)
		}
		w.until(fmt.Sprintf(`EXISTS (SELECT 1 FROM runs WHERE json_array_length(record, '$.cycles') = 2 AND COALESCE(record ->> 'resumed', 0) = %d)`, crash))
		kill()
	}
	w.serve()
	w.settle()
	w.contains(w.draft().Body, "**Blocked.**", "crashed again and again")
	w.equal("work", must(w.repo.File(branch, "greeting.txt")), "hell\n")
}

func TestCrashWhilePublishingOpensOnePR(t *testing.T) {
	w := newWorld(t, setup{})
	kill, killed := w.serveInChild(), make(chan struct{})
	w.hub.Inject(githubtest.Fault{Method: "POST", Path: "/pulls", Drop: true, Before: func() {
		kill()
		close(killed)
	}})
	w.ask(plainTask)
	w.await(killed)
	w.serve()
	w.settle()
	w.contains(w.draft().Body, "**Verified")
	w.equal("head", w.draft().HeadSHA, w.records(1)[0].Commit)
}

func TestPauseSuspendsRunsAndKeepsDeliveries(t *testing.T) {
	w := start(t, setup{builder: `grep -q Slow "$AUTONOM_PROMPT" && sleep 600; ` + plainBuilder})
	w.ask("Slow. " + plainTask)
	w.running()
	db := app.Database{DataDir: w.loop.DataDir}
	w.equal("pausing", app.SetPaused(t.Context(), db, true), nil)
	w.until(`NOT EXISTS (SELECT 1 FROM river_job WHERE state = 'running')`)
	before := len(w.hub.Requests())
	w.ask(plainTask)
	w.equal("status", w.lastDelivery().Status, 202)

	w.stop()
	w.loop.BuilderCmd = plainBuilder
	w.serve()
	w.contains(w.get("/metrics"), "autonom_paused 1", `autonom_backlog{state="events"} 1`, `autonom_backlog{state="running"} 1`)
	w.equal("requests while paused", len(w.hub.Requests()), before)
	w.equal("resuming", app.SetPaused(t.Context(), db, false), nil)
	w.settle()
	for _, rec := range w.records(2) {
		w.equal("verdict", rec.Verdict, evidence.Verified)
	}
}

func TestShutdownLetsADraftUnderWayFinish(t *testing.T) {
	w := start(t, setup{})
	arrived := make(chan struct{})
	w.hub.Inject(githubtest.Fault{Method: "POST", Path: "/pulls", Before: func() {
		close(arrived)
		for w.ready() {
			time.Sleep(10 * time.Millisecond)
		}
	}})
	w.ask(plainTask)
	w.await(arrived)
	w.stop()
	w.equal("publication", w.records(1)[0].Publication.Kind, evidence.Draft)
	w.equal("a job failed", strings.Contains(w.log.String(), "a job failed"), false)
}

func (w *world) ready() bool {
	resp, err := http.Get(w.url + "/readyz")
	return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
}

func TestDeliveryOutlastsAnOutageAndARestart(t *testing.T) {
	w := start(t, setup{})
	w.hub.Inject(githubtest.Fault{Status: 503, Times: -1})
	w.ask(plainTask)
	w.equal("status", w.lastDelivery().Status, 202)
	w.stop()
	w.hub.ClearFaults()
	w.serve()
	w.settle()
	w.contains(w.draft().Body, "**Verified")
}

// suspendedInCycleTwo gives a stopped server whose run has kept its first cycle.
func suspendedInCycleTwo(t *testing.T) *world {
	w := start(t, setup{builder: `[ "$AUTONOM_CYCLE" = 1 ] || sleep 600; echo hell > greeting.txt`})
	w.ask(plainTask)
	w.until(`EXISTS (SELECT 1 FROM runs WHERE json_array_length(record, '$.cycles') = 2)`)
	w.stop()
	return w
}

// changeChecks gives the stored run a policy with another check, as if its environment had changed.
func (w *world) changeChecks(run string) {
	policy := must(w.repo.Push("maintainer", "other", githubtest.Commit{Files: map[string]string{".github/autonom.yml": "checks: [{name: files, run: " + run + "}]\n"}}))
	w.exec(`UPDATE runs SET request = json_set(request, '$.policy', '` + policy + `')`)
}

func TestResumedRunThatCannotGoOnHandsOverItsWork(t *testing.T) {
	w := suspendedInCycleTwo(t)
	w.changeChecks("no-such-program")
	w.serve()
	w.settle()
	w.contains(w.draft().Body, "**Blocked.**", "no-such-program")
	work, _ := w.repo.File(branch, "greeting.txt")
	w.equal("work", work, "hell\n")
}

func TestTimeBetweenTwoInterruptionsIsNotTheRuns(t *testing.T) {
	w := suspendedInCycleTwo(t)
	w.exec(`UPDATE runs SET spent_at = spent_at - 86400000000000,
		record = json_set(record, '$.started', strftime('%Y-%m-%dT%H:%M:%fZ', record ->> 'started', '-1 day'))`)
	w.changeChecks("sleep 600")
	w.serve()
	for !strings.Contains(w.log.String(), "run resumed") {
		time.Sleep(10 * time.Millisecond)
	}
	w.stop()

	w.changeChecks("test -f README.md")
	w.loop.BuilderCmd = plainBuilder
	w.serve()
	w.settle()
	w.equal("reason", w.records(1)[0].StopReason, evidence.StopDone)
}

func TestShutdownDoesNotWaitForAClone(t *testing.T) {
	w := suspendedInCycleTwo(t)
	w.equal("losing the mirror", os.RemoveAll(filepath.Join(w.loop.DataDir, "repos")), nil)
	cloning, stopped := make(chan struct{}), make(chan struct{})
	w.hub.Inject(githubtest.Fault{Path: "/info/refs", Before: func() {
		close(cloning)
		<-stopped
	}})
	w.serve()
	w.await(cloning)
	giveUp := time.AfterFunc(30*time.Second, func() { close(stopped) })
	w.stop()
	if !giveUp.Stop() {
		w.Fatal("the shutdown waited for the clone")
	}
	close(stopped)
}
