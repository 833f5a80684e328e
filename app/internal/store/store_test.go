package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river"

	"autonom/app/internal/pgtest"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/loop"
)

func TestMain(m *testing.M) {
	defer pgtest.Stop()
	m.Run()
}

// onBoth runs a test on an empty database of each kind.
func onBoth(t *testing.T, test func(*testing.T, Options)) {
	t.Run("sqlite", func(t *testing.T) { test(t, Options{Dir: t.TempDir(), Queue: &river.Config{}, Slots: 2}) })
	t.Run("postgres", func(t *testing.T) { test(t, Options{URL: pgtest.URL(t), Queue: &river.Config{}, Slots: 2}) })
}

func open(t *testing.T, o Options) *Store {
	t.Helper()
	s, err := Open(t.Context(), o)
	check(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func count(t *testing.T, s *Store, rows string) (n int) {
	t.Helper()
	check(t, s.db.QueryRow("SELECT COUNT(*) FROM "+rows).Scan(&n))
	return n
}

func request(repo int64, issue int, by string) task.Request {
	return task.Request{Kind: task.ForIssue, Repo: task.Repository{ID: repo}, Issue: task.Issue{Number: issue}, Requester: by}
}

func costing(usd float64) *evidence.Record {
	return &evidence.Record{Spend: evidence.Spend{CostUSD: usd}}
}

func TestDeliveryAndItsJobAreStoredTogetherOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, o Options) {
		s := open(t, o)
		var fresh atomic.Int32
		var all sync.WaitGroup
		for i := range 40 {
			all.Go(func() {
				if must(s.AddDelivery(fmt.Sprint(i%2), &task.Event{})) {
					fresh.Add(1)
				}
			})
		}
		all.Wait()
		equal(t, "fresh deliveries, and jobs", []int{int(fresh.Load()), count(t, s, "river_job")}, []int{2, 2})

		must(s.db.Exec(`ALTER TABLE river_job RENAME TO broken`))
		if _, err := s.AddDelivery("third", &task.Event{}); err == nil {
			t.Error("a delivery without a job was accepted")
		}
		guid, _, err := s.NextEvent(t.Context(), "0/0")
		check(t, errors.Join(err, s.Handled(t.Context(), guid), s.Prune(t.Context(), time.Now().Add(deliveryMemory+time.Hour))))
		equal(t, "deliveries, of which only the pending one is kept", count(t, s, "deliveries"), 1)
	})
}

