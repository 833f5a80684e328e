package chaos

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"autonom/app/githubtest"
)

const lease = 3 * time.Second

var shortLease = fmt.Sprint("--lease=", lease)

func TestKilledAndPausedWorkersFinishEachTaskOnce(t *testing.T) {
	t.Parallel()
	n, err := strconv.Atoi(cmp.Or(os.Getenv("AUTONOM_TEST_TASKS"), "12"))
	if err != nil || n < 4 {
		t.Fatal("AUTONOM_TEST_TASKS must be a number, and at least 4")
	}
	w := newWorldOnPostgres(t)
	w.meddle = func(e effect, send func()) bool {
		if f := strings.Fields(e.name); e.paid() && w.count(`checkpoints JOIN runs ON id = run_id WHERE CAST(request AS TEXT) LIKE $1 AND name LIKE $2`, "%"+f[0]+".%", "%/build"+f[3]) > 0 {
			w.Errorf("%s is paid for again, although its work was saved", e.name)
		}
		send()
		time.Sleep(200 * time.Millisecond) // so that many faults fall between an effect and its record
		return true
	}
	// The server leaves once it has stored the labels, so that the work is the workers'.
	server := w.launch("serve", "--workers=1", "--drain=1ms", shortLease)
	repos := []*githubtest.Repo{w.newRepo("a", ""), w.newRepo("b", ""), w.newRepo("c", "")}
	tasks := make([]task, n)
	asks := func(i int) bool { return i%2 == 0 } // and so ends with a comment
	for i := range tasks {
		words := "Make it 42."
		if asks(i) {
			words = ""
		}
		tasks[i] = w.ask(repos[i%len(repos)], words)
	}
	<-server.signal(syscall.SIGTERM)
	var workers []*process
	for range 3 {
		workers = append(workers, w.launch("worker", shortLease))
	}

	// Faults keep step with the work. They spare a job that is close to being given up for crashing too often.
	dice, faults := rand.New(rand.NewPCG(1, 0)), 0
	wakes := map[*process]time.Time{}
	w.onWait = func() {
		for worker, at := range wakes {
			if time.Now().After(at) {
				worker.signal(syscall.SIGCONT)
				delete(wakes, worker)
			}
		}
	}
	for drafts := 0; drafts < n; drafts += max(2, n/40) {
		var awake []*process
		w.await(fmt.Sprint(drafts, " drafts"), func() bool {
			awake = slices.DeleteFunc(slices.Clone(workers), func(p *process) bool { return !wakes[p].IsZero() || !p.up.Load() })
			return len(awake) > 0 && len(w.named("POST pulls")) >= drafts && w.count(`river_job WHERE state = 'running' AND attempt >= 4`) == 0
		})
		time.Sleep(time.Duration(dice.IntN(300)) * time.Millisecond)
		victim := awake[dice.IntN(len(awake))]
		if faults++; faults%2 == 0 {
			victim.kill()
			victim.start()
		} else {
			victim.signal(syscall.SIGSTOP)
			wakes[victim] = time.Now().Add(2 * lease)
		}
	}
	w.await("the last pause to end", func() bool { return len(wakes) == 0 })
	w.settle()
	for _, worker := range workers { // whatever a paused one still meant to do, it has done by its end
		w.await(worker.name, worker.up.Load)
		<-worker.signal(syscall.SIGTERM)
	}

	interrupted := 0
	for i, k := range tasks {
		pulls := k.pulls()
		if len(pulls) != 1 || !pulls[0].Draft {
			w.Errorf("%s has %d pull requests, and not one draft", k.name, len(pulls))
			continue
		}
		card, comments, calls := "**Verified", 0, []string{k.name + " work cycle 1", k.name + " work cycle 2"}
		if asks(i) {
			card, comments, calls = "Which number?", 1, []string{k.name + " question cycle 1"}
		}
		if !k.shows(card) {
			w.Errorf("%s does not show %q:\n%s", k.name, card, pulls[0].Body)
		}
		w.equal(k.name+": comments", len(k.Comments(k.issue))+len(k.Comments(pulls[0].Number)), comments)
		w.equal(k.name+": checks", len(k.Checks(pulls[0].HeadSHA)), 1)
		// A call may be repeated only while its cycle is the latest, and once for each interruption.
		paid := w.named(k.name + " ")
		w.equal(k.name+": cycles paid for", slices.Compact(slices.Clone(paid)), calls)
		var resumed int
		w.equal("reading the record", w.db.QueryRow(`SELECT COALESCE(CAST(CAST(record AS JSON) ->> 'resumed' AS INT), 0) FROM runs WHERE repo_id = $1 AND issue = $2`,
			k.ID, k.issue).Scan(&resumed), nil)
		if interrupted += resumed; len(paid) > len(calls)+resumed {
			w.Errorf("%s paid for %q after %d interruptions", k.name, paid, resumed)
		}
	}
	branches := 0
	for _, repo := range repos {
		branches += len(must(repo.Branches())) - 1
	}
	w.equal("branches", branches, n)
	w.equal("runs", w.count("runs"), n)
	w.equal("check runs", len(w.named("POST check-runs")), n)
	w.equal("some run was interrupted", interrupted > 0, true)
	t.Logf("%d tasks, %d kills and pauses, %d runs resumed, %d builder calls", n, faults, interrupted, len(w.named("task-")))
}

