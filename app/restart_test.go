package app_test

import (
	"bytes"
	"context"
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"autonom/app"
	"autonom/app/githubtest"
	"autonom/evidence"
	"autonom/loop"
)

const serveArg = "serve-for-test"

type childSettings struct {
	App  app.Options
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
	panic(must(app.New(ctx, s.App)).Serve(ctx, listener))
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

func TestCrashedRunIsHandedOverWithItsWorkAndSpend(t *testing.T) {
	w := newWorld(t, setup{builder: `[ "$AUTONOM_CYCLE" = 1 ] || sleep 600; echo hell > greeting.txt`})
	kill := w.serveInChild()
	w.ask(plainTask)
	w.until(`EXISTS (SELECT 1 FROM runs WHERE record ->> 'kept_cycle' = 1)`)
	kill()
	// A command costs nothing, so give the saved record the spend of a model.
	w.exec(`UPDATE runs SET record = json_set(record, '$.spend.cost_usd', 1.25, '$.spend.calls', 3)`)

	w.serve()
	w.settle()
	w.contains(w.draft().Body, "**Blocked.**", "went down", "$1.25")
	w.equal("work", must(w.repo.File(branch, "greeting.txt")), "hell\n")
	w.until(`(SELECT SUM(cost_usd) FROM runs) = 1.25`)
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

func TestShutdownHandsOverTheRunInProgress(t *testing.T) {
	w := start(t, setup{builder: slowBuilder})
	w.ask(plainTask)
	w.running()
	w.stop()
	w.contains(w.draft().Body, "**Stopped.**", "server was stopped")
	w.equal("reason", w.records(1)[0].StopReason, evidence.StopCancelled)
}

func TestShutdownLetsADraftUnderWayFinish(t *testing.T) {
	w := start(t, setup{})
	arrived := make(chan struct{})
	w.hub.Inject(githubtest.Fault{Method: "POST", Path: "/pulls", Before: func() {
		close(arrived)
		for w.listening() {
			time.Sleep(10 * time.Millisecond)
		}
	}})
	w.ask(plainTask)
	w.await(arrived)
	w.stop()
	w.equal("publication", w.records(1)[0].Publication.Kind, evidence.Draft)
	w.equal("a job failed", strings.Contains(w.log.String(), "a job failed"), false)
}

func (w *world) listening() bool {
	conn, err := net.Dial("tcp", strings.TrimPrefix(w.url, "http://"))
	return err == nil && conn.Close() == nil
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
