package convention

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/loop/config"
	"autonom/loop/git"
)

type files map[string]string

func (f files) tree() fstest.MapFS {
	tree := fstest.MapFS{}
	for name, text := range f {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}

// historyOf reads commits of the form "message|file" or "message|file|author".
func historyOf(lines ...string) (history []git.Logged) {
	for _, line := range lines {
		parts := append(strings.Split(line, "|"), "", "")
		history = append(history, git.Logged{Message: parts[0], Files: parts[1:2], Author: parts[2]})
	}
	return history
}

func TestTitlesAndSignOffsFollowTheRepository(t *testing.T) {
	const signed = "\n\nSigned-off-by: A <a@example.test>"
	for name, c := range map[string]struct {
		files   files
		history []git.Logged
		title   string // the issue's; "Round to cents." if it is empty
		kind    evidence.Kind
		want    string
		signOff bool
	}{
		"no habit":        {history: historyOf("Add a cart", "wip", "fix: one stray"), want: "Round to cents."},
		"one commit":      {history: historyOf("fix: one" + signed), want: "Round to cents."},
		"conventional":    {history: historyOf("feat: add a cart", "fix(web): align", "Merge branch x", "v1.2.0"), want: "fix: round to cents"},
		"capitals":        {history: historyOf("feat: Add a cart", "fix: Align"), kind: evidence.Feature, want: "feat: Round to cents"},
		"a speed-up":      {files: files{"cog.toml": ""}, kind: evidence.Speed, want: "perf: round to cents"},
		"scopes":          {history: historyOf("fix(web): align|web/a.js", "feat(cart): add|shop/cart.go"), want: "fix(cart): round to cents"},
		"no near scope":   {history: historyOf("fix(web): align|web/a.js", "feat(api): add|api/a.go"), want: "fix: round to cents"},
		"areas":           {history: historyOf("docs: explain|README.md", "store: add|shop/cart.go", "web: align|web/a.js"), want: "store: round to cents"},
		"a new area":      {history: historyOf("api: add|api/a.go", "web: align|web/a.js"), want: "shop: round to cents"},
		"only bots":       {history: historyOf("chore(deps): a"+signed+"||dependabot[bot]", "chore(deps): b"+signed+"||dependabot[bot]", "Add"), want: "Round to cents."},
		"commitlint":      {files: files{"commitlint.config.js": "extends: ['@commitlint/config-conventional']"}, want: "fix: round to cents"},
		"title lint":      {files: files{".github/workflows/pr.yaml": "- uses: amannn/action-semantic-pull-request@v5"}, want: "fix: round to cents"},
		"lint turned off": {files: files{".github/workflows/pr.yaml": "# - uses: amannn/action-semantic-pull-request@v5"}, want: "Round to cents."},
		"a name":          {files: files{"cog.toml": ""}, title: "[Bug]: ListOrders drops a page", want: "fix: ListOrders drops a page"},
		"a person's type": {files: files{"cog.toml": ""}, title: "perf(cart)!: Sum once", want: "perf(cart): sum once"},
		"a closing word":  {files: files{"cog.toml": ""}, title: "#12 again", want: "fix: no. 12 again"},
		"all sign off":    {history: historyOf("Add"+signed, "Mend"+signed), want: "Round to cents.", signOff: true},
		"some sign off":   {history: historyOf("Add"+signed, "Mend"+signed, "Tidy"), want: "Round to cents."},
		"the DCO app":     {files: files{".github/dco.yml": ""}, want: "Round to cents.", signOff: true},
		"GPG is no DCO":   {files: files{"CONTRIBUTING.md": "Use git commit -S."}, want: "Round to cents."},
		"the config wins": {
			files:   files{config.Path: "conventions: {titles: plain, sign_off: false}", "DCO": ""},
			history: historyOf("feat: add a cart", "fix: align"), want: "Round to cents.",
		},
	} {
		rules, err := config.Load(c.files.tree())
		if err != nil {
			t.Fatal(err)
		}
		habits := Learn(rules, c.files.tree(), c.history, git.Author{Name: "bot", Email: "bot@example.test"})
		rec := &evidence.Record{Style: habits.Style([]evidence.FileChange{{Path: "shop/price.go"}})}
		rec.Spec.Kind, rec.Source.Title, rec.Permission.HeldCI = c.kind, c.title, true
		if c.title == "" {
			rec.Source.Title = "Round to cents."
		}
		message := card.CommitMessage(rec)
		if title := card.Title(rec); title != c.want || !strings.HasPrefix(message, c.want+"\n") {
			t.Errorf("%s: got the title %q and the message %q, want %q", name, title, message, c.want)
		}
		for _, message := range []string{message, card.ExamCommitMessage(rec), card.ReleaseCommitMessage(rec)} {
			if strings.HasSuffix(message, "\n\nSigned-off-by: bot <bot@example.test>\n") != c.signOff {
				t.Errorf("%s: want a sign-off: %t, but got %q", name, c.signOff, message)
			}
		}
	}
}

func TestEachFileGetsTheNearestFormatter(t *testing.T) {
	base := files{
		"go.mod": "", "tools/go.mod": "", "tools/.golangci.yml": "formatters: {enable: [gofumpt]}",
		"package.json": `{"devDependencies": {"prettier": "3"}}`, "app/biome.json": "",
		"linted/pyproject.toml": "[tool.ruff]", "py/pyproject.toml": "[tool.ruff.format]", "old/.pre-commit-config.yaml": "- id: black",
		"Cargo.toml": "[workspace.package]\nedition = \"2021\"", "crate/Cargo.toml": "edition.workspace = true",
	}.tree()
	for file, want := range map[string]string{
		"a/b.go": "gofmt in .", "tools/a.go": "gofumpt in tools", "web/a.tsx": "prettier in .", "app/a.ts": "biome in app", "app/a.md": "prettier in .",
		"py/a/b.py": "ruff in py", "old/a.py": "black in old", "crate/src/lib.rs": "rustfmt in .",
		"linted/a.py": "", "a.c": "", "vendor/a/a.go": "", "testdata/a.json": "", "package-lock.json": "",
	} {
		got := ""
		for _, step := range Plan(config.Config{}, base, []string{file}) {
			got += fmt.Sprint(step.Name, " in ", step.Dir)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
	if plan := Plan(config.Config{NoFormat: true}, base, []string{"a.go"}); plan != nil {
		t.Errorf("with formatting turned off, got %v", plan)
	}
}
