package main

// The server's benchmarks run the real binary as a child process, on SQLite:
//
//	go test ./cmd/autonom -run '^$' -bench . -benchtime 1x
//
// Each is one fixed experiment, whatever b.N is. The GitHub stand-in and the load share the server's cores.

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"autonom/app/githubtest"
	"autonom/loop/modeltest"
)

const benchWorkers = 2

// A rig is the server, with the stand-ins and the repository of a usual story.
type rig struct {
	*testing.B
	dir     string
	env     []string
	hub     *githubtest.Server
	repo    *githubtest.Repo
	task    string
	builder string
	server  *child
	holding atomic.Bool  // builders wait for the model until the benchmark ends
	held    atomic.Int64 // how many have come to wait
}

func newRig(b *testing.B) *rig {
	r := newIdleRig(b)
	r.repo = r.createRepo("acme/shop", os.DirFS(r.path("repo")))
	r.serve()
	return r
}

func (r *rig) createRepo(name string, files fs.FS) *githubtest.Repo {
	repo, err := r.hub.CreateRepo(githubtest.RepoSpec{FullName: name, FS: files})
	r.check(err)
	repo.SetRole("maintainer", githubtest.Write)
	return repo
}

// newIdleRig has the binary and the stand-ins, but no repository and no server yet.
func newIdleRig(b *testing.B) *rig {
	r := &rig{B: b, dir: b.TempDir()}
	b.ReportMetric(0, "ns/op") // hides it, since it would time the setting up
	r.check(addUsualFiles(r.dir))
	var err error
	r.hub, err = githubtest.Start(githubtest.Options{})
	r.check(err)
	b.Cleanup(func() {
		if err, violations := r.hub.Close(), r.hub.Violations(); err != nil || len(violations) > 0 {
			b.Errorf("closing the GitHub stand-in: error %v, violations %q", err, violations)
		}
	})
	model, err := modeltest.Start(storyModelKey, func(modeltest.Request) modeltest.Turn {
		if r.holding.Load() {
			r.held.Add(1)
			<-b.Context().Done()
		}
		return modeltest.Turn{Text: "Noted."}
	})
	r.check(err)
	b.Cleanup(model.Close)
	r.check(os.WriteFile(r.path("app.pem"), r.hub.PrivateKey, 0o600))
	r.task, r.builder = r.read(r.path("task.md")), builderPrelude+r.read(r.path("builder.sh"))
	r.env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "AUTONOM_DATA_DIR=" + r.path("data"), "AUTONOM_LISTEN=127.0.0.1:0",
		"AUTONOM_GITHUB_URL=" + r.hub.URL, fmt.Sprint("AUTONOM_APP_ID=", r.hub.AppID), "AUTONOM_PRIVATE_KEY_FILE=" + r.path("app.pem"),
		"AUTONOM_WEBHOOK_SECRET=" + r.hub.WebhookSecret, fmt.Sprint("AUTONOM_WORKERS=", benchWorkers),
		"ANTHROPIC_API_KEY=" + storyModelKey, "ANTHROPIC_BASE_URL=" + model.URL,
	}
	// Not the test binary, which is larger. In a lasting directory, go build links only after a change.
	r.run(".", "go", "build", "-o", r.cache("autonom"), ".")
	return r
}

func (r *rig) serve() {
	r.server = r.start(r.cache("autonom"), "serve", "--builder-cmd", r.builder)
	r.hub.SetWebhookURL(r.server.url + "/webhook")
}

// A child is a process that listens for webhooks.
type child struct {
	pid  int
	url  string
	stop func()
}

func (r *rig) start(program string, args ...string) *child {
	log, err := os.CreateTemp(r.dir, "log")
	r.check(err)
	defer log.Close()
	ctx, cancel := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.dir, r.env, log, log
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 3*time.Second
	c := &child{stop: func() {
		cancel()
		_ = cmd.Wait() // it ends by a signal, or has been stopped before
	}}
	r.Cleanup(func() {
		if c.stop(); r.Failed() {
			text := r.read(log.Name())
			r.Logf("the end of %s's log:\n%s", program, text[max(0, len(text)-1500):])
		}
	})
	r.check(cmd.Start())
	r.await(program+" to listen", func() bool { return listening.MatchString(r.read(log.Name())) })
	c.pid, c.url = cmd.Process.Pid, "http://"+listening.FindStringSubmatch(r.read(log.Name()))[1]
	return c
}

func (r *rig) openIssue(labels ...string) int {
	return r.repo.OpenIssue(githubtest.Issue{Author: "maintainer", Title: "Correct the answer", Body: r.task, Labels: labels})
}

// occupyWorkers gives each worker a run that does not end.
func (r *rig) occupyWorkers() {
	r.holding.Store(true)
	for range benchWorkers {
		r.openIssue("autonom")
	}
	r.await("every worker to be busy", func() bool { return r.held.Load() >= benchWorkers })
}

// withhold returns the deliveries that story causes, in place of sending them.
func (r *rig) withhold(story func()) (kept []githubtest.Delivery) {
	r.hub.Intercept(func(d githubtest.Delivery) []githubtest.Delivery {
		kept = append(kept, d)
		return nil
	})
	story()
	r.hub.Intercept(nil)
	return kept
}

// quiet waits until GitHub has had no request for two seconds, and returns how many it has had.
func (r *rig) quiet() (requests int) {
	since := time.Now()
	r.await("the server to leave GitHub alone", func() bool {
		if n := len(r.hub.Requests()); n != requests {
			requests, since = n, time.Now()
		}
		return time.Since(since) > 2*time.Second
	})
	return requests
}

func (r *rig) await(what string, done func() bool) {
	r.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("waited %v for %s", patience, what)
		}
	}
}

func (r *rig) database() *sql.DB {
	db, err := sql.Open("sqlite", r.path("data/autonom.db")+"?_pragma=busy_timeout(10000)")
	r.check(err)
	return db
}

func (r *rig) number(query string) (n int) {
	db := r.database()
	defer db.Close()
	r.check(db.QueryRow(query).Scan(&n))
	return n
}

func (r *rig) run(dir, program string, args ...string) {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		r.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

// cache names a path that outlasts the benchmark.
func (r *rig) cache(name string) string {
	dir, err := os.UserCacheDir()
	r.check(err)
	return filepath.Join(dir, "autonom-bench", name)
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) read(path string) string {
	data, err := os.ReadFile(path)
	r.check(err)
	return string(data)
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
