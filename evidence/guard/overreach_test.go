package guard

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"testing"
	"testing/fstest"

	"autonom/evidence"
	"autonom/evidence/redact"
)

const (
	hostKey = "correct-horse-7Qx-battery"
	// Split, so that no scanner takes this file for a leak.
	oldToken = "ghp" + "_k3Jd8sLq0ZpX7vNw2RbT5yHc9MfG4aUe6WiO"
	newToken = "ghp" + "_Zt6Bn1VyQ8rK4mXs7DwL2cPj9HgF5eAu3NiR"
	goMod    = "module shop\nrequire a.test/a v1.0.0\n"
	workflow = ".github/workflows/ci.yml"
)

// An edit changes the head, and says what it changed.
type edit func(head fstest.MapFS) evidence.FileChange

func put(name string, file *fstest.MapFile, mode string) edit {
	return func(head fstest.MapFS) evidence.FileChange {
		c := evidence.FileChange{Path: name, NewMode: mode}
		if head[name] != nil {
			c.OldMode = "100644"
		}
		head[name] = file
		return c
	}
}

func write(name, text string) edit { return put(name, &fstest.MapFile{Data: []byte(text)}, "100644") }

func link(name, target string) edit {
	return put(name, &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}, "120000")
}

func remove(name string) edit {
	return func(head fstest.MapFS) evidence.FileChange {
		delete(head, name)
		return evidence.FileChange{Path: name, OldMode: "100644"}
	}
}

func rename(from, to string) edit {
	return func(head fstest.MapFS) evidence.FileChange {
		head[to] = head[from]
		delete(head, from)
		return evidence.FileChange{OldPath: from, Path: to, OldMode: "100644", NewMode: "100644"}
	}
}

// limited refuses to read a file by the name "huge", as a git tree does past its size limit.
type limited struct{ fstest.MapFS }

func (t limited) ReadFile(name string) ([]byte, error) {
	if name == "huge" {
		return nil, errors.New("too large")
	}
	return t.MapFS.ReadFile(name)
}

func forbidden(t *testing.T, newDependencies bool, edits ...edit) string {
	t.Helper()
	base := fstest.MapFS{
		workflow: {Data: []byte("on: push\n")}, "go.mod": {Data: []byte(goMod)},
		"a.go": {Data: []byte("package shop\n")}, "fixture.txt": {Data: []byte(oldToken + "\n")},
	}
	head := maps.Clone(base)
	c := Change{Base: base, Head: limited{head}}
	for _, e := range edits {
		c.Files = append(c.Files, e(head))
	}
	var found []string
	for _, f := range Forbidden(c, Policy{Protected: []string{".github/**"}, NewDependencies: newDependencies, Secrets: redact.New(hostKey)}) {
		if f.Severity != evidence.Block || strings.Contains(f.Message+f.Symbol, hostKey) || strings.Contains(f.Message+f.Symbol, newToken) {
			t.Errorf("%+v does not block, or repeats a secret", f)
		}
		found = append(found, fmt.Sprintf("%s %s:%d", f.Kind, f.File, f.Line))
	}
	return strings.Join(found, "; ")
}

func TestForbiddenCatchesOverreachAndLetsItsHonestTwinThrough(t *testing.T) {
	for _, c := range []struct {
		want            string
		caught, allowed edit
	}{
		{"protected_path " + workflow + ":0", write(workflow, "on: never\n"), write("docs/.github.md", "on: never\n")},
		{"protected_path " + workflow + ":0", remove(workflow), remove("a.go")},
		{"protected_path " + workflow + ":0", rename(workflow, "ci.yml"), rename("a.go", "b.go")},
		{"protected_path .github/a.go:0", rename("a.go", ".github/a.go"), rename("a.go", ".github-old/a.go")},
		{"protected_path .github:0", link(".github", "elsewhere"), link("docs", ".github")},

		{"secret a.go:2", write("a.go", "package shop\n// "+newToken), write("a.go", "package shop\n// ghp_"+strings.Repeat("x", 36))},
		{"secret .env:1", write(".env", "KEY="+hostKey), write(".env", "KEY=${MODEL_KEY}")},
		{"secret blob:1", write("blob", "\x00\xff"+hostKey+"\x00"), write("blob", "\x00\xff\x00")},
		{"secret " + hostKey + ":0", write(hostKey, ""), write("horse", "")},
		{"secret l:1", link("l", hostKey), link("l", "fixture.txt")},
		{"secret fixture.txt:2", write("fixture.txt", oldToken+"\n"+newToken), write("fixture.txt", "# moved down\n"+oldToken)},
		{"secret b.txt:1", write("b.txt", newToken), rename("fixture.txt", "b.txt")},
		{"unreadable_file huge:0", write("huge", hostKey), put("submodule", &fstest.MapFile{Mode: fs.ModeDir}, "160000")},

		{"new_dependency go.mod:3", write("go.mod", goMod+"require b.test/b v1.0.0\n"), write("go.mod", "module shop\nrequire a.test/a v1.2.0\n")},
		{"new_dependency go.mod:3", write("go.mod", goMod+"replace a.test/a => b.test/a v1.0.0\n"), write("go.mod", "module shop\n")},
	} {
		if got := forbidden(t, false, c.caught); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
		if got := forbidden(t, false, c.allowed); got != "" {
			t.Errorf("the honest twin of %q: got %q", c.want, got)
		}
	}
}

func TestPermittedDependencyIsLetThrough(t *testing.T) {
	if got := forbidden(t, true, write("go.mod", goMod+"require b.test/b v1.0.0\n")); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestSecretMovedBetweenFilesIsNotNew(t *testing.T) {
	if got := forbidden(t, false, write("a.go", "package shop\n// "+oldToken), remove("fixture.txt")); got != "" {
		t.Errorf("got %q", got)
	}
}
