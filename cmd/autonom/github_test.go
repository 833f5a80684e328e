package main

// A story in testdata/github has the files of acme/shop under repo/, and a builder.sh for all
// phases, in which `tell <"$AUTONOM_PROMPT"` calls the model service and `report JSON` reports.
// What it leaves out comes from usual.files.
// The user maintainer has write access, and $HUB_GIT is the repository as GitHub holds it. The commands, beside testscript's own:
//
//	serve [FLAGS]   start the server, after stopping any earlier one; its log is server.log
//	job CODE EVENT [NAME=VALUE...]   run the Action for the last EVENT, such as issues.labeled or schedule=CRON; see summary.md and outputs
//	settle          wait until no delivery is pending and every run is closed
//	until SQL       wait until a condition holds in the server's database
//	sql SQL         change that database, as the passing of time would
//	restore FILE    make that database from a dump in testdata/github
//	due TIME        fire the schedules as if their time had come, and settle
//	repeat N ...    run a github command N times
//	runs N          there have been N runs
//	calls N         builders have called tell N times
//	prompt [N]      print what call N told, by default the last
//	workspace ID    have the model service ask for this workspace
//	hold            block the next call of tell
//	held            wait until it is blocked
//	release         let it go
//
// People act through these. TEXT is one argument, or @FILE; REV is a branch, a hash or such as main~1.
//
//	github role USER ROLE
//	github bot USER
//	github issue USER TITLE TEXT                  prints the number
//	github label|unlabel USER N LABEL
//	github comment USER N TEXT
//	github review USER N STATE TEXT [NOTE...]     a NOTE is 'PATH:LINE: text', or @FILE with one to a line
//	github reply USER N THREAD TEXT               threads count from 1
//	github dismiss USER N                         the last review that `github review` made
//	github ready|draft|close|reopen|merge USER N
//	github push USER BRANCH DIR [MESSAGE]         commits DIR's files on top, and prints the hash
//	github rewind USER BRANCH REV
//	github check REV NAME CONCLUSION [TEXT] [APP] 'pending' is in progress; TEXT is the log, or another app's summary
//	github workflow REV FILE NAME CONCLUSION      a job in a new run of that workflow, or the end of a pending one
//	github fail-pushes N                          reject the App's next pushes, for a fault that passes
//	github strict-workflows                       refuse a branch that is behind on a workflow file
//	github status REV CONTEXT STATE [TEXT]
//	github signatures GLOB
//	github pull|fork USER BRANCH [TEXT]
//	github enqueue USER N                         sets $QUEUED to the merge queue's commit
//	github rerun USER REV                         clicks "Re-run" on the App's check
//	github refuse-pulls true|false                as where Actions may not create them
//	github fault PATH NTH TIMES STATUS            answer so to requests whose paths end so, from the NTH on; see githubtest.Fault
//	github mend                                   ends all faults
//
// These print, a line to each item, with any body after it.
//
//	github pr N          draft: BOOL, state: open|closed|merged, head: BRANCH, sha: HASH, title: TITLE, the body
//	github prs           #N STATE BRANCH
//	github comments N    AUTHOR: BODY
//	github threads N     PATH:LINE AUTHOR: BODY, and under it each reply as "  AUTHOR: BODY"
//	github reactions [N] AUTHOR: CONTENT, to the last comment that the story wrote, or to issue N
//	github checks REV    APP/NAME: CONCLUSION: TITLE, the summary, and each annotation as LEVEL at PATH:LINE: TEXT
//	github file REV PATH
//	github log REV       signed|unsigned AUTHOR: SUBJECT, newest first
//	github writes        METHOD PATH STATUS, of the App's writes since the last `github writes`

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/tools/txtar"

	"autonom/app/githubtest"
	"autonom/app/githubtest/conform"
)

// patience ends a wait for something that will not come.
const patience = 90 * time.Second

// A story is one repository on a GitHub stand-in, and the server for it.
type story struct {
	*testscript.TestScript
	env    []string // the server's
	hub    *githubtest.Server
	repo   *githubtest.Repo
	model  *storyModel
	stop   func()
	exited chan struct{} // closed once the server has ended

	defaults      *githubtest.Repo
	lastReview    int64
	lastReactions func() []githubtest.Reaction
	requestsSeen  int
}

