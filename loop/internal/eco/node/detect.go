package node

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
)

// maxProbed is how many files of one project are read to see whether they are tests for node --test.
const maxProbed = 50

var (
	placeholder = regexp.MustCompile(`no test specified|^\s*(echo\b[^&|;]*|true|exit 0|:)?\s*$`)
	// delegates matches a script that has another package manager than npm call the workspaces' own.
	delegates = regexp.MustCompile(`\b(pnpm|yarn)\b.*\s(-r|--recursive|--filter|workspaces)\b`)
	// foundByNode matches the files that node --test runs when it is given none.
	foundByNode  = regexp.MustCompile(`(^|/)(test/.*|test|test-[^/]+|[^/]+[._-]test)\.[cm]?js$`)
	otherTest    = regexp.MustCompile(`(^|/)(tests|__tests__|spec)/[^/]+\.[cm]?js$|\.spec\.[cm]?js$`)
	usesNodeTest = regexp.MustCompile(`['"](node:test|(node:)?assert(/strict)?)['"]`)
	eslintConfig = regexp.MustCompile(`^(eslint\.config\.[cm]?[jt]s|\.eslintrc(\.\w+)?)$`)
	plainPath    = regexp.MustCompile(`^\w[\w./-]*$`)
)

// Detect gives each project its tests, and tsc and ESLint where they are configured.
func (n *Node) Detect(tree *git.Tree) (checks []config.Check, gaps []string) {
	all := projects(tree)
	if len(all) == 0 || all[0].dir != "." {
		// Tests need no package.json.
		var dirs []string
		for _, p := range all {
			dirs = append(dirs, p.dir+"/")
		}
		if run := nodeTest(tree, ".", dirs); run != "" {
			checks = append(checks, config.Check{Name: "test", Run: run})
		}
	}
	count := 0
	for _, p := range all {
		if aside(p.dir) {
			continue
		}
		c, g := n.detect(tree, p)
		if len(c) > 0 {
			count++
		}
		if count <= maxProjects {
			checks, gaps = append(checks, c...), append(gaps, g...)
		}
	}
	if count > maxProjects {
		gaps = append(gaps, fmt.Sprintf("Only %d of %d JavaScript projects were checked. List `checks` in the config to choose.", maxProjects, count))
	}
	if len(checks) > 0 && !onHost("node") {
		return nil, []string{"This repository has JavaScript checks, but Node.js is not installed, so they did not run."}
	}
	return checks, gaps
}

func (n *Node) detect(tree *git.Tree, p *project) (checks []config.Check, gaps []string) {
	add := func(name, run string) {
		c := config.Check{Name: name, Run: run}
		if p.dir != "." {
			c.Name, c.Dir = name+" in "+p.dir, p.dir
		}
		checks = append(checks, c)
	}
	missing := func(program, file string) {
		gaps = append(gaps, fmt.Sprintf("`%s` configures `%s`, but that is neither a dependency nor installed, so it did not run.", path.Join(p.dir, file), program))
	}
	if p.fields == nil {
		return nil, []string{fmt.Sprintf("`%s` is not valid JSON, so no check was detected for it.", path.Join(p.dir, "package.json"))}
	}

	var linters []linter
	if run := p.testCommand(tree); run != "" {
		add("test", run)
		if run == "npm test" {
			// As checks of their own, they cannot keep the tests from running.
			linters = p.linters("test", map[string]bool{})
			n.linters[[2]string{p.dir, run}] = linters
		}
	}
	if tsconfig, err := fs.ReadFile(tree, path.Join(p.dir, "tsconfig.json")); err == nil {
		switch tsc := p.command(tree, "typescript", "tsc"); {
		case tsc == "":
			missing("tsc", "tsconfig.json")
		case bytes.Contains(tsconfig, []byte(`"references"`)):
			add("types", tsc+" --build") // --noEmit would pass over the projects that it refers to
		default:
			add("types", tsc+" --noEmit")
		}
	}
	isESLint := func(l linter) bool { return l.Program == "eslint" }
	if file := p.eslintConfig(tree); file != "" && !slices.ContainsFunc(linters, isESLint) {
		// The script knows which files are meant to pass.
		own := slices.DeleteFunc(p.linters("lint", map[string]bool{}), func(l linter) bool { return !isESLint(l) })
		switch {
		case p.command(tree, "eslint", "eslint") == "":
			missing("eslint", file)
		case len(own) > 0:
			linters = slices.Concat(own, linters)
		default:
			linters = slices.Concat([]linter{{"eslint", "eslint ."}}, linters)
		}
	}
	for i, l := range linters {
		name, run := "lint", "npx "+l.Text
		if i > 0 {
			name = fmt.Sprint("lint ", i+1)
		}
		if p.command(tree, l.Program, l.Program) == l.Program {
			run = l.Text
		}
		add(name, run)
	}
	return checks, gaps
}

