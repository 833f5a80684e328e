package loop_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/loop"
	"autonom/loop/internal/sandbox"
	"autonom/loop/local"
	"autonom/loop/modeltest"
)

// The host holds these secrets in every test.
const (
	modelKey  = "canary-of-the-model-5d1c7e90"
	envSecret = "canary-in-the-environment-83b2f4"
)

var cacheDir = os.Getenv("AUTONOM_CACHE_DIR")

func TestMain(m *testing.M) {
	loop.SandboxMain()
	for name, value := range map[string]string{
		"ANTHROPIC_API_KEY": modelKey, "DEPLOY_TOKEN": envSecret, "GOPROXY": "off", "GOSUMDB": "off", "PIP_NO_INDEX": "1",
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1",
	} {
		_ = os.Setenv(name, value)
	}
	if cacheDir == "" {
		var err error
		if cacheDir, err = os.MkdirTemp("", "autonom-cache"); err != nil {
			panic(err)
		}
		defer func() { _ = sandbox.Remove(cacheDir) }()
	}
	m.Run()
}

// files maps paths to their content.
type files map[string]string

func (f files) with(more files) files {
	f = maps.Clone(f)
	maps.Copy(f, more)
	return f
}

const configFile = ".github/autonom.yml"

// shellRepo is the quick repository, for every story that is not about Go's test runner. fixAnswer is its task.
var (
	shellRepo = files{"answer": "41\n", configFile: shellConfig}
	fixAnswer = task("Correct the answer", `done: [{command: 'cat answer; grep -qx 42 answer'}]`)
)

const shellConfig = "checks: [{name: present, run: test -s answer}]\n"

// task is a title and a spec block.
func task(title, block string) string { return title + "\n\n```autonom\n" + block + "\n```\n" }

// prelude gives scripted builders three commands: tell sends its input to the model service, where
// world.told finds it; report writes its argument as the builder's report; and put appends one to a file.
const prelude = `
tell() {
	{ printf '{"model":"%s","max_tokens":100,"messages":[{"role":"user","content":"' "${1:-claude-haiku-4-5}"; base64 -w0; printf '"}]}'; } |
		curl -fsS -o /dev/null -H "x-api-key: $ANTHROPIC_API_KEY" -H 'content-type: application/json' --data-binary @- "$ANTHROPIC_BASE_URL/v1/messages"
}
report() { printf %s "$1" >"$AUTONOM_REPORT"; }
put() { mkdir -p "$(dirname "$1")" && printf '%s\n' "$2" >>"$1"; }
`

// cycles is a builder that runs one script in each cycle.
func cycles(scripts ...string) string {
	text := "case $AUTONOM_CYCLE in\n"
	for i, script := range scripts {
		text += strconv.Itoa(i+1) + ") " + script + "\n;;\n"
	}
	return text + "esac"
}

// A world is a user's repository, a data directory and a stand-in for the model service.
type world struct {
	t    *testing.T
	repo string

	// A test may change these before a run.
	opts  loop.Options
	job   loop.Job
	ctx   context.Context
	reply modeltest.Script

	model *modeltest.Server
}

func newWorld(t *testing.T, content files) *world {
	t.Helper()
	dir := t.TempDir()
	t.Cleanup(func() { must(t, sandbox.Remove(dir)) })
	w := &world{t: t, repo: filepath.Join(dir, "repo"), ctx: t.Context()}
	w.reply = func(modeltest.Request) modeltest.Turn { return modeltest.Turn{Text: "Noted."} }
	var err error
	w.model, err = modeltest.Start(modelKey, func(r modeltest.Request) modeltest.Turn { return w.reply(r) })
	must(t, err)
	t.Cleanup(w.model.Close)
	w.opts = loop.Options{
		DataDir: filepath.Join(dir, "data"), CacheDir: cacheDir, RetryPause: time.Millisecond,
		AnthropicURL: w.model.URL, AnthropicKey: modelKey, Secrets: []string{envSecret},
	}
	for name, text := range content {
		file := filepath.Join(w.repo, name)
		must(t, os.MkdirAll(filepath.Dir(file), 0o755))
		must(t, os.WriteFile(file, []byte(text), 0o644))
	}
	w.git("init", "-q", "-b", "main")
	w.git("add", "-A")
	w.git("-c", "user.name=user", "-c", "user.email=user@example.test", "commit", "-qm", "Start")
	return w
}

func (w *world) git(args ...string) string {
	w.t.Helper()
	out, err := exec.Command("git", append([]string{"-C", w.repo}, args...)...).CombinedOutput()
	if err != nil {
		w.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// told lists what builders passed to tell, in order.
func (w *world) told() []string {
	var texts []string
	for _, r := range w.model.Requests() {
		text, err := base64.StdEncoding.DecodeString(strings.TrimSpace(r.Prompt))
		must(w.t, err)
		texts = append(texts, string(text))
	}
	return texts
}

// A result is all that a user gets from a run.
type result struct {
	*evidence.Record
	t                    *testing.T
	card, progress, json string
}

// run gives a task to a scripted builder. It may be called from any goroutine.
func (w *world) run(task, builder string) result {
	w.t.Helper()
	opts, job := w.opts, w.job
	opts.BuilderCmd = prelude + builder
	var mu sync.Mutex
	res := result{t: w.t, Record: &evidence.Record{}}
	job.Task, job.Progress = task, func(line string) {
		mu.Lock()
		defer mu.Unlock()
		if res.progress += line + "\n"; w.job.Progress != nil {
			w.job.Progress(line)
		}
	}
	runner, err := local.New(w.ctx, opts)
	if err == nil {
		res.Record, err = runner.Run(w.ctx, w.repo, job)
	}
	if err != nil {
		w.t.Errorf("the run gave an error: %v", err)
		return result{t: w.t, Record: &evidence.Record{}}
	}
	res.card = card.Render(res.Record)
	w.t.Logf("\n%s\n%s", res.progress, res.card)

	saved, _ := os.ReadFile(filepath.Join(opts.DataDir, "runs", res.ID+".json"))
	returned, _ := json.Marshal(res.Record)
	if res.json = strings.TrimSpace(string(saved)); res.json != string(returned) {
		w.t.Errorf("the saved record differs from the one returned:\n%s\n%s", saved, returned)
	}
	if _, err := os.Stat(filepath.Join(opts.DataDir, "work", res.ID)); err == nil {
		w.t.Error("the run left its worktree behind")
	}
	return res
}

// ended requires the run's verdict, its stop reason and its number of cycles.
func (r result) ended(verdict evidence.Verdict, reason evidence.StopReason, cycles int) {
	r.t.Helper()
	if r.Verdict != verdict || r.StopReason != reason || len(r.Cycles) != cycles {
		r.t.Fatalf("got %s (%s) after %d cycles, want %s (%s) after %d", r.Verdict, r.StopReason, len(r.Cycles), verdict, reason, cycles)
	}
}

// found requires a finding.
func (r result) found(kind, symbol string) {
	r.t.Helper()
	if !slices.ContainsFunc(r.Findings, func(f evidence.Finding) bool { return f.Kind == kind && f.Symbol == symbol }) {
		r.t.Errorf("no finding %s for %q among %+v", kind, symbol, r.Findings)
	}
}

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.5000s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%.5000s", part, text)
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
