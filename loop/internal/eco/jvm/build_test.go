package jvm

import (
	"fmt"
	"slices"
	"testing"

	"autonom/evidence/report"
	"autonom/loop/internal/check/checktest"
)

func TestTheJDKCanCompileForTheBuildsRelease(t *testing.T) {
	for file, want := range map[string]string{
		"<maven.compiler.release>21</maven.compiler.release>":           ">=21",
		"sourceCompatibility = JavaVersion.VERSION_17":                  ">=17",
		"sourceCompatibility = '1.7'":                                   ">=8 <20",
		"<source>1.6</source>":                                          ">=8 <12",
		"<source>1.8</source>":                                          "",
		"<profiles><profile><release>25</release></profile></profiles>": "",
	} {
		if got := compilersFor(file); got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}

func TestGradleRunsOnAJDKThatItKnowsAndGetsItsToolchains(t *testing.T) {
	const wrapper = "gradle/wrapper/gradle-wrapper.properties"
	for want, files := range map[string]checktest.Files{
		">=8 <14 [8 11] []": {wrapper: "gradle-6.9.2-bin.zip", ".github/workflows/ci.yml": "jobs: {a: {steps: [" +
			"{uses: actions/setup-java@v4, with: {java-version: '1.8 11'}}, {run: ./gradlew test}]}}"},
		">=21 >=8 <24 [] []": {wrapper: "gradle-8.5-bin.zip", "build.gradle": "sourceCompatibility = 21"},
		">=17 [] [{11 build.gradle.kts []} {21 lib/build.gradle []}]": {
			wrapper: "gradle-9.1.0-all.zip", "build.gradle.kts": "kotlin { jvmToolchain(11) }\n// jvmToolchain(8)", "lib/build.gradle": "JavaLanguageVersion.of(21)",
		},
		"21 [] []": {wrapper: "gradle-6.9.2-bin.zip", ".java-version": "21.0.2"},
	} {
		repo := checktest.NewRepo(t, files)
		tree, b := repo.Tree(repo.Commit("true")), build{dir: ".", program: "gradle"}
		toolchains := toolchainNeeds(tree, b)
		need := javaNeed(tree, b, toolchains)
		if got := fmt.Sprint(need.Versions, " ", need.Hints, " ", toolchains); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOnlyTheRepositorysOwnClassesNarrowARun(t *testing.T) {
	files, own := []string{"src/test/java/shop/CartTest.java"}, report.ID{Suite: "shop.CartTest$Empty", Name: "adds"}
	if got := classesOf([]report.ID{own}, files); !slices.Equal(got, []string{"CartTest", "CartTest$*"}) {
		t.Errorf("got %q", got)
	}
	if got := classesOf([]report.ID{own, {Suite: "library.ListTester", Name: "adds"}}, files); got != nil {
		t.Errorf("with a library's test, got %q", got)
	}
}
