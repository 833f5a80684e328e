package node

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/workflow"
)

// maxProbed is how many files of one project are read to see whether they are tests for node --test.
const maxProbed = 50

var (
	placeholder = lazy.Compile(`no test specified|^\s*(echo\b[^&|;]*|true|exit 0|:)?\s*$`)
	// foundByNode matches the files that node --test runs when it is given none.
	foundByNode  = lazy.Compile(`(^|/)(test/.*|test|test-[^/]+|[^/]+[._-]test)\.[cm]?js$`)
	otherTest    = lazy.Compile(`(^|/)(tests|__tests__|spec)/[^/]+\.[cm]?js$|\.spec\.[cm]?js$`)
	usesNodeTest = lazy.Compile(`['"](node:test|(node:)?assert(/strict)?)['"]`)
	eslintConfig = lazy.Compile(`^(eslint\.config\.[cm]?[jt]s|\.eslintrc(\.\w+)?)$`)
	plainPath    = lazy.Compile(`^\w[\w./-]*$`)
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
	ci := workflow.Read(tree)
	for _, p := range all {
		if !aside(p.dir) {
			c, g := n.detect(tree, p, ci)
			checks, gaps = append(checks, c...), append(gaps, g...)
		}
	}
	if len(checks) > 0 && !onHost("node") {
		return nil, []string{"This repository has JavaScript checks, but Node.js is not installed, so they did not run."}
	}
	return checks, gaps
}

func (n *Node) detect(tree *git.Tree, p *project, ci workflow.Hints) (checks []config.Check, gaps []string) {
	m := chooseManager(tree, p.owner, ci).manager
	add := func(name, run string) { checks = append(checks, check.Guess(name, run, p.dir)) }
	missing := func(program, file string) {
		gaps = append(gaps, fmt.Sprintf("`%s` configures `%s`, but that is no direct dependency, so it was no check of its own.", path.Join(p.dir, file), program))
	}
	if p.fields == nil {
		return nil, []string{fmt.Sprintf("`%s` is not valid JSON, so no check was detected for it.", path.Join(p.dir, "package.json"))}
	}

	var linters []scriptStep
	if run := p.testCommand(tree, m, ci); run != "" {
		add("test", run)
		// As checks of their own, they cannot keep the tests from running.
		linters = p.linters(calledScript(strings.Fields(run)))
		n.detected[[2]string{p.dir, run}] = testScript{linters, p.prelude(run)}
	}
	isTSC := func(l scriptStep) bool { return l.Program == "tsc" }
	typeChecks := slices.DeleteFunc(slices.Clone(linters), func(l scriptStep) bool { return !isTSC(l) })
	linters = slices.DeleteFunc(slices.Clone(linters), isTSC)
	if len(typeChecks) == 0 && exists(tree, p.dir, "tsconfig.json") && !p.sharesTypeCheck(tree) {
		typeChecks = p.typeChecks(tree)
		if p.command(tree, m, "typescript", "tsc") == "" {
			missing("tsc", "tsconfig.json")
			typeChecks = nil
		}
	}
	isESLint := func(l scriptStep) bool { return l.Program == "eslint" }
	if file := p.eslintConfig(tree); file != "" && !slices.ContainsFunc(linters, isESLint) {
		// The script knows which files are meant to pass.
		own := slices.DeleteFunc(p.linters("lint"), func(l scriptStep) bool { return !isESLint(l) })
		switch {
		case p.command(tree, m, "eslint", "eslint") == "":
			missing("eslint", file)
		case len(own) > 0:
			linters = slices.Concat(own, linters)
		default:
			linters = slices.Concat([]scriptStep{{"eslint", "eslint ."}}, linters)
		}
	}
	addEach := func(kind string, some []scriptStep) {
		for i, l := range some {
			name, run := kind, m.exec+" "+l.Text
			if i > 0 {
				name = fmt.Sprint(kind, " ", i+1)
			}
			if p.command(tree, m, l.owner(), l.Program) == l.Program {
				run = l.Text
			}
			add(name, run)
		}
	}
	addEach("types", typeChecks)
	addEach("lint", linters)
	return checks, gaps
}

// onlyExtends matches a tsconfig.json that has nothing of its own, and has the file that it extends.
var onlyExtends = lazy.Compile(`^\s*\{\s*"extends"\s*:\s*"([^"]+?)(?:\.json)?"\s*,?\s*\}\s*$`)

