// Package python is the Python ecosystem: pip, pytest, ruff and mypy.
//
// Only wheels are downloaded, so no package's build code runs. A project is never built or
// installed: its directories are put on the import path, ahead of its downloaded dependencies
// and the host's packages.
package python

import (
	"embed"
	"fmt"
	"os/exec"
	"path"
	"slices"
	"strings"

	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

// maxProjects is how many projects of one repository get detected checks and downloads.
const maxProjects = 20

//go:embed scripts/*.py
var scripts embed.FS

func script(name string) string {
	text, _ := scripts.ReadFile("scripts/" + name) // it is embedded
	return string(text)
}

// Python is the Python ecosystem of one run.
type Python struct {
	ws *workspace.Workspace

	probed bool
	python *interpreter // nil if the host has none
	index  *index       // nil until something was to be downloaded

	installs map[string]install // by the key of what was asked for
}

// New returns the ecosystem.
func New(ws *workspace.Workspace) *Python {
	return &Python{ws: ws, installs: map[string]install{}}
}

// Detect gives each project its tests, and mypy and ruff where they are configured.
func (p *Python) Detect(tree *git.Tree) (checks []config.Check, gaps []string) {
	all := findProjects(tree)
	if len(all) > maxProjects {
		gaps = append(gaps, fmt.Sprintf("Only %d of %d Python projects were checked. List `checks` in the config to choose.", maxProjects, len(all)))
	}
	untested := !slices.ContainsFunc(all, func(pr project) bool { return len(pr.tests) > 0 })
	for _, pr := range all[:min(len(all), maxProjects)] {
		add := func(name, run, program string) {
			c := config.Check{Name: name, Run: run}
			if pr.dir != "." {
				c.Name, c.Dir = name+" in "+pr.dir, pr.dir
			}
			if _, err := exec.LookPath(program); err == nil {
				checks = append(checks, c)
			} else if gap := fmt.Sprintf("`%s` is called for here, but it is not installed, so it did not run.", program); !slices.Contains(gaps, gap) {
				gaps = append(gaps, gap)
			}
		}
		switch {
		case len(pr.tests) > 0 && pr.manifest == nil && hasOtherLanguage(tree):
			// A stray test must not hold up a repository of another language.
			add("test", pytestCommand(pr, all), "pytest")
		case len(pr.tests) > 0, untested && !hasOtherLanguage(tree): // a change may bring the first test
			add("test", pytestCommand(pr, all), "python3")
		}
		if run := mypyCommand(tree, pr); run != "" {
			add("types", run, "mypy")
		}
		// One ruff covers the folders below it, each by its own config.
		if pr.usesRuff() && !slices.ContainsFunc(all, func(above project) bool { return within(pr.dir, above.dir) && above.usesRuff() }) {
			add("lint", "ruff check --no-fix .", "ruff")
		}
	}
	return checks, gaps
}

func hasOtherLanguage(tree *git.Tree) bool {
	manifests := tree.Named("go.mod", "package.json", "Cargo.toml", "pom.xml")
	return slices.ContainsFunc(manifests, func(file string) bool { return !aside(path.Dir(file)) })
}

func pytestCommand(pr project, all []project) string {
	words := []string{"pytest"}
	switch unusual := slices.ContainsFunc(pr.tests, func(file string) bool { return !isTestName(file) }); {
	case !unusual || pr.manifest.mentions("python_files"):
	case slices.ContainsFunc(pr.tests, isTestName):
		words = append(words, "-o", word("python_files=test_*.py *_test.py tests.py"))
	default:
		words = append(words, "-o", word("python_files=test*.py *_test.py"))
	}
	var others []string
	for _, other := range all[:min(len(all), maxProjects)] {
		if within(other.dir, pr.dir) && len(other.tests) > 0 && !slices.ContainsFunc(others, func(dir string) bool { return within(other.dir, dir) }) {
			others = append(others, other.dir)
			words = append(words, word("--ignore="+strings.TrimPrefix(other.dir, pr.dir+"/")))
		}
	}
	return strings.Join(words, " ")
}

// mypyCommand checks the files that the config names, or else the project's own code.
func mypyCommand(tree *git.Tree, pr project) string {
	settings, ok := pr.manifest.mypySettings()
	if !ok {
		return ""
	}
	if slices.ContainsFunc(settings, func(key string) bool { return key == "files" || key == "packages" || key == "modules" }) {
		return "mypy"
	}
	var targets []string
	for _, dir := range pr.sources[:len(pr.sources)-1] {
		targets = append(targets, path.Base(dir))
	}
	for _, file := range tree.Paths() {
		if dir := path.Dir(file); path.Base(file) == "__init__.py" && dir != "." && path.Dir(dir) == pr.dir && !aside(path.Base(dir)) && !isTestDir(path.Base(dir)) && path.Base(dir)[0] != '-' {
			targets = append(targets, word(path.Base(dir)))
		}
	}
	if len(targets) == 0 {
		return "mypy ."
	}
	return "mypy " + strings.Join(targets, " ")
}

// word quotes text for the shell, if it needs that.
func word(text string) string {
	if strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./=") == "" {
		return text
	}
	return check.Quote(text)
}
