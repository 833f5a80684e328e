// Package jvm is the ecosystem of Maven and Gradle. Package generic reads their JUnit reports.
//
// Both learn what they need only as they run. So a check is run once beforehand with the registries in reach, and all
// that it did is thrown away. The files that the proxy kept meanwhile then stand in for the registries.
package jvm

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/pin"
	"autonom/loop/internal/eco/workflow"
	"autonom/loop/internal/proxy"
	"autonom/loop/internal/workspace"
)

// JVM is the ecosystem of one run.
type JVM struct {
	ws       *workspace.Workspace
	pins     *pin.Chooser
	registry proxy.Registry // it has no name until it is served
}

// New returns the ecosystem.
func New(ws *workspace.Workspace, pins *pin.Chooser) *JVM { return &JVM{ws: ws, pins: pins} }

// A build is the top directory of a project, and the program that builds it.
type build struct {
	dir, program string
	// packaged is set if its modules may need each other's jars: it has several, and its CI makes them.
	packaged bool
}

var (
	buildFiles = []string{"pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"}
	asideDir   = lazy.Compile(`(^|/)(\.[^/]+|src|vendor|third[_-]party|node_modules|testdata|tests?|fixtures|examples?|samples?|playgrounds?|docs?|android)(/|$)`)
	makesJars  = lazy.Compile(`\bmvnw? (.* )?(package|verify|install)( |$)`)
	usesGradle = lazy.Compile(`\bgradlew?\b`)
)

func builds(tree *git.Tree) (all []build) {
	files := tree.Named(buildFiles...)
	slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")) })
	for _, file := range files {
		dir := path.Dir(file)
		isAside := asideDir.MatchString(dir) || check.IsCopied(tree, dir)
		if isAside || slices.ContainsFunc(all, func(b build) bool { return check.Within(dir, b.dir) }) {
			continue
		}
		hasPOM := tree.ObjectID(path.Join(dir, "pom.xml")) != ""
		if hasPOM && workflow.Read(tree).Find(dir, usesGradle) == "" {
			hasModules := slices.ContainsFunc(files, func(other string) bool {
				return path.Dir(other) != dir && check.Within(other, dir) && !asideDir.MatchString(path.Dir(other))
			})
			all = append(all, build{dir, "mvn", hasModules && workflow.Read(tree).Find(dir, makesJars) != ""})
		} else {
			all = append(all, build{dir: dir, program: "gradle"})
		}
	}
	return all
}

// callers are the program and its wrapper.
func (b build) callers() []string { return []string{b.program, b.program + "w"} }

func (b build) test() config.Check {
	if b.packaged {
		return check.Guess("test", "mvn --fail-at-end package", b.dir)
	}
	if b.program == "mvn" {
		return check.Guess("test", "mvn --fail-at-end test", b.dir)
	}
	return check.Guess("test", "gradle --continue test", b.dir)
}

// Detect gives each build its tests.
func (*JVM) Detect(tree *git.Tree) (checks []config.Check, gaps []string) {
	for _, b := range builds(tree) {
		checks = append(checks, b.test())
	}
	return checks, nil
}

// Install chooses the JDK, and has the proxy download what the checks need.
func (j *JVM) Install(ctx context.Context, want check.Want) (env check.Installed, err error) {
	var ready []kit
	for _, b := range builds(want.Tree) {
		k, err := j.provide(ctx, want, b)
		if err == nil {
			ready, env.Tools = append(ready, k), append(env.Tools, k.names...)
			k.noteLeftOut(&env)
		} else if err := want.Excuse(err, &env, b.dir, b.callers()...); err != nil {
			return env, err
		}
	}
	if len(ready) == 0 {
		return env, nil
	}
	env.Key = manifestsKey(want.Tree)
	env.Enter = func(c *workspace.Command) {
		i := slices.IndexFunc(ready, func(k kit) bool { return check.Within(path.Clean(c.Dir), k.dir) })
		j.enter(c, ready[max(i, 0)])
	}
	env.Watch = func(inv *check.Invocation) func(*report.Result) {
		if classes := classesOf(inv.Select.Only, inv.Tree.Paths()); len(classes) > 0 {
			inv.Env = append(inv.Env, narrowTo(classes), onlyTests)
		}
		return func(*report.Result) {}
	}
	return env, nil
}

// maxRehearsals bounds those of one build. Each shows only the first of a chain of modules that cannot be built.
const maxRehearsals = 5

// provide makes a build ready. Which Maven it needs may stand in a parent that has to be downloaded, so only a rehearsal tells.
func (j *JVM) provide(ctx context.Context, want check.Want, b build) (k kit, err error) {
	var learnt lesson
	for range maxRehearsals {
		if k, err = j.equip(ctx, want.Tree, b, learnt); err != nil {
			return k, err
		}
		next, err := j.download(ctx, want, k)
		if err != nil || len(next.LeftOut) == 0 && (next.LeastMaven == "" || next.LeastMaven == learnt.LeastMaven) {
			return k, err
		}
		learnt = lesson{cmp.Or(next.LeastMaven, learnt.LeastMaven), append(learnt.LeftOut, next.LeftOut...)}
	}
	return k, unresolvedFault(k, "")
}

var className = lazy.Compile(`(?:^|[./: ])([A-Z]\w*)(?:\$[\w$]*)?$`)

// classesOf names the classes of tests. It gives none if one of them has no file of its name
// in the repository, such as a library's test that a suite brings in. Maven would not find that.
func classesOf(tests []report.ID, files []string) (classes []string) {
	own := map[string]bool{}
	for _, file := range files {
		own[strings.TrimSuffix(path.Base(file), path.Ext(file))] = true
	}
	for _, id := range report.Suites(tests) {
		m := className.FindStringSubmatch(id.Suite)
		if m == nil || !own[m[1]] {
			return nil
		}
		classes = append(classes, m[1], m[1]+"$*")
	}
	return classes
}
