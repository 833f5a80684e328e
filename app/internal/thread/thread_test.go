package thread

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"autonom/app/githubtest"
	"autonom/app/githubtest/conform"
	"autonom/app/internal/gh"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/evidence/redact"
)

type world struct {
	*githubtest.Repo
	t   *testing.T
	hub *githubtest.Server
}

func newWorld(t *testing.T) world {
	t.Helper()
	hub := conform.Start(t)
	repo, err := hub.CreateRepo(githubtest.RepoSpec{FullName: "acme/shop", Files: map[string]string{"a": ""}})
	if err != nil {
		t.Fatal(err)
	}
	repo.SetRole("maintainer", githubtest.Write)
	return world{repo, t, hub}
}

// read reads for a run on an issue that was labelled just now.
func (w world) read(number int, state task.Task, round task.Round) Result {
	w.t.Helper()
	ctx := w.t.Context()
	client, repo, err := gh.ForJob(ctx, w.hub.URL, w.hub.JobToken(w.Repo), gh.ActionsLogin, w.FullName, nil)
	if err != nil {
		w.t.Fatal(err)
	}
	session, err := client.Open(ctx, repo, gh.ToRead)
	if err != nil {
		w.t.Fatal(err)
	}
	issue := task.Issue{Number: number, Body: w.Issue(number).Body, Updated: time.Now()}
	run := &task.Run{Request: task.Request{Kind: task.ForIssue, Repo: repo, Issue: issue, Round: round}}
	res, err := Read(ctx, session, redact.New("canary-0123456789"), Subject{Request: &run.Request, Task: state, Runs: task.Runs{run}, Self: gh.ActionsLogin})
	if err != nil {
		w.t.Fatal(err)
	}
	return res
}

func TestACrowdCannotPushOutAMaintainer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	n := w.OpenIssue(githubtest.Issue{Author: "reporter", Title: "Slow", Body: "It is slow."})
	for i := range 120 {
		if i == 105 {
			w.Comment("maintainer", n, "The real cause is the cache. canary-0123456789 "+strings.Repeat("Log line. ", 2000))
		}
		w.Comment(fmt.Sprint("stranger", i), n, strings.Repeat("Me too. ", 100))
	}
	res := w.read(n, task.Task{}, task.Round{})
	said := res.Instructions()
	if len(said) != 1 || !strings.HasPrefix(said[0].Text, "The real cause is the cache.") || strings.Contains(said[0].Text, "canary") {
		t.Errorf("the instructions are %.200v", said)
	}
	size := 0
	for _, remark := range res.Remarks {
		size += len(remark.Text)
	}
	want := []evidence.Omission{{Count: 1, Thing: "comment", Why: clipped}, {Count: 121 - len(res.Remarks), Thing: "comment", Why: noRoom}}
	if size > maxDiscussion || res.Reading.Comments != len(res.Remarks) || !slices.Equal(res.Reading.Unread, want) {
		t.Errorf("got %d bytes in %d remarks, and the reading %+v", size, len(res.Remarks), res.Reading)
	}
	if requests := len(w.hub.Requests()); requests > maxStrangers+5 {
		t.Errorf("that took %d requests", requests)
	}
}

func TestLinksAndImagesAreBounded(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	body := fmt.Sprintf("![](%s) [log](%s)", w.hub.Attach([]byte("<svg/>")), w.hub.Attach([]byte("a log")))
	for range maxLinked + 2 {
		body += fmt.Sprint(" #", w.OpenIssue(githubtest.Issue{Author: "reporter", Title: "Other", Body: "Links are followed one step: #7"}))
	}
	for range maxScreenshots {
		body += fmt.Sprintf(" ![](%s)", w.hub.Attach([]byte("GIF89a")))
	}
	res := w.read(w.OpenIssue(githubtest.Issue{Author: "reporter", Title: "Many", Body: body}), task.Task{}, task.Round{})
	const want = "[1 2 3 4 5] 7 [{2 link beyond the first 5} {1 image in a format other than PNG, JPEG, GIF or WebP} " +
		"{1 image beyond the first 8} {1 attachment other than an image}]"
	if got := fmt.Sprint(res.Reading.Linked, len(res.Screenshots), res.Reading.Unread); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestTheExamGetsNothingThatWasSaidOfTheWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	n := w.OpenIssue(githubtest.Issue{Author: "reporter", Title: "Slow", Body: "It is slow."})
	w.Comment("maintainer", n, "Before the draft.")
	w.hub.Backdate(time.Hour)
	drafted := task.Task{HasWork: true}
	drafted.Opened = time.Now().Add(-time.Minute)
	w.Comment(gh.ActionsLogin, n, "<!-- autonom:begin -->A card, with the patch.")
	w.Comment("maintainer", n, "The draft does this: ![]("+w.hub.Attach([]byte("GIF89a"))+")")
	res := w.read(n, drafted, task.Round{Continues: true})
	blind := res.Blind()
	if len(res.Remarks) != 2 || len(res.Screenshots) != 1 || len(blind.Screenshots) != 0 {
		t.Errorf("the builder gets %+v", res.Discussion)
	}
	if len(blind.Remarks) != 1 || blind.Remarks[0].Text != "Before the draft." {
		t.Errorf("the examiner gets %+v", blind)
	}
}

func TestOtherWorkflowsAreNotTakenForAutonom(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.hub.AddBot(gh.ActionsLogin)
	w.OpenIssue(githubtest.Issue{Author: gh.ActionsLogin, Title: "The nightly build fails"})
	w.OpenIssue(githubtest.Issue{Author: gh.ActionsLogin, Title: "A draft", Body: "<!-- autonom:begin -->The change."})
	n := w.OpenIssue(githubtest.Issue{Author: "reporter", Title: "Slow", Body: "See #1 and #2."})
	w.Comment(gh.ActionsLogin, n, "The benchmark takes 9 s.")
	got := w.read(n, task.Task{}, task.Round{}).Reading
	if text := fmt.Sprint(got.Comments, got.Linked, got.Unread); text != "1 [1] [{1 link to autonom's own draft}]" {
		t.Errorf("got %s", text)
	}
}
