package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/bmatcuk/doublestar/v4"

	"autonom/evidence/spec"
	"autonom/loop"
	"autonom/loop/config"
)

// top is the repository's root.
const top = "../.."

func readFile(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(path.Join(top, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// filesMatching gives the text of each file that the glob covers, by its path from the root.
func filesMatching(t *testing.T, glob string) map[string]string {
	t.Helper()
	names, err := doublestar.Glob(os.DirFS(top), glob)
	if err != nil || len(names) == 0 {
		t.Fatalf("no file matches %s: %v", glob, err)
	}
	files := map[string]string{}
	for _, name := range names {
		files[name] = readFile(t, name)
	}
	return files
}

const manualPages = "{README.md,docs/**/*.md}"

// examples gives the fenced blocks of one language in the whole manual.
func examples(t *testing.T, language string) (blocks []string) {
	t.Helper()
	fenced := regexp.MustCompile("(?ms)^```" + language + "\n(.*?)^```")
	for _, page := range filesMatching(t, manualPages) {
		for _, match := range fenced.FindAllStringSubmatch(page, -1) {
			blocks = append(blocks, match[1])
		}
	}
	if len(blocks) == 0 {
		t.Fatalf("the manual has no example in %s", language)
	}
	return blocks
}

func TestManualsCommandsAreAccepted(t *testing.T) {
	plain := strings.NewReplacer("sudo -u autonom ", "", "docker compose run --rm ", "autonom ")
	for _, script := range examples(t, "sh") {
		acceptedCalls(t, plain.Replace(script))
	}
	inline := regexp.MustCompile("`(autonom [^`]+)`")
	for _, page := range filesMatching(t, manualPages) {
		for _, match := range inline.FindAllStringSubmatch(page, -1) {
			if match[1] != "autonom job" { // the name of the Action's job
				acceptedCalls(t, match[1])
			}
		}
	}
}

func TestManualsConfigsAndSpecsLoad(t *testing.T) {
	for _, text := range examples(t, "yaml") {
		if _, err := config.Load(fstest.MapFS{config.Path: {Data: []byte(text)}}); err != nil {
			t.Errorf("%v in\n%s", err, text)
		}
	}
	for _, text := range examples(t, "autonom") {
		if task := spec.Read("```autonom\n" + text + "```\n"); task.Spec == nil || len(task.Questions) > 0 {
			t.Errorf("%v in\n%s", task.Questions, text)
		}
	}
	for _, text := range examples(t, "yaml prices") {
		file := path.Join(t.TempDir(), "prices.yml")
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := loop.New(t.Context(), loop.Options{DataDir: t.TempDir(), NoBuilder: true, PricesFile: file}); err != nil {
			t.Errorf("%v in\n%s", err, text)
		}
	}
}

func TestGuidesAndDeploymentFilesNameRealVariables(t *testing.T) {
	help := commandsReference()
	for name, text := range filesMatching(t, "{docs/*.md,docs/reference/{operations,limits,security}.md,deploy/{Dockerfile,compose.yml,autonom.service}}") {
		for _, variable := range regexp.MustCompile(`AUTONOM_\w+`).FindAllString(text, -1) {
			if name != "docs/figures.md" && !strings.Contains(help, code(variable)) {
				t.Errorf("%s: no command reads %s", name, variable)
			}
		}
	}
}

func TestManualsLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^:)#]*)(#[^)]*)?\)`)
	for name, page := range filesMatching(t, "{*.md,docs/**/*.md}") {
		for _, match := range link.FindAllStringSubmatch(page, -1) {
			target, anchor := name, match[2]
			if match[1] != "" {
				target = path.Join(path.Dir(name), match[1])
			}
			if _, err := fs.Stat(os.DirFS(top), target); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if anchor != "" && !anchors(readFile(t, target))[anchor] {
				t.Errorf("%s: %s has no heading %s", name, target, anchor)
			}
		}
	}
}

// anchors are the names that GitHub gives to a page's headings.
func anchors(page string) map[string]bool {
	punctuation := regexp.MustCompile(`[^\w -]`)
	names := map[string]bool{}
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(heading[1]), "")
		names["#"+strings.ReplaceAll(words, " ", "-")] = true
	}
	return names
}

func TestGuidesAreShortEnoughToFinish(t *testing.T) {
	const limit = 8000
	words := 0
	for name, page := range filesMatching(t, "docs/*.md") {
		if name != "docs/figures.md" {
			words += len(strings.Fields(page))
		}
	}
	if words >= limit {
		t.Errorf("the guides have %d words, and must stay under %d: move exact rules to docs/reference", words, limit)
	}
}
