package jvm

import (
	"slices"
	"testing"

	"autonom/evidence/report"
)

func TestTheJDKCanCompileForTheBuildsRelease(t *testing.T) {
	for file, want := range map[string]string{
		"<maven.compiler.release>21</maven.compiler.release>":           ">=21",
		"kotlin { jvmToolchain(17) }":                                   ">=17",
		"<source>1.6</source>":                                          ">=8 <12",
		"<source>1.8</source>":                                          "",
		"<profiles><profile><release>25</release></profile></profiles>": "",
	} {
		if got := compilersFor(file); got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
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
