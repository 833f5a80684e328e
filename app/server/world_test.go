package server_test

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"autonom/app/githubtest"
	"autonom/app/githubtest/conform"
	"autonom/app/server"
	"autonom/evidence"
	"autonom/loop"
)

// cacheDir is shared by all tests, because a cold Go cache is slow.
var cacheDir = os.Getenv("AUTONOM_CACHE_DIR")

// hostCanary is in the server's environment, as an operator's credentials are.
var hostCanary = "host-" + rand.Text()

func TestMain(m *testing.M) {
	loop.SandboxMain()
	serveIfAsked()
	for _, name := range []string{"GITHUB_TOKEN", "ANTHROPIC_API_KEY", "AUTONOM_WEBHOOK_SECRET", "DEPLOY_TARGET"} {
		os.Setenv(name, hostCanary)
	}
	if cacheDir == "" {
		cacheDir = must(os.MkdirTemp("", "autonom-cache-"))
		defer os.RemoveAll(cacheDir)
	}
	serveModules()
	defer registry.Close()
	m.Run()
}

// The plain task needs no toolchain: it is done once greeting.txt says hello.
const (
	plainConfig  = "checks:\n  - name: files\n    run: test -f README.md\n"
	plainTask    = "Please greet.\n\n```autonom\ngoal: Greet\nkind: feature\ndone:\n  - command: grep -q hello greeting.txt\n```\n"
	plainBuilder = `echo hello > greeting.txt`
	slowBuilder  = `sleep 600`
	branch       = "autonom/issue-1"
)

// A setup says how a world differs from the plain one.
type setup struct {
	config   string // added to plainConfig
	builder  string // runs in the build phase
	anyPhase string // runs in every phase, in place of builder
	workers  int
	repo     githubtest.RepoSpec
	loop     loop.Options
}

// A world is one repository on a GitHub stand-in, and a real server for it.
type world struct {
	*testing.T
	hub      *githubtest.Server
	repo     *githubtest.Repo
	loop     loop.Options
	workers  int
	sweep    time.Duration
	database string // PostgreSQL's URL
	log      logBuffer
	url      string
	stop     func()

	viewerURL string
}

func start(t *testing.T, s setup) *world {
	w := newWorld(t, s)
	w.serve()
	return w
}

func newWorld(t *testing.T, s setup) *world {
	t.Parallel()
	w := &world{T: t, hub: conform.Start(t), loop: s.loop, workers: s.workers}
	files := map[string]string{"README.md": "# Shop\n", ".github/autonom.yml": plainConfig + s.config}
	maps.Copy(files, s.repo.Files)
	s.repo.FullName, s.repo.Files = "acme/shop", files
	w.repo = must(w.hub.CreateRepo(s.repo))
	w.repo.SetRole("maintainer", githubtest.Write)
	w.loop.DataDir, w.loop.CacheDir = t.TempDir(), cacheDir
	w.loop.Secrets = []string{w.hub.WebhookSecret, string(w.hub.PrivateKey)}
	if w.loop.Builder == "" {
		w.loop.BuilderCmd = cmp.Or(s.anyPhase, `[ "$AUTONOM_PHASE" = build ] || exit 0; `+cmp.Or(s.builder, plainBuilder))
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("log:\n%s\nrequests: %v", w.log.String(), w.hub.Requests())
		}
	})
	return w
}

func (w *world) options() server.Options {
	return server.Options{
		DataDir: w.loop.DataDir, AppID: w.hub.AppID, PrivateKey: w.hub.PrivateKey,
		WebhookSecret: w.hub.WebhookSecret, GitHubURL: w.hub.URL, Workers: w.workers,
		Drain: time.Millisecond, Sweep: w.sweep, DatabaseURL: w.database, ViewerURL: w.viewerURL,
	}
}

func (w *world) serve() {
	ctx, cancel := context.WithCancel(context.Background())
	opts := w.options()
	opts.Runner, opts.Log = must(loop.New(ctx, w.loop)), slog.New(slog.NewTextHandler(&w.log, nil))
	srv, listener := must(server.New(ctx, opts)), must(net.Listen("tcp", "127.0.0.1:0"))
	w.listenAt(listener)
	served := make(chan error, 1)
	go func() { served <- srv.Serve(ctx, listener) }()
	w.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-served; err != nil {
			w.Errorf("Serve: %v", err)
		}
	})
	w.Cleanup(w.stop)
}

func (w *world) listenAt(l net.Listener) {
	w.url = "http://" + l.Addr().String()
	w.hub.SetWebhookURL(w.url + "/webhook")
}

