package viewer

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/riverqueue/river"

	"autonom/app/internal/history"
	"autonom/app/internal/pgtest"
	"autonom/app/internal/store"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/loop"
)

const (
	token = "the-token-of-the-operator"
	// hostile tries to end each context that it may be put in, and to load or run something.
	hostile = `</title></pre></details>"'><script>document.title='owned'</script><img id=injected src=/loaded>` +
		"\n\n<details open ontoggle=alert(1)>\n\n[link](javascript:alert(1)) ![image](/loaded)\u202e\n```\n# "
)

var privateKey = pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: bytes.Repeat([]byte("key"), 99)})

func TestMain(m *testing.M) {
	defer pgtest.Stop()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// specialRuns say how some runs differ from a verified fix.
var specialRuns = map[string]func(*evidence.Record){
	"stale": func(rec *evidence.Record) { rec.Publication.MovedTo = "5d41402abc4b" },
	"red": func(rec *evidence.Record) {
		rec.CI = &evidence.CI{State: evidence.CINewlyRed, Total: 1, NewlyRed: []string{"e2e"}}
	},
	"bump": func(rec *evidence.Record) {
		moved := evidence.Dependency{Ecosystem: "go", Name: "example.test/cast", From: "v1.7.1", To: "v1.9.2", Direct: true}
		use := evidence.Use{Symbol: "cast.ToIntE", Change: evidence.UseCode, Sites: []evidence.Site{{File: "config.go", Line: 9}}}
		rec.Spec, rec.Source.Pull = evidence.Spec{Goal: "Upgrade cast", Kind: evidence.Bump}, true
		rec.Cycles, rec.Kept, rec.Proofs, rec.Spend = nil, 0, nil, evidence.Spend{Calls: 1, CostUSD: 0.06}
		rec.Dependencies = []evidence.Dependency{moved}
		rec.Bump = &evidence.Upgrade{Members: []evidence.Member{{Dependency: moved, Analysed: true, Used: 1, Uses: []evidence.Use{use}}}}
		rec.Findings = []evidence.Finding{evidence.Find("dependency_code", "runs changed code").About(use.Symbol)}
	},
	"exam": func(rec *evidence.Record) {
		rec.StopReason = evidence.StopMaxCycles
		rec.Exam = &evidence.Exam{
			Papers: []evidence.Paper{{Files: map[string]string{"exam_test.go": "func TestExamHalf(t *testing.T) {}\n" + hostile}}},
			Tests: []evidence.ExamTest{
				{Number: 1, Shown: true, ExamClaim: evidence.ExamClaim{Name: "TestExamHalf", Kind: evidence.ChangeTest, Because: hostile}},
				{Number: 2, ExamClaim: evidence.ExamClaim{Name: "TestExamZero", Kind: evidence.KeepTest}},
				{Number: 3, ExamClaim: evidence.ExamClaim{Name: "TestExamLate", Kind: evidence.KeepTest}},
			},
		}
		rec.ExamResults = []evidence.ExamResult{
			{Number: 1, Observation: evidence.Observation{Status: evidence.Failed, Detail: "got 666, want 667"}},
			{Number: 2, Observation: evidence.Observation{Status: evidence.Passed}},
		}
	},
}

// seeded has the runs "plain" and "hostile", which are the newest, and as many others as asked for.
// Among the others stand two local runs. The oldest are those of specialRuns. An empty database URL means SQLite.
func seeded(t *testing.T, database string, others int) *history.History {
	ctx, now, dir := t.Context(), time.Now(), t.TempDir()
	s := must(store.Open(ctx, store.Options{URL: database, Dir: dir, Queue: &river.Config{}, Slots: 1}))
	t.Cleanup(func() { s.Close() })
	issue := 0
	add := func(id, text string, repo int64, reason evidence.StopReason, outcome task.Outcome, age int) {
		issue++
		at := now.AddDate(0, 0, -age)
		req := task.Request{Kind: task.ForIssue, Repo: task.Repository{ID: repo, Owner: "acme", Name: []string{"shop", "blog"}[repo-1]}, Issue: task.Issue{Number: issue}, Shadow: issue%9 == 0}
		failure := evidence.Failure{Check: "test", File: "price_test.go", Line: 12, Message: "got 1004, want 1005: " + text}
		rec := &evidence.Record{ID: id, StopReason: reason, Started: at.Add(-4 * time.Minute), Ended: at, Builder: "claude", Kept: 2,
			Commit: "9fceb02d0ae5", Base: evidence.Revision{Name: "main", Commit: "1a410efbd135"}, Branch: fmt.Sprint("autonom/issue-", issue),
			Source: evidence.Source{Issue: issue, Title: text}, Spend: evidence.Spend{Calls: 7, CostUSD: 0.31 * float64(1+issue%5)},
			Spec:  evidence.Spec{Goal: text, Kind: evidence.Fix, Done: []evidence.Criterion{{Test: "TestRounds"}}},
			Round: evidence.Round{Number: 1 + issue%2, Trigger: evidence.ByReview, Requests: []evidence.Request{{File: "price.go", Text: text}}},
			Cycles: []evidence.Cycle{{Number: 1, Commit: "e83c5163316f", Failures: []evidence.Failure{failure}},
				{Number: 2, Commit: "9fceb02d0ae5", Claim: evidence.Claim{Summary: text, Hypothesis: "Division truncates."}}},
			Judgement: evidence.Judgement{
				Checks: []evidence.Check{{Name: "test", Command: "go test ./...", Base: evidence.Outcome{Status: evidence.Passed, PerTest: true, Passed: 41},
					Head: evidence.Outcome{Status: evidence.Passed, PerTest: true, Passed: 42}}},
				Proofs: []evidence.Proof{{Criterion: 1, Test: "TestRounds", New: true,
					Base: evidence.Observation{Status: evidence.Failed, Detail: failure.Message}, Head: evidence.Observation{Status: evidence.Passed}}},
				Impact: evidence.Impact{Files: []evidence.FileChange{{Path: "price.go", Added: 1, Deleted: 1}}}},
			Permission: evidence.Permission{Sandboxed: true}, Publication: evidence.Publication{Kind: evidence.Draft, Pushed: 1}}
		if change := specialRuns[id]; change != nil {
			change(rec)
		}
		rec.Conclude()
		if reason == evidence.StopEnvironment {
			rec.Problem = &evidence.Problem{What: text, Next: text, Log: text}
		}
		tk := task.Task{ID: task.ID{Repo: repo, Key: issue},
			Conversation: task.Conversation{Pull: 100 + issue, Outcome: outcome, Opened: at, Ended: at.Add(time.Duration(issue) * time.Hour)}}
		if req.Shadow {
			rec.Publication.Kind, tk.Conversation = evidence.Shadowed, task.Conversation{}
		}
		check(t, s.AddRun(ctx, id, "", req, nil))
		check(t, s.CloseRun(ctx, must(s.Run(ctx, id)), rec, tk))
		if age == 0 {
			check(t, s.AddOutputs(ctx, id, []loop.Output{
				{Kind: loop.CheckOutput, Name: "test on the base: exit 0", Text: strings.Repeat("ok  \tshop\t0.01s\n", maxInline/10) + "the end"},
				{Kind: loop.BuilderOutput, Cycle: 1, Name: "The builder: build", Text: text}, {Kind: loop.CheckOutput, Cycle: 1, Name: text},
				{Kind: loop.DiffOutput, Cycle: 2, Name: "Diff", Text: "diff --git a/price.go b/price.go\n--- a/price.go\n+++ b/price.go\n@@ -3,3 +3,3 @@\n" +
					" func Discount(cents, percent int) int {\n--- " + text + "\n+\treturn (cents*(100-percent) + 50) / 100\n }\n"},
				{Kind: loop.DiffOutput, Name: "The whole change", Text: "diff --git a/whole.go b/whole.go\n"},
				{Kind: loop.ProgressOutput, Text: "10:00:00  cycle 1: building\n10:02:11  cycle 1: " + text + "\n"},
			}))
		}
	}
	reasons := []evidence.StopReason{evidence.StopDone, evidence.StopDone, evidence.StopQuestion, evidence.StopDone, evidence.StopBudget}
	outcomes := []task.Outcome{task.Merged, task.MergedEdited, task.Merged, task.Dropped, task.Merged, "", task.Merged}
	check(t, os.Mkdir(filepath.Join(dir, "runs"), 0o700))
	check(t, os.Mkdir(filepath.Join(dir, "logs"), 0o700))
	for id := range specialRuns {
		add(id, "The run "+id, 1, evidence.StopDone, "", 400)
	}
	check(t, s.AddOutputs(ctx, "red", []loop.Output{{Kind: loop.CIOutput, Name: "The CI job e2e", Text: "want a note " + hostile}}))
	for i := range others {
		if i == 1 || i == others-pageSize+3 { // the second is the last of the first page
			rec := evidence.Record{ID: fmt.Sprint("local-", i), Started: time.Now(), Verdict: evidence.NeedsReview, StopReason: evidence.StopDone,
				Source:    evidence.Source{Checkout: "till"},
				Judgement: evidence.Judgement{Findings: []evidence.Finding{evidence.Find("no_proof", "proves nothing").About("TestLocal")}}}
			check(t, os.WriteFile(filepath.Join(dir, "runs", rec.ID+".json"), must(json.Marshal(rec)), 0o600))
			const batches = `[{"kind": "check", "name": "a", "text": "first"}]` + "\n" + `[{"text": "second"}, {"text": "third"}]`
			check(t, os.WriteFile(filepath.Join(dir, "logs", rec.ID+".jsonl"), []byte(batches), 0o600))
		}
		add(fmt.Sprint("other-", i), fmt.Sprint("Show the total of order ", i%3), int64(1+i%2), reasons[i%len(reasons)], outcomes[i%len(outcomes)], 1+(others-i)*(others-i)/40)
	}
	add("hostile", hostile+strings.Repeat("wide", 99), 2, evidence.StopEnvironment, task.Merged, 0)
	add("plain", "Round discounts to the nearest cent", 1, evidence.StopDone, "", 0)
	return history.New(s, dir)
}

func mounted(access Access, h *history.History) http.Handler {
	mux := http.NewServeMux()
	Mount(mux, access, h, slog.Default())
	return mux
}

func TestViewerOpensOnlyForTheTokenOrARunsOwnLink(t *testing.T) {
	s, later := seeded(t, "", 0), time.Now().Add(time.Hour)
	both := Access{Token: token, URL: "https://example.test", PrivateKey: privateKey}
	keyOf := func(a Access, expires time.Time) string { return "?key=" + a.key("plain", expires.Unix()) }
	key, bearer := keyOf(both, later), "Bearer "+token
	basic := func(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }
	_, signature, _ := strings.Cut(key, ".")
	// Each request has its status with nothing set, with a token, with a URL, and with both.
	for _, c := range []struct{ request, authorization, want string }{
		{"GET /", bearer, "404 303 404 303"},
		{"GET /runs", "", "404 401 404 401"},
		{"GET /runs", bearer, "404 200 404 200"},
		{"GET /runs", basic("anyone:" + token), "404 200 404 200"},
		{"GET /runs", basic(token + ":"), "404 401 404 401"},
		{"GET /runs?token=" + token, "", "404 401 404 401"},
		{"GET /runs?verdict=fine", bearer, "404 400 404 400"},
		{"GET /runs?repo=acme/none", bearer, "404 404 404 404"},
		{"GET /runs?repo=ACME/shop", bearer, "404 200 404 200"},
		{"GET /runs?before=%00", bearer, "404 404 404 404"},
		{"GET /report", bearer[:len(bearer)-1], "404 401 404 401"},
		{"GET /report", bearer, "404 200 404 200"},
		{"GET /report?days=-1", bearer, "404 400 404 400"},
		{"POST /runs/plain", bearer, "404 405 405 405"},
		{"GET /runs/plain", "Bearer ", "404 401 404 401"},
		{"GET /runs/plain", bearer, "404 200 404 200"},
		{"GET /runs/none", "", "404 401 404 401"},
		{"GET /runs/none", bearer, "404 404 404 404"},
		{"GET /runs/plain/1", "", "404 401 404 401"},
		{"GET /runs/plain/0", bearer, "404 404 404 404"},
		{"GET /runs?before=none", bearer, "404 404 404 404"},
		{"GET /runs/plain/9999999999", bearer, "404 404 404 404"},
		{"GET /runs/plain" + key, "", "404 404 200 200"},
		{"GET /runs/plain/1" + key, "", "404 404 200 200"},
		{"GET /runs/hostile" + key, "", "404 404 404 404"},
		{"GET /runs/hostile/1" + key, "", "404 404 404 404"},
		{"GET /runs" + key, "", "404 401 404 401"},
		{"GET /report" + key, "", "404 401 404 401"},
		{"GET /runs/plain" + keyOf(both, time.Now()), "", "404 404 410 410"},
		{fmt.Sprint("GET /runs/plain?key=", later.Unix()+1, ".", signature), "", "404 404 404 404"},
		{"GET /runs/plain" + keyOf(Access{PrivateKey: []byte("another")}, later), "", "404 404 404 404"},
		{"GET /runs/plain" + keyOf(Access{PrivateKey: bytes.ReplaceAll(privateKey, []byte("\n"), []byte("\r\n"))}, later), "", "404 404 200 200"},
	} {
		var got []string
		for _, access := range []Access{{PrivateKey: privateKey}, {Token: token, PrivateKey: privateKey}, {URL: both.URL, PrivateKey: privateKey}, both} {
			method, target, _ := strings.Cut(c.request, " ")
			r, w := httptest.NewRequest(method, target, nil), httptest.NewRecorder()
			r.Header.Set("Authorization", c.authorization)
			mounted(access, s).ServeHTTP(w, r)
			got = append(got, fmt.Sprint(w.Code))
			if h := w.Header(); w.Code == http.StatusOK && (h.Get("Cache-Control") != "no-store" || h.Get("Referrer-Policy") != "no-referrer" ||
				!strings.HasPrefix(h.Get("Content-Security-Policy"), "default-src 'none';")) {
				t.Errorf("%s has the headers %v", c.request, h)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s with %q: got %v, want %s", c.request, c.authorization, got, c.want)
		}
	}
}

func TestShortTokenAndBadURLAreRefused(t *testing.T) {
	check(t, Access{Token: token, URL: "https://example.test/under/"}.Validate())
	for _, bad := range []Access{{Token: "short"}, {Token: token + "\n"}, {URL: "example.test"}, {URL: "https://me:word@example.test"}, {URL: "https://example.test/?a"}} {
		if err := bad.Validate(); err == nil || !strings.Contains(err.Error(), "set AUTONOM_VIEWER_") {
			t.Errorf("%+v: got %v", bad, err)
		}
	}
}

func TestCardLetsThroughNoHTMLButItsFolds(t *testing.T) {
	got := must(markdown("<!-- marker -->\n<details><summary>Log <b>x</b></summary>\n\ntext <i>\n\n<details onclick=x>\n\n<script>\nx\n</script>\n"))
	if strings.Count(string(got), "<") != strings.Count("<details><summary></summary><p><!-- raw HTML omitted --></p>", "<") {
		t.Errorf("got %s", got)
	}
}