func TestSQLiteIsPrivateAndHasOneServer(t *testing.T) {
	o := Options{Dir: filepath.Join(t.TempDir(), "a b?c#d%"), Queue: &river.Config{}}
	if _, err := Open(t.Context(), Options{Dir: o.Dir}); !errors.Is(err, ErrNoDatabase) {
		t.Errorf("a visitor to nothing got %v", err)
	}
	s := open(t, o)
	for _, name := range []string{"autonom.db", "autonom.db-wal"} {
		if info, err := os.Stat(filepath.Join(o.Dir, name)); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	if _, err := Open(t.Context(), o); err == nil || !strings.Contains(err.Error(), "another server") {
		t.Errorf("a second server got %v", err)
	}
	check(t, open(t, Options{Dir: o.Dir}).SetPaused(t.Context(), true))
	equal(t, "paused, and the server's leases", []any{must(s.Paused(t.Context())), count(t, s, "leases")}, []any{true, 1})
}

func TestRestartKeepsSpendAndAFinishedRunStaysFinished(t *testing.T) {
	onBoth(t, func(t *testing.T, o Options) {
		ctx, s := t.Context(), open(t, o)
		for id, req := range map[string]task.Request{"finished": request(1, 1, ""), "running": request(1, 2, ""), "elsewhere": request(2, 1, "")} {
			check(t, s.AddRun(ctx, id, "cause", req, nil))
			check(t, s.Save(ctx, id, costing(1)))
		}
		check(t, s.AddCheckpoint(ctx, "running", Checkpoint{Name: "c", Call: &loop.Call{Log: "a\x00b"}, Pack: []byte{0, 255}}))
		check(t, s.Finish(ctx, "finished", costing(2)))
		check(t, s.Close())

		s = open(t, o)
		check(t, s.Save(ctx, "finished", costing(40)))
		check(t, s.Finish(ctx, "finished", costing(50)))
		if s.Start(ctx, &task.Run{ID: "finished"}) == nil {
			t.Error("a finished run started again")
		}
		equal(t, "spent", must(s.Spent(ctx, task.ID{Repo: 1, Key: 1}, time.Now())), Spent{Task: 2, RepoToday: 3, Today: 4})
		equal(t, "spent tomorrow", must(s.Spent(ctx, task.ID{Repo: 1, Key: 1}, time.Now().Add(24*time.Hour))), Spent{Task: 2})
		equal(t, "publishing jobs", count(t, s, "river_job WHERE kind = 'publish'"), 1)
		equal(t, "checkpoint", []any{must(s.Checkpoints(ctx, "running"))[0].Call.Log, must(s.Pack(ctx, "running", "c"))}, []any{"a\x00b", []byte{0, 255}})
	})
}

func TestExpiredLeaseCannotWrite(t *testing.T) {
	onBoth(t, func(t *testing.T, o Options) {
		s := open(t, o)
		check(t, s.AddRun(t.Context(), "run", "", request(1, 1, ""), nil))
		old, releaseOld, err := s.Hold(t.Context(), "run")
		check(t, errors.Join(err, s.Beat(t.Context()), s.Save(old, "run", costing(1)), Held(old)))
		_, _, err = s.Hold(t.Context(), "run")
		equal(t, "a second holder", err, ErrHeld)

		must(s.db.Exec(`UPDATE leases SET expires_at = 0 WHERE name = 'run'`))
		equal(t, "a write after the end", s.Save(old, "run", costing(2)), ErrLeaseLost)
		next, _, err := s.Hold(t.Context(), "run")
		check(t, errors.Join(err, s.Beat(t.Context())))
		equal(t, "the old holder's context", context.Cause(old), ErrLeaseLost)
		equal(t, "its last-moment check", Held(old), ErrLeaseLost)
		equal(t, "its result", s.Finish(context.WithoutCancel(old), "run", costing(3)), ErrLeaseLost)
		releaseOld()
		check(t, s.Save(next, "run", costing(4)))
	})
}

func TestBusyRepositoryDoesNotStarveAnother(t *testing.T) {
	onBoth(t, func(t *testing.T, o Options) {
		ctx, s := t.Context(), open(t, o)
		for i := range 20 {
			check(t, s.AddRun(ctx, fmt.Sprint("busy", i), "", request(1, i, ""), nil))
		}
		check(t, s.AddRun(ctx, "asked", "", request(1, 30, "someone"), nil))
		check(t, s.AddRun(ctx, "again", "", request(2, 1, ""), nil))
		check(t, s.AddRun(ctx, "not before that is closed", "", request(2, 1, ""), nil))
		check(t, errors.Join(s.Finish(ctx, "busy0", costing(0)), s.Finish(ctx, "busy1", costing(0)), s.Release(ctx)))
		equal(t, "turns", must(list(ctx, s, one[string], `SELECT args ->> 'run' FROM river_job WHERE kind = 'run' ORDER BY id`)), "[busy0 busy1 again asked busy2]")
	})
}

func TestTimerFiresOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, o Options) {
		ctx, s, now := t.Context(), open(t, o), time.Now()
		check(t, errors.Join(s.EnsureTimer(ctx, "a", &task.Event{}, now), s.EnsureTimer(ctx, "a", &task.Event{}, now.Add(time.Hour)), s.SetTimer(ctx, "b", &task.Event{}, now.Add(time.Hour))))
		check(t, errors.Join(s.FireTimers(ctx, now), s.FireTimers(ctx, now.Add(time.Minute))))
		equal(t, "events, and timers left", []int{must(s.Backlog(ctx)).Events, count(t, s, "timers")}, []int{1, 1})
	})
}

