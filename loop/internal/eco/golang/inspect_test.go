package golang_test

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"autonom/evidence"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/sandbox"
)

const (
	oldLib = "package lib\n\nfunc F(n int) int {\n\treturn n\n}\n"
	newLib = "package lib\n\nfunc F(n int) int {\n\tif n < 0 {\n\t\treturn 0\n\t}\n\treturn n\n}\n"
	app    = "package app\n\nimport \"example.com/lib\"\n\nfunc G() int { return lib.F(1) }\n"
	appMod = "module app\n\ngo 1.21\n\nrequire example.com/lib v1.0.0\n"
)

var published = map[string]files{
	"example.com/lib@v1.0.0": {"go.mod": "module example.com/lib\ngo 1.18", "lib.go": oldLib},
	"example.com/lib@v1.0.1": {"go.mod": "module example.com/lib\ngo 1.18", "sub/lib.go": oldLib},
	"example.com/lib@v1.1.0": {
		"go.mod": "module example.com/lib\ngo 1.22\nrequire example.com/unlisted v1.0.0", "lib.go": newLib,
		"more.go": `package lib; import _ "example.com/unlisted"`,
	},
	"example.com/lib@v1.2.0": {
		"go.mod": "// Deprecated: use v2.\nmodule example.com/lib\ngo 1.20\nretract v1.1.0 // It loses data.", "lib.go": oldLib,
	},
	"example.com/lib/v2@v2.0.0":   {"go.mod": "module example.com/lib/v2", "lib.go": newLib},
	"example.com/fork@v1.0.0":     {"go.mod": "module example.com/lib", "lib.go": newLib},
	"example.com/unlisted@v1.0.0": {"go.mod": "module example.com/unlisted", "a.go": "package unlisted"},
	"example.com/gen@v1.0.0":      {"go.mod": "module example.com/gen", "a.go": "package main; func main() {}"},
	"example.com/gen@v1.1.0":      {"go.mod": "module example.com/gen", "a.go": "package main; func main() { println() }"},
}

