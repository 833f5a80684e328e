package python

// This file finds a project's checks.

import (
	"fmt"
	"os/exec"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lazy"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/workflow"
)

// ownRunner matches the ways in which Django's projects start their tests, which pytest cannot stand in for.
var (
	ownRunner  = lazy.Compile(`^(?:(?:uv|poetry) run )?(?:python3?(?: -W ?\w+)?|coverage run) ((?:[\w./]*manage\.py|-m django) test\b[^$]*|[\w./]*runtests\.py)$`)
	usesPytest = lazy.Compile(`\bpytest\b`)
)

// Detect gives each project its tests, and mypy and ruff where they are configured.
func (p *Python) Detect(tree *git.Tree) (checks []config.Check, gaps []string) {
	all := findProjects(tree)
	if len(all) == 0 {
		return nil, nil
	}
	ci := workflow.Read(tree)
	untested := !slices.ContainsFunc(all, func(pr project) bool { return len(pr.tests) > 0 })
	for _, pr := range all {
		add := func(name, run, program string) {
			_, err := exec.LookPath(program)
			gap := fmt.Sprintf("`%s` is called for here, but it is not installed, so it did not run.", program)
			if err == nil || gets(tree, pr, ci, program) || program == "ruff" && hookedRuff(tree, pr, ci) != "" {
				checks = append(checks, check.Guess(name, run, pr.dir))
			} else if !slices.Contains(gaps, gap) {
				gaps = append(gaps, gap)
			}
		}
		hinted := ownRunner.FindStringSubmatch(ci.Find(pr.dir, ownRunner))
		switch {
		case hinted != nil && ci.Find(pr.dir, usesPytest) == "":
			add("test", "python "+hinted[1], "python3")
		case unittestCommand(pr, ci) != "":
			add("test", unittestCommand(pr, ci), "python3")
		case len(pr.tests) > 0 && tree.ObjectID(path.Join(pr.dir, "manage.py")) != "" && !pr.manifest.mentions("pytest"):
			add("test", "python manage.py test", "python3")
		case len(pr.tests) > 0, untested && !hasOtherLanguage(tree): // a change may bring the first test
			add("test", pytestCommand(tree, pr, all), "python3")
		}
		if run := doctestCommand(tree, pr, ci); run != "" {
			add("doctest", run, "python3")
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

// discovers matches a run of all of unittest's tests, and has the folder that it starts in.
var discovers = lazy.Compile(`(?m)-m unittest discover(?: -v)?(?:(?: -s)? (?:\{toxinidir\}/)?(\w[\w/]*))?(?: -v)?\s*$`)

// unittestCommand gives the command of a project whose CI or tox has unittest find the tests, and that knows nothing of pytest, or "".
// pytest would collect what such a project never meant as tests.
func unittestCommand(pr project, ci workflow.Hints) string {
	if pr.manifest == nil || pr.manifest.mentions("pytest") || ci.Find(pr.dir, usesPytest) != "" {
		return ""
	}
	m := discovers.FindStringSubmatch(ci.Find(pr.dir, discovers) + "\n" + toxSection.FindString(pr.manifest.files["tox.ini"]))
	if m == nil {
		return ""
	}
	return strings.TrimSpace("python -m unittest discover " + m[1])
}

func hasOtherLanguage(tree *git.Tree) bool {
	manifests := tree.Named("go.mod", "package.json", "Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts", "CMakeLists.txt")
	files := map[string]int{}
	for _, file := range tree.Paths() {
		files[path.Ext(file)]++
	}
	if files[".c"] > 0 && tree.ObjectID("Makefile") != "" || files[".c"] > files[".py"] {
		return true
	}
	return slices.ContainsFunc(manifests, func(file string) bool { return !aside(path.Dir(file)) })
}

// benchmarkDirs lists a project's folders of benchmarks that have a conftest.py of their own. It would keep pytest
// from starting without their plugin. There are none if the config says where the tests are, or if one of them holds a test.
func benchmarkDirs(tree *git.Tree, pr project) []string {
	return slices.DeleteFunc([]string{"bench", "benchmark", "benchmarks", "benchmarking"}, func(name string) bool {
		dir := path.Join(pr.dir, name)
		hasTests := slices.ContainsFunc(pr.tests, func(file string) bool { return within(file, dir) })
		return tree.ObjectID(dir+"/conftest.py") == "" || hasTests || pr.manifest.mentions("testpaths")
	})
}

func pytestCommand(tree *git.Tree, pr project, all []project) string {
	words := []string{"pytest"}
	switch unusual := slices.ContainsFunc(pr.tests, func(file string) bool { return !isTestName(file) }); {
	case !unusual || pr.manifest.mentions("python_files"):
	case slices.ContainsFunc(pr.tests, isTestName):
		words = append(words, "-o", word("python_files=test_*.py *_test.py tests.py"))
	default:
		words = append(words, "-o", word("python_files=test*.py *_test.py"))
	}
	for _, dir := range benchmarkDirs(tree, pr) {
		words = append(words, "--ignore="+dir)
	}
	var others []string
	for _, other := range all {
		if within(other.dir, pr.dir) && len(other.tests) > 0 && !slices.ContainsFunc(others, func(dir string) bool { return within(other.dir, dir) }) {
			others = append(others, other.dir)
			words = append(words, word("--ignore="+strings.TrimPrefix(other.dir, pr.dir+"/")))
		}
	}
	return strings.Join(words, " ")
}

// ownCode lists the folders of a project's own code, as words of a command.
func ownCode(tree *git.Tree, pr project) (folders []string) {
	for _, dir := range pr.sources[:len(pr.sources)-1] {
		folders = append(folders, path.Base(dir))
	}
	for _, file := range tree.Named("__init__.py") {
		dir := path.Dir(file)
		name := path.Base(dir)
		isPackage := dir != "." && path.Dir(dir) == pr.dir
		if isPackage && !aside(name) && !isTestDir(name) && name[0] != '-' {
			folders = append(folders, word(name))
		}
	}
	return folders
}

var runsDoctests = lazy.Compile(`\bpytest .*--doctest-modules`)

// doctestCommand runs the examples in a project's own code if its CI or tox does, and is otherwise "".
// It is a check apart, since pytest would import every script of the repository if the tests' command had that option.
func doctestCommand(tree *git.Tree, pr project, ci workflow.Hints) string {
	inTox := pr.manifest != nil && runsDoctests.MatchString(toxSection.FindString(pr.manifest.files["tox.ini"]))
	if !inTox && ci.Find(pr.dir, runsDoctests) == "" {
		return ""
	}
	targets := ownCode(tree, pr)
	if module := pr.manifest.name() + ".py"; tree.ObjectID(path.Join(pr.dir, module)) != "" {
		targets = append(targets, "./"+module)
	}
	if len(targets) == 0 {
		return ""
	}
	return "pytest --doctest-modules --doctest-ignore-import-errors -o python_files= " + strings.Join(targets, " ")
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
	targets := ownCode(tree, pr)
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