func TestMemoryKeepsTheNewestLessons(t *testing.T) {
	onBoth(t, func(t *testing.T, o Options) {
		s := open(t, o)
		var lessons []evidence.Lesson
		for i := range maxLessons + 1 {
			lessons = append(lessons, evidence.Lesson{Issue: i})
		}
		check(t, errors.Join(s.Learn(t.Context(), 2, lessons[0]), s.Learn(t.Context(), 1, lessons...), s.Learn(t.Context(), 1, lessons[5])))
		kept := must(s.Lessons(t.Context(), 1))
		equal(t, "lessons, the newest, and another repository's", []int{len(kept), kept[0].Issue, len(must(s.Lessons(t.Context(), 2)))}, []int{maxLessons, maxLessons, 1})
	})
}

func TestEveryOlderDatabaseOpensWhole(t *testing.T) {
	files := must(fs.Sub(migrations, "migrations"))
	for version := range len(must(fs.ReadDir(files, "."))) - 1 {
		onBoth(t, func(t *testing.T, o Options) {
			ctx, dialect, driver, name := t.Context(), goose.DialectSQLite3, "sqlite", filepath.Join(o.Dir, "autonom.db")
			if o.URL != "" {
				dialect, driver, name = goose.DialectPostgres, "pgx", o.URL
			}
			db := must(sql.Open(driver, name))
			must(must(goose.NewProvider(dialect, db, files)).UpTo(ctx, int64(version+1)))
			must(db.Exec(string(must(os.ReadFile("testdata/version1.sql")))))
			check(t, db.Close())

			s := open(t, o)
			stored, runs := must(s.Task(ctx, task.ID{Repo: 7, Key: 1})), must(s.Runs(ctx, task.ID{Repo: 7, Key: 1}))
			equal(t, "task", []any{stored.Branch, stored.Head, stored.HasWork}, []any{"autonom/issue-1", "abc", true})
			equal(t, "runs", []any{runs.OnDraft().Record.Verdict, runs.Latest().State, runs.Latest().Issue.Title, runs.CostUSD()}, []any{"verified", "queued", "Greet", 1.25})
			equal(t, "verified runs", len(must(s.List(ctx, Filter{Verdict: evidence.Verified}, 9))), 1)
			_, event, err := s.NextEvent(ctx, "7/2")
			check(t, errors.Join(err, s.Prune(ctx, time.Now()), s.Release(ctx)))
			equal(t, "event, write and new jobs", []any{event.Label, must(s.Write(ctx, "first/push")).Done, count(t, s, "river_job")}, []any{"autonom", true, 0})
		})
	}
}

func TestNewerDatabaseIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, o Options) {
		s := open(t, o)
		must(s.db.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE)`))
		check(t, s.Close())
		if _, err := Open(t.Context(), o); err == nil || !strings.Contains(err.Error(), "version 999, from a newer autonom") {
			t.Errorf("got %v", err)
		}
	})
}

func TestFrozenProcessHoldsUpNoOther(t *testing.T) {
	o := Options{URL: pgtest.URL(t), Queue: &river.Config{}, Slots: 2, Lease: 5 * time.Second}
	s := open(t, o)
	check(t, errors.Join(s.AddRun(t.Context(), "a", "", request(1, 1, ""), nil), s.AddRun(t.Context(), "b", "", request(1, 2, ""), nil)))
	must(s.db.Exec(`UPDATE river_job SET state = 'running', attempted_by = '{dead}'`))
	frozen := must(must(sql.Open("pgx", o.URL)).Begin())
	defer func() { check(t, frozen.Rollback()) }()
	must(frozen.Exec(`UPDATE river_job SET priority = 1 WHERE id = (SELECT MIN(id) FROM river_job)`))

	open(t, o) // which beats
	equal(t, "freed jobs", count(t, s, "river_job WHERE state = 'available'"), 1)
}

func TestUnaskedRunIsNotPutOffForGood(t *testing.T) {
	onBoth(t, func(t *testing.T, o Options) {
		ctx, s := t.Context(), open(t, o)
		check(t, errors.Join(s.AddRun(ctx, "bump", "", request(1, 1, ""), nil), s.AddRun(ctx, "asked", "", request(2, 1, "someone"), nil)))
		turns := func() []string {
			check(t, s.Release(ctx))
			return must(list(ctx, s, one[string], `SELECT args ->> 'run' FROM river_job ORDER BY priority, scheduled_at, id`))
		}
		equal(t, "turns", turns(), "[asked bump]")
		must(s.db.Exec(`UPDATE runs SET queued_at = $1 WHERE id = 'bump'`, time.Now().Add(-2*time.Hour).UnixNano()))
		equal(t, "turns after a long wait", turns(), "[bump asked]")
	})
}

func TestVisitorDoesNotMigrateUnderARunningServer(t *testing.T) {
	onBoth(t, func(t *testing.T, o Options) {
		s := open(t, o)
		must(s.db.Exec(`DELETE FROM goose_db_version WHERE version_id > 3; DROP TABLE outputs; DROP INDEX runs_newest; ALTER TABLE runs DROP COLUMN verdict`))
		o.Queue = nil
		if _, err := Open(t.Context(), o); err == nil || !strings.Contains(err.Error(), "a server of an older version") {
			t.Errorf("got %v", err)
		}
		check(t, s.Close())
		equal(t, "outputs, once the server has gone", count(t, open(t, o), "outputs"), 0)
	})
}

// The database may commit that a job is taken, and its answer be lost.
func TestJobThatNeverReachedItsProcessIsFreed(t *testing.T) {
	onBoth(t, func(t *testing.T, o Options) {
		begun := make(chan string, 9)
		o.Lease, o.Queue.Workers, o.Queue.Queues = time.Second, river.NewWorkers(), map[string]river.QueueConfig{RunQueue: {MaxWorkers: 9}}
		river.AddWorker(o.Queue.Workers, river.WorkFunc(func(ctx context.Context, job *river.Job[RunJob]) error {
			begun <- job.Args.Run
			<-ctx.Done()
			return nil
		}))
		ctx, s := t.Context(), open(t, o)
		check(t, errors.Join(s.AddRun(ctx, "long", "", request(1, 1, ""), nil), s.AddRun(ctx, "lost", "", request(1, 2, ""), nil)))
		taker := map[bool]string{true: `jsonb_array('%s')`, false: `'{%s}'`}[o.URL == ""]
		must(s.db.Exec(`UPDATE river_job SET state = 'running', attempted_by = ` + fmt.Sprintf(taker, s.id) + ` WHERE args ->> 'run' = 'lost'`))
		check(t, s.Queue.Start(ctx))
		for deadline := time.Now().Add(20 * time.Second); len(begun) < 2 && time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
			check(t, s.Beat(ctx))
		}
		equal(t, "attempts", must(list(ctx, s, one[int], `SELECT attempt FROM river_job WHERE state = 'running'`)), "[1 1]")
		check(t, s.Queue.StopAndCancel(ctx))
		equal(t, "jobs begun", len(begun), 2)
	})
}

func TestSilentDatabaseIsNotWaitedFor(t *testing.T) {
	silent := must(net.Listen("tcp", "127.0.0.1:0"))
	defer silent.Close()
	if _, err := Open(t.Context(), Options{URL: "postgres://nobody@" + silent.Addr().String(), Lease: 10 * time.Millisecond}); err == nil || !strings.Contains(err.Error(), "does not answer") {
		t.Errorf("opening it: got %v", err)
	}

	s := open(t, Options{Dir: t.TempDir(), Queue: &river.Config{}})
	busy := must(s.db.Conn(t.Context()))
	defer busy.Close()
	s.leases.term = 10 * time.Millisecond
	equal(t, "a ping", s.Ping(t.Context()), context.DeadlineExceeded)
}

func TestFloodOfEventsLetsAnotherRepositoryGoAhead(t *testing.T) {
	onBoth(t, func(t *testing.T, o Options) {
		ctx, s := t.Context(), open(t, o)
		for i := range 3 * floodSize {
			must(s.AddDelivery(fmt.Sprint(i), task.NewEvent(task.Labeled, task.Repository{ID: 1}, i+1)))
		}
		must(s.AddDelivery("other", task.NewEvent(task.Labeled, task.Repository{ID: 11}, 1)))
		turns := must(list(ctx, s, one[string], `SELECT args ->> 'subject' FROM river_job ORDER BY priority, scheduled_at, id`))
		equal(t, "events ahead of the other repository's", slices.Index(turns, "11/1"), floodSize-1)
	})
}

func TestAFloodThatArrivesTogetherLosesNoEvent(t *testing.T) {
	onBoth(t, func(t *testing.T, o Options) {
		ctx, s := t.Context(), open(t, o)
		const events = 2*maxRows + 1
		var group []*arrival
		for i := range 2 * events { // each arrives twice
			group = append(group, &arrival{guid: fmt.Sprint(i / 2), event: task.NewEvent(task.Labeled, task.Repository{ID: 1}, i/2+1)})
		}
		must(0, s.write(ctx, func(c *change) { c.deliverAll(group) }))
		equal(t, "the first and its repeat are fresh", [2]bool{group[0].fresh, group[1].fresh}, [2]bool{true, false})
		subjects := map[string]bool{}
		for _, job := range must(s.Queue.JobList(ctx, river.NewJobListParams().First(1000))).Jobs {
			var args EventJob
			if must(0, json.Unmarshal(job.EncodedArgs, &args)); len(args.More) > 0 {
				must(0, s.Spread(ctx, args))
			}
		}
		for _, subject := range must(list(ctx, s, one[string], `SELECT args ->> 'subject' FROM river_job WHERE args ->> 'more' IS NULL`)) {
			subjects[subject] = true
		}
		equal(t, "subjects with a job of their own", len(subjects), events)
	})
}

// PgBouncer refuses a connection that starts with any parameter but a few.
func TestPostgresGetsNoUnusualStartupParameter(t *testing.T) {
	s := open(t, Options{URL: pgtest.URL(t), Queue: &river.Config{}, Lease: 7 * time.Second})
	settings := func(source string) []string {
		return must(list(t.Context(), s, one[string], `SELECT name || '=' || setting FROM pg_settings WHERE source = $1`, source))
	}
	equal(t, "set at the start", settings("client"), "[]")
	equal(t, "set afterwards", settings("session"), "[idle_in_transaction_session_timeout=7000]")
}

func TestCompactingForgetsOldTasksAndKeepsOpenDrafts(t *testing.T) {
	ctx, s := t.Context(), open(t, Options{Dir: t.TempDir(), Queue: &river.Config{}})
	began := time.Now()
	check(t, s.SetSweep(ctx, 1, Sweep{Since: began.Add(-time.Hour)}))
	closeRun := func(issue int, draft task.Conversation) {
		id, rec := fmt.Sprint(issue, "/", count(t, s, "runs")), costing(1)
		rec.Publication.Kind, rec.Gaps = evidence.Draft, []string{"a long record"}
		check(t, errors.Join(s.AddRun(ctx, id, "", request(1, issue, ""), nil), s.Finish(ctx, id, rec)))
		check(t, s.CloseRun(ctx, must(s.Run(ctx, id)), rec, task.Task{ID: task.ID{Repo: 1, Key: issue}, Conversation: draft}))
	}
	closeRun(1, task.Conversation{Pull: 500})
	closeRun(1, task.Conversation{Pull: 500})
	for issue := range maxAtRest + 5 {
		closeRun(2+issue, task.Conversation{Pull: 501 + issue, Outcome: task.Merged})
	}
	for _, step := range []struct{ days, tasks int }{{1, maxAtRest + 6}, {3, maxAtRest + 1}, {31, 1}} {
		check(t, s.Compact(ctx, 1, began.AddDate(0, 0, step.days)))
		equal(t, fmt.Sprint("tasks after ", step.days, " days"), count(t, s, "tasks"), step.tasks)
	}
	runs := must(s.Runs(ctx, task.ID{Repo: 1, Key: 1}))
	equal(t, "the open draft's cost and records", []any{runs.CostUSD(), runs[0].Record.Gaps, runs[1].Record.Gaps}, "[2 [] [a long record]]")
	equal(t, "the forgotten labels are a backlog", must(s.Sweep(ctx, 1)).Since.After(began), true)
}
