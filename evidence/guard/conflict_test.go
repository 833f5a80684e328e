package guard_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"autonom/evidence"
	"autonom/evidence/guard"
)

// oneFile is a tree with one file, whose lines are given with "|" between them. It has none if there are no lines.
func oneFile(name, lines string) fstest.MapFS {
	if lines == "" {
		return fstest.MapFS{}
	}
	return fstest.MapFS{name: {Data: []byte(strings.ReplaceAll(lines, "|", "\n") + "\n")}}
}

func kindsAndLines(found []evidence.Finding) string {
	var all []string
	for _, f := range found {
		all = append(all, fmt.Sprint(f.Severity, " ", f.Kind, " ", f.Line))
	}
	return strings.Join(all, "; ")
}

func TestConflictMarkersAreNeverDone(t *testing.T) {
	for _, c := range []struct{ file, base, head, want string }{
		{"notes.txt", "a", "a|<<<<<<< HEAD|b|=======|c|>>>>>>> main", "block conflict_marker 2"},
		{"a.css", "a", "a\r|>>>>>>> 1b7e004\r", "block conflict_marker 2"},
		{"README.md", "a", "Install|=======|>>>>>>> > deep quote", ""},
		{"old.txt", "<<<<<<< HEAD|a", "<<<<<<< HEAD|b", ""},
		{"git.md", "a", "```|<<<<<<< HEAD|```", "review conflict_marker 2"},
		{"testdata/merge.txt", "", "<<<<<<< ours", "review conflict_marker 1"},
	} {
		change := guard.Change{Base: oneFile(c.file, c.base), Head: oneFile(c.file, c.head), Files: []evidence.FileChange{{Path: c.file}}}
		if got := kindsAndLines(guard.ConflictMarkers(change)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.file, got, c.want)
		}
	}
}

func TestAResolutionKeepsBothSides(t *testing.T) {
	const dropped = "review merge_dropped 0"
	for _, c := range []struct{ name, fork, branch, base, result, want string }{
		{"both additions", "a", "a|b", "a|c", "a|c|b", ""},
		{"both in a list", "[|a|]", "[|a,|b|]", "[|a,|c|]", "[|a,|b,|c|]", ""},
		{"one line from both", "f(x)", "f(x)-d", "round(f(x))", "round(f(x)-d)", ""},
		{"a heading", "a", "a|Install|=======", "a|c", "a|c|Install|=======", ""},
		{"only ours", "f(x)", "f(x)-d", "round(f(x))", "f(x)-d", dropped},
		{"only theirs", "a", "a|b", "a|c", "a|c", dropped},
		{"a deleted file is back", "a", "b", "", "b", dropped},
		{"a changed file is gone", "a", "", "b", "", dropped},
		{"the middle marker", "a", "a|b", "a|c", "a|b|=======|c", "block conflict_marker 3"},
		{"markers as comments", "a", "a|b", "a|c", "a|// <<<<<<< x|b|c", "block conflict_marker 2"},
	} {
		r := guard.Resolution{
			Fork: oneFile("f", c.fork), Branch: oneFile("f", c.branch), Base: oneFile("f", c.base), Result: oneFile("f", c.result),
			Conflicts: []string{"f"},
		}
		if got := kindsAndLines(r.Findings()); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
