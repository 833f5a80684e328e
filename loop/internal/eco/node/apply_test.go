package node

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"autonom/evidence/deps"
	"autonom/loop/config"
)

func TestEachManagerTakesABump(t *testing.T) {
	tools := filepath.Join(os.Getenv("AUTONOM_TEST_TOOLS"), "node_modules")
	for _, c := range []struct{ manager, bin, lockfile string }{
		{"pnpm@10.34.9", ".bin", "pnpm-lock.yaml"}, {"yarn@1.22.22", "yarn/bin", "yarn.lock"},
		{"yarn@4.19.0", "@yarnpkg/cli-dist/bin", "yarn.lock"}, {"bun@1.5.0", ".bin", "bun.lock"},
	} {
		t.Run(c.manager, func(t *testing.T) {
			t.Setenv("PATH", filepath.Join(tools, c.bin)+":"+os.Getenv("PATH"))
			g := newRegistry(t)
			g.publish("@shop/extra", "1.0.0", "")
			release := func(version string) {
				g.release("cart", version, "", files{"index.js": "exports.total = (n) => n * " + version[2:3]})
			}
			release("1.0.0")
			base := files{
				"package.json": fmt.Sprintf(`{"name": "shop", "packageManager": %q, "dependencies": {"cart": "^1.0.0", "@shop/extra": "1.0.0"}}`, c.manager),
				"a.js":         "require('cart').total(1);",
			}
			if strings.HasPrefix(c.manager, "yarn@4") {
				base[".yarnrc.yml"] = "npmMinimalAgeGate: 0\n"
			}
			r := newRig(t).start()
			base = base.with(r.lockWith(base))
			release("1.1.0")
			release("1.2.0")

			head, err := r.start().apply(base, "cart", "1.1.0")
			if err != nil {
				t.Fatalf("%#v", err)
			}
			lock := head[c.lockfile]
			moved := slices.Equal(deps.Locked(c.lockfile, lock, "cart"), []string{"1.1.0"}) && strings.Contains(lock, "^1.1.0")
			if !moved || strings.Contains(lock, "127.0.0.1") {
				t.Errorf("got the lockfile\n%s", lock)
			}
			// The lockfile is frozen here, so it must agree with the manifest.
			members := r.inspect(base, head)
			if len(members) != 1 || members[0].To != "1.1.0" || len(members[0].Uses) != 1 {
				t.Errorf("got %+v", members)
			}
		})
	}
}

func TestToolIsReadFromTheStoreOfPnpm(t *testing.T) {
	t.Setenv("PATH", filepath.Join(os.Getenv("AUTONOM_TEST_TOOLS"), "node_modules", ".bin")+":"+os.Getenv("PATH"))
	g := newRegistry(t)
	g.release("lint", "1.0.0", `"bin": "index.js"`, files{"index.js": ""})
	base := files{"package.json": `{"name": "shop", "packageManager": "pnpm@10.34.9", "devDependencies": {"lint": "^1.0.0"}}`}
	r := newRig(t).start()
	base = base.with(r.lockWith(base))
	g.release("lint", "1.1.0", `"bin": "index.js", "dependencies": {"rules": "^1"}`, files{"index.js": ""})
	g.publish("rules", "1.0.0", "node index.js")
	head, err := r.start().apply(base, "lint", "1.1.0")
	if err != nil {
		t.Fatalf("%#v", err)
	}
	var got string
	for _, m := range r.inspect(base, head) {
		got += fmt.Sprintln(m.Name, m.To, m.Tool, m.InstallScript.Changed)
	}
	if got != "lint 1.1.0 true false\nrules 1.0.0 true true\n" {
		t.Errorf("got %s", got)
	}
}

func TestRespecMovesOverridesAndCatalogs(t *testing.T) {
	move := func(spec string) string { return sameStyle(spec, "2.0.0") }
	const manifest = "\ufeff" + `{"dependencies": {"@a/b.js": "N"}, "peerDependencies": {"@a/b.js": "^1.0.0"}, "resolutions": {"@a/b.js": "$@a/b.js"},
		"overrides": {"other": {"@a/b.js": "1.0.0"}, "@a/b.js": {".": "N"}}, "pnpm": {"overrides": {"@a/b.js" : ">=N"}}}`
	const workspace = "catalog:\n  '@a/b.js': ^N # kept\n  other: 1.0.0\nallowBuilds:\n  '@a/b.js': true\n"
	for text, edit := range map[string]func([]byte, string, func(string) string) []byte{manifest: respec, workspace: respecWorkspace} {
		got := edit([]byte(strings.ReplaceAll(text, "N", "1.0.0")), "@a/b.js", move)
		if string(got) != strings.ReplaceAll(text, "N", "2.0.0") {
			t.Errorf("got %s", got)
		}
	}
}