func summary(all []check.Inspected) string {
	var lines []string
	for _, m := range all {
		line := fmt.Sprintf("%s %s>%s used %d", strings.TrimPrefix(m.Name, "example.com/"), m.From, m.To, m.Used)
		for _, u := range m.Uses {
			line += fmt.Sprintf(", %s at %s:%d", u.Symbol, u.Sites[0].File, u.Sites[0].Line)
		}
		if m.Tool {
			line += ", tool"
		}
		if !m.Analysed {
			line += ", not analysed: " + m.Why
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func TestBumpIsAppliedDescribedAndCovered(t *testing.T) {
	publish(t, published)
	r := newRepo(t, sandbox.Options{}, files{
		"go.mod": appMod, "app.go": app, "app_test.go": `package app; import "testing"; func TestG(t *testing.T) { if G() != 1 { t.Fail() } }`,
	})
	base := r.commit("go mod tidy")
	all := r.inspect(base, r.apply(base, "1.1.0"))
	if got, want := summary(all), "lib v1.0.0>v1.1.0 used 1, lib.F at app.go:5\nunlisted >v1.0.0 used 0"; got != want {
		t.Fatalf("got\n%s\nwant\n%s", got, want)
	}
	lib, added := all[0], all[1]
	if lib.Retracted != (evidence.Observation{Status: evidence.Failed, Detail: "It loses data."}) || lib.Deprecated.Detail != "use v2." ||
		lib.Runtime != (evidence.Shift{Known: true, Changed: true, Old: "1.18", New: "1.22"}) ||
		lib.Rollback != "go get example.com/lib@v1.0.0" || !slices.Contains(lib.Published, "v1.2.0") ||
		string(must(fs.ReadFile(lib.Old, "lib.go"))) != oldLib || string(must(fs.ReadFile(lib.New, "lib.go"))) != newLib {
		t.Errorf("got %+v", lib)
	}
	if added.Retracted.Status != evidence.NotRun || added.Deprecated.Status != evidence.NotRun {
		t.Errorf("with no list of versions, got %+v", added)
	}

	key := lib.Uses[0].Places[0].CoverKey
	res := must(r.runner.Run(t.Context(), config.Check{Run: "go test ./..."}, check.Selection{Cover: []string{"app.go", key}}))
	if ran, measured := res.Coverage[key][5]; !res.OK() || !res.Coverage["app.go"][5] || !res.Coverage[key][4] || ran || !measured {
		t.Errorf("got %v\n%s", res.Coverage, res.Log)
	}

	harmless := r.inspect(base, r.apply(base, "v1.2.0"))[0]
	if !harmless.Analysed || len(harmless.Uses) > 0 || harmless.Runtime.Changed || harmless.Retracted.Status != evidence.Passed {
		t.Errorf("got %+v", harmless)
	}

	must(0, r.load(t.Context(), base))
	for version, want := range map[string]string{"v1.9.9": "`go get example.com/lib@v1.9.9` failed", "v1; true": "is not a version"} {
		_, err := r.Apply(t.Context(), base, "example.com/lib", version)
		if fault, ok := errors.AsType[*check.Fault](err); !ok || !strings.Contains(fault.What, want) {
			t.Errorf("%s gave %v, want %q", version, err, want)
		}
	}
	if edits, err := r.Apply(t.Context(), base, "left-pad", "^1"); edits != nil || err != nil {
		t.Errorf("another ecosystem's package gave %v, %v", edits, err)
	}
}

func TestEachLayoutIsAnalysedOrSaysWhyNot(t *testing.T) {
	publish(t, published)
	const (
		tidy  = "go mod tidy"
		moved = "lib v1.0.0>v1.1.0 used 1, lib.F at %s:5\nunlisted >v1.0.0 used 0"
	)
	plain := files{"go.mod": appMod, "app.go": app}
	cases := map[string]struct {
		files
		before, after string // with no after, Apply moves it
		want          string
	}{
		"vendor": {plain, tidy + " && go mod vendor", "", fmt.Sprintf(moved, "app.go")},
		"stale vendor": {plain, tidy + " && go mod vendor", "go get example.com/lib@v1.2.0",
			"lib v1.0.0>v1.2.0 used 0, not analysed: the vendor directory does not match go.mod"},
		"no checksum": {plain, tidy, "go get example.com/lib@v1.2.0 && sed -i '/v1.2.0 h1/d' go.sum",
			"lib v1.0.0>v1.2.0 used 0, not analysed: the new version of example.com/lib is missing from go.sum or could not be downloaded"},
		"removed package": {plain, tidy, "go get example.com/lib@v1.0.1",
			"lib v1.0.0>v1.0.1 used 1, lib.F at app.go:5"},
		"workspace": {
			files{"go.work": "go 1.21\nuse (\n./a\n./b\n)", "a/go.mod": appMod, "a/a.go": "package app", "b/go.mod": "module b\ngo 1.21", "b/app.go": app},
			"cd a && GOWORK=off go mod download example.com/lib && cd ..", "", fmt.Sprintf(moved, "b/app.go"),
		},
		"replace": {plain, tidy, "go mod edit -replace example.com/lib=example.com/fork@v1.0.0 && " + tidy,
			"lib v1.0.0>example.com/fork v1.0.0 used 1, lib.F at app.go:5"},
		"major version": {plain, tidy, "sed -i s,/lib,/lib/v2, app.go && " + tidy,
			"lib v1.0.0> used 0\nlib/v2 v1.0.0>v2.0.0 used 1, lib.F at app.go:5"},
		"example": {files{"go.mod": "module top", "_examples/go.mod": appMod, "_examples/app.go": app}, "cd _examples && " + tidy + " && cd ..",
			"cd _examples && go get example.com/lib@v1.2.0 && cd ..", "lib v1.0.0>v1.2.0 used 0, tool, not analysed: "},
		"tool": {files{"go.mod": "module app\ngo 1.24\ntool example.com/gen\nrequire example.com/gen v1.0.0"}, tidy, "go get example.com/gen@v1.1.0",
			"gen v1.0.0>v1.1.0 used 0, tool"},
	}
	r := newRepo(t, sandbox.Options{Off: true}, files{"go.mod": ""})
	for name, c := range cases {
		r.commit("rm -rf ./* && touch '" + name + "'")
		c.Write(t, r.source.Dir)
		base := r.commit(c.before)
		var head *git.Tree
		if c.after == "" {
			head = r.apply(base, "v1.1.0")
		} else {
			head = r.commit(c.after)
		}
		if got := summary(r.inspect(base, head)); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, c.want)
		}
	}
}

func TestPackageForAnotherSystemIsComparedThere(t *testing.T) {
	version := func(lib string) files {
		return files{"go.mod": "module example.com/lib\ngo 1.18", "lib_windows.go": lib, "unix/a_linux.go": "package unix; func H() {}"}
	}
	publish(t, map[string]files{"example.com/lib@v1.0.0": version(oldLib), "example.com/lib@v1.1.0": version(newLib)})
	r := newRepo(t, sandbox.Options{}, files{
		"go.mod": appMod, "app_windows.go": app, "app_linux.go": `package app; import "example.com/lib/unix"; func G() { unix.H() }`,
	})
	base := r.commit("go mod tidy")
	got := summary(r.inspect(base, r.apply(base, "1.1.0")))
	if want := "lib v1.0.0>v1.1.0 used 2, lib.F at app_windows.go:5"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
