package spec

import "testing"

func TestAPatternMatchesLiterallyOrAsAnExpression(t *testing.T) {
	for pattern, want := range map[string]bool{"f(x": true, "a+b": true, `^n=\d$`: true, "^b": false, "g(": false} {
		if Matches(pattern, "f(x) a+b\r\nn=1\r\n") != want {
			t.Errorf("%q: want %v", pattern, want)
		}
	}
}

func TestGlobsCoverNamesAndDirectories(t *testing.T) {
	for glob, want := range map[string]bool{
		"*.go": true, "b": true, "a/": true, "./a/b": true, "a/**": true, ".": true, "a/b/[id].go": true,
		"": false, "/b": false, "a/*.go": false, "*.md": false,
	} {
		if InScope([]string{glob}, "a/b/[id].go") != want {
			t.Errorf("%q: want %v", glob, want)
		}
	}
}
