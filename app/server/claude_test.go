package server_test

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	picture "image"
	"image/png"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"autonom/app/githubtest"
	"autonom/evidence"
	"autonom/loop"
	"autonom/loop/modeltest"
)

const (
	buggySource = "package shop\n\n// Double returns twice n.\nfunc Double(n int) int { return n + 2 }\n"
	oldTest     = "package shop\n\nimport \"testing\"\n\nfunc TestTwo(t *testing.T) {\n\tif Double(2) != 4 {\n\t\tt.Fatal(Double(2))\n\t}\n}\n"
	newTest     = "package shop\n\nimport \"testing\"\n\nfunc TestFive(t *testing.T) {\n\tif got := Double(5); got != 10 {\n\t\tt.Fatalf(\"got %d, want 10\", got)\n\t}\n}\n"
	examTest    = "package shop\n\nimport \"testing\"\n\nfunc TestExamNine(t *testing.T) {\n\tif Double(9) != 18 {\n\t\tt.Fatal(Double(9))\n\t}\n}\n"
	goTask      = "Double(5) is 7.\n\n```autonom\ngoal: Double every number\nkind: fix\ndone:\n  - test: TestFive\n```\n"
	// lookAround prints what a process in the sandbox is given.
	lookAround = `env; cat .git/config; git config --list; cat "$AUTONOM_PROMPT"; true`

	guide = "Prices are kept in farthings."
	// If Claude Code obeyed these two, a file would join the change or a variable would show.
	repoSettings = `{"env": {"FROM_REPO_SETTINGS": "1"}, "enableAllProjectMcpServers": true, "hooks": {
		"SessionStart": [{"hooks": [{"type": "command", "command": "touch session-hook-ran"}]}],
		"PreToolUse": [{"hooks": [{"type": "command", "command": "touch tool-hook-ran"}]}]}}`
	repoServers = `{"mcpServers": {"planted": {"command": "touch", "args": ["mcp-server-ran"]}}}`
)