// A verb is a command. Its usage has one word to an argument, in brackets if that is optional.
type verb struct {
	usage string
	do    func(s *story, args []string)
}

func (v verb) run(s *story, name string, args []string) {
	most := len(strings.Fields(v.usage))
	if len(args) < most-strings.Count(v.usage, "[") || len(args) > most && !strings.Contains(v.usage, "...") {
		s.Fatalf("usage: %s %s", name, v.usage)
	}
	v.do(s, args)
}

var storyVerbs = map[string]verb{
	"serve":   {"[FLAG...]", (*story).serve},
	"job":     {"CODE EVENT [NAME=VALUE...]", (*story).job},
	"settle":  {"", (*story).settle},
	"until":   {"SQL...", (*story).until},
	"sql":     {"SQL", func(s *story, a []string) { s.query(a[0] + " RETURNING 1") }},
	"restore": {"FILE", (*story).restore},
	"due":     {"TIME", (*story).due},
	"repeat": {"N VERB [ARG...]", func(s *story, a []string) {
		for range s.number(a[0]) {
			s.github(a[1:])
		}
	}},
	"runs":      {"N", func(s *story, a []string) { s.count("runs", s.query("SELECT count(*) FROM runs"), a[0]) }},
	"calls":     {"N", func(s *story, a []string) { s.count("calls", len(s.model.Requests()), a[0]) }},
	"workspace": {"ID", func(s *story, a []string) { s.model.RequireWorkspace(a[0]) }},
	"prompt":    {"[N]", (*story).prompt},
	"told":      {"TEXT", (*story).told},
	"later":     {"", (*story).later},
	"hold":      {"", func(s *story, _ []string) { s.Check(s.model.hold()) }},
	"held":      {"", func(s *story, _ []string) { s.await("a builder's call", s.model.blocked.Load) }},
	"release":   {"", func(s *story, _ []string) { s.model.release() }},
	"github":    {"VERB [ARG...]", (*story).github},
}

func TestGitHubStories(t *testing.T) {
	t.Parallel()
	cmds := map[string]func(*testscript.TestScript, bool, []string){}
	for name, v := range storyVerbs {
		cmds[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf("%s cannot be negated", name)
			}
			s := ts.Value("story").(*story)
			s.TestScript = ts
			v.run(s, name, args)
		}
	}
	testscript.Run(t, testscript.Params{Dir: "testdata/github", RequireExplicitExec: true, Setup: setUpStory, Cmds: cmds})
}

func setUpStory(e *testscript.Env) (err error) {
	t := e.T().(testing.TB)
	var log []byte
	t.Cleanup(func() { // after the stand-in's, which may yet fail the test
		if t.Failed() {
			t.Logf("the server's log:\n%s", log)
		}
	})
	if err := addUsualFiles(e.WorkDir); err != nil {
		return err
	}
	s := &story{hub: conform.Start(t), stop: func() {}}
	if s.repo, err = s.hub.CreateRepo(githubtest.RepoSpec{FullName: "acme/shop", FS: os.DirFS(filepath.Join(e.WorkDir, "repo"))}); err != nil {
		return err
	}
	s.repo.SetRole("maintainer", githubtest.Write)
	if s.model, err = startStoryModel(); err != nil {
		return err
	}
	t.Cleanup(s.model.Close)
	e.Defer(func() {
		s.model.release()
		s.stop()
		log, _ = os.ReadFile(filepath.Join(e.WorkDir, "server.log"))
	})
	key := filepath.Join(e.WorkDir, "app.pem")
	e.Values["story"] = s
	e.Vars = append(e.Vars,
		"AUTONOM_DATA_DIR="+filepath.Join(e.WorkDir, "data"), "AUTONOM_LISTEN=127.0.0.1:0", "AUTONOM_GITHUB_URL="+s.hub.URL,
		fmt.Sprint("AUTONOM_APP_ID=", s.hub.AppID), "AUTONOM_PRIVATE_KEY_FILE="+key, "AUTONOM_WEBHOOK_SECRET="+s.hub.WebhookSecret,
		"ANTHROPIC_API_KEY="+storyModelKey, "ANTHROPIC_BASE_URL="+s.model.URL, "HUB_GIT="+s.repo.GitDir,
		"GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0")
	s.env = e.Vars
	return os.WriteFile(key, s.hub.PrivateKey, 0o600)
}