// sharesTypeCheck reports whether a member's tsconfig.json only points at its workspace's, whose check then reads the same files.
func (p *project) sharesTypeCheck(tree *git.Tree) bool {
	tsconfig, _ := fs.ReadFile(tree, path.Join(p.dir, "tsconfig.json")) // tsc says if it cannot be read
	m := onlyExtends.FindSubmatch(tsconfig)
	return m != nil && p.owner != p && path.Join(p.dir, string(m[1])) == path.Join(p.owner.dir, "tsconfig")
}

// typeChecks gives the calls of tsc in a usual script for that, which knows the files that are meant to pass, or else a guess.
func (p *project) typeChecks(tree *git.Tree) []scriptStep {
	for _, script := range strings.Fields("typecheck type-check check-types test:types lint:types types lint") {
		own := slices.DeleteFunc(p.linters(script), func(l scriptStep) bool { return l.Program != "tsc" })
		if len(own) > 0 {
			return own
		}
	}
	switch tsconfig, _ := fs.ReadFile(tree, path.Join(p.dir, "tsconfig.json")); { // tsc says if it cannot be read
	case bytes.Contains(tsconfig, []byte(`"references"`)):
		return []scriptStep{{"tsc", "tsc --build"}} // --noEmit would pass over the projects that it refers to
	case bytes.Contains(tsconfig, []byte(`"emitDeclarationOnly"`)):
		return []scriptStep{{"tsc", "tsc --noEmit --emitDeclarationOnly false"}} // Many releases refuse to have both.
	}
	return []scriptStep{{"tsc", "tsc --noEmit"}}
}

// command says how to call a package's program, or is empty if that cannot be had.
func (p *project) command(tree *git.Tree, m *manager, pkg, program string) string {
	switch {
	case p.declares(pkg) || exists(tree, p.owner.dir, "node_modules/.bin", program):
		return m.exec + " " + program
	case onHost(program):
		return program
	}
	return ""
}

func (p *project) hasTestScript() bool { return !placeholder.MatchString(p.scripts["test"]) }

func (p *project) hasTestFiles(tree *git.Tree) bool {
	return slices.ContainsFunc(tree.Paths(), func(file string) bool {
		return check.Within(file, p.dir) && isJavaScript(file) && lang.CaseFile(file)
	})
}

// testsMembers reports whether a workspace's own test check stands for its members'.
func (p *project) testsMembers() bool {
	return p.hasTestScript() || !slices.ContainsFunc(p.members, (*project).hasTestScript)
}

// testsInCI matches a command that runs a script for tests by another name than "test".
var testsInCI = lazy.Compile(`^(npm|pnpm|yarn|bun)( run)? [\w:-]*test[\w:-]*$`)

func (p *project) testCommand(tree *git.Tree, m *manager, ci workflow.Hints) string {
	hinted := calledScript(strings.Fields(ci.Find(p.dir, testsInCI)))
	switch {
	case p.owner != p && p.owner.testsMembers(), len(p.members) > 0 && !p.testsMembers():
		return ""
	case p.hasTestScript():
		return m.test
	case p.owner != p:
		return p.configuredRunner(tree, m)
	case hinted != "test" && p.scripts[hinted] != "":
		return m.program + " run " + hinted
	case p.declares("vitest"):
		return m.exec + " vitest run"
	case p.declares("jest"):
		return m.exec + " jest"
	case p.declares("mocha"):
		return m.exec + " mocha"
	case p.declares("ava"):
		return m.exec + " ava"
	case m == bun && p.hasTestFiles(tree):
		return "bun test"
	}
	return nodeTest(tree, p.dir, nil)
}

// configuredRunner gives the command for a member that has a runner's settings and tests but no script, as under Nx, or "".
func (p *project) configuredRunner(tree *git.Tree, m *manager) string {
	for _, command := range []string{"vitest run", "jest"} {
		runner, _, _ := strings.Cut(command, " ")
		settings, _ := fs.Glob(tree, path.Join(p.dir, runner+".config.*")) // a directory with an odd name has none
		if len(settings) > 0 && p.declares(runner) && p.hasTestFiles(tree) {
			return m.exec + " " + command
		}
	}
	return ""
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
		probed++
		if probed > maxProbed {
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
