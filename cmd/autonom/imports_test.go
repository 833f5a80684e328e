package main

import (
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestAppImportsPointOneWay(t *testing.T) {
	t.Parallel()
	// A package may import only those of later layers.
	layers := [][]string{
		{"app", "demo", "chaos"},
		{"server", "action", "setup"},
		{"worker", "viewer"},
		{"intake", "reconcile", "execute"},
		{"publish"},
		{"ci", "checkpoint", "retry", "metrics"},
		{"remote", "thread", "exposure", "history"},
		{"gh", "store"},
		{"task"},
		{"command"},
	}
	layerOf := func(pkg string) int {
		return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, path.Base(pkg)) })
	}
	standIn := regexp.MustCompile(`/(githubtest|pgtest|modproxy)\b`)
	effect := regexp.MustCompile(`^(context|os|net|database|io|log|autonom/loop)\b`)
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "autonom/app/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		names := strings.Fields(line)
		pkg := names[0]
		if standIn.MatchString(pkg) {
			continue
		}
		if layerOf(pkg) < 0 {
			t.Errorf("%s has no layer", pkg)
		}
		for _, dep := range names[1:] {
			own := strings.HasPrefix(dep, "autonom/app") && !standIn.MatchString(dep)
			upward := own && layerOf(dep) <= layerOf(pkg)
			impure := path.Base(pkg) == "task" && effect.MatchString(dep)
			if upward || impure {
				t.Errorf("%s imports %s", pkg, dep)
			}
		}
	}
}

func TestImportsRunOneWay(t *testing.T) {
	t.Parallel()
	order := []string{"cmd", "app", "loop", "evidence", "templates", "deploy"}
	// Nothing that these trees link, however indirectly, may be one of these.
	forbidden := map[string][]string{
		"loop":     {"database/sql", "github.com/google/go-github"},
		"evidence": {"os/exec", "net"},
	}
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "autonom/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	tree := func(pkg string) string { return strings.Split(pkg, "/")[1] }
	seen := map[string]bool{}
	for line := range strings.Lines(string(out)) {
		names := strings.Fields(line)
		pkg, own := names[0], tree(names[0])
		seen[own] = true
		for _, dep := range names[1:] {
			upward := strings.HasPrefix(dep, "autonom/") && slices.Index(order, tree(dep)) < slices.Index(order, own)
			if upward || slices.ContainsFunc(forbidden[own], func(bad string) bool {
				return dep == bad || strings.Contains(bad, ".") && strings.HasPrefix(dep, bad)
			}) {
				t.Errorf("%s depends on %s", pkg, dep)
			}
		}
	}
	for _, name := range order {
		if !seen[name] {
			t.Errorf("no package was found under %s", name)
		}
		delete(seen, name)
	}
	for name := range seen {
		t.Errorf("%s has no place in the order of imports", name)
	}
}
