package jvm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

// rehearsalTime bounds the run of a check that downloads what it needs.
const rehearsalTime = 15 * time.Minute

// These lead every repository that a build names to $AUTONOM_MAVEN.
const (
	mavenSettings = `<settings><localRepository>${env.AUTONOM_CACHE}/maven</localRepository>
<mirrors><mirror><id>autonom</id><mirrorOf>*</mirrorOf><url>${env.AUTONOM_MAVEN}</url></mirror></mirrors></settings>`
	gradleSettings = `def redirect = { repositories ->
  repositories.withType(MavenArtifactRepository).all { repository ->
    if (repository.url?.scheme != 'file') {
      repository.url = System.getenv('AUTONOM_MAVEN')
      repository.allowInsecureProtocol = true
    }
  }
}
beforeSettings { settings ->
  settings.pluginManagement.repositories.gradlePluginPortal()
  [settings.pluginManagement, settings.buildscript, settings.dependencyResolutionManagement].each { redirect(it.repositories) }
}
allprojects { project -> [project, project.buildscript].each { redirect(it.repositories) } }
`
	// gradleNarrowing runs only $AUTONOM_CLASSES. A task that has none of them is skipped, but not in a rehearsal: it has its own needs.
	gradleNarrowing = `def classes = (System.getenv('AUTONOM_CLASSES') ?: '').tokenize(',')
def isRehearsal = System.getenv('AUTONOM_REHEARSAL') != null
def isWanted = { file -> classes.contains(file.name.split(/[$.]/)[0]) }
def hasWanted = { task -> task.candidateClassFiles.any(isWanted) }
allprojects { project ->
  project.tasks.withType(Test).matching { classes }.configureEach { test ->
    test.onlyIf { task -> isRehearsal || hasWanted.call(task) }
    test.doFirst { task ->
      if (hasWanted.call(task)) {
        task.exclude { file -> !file.directory && !isWanted.call(file) }
      }
    }
  }
}
`
	shimStart = "#!/bin/sh\nset -f\nPATH=$(printf %s \"$PATH\" | sed \"s|${0%/*}:||g\")\n"
	// Maven's own process is short, so thorough compiling of it does not pay. Long chains of calls overflow javac's usual stack.
	mavenShim = shimStart + `MAVEN_OPTS="-Xss16m -XX:TieredStopAtLevel=1 $MAVEN_OPTS" exec mvn --batch-mode --no-transfer-progress --settings "${0%/bin/*}/maven.xml" \
	${AUTONOM_CLASSES:+-Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false "-Dtest=$AUTONOM_CLASSES"} \
	${AUTONOM_REHEARSAL:+-Dmaven.test.failure.ignore=true} ${AUTONOM_LEFT_OUT:+--projects "$AUTONOM_LEFT_OUT"} $AUTONOM_SKIPS "$@"`
	gradleShim = shimStart + `exec gradle --no-daemon --no-build-cache --console=plain --init-script "${0%/bin/*}/init.gradle" \
	${AUTONOM_JDKS:+"-Porg.gradle.java.installations.paths=$AUTONOM_JDKS" "-Dorg.gradle.java.installations.paths=$AUTONOM_JDKS"} "$@"`
)

// wrapper matches a call of mvnw or gradlew. They would download their program, so the one that was chosen stands in.
var wrapper = lazy.Compile(`(?m)((?:^|[;&|(])\s*(?:\w+=\S* +)*)(?:(?:ba)?sh +(?:\.\.?/)*|(?:\.\.?/)+)(mvn|gradle)w\b`)

func (j *JVM) enter(c *workspace.Command, k kit) {
	c.Shell = wrapper.ReplaceAllString(c.Shell, "$1$2")
	repository := "file://" + j.ws.Seen(workspace.Kept(j.registry))
	if c.Stage == workspace.Install || c.Registries {
		repository = workspace.RegistryURL(j.registry.Name)
	}
	c.Path = slices.Concat(k.path, c.Path)
	c.Default("JAVA_HOME="+k.javaHome, "AUTONOM_MAVEN="+repository, "AUTONOM_CACHE="+workspace.Cache, "GRADLE_USER_HOME="+workspace.Cache+"/gradle")
	c.Default("AUTONOM_JDKS="+strings.Join(k.toolchains, ","), "AUTONOM_LEFT_OUT="+k.exclusions())
	for name, content := range map[string]string{"bin/mvn": mavenShim, "maven.xml": mavenSettings, "bin/gradle": gradleShim, "init.gradle": gradleSettings + gradleNarrowing} {
		c.Offer(name, content)
	}
}

// onlyTests is the setting under which Maven passes over the usual plugins that lint or document. A run of chosen tests needs none of them.
const onlyTests = "AUTONOM_SKIPS=-Dcheckstyle.skip -Drat.skip -Dpmd.skip -Dcpd.skip -Dspotbugs.skip -Dspotless.check.skip " +
	"-Danimal.sniffer.skip -Dforbiddenapis.skip -Djapicmp.skip -Drevapi.skip -Dmaven.javadoc.skip -Dcyclonedx.skip -Dspdx.skip"

