package jvm

import "testing"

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