// ask opens an issue and has a maintainer label it.
func (w *world) ask(body string) {
	w.repo.Label("maintainer", w.repo.OpenIssue(githubtest.Issue{Author: "reporter", Title: "Greet", Body: body}), "autonom")
}

// finish asks for the plain task and waits for its end.
func (w *world) finish() {
	w.ask(plainTask)
	w.settle()
}

func (w *world) relabel() {
	w.repo.Unlabel("maintainer", 1, "autonom")
	w.repo.Label("maintainer", 1, "autonom")
	w.settle()
}

// beforePublishing has a person act after the next run has ended, and before anything of it is published.
func (w *world) beforePublishing(act func()) {
	w.hub.Inject(githubtest.Fault{Method: "GET", Path: "/issues/1", Nth: 2, Before: act})
}

func (w *world) db() *sql.DB {
	if w.database != "" {
		return must(sql.Open("pgx", w.database))
	}
	return must(sql.Open("sqlite", filepath.Join(w.loop.DataDir, "autonom.db")+"?_pragma=busy_timeout(10000)"))
}

func (w *world) exec(statement string) {
	db := w.db()
	defer db.Close()
	must(db.Exec(statement))
}

func (w *world) count(rows string) (n int) {
	db := w.db()
	defer db.Close()
	w.equal("counting "+rows, db.QueryRow("SELECT COUNT(*) FROM "+rows).Scan(&n), nil)
	return n
}

// patience ends a wait for something that will not come. It leaves room for a cold Go cache on a busy machine.
const patience = 5 * time.Minute

func (w *world) await(event <-chan struct{}) {
	w.Helper()
	select {
	case <-event:
	case <-time.After(patience):
		w.Fatal("the event never came")
	}
}

// until waits for an SQL condition to hold in the server's database.
func (w *world) until(condition string) {
	w.Helper()
	db := w.db()
	defer db.Close()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(25 * time.Millisecond) {
		var holds bool
		if db.QueryRow("SELECT "+condition).Scan(&holds) == nil && holds {
			return
		}
	}
	w.Fatalf("never true: %s", condition)
}

const noEvents = `NOT EXISTS (SELECT 1 FROM deliveries WHERE event IS NOT NULL)`

// settle waits until the server has nothing left to do.
func (w *world) settle() {
	w.Helper()
	w.until(noEvents + ` AND NOT EXISTS (SELECT 1 FROM runs WHERE state <> 'closed')`)
}

// running waits until a run has saved its record.
func (w *world) running() {
	w.Helper()
	w.until(`EXISTS (SELECT 1 FROM runs WHERE state = 'running' AND record IS NOT NULL)`)
}

// records returns the record of each run, oldest first, and fails unless there are n.
func (w *world) records(n int) (records []*evidence.Record) {
	w.Helper()
	db := w.db()
	defer db.Close()
	rows := must(db.Query(`SELECT record FROM runs ORDER BY issue, number`))
	defer rows.Close()
	for rows.Next() {
		var data []byte
		rec := new(evidence.Record)
		if err := cmp.Or(rows.Scan(&data), json.Unmarshal(data, rec)); err != nil {
			w.Fatal(err)
		}
		records = append(records, rec)
	}
	if len(records) != n {
		w.Fatalf("%d runs, want %d", len(records), n)
	}
	return records
}

// draft returns the only pull request, which must be an open draft.
func (w *world) draft() githubtest.Pull {
	w.Helper()
	pulls := w.repo.Pulls()
	if len(pulls) != 1 || !pulls[0].Draft || pulls[0].Closed {
		w.Fatalf("want one open draft, got %+v\ncomments: %v", pulls, w.repo.Comments(1))
	}
	return pulls[0]
}

// reply returns the App's only comment on an issue or a pull request.
func (w *world) reply(number int) string {
	w.Helper()
	var ours []string
	for _, c := range w.repo.Comments(number) {
		if c.Author == githubtest.BotLogin {
			ours = append(ours, c.Body)
		}
	}
	if len(ours) != 1 {
		w.Fatalf("want one comment by the App on #%d, got %q", number, ours)
	}
	return ours[0]
}

// writes lists the App's attempts to change anything on GitHub.
func (w *world) writes() (writes []githubtest.Request) {
	for _, r := range w.hub.Requests() {
		if r.Method != http.MethodGet && !strings.HasSuffix(r.Path, "/access_tokens") && !strings.HasSuffix(r.Path, "/git-upload-pack") {
			writes = append(writes, r)
		}
	}
	return writes
}

func (w *world) wroteNothing() {
	w.Helper()
	w.equal("writes", w.writes(), "[]")
}

func (w *world) contains(text string, wants ...string) {
	w.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			w.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