func TestExpiredLeaseCannotPublish(t *testing.T) {
	t.Parallel()
	moments := map[string]string{"building": "task-1 first cycle 1", "pushed": "push", "draft opened": "POST pulls"}
	together(t, moments, func(t *testing.T, moment string) {
		w := newWorldOnPostgres(t)
		var stale *process
		var paused atomic.Bool
		w.meddle = func(e effect, send func()) bool {
			if send(); e.name == moment && !paused.Load() {
				stale.signal(syscall.SIGSTOP)
				paused.Store(true)
			}
			return true
		}
		stale = w.launch("worker", "--sweep=1s", shortLease)
		k := w.ask(w.newRepo("shop", ""), "Call twice.")
		w.await("the pause", paused.Load)
		w.launch("worker", shortLease)
		w.settle()
		w.equal("the other worker's card is verified", k.shows("**Verified"), true)

		before := w.named("")
		stale.signal(syscall.SIGCONT)
		w.await("the worker to give up its job", func() bool {
			if len(w.effects()) > len(before) {
				return true
			}
			w.mu.Lock()
			defer w.mu.Unlock()
			since := w.log[slices.Index(w.log, stale.name+": SIGNAL "+syscall.SIGCONT.String()):]
			return slices.ContainsFunc(since, func(line string) bool {
				return strings.HasPrefix(line, stale.name) && (strings.Contains(line, "lost its lease") || strings.Contains(line, "run suspended"))
			})
		})
		<-stale.signal(syscall.SIGTERM)
		w.equal("effects", w.named(""), before)
		w.equal("drafts", len(k.pulls()), 1)
		w.equal("runs that are not closed", w.count(`runs WHERE state <> 'closed'`), 0)
	})
}

func TestStopReachesARunOnAnotherWorker(t *testing.T) {
	t.Parallel()
	w := newWorldOnPostgres(t)
	repo := w.newRepo("shop", "")
	building := func() task {
		k := w.ask(repo, "Never finish.")
		w.await("the builder, and no other job that may hold the task's lease", func() bool {
			return len(w.named(k.name)) > 0 && w.count(`river_job WHERE state <> 'completed' AND kind <> 'run'`) == 0
		})
		return k
	}
	w.launch("serve", "--workers=1", "--lease=10m")
	building() // which leaves the server no room for the next
	worker := w.launch("worker", "--workers=1", "--lease=10m")
	k := building()

	// The worker is frozen so that it is the server that hears the command. It must hold no row's lock then.
	w.await("the worker to be frozen between two transactions", func() bool {
		worker.signal(syscall.SIGSTOP)
		idle := w.count(`pg_stat_activity WHERE datname = current_database() AND xact_start IS NOT NULL AND pid <> pg_backend_pid()`) == 0
		if !idle {
			worker.signal(syscall.SIGCONT)
		}
		return idle
	})
	repo.Comment(maintainer, k.issue, "/autonom stop")
	w.await("the command to be heard", func() bool { return w.count(`runs WHERE cancelled`) == 1 })
	worker.signal(syscall.SIGCONT)
	w.await("the run to end", func() bool { return w.count(`runs WHERE state = 'closed'`) > 0 })
	w.equal("cancelled runs", w.count(`runs WHERE issue = $1 AND CAST(record AS JSON) ->> 'stop_reason' = 'cancelled'`, k.issue), 1)
	w.equal("the card says so", k.shows("**Stopped"), true)
	w.equal("runs that go on", w.count(`runs WHERE state = 'running'`), 1)
}

func TestDailyBudgetHoldsAcrossWorkers(t *testing.T) {
	t.Parallel()
	const runs, affordable = 3, 10 // a call costs $0.0015
	w := newWorldOnPostgres(t)
	var arrived atomic.Int32
	all := make(chan struct{})
	release := sync.OnceFunc(func() { close(all) })
	defer release()
	w.meddle = func(e effect, send func()) bool {
		if e.paid() { // each run begins with the whole budget before it
			if arrived.Add(1) == runs {
				release()
			}
			<-all
		}
		send()
		return true
	}
	for _, role := range []string{"serve", "worker", "worker"} {
		w.launch(role, "--workers=1")
	}
	repo := w.newRepo("shop", "limits: {daily_cost_usd: 0.0149}\n")
	for range runs {
		w.ask(repo, "Spend it all.")
	}
	w.settle()
	// The last call that finds money left may have one under way in each other run.
	if calls := len(w.named("task-")); calls < affordable || calls >= affordable+runs {
		t.Errorf("got %d calls, want %d to %d", calls, affordable, affordable+runs-1)
	}
	w.equal("runs stopped by the budget", w.count(`runs WHERE CAST(record AS JSON) ->> 'stop_reason' = 'budget'`), runs)
}