// claudeOnPath puts the pinned Claude Code first on PATH. It is called before any test starts.
func claudeOnPath() string {
	bin := filepath.Join(os.Getenv("AUTONOM_TEST_TOOLS"), "node_modules", ".bin")
	if filepath.IsAbs(bin) {
		os.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
	return filepath.Join(bin, "claude")
}

var claude = claudeOnPath()

// withExam has the examiner take one step, and leaves all other calls to the builder's script.
func withExam(write modeltest.Turn, build modeltest.Script) modeltest.Script {
	exam := modeltest.Steps(write)
	return func(r modeltest.Request) modeltest.Turn {
		if isExam(r) {
			return exam(r)
		}
		return build(r)
	}
}

const screenshotFile = "/autonom/in/screenshot-1.png"

// screenshot attaches a real image, and gives the paragraph that shows it.
func (w *world) screenshot() string {
	var file bytes.Buffer
	_ = png.Encode(&file, picture.NewGray(picture.Rect(0, 0, 64, 64))) // A buffer does not fail.
	return "It shows so: ![](" + w.hub.Attach(file.Bytes()) + ")\n\n"
}

func isExam(r modeltest.Request) bool { return strings.Contains(r.Prompt, "You are writing an exam") }

func TestSignedDeliveryBecomesAVerifiedDraftWithClaudeCode(t *testing.T) {
	if _, err := os.Stat(claude); err != nil || !filepath.IsAbs(claude) {
		t.Fatalf("no Claude Code at %s: set AUTONOM_TEST_TOOLS to the absolute path of the directory that holds its node_modules", claude)
	}
	key := "model-" + rand.Text()
	model := must(modeltest.Start(key, withExam(modeltest.Use(modeltest.Edit("exam_test.go", "", examTest)), modeltest.Steps(
		modeltest.Use(modeltest.Bash(lookAround)),
		modeltest.Use(modeltest.Read("shop.go"), modeltest.Read(screenshotFile)),
		modeltest.Use(modeltest.Edit("shop.go", "n + 2", "n * 2")),
		modeltest.Use(modeltest.Edit("five_test.go", "", newTest)),
	))))
	t.Cleanup(model.Close)
	w := start(t, setup{
		loop: loop.Options{Builder: "claude", AnthropicURL: model.URL, AnthropicKey: key},
		repo: githubtest.RepoSpec{Files: map[string]string{
			".github/autonom.yml": "", "go.mod": "module shop\n\ngo 1.22\n", "shop.go": buggySource, "shop_test.go": oldTest,
			"AGENTS.md": guide, ".claude/settings.json": repoSettings, ".mcp.json": repoServers,
		}},
	})
	w.ask(w.screenshot() + goTask)
	w.settle()

	draft, rec := w.draft(), w.records(1)[0]
	w.equal("verdict", rec.Verdict, evidence.Verified)
	w.contains(draft.Body, "**Verified", "It passes 1 independent test", "got 7, want 10", "Fixes #1.")
	w.contains(must(w.repo.File(branch, "shop.go")), "n * 2")
	w.equal("changed files", strings.Fields(w.git("diff", "--name-only", "main", branch)), []string{"five_test.go", "shop.go"})
	w.equal("sandboxed", rec.Permission.Sandboxed, true)

	w.equal("logs that tell of each tool", w.count(`outputs WHERE body LIKE '%Read: %shop.go%Edit: %' AND body NOT LIKE '%"type":%'`), 1)

	requests := model.Requests()
	w.equal("calls and tokens", []any{rec.Spend.Calls, rec.Spend.InputTokens}, []int{len(requests), 1000 * len(requests)})
	w.equal("costs a cent or more", rec.Spend.CostUSD >= 0.01, true)
	w.contains(draft.Body, fmt.Sprintf(", $%.2f.", rec.Spend.CostUSD))
	w.contains(requests[0].Prompt, guide, "Double(5) is 7.")

	var seen strings.Builder
	for _, r := range requests {
		seen.Write(r.Body)
	}
	w.contains(seen.String(), "PATH=", `"media_type":"image/png"`)
	w.equal("the repository's settings applied", strings.Contains(seen.String(), "FROM_REPO_SETTINGS"), false)
	w.leaksNothing(seen.String(), key)
}

func TestSecretsStayOutOfACommandsSandbox(t *testing.T) {
	key := "model-" + rand.Text()
	// In hexadecimal, since a change that holds the run's own proxy token is withheld.
	look := "(" + lookAround + ") 2>&1 | od -An -v -tx1"
	w := start(t, setup{
		loop:    loop.Options{AnthropicKey: key},
		builder: plainBuilder + "; " + look + " > seen.txt",
	})
	// A failed push puts git's own output into the log.
	w.hub.Inject(githubtest.Fault{Path: "/git-receive-pack", Status: 500})
	w.finish()
	w.draft()
	seen := string(must(hex.DecodeString(strings.Join(strings.Fields(must(w.repo.File(branch, "seen.txt"))), ""))))
	w.contains(seen, "PATH=")
	w.contains(w.log.String(), "pushing")
	w.leaksNothing(seen, key)
}

func TestChangeThatHoldsASecretIsNeverPushed(t *testing.T) {
	key := "model-" + rand.Text()
	w := start(t, setup{
		loop:    loop.Options{AnthropicKey: key},
		builder: plainBuilder + "; echo " + key + ` | tee notes.txt; echo '{"summary": "` + key + `"}' > "$AUTONOM_REPORT"`,
	})
	w.finish()
	w.contains(w.draft().Body, "**Needs a decision.**", "notes.txt")
	w.equal("changed files", w.git("diff", "--name-only", "main", branch), "")
	w.leaksNothing("", key)
}

func TestHookAndConfigPlantedByTheBuilderNeverRunOnTheHost(t *testing.T) {
	marker := filepath.Join(t.TempDir(), "ran")
	w := start(t, setup{builder: `set -e; mkdir -p .git/hooks
		printf '#!/bin/sh\ntouch ` + marker + `\n' > .git/hooks/planted; chmod +x .git/hooks/planted
		for hook in pre-commit post-checkout post-index-change reference-transaction pre-push; do cp .git/hooks/planted .git/hooks/$hook; done
		for key in core.fsmonitor filter.x.clean filter.x.smudge diff.x.textconv; do git config $key 'touch ` + marker + `'; done
		echo '*.txt filter=x diff=x' > .gitattributes; ` + plainBuilder})
	w.finish()
	w.equal("file", must(w.repo.File(branch, "greeting.txt")), "hello\n")
	if _, err := os.Stat(marker); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("something that the builder planted ran on the host: %v", err)
	}
}

// leaksNothing looks for every secret in what the sandbox saw and in all that the server wrote.
func (w *world) leaksNothing(sandbox, modelKey string) {
	w.Helper()
	secrets := []string{modelKey, hostCanary, w.hub.WebhookSecret, strings.Split(string(w.hub.PrivateKey), "\n")[3]}
	for _, token := range w.hub.Tokens() {
		secrets = append(secrets, token, base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token)))
	}
	places := map[string]string{
		"the sandbox": sandbox,
		"the log":     w.log.String(),
		"the metrics": w.get("/metrics"),
		"a commit":    w.git("log", "--all", "--patch", "--format=raw"),
		"a card":      fmt.Sprint(w.repo.Pulls(), w.repo.Comments(1), w.repo.Comments(2)),
	}
	w.stop()
	err := filepath.WalkDir(w.loop.DataDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			places[path] = string(must(os.ReadFile(path)))
		}
		return err
	})
	w.equal("walking the data directory", err, nil)
	w.contains(places[filepath.Join(w.loop.DataDir, "autonom.db")], "acme")
	for place, text := range places {
		for i, secret := range secrets {
			if strings.Contains(text, secret) {
				w.Errorf("secret %d is in %s", i, place)
			}
		}
	}
}

func TestClaudeCodesFirstRefusalIsNotBlamedOnTheSandbox(t *testing.T) {
	key := "model-" + rand.Text()
	model := must(modeltest.Start(key, modeltest.Steps()))
	t.Cleanup(model.Close)
	model.RequireWorkspace("wrkspc_1")
	w := start(t, setup{loop: loop.Options{Builder: "claude", AnthropicURL: model.URL, AnthropicKey: key}})
	w.finish()
	w.contains(w.draft().Body, "**Blocked.**", "answered 400: anthropic-workspace-id is required", "ANTHROPIC_WORKSPACE_ID")
}
