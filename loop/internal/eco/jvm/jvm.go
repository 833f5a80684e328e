// Package jvm is the ecosystem of Maven and Gradle. Package generic reads their JUnit reports.
//
// Both learn what they need only as they run. So a check is run once beforehand with the registries in reach, and all
// that it did is thrown away. The files that the proxy kept meanwhile then stand in for the registries.
package jvm

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"path/filepath"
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
	asideDir   = lazy.Compile(`(^|/)(\.[^/]+|src|vendor|third[_-]party|node_modules|testdata|tests?|fixtures|examples?|samples?|docs?|android)(/|$)`)
	makesJars  = lazy.Compile(`\bmvnw? (.* )?(package|verify|install)( |$)`)
	usesGradle = lazy.Compile(`\bgradlew?\b`)
)

func builds(tree *git.Tree) (all []build) {
	files := tree.Named(buildFiles...)
	slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")) })
	for _, file := range files {
		dir := path.Dir(file)
		if asideDir.MatchString(dir) || slices.ContainsFunc(all, func(b build) bool { return check.Within(dir, b.dir) }) {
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
		inv.Env = append(inv.Env, narrowTo(classesOf(inv.Select.Only, inv.Tree.Paths())))
		return func(*report.Result) {}
	}
	return env, nil
}

// provide makes a build ready. Which Maven it needs may stand in a parent that has to be downloaded, so only a rehearsal tells.
func (j *JVM) provide(ctx context.Context, want check.Want, b build) (kit, error) {
	k, err := j.equip(ctx, want.Tree, b, "")
	if err != nil {
		return k, err
	}
	leastMaven, err := j.download(ctx, want, k)
	if err != nil || leastMaven == "" {
		return k, err
	}
	if k, err = j.equip(ctx, want.Tree, b, leastMaven); err == nil {
		_, err = j.download(ctx, want, k)
	}
	return k, err
}

// A kit is a build with the programs that it runs on.
type kit struct {
	build
	javaHome string
	path     []string
	names    []string // for the card
}

var (
	javaRelease = lazy.Compile(`(?:<(?:maven\.compiler\.)?(?:release|source)>|<java\.version>|JavaLanguageVersion\.of\(|jvmToolchain\()(?:1\.)?(\d\d|[5-7])\b`)
	// lastCompilers are the ranges of the JDKs that still compile for the oldest releases.
	lastCompilers = map[string]string{"5": "8", "6": ">=8 <12", "7": ">=8 <20"}
	// profiles may name a release for each JDK.
	profiles       = lazy.Compile(`(?s)<profiles>.*</profiles>`)
	wrapperVersion = lazy.Compile(`gradle-(\d+)\.[\d.]+-`)
)

// compilersFor gives the range of the JDKs that can compile for the release that a build file names, or "".
func compilersFor(buildFile string) string {
	m := javaRelease.FindStringSubmatch(profiles.ReplaceAllString(buildFile, ""))
	if m == nil {
		return ""
	}
	return cmp.Or(lastCompilers[m[1]], ">="+m[1])
}

func (j *JVM) equip(ctx context.Context, tree *git.Tree, b build, leastMaven string) (k kit, err error) {
	need := pin.Read(tree, b.dir, []string{".java-version"}, "java").Numbered()
	need.Versions, _, _ = strings.Cut(strings.TrimPrefix(need.Versions, "1."), ".") // vendors differ in the rest
	for _, name := range buildFiles {
		text, _ := fs.ReadFile(tree, path.Join(b.dir, name)) // each is optional
		if versions := compilersFor(string(text)); versions != "" && need.Versions == "" {
			need = pin.Need{Versions: versions, From: path.Join(b.dir, name)}
		}
	}
	need.Hints = workflow.Read(tree).Versions["java"]
	homes := append(pin.Managed("java"), "/usr/lib/jvm/*/bin", "~/.sdkman/candidates/java/*/bin", "/opt/hostedtoolcache/Java*/*/*/bin")
	java, err := j.pins.Choose(ctx, pin.Tool{Name: "Java", Program: "javac", Beside: []string{"java"}, Homes: homes, Fetch: j.pins.Conda("openjdk"), Bin: "prefix/bin"}, need)
	if err != nil {
		return k, err
	}
	javac, err := filepath.EvalSymlinks(java.File)
	if err != nil {
		return k, err
	}
	k = kit{build: b, javaHome: filepath.Dir(filepath.Dir(javac)), path: java.Path, names: []string{java.String()}}

	tool, need := pin.Tool{Name: "Maven", Program: "mvn", Fetch: j.pins.Conda("maven"), Bin: "prefix/bin"}, pin.Need{}
	if b.program == "gradle" {
		tool = pin.Tool{Name: "Gradle", Program: "gradle", Homes: []string{"~/.sdkman/candidates/gradle/*/bin", "~/.gradle/wrapper/dists/*/*/*/bin"}, Fetch: j.pins.Conda("gradle"), Bin: "prefix/bin"}
		wrapper := path.Join(b.dir, "gradle/wrapper/gradle-wrapper.properties")
		text, _ := fs.ReadFile(tree, wrapper) // it is optional
		if m := wrapperVersion.FindSubmatch(text); m != nil {
			need = pin.Need{Versions: string(m[1]), From: wrapper}
		}
	} else if leastMaven != "" {
		tool.OffPath, tool.Homes = true, append(pin.Managed("maven"), "~/.sdkman/candidates/maven/*/bin")
		need = pin.Need{Versions: "^" + leastMaven, From: path.Join(b.dir, "pom.xml")}
	}
	chosen, err := j.pins.Choose(ctx, tool, need)
	if err != nil {
		return k, err
	}
	k.path, k.names = slices.Concat(k.path, chosen.Path), append(k.names, chosen.String())
	return k, nil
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
