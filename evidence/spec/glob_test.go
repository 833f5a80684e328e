package spec

import (
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

func TestGlobsCoverNamesAndDirectories(t *testing.T) {
	for glob, want := range map[string]bool{
		"*.go": true, "b": true, "a/": true, "./a/b": true, "a/**": true, ".": true, "a/b/[id].go": true, "a/*/": true,
		"a/**.go": true, "**.go": true, "a**": true, "a**.go": true, "/a**go": true, "a/b/**.go": true, "**/[id].*": true, "{x,a/**.go}": true,
		"": false, "/b": false, "b/": false, "a/*.go": false, "*.md": false, "b/**.go": false, "a/b/*/": false, "/b**.go": false,
	} {
		if InScope([]string{glob}, "a/b/[id].go") != want {
			t.Errorf("%q: want %v", glob, want)
		}
		if _, err := ParseGlob(glob); err != nil && glob != "" {
			t.Errorf("%q: %v", glob, err)
		}
	}
}

func TestAProtectedDirectoryIsOneAtAnyDepth(t *testing.T) {
	for text, want := range map[string]bool{"migrations/": true, "db/": true, "/migrations/": false, "./migrations/": false, "x/migrations/": false} {
		var glob string
		err := WideGlob(&glob)("protected", &yaml.Node{Kind: yaml.ScalarNode, Value: text})
		if err != nil || InScope([]string{glob}, "db/migrations/1.sql") != want {
			t.Errorf("%q: got %q, %v; want %v", text, glob, err, want)
		}
	}
}

func TestAGlobThatWouldMatchNothingIsRefused(t *testing.T) {
	for _, glob := range []string{
		"!a", `db\x`, "../a", "~/a", "C:/a", "db/ infra/", "*.a;*.b", "db/,x/", "db/ @team", "db #why", "- db", "^db/.*", "a|b", "*.sql$",
		"*.jsx?", "v[0-9]+", "*.@(a)", "db/...", ":(glob)a", "'db'", "“db”", "d\u200bb", "a\u00a0b", "{a, b}", "{a/,b/}", "{./a,b}",
		strings.Repeat("a**", 9),
	} {
		if _, err := ParseGlob(glob); err == nil {
			t.Errorf("%q is accepted", glob)
		}
	}
	for _, glob := range []string{"app/(shop)/[[...slug]]/**", "routes/$id.tsx", "c++/**", "@scope/**", "v?.sql", "a{,/**}", `\[a\]`, "{{name}}/**"} {
		if _, err := ParseGlob(glob); err != nil {
			t.Errorf("%q: %v", glob, err)
		}
	}
}