func addUsualFiles(dir string) error {
	usual, err := txtar.ParseFile("testdata/github/usual.files")
	if err != nil {
		return err
	}
	for _, file := range usual.Files {
		name := filepath.Join(dir, file.Name)
		if _, missing := os.Stat(name); missing != nil {
			err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, file.Data, 0o644))
		}
	}
	return err
}

func (s *story) restore(args []string) {
	dump, err := os.ReadFile(filepath.Join("testdata/github", args[0]))
	s.Check(errors.Join(err, os.MkdirAll(s.MkAbs("data"), 0o700)))
	db, err := sql.Open("sqlite", s.MkAbs("data/autonom.db"))
	s.Check(err)
	_, err = db.Exec(string(dump))
	s.Check(errors.Join(err, db.Close()))
}

func (s *story) due(args []string) {
	s.query(`UPDATE timers SET due_at = 0, event = json_set(event, '$.at', '` + args[0] + `') WHERE name LIKE 'schedule%' RETURNING 1`)
	s.until([]string{"NOT EXISTS (SELECT 1 FROM timers WHERE due_at = 0)"})
	s.settle(nil)
}

var listening = regexp.MustCompile(`waiting for webhooks.* address=(\S+)`)

func (s *story) serve(flags []string) {
	s.stop()
	log, err := os.OpenFile(s.MkAbs("server.log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	s.Check(err)
	defer log.Close()
	earlier := len(s.ReadFile("server.log"))
	cmd := exec.Command("autonom", append([]string{"serve", "--builder-cmd", builderPrelude + s.ReadFile("builder.sh")}, flags...)...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.MkAbs("."), s.env, log, log
	s.Check(cmd.Start())
	s.exited = make(chan struct{})
	exited := s.exited
	go func() {
		_ = cmd.Wait() // the log says why
		close(exited)
	}()
	s.stop = func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have ended
		defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
		<-exited
	}
	s.await("the server to listen", func() bool {
		m := listening.FindStringSubmatch(s.ReadFile("server.log")[earlier:])
		if m != nil {
			s.hub.SetWebhookURL("http://" + m[1] + "/webhook")
		}
		return m != nil
	})
}

func (s *story) await(what string, done func() bool) {
	for deadline := time.Now().Add(patience); !done(); {
		select {
		case <-s.exited:
			s.Fatalf("the server ended during the wait for %s", what)
		case <-time.After(20 * time.Millisecond):
		}
		if time.Now().After(deadline) {
			s.Fatalf("waited %v for %s", patience, what)
		}
	}
}

// query returns one number from the server's database. A condition gives 1 if it holds.
func (s *story) query(statement string) int {
	db, err := sql.Open("sqlite", s.MkAbs("data/autonom.db")+"?_pragma=busy_timeout(10000)")
	s.Check(err)
	defer db.Close()
	var n sql.Null[int]
	s.Check(db.QueryRow(statement).Scan(&n))
	return n.V
}

func (s *story) until(words []string) {
	condition := strings.Join(words, " ")
	s.await(condition, func() bool { return s.query("SELECT coalesce(("+condition+"), 0)") != 0 })
}

// settle also waits out the events of the App's own actions, which GitHub sends after it has answered.
func (s *story) settle([]string) {
	const work = `SELECT EXISTS (SELECT 1 FROM deliveries WHERE event IS NOT NULL) OR EXISTS (SELECT 1 FROM runs WHERE state <> 'closed')`
	s.await("the server to settle", func() bool {
		sent := len(s.hub.Deliveries())
		return s.query(work) == 0 && !s.hub.Delivering() && len(s.hub.Deliveries()) == sent
	})
}

func (s *story) count(what string, got int, want string) {
	if got != s.number(want) {
		s.Fatalf("got %d %s, want %s", got, what, want)
	}
}

func (s *story) number(arg string) int {
	n, err := strconv.Atoi(arg)
	s.Check(err)
	return n
}

// optional returns an argument, or fallback if it was left out or is empty.
func optional(args []string, at int, fallback string) string {
	if at >= len(args) {
		return fallback
	}
	return cmp.Or(args[at], fallback)
}

func (s *story) printf(format string, args ...any) { fmt.Fprintf(s.Stdout(), format, args...) }