func TestAToolIsUsedByTheCheckThatLoadsIt(t *testing.T) {
	g := newRegistry(t)
	packages := map[string]string{
		"lint": `"bin": "index.js"`, "lint-plugin-x": `"peerDependencies": {"lint": "*"}`, "rules": "", "expect": "", "minify": "",
		"idle": `"bin": "index.js"`, "hooks": `"bin": {"hooks": "index.js"}`, "pack": `"bin": {"pack": "index.js"}`, "typescript": `"bin": {"tsc": "index.js"}`,
	}
	manifest := func(version string) files {
		table := fmt.Sprintf(`"@types/x": %q`, version)
		g.release("@types/x", version, "", files{"index.d.ts": ""})
		for name, fields := range packages {
			g.release(name, version, fields, files{"index.js": "exports.v = " + version[2:3]})
			table += fmt.Sprintf(", %q: %q", name, version)
		}
		return files{
			"package.json":   `{"scripts": {"test": "node --test", "check": "npm run style", "style": "lint .", "prepare": "hooks", "docs:watch": "idle", "release": "idle", "build": "pack && node scripts/min.js"}, "devDependencies": {` + table + "}}",
			"lint.config.js": "module.exports = require('rules').v", "a.test.js": "require('expect').v",
			"build.config.js":          "module.exports = require('pack').v",
			"scripts/min.js":           "console.log(require('minify').v)",
			".github/workflows/ci.yml": "jobs: {a: {steps: [{run: npm run build}]}}",
		}
	}
	var got []string
	for _, m := range newRig(t).start().inspect(manifest("1.0.0"), manifest("1.1.0")) {
		checks := append([]config.Check{{Run: "npm test"}, {Run: "npm run check"}, {Run: "npx tsc"}}, m.Checks[:min(len(m.Checks), 1)]...)
		line := fmt.Sprint(m.Name, " ", m.Tool && len(m.Uses) == 0)
		for _, c := range checks {
			if m.Serves(c) {
				line += ", " + c.Run
			}
		}
		got = append(got, line)
	}
	want := []string{"@types/x true, npx tsc", "expect true, npm test, npm run test", "hooks true, npm run prepare", "idle true", "lint true, npm run check, npm run check", "lint-plugin-x true, npm run check, npm run check",
		"minify true, npm run build", "pack true, npm run build", "rules true, npm run check, npm run check", "typescript true, npx tsc"}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestRangeOfAToolMovesWithoutALockfile(t *testing.T) {
	g := newRegistry(t)
	g.release("lint", "1.2.0", `"bin": "index.js"`, files{"index.js": ""})
	g.release("used", "1.2.0", "", files{"index.js": "exports.v = 1"})
	manifest := func(versions string) files {
		return files{
			"package.json": fmt.Sprintf(`{"scripts": {"test": "lint"}, "devDependencies": {"lint": %q}, "dependencies": {"used": %[1]q}}`, versions),
			"index.js":     "require('used').v",
		}
	}
	members := newRig(t).start().inspect(manifest("^1.0.0"), manifest("^1.1.0"))
	if len(members) != 2 || !members[0].Tool || !members[0].Serves(config.Check{Run: "npm test"}) || members[1].Tool || members[1].Analysed {
		t.Errorf("got %+v", members)
	}
}

func TestPromiseOfNodeDoesNotBindABuildScript(t *testing.T) {
	g := newRegistry(t)
	manifest := func(version string) files {
		for _, name := range []string{"bundled", "glob"} {
			g.release(name, version, "", files{"index.js": "exports.v = 1"})
		}
		return files{
			"package.json": fmt.Sprintf(`{"engines": {"node": ">=18"}, "devDependencies": {"bundled": %q, "glob": %[1]q}}`, version),
			"index.js":     "require('bundled').v", "scripts/build.js": "require('glob').v",
		}
	}
	members := newRig(t).start().inspect(manifest("1.0.0"), manifest("1.1.0"))
	if len(members) != 2 || members[0].Promised != ">=18" || members[1].Promised != "" {
		t.Errorf("got %+v", members)
	}
}

func TestBundleIsStaleIfItHoldsAFileThatChanged(t *testing.T) {
	code := func(n int) string {
		return fmt.Sprintf("function total(cart, discount) {\nconst sum = cart.reduce(add, 0) * %d;\nconst tax = rate(cart.country) * sum;\nreturn round(sum + tax - discount);\n}\n", n)
	}
	pkg := func(index, other int) fstest.MapFS {
		return fstest.MapFS{"index.js": {Data: []byte(code(index))}, "other.js": {Data: fmt.Append(nil, other)}}
	}
	for name, c := range map[string]struct {
		text  string
		now   fstest.MapFS
		stale bool
	}{
		"copied":             {"(() => {\n" + code(1) + "})", pkg(2, 1), true},
		"named in a comment": {"// node_modules/cart/index.js\nvar t=1", pkg(2, 1), true},
		"another file moves": {code(1), pkg(1, 2), false},
		"only required":      {"require('cart')", pkg(2, 2), false},
	} {
		bundles := []bundle{{file: "dist/index.js", text: c.text, lines: tellingLines([]byte(c.text))}}
		if got := staleBundle(bundles, "cart", pkg(1, 1), c.now); (got != "") != c.stale {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
