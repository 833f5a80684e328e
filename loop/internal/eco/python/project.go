package python

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/loop/git"
	"autonom/loop/internal/check"
)

// A project is a directory from which a developer would run pytest.
type project struct {
	dir      string    // "." for the root
	manifest *manifest // nil if no file marks it as a project
	tests    []string  // its test files, without those of the projects inside it
	sources  []string  // where its imports start; the last is dir
}

var (
	markers = []string{"pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", ".pytest.ini", "pytest.toml",
		"requirements.txt", "mypy.ini", ".mypy.ini", "ruff.toml", ".ruff.toml"}
	asideDirs = []string{"node_modules", "vendor", "third_party", "testdata", "fixtures", "site-packages", "venv", "build", "dist",
		"doc", "docs", "example", "examples", "template", "templates"}
	holdsTests = lazy.Compile(`(?m)^\s*(async )?def test`)
)

// aside reports whether dir holds what is not the repository's own running code.
func aside(dir string) bool {
	return dir != "." && slices.ContainsFunc(strings.Split(dir, "/"), func(name string) bool {
		return name[0] == '.' || slices.Contains(asideDirs, name) || strings.ContainsAny(name, "{:\n")
	})
}

func isTestDir(name string) bool { return name == "tests" || name == "test" || name == "testing" }

func isTestName(file string) bool {
	return strings.HasPrefix(path.Base(file), "test_") && path.Ext(file) == ".py" || strings.HasSuffix(file, "_test.py")
}

// within reports whether name lies below dir.
func within(name, dir string) bool {
	return name != dir && (dir == "." || strings.HasPrefix(name, dir+"/"))
}

// findProjects lists a tree's projects, shallowest first.
func findProjects(tree *git.Tree) []project {
	has, hasCode := map[string]bool{}, map[string]bool{}
	var code []string
	lastDir, isOwn := "", false
	for _, file := range tree.Paths() {
		source := path.Ext(file) == ".py"
		if !source && !slices.Contains(markers, path.Base(file)) {
			continue
		}
		dir := path.Dir(file)
		if dir != lastDir {
			lastDir, isOwn = dir, !aside(dir) && !check.IsCopied(tree, dir)
		}
		if isOwn {
			has[file] = true
			if source {
				code = append(code, file)
				for ; !hasCode[dir]; dir = path.Dir(dir) {
					hasCode[dir] = true
				}
			}
		}
	}
	found := map[string]*project{}
	for dir := range hasCode {
		marked := slices.ContainsFunc(markers, func(name string) bool { return has[path.Join(dir, name)] })
		inside := dir != "." && (has[dir+"/__init__.py"] && !has[dir+"/pyproject.toml"] || slices.ContainsFunc(strings.Split(dir, "/"), isTestDir))
		if marked && !inside || dir == "." && has["conftest.py"] {
			found[dir] = &project{dir: dir, manifest: manifestIn(tree, dir)}
		}
	}

	tests, sameName := testFiles(tree, code), map[string]int{}
	for _, file := range tests {
		sameName[path.Base(file)]++
	}
	for _, file := range tests {
		dir := path.Dir(file)
		for dir != "." && (found[dir] == nil || found[dir].manifest == nil) {
			dir = path.Dir(dir)
		}
		if found[dir] == nil || found[dir].manifest == nil {
			dir = home(file, has, sameName[path.Base(file)] > 1)
		}
		found[dir] = cmp.Or(found[dir], &project{dir: dir})
		found[dir].tests = append(found[dir].tests, file)
	}
	if len(found) == 0 && len(code) > 0 && !hasOtherLanguage(tree) {
		found["."] = &project{dir: "."}
	}

	var all []project
	for _, dir := range slices.Sorted(maps.Keys(found)) {
		pr := found[dir]
		for _, name := range []string{"src", "lib"} {
			if source := path.Join(dir, name); hasCode[source] && !has[source+"/__init__.py"] {
				pr.sources = append(pr.sources, source)
			}
		}
		pr.sources = append(pr.sources, dir)
		all = append(all, *pr)
	}
	depth := func(pr project) int { return strings.Count(path.Join(pr.dir, "x"), "/") }
	slices.SortStableFunc(all, func(a, b project) int { return cmp.Compare(depth(a), depth(b)) })
	return all
}

// testFiles picks those with pytest's usual names, and those that unittest would find and that hold tests.
// Where there is none of the usual, any file in a folder of tests may hold some.
func testFiles(tree *git.Tree, code []string) []string {
	hasUsual := slices.ContainsFunc(code, isTestName)
	return slices.DeleteFunc(slices.Clone(code), func(file string) bool {
		if isTestName(file) {
			return false
		}
		likely := strings.HasPrefix(path.Base(file), "test") || isTestDir(path.Base(path.Dir(file)))
		if !likely || hasUsual && path.Base(file) != "tests.py" {
			return true
		}
		text, _ := fs.ReadFile(tree, file) // an unreadable file is no test
		return !holdsTests.Match(text) || hasUsual && lang.OnlyLooksLikeTests(file, text)
	})
}

// home guesses the project of a test that no manifest claims: the directory above its folder
// of tests and its package. Tests beside their code run from the root, unless their names clash.
func home(file string, has map[string]bool, clashes bool) string {
	dir := path.Dir(file)
	names := strings.Split(dir, "/")
	if i := slices.IndexFunc(names, isTestDir); i >= 0 {
		dir = path.Clean(path.Join(names[:i]...))
	} else if !clashes && !has[path.Join(dir, "__init__.py")] {
		return "."
	}
	for dir != "." && (has[dir+"/__init__.py"] || path.Base(dir) == "src") {
		dir = path.Dir(dir)
	}
	return dir
}

// importPath lists the directories that code in a project imports from: its own, then the other projects'.
func importPath(own project, all []project) []string {
	dirs := slices.Clone(own.sources)
	for _, other := range all {
		if other.dir != own.dir && (other.dir == "." || other.manifest.name() != "") {
			dirs = append(dirs, other.sources...)
		}
	}
	if !slices.Contains(dirs, ".") {
		dirs = append(dirs, ".")
	}
	return dirs
}