// command says how to call a package's program, or is empty if that cannot be had.
func (p *project) command(tree *git.Tree, pkg, program string) string {
	switch {
	case p.declares(pkg) || exists(tree, p.owner.dir, "node_modules/.bin", program):
		return "npx " + program
	case onHost(program):
		return program
	}
	return ""
}

func (p *project) hasTestScript() bool { return !placeholder.MatchString(p.scripts["test"]) }

// testsMembers reports whether a workspace's own test check stands for its members'.
func (p *project) testsMembers() bool {
	if p.hasTestScript() {
		return !delegates.MatchString(p.scripts["test"])
	}
	return !slices.ContainsFunc(p.members, (*project).hasTestScript)
}

func (p *project) testCommand(tree *git.Tree) string {
	switch {
	case p.owner != p && (p.owner.testsMembers() || !p.hasTestScript()), len(p.members) > 0 && !p.testsMembers():
		return ""
	case p.hasTestScript():
		return "npm test"
	case p.declares("vitest"):
		return "npx vitest run"
	case p.declares("jest"):
		return "npx jest"
	case p.declares("mocha"):
		return "npx mocha"
	}
	return nodeTest(tree, p.dir, nil)
}

// nodeTest is the command that runs the node:test files under dir, or empty if there are none but under others.
func nodeTest(tree *git.Tree, dir string, others []string) string {
	var patterns []string
	probed := 0
	for _, file := range tree.Paths() {
		if !strings.HasSuffix(file, "js") || !strings.Contains(file, "test") && !strings.Contains(file, "spec") {
			continue // the patterns are slow to say so
		}
		rel, inside := strings.CutPrefix(file, dir+"/")
		found := foundByNode.MatchString(rel)
		if !inside && dir != "." || !found && !otherTest.MatchString(rel) || foreignDir.MatchString(rel) ||
			slices.ContainsFunc(others, func(other string) bool { return strings.HasPrefix(file, other) }) {
			continue
		}
		if probed++; probed > maxProbed {
			break
		}
		if data, _ := fs.ReadFile(tree, file); found && usesNodeTest.Match(data) {
			return "node --test"
		} else if bytes.Contains(data, []byte("node:test")) {
			folder := path.Dir(rel)
			if folder != "." && !plainPath.MatchString(folder) {
				folder = check.Quote("./" + folder)
			}
			suffix := path.Ext(rel)
			if strings.HasSuffix(rel, ".spec"+suffix) {
				suffix = ".spec" + suffix
			}
			patterns = append(patterns, folder+"/*"+suffix)
		}
	}
	if len(patterns) == 0 {
		return ""
	}
	slices.Sort(patterns)
	return "node --test " + strings.Join(slices.Compact(patterns), " ")
}

// eslintConfig names the file in the project's own directory that configures ESLint, if one does.
func (p *project) eslintConfig(tree *git.Tree) string {
	entries, _ := fs.ReadDir(tree, p.dir) // it holds the package.json
	for _, entry := range entries {
		if eslintConfig.MatchString(entry.Name()) {
			return entry.Name()
		}
	}
	if p.fields["eslintConfig"] != nil {
		return "package.json"
	}
	return ""
}
