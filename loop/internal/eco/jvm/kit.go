package jvm

// This file chooses the JDKs, and the release of Maven or Gradle.

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"autonom/evidence/lazy"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/pin"
	"autonom/loop/internal/eco/workflow"
)

// maxToolchains bounds the JDKs that one build gets besides the one that it runs on.
const maxToolchains = 3

// A kit is a build with the programs that it runs on.
type kit struct {
	build
	javaHome string
	// toolchains are the homes of the JDKs that Gradle's build files ask for.
	toolchains []string
	path       []string
	names      []string // for the card
	// leftOut are the folders of the modules that cannot be built.
	leftOut []string
}

var (
	javaRelease = lazy.Compile(`(?:<(?:maven\.compiler\.)?(?:release|source)>|<java\.version>|sourceCompatibility *=? *(?:JavaVersion\.VERSION_|["'])?)(?:1[._])?(\d\d|[5-7])\b`)
	toolchain   = lazy.Compile(`(?m)^[^/*\n]*(?:JavaLanguageVersion\.of|jvmToolchain)\(["']?(\d+)["']?\)`)
	// lastCompilers are the ranges of the JDKs that still compile for the oldest releases.
	lastCompilers = map[string]string{"5": "8", "6": ">=8 <12", "7": ">=8 <20"}
	// gradleHosts are the ranges of the JDKs on which each major version of Gradle runs.
	gradleHosts = map[string]string{"5": ">=8 <12", "6": ">=8 <14", "7": ">=8 <18", "8": ">=8 <24", "9": ">=17"}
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

// gradleNeed reads the major version that a build's wrapper names, if it has one.
func gradleNeed(tree fs.FS, b build) pin.Need {
	wrapper := path.Join(b.dir, "gradle/wrapper/gradle-wrapper.properties")
	text, _ := fs.ReadFile(tree, wrapper) // it is optional
	m := wrapperVersion.FindSubmatch(text)
	if m == nil || b.program != "gradle" {
		return pin.Need{}
	}
	return pin.Need{Versions: string(m[1]), From: wrapper}
}

// toolchainNeeds lists the exact JDKs that Gradle is to compile or test with.
func toolchainNeeds(tree *git.Tree, b build) (needs []pin.Need) {
	for _, file := range tree.Paths() {
		isScript := strings.HasSuffix(file, ".gradle") || strings.HasSuffix(file, ".gradle.kts")
		if !isScript || b.program != "gradle" || !check.Within(file, b.dir) {
			continue
		}
		text, _ := fs.ReadFile(tree, file) // Gradle says if it cannot be read.
		for _, m := range toolchain.FindAllStringSubmatch(string(text), -1) {
			if !slices.ContainsFunc(needs, func(n pin.Need) bool { return n.Versions == m[1] }) {
				needs = append(needs, pin.Need{Versions: m[1], From: file})
			}
		}
	}
	return needs[:min(len(needs), maxToolchains)]
}

// javaNeed says which JDK a build runs on: the pinned one, or else one that suits both its release of Java and its Gradle.
func javaNeed(tree fs.FS, b build, toolchains []pin.Need) pin.Need {
	need := pin.Read(tree, b.dir, []string{".java-version"}, "java").Numbered()
	need.Versions, _, _ = strings.Cut(strings.TrimPrefix(need.Versions, "1."), ".") // vendors differ in the rest
	if need.Versions != "" {
		return need
	}
	for _, name := range buildFiles {
		text, _ := fs.ReadFile(tree, path.Join(b.dir, name)) // each is optional
		if versions := compilersFor(string(text)); versions != "" && need.Versions == "" && len(toolchains) == 0 {
			need = pin.Need{Versions: versions, From: path.Join(b.dir, name)}
		}
	}
	gradle := gradleNeed(tree, b)
	need.Versions, need.From = strings.TrimSpace(need.Versions+" "+gradleHosts[gradle.Versions]), cmp.Or(need.From, gradle.From)
	for _, version := range workflow.Read(tree).Versions["java"] {
		need.Hints = append(need.Hints, strings.TrimPrefix(version, "1."))
	}
	return need
}

// jdk chooses one, and gives its home too. One that CI names is worth fetching, since each release breaks some libraries and locales.
func (j *JVM) jdk(ctx context.Context, need pin.Need) (java pin.Chosen, home string, err error) {
	java, err = j.pins.Choose(ctx, pin.Tool{
		Name: "Java", Program: "javac", Beside: []string{"java"}, Cheap: true,
		Homes: append(pin.Managed("java"), "/usr/lib/jvm/*/bin", "~/.sdkman/candidates/java/*/bin", "/opt/hostedtoolcache/Java*/*/*/bin"),
		Fetch: j.pins.Conda("openjdk"), Bin: "prefix/bin", Ask: `javac -version 2>&1 | sed -n 's/_/./; s/^javac \(1[.]\)\{0,1\}//p'`,
	}, need)
	if err != nil {
		return java, "", err
	}
	javac, err := filepath.EvalSymlinks(java.File)
	return java, filepath.Dir(filepath.Dir(javac)), err
}

func (j *JVM) equip(ctx context.Context, tree *git.Tree, b build, learnt lesson) (k kit, err error) {
	toolchains := toolchainNeeds(tree, b)
	java, home, err := j.jdk(ctx, javaNeed(tree, b, toolchains))
	if err != nil {
		return k, err
	}
	k = kit{build: b, javaHome: home, path: java.Path, names: []string{java.String()}, leftOut: learnt.LeftOut}
	for _, need := range toolchains {
		other, home, err := j.jdk(ctx, need)
		// The tests may not need this one. If they do, Gradle names it.
		if _, lacking := errors.AsType[*check.Fault](err); lacking {
			continue
		} else if err != nil {
			return k, err
		}
		k.toolchains, k.names = append(k.toolchains, home), append(k.names, other.String())
	}

	tool, need := pin.Tool{Name: "Maven", Program: "mvn", Fetch: j.pins.Conda("maven"), Bin: "prefix/bin"}, gradleNeed(tree, b)
	if b.program == "gradle" {
		tool = pin.Tool{Name: "Gradle", Program: "gradle", Fetch: j.pins.Conda("gradle"), Bin: "prefix/bin"}
		tool.Homes = []string{"~/.sdkman/candidates/gradle/*/bin", "~/.gradle/wrapper/dists/*/*/*/bin"}
	} else if learnt.LeastMaven != "" {
		tool.OffPath, tool.Homes = true, append(pin.Managed("maven"), "~/.sdkman/candidates/maven/*/bin")
		need = pin.Need{Versions: "^" + learnt.LeastMaven, From: path.Join(b.dir, "pom.xml")}
	}
	chosen, err := j.pins.Choose(ctx, tool, need)
	if err != nil {
		return k, err
	}
	k.path, k.names = slices.Concat(k.path, chosen.Path), append(k.names, chosen.String())
	return k, nil
}