// narrowTo gives the setting under which a build runs only these classes of tests, if there are any.
func narrowTo(classes []string) string { return "AUTONOM_CLASSES=" + strings.Join(classes, ",") }

func manifestsKey(tree *git.Tree) (key string) {
	for _, file := range tree.Named(append(buildFiles[:len(buildFiles):len(buildFiles)], "libs.versions.toml", "gradle.properties", "gradle.lockfile", "extensions.xml")...) {
		key = workspace.Key(key, file, tree.ObjectID(file))
	}
	return key
}

// oneTestEach maps each module to one of its test classes, which is enough for the build to ask for its runner.
func oneTestEach(tree *git.Tree) map[string]string {
	classes := map[string]string{}
	for _, file := range tree.Paths() {
		module, _, isTest := strings.Cut(file, "src/test/")
		if !isTest || classes[module] != "" || !lang.CaseFile(file) {
			continue
		}
		if text, _ := tree.ReadFile(file); lang.Of(file).DeclaresTests(text) && !strings.Contains(string(text), "abstract class") {
			classes[module] = strings.TrimSuffix(path.Base(file), path.Ext(file))
		}
	}
	return classes
}

var (
	unresolved  = lazy.Compile(`Could not resolve (dependencies|all \w+ for)|dependencies could not be resolved|Non-resolvable|Plugin \[id: .* was not found`)
	mavenTooOld = lazy.Compile(`(?:is not in the allowed range \[?|requires Maven version )(3\.[\d.]*\d|4[\d.]*\d)`)
	uncompiled  = lazy.Compile(`COMPILATION ERROR|Compilation (failed|error)`)
	// errUnfinished keeps a rehearsal from being noted, since it did not get as far as the tests.
	errUnfinished = errors.New("the build ended early")
)

// A lesson is what a rehearsal showed to be wrong with a kit.
type lesson struct {
	// LeastMaven is the version that the build asks for, if it refuses this one.
	LeastMaven string
	// LeftOut are the folders of the modules that cannot be built.
	LeftOut []string
}

// download rehearses the checks that call the build, unless that was done for the same build files.
func (j *JVM) download(ctx context.Context, want check.Want, k kit) (lesson, error) {
	if err := j.serve(ctx, k); err != nil {
		return lesson{}, err
	}
	checks := want.Calling(k.dir, k.callers()...)
	if len(checks) == 0 {
		checks = append(checks, k.test())
	}
	classes := oneTestEach(want.Tree)
	for _, c := range checks {
		kind := fmt.Sprint(k.names, k.leftOut, want.Detected, slices.Sorted(maps.Keys(classes)))
		key := workspace.Key(manifestsKey(want.Tree), workspace.Kept(j.registry), kind, c.Run, c.Dir)
		command := workspace.Command{Stage: workspace.Install, Shell: c.Run, Dir: c.Dir, Timeout: rehearsalTime}
		command.Env = []string{narrowTo(slices.Sorted(maps.Values(classes))), "AUTONOM_REHEARSAL=1"}
		j.enter(&command, k)
		note, err := j.ws.Note("jvm-"+key, func() (string, error) {
			learnt, err := j.rehearse(ctx, want, k, command)
			text, _ := json.Marshal(learnt) // strings cannot fail
			return string(text), err
		})
		if err != nil && !errors.Is(err, errUnfinished) {
			return lesson{}, err
		}
		var learnt lesson
		if err := json.Unmarshal([]byte(note), &learnt); err != nil || learnt.LeastMaven != "" || len(learnt.LeftOut) > 0 {
			return learnt, err
		}
	}
	return lesson{}, nil
}

func (j *JVM) rehearse(ctx context.Context, want check.Want, k kit, c workspace.Command) (lesson, error) {
	if err := j.ws.Checkout(ctx, want.Commit); err != nil {
		return lesson{}, err
	}
	output := &report.Log{Limit: 64 << 10}
	c.Stdout, c.Stderr = output, output
	res, err := j.ws.Exec(ctx, c)
	if err != nil || res.Exit == 0 {
		return lesson{}, err
	}
	log := output.String()
	switch refusal, modules := mavenTooOld.FindStringSubmatch(log), unbuildable(want.Tree, k.build, log); {
	case refusal != nil:
		return lesson{LeastMaven: refusal[1]}, nil
	case want.Detected && len(modules) > 0:
		return lesson{LeftOut: modules}, nil
	case unresolved.MatchString(log):
		return lesson{}, unresolvedFault(k, log)
	case res.TimedOut || uncompiled.MatchString(log) || k.program == "mvn":
		return lesson{}, errUnfinished
	}
	return lesson{}, nil
}

func unresolvedFault(k kit, log string) *check.Fault {
	return &check.Fault{
		What: fmt.Sprintf("`%s` could not download the dependencies of `%s`.", k.program, k.dir), Log: report.Clip(log, 8<<10),
		Next: "Check its build files, and that Maven Central or the mirror in the host's Maven settings serves them. No other repository is asked.",
	}
}
